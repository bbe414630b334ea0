apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    ingressdomain.dev/revision: "1"
  creationTimestamp: "2026-12-29T16:52:45Z"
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
    time: "2026-12-29T16:52:45Z"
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
    time: "2026-12-29T16:52:45Z"
  name: domainpolicies.ingressdomain.dev
  uid: 876abd1c-9316-446a-a021-58138d39ab77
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
    - jsonPath: .spec.hosts
      name: Hosts
      type: string
    - jsonPath: .spec.namespaces
      name: Namespaces
      type: string
    - jsonPath: .spec.namespaceSelector
      name: Selector
      type: string
    - jsonPath: .spec.sharing
      name: Sharing
      type: string
    - jsonPath: .spec.enforcement
      name: Enforcement
      type: string
    - jsonPath: .spec.wildcards
      name: Wildcards
      priority: 1
      type: string
    - jsonPath: .spec.privileges
      name: Privileges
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
          among all policies governs a name, and only its owners may use that name
          in an Ingress.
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
              defaultHost:
                description: |-
                  defaultHost is filled into the owners' Ingress rules that have no host,
                  and is then judged like any host. "{name}" stands for the name of the
                  Ingress and "{namespace}" for its namespace, as in
                  "{name}.{namespace}.apps.example.com".
                maxLength: 253
                pattern: ^(([a-z0-9]|\{name\}|\{namespace\})((-*|\.)([a-z0-9]|\{name\}|\{namespace\}))*)?$
                type: string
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
                  the right, and a literal beats "{namespace}", which beats "*".
                items:
                  maxLength: 253
                  pattern: ^(\*\.)?([a-z0-9]([-a-z0-9]*[a-z0-9])?\.)*([a-z0-9]([-a-z0-9]*[a-z0-9])?|\{namespace\})(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                  type: string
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
                            rule: '!format.qualifiedName().validate(self).hasValue()'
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
                            pattern: ^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?$
                            type: string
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
                      pattern: ^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?$
                      type: string
                    description: matchLabels are labels that the namespace must have,
                      with these values.
                    maxProperties: 64
                    type: object
                    x-kubernetes-validations:
                    - message: keys must be valid label keys
                      rule: self.all(key, !format.qualifiedName().validate(key).hasValue())
                type: object
              namespaces:
                description: |-
                  namespaces are owners, by name. With neither namespaces nor
                  namespaceSelector, the hosts are reserved for nobody.
                items:
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  type: string
                maxItems: 1000
                type: array
                x-kubernetes-list-type: set
              privileges:
                description: |-
                  privileges let the owners use features that can reach any host's traffic.
                  CatchAll: a rule with no host, and any defaultBackend. DefaultBackend: a
                  defaultBackend beside rules. RawConfig: snippet annotations, and regular
                  expressions or globs in host annotations.
                items:
                  description: Privilege is a feature of Ingress that is not confined
                    to named hosts.
                  enum:
                  - CatchAll
                  - DefaultBackend
                  - RawConfig
                  type: string
                maxItems: 3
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
              wildcards:
                default: Exclusive
                description: |-
                  wildcards says when an owner of a "*." pattern may put a wildcard host in
                  an Ingress. Exclusive: if every name below the wildcard is the
                  namespace's, and none is first-come. TLSOnly: always in spec.tls, and
                  elsewhere as Exclusive. Overlapping: always. Forbidden: never.
                enum:
                - Exclusive
                - TLSOnly
                - Overlapping
                - Forbidden
                type: string
            type: object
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
    kind: DomainPolicy
    listKind: DomainPolicyList
    plural: domainpolicies
    singular: domainpolicy
  conditions:
  - lastTransitionTime: "2026-12-29T16:52:45Z"
    message: no conflicts found
    reason: NoConflicts
    status: "True"
    type: NamesAccepted
  - lastTransitionTime: "2026-12-29T16:52:45Z"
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
  creationTimestamp: "2026-12-29T16:52:45Z"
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
    time: "2026-12-29T16:52:45Z"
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
    time: "2026-12-29T16:52:45Z"
  name: hostclaims.ingressdomain.dev
  uid: 317334c9-c3d6-4370-abcc-589ce2714ddb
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
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              renewals:
                description: |-
                  renewals goes up each time the plugin rewrites the claim, so that the
                  write changes the object and a release that is under way fails.
                format: int64
                type: integer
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
  - lastTransitionTime: "2026-12-29T16:52:45Z"
    message: no conflicts found
    reason: NoConflicts
    status: "True"
    type: NamesAccepted
  - lastTransitionTime: "2026-12-29T16:52:45Z"
    message: the initial names have been accepted
    reason: InitialNamesAccepted
    status: "True"
    type: Established
  storedVersions:
  - v1alpha1
