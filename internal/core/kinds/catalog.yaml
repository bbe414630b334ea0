# The built-in kinds that a description can express. An entry is as under "kinds" in the
# configuration, with the further fields of catalog.go.

- resource: managedcertificates.networking.gke.io
  kind: ManagedCertificate
  versions: [v1, v1beta2, v1beta1]
  hosts: [{path: "spec.domains[]", role: Certificate}]

# One with no virtual host is a child, which gets only what a root includes it for.
- resource: httpproxies.projectcontour.io
  kind: HTTPProxy
  versions: [v1]
  classInField: true
  classInAnnotations: true
  hosts: [{path: spec.virtualhost.fqdn, role: Route}]

- resource: domainmappings.serving.knative.dev
  kind: DomainMapping
  versions: [v1beta1, v1alpha1]
  hosts: [{path: metadata.name, role: Route}]
- resource: ingresses.networking.internal.knative.dev
  kind: Ingress
  versions: [v1alpha1]
  hosts:
    - {path: "spec.rules[].hosts[]", role: Route, whenEmpty: CatchAll}
    - {path: "spec.tls[].hosts[]", role: Certificate}

- resource: virtualservers.k8s.nginx.org
  kind: VirtualServer
  versions: [v1]
  classInField: true
  hosts:
    - {path: spec.host, role: Route}
    - {path: spec.http-snippets, role: RawConfig}
    - {path: spec.server-snippets, role: RawConfig}
    - {path: "spec.routes[].location-snippets", role: RawConfig}
# It repeats the host of the VirtualServer that picks it.
- resource: virtualserverroutes.k8s.nginx.org
  kind: VirtualServerRoute
  versions: [v1]
  hosts: [{path: "spec.subroutes[].location-snippets", role: RawConfig}]
# One with no host is on a port that an administrator has set aside for it.
- resource: transportservers.k8s.nginx.org
  kind: TransportServer
  versions: [v1, v1alpha1]
  classInField: true
  hosts:
    - {path: spec.host, role: Route}
    - {path: spec.serverSnippets, role: RawConfig}
    - {path: spec.streamSnippets, role: RawConfig}
- resource: snippetsfilters.gateway.nginx.org
  kind: SnippetsFilter
  versions: [v1alpha1]
  hosts: [{path: "spec.snippets[].value", role: RawConfig}]
- resource: snippetspolicies.gateway.nginx.org
  kind: SnippetsPolicy
  versions: [v1alpha1]
  hosts: [{path: "spec.snippets[].value", role: RawConfig}]

- resource: hosts.getambassador.io
  kind: Host
  versions: [v3alpha1, v2]
  hosts: [{path: spec.hostname, role: Listener, whenEmpty: CatchAll}]
# One with no host joins every Host that selects it. The header never prevents that.
- resource: mappings.getambassador.io
  kind: Mapping
  versions: [v3alpha1]
  solverPaths: spec.prefix
  hosts:
    - {path: spec.hostname, role: Route, whenEmpty: CatchAll}
    - {path: spec.host, role: Route, whenEmpty: CatchAll}
    - {path: "spec.headers.:authority", role: Route}
    - {path: spec.host_regex, role: RawConfig}
# The old versions store hostname, but ignore it.
- resource: mappings.getambassador.io
  kind: Mapping
  versions: [v2, v1]
  solverPaths: spec.prefix
  hosts:
    - {path: spec.hostname, role: Route}
    - {path: spec.host, role: Route, whenEmpty: CatchAll}
    - {path: "spec.headers.:authority", role: Route}
    - {path: spec.host_regex, role: RawConfig}
- resource: tcpmappings.getambassador.io
  kind: TCPMapping
  versions: [v3alpha1, v2, v1]
  hosts: [{path: spec.host, role: Route, whenEmpty: CatchAll}]
- resource: tlscontexts.getambassador.io
  kind: TLSContext
  versions: [v3alpha1, v2, v1]
  hosts: [{path: "spec.hosts[]", role: Listener}]
# From any namespace, these apply to every request.
- {resource: modules.getambassador.io, kind: Module, versions: [v3alpha1, v2, v1], hosts: [{path: spec, role: RawConfig}]}
- {resource: authservices.getambassador.io, kind: AuthService, versions: [v3alpha1, v2, v1], hosts: [{path: spec, role: RawConfig}]}
- {resource: listeners.getambassador.io, kind: Listener, versions: [v3alpha1], hosts: [{path: spec, role: RawConfig}]}
- {resource: ratelimitservices.getambassador.io, kind: RateLimitService, versions: [v3alpha1, v2, v1], hosts: [{path: spec, role: RawConfig}]}
- {resource: logservices.getambassador.io, kind: LogService, versions: [v3alpha1, v2, v1], hosts: [{path: spec, role: RawConfig}]}
- {resource: tracingservices.getambassador.io, kind: TracingService, versions: [v3alpha1, v2, v1], hosts: [{path: spec, role: RawConfig}]}

# Each rule stands alone, so any one without hosts takes them all.
- resource: apisixroutes.apisix.apache.org
  kind: ApisixRoute
  versions: [v2]
  classInField: true
  solverPaths: spec.http[].match.paths[]
  hosts:
    - {path: "spec.http[].match.hosts[]", role: Route, whenEmpty: CatchAll}
    - {path: "spec.stream[].match.host", role: Route, whenEmpty: CatchAll}
    - {path: "spec.http[].match.filter_func", role: RawConfig}
- resource: apisixtlses.apisix.apache.org
  kind: ApisixTls
  versions: [v2]
  hosts: [{path: "spec.hosts[]", role: Certificate}]
- resource: apisixglobalrules.apisix.apache.org
  kind: ApisixGlobalRule
  versions: [v2]
  hosts: [{path: spec.plugins, role: RawConfig}]

# A rule with no host takes its whole port.
- resource: tcpingresses.configuration.konghq.com
  kind: TCPIngress
  versions: [v1beta1]
  classInAnnotations: true
  stream: true
  hosts:
    - {path: "spec.rules[].host", role: Route, whenEmpty: CatchAll}
    - {path: "spec.tls[].hosts[]", role: Certificate}

# The SNI domains take those connections, whatever its domains are.
- resource: virtualservices.gateway.solo.io
  kind: VirtualService
  versions: [v1]
  hosts:
    - {path: "spec.virtualHost.domains[]", role: Route, whenEmpty: CatchAll}
    - {path: "spec.sslConfig.sniDomains[]", role: Listener}

# Its predicates only narrow what its hosts match.
- resource: routegroups.zalando.org
  kind: RouteGroup
  versions: [v1]
  solverPaths: spec.routes[].path
  hosts:
    - {path: "spec.hosts[]", role: Route, whenEmpty: CatchAll}
    - {path: "spec.tls[].hosts[]", role: Certificate}

# The controller makes the Service and the pods in its own namespace.
- resource: envoyproxies.gateway.envoyproxy.io
  kind: EnvoyProxy
  versions: [v1alpha1]
  hosts:
    - {path: spec.provider.kubernetes.envoyService.annotations, role: Annotations}
    - {path: spec.provider.kubernetes.envoyDeployment.pod.annotations, role: Annotations}
    - {path: spec.provider.kubernetes.envoyDaemonSet.pod.annotations, role: Annotations}
    - {path: spec.provider.kubernetes.envoyService.patch, role: RawConfig}
    - {path: spec.provider.kubernetes.envoyDeployment.patch, role: RawConfig}
    - {path: spec.provider.kubernetes.envoyDaemonSet.patch, role: RawConfig}
    - {path: spec.provider.kubernetes.envoyService.name, role: RawConfig}
    - {path: spec.provider.kubernetes.envoyDeployment.name, role: RawConfig}
    - {path: spec.provider.kubernetes.envoyDaemonSet.name, role: RawConfig}
    - {path: spec.bootstrap, role: RawConfig}
    - {path: spec.extraArgs, role: RawConfig}
- resource: envoypatchpolicies.gateway.envoyproxy.io
  kind: EnvoyPatchPolicy
  versions: [v1alpha1]
  hosts: [{path: "spec.jsonPatches[]", role: RawConfig}]

- resource: virtualservers.cis.f5.com
  kind: VirtualServer
  versions: [v1]
  hosts:
    - {path: spec.host, role: Route, whenEmpty: CatchAll}
    - {path: "spec.hostAliases[]", role: Route}
- resource: transportservers.cis.f5.com
  kind: TransportServer
  versions: [v1]
  hosts: [{path: spec.host, role: DNS}]
- resource: ingresslinks.cis.f5.com
  kind: IngressLink
  versions: [v1]
  hosts: [{path: spec.host, role: DNS}]
- resource: externaldnses.cis.f5.com
  kind: ExternalDNS
  versions: [v1]
  hosts: [{path: spec.domainName, role: DNS}]

- resource: ingressextension.alb.networking.azure.io
  kind: IngressExtension
  versions: [v1]
  hosts: [{path: "spec.rules[].additionalHostnames[]", role: Route}]

- resource: httpscaledobjects.http.keda.sh
  kind: HTTPScaledObject
  versions: [v1alpha1]
  hosts:
    - {path: "spec.hosts[]", role: Route, whenEmpty: CatchAll}
    - {path: spec.host, role: Route, whenEmpty: CatchAll}
- resource: interceptorroutes.http.keda.sh
  kind: InterceptorRoute
  versions: [v1beta1]
  hosts: [{path: "spec.rules[].hosts[]", role: Route, whenEmpty: CatchAll}]

# A subject with no fqdn gets its own name in the tunnel's domain, which is not known here.
- resource: tunnelbindings.networking.cfargotunnel.com
  kind: TunnelBinding
  versions: [v1alpha1]
  hosts: [{path: "subjects[].spec.fqdn", role: Route, whenEmpty: CatchAll}]

- resource: domains.ingress.k8s.ngrok.com
  kind: Domain
  versions: [v1alpha1]
  hosts: [{path: spec.domain, role: Listener}]
# The operator makes an internal endpoint for each backend, and a TCP address takes only a port.
- resource: agentendpoints.ngrok.k8s.ngrok.com
  kind: AgentEndpoint
  versions: [v1alpha1]
  mentions: '\.internal$|\.tcp\.([a-z-]+\.)?ngrok\.io$'
  hosts: [{path: spec.url, role: Route, form: URL}]
- resource: cloudendpoints.ngrok.k8s.ngrok.com
  kind: CloudEndpoint
  versions: [v1alpha1]
  mentions: '\.internal$|\.tcp\.([a-z-]+\.)?ngrok\.io$'
  hosts: [{path: spec.url, role: Route, form: URL}]

- resource: recordsets.route53.services.k8s.aws
  kind: RecordSet
  versions: [v1alpha1]
  hosts: [{path: spec.name, role: DNS, form: Relative, recordType: recordType}]

- resource: dnsentries.dns.gardener.cloud
  kind: DNSEntry
  versions: [v1alpha1]
  hosts: [{path: spec.dnsName, role: DNS}]
- resource: dnsannotations.dns.gardener.cloud
  kind: DNSAnnotation
  versions: [v1alpha1]
  hosts: [{path: spec.annotations, role: Annotations}]
- resource: certificates.cert.gardener.cloud
  kind: Certificate
  versions: [v1alpha1]
  hosts:
    - {path: "spec.dnsNames[]", role: Certificate}
    - {path: spec.commonName, role: Certificate}
    - {path: spec.csr, role: RawConfig}
