---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    controller-gen.kubebuilder.io/version: v0.23.0
    ingressdomain.dev/revision: "1"
  name: domainevictions.ingressdomain.dev
spec:
  group: ingressdomain.dev
  names:
    categories:
    - ingressdomain
    kind: DomainEviction
    listKind: DomainEvictionList
    plural: domainevictions
    singular: domaineviction
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.waiting
      name: Waiting
      type: integer
    - jsonPath: .status.evicted
      name: Evicted
      type: integer
    - jsonPath: .status.stuck
      name: Stuck
      type: integer
    - jsonPath: .status.nextDeadline
      name: Next Deadline
      type: string
    - jsonPath: .spec.hosts
      name: Hosts
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          DomainEviction takes names of its own namespace back from intruders, which are
          other namespaces' stored objects that use them in violation. Each is told, and
          after a grace period the names are taken out of it. Deleting the eviction stops
          that.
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
          spec:
            description: spec names the hosts.
            properties:
              hosts:
                description: |-
                  hosts are the names to take back, which the namespace must own. Each is a
                  lower-case name, or "*." and a name, which covers every name below it at any
                  depth but not the name itself.
                items:
                  maxLength: 253
                  type: string
                  x-kubernetes-validations:
                  - message: must be a lower-case hostname, optionally after '*.',
                      with no scheme, port, path or final dot
                    rule: self.matches(r'^(\*\.)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                maxItems: 100
                minItems: 1
                type: array
                x-kubernetes-list-type: set
            required:
            - hosts
            type: object
          status:
            default:
              observedGeneration: -1
            description: status says what is waiting, and what was done. Nothing is
              decided by it.
            properties:
              conditions:
                description: conditions are Ready, and Stalled while the namespace
                  does not own a host.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              evicted:
                description: evicted counts the intruders that are Evicted.
                format: int32
                type: integer
              intruders:
                description: intruders are up to 100 of those that have been told,
                  with the evicted ones last.
                items:
                  description: EvictionProgress is what both sides are told of an
                    eviction.
                  properties:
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
                  - state
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              nextDeadline:
                description: nextDeadline is the earliest of those that are waiting.
                format: date-time
                type: string
              observedGeneration:
                description: |-
                  observedGeneration is the generation that the rest describes. It is -1
                  until the controller has seen the object.
                format: int64
                type: integer
              outOfReach:
                description: |-
                  outOfReach counts the intruders that are exempt, or older than the claim by
                  which the namespace holds their host.
                format: int32
                type: integer
              stuck:
                description: stuck counts the intruders that only a person can take
                  the host from.
                format: int32
                type: integer
              untold:
                description: untold counts the intruders that are past the namespace's
                  limit, and have no deadline yet.
                format: int32
                type: integer
              waiting:
                description: waiting counts the intruders that are Waiting or Paused.
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
