---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    ingressdomain.dev/revision: "2"
  name: domainreports.ingressdomain.dev
spec:
  group: ingressdomain.dev
  names:
    categories:
    - ingressdomain
    kind: DomainReport
    listKind: DomainReportList
    plural: domainreports
    singular: domainreport
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.totals.patterns
      name: Patterns
      type: integer
    - jsonPath: .status.totals.grants
      name: Grants
      type: integer
    - jsonPath: .status.totals.claims
      name: Claims
      type: integer
    - jsonPath: .status.totals.adopted
      name: Adopted
      priority: 1
      type: integer
    - jsonPath: .status.totals.violations
      name: Violations
      type: integer
    - jsonPath: .status.totals.warnings
      name: Warnings
      type: integer
    - jsonPath: .status.totals.intruders
      name: Intruders
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          DomainReport tells a namespace which names it may use, and which of its objects
          are in violation. The plugin writes it wherever there is something to tell. It
          names no other tenant, and no verdict depends on it.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          status:
            description: status is the report.
            properties:
              adopted:
                description: |-
                  adopted are the uses that pass because they ran before the plugin did, with
                  the contested ones first.
                items:
                  description: ReportedUse is one use in a stored object.
                  properties:
                    contested:
                      description: contested is set if another namespace holds the
                        host, or routes it too.
                      type: boolean
                    field:
                      description: field is where the object has the use.
                      type: string
                    group:
                      description: group is the API group of the object.
                      type: string
                    kind:
                      description: kind is the kind of the object.
                      type: string
                    name:
                      description: name is the name of the object.
                      type: string
                    value:
                      description: value is the host, or the beginning of whatever
                        else stands there.
                      type: string
                  required:
                  - field
                  - kind
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              claims:
                description: claims are the first-come names that this namespace holds.
                items:
                  description: ReportedClaim is a HostClaim of the namespace.
                  properties:
                    host:
                      description: host is the name.
                      type: string
                    since:
                      description: since is when the namespace got it, if that is
                        known.
                      format: date-time
                      type: string
                  required:
                  - host
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              evictions:
                description: evictions are those of this namespace's objects, from
                  names that others own.
                items:
                  description: ReportedEviction is the eviction of one of the namespace's
                    objects from one host.
                  properties:
                    copy:
                      description: copy names the Secret in which an administrator
                        finds the object as it was.
                      type: string
                    deadline:
                      description: deadline is when it is, or was, due.
                      format: date-time
                      type: string
                    evictedAt:
                      description: evictedAt is when the object was changed or deleted.
                      format: date-time
                      type: string
                    group:
                      description: group is the API group of the intruder.
                      type: string
                    host:
                      description: host is a name or a wildcard.
                      type: string
                    kind:
                      description: kind is the kind of the intruder.
                      type: string
                    message:
                      description: message says what was done, or why nothing was.
                      type: string
                    name:
                      description: name is the name of the object.
                      type: string
                    paths:
                      description: paths are the first few that are taken back.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    state:
                      description: state is Waiting, Paused, Evicted, HeldByFinalizer,
                        WrittenBack or NeedsAdministrator.
                      type: string
                  required:
                  - host
                  - kind
                  - name
                  - state
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              exemptions:
                description: exemptions let writes of this namespace through despite
                  violations.
                items:
                  description: ReportedExemption is a DomainExemption that is in force
                    for the namespace.
                  properties:
                    expires:
                      description: expires is when it ends.
                      format: date-time
                      type: string
                    name:
                      description: name is that of the DomainExemption.
                      type: string
                  required:
                  - expires
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              grants:
                description: grants are the hosts that other namespaces lend to this
                  one.
                items:
                  description: ReportedGrant is a host that is lent to the namespace.
                  properties:
                    host:
                      description: host is a name or a wildcard.
                      type: string
                    paths:
                      description: paths, if there are any, are the only prefixes
                        that are lent.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - host
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              intruders:
                description: intruders are other namespaces' stored objects that use
                  this one's names in violation.
                items:
                  description: ReportedIntruder says what an intruder has, and not
                    whose it is.
                  properties:
                    group:
                      description: group is the API group of the object.
                      type: string
                    host:
                      description: host is a name or a wildcard.
                      type: string
                    kind:
                      description: kind is the kind of the object.
                      type: string
                    path:
                      description: path is "/" if it takes the whole host, or has
                        no paths.
                      type: string
                  required:
                  - host
                  - kind
                  - path
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              patterns:
                description: |-
                  patterns are those that policies and proofs give to this namespace. A more specific
                  pattern of another owner can take names out of one.
                items:
                  description: ReportedPattern is a pattern that the namespace owns.
                  properties:
                    paths:
                      description: paths, if there are any, are the only prefixes
                        that the namespace has.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    pattern:
                      description: pattern has the name of the namespace in place
                        of "{namespace}".
                      type: string
                    proved:
                      description: proved is set if a DomainProof gives it.
                      type: boolean
                    sharing:
                      description: sharing is FirstCome if each name goes to the first
                        owner that uses it.
                      enum:
                      - Shared
                      - FirstCome
                      type: string
                    through:
                      description: through, if set, has the only entrances that count.
                      properties:
                        albGroups:
                          description: albGroups are groups of the AWS Load Balancer
                            Controller.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        classes:
                          description: classes are the names of IngressClasses and
                            GatewayClasses.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        entryPoints:
                          description: entryPoints are Traefik's.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        gateways:
                          description: gateways are the parents of routes, each as
                            "namespace/name".
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        ports:
                          description: ports are those of listeners and routes.
                          items:
                            format: int32
                            type: integer
                          type: array
                          x-kubernetes-list-type: atomic
                        selectors:
                          description: selectors are those of Istio's Gateways.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      type: object
                    wildcards:
                      description: wildcards says when the namespace may use a wildcard
                        host.
                      enum:
                      - Exclusive
                      - TLSOnly
                      - Overlapping
                      - Forbidden
                      type: string
                  required:
                  - pattern
                  - sharing
                  - wildcards
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              permits:
                description: permits are those that policies give to this namespace.
                items:
                  description: ReportedPermit is a permit that the namespace has.
                  properties:
                    adopted:
                      description: adopted is set if its policy is an adopted one.
                      type: boolean
                    below:
                      description: below is as in a DomainPolicy.
                      type: string
                    description:
                      description: description has all that it allows, on one line.
                      type: string
                    host:
                      description: host is as in a DomainPolicy.
                      type: string
                    use:
                      description: use is as in a DomainPolicy.
                      enum:
                      - Route
                      - Listener
                      - Certificate
                      - DNS
                      - Mention
                      - DefaultBackend
                      - CatchAll
                      - RawConfig
                      type: string
                  required:
                  - description
                  - use
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              privileges:
                description: privileges are those that policies give to this namespace.
                items:
                  description: ReportedPrivilege is a privilege that the namespace
                    has.
                  properties:
                    privilege:
                      description: privilege is as in a DomainPolicy.
                      enum:
                      - CatchAll
                      - DefaultBackend
                      - RawConfig
                      - Edge
                      - OwnGateway
                      type: string
                    through:
                      description: through, if set, has the only entrances that count.
                      properties:
                        albGroups:
                          description: albGroups are groups of the AWS Load Balancer
                            Controller.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        classes:
                          description: classes are the names of IngressClasses and
                            GatewayClasses.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        entryPoints:
                          description: entryPoints are Traefik's.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        gateways:
                          description: gateways are the parents of routes, each as
                            "namespace/name".
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        ports:
                          description: ports are those of listeners and routes.
                          items:
                            format: int32
                            type: integer
                          type: array
                          x-kubernetes-list-type: atomic
                        selectors:
                          description: selectors are those of Istio's Gateways.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      type: object
                  required:
                  - privilege
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              totals:
                description: totals count what the lists would have if none were cut
                  short.
                properties:
                  adopted:
                    description: adopted counts the adopted uses.
                    format: int32
                    type: integer
                  claims:
                    description: claims counts the claims.
                    format: int32
                    type: integer
                  evictions:
                    description: evictions counts the evictions.
                    format: int32
                    type: integer
                  exemptions:
                    description: exemptions counts the exemptions.
                    format: int32
                    type: integer
                  grants:
                    description: grants counts the hosts that are lent.
                    format: int32
                    type: integer
                  intruders:
                    description: intruders counts the intruders' hosts and paths.
                    format: int32
                    type: integer
                  patterns:
                    description: patterns counts the patterns.
                    format: int32
                    type: integer
                  permits:
                    description: permits counts the permits.
                    format: int32
                    type: integer
                  privileges:
                    description: privileges counts the privileges.
                    format: int32
                    type: integer
                  violations:
                    description: violations counts those that are no warnings.
                    format: int32
                    type: integer
                  warnings:
                    description: warnings counts the other violations.
                    format: int32
                    type: integer
                required:
                - claims
                - exemptions
                - grants
                - patterns
                - privileges
                - violations
                - warnings
                type: object
              unlistedHosts:
                description: |-
                  unlistedHosts says who gets a name that no policy lists: FirstCome, Allow
                  (anyone) or Deny (nobody).
                type: string
              violations:
                description: violations are those of the stored objects, with the
                  warnings last.
                items:
                  description: ReportedViolation is one use in a stored object that
                    is not allowed.
                  properties:
                    field:
                      description: field is where the object has the use.
                      type: string
                    group:
                      description: group is the API group of the object.
                      type: string
                    kind:
                      description: kind is the kind of the object.
                      type: string
                    message:
                      description: message says what is wrong, and what to do.
                      type: string
                    name:
                      description: name is the name of the object.
                      type: string
                    reason:
                      description: reason is the code that a refusal would have.
                      type: string
                    value:
                      description: value is the host, or the beginning of whatever
                        else stands there.
                      type: string
                    warning:
                      description: |-
                        warning is set if it is not enforced yet, because of the object's kind or
                        because its policy is a rehearsal.
                      type: boolean
                  required:
                  - field
                  - kind
                  - message
                  - name
                  - reason
                  type: object
                type: array
                x-kubernetes-list-type: atomic
            type: object
        type: object
        x-kubernetes-validations:
        - message: a DomainReport is written by the plugin, and is always named hosts
          rule: self.metadata.name == 'hosts'
    served: true
    storage: true
    subresources: {}
