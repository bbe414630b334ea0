apiVersion: config.ingressdomain.dev/v1alpha1
kind: IngressDomainConfiguration
unlistedHosts: FirstCome
enforcement: Deny
exemptNamespaces: [kube-system]
policies:
  - apiVersion: ingressdomain.dev/v1alpha1
    kind: DomainPolicy
    metadata: {name: configured}
    spec: {hosts: [configured.test], namespaces: [owner]}
annotations:
  hosts: [example.com/hosts]
  rawConfig: [example.com/snippet]
claims:
  hold: 2h0m0s
  maxPerNamespace: 500
  verifier:
    service: {namespace: billing, name: domains, path: /verify, port: 8443}
    timeout: 3s
