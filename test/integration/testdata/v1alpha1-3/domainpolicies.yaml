apiVersion: ingressdomain.dev/v1alpha1
kind: DomainPolicy
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"ingressdomain.dev/v1alpha1","kind":"DomainPolicy","metadata":{"annotations":{},"name":"listed"},"spec":{"contact":"#owner on chat","hosts":["listed.test"],"namespaces":["owner"],"privileges":["CatchAll","DefaultBackend","RawConfig"],"wildcards":"Forbidden"}}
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
        f:contact: {}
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
  name: listed
  uid: 385fcbee-a54f-4a8a-98cf-650a51393a2c
spec:
  contact: '#owner on chat'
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
  namesInUse: 1
  observedGeneration: 1
  owners: owner
  violations: 0
---
apiVersion: ingressdomain.dev/v1alpha1
kind: DomainPolicy
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"ingressdomain.dev/v1alpha1","kind":"DomainPolicy","metadata":{"annotations":{},"name":"selected"},"spec":{"defaultHost":"{name}.{namespace}.tenant.test","hosts":["*.{namespace}.tenant.test"],"namespaceSelector":{"matchExpressions":[{"key":"example.com/banned","operator":"NotIn","values":["true"]}],"matchLabels":{"kubernetes.io/metadata.name":"owner"}},"wildcards":"TLSOnly"}}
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
  name: selected
  uid: ca8ecaf2-7a50-4c51-b8cb-2555fa9b1729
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
  owners: <by label>
  violations: 0
---
apiVersion: ingressdomain.dev/v1alpha1
kind: DomainPolicy
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"ingressdomain.dev/v1alpha1","kind":"DomainPolicy","metadata":{"annotations":{},"name":"pool"},"spec":{"hosts":["*.pool.test","*-{namespace}.flat.test"],"namespaceSelector":{},"sharing":"FirstCome"}}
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
        f:enforcement: {}
        f:hosts:
          .: {}
          v:"*-{namespace}.flat.test": {}
          v:"*.pool.test": {}
        f:namespaceSelector: {}
        f:sharing: {}
        f:wildcards: {}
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
    time: "2026-12-29T16:53:23Z"
  name: pool
  uid: e0319fbb-c0f7-499a-970b-31f0039d65a3
spec:
  enforcement: Deny
  hosts:
  - '*.pool.test'
  - '*-{namespace}.flat.test'
  namespaceSelector: {}
  sharing: FirstCome
  wildcards: Exclusive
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
  hosts: 2
  namesInUse: 1
  observedGeneration: 1
  owners: <all>
  violations: 0
---
apiVersion: ingressdomain.dev/v1alpha1
kind: DomainPolicy
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"ingressdomain.dev/v1alpha1","kind":"DomainPolicy","metadata":{"annotations":{},"name":"open"},"spec":{"hosts":["*.open.test"],"namespaceSelector":{},"wildcards":"Overlapping"}}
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
        f:enforcement: {}
        f:hosts:
          .: {}
          v:"*.open.test": {}
        f:namespaceSelector: {}
        f:sharing: {}
        f:wildcards: {}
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
  name: open
  uid: 47b76c8d-b74b-4dad-9cfa-7232e0f17294
spec:
  enforcement: Deny
  hosts:
  - '*.open.test'
  namespaceSelector: {}
  sharing: Shared
  wildcards: Overlapping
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
  owners: <all>
  violations: 0
---
apiVersion: ingressdomain.dev/v1alpha1
kind: DomainPolicy
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"ingressdomain.dev/v1alpha1","kind":"DomainPolicy","metadata":{"annotations":{},"name":"rehearsed"},"spec":{"enforcement":"Warn","hosts":["rehearsed.open.test"],"namespaces":["owner"]}}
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
  name: rehearsed
  uid: 269c2f2a-473f-4dfb-bb6d-650eaa849fe6
spec:
  enforcement: Warn
  hosts:
  - rehearsed.open.test
  namespaces:
  - owner
  sharing: Shared
  wildcards: Exclusive
status:
  conditions:
  - lastTransitionTime: "2026-12-29T16:53:22Z"
    message: It grants nothing, and what it would refuse gets a warning.
    observedGeneration: 1
    reason: Rehearsed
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
  owners: owner
  violations: 0
---
apiVersion: ingressdomain.dev/v1alpha1
kind: DomainPolicy
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"ingressdomain.dev/v1alpha1","kind":"DomainPolicy","metadata":{"annotations":{},"name":"scoped"},"spec":{"hosts":["api.test"],"namespaces":["borrower"],"paths":["/b"],"through":{"albGroups":["own"],"classes":["private"],"gateways":["edge/shared"]}}}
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
        f:enforcement: {}
        f:hosts:
          .: {}
          v:"api.test": {}
        f:namespaces:
          .: {}
          v:"borrower": {}
        f:paths:
          .: {}
          v:"/b": {}
        f:sharing: {}
        f:through:
          .: {}
          f:albGroups:
            .: {}
            v:"own": {}
          f:classes:
            .: {}
            v:"private": {}
          f:gateways:
            .: {}
            v:"edge/shared": {}
        f:wildcards: {}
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
    time: "2026-12-29T16:53:23Z"
  name: scoped
  uid: 60f9f27a-fe93-40f2-b64e-fde8d6f38e0b
spec:
  enforcement: Deny
  hosts:
  - api.test
  namespaces:
  - borrower
  paths:
  - /b
  sharing: Shared
  through:
    albGroups:
    - own
    classes:
    - private
    gateways:
    - edge/shared
  wildcards: Exclusive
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
  owners: borrower
  violations: 1
---
apiVersion: ingressdomain.dev/v1alpha1
kind: DomainPolicy
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"ingressdomain.dev/v1alpha1","kind":"DomainPolicy","metadata":{"annotations":{},"name":"edge"},"spec":{"namespaces":["edge"],"privileges":["Edge","OwnGateway"]}}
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
        f:enforcement: {}
        f:namespaces:
          .: {}
          v:"edge": {}
        f:privileges:
          .: {}
          v:"Edge": {}
          v:"OwnGateway": {}
        f:sharing: {}
        f:wildcards: {}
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
  name: edge
  uid: 0e1aaa46-c59d-4cca-b35c-2bd92a381e61
spec:
  enforcement: Deny
  namespaces:
  - edge
  privileges:
  - Edge
  - OwnGateway
  sharing: Shared
  wildcards: Exclusive
status:
  conditions:
  - lastTransitionTime: "2026-12-29T16:53:22Z"
    message: It is in force.
    observedGeneration: 1
    reason: InForce
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-29T16:53:22Z"
    message: '1 listed namespace(s) do not exist, and whoever creates one gets the
      hosts: ["edge"]'
    observedGeneration: 1
    reason: NamespaceMissing
    status: "False"
    type: OwnersExist
  hosts: 0
  namesInUse: 0
  observedGeneration: 1
  owners: edge
  violations: 0
