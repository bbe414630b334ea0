---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    ingressdomain.dev/revision: "2"
  name: domainexemptions.ingressdomain.dev
spec:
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
