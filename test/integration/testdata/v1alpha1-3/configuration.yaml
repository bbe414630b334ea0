apiVersion: config.ingressdomain.dev/v1alpha1
kind: IngressDomainConfiguration
unlistedHosts: FirstCome
enforcement: Deny
otherKinds: Deny
kinds:
  - {resource: tlsroutes.gateway.networking.k8s.io, enforcement: Warn}
  - {resource: services, enforcement: Ignore}
  - {resource: sites.example.org, kind: Site, hosts: [{path: "spec.domains[]", role: Route, whenEmpty: CatchAll}]}
exemptNamespaces: [kube-system]
homeNamespace: kube-public
policies:
  - apiVersion: ingressdomain.dev/v1alpha1
    kind: DomainPolicy
    metadata: {name: configured}
    spec: {hosts: [configured.test], namespaces: [owner], contact: the platform team}
annotations:
  hosts: [example.com/hosts]
  rawConfig: [example.com/snippet]
claims:
  hold: 2h0m0s
  deletedNamespaceHold: 10m0s
  maxPerNamespace: 500
