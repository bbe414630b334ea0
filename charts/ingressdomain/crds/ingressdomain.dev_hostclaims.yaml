---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    controller-gen.kubebuilder.io/version: v0.23.0
    ingressdomain.dev/revision: "3"
  name: hostclaims.ingressdomain.dev
spec:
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
    - jsonPath: .spec.unusedSince
      name: Unused
      priority: 1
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
                  renewals goes up each time the plugin takes the claim anew, so that the
                  write changes the object and a release that is under way fails.
                format: int64
                type: integer
              since:
                description: |-
                  since is when that namespace got the claim, which is later than its creation
                  if it has moved. A claim that an earlier release wrote has none.
                format: date-time
                type: string
              unrouted:
                description: |-
                  unrouted is set if the name was taken for a certificate, listener or DNS
                  record, and no route has kept it since. Such a claim ends when its namespace
                  gets the Edge privilege.
                type: boolean
              unusedSince:
                description: unusedSince is when the hold began. It is absent while
                  the name is in use.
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
