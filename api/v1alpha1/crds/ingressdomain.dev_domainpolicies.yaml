---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    ingressdomain.dev/revision: "4"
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
    - jsonPath: .spec.adopted
      name: Adopted
      priority: 1
      type: boolean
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
              adopted:
                description: |-
                  adopted is set on the policies that the plugin writes for what already ran
                  when it was switched on. Their permits never stand against the policy that
                  governs a host, and the holder of a first-come host cannot take their paths.
                type: boolean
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
                  rehearsal. A rehearsal gives nothing and refuses nothing: what it would
                  refuse becomes a warning.
                enum:
                - Deny
                - Warn
                type: string
              hold:
                description: |-
                  hold is how long an unused name of this pool stays with its namespace, as in
                  "10m", if that is shorter than the configuration says. It is at least "1m".
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be at least a minute, in hours, minutes and seconds,
                    such as 10m, or 168h for 7 days
                  rule: self.matches(r'^([0-9]{1,6}(h|m|s))+$') && duration(self)
                    >= duration('1m')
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
              permits:
                description: |-
                  permits allow the owners single uses. A permit reserves nothing, takes no
                  claim and holds no name.
                items:
                  description: Permit allows one use, and makes nobody an owner. Each
                    optional field narrows it.
                  properties:
                    below:
                      description: |-
                        below, in place of host, stands for every name below a domain, and for no
                        wildcard.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    canary:
                      description: |-
                        canary also allows a copy, with canary annotations, of the route that rank
                        describes.
                      type: boolean
                    entrances:
                      description: |-
                        entrances must have all those of the object, as in "class:nginx",
                        "gateway:infra/shared", "albGroup:web" or "selector:istio=egressgateway". An
                        object that states none has "none". They may hold "{namespace}".
                        "ingressdomain suggest" prints them.
                      items:
                        maxLength: 512
                        minLength: 1
                        type: string
                      maxItems: 100
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    entryPoint:
                      description: entryPoint is the only entry point of Traefik that
                        a route may take.
                      maxLength: 512
                      minLength: 1
                      type: string
                    except:
                      description: |-
                        except are the prefixes below path that are left out. One that ends in "$"
                        is that path alone.
                      items:
                        maxLength: 257
                        pattern: ^(/|(/\.?([A-Za-z0-9_~-]|\{namespace\})([A-Za-z0-9._~-]|\{namespace\})*)+/?)\$?$
                        type: string
                      maxItems: 100
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    host:
                      description: |-
                        host is one name or wildcard, taken literally. For DefaultBackend, it is the
                        host of the rules that the backend stands beside.
                      maxLength: 253
                      pattern: ^(\*\.)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    key:
                      description: |-
                        key is the annotation that has the use, or else its field with "[]" for each
                        index, as in "spec.routes[].match".
                      maxLength: 512
                      minLength: 1
                      type: string
                    kind:
                      description: kind is that of the object, as in "Ingress" or
                        "Gateway.networking.istio.io".
                      maxLength: 512
                      minLength: 1
                      type: string
                    match:
                      description: |-
                        match says how far path reaches. Prefix, the default, covers whole elements.
                        Exact covers the path alone. Text also covers a route that matches it
                        character by character, as "/blog" does "/blogger". Expression also covers a
                        regular expression that begins with the path and a "/".
                      enum:
                      - Prefix
                      - Exact
                      - Text
                      - Expression
                      type: string
                    openTo:
                      description: |-
                        openTo is for a Route on a wildcard, in an adopted policy. The stored wildcard
                        holds no free name against these namespaces.
                      items:
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                      maxItems: 1000
                      type: array
                      x-kubernetes-list-type: atomic
                    path:
                      description: |-
                        path is the prefix that a route must keep to, with its case. It may hold
                        "{namespace}". With a final "/", it covers only what lies below.
                      maxLength: 256
                      pattern: ^/$|^(/\.?([A-Za-z0-9_~-]|\{namespace\})([A-Za-z0-9._~-]|\{namespace\})*)+/?$
                      type: string
                    port:
                      description: port is the only one that a listener or route may
                        take.
                      format: int32
                      maximum: 65535
                      minimum: 1
                      type: integer
                    rank:
                      description: |-
                        rank is what sets a route's rank, as "ingressdomain suggest" prints it. Beside
                        a path, it has the settings that may bear on the whole host, and a route may
                        have these or none. With no path it describes one whole route, listener or
                        record, and the permit covers no other.
                      maxLength: 512
                      minLength: 1
                      type: string
                    sha256:
                      description: |-
                        sha256 is the digest of the only text that RawConfig may have, in lower-case
                        hexadecimal.
                      maxLength: 64
                      pattern: ^[0-9a-f]{64}$
                      type: string
                    use:
                      description: |-
                        use is what is allowed. A Certificate permit also covers what getting that
                        certificate takes: the request, the solver and the challenge's DNS record.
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
                  - use
                  type: object
                  x-kubernetes-validations:
                  - message: CatchAll and RawConfig take no host; the other uses take
                      either host or below
                    rule: 'self.use in [''CatchAll'', ''RawConfig''] ? !has(self.host)
                      && !has(self.below) : has(self.host) ? !has(self.below) : has(self.below)
                      || self.use == ''DefaultBackend'''
                  - message: RawConfig needs a key, and only RawConfig takes sha256
                    rule: 'self.use == ''RawConfig'' ? has(self.key) : !has(self.sha256)'
                  - message: only Route and CatchAll take a path, and match and except
                      need one
                    rule: 'has(self.path) ? self.use in [''Route'', ''CatchAll'']
                      : !has(self.match) && !has(self.except)'
                maxItems: 1000
                type: array
                x-kubernetes-list-type: atomic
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
              proof:
                description: |-
                  proof is set on the policies that the plugin writes for proved domains. They
                  govern only the names that no other policy does.
                properties:
                  cluster:
                    description: |-
                      cluster is the name that the DNS records gave. Where the configuration has
                      another in proofs.cluster, or none, the policy counts for nothing.
                    maxLength: 253
                    minLength: 1
                    type: string
                  missingSince:
                    description: missingSince is when the records, or the owners'
                      namespaces, were first found gone.
                    format: date-time
                    type: string
                required:
                - cluster
                type: object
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
                  through makes the hosts, privileges and permits count only for an object all of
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
                  entryPoints:
                    description: entryPoints, if set, must have all of Traefik's that
                      an object takes.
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
                  ports:
                    description: ports, if set, must have the port of each of an object's
                      listeners or routes.
                    items:
                      format: int32
                      maximum: 65535
                      minimum: 1
                      type: integer
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: set
                  selectors:
                    description: selectors are those of Istio's Gateways, each as
                      "a=b,c=d" with its keys sorted.
                    items:
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: set
                type: object
                x-kubernetes-validations:
                - message: classes, gateways, selectors, entryPoints or ports must
                    list an entrance
                  rule: has(self.classes) && size(self.classes) > 0 || has(self.gateways)
                    && size(self.gateways) > 0 || has(self.selectors) && size(self.selectors)
                    > 0 || has(self.entryPoints) && size(self.entryPoints) > 0 ||
                    has(self.ports) && size(self.ports) > 0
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
            - fieldPath: .hold
              message: needs FirstCome or a flat pattern
              rule: '!has(self.hold) || has(self.sharing) && self.sharing == ''FirstCome''
                || has(self.hosts) && self.hosts.exists(h, h.startsWith(''*-''))'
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
