apiVersion: v1
data:
  config.yaml: |
    annotations:
      hosts:
      - example.com/hosts
      rawConfig:
      - example.com/snippet
    apiVersion: config.ingressdomain.dev/v1alpha1
    claims:
      hold: 2h0m0s
      maxPerNamespace: 500
      verifier:
        service:
          name: domains
          namespace: billing
          path: /verify
          port: 8443
        timeout: 3s
    enforcement: Deny
    exemptNamespaces:
    - kube-system
    kind: IngressDomainConfiguration
    policies:
    - apiVersion: ingressdomain.dev/v1alpha1
      kind: DomainPolicy
      metadata:
        name: configured
      spec:
        hosts:
        - configured.test
        namespaces:
        - owner
    unlistedHosts: FirstCome
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-29T16:52:45Z"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:config.yaml: {}
    manager: ingressdomain
    operation: Apply
    time: "2026-12-29T16:52:45Z"
  name: ingressdomain
  namespace: kube-system
  uid: 41a3415d-c971-4d0f-b1d1-4c2181e59233
