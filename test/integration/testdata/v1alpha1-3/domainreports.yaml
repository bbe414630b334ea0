apiVersion: ingressdomain.dev/v1alpha1
kind: DomainReport
metadata:
  creationTimestamp: "2026-12-29T16:53:22Z"
  generation: 1
  managedFields:
  - apiVersion: ingressdomain.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        .: {}
        f:claims: {}
        f:patterns: {}
        f:privileges: {}
        f:totals:
          .: {}
          f:claims: {}
          f:exemptions: {}
          f:grants: {}
          f:patterns: {}
          f:privileges: {}
          f:violations: {}
          f:warnings: {}
        f:unlistedHosts: {}
    manager: ingressdomain
    operation: Update
    time: "2026-12-29T16:53:22Z"
  name: hosts
  namespace: owner
  uid: 08e6ed10-602c-496d-830e-bc8a173fec7d
status:
  claims:
  - host: claimed.test
    since: "2026-12-29T16:53:21Z"
  - host: renewed.pool.test
    since: "2026-12-29T16:53:21Z"
  patterns:
  - pattern: configured.test
    sharing: Shared
    wildcards: Exclusive
  - pattern: listed.test
    sharing: Shared
    wildcards: Forbidden
  - pattern: '*.open.test'
    sharing: Shared
    wildcards: Overlapping
  - pattern: '*.pool.test'
    sharing: FirstCome
    wildcards: Exclusive
  - pattern: '*-owner.flat.test'
    sharing: FirstCome
    wildcards: Exclusive
  - pattern: '*.owner.tenant.test'
    sharing: Shared
    wildcards: TLSOnly
  privileges:
  - privilege: CatchAll
  - privilege: DefaultBackend
  - privilege: RawConfig
  totals:
    claims: 2
    exemptions: 0
    grants: 0
    patterns: 6
    privileges: 3
    violations: 0
    warnings: 0
  unlistedHosts: FirstCome
---
apiVersion: ingressdomain.dev/v1alpha1
kind: DomainReport
metadata:
  creationTimestamp: "2026-12-29T16:53:22Z"
  generation: 2
  managedFields:
  - apiVersion: ingressdomain.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        .: {}
        f:exemptions: {}
        f:grants: {}
        f:patterns: {}
        f:totals:
          .: {}
          f:claims: {}
          f:exemptions: {}
          f:grants: {}
          f:patterns: {}
          f:privileges: {}
          f:violations: {}
          f:warnings: {}
        f:unlistedHosts: {}
        f:violations: {}
    manager: ingressdomain
    operation: Update
    time: "2026-12-29T16:53:23Z"
  name: hosts
  namespace: borrower
  uid: 53bc530a-6d6f-4bc0-90ba-08b0bdc76521
status:
  exemptions:
  - expires: "2026-12-30T00:00:00Z"
    name: incident
  grants:
  - host: listed.test
    paths:
    - /docs
  patterns:
  - pattern: '*.open.test'
    sharing: Shared
    wildcards: Overlapping
  - pattern: '*.pool.test'
    sharing: FirstCome
    wildcards: Exclusive
  - pattern: '*-borrower.flat.test'
    sharing: FirstCome
    wildcards: Exclusive
  - paths:
    - /b
    pattern: api.test
    sharing: Shared
    through:
      albGroups:
      - own
      classes:
      - private
      gateways:
      - edge/shared
    wildcards: Exclusive
  totals:
    claims: 0
    exemptions: 1
    grants: 1
    patterns: 4
    privileges: 0
    violations: 1
    warnings: 0
  unlistedHosts: FirstCome
  violations:
  - field: spec.rules[0].host
    group: networking.k8s.io
    kind: Ingress
    message: '"api.test" is shared by path, and this namespace has only some of it,
      and it takes the whole host; keep to plain prefixes of your own, or ask the
      path''s owner for a DomainGrant'
    name: a
    reason: PathNotOwned
    value: api.test
