apiVersion: ingressdomain.dev/v1alpha1
kind: HostClaim
metadata:
  creationTimestamp: "2026-12-29T16:53:21Z"
  generation: 2
  managedFields:
  - apiVersion: ingressdomain.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:namespace: {}
        f:renewals: {}
        f:since: {}
    manager: ingressdomain
    operation: Update
    time: "2026-12-29T16:53:23Z"
  name: claimed.test
  uid: dc67b8c6-86cb-4b34-8a48-5bb5718afbde
spec:
  namespace: owner
  renewals: 1
  since: "2026-12-29T16:53:21Z"
---
apiVersion: ingressdomain.dev/v1alpha1
kind: HostClaim
metadata:
  creationTimestamp: "2026-12-29T16:53:21Z"
  generation: 2
  managedFields:
  - apiVersion: ingressdomain.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:namespace: {}
        f:renewals: {}
        f:since: {}
    manager: ingressdomain
    operation: Update
    time: "2026-12-29T16:53:23Z"
  name: renewed.pool.test
  uid: 6978c0c8-f21d-486a-a9f2-b8273e274b1a
spec:
  namespace: owner
  renewals: 1
  since: "2026-12-29T16:53:21Z"
