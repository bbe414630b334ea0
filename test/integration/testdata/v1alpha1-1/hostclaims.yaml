apiVersion: ingressdomain.dev/v1alpha1
kind: HostClaim
metadata:
  creationTimestamp: "2026-12-26T04:56:21Z"
  generation: 1
  managedFields:
  - apiVersion: ingressdomain.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:namespace: {}
    manager: ingressdomain
    operation: Update
    time: "2026-12-26T04:56:21Z"
  name: claimed.test
  uid: e5abd4fb-60af-4790-a00a-a6d02edcb591
spec:
  namespace: owner
---
apiVersion: ingressdomain.dev/v1alpha1
kind: HostClaim
metadata:
  creationTimestamp: "2026-12-26T04:56:21Z"
  generation: 2
  managedFields:
  - apiVersion: ingressdomain.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:namespace: {}
        f:renewals: {}
    manager: ingressdomain
    operation: Update
    time: "2026-12-26T04:56:21Z"
  name: renewed.pool.test
  uid: 3c8e3fdb-99a7-4e37-ab6a-10d5aa7b6ee7
spec:
  namespace: owner
  renewals: 1
