image:
  repository: ""
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []
configuration:
  enforcement: Warn
  otherKinds: Deny
certificate:
  source: self
  rotateEvery: 2160h
  secretName: ""
  caBundle: ""
clientCA: ""
replicas: 2
resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 1Gi}
nodeSelector: {}
affinity: {}
tolerations: []
topologySpreadConstraints:
  - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway}
priorityClassName: ""
podAnnotations: {}
hostNetwork: false
port: 8443
networkPolicy:
  enabled: false
  from: []
serviceMonitor:
  enabled: false
  labels: {}
alerts:
  enabled: false
  labels: {}
dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}
