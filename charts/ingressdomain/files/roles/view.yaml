apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ingressdomain-view
  annotations:
    ingressdomain.dev/revision: "2"
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [ingressdomain.dev]
    resources: [domainreports, domaingrants, domainevictions, domainproofs]
    verbs: [get, list, watch]
