apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ingressdomain-admin
  annotations:
    ingressdomain.dev/revision: "2"
  labels:
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [ingressdomain.dev]
    resources: [domaingrants, domainevictions, domainproofs]
    verbs: [create, update, patch, delete, deletecollection]
