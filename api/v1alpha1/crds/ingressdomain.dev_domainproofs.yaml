---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    ingressdomain.dev/revision: "1"
  name: domainproofs.ingressdomain.dev
spec:
  group: ingressdomain.dev
  names:
    categories:
    - ingressdomain
    kind: DomainProof
    listKind: DomainProofList
    plural: domainproofs
    singular: domainproof
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.domain
      name: Domain
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.ends
      name: Ends
      type: string
    - jsonPath: .status.record.name
      name: Record
      priority: 1
      type: string
    - jsonPath: .status.record.value
      name: Value
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          DomainProof asks for a domain on the word of its DNS. While it is Ready, its
          namespace owns the domain and every name below it that no policy governs.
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
            description: spec names the domain.
            properties:
              domain:
                description: |-
                  domain is a name such as "customer.example". It may have capitals, a final
                  dot, and letters of any alphabet.
                maxLength: 253
                minLength: 1
                type: string
            required:
            - domain
            type: object
          status:
            default:
              observedGeneration: -1
            description: status has the record to publish, and what was found. Nothing
              is decided by it.
            properties:
              conditions:
                description: conditions are Ready, and Stalled while no DNS record
                  could make it Ready.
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
              domain:
                description: domain is spec.domain as an Ingress would spell it.
                type: string
              ends:
                description: ends is set while the record is missing, and is when
                  the proof lapses.
                format: date-time
                type: string
              observedGeneration:
                description: |-
                  observedGeneration is the generation that the rest describes. It is -1
                  until the controller has seen the object.
                format: int64
                type: integer
              record:
                description: record is what to publish, and to keep published.
                properties:
                  name:
                    description: name is fully qualified, and ends in a dot.
                    type: string
                  type:
                    description: type is TXT.
                    type: string
                  value:
                    description: value is the record's text.
                    type: string
                required:
                - name
                - type
                - value
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
