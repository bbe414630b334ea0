apiVersion: ingressdomain.dev/v1alpha1
kind: DomainGrant
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"ingressdomain.dev/v1alpha1","kind":"DomainGrant","metadata":{"annotations":{},"name":"loan","namespace":"owner"},"spec":{"hosts":["listed.test"],"namespaceSelector":{"matchLabels":{"team":"docs"}},"namespaces":["borrower"],"paths":["/docs"]}}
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
        f:hosts:
          .: {}
          v:"listed.test": {}
        f:namespaceSelector:
          .: {}
          f:matchLabels:
            .: {}
            f:team: {}
        f:namespaces:
          .: {}
          v:"borrower": {}
        f:paths:
          .: {}
          v:"/docs": {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-29T16:53:21Z"
  - apiVersion: ingressdomain.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions:
          .: {}
          k:{"type":"OwnersExist"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:hosts: {}
        f:namesInUse: {}
        f:observedGeneration: {}
        f:owners: {}
        f:violations: {}
    manager: ingressdomain
    operation: Update
    subresource: status
    time: "2026-12-29T16:53:22Z"
  name: loan
  namespace: owner
  uid: 0ff0bf7e-145c-4cc0-914f-a8069e67b664
spec:
  hosts:
  - listed.test
  namespaceSelector:
    matchLabels:
      team: docs
  namespaces:
  - borrower
  paths:
  - /docs
status:
  conditions:
  - lastTransitionTime: "2026-12-29T16:53:22Z"
    message: It is in force.
    observedGeneration: 1
    reason: InForce
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-29T16:53:22Z"
    message: No listed namespace is missing.
    observedGeneration: 1
    reason: NoneMissing
    status: "True"
    type: OwnersExist
  hosts: 1
  namesInUse: 0
  observedGeneration: 1
  owners: borrower +label
  violations: 0
