apiVersion: v1
data:
  additions.yaml: |
    deletedNamespaceHold: 10m0s
    homeNamespace: kube-public
    kinds:
    - enforcement: Warn
      resource: tlsroutes.gateway.networking.k8s.io
    - enforcement: Ignore
      resource: services
    - hosts:
      - path: spec.domains[]
        role: Route
        whenEmpty: CatchAll
      kind: Site
      resource: sites.example.org
    otherKinds: Deny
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
        contact: the platform team
        hosts:
        - configured.test
        namespaces:
        - owner
    unlistedHosts: FirstCome
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-29T16:53:14Z"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:additions.yaml: {}
        f:config.yaml: {}
    manager: ingressdomain
    operation: Apply
    time: "2026-12-29T16:53:14Z"
  name: ingressdomain
  namespace: kube-public
  uid: a88c6fdb-299a-4da7-9274-2322d82a12be
