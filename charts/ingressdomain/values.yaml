image:
  # Required. "make image" builds it.
  repository: ""
  # The default is the chart's appVersion. A digest outranks the tag.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# An IngressDomainConfiguration, without its apiVersion and kind. The webhook's rules and
# rights follow from it.
configuration:
  enforcement: Deny
  otherKinds: Deny
  evictions:
    # With true, the webhook has no right to change a tenant's object.
    onlyTell: false

certificate:
  # self: the webhook makes and rotates its own.
  # certManager: cert-manager does, and must be installed first.
  # secret: you give secretName and caBundle.
  source: self
  # For self.
  rotateEvery: 2160h
  # For secret: a kubernetes.io/tls Secret for ingressdomain.NAMESPACE.svc, and the PEM of its CA.
  secretName: ""
  caBundle: ""
# The PEM of the CA that signed the API server's client certificate for webhooks. The hooks then call
# the Service directly, and there is no APIService.
clientCA: ""

# With one, writes are refused while its node is drained.
replicas: 2
resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 1Gi}
nodeSelector: {}
affinity: {}
tolerations: []
# One that has no labelSelector gets that of the webhook's pods.
topologySpreadConstraints:
  - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway}
priorityClassName: ""
podAnnotations: {}

# For a control plane that cannot reach pod addresses, as on EKS with an overlay network. Pod
# Security then allows the pods only at the level privileged.
hostNetwork: false
port: 8443

networkPolicy:
  enabled: false
  # Who may reach the port: the control plane, and your monitoring. With none, anyone may.
  from: []

# These two are kinds of the Prometheus Operator. Its selectors may need labels.
serviceMonitor:
  enabled: false
  labels: {}
alerts:
  enabled: false
  labels: {}
# A ConfigMap for Grafana's sidecar.
dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}
