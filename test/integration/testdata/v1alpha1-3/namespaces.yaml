apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2026-12-29T16:53:21Z"
  labels:
    kubernetes.io/metadata.name: owner
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:kubernetes.io/metadata.name: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-29T16:53:21Z"
  name: owner
  uid: dc98eada-881d-43ee-80d1-e937aabe1407
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2026-12-29T16:53:21Z"
  labels:
    kubernetes.io/metadata.name: borrower
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:kubernetes.io/metadata.name: {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-29T16:53:21Z"
  name: borrower
  uid: 19a113f3-ecd0-410a-a1ca-ca7547588417
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
