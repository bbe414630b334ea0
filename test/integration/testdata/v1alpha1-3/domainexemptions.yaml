apiVersion: ingressdomain.dev/v1alpha1
kind: DomainExemption
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"ingressdomain.dev/v1alpha1","kind":"DomainExemption","metadata":{"annotations":{},"name":"incident"},"spec":{"expires":"2026-12-30T00:00:00Z","hosts":["api.test"],"namespaceSelector":{"matchLabels":{"team":"docs"}},"namespaces":["borrower"],"reason":"A migration"}}
  creationTimestamp: "2026-12-29T16:53:21Z"
  generation: 1
  managedFields:
  - apiVersion: ingressdomain.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
      f:spec:
        .: {}
        f:expires: {}
        f:hosts:
          .: {}
          v:"api.test": {}
        f:namespaceSelector:
          .: {}
          f:matchLabels:
            .: {}
            f:team: {}
        f:namespaces:
          .: {}
          v:"borrower": {}
        f:reason: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-29T16:53:21Z"
  name: incident
  uid: 052f0db4-d223-41aa-a070-53d78bf758b5
spec:
  expires: "2026-12-30T00:00:00Z"
  hosts:
  - api.test
  namespaceSelector:
    matchLabels:
      team: docs
  namespaces:
  - borrower
  reason: A migration
