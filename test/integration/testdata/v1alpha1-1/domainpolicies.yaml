apiVersion: ingressdomain.dev/v1alpha1
kind: DomainPolicy
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"ingressdomain.dev/v1alpha1","kind":"DomainPolicy","metadata":{"annotations":{},"labels":{"example.com/team":"owner"},"name":"listed"},"spec":{"hosts":["listed.test"],"namespaces":["owner"],"privileges":["CatchAll","DefaultBackend","RawConfig"],"wildcards":"Forbidden"}}
  creationTimestamp: "2026-12-26T04:56:21Z"
  generation: 1
  labels:
    example.com/team: owner
  managedFields:
  - apiVersion: ingressdomain.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
        f:labels:
          .: {}
          f:example.com/team: {}
      f:spec:
        .: {}
        f:enforcement: {}
        f:hosts:
          .: {}
          v:"listed.test": {}
        f:namespaces:
          .: {}
          v:"owner": {}
        f:privileges:
          .: {}
          v:"CatchAll": {}
          v:"DefaultBackend": {}
          v:"RawConfig": {}
        f:sharing: {}
        f:wildcards: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-26T04:56:21Z"
  name: listed
  uid: 6a14b6ef-53b0-45f8-a909-570f6d63f7dd
spec:
  enforcement: Deny
  hosts:
  - listed.test
  namespaces:
  - owner
  privileges:
  - CatchAll
  - DefaultBackend
  - RawConfig
  sharing: Shared
  wildcards: Forbidden
---
apiVersion: ingressdomain.dev/v1alpha1
kind: DomainPolicy
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"ingressdomain.dev/v1alpha1","kind":"DomainPolicy","metadata":{"annotations":{},"name":"selected"},"spec":{"defaultHost":"{name}.{namespace}.tenant.test","hosts":["*.{namespace}.tenant.test"],"namespaceSelector":{"matchExpressions":[{"key":"example.com/banned","operator":"NotIn","values":["true"]}],"matchLabels":{"kubernetes.io/metadata.name":"owner"}},"wildcards":"TLSOnly"}}
  creationTimestamp: "2026-12-26T04:56:21Z"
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
        f:defaultHost: {}
        f:enforcement: {}
        f:hosts:
          .: {}
          v:"*.{namespace}.tenant.test": {}
        f:namespaceSelector:
          .: {}
          f:matchExpressions: {}
          f:matchLabels:
            .: {}
            f:kubernetes.io/metadata.name: {}
        f:sharing: {}
        f:wildcards: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-26T04:56:21Z"
  name: selected
  uid: eeed186c-08b5-481a-b359-f32e36295582
spec:
  defaultHost: '{name}.{namespace}.tenant.test'
  enforcement: Deny
  hosts:
  - '*.{namespace}.tenant.test'
  namespaceSelector:
    matchExpressions:
    - key: example.com/banned
      operator: NotIn
      values:
      - "true"
    matchLabels:
      kubernetes.io/metadata.name: owner
  sharing: Shared
  wildcards: TLSOnly
---
apiVersion: ingressdomain.dev/v1alpha1
kind: DomainPolicy
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"ingressdomain.dev/v1alpha1","kind":"DomainPolicy","metadata":{"annotations":{},"name":"pool"},"spec":{"hosts":["*.pool.test"],"namespaceSelector":{},"sharing":"FirstCome"}}
  creationTimestamp: "2026-12-26T04:56:21Z"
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
        f:enforcement: {}
        f:hosts:
          .: {}
          v:"*.pool.test": {}
        f:namespaceSelector: {}
        f:sharing: {}
        f:wildcards: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-26T04:56:21Z"
  name: pool
  uid: c75ad676-e001-426b-a13e-6025f43f6039
spec:
  enforcement: Deny
  hosts:
  - '*.pool.test'
  namespaceSelector: {}
  sharing: FirstCome
  wildcards: Exclusive
---
apiVersion: ingressdomain.dev/v1alpha1
kind: DomainPolicy
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"ingressdomain.dev/v1alpha1","kind":"DomainPolicy","metadata":{"annotations":{},"name":"open"},"spec":{"hosts":["*.open.test"],"namespaceSelector":{},"wildcards":"Overlapping"}}
  creationTimestamp: "2026-12-26T04:56:21Z"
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
        f:enforcement: {}
        f:hosts:
          .: {}
          v:"*.open.test": {}
        f:namespaceSelector: {}
        f:sharing: {}
        f:wildcards: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-26T04:56:21Z"
  name: open
  uid: 387671c3-211a-4c2a-8780-454e6b45532e
spec:
  enforcement: Deny
  hosts:
  - '*.open.test'
  namespaceSelector: {}
  sharing: Shared
  wildcards: Overlapping
---
apiVersion: ingressdomain.dev/v1alpha1
kind: DomainPolicy
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"ingressdomain.dev/v1alpha1","kind":"DomainPolicy","metadata":{"annotations":{},"name":"rehearsed"},"spec":{"enforcement":"Warn","hosts":["rehearsed.open.test"],"namespaces":["owner"]}}
  creationTimestamp: "2026-12-26T04:56:21Z"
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
        f:enforcement: {}
        f:hosts:
          .: {}
          v:"rehearsed.open.test": {}
        f:namespaces:
          .: {}
          v:"owner": {}
        f:sharing: {}
        f:wildcards: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-26T04:56:21Z"
  name: rehearsed
  uid: acf0f0ca-333d-4e68-9766-af8eb618351b
spec:
  enforcement: Warn
  hosts:
  - rehearsed.open.test
  namespaces:
  - owner
  sharing: Shared
  wildcards: Exclusive
