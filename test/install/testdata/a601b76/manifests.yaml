apiVersion: v1
kind: Namespace
metadata:
  name: "ingressdomain-system"
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: ingressdomain
  namespace: "ingressdomain-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ingressdomain
rules:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [list, watch]
  - apiGroups: [ingressdomain.dev]
    resources: [domainpolicies]
    verbs: [list, watch]
  - apiGroups: [ingressdomain.dev]
    resources: [hostclaims]
    verbs: [get, list, watch, create, patch, delete]
  # To tell the deletion of a policy from the deletion of its CRD.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [domainpolicies.ingressdomain.dev, hostclaims.ingressdomain.dev]
    verbs: [get]
  # To decide whether a refusal may name a policy or a holder.
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ingressdomain
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ingressdomain}
subjects:
  - {kind: ServiceAccount, name: ingressdomain, namespace: "ingressdomain-system"}
---
# To publish the configuration for the command-line tool.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ingressdomain
  namespace: kube-system
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [ingressdomain]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ingressdomain
  namespace: kube-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ingressdomain}
subjects:
  - {kind: ServiceAccount, name: ingressdomain, namespace: "ingressdomain-system"}
---
# A request waits while the webhook writes its claim, so that write must not queue
# behind the requests of other service accounts.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: ingressdomain
spec:
  priorityLevelConfiguration: {name: workload-high}
  matchingPrecedence: 950
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: {name: ingressdomain, namespace: "ingressdomain-system"}
      resourceRules:
        - {apiGroups: ["*"], resources: ["*"], verbs: ["*"], namespaces: ["*"], clusterScope: true}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: ingressdomain
  namespace: "ingressdomain-system"
data:
  config.yaml: |
    apiVersion: config.ingressdomain.dev/v1alpha1
    claims:
      hold: 1h0m0s
      maxPerNamespace: 10000
    enforcement: Deny
    kind: IngressDomainConfiguration
    unlistedHosts: FirstCome
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ingressdomain
  namespace: "ingressdomain-system"
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: ingressdomain}
  template:
    metadata:
      labels: {app.kubernetes.io/name: ingressdomain}
      annotations:
        # The configuration is read at the start, so a change must replace the pods.
        ingressdomain.dev/config-checksum: "c9a3c681584221f005165c16bd6b752a1d4974a3a2d9dfcf8149cb219e5b5f89"
    spec:
      serviceAccountName: ingressdomain
      terminationGracePeriodSeconds: 45
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: ingressdomain}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: webhook
          image: "example.test/ingressdomain:old"
          command: [ingressdomain, webhook]
          args:
            - --config=/etc/ingressdomain/config/config.yaml
            - --secure-port=8443
            - --tls-cert-file=/etc/ingressdomain/tls/tls.crt
            - --tls-private-key-file=/etc/ingressdomain/tls/tls.key
            - --shutdown-delay-duration=10s
          ports:
            - {name: https, containerPort: 8443}
          readinessProbe:
            httpGet: {scheme: HTTPS, port: https, path: /readyz}
            periodSeconds: 2
          livenessProbe:
            httpGet: {scheme: HTTPS, port: https, path: /livez}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/ingressdomain/config, readOnly: true}
            - {name: tls, mountPath: /etc/ingressdomain/tls, readOnly: true}
      volumes:
        - name: config
          configMap: {name: ingressdomain}
        - name: tls
          secret: {secretName: "own"}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: ingressdomain
  namespace: "ingressdomain-system"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: ingressdomain}
---
apiVersion: v1
kind: Service
metadata:
  name: ingressdomain
  namespace: "ingressdomain-system"
spec:
  selector: {app.kubernetes.io/name: ingressdomain}
  ports:
    - {name: https, port: 443, targetPort: https}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    ingressdomain.dev/revision: "1"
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
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    ingressdomain.dev/revision: "1"
  name: domainpolicies.ingressdomain.dev
spec:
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
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: ingressdomain
webhooks:
- admissionReviewVersions:
  - v1
  - v1beta1
  clientConfig:
    caBundle: $CA_BUNDLE
    service:
      name: ingressdomain
      namespace: ingressdomain-system
      path: /mutate-ingresses
  failurePolicy: Fail
  matchConditions:
  - expression: object.spec.?rules.orValue([]).exists(rule, !has(rule.host)) && (oldObject
      == null || oldObject.spec.?rules.orValue([]).all(rule, has(rule.host)))
    name: gains-hostless-rule
  - expression: '!(false)'
    name: not-exempt
  name: mutate-ingresses.ingressdomain.dev
  rules:
  - apiGroups:
    - networking.k8s.io
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - ingresses
  sideEffects: NoneOnDryRun
  timeoutSeconds: 10
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: ingressdomain
webhooks:
- admissionReviewVersions:
  - v1
  - v1beta1
  clientConfig:
    caBundle: $CA_BUNDLE
    service:
      name: ingressdomain
      namespace: ingressdomain-system
      path: /validate-ingresses
  failurePolicy: Fail
  matchConditions:
  - expression: '!(request.operation == "UPDATE" && object.spec == oldObject.spec
      && object.metadata.?annotations.orValue({}) == oldObject.metadata.?annotations.orValue({}))'
    name: could-be-refused
  name: validate-ingresses.ingressdomain.dev
  rules:
  - apiGroups:
    - networking.k8s.io
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - ingresses
  - apiGroups:
    - networking.k8s.io
    apiVersions:
    - v1
    operations:
    - UPDATE
    resources:
    - ingresses/status
  sideEffects: NoneOnDryRun
  timeoutSeconds: 25
- admissionReviewVersions:
  - v1
  - v1beta1
  clientConfig:
    caBundle: $CA_BUNDLE
    service:
      name: ingressdomain
      namespace: ingressdomain-system
      path: /advise-ingresses
  failurePolicy: Ignore
  matchConditions:
  - expression: request.operation == "UPDATE" && object.spec == oldObject.spec &&
      object.metadata.?annotations.orValue({}) == oldObject.metadata.?annotations.orValue({})
    name: cannot-be-refused
  name: advise-ingresses.ingressdomain.dev
  rules:
  - apiGroups:
    - networking.k8s.io
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - ingresses
  - apiGroups:
    - networking.k8s.io
    apiVersions:
    - v1
    operations:
    - UPDATE
    resources:
    - ingresses/status
  sideEffects: NoneOnDryRun
  timeoutSeconds: 5
- admissionReviewVersions:
  - v1
  - v1beta1
  clientConfig:
    caBundle: $CA_BUNDLE
    service:
      name: ingressdomain
      namespace: ingressdomain-system
      path: /validate-domainpolicies
  failurePolicy: Ignore
  name: validate-domainpolicies.ingressdomain.dev
  rules:
  - apiGroups:
    - ingressdomain.dev
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    - DELETE
    resources:
    - domainpolicies
  sideEffects: NoneOnDryRun
  timeoutSeconds: 5
