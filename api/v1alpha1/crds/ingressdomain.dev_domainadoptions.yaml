---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    ingressdomain.dev/revision: "1"
  name: domainadoptions.ingressdomain.dev
spec:
  group: ingressdomain.dev
  names:
    categories:
    - ingressdomain
    kind: DomainAdoption
    listKind: DomainAdoptionList
    plural: domainadoptions
    singular: domainadoption
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.finished
      name: Finished
      type: date
    - jsonPath: .spec.incomplete
      name: Incomplete
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          DomainAdoption records the kinds whose stored objects have been adopted, so
          that none is adopted twice. The plugin writes it. It has no status, because a
          restore must bring it back whole.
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
            description: spec is the record.
            properties:
              finished:
                description: finished is when the last adoption ended. It is absent
                  while one is under way.
                format: date-time
                type: string
              incomplete:
                description: |-
                  incomplete are the first 100 namespaces with a use that was past a limit, and
                  so was left in violation.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: set
              kinds:
                description: |-
                  kinds are the resources that have been enforced, as in
                  "ingresses.networking.k8s.io".
                items:
                  type: string
                type: array
                x-kubernetes-list-type: set
              rules:
                description: rules are the reasons that a later release added, and
                  that have been enforced.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: set
            type: object
        type: object
        x-kubernetes-validations:
        - message: a DomainAdoption is written by the plugin, and is always named
            cluster
          rule: self.metadata.name == 'cluster'
    served: true
    storage: true
    subresources: {}
