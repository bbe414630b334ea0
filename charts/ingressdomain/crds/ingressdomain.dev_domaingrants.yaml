---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    controller-gen.kubebuilder.io/version: v0.23.0
    ingressdomain.dev/revision: "3"
  name: domaingrants.ingressdomain.dev
spec:
  group: ingressdomain.dev
  names:
    categories:
    - ingressdomain
    kind: DomainGrant
    listKind: DomainGrantList
    plural: domaingrants
    singular: domaingrant
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.owners
      name: Lent To
      type: string
    - jsonPath: .status.hosts
      name: Listed
      type: integer
    - jsonPath: .status.namesInUse
      name: Used
      type: integer
    - jsonPath: .status.violations
      name: Violations
      type: integer
    - jsonPath: .spec.hosts
      name: Hosts
      priority: 1
      type: string
    - jsonPath: .spec.namespaces
      name: Namespaces
      priority: 1
      type: string
    - jsonPath: .spec.paths
      name: Paths
      priority: 1
      type: string
    - jsonPath: .spec.namespaceSelector
      name: Selector
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          DomainGrant lends hostnames of its own namespace to others. It allows only
          what its namespace could do itself at that moment. So it excludes nobody,
          carries no privilege, and cannot be passed on. It is judged as a use of its
          hosts, and so claims and keeps a first-come name.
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
            description: spec names the hosts, and who may use them.
            properties:
              handOver:
                description: |-
                  handOver passes each first-come name to the grantee that uses it, as soon as
                  this namespace does not. Until then it lends only to the listed namespaces, so
                  with the selector {} it releases the names. Such a grant takes and keeps no
                  claim.
                type: boolean
              hosts:
                description: |-
                  hosts are the names to lend. Each is a lower-case name, or "*." and a
                  name, which covers every name below it at any depth but not the name
                  itself.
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
              namespaceSelector:
                description: |-
                  namespaceSelector adds the namespaces whose labels it matches. The empty
                  selector, {}, matches every namespace. It may have 8 labels and 8
                  expressions, each with 20 values.
                properties:
                  matchExpressions:
                    description: matchExpressions are requirements that the namespace's
                      labels must meet.
                    items:
                      description: LabelRequirement relates one label to a set of
                        values.
                      properties:
                        key:
                          description: key is the label that the requirement is about.
                          maxLength: 317
                          type: string
                          x-kubernetes-validations:
                          - message: must be a valid label key
                            rule: self.matches(r'^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-.\w]{0,61}[A-Za-z0-9])?$')
                              && self.indexOf('/') <= 253
                        operator:
                          description: operator is In, NotIn, Exists or DoesNotExist.
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                          type: string
                        values:
                          description: values are the values for In and NotIn.
                          items:
                            description: LabelValue is the value of a label.
                            maxLength: 63
                            type: string
                            x-kubernetes-validations:
                            - message: a label value may have only letters, digits,
                                '-', '_' and '.'
                              rule: self.matches(r'^[-.\w]*$')
                            - message: a label value must begin and end with a letter
                                or digit
                              rule: '!self.matches(r''^[-._]|[-._]$'')'
                          maxItems: 1000
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .values
                        message: must be given for In and NotIn, and only for them
                        rule: (self.operator in ['In', 'NotIn']) == (has(self.values)
                          && size(self.values) > 0)
                    maxItems: 64
                    nullable: true
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      description: LabelValue is the value of a label.
                      maxLength: 63
                      type: string
                      x-kubernetes-validations:
                      - message: a label value may have only letters, digits, '-',
                          '_' and '.'
                        rule: self.matches(r'^[-.\w]*$')
                      - message: a label value must begin and end with a letter or
                          digit
                        rule: '!self.matches(r''^[-._]|[-._]$'')'
                    description: matchLabels are labels that the namespace must have,
                      with these values.
                    maxProperties: 64
                    nullable: true
                    type: object
                    x-kubernetes-validations:
                    - message: keys must be valid label keys
                      rule: self.all(key, key.matches(r'^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-.\w]{0,61}[A-Za-z0-9])?$')
                        && key.indexOf('/') <= 253)
                type: object
                x-kubernetes-validations:
                - message: may have at most 8 labels and 8 expressions, each with
                    at most 20 values
                  rule: (!has(self.matchLabels) || size(self.matchLabels) <= 8) &&
                    (!has(self.matchExpressions) || size(self.matchExpressions) <=
                    8 && self.matchExpressions.all(e, !has(e.values) || size(e.values)
                    <= 20))
              namespaces:
                description: namespaces may use the hosts.
                items:
                  maxLength: 63
                  type: string
                  x-kubernetes-validations:
                  - message: 'must be the name of a namespace: lower-case letters,
                      digits and hyphens'
                    rule: self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                maxItems: 100
                type: array
                x-kubernetes-list-type: set
              paths:
                description: paths limits the loan to these prefixes, as in a DomainPolicy.
                items:
                  description: |-
                    PathPrefix is "/", or elements that each follow a "/", as in "/api/v1". It
                    covers the paths that begin with those whole elements, in any case.
                  maxLength: 256
                  type: string
                  x-kubernetes-validations:
                  - message: 'must be ''/'', or a prefix such as ''/api/v1'': letters,
                      digits and ''._~-'' after each ''/'', with no ''..'' and no
                      ''/'' at the end'
                    rule: self.matches(r'^/$|^(/\.?[A-Za-z0-9_~-][A-Za-z0-9._~-]*)+$')
                maxItems: 100
                type: array
                x-kubernetes-list-type: set
            required:
            - hosts
            type: object
            x-kubernetes-validations:
            - message: namespaces or namespaceSelector must say whom the hosts are
                lent to
              rule: has(self.namespaces) && size(self.namespaces) > 0 || has(self.namespaceSelector)
            - fieldPath: .paths
              message: the number of hosts times the number of paths may be at most
                100
              rule: '!has(self.paths) || size(self.hosts) * size(self.paths) <= 100'
            - fieldPath: .paths
              message: cannot be combined with handOver, which passes whole names
              rule: '!has(self.handOver) || !self.handOver || !has(self.paths) ||
                size(self.paths) == 0'
          status:
            default:
              observedGeneration: -1
            description: status says whether it is in force, and how it is used.
            properties:
              conditions:
                description: conditions are Ready, OwnersExist, and Stalled while
                  Ready is false.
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
              hosts:
                description: hosts is the number of entries in spec.hosts.
                format: int32
                type: integer
              namesInUse:
                description: |-
                  namesInUse is the number of distinct names and wildcards that stored objects
                  use by this policy. A grant counts them for each grantee.
                format: int32
                type: integer
              observedGeneration:
                description: |-
                  observedGeneration is the generation that the rest describes. It is -1
                  until the controller has seen the object.
                format: int64
                type: integer
              owners:
                description: owners sums up namespaces and namespaceSelector in a
                  few characters.
                type: string
              violations:
                description: |-
                  violations is the number of uses in stored objects that this policy is in
                  the way of. For a grant, it is those that its grantees make of its hosts and
                  that are not allowed.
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
