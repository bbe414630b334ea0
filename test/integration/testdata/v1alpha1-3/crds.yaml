apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    ingressdomain.dev/revision: "3"
  creationTimestamp: "2026-12-29T16:53:14Z"
  generation: 1
  managedFields:
  - apiVersion: apiextensions.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:acceptedNames:
          f:categories: {}
          f:kind: {}
          f:listKind: {}
          f:plural: {}
          f:singular: {}
        f:conditions:
          k:{"type":"Established"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"NamesAccepted"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
    manager: custom-apiserver
    operation: Update
    subresource: status
    time: "2026-12-29T16:53:14Z"
  - apiVersion: apiextensions.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:controller-gen.kubebuilder.io/version: {}
          f:ingressdomain.dev/revision: {}
      f:spec:
        f:conversion:
          .: {}
          f:strategy: {}
        f:group: {}
        f:names:
          f:categories: {}
          f:kind: {}
          f:listKind: {}
          f:plural: {}
          f:singular: {}
        f:scope: {}
        f:versions: {}
    manager: ingressdomain
    operation: Update
    time: "2026-12-29T16:53:14Z"
  name: domainpolicies.ingressdomain.dev
  uid: 173224a7-700d-46bd-9d48-c1e98afea998
spec:
  conversion:
    strategy: None
  group: ingressdomain.dev
  names:
    categories:
    - ingressdomain
    kind: DomainPolicy
    listKind: DomainPolicyList
    plural: domainpolicies
    singular: domainpolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .spec.enforcement
      name: Mode
      type: string
    - jsonPath: .status.owners
      name: Owners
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
    - jsonPath: .spec.namespaceSelector
      name: Selector
      priority: 1
      type: string
    - jsonPath: .spec.sharing
      name: Sharing
      priority: 1
      type: string
    - jsonPath: .spec.wildcards
      name: Wildcards
      priority: 1
      type: string
    - jsonPath: .spec.privileges
      name: Privileges
      priority: 1
      type: string
    - jsonPath: .spec.paths
      name: Paths
      priority: 1
      type: string
    - jsonPath: .spec.through
      name: Through
      priority: 1
      type: string
    - jsonPath: .spec.defaultHost
      name: Default Host
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          DomainPolicy gives hostnames to namespaces. The most specific pattern
          among all policies governs a name, and only its owners may use that name,
          whichever kind of object names it.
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
            description: spec names the hosts, their owners, and what else the owners
              may do.
            properties:
              contact:
                description: contact is shown to whoever is refused the hosts.
                maxLength: 200
                type: string
              defaultHost:
                description: |-
                  defaultHost is filled into the owners' Ingress rules that have no host,
                  and is then judged like any host. "{name}" stands for the name of the
                  Ingress and "{namespace}" for its namespace, as in
                  "{name}.{namespace}.apps.example.com".
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: must be a lower-case hostname, which may contain '{name}'
                    and '{namespace}'
                  rule: self.matches(r'^(([a-z0-9]|\{name\}|\{namespace\})((-*|\.)([a-z0-9]|\{name\}|\{namespace\}))*)?$')
              enforcement:
                default: Deny
                description: |-
                  enforcement is Deny for a policy that is in force, or Warn for a
                  rehearsal. A rehearsal grants nothing and refuses nothing: what it would
                  refuse becomes a warning.
                enum:
                - Deny
                - Warn
                type: string
              hosts:
                description: |-
                  hosts are the patterns that this policy reserves for its owners. A pattern
                  is a lower-case name ("shop.example.com"), or "*." and a name, which
                  covers every name below it at any depth but not the name itself. One whole
                  label may be "{namespace}": it matches any label, and gives the name only
                  to the owner called that. Where patterns overlap, labels are compared from
                  the right, and a literal beats "{namespace}", which beats "*". A first
                  label of "*-{namespace}" ranks as "{namespace}", gives a label such as
                  "web-shop" to the owner whose name ends it, and is always first-come.
                items:
                  maxLength: 253
                  type: string
                  x-kubernetes-validations:
                  - message: must be a lower-case hostname, optionally after '*.',
                      with no scheme, port, path or final dot; one whole label may
                      be '{namespace}', or else the first '*-{namespace}'
                    rule: self.matches(r'^((\*\.)?([a-z0-9]([-a-z0-9]*[a-z0-9])?\.)*([a-z0-9]([-a-z0-9]*[a-z0-9])?|\{namespace\})|\*-\{namespace\})(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                maxItems: 1000
                type: array
                x-kubernetes-list-type: set
              namespaceSelector:
                description: |-
                  namespaceSelector adds the namespaces whose labels it matches to the
                  owners. The empty selector, {}, matches every namespace. Select only on
                  labels that tenants cannot set.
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
                    type: object
                    x-kubernetes-validations:
                    - message: keys must be valid label keys
                      rule: self.all(key, key.matches(r'^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-.\w]{0,61}[A-Za-z0-9])?$')
                        && key.indexOf('/') <= 253)
                type: object
              namespaces:
                description: |-
                  namespaces are owners, by name. With neither namespaces nor
                  namespaceSelector, the hosts are reserved for nobody.
                items:
                  maxLength: 63
                  type: string
                  x-kubernetes-validations:
                  - message: 'must be the name of a namespace: lower-case letters,
                      digits and hyphens'
                    rule: self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                maxItems: 1000
                type: array
                x-kubernetes-list-type: set
              paths:
                description: |-
                  paths gives the owners only these prefixes of the hosts. None means "/".
                  Among the policies of one pattern, the longest prefix governs a path.
                  Whatever can reach past a plain prefix, such as a regular expression, a
                  priority or a DNS record, needs "/".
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
              privileges:
                description: |-
                  privileges let the owners use features that can reach any host's traffic.
                  CatchAll: a rule or route with no host, any defaultBackend, and a listener
                  that takes a whole port. DefaultBackend: a defaultBackend beside rules.
                  RawConfig: snippet annotations, and regular expressions or globs in host
                  annotations. Edge: listeners, certificates, DNS names and ACME solver routes
                  for any name, which then hold no name. OwnGateway: TCP listeners, and routes
                  with no hostnames, on the namespace's own Gateways.
                items:
                  description: Privilege is a feature that is not confined to named
                    hosts.
                  enum:
                  - CatchAll
                  - DefaultBackend
                  - RawConfig
                  - Edge
                  - OwnGateway
                  type: string
                maxItems: 5
                type: array
                x-kubernetes-list-type: set
              sharing:
                default: Shared
                description: |-
                  sharing says how the owners divide the hosts. Shared: any owner may use
                  any name. FirstCome: each name goes to the first owner that uses it.
                enum:
                - Shared
                - FirstCome
                type: string
              through:
                description: |-
                  through makes the hosts and privileges count only for an object all of
                  whose entrances are listed. One that states none does not match.
                  Certificates and DNS names are not affected, and the hosts stay reserved
                  against others everywhere.
                properties:
                  albGroups:
                    description: |-
                      albGroups are the groups of the AWS Load Balancer Controller that an
                      Ingress of a listed class may join.
                    items:
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: set
                  classes:
                    description: |-
                      classes are the names of IngressClasses and GatewayClasses, and the values
                      of class annotations.
                    items:
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: set
                  gateways:
                    description: gateways are the parents of routes, each as "namespace/name".
                    items:
                      maxLength: 317
                      type: string
                      x-kubernetes-validations:
                      - message: must be a namespace, '/' and a name
                        rule: self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?/[a-z0-9]([-.a-z0-9]*[a-z0-9])?$')
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: set
                type: object
                x-kubernetes-validations:
                - message: classes or gateways must list an entrance
                  rule: has(self.classes) && size(self.classes) > 0 || has(self.gateways)
                    && size(self.gateways) > 0
              wildcards:
                default: Exclusive
                description: |-
                  wildcards says when an owner of a "*." pattern may use a wildcard host.
                  Exclusive: if every name below the wildcard is the namespace's, and none
                  is first-come. TLSOnly: as Exclusive, and also in an Ingress's spec.tls
                  or a certificate. Overlapping: always. Forbidden: never.
                enum:
                - Exclusive
                - TLSOnly
                - Overlapping
                - Forbidden
                type: string
            type: object
            x-kubernetes-validations:
            - fieldPath: .paths
              message: cannot be combined with FirstCome or a flat pattern
              rule: '!has(self.paths) || size(self.paths) == 0 || (!has(self.sharing)
                || self.sharing != ''FirstCome'') && (!has(self.hosts) || !self.hosts.exists(h,
                h.startsWith(''*-'')))'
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
status:
  acceptedNames:
    categories:
    - ingressdomain
    kind: DomainPolicy
    listKind: DomainPolicyList
    plural: domainpolicies
    singular: domainpolicy
  conditions:
  - lastTransitionTime: "2026-12-29T16:53:14Z"
    message: no conflicts found
    reason: NoConflicts
    status: "True"
    type: NamesAccepted
  - lastTransitionTime: "2026-12-29T16:53:14Z"
    message: the initial names have been accepted
    reason: InitialNamesAccepted
    status: "True"
    type: Established
  storedVersions:
  - v1alpha1
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    ingressdomain.dev/revision: "2"
  creationTimestamp: "2026-12-29T16:53:14Z"
  generation: 1
  managedFields:
  - apiVersion: apiextensions.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:acceptedNames:
          f:categories: {}
          f:kind: {}
          f:listKind: {}
          f:plural: {}
          f:singular: {}
        f:conditions:
          k:{"type":"Established"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"NamesAccepted"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
    manager: custom-apiserver
    operation: Update
    subresource: status
    time: "2026-12-29T16:53:14Z"
  - apiVersion: apiextensions.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:controller-gen.kubebuilder.io/version: {}
          f:ingressdomain.dev/revision: {}
      f:spec:
        f:conversion:
          .: {}
          f:strategy: {}
        f:group: {}
        f:names:
          f:categories: {}
          f:kind: {}
          f:listKind: {}
          f:plural: {}
          f:singular: {}
        f:scope: {}
        f:versions: {}
    manager: ingressdomain
    operation: Update
    time: "2026-12-29T16:53:14Z"
  name: hostclaims.ingressdomain.dev
  uid: 775bbc75-279a-4b71-bcb5-889abb9c0269
spec:
  conversion:
    strategy: None
  group: ingressdomain.dev
  names:
    categories:
    - ingressdomain
    kind: HostClaim
    listKind: HostClaimList
    plural: hostclaims
    singular: hostclaim
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.namespace
      name: Namespace
      type: string
    - jsonPath: .spec.since
      name: Since
      type: date
    - jsonPath: .spec.renewals
      name: Renewals
      priority: 1
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          HostClaim records which namespace holds a first-come hostname, and is
          named after that hostname. The plugin creates it when the name is first
          used, and deletes it once the name has gone unused for the hold time.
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
            description: spec says who holds the name.
            properties:
              namespace:
                description: |-
                  namespace is the only namespace that may use the name while it is
                  first-come.
                maxLength: 63
                type: string
                x-kubernetes-validations:
                - message: 'must be the name of a namespace: lower-case letters, digits
                    and hyphens'
                  rule: self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
              renewals:
                description: |-
                  renewals goes up each time the plugin rewrites the claim, so that the
                  write changes the object and a release that is under way fails.
                format: int64
                type: integer
              since:
                description: |-
                  since is when that namespace got the claim, which is later than its creation
                  if it has moved. A claim that an earlier release wrote has none.
                format: date-time
                type: string
            required:
            - namespace
            type: object
        required:
        - spec
        type: object
    selectableFields:
    - jsonPath: .spec.namespace
    served: true
    storage: true
    subresources: {}
status:
  acceptedNames:
    categories:
    - ingressdomain
    kind: HostClaim
    listKind: HostClaimList
    plural: hostclaims
    singular: hostclaim
  conditions:
  - lastTransitionTime: "2026-12-29T16:53:14Z"
    message: no conflicts found
    reason: NoConflicts
    status: "True"
    type: NamesAccepted
  - lastTransitionTime: "2026-12-29T16:53:14Z"
    message: the initial names have been accepted
    reason: InitialNamesAccepted
    status: "True"
    type: Established
  storedVersions:
  - v1alpha1
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    ingressdomain.dev/revision: "2"
  creationTimestamp: "2026-12-29T16:53:14Z"
  generation: 1
  managedFields:
  - apiVersion: apiextensions.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:acceptedNames:
          f:categories: {}
          f:kind: {}
          f:listKind: {}
          f:plural: {}
          f:singular: {}
        f:conditions:
          k:{"type":"Established"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"NamesAccepted"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
    manager: custom-apiserver
    operation: Update
    subresource: status
    time: "2026-12-29T16:53:14Z"
  - apiVersion: apiextensions.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:controller-gen.kubebuilder.io/version: {}
          f:ingressdomain.dev/revision: {}
      f:spec:
        f:conversion:
          .: {}
          f:strategy: {}
        f:group: {}
        f:names:
          f:categories: {}
          f:kind: {}
          f:listKind: {}
          f:plural: {}
          f:singular: {}
        f:scope: {}
        f:versions: {}
    manager: ingressdomain
    operation: Update
    time: "2026-12-29T16:53:14Z"
  name: domaingrants.ingressdomain.dev
  uid: 3fde26bd-47a5-4ccc-9f3e-cd8ba0050888
spec:
  conversion:
    strategy: None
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
status:
  acceptedNames:
    categories:
    - ingressdomain
    kind: DomainGrant
    listKind: DomainGrantList
    plural: domaingrants
    singular: domaingrant
  conditions:
  - lastTransitionTime: "2026-12-29T16:53:14Z"
    message: no conflicts found
    reason: NoConflicts
    status: "True"
    type: NamesAccepted
  - lastTransitionTime: "2026-12-29T16:53:14Z"
    message: the initial names have been accepted
    reason: InitialNamesAccepted
    status: "True"
    type: Established
  storedVersions:
  - v1alpha1
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    ingressdomain.dev/revision: "1"
  creationTimestamp: "2026-12-29T16:53:14Z"
  generation: 1
  managedFields:
  - apiVersion: apiextensions.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:acceptedNames:
          f:categories: {}
          f:kind: {}
          f:listKind: {}
          f:plural: {}
          f:singular: {}
        f:conditions:
          k:{"type":"Established"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"NamesAccepted"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
    manager: custom-apiserver
    operation: Update
    subresource: status
    time: "2026-12-29T16:53:14Z"
  - apiVersion: apiextensions.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:controller-gen.kubebuilder.io/version: {}
          f:ingressdomain.dev/revision: {}
      f:spec:
        f:conversion:
          .: {}
          f:strategy: {}
        f:group: {}
        f:names:
          f:categories: {}
          f:kind: {}
          f:listKind: {}
          f:plural: {}
          f:singular: {}
        f:scope: {}
        f:versions: {}
    manager: ingressdomain
    operation: Update
    time: "2026-12-29T16:53:14Z"
  name: domainexemptions.ingressdomain.dev
  uid: fe8aa743-fc0c-4321-96a3-e03cacf215d0
spec:
  conversion:
    strategy: None
  group: ingressdomain.dev
  names:
    categories:
    - ingressdomain
    kind: DomainExemption
    listKind: DomainExemptionList
    plural: domainexemptions
    singular: domainexemption
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.namespaces
      name: Namespaces
      type: string
    - jsonPath: .spec.expires
      name: Expires
      type: string
    - jsonPath: .spec.namespaceSelector
      name: Selector
      priority: 1
      type: string
    - jsonPath: .spec.hosts
      name: Hosts
      priority: 1
      type: string
    - jsonPath: .spec.reason
      name: Reason
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          DomainExemption lets writes through that would be refused, for some namespaces
          and until some time. It makes nobody an owner, so what they store is in
          violation.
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
            description: spec says who is exempt, for what, why and until when.
            properties:
              expires:
                description: |-
                  expires is when the exemption ends, as in "2027-01-01T06:00:00Z". Each server
                  goes by its own clock.
                maxLength: 40
                type: string
                x-kubernetes-validations:
                - message: must be a time with its zone, such as 2027-01-01T06:00:00Z
                  rule: self.matches(r'^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d)$')
                    && timestamp(self) > timestamp('2000-01-01T00:00:00Z')
              hosts:
                description: |-
                  hosts, if given, limits the exemption to the uses of these. Each is a
                  lower-case name, or "*." and a name, which covers every name below it at any
                  depth but not the name itself. An empty list is an error, so that a slip
                  cannot exempt everything.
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
                  selector, {}, is the whole cluster.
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
                    type: object
                    x-kubernetes-validations:
                    - message: keys must be valid label keys
                      rule: self.all(key, key.matches(r'^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-.\w]{0,61}[A-Za-z0-9])?$')
                        && key.indexOf('/') <= 253)
                type: object
              namespaces:
                description: namespaces are exempt.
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
              reason:
                description: reason is for the record. Tenants are not shown it.
                maxLength: 500
                minLength: 1
                type: string
            required:
            - expires
            - reason
            type: object
            x-kubernetes-validations:
            - message: namespaces or namespaceSelector must say who is exempt
              rule: has(self.namespaces) && size(self.namespaces) > 0 || has(self.namespaceSelector)
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
status:
  acceptedNames:
    categories:
    - ingressdomain
    kind: DomainExemption
    listKind: DomainExemptionList
    plural: domainexemptions
    singular: domainexemption
  conditions:
  - lastTransitionTime: "2026-12-29T16:53:14Z"
    message: no conflicts found
    reason: NoConflicts
    status: "True"
    type: NamesAccepted
  - lastTransitionTime: "2026-12-29T16:53:14Z"
    message: the initial names have been accepted
    reason: InitialNamesAccepted
    status: "True"
    type: Established
  storedVersions:
  - v1alpha1
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    ingressdomain.dev/revision: "1"
  creationTimestamp: "2026-12-29T16:53:14Z"
  generation: 1
  managedFields:
  - apiVersion: apiextensions.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:acceptedNames:
          f:categories: {}
          f:kind: {}
          f:listKind: {}
          f:plural: {}
          f:singular: {}
        f:conditions:
          k:{"type":"Established"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"NamesAccepted"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
    manager: custom-apiserver
    operation: Update
    subresource: status
    time: "2026-12-29T16:53:14Z"
  - apiVersion: apiextensions.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:controller-gen.kubebuilder.io/version: {}
          f:ingressdomain.dev/revision: {}
      f:spec:
        f:conversion:
          .: {}
          f:strategy: {}
        f:group: {}
        f:names:
          f:categories: {}
          f:kind: {}
          f:listKind: {}
          f:plural: {}
          f:singular: {}
        f:scope: {}
        f:versions: {}
    manager: ingressdomain
    operation: Update
    time: "2026-12-29T16:53:14Z"
  name: domainreports.ingressdomain.dev
  uid: 31f4699e-5ebb-4fc0-8c2d-9882a32b920c
spec:
  conversion:
    strategy: None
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
    - jsonPath: .status.totals.violations
      name: Violations
      type: integer
    - jsonPath: .status.totals.warnings
      name: Warnings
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
              patterns:
                description: |-
                  patterns are those that policies give to this namespace. A more specific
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
                        gateways:
                          description: gateways are the parents of routes, each as
                            "namespace/name".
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
                        gateways:
                          description: gateways are the parents of routes, each as
                            "namespace/name".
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
                  claims:
                    description: claims counts the claims.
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
                  patterns:
                    description: patterns counts the patterns.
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
status:
  acceptedNames:
    categories:
    - ingressdomain
    kind: DomainReport
    listKind: DomainReportList
    plural: domainreports
    singular: domainreport
  conditions:
  - lastTransitionTime: "2026-12-29T16:53:14Z"
    message: no conflicts found
    reason: NoConflicts
    status: "True"
    type: NamesAccepted
  - lastTransitionTime: "2026-12-29T16:53:14Z"
    message: the initial names have been accepted
    reason: InitialNamesAccepted
    status: "True"
    type: Established
  storedVersions:
  - v1alpha1
