# Written by "make generate".
describedTriggers:
  keys:
  - dns.alpha.kubernetes.io/external
  - dns.alpha.kubernetes.io/internal
  - external-dns.alpha.kubernetes.io/hostname
  - external-dns.alpha.kubernetes.io/internal-hostname
  - external-dns.kubernetes.io/hostname
  - external-dns.kubernetes.io/internal-hostname
  stems:
  - external-dns.alpha.kubernetes.io/cloudflare-custom-hostname
  - external-dns.kubernetes.io/cloudflare-custom-hostname
gainsHostlessRule: object.spec.?rules.orValue([]).exists(rule, !has(rule.host)) &&
  (oldObject == null || oldObject.spec.?rules.orValue([]).all(rule, has(rule.host)))
kinds:
- alwaysEnforced: true
  group: networking.k8s.io
  id: ingresses.networking.k8s.io
  resource: ingresses
  version: v1
- alwaysEnforced: true
  group: ingressdomain.dev
  hasCRD: true
  id: domaingrants.ingressdomain.dev
  resource: domaingrants
  version: '*'
- group: gateway.networking.k8s.io
  hasCRD: true
  id: gateways.gateway.networking.k8s.io
  resource: gateways
  version: '*'
- group: gateway.networking.k8s.io
  hasCRD: true
  id: listenersets.gateway.networking.k8s.io
  resource: listenersets
  version: '*'
- group: gateway.networking.x-k8s.io
  hasCRD: true
  id: xlistenersets.gateway.networking.x-k8s.io
  resource: xlistenersets
  version: '*'
- group: gateway.networking.k8s.io
  hasCRD: true
  id: httproutes.gateway.networking.k8s.io
  resource: httproutes
  version: '*'
- group: gateway.networking.k8s.io
  hasCRD: true
  id: grpcroutes.gateway.networking.k8s.io
  resource: grpcroutes
  version: '*'
- group: gateway.networking.k8s.io
  hasCRD: true
  id: tlsroutes.gateway.networking.k8s.io
  resource: tlsroutes
  version: '*'
- group: gateway.networking.k8s.io
  hasCRD: true
  id: tcproutes.gateway.networking.k8s.io
  resource: tcproutes
  version: '*'
- group: gateway.networking.k8s.io
  hasCRD: true
  id: udproutes.gateway.networking.k8s.io
  resource: udproutes
  version: '*'
- group: cert-manager.io
  hasCRD: true
  id: certificates.cert-manager.io
  resource: certificates
  version: '*'
- group: cert-manager.io
  hasCRD: true
  id: certificaterequests.cert-manager.io
  resource: certificaterequests
  version: '*'
- group: networking.gke.io
  hasCRD: true
  id: managedcertificates.networking.gke.io
  resource: managedcertificates
  version: '*'
- group: ""
  id: services
  resource: services
  triggers:
    keys:
    - backend-config-snippet
    - dns.alpha.kubernetes.io/external
    - dns.alpha.kubernetes.io/internal
    - external-dns.alpha.kubernetes.io/hostname
    - external-dns.alpha.kubernetes.io/internal-hostname
    - external-dns.kubernetes.io/hostname
    - external-dns.kubernetes.io/internal-hostname
    - getambassador.io/config
    - haproxy-ingress.github.io/config-backend
    - haproxy-ingress.github.io/config-backend-early
    - haproxy-ingress.github.io/config-backend-late
    - haproxy.com/backend-config-snippet
    - haproxy.com/route-acl
    - haproxy.org/backend-config-snippet
    - haproxy.org/route-acl
    - ingress.kubernetes.io/backend-config-snippet
    - ingress.kubernetes.io/config-backend
    - ingress.kubernetes.io/config-backend-early
    - ingress.kubernetes.io/config-backend-late
    - ingress.kubernetes.io/route-acl
    - route-acl
    - zalando.org/dnsname
    stems:
    - external-dns.alpha.kubernetes.io/cloudflare-custom-hostname
    - external-dns.kubernetes.io/cloudflare-custom-hostname
  version: v1
- group: externaldns.k8s.io
  hasCRD: true
  id: dnsendpoints.externaldns.k8s.io
  resource: dnsendpoints
  version: '*'
- group: externaldns.nginx.org
  hasCRD: true
  id: dnsendpoints.externaldns.nginx.org
  resource: dnsendpoints
  version: '*'
- group: traefik.io
  hasCRD: true
  id: ingressroutes.traefik.io
  resource: ingressroutes
  version: '*'
- group: traefik.io
  hasCRD: true
  id: ingressroutetcps.traefik.io
  resource: ingressroutetcps
  version: '*'
- group: traefik.io
  hasCRD: true
  id: ingressrouteudps.traefik.io
  resource: ingressrouteudps
  triggers:
    keys:
    - dns.alpha.kubernetes.io/external
    - dns.alpha.kubernetes.io/internal
    - external-dns.alpha.kubernetes.io/hostname
    - external-dns.alpha.kubernetes.io/internal-hostname
    - external-dns.kubernetes.io/hostname
    - external-dns.kubernetes.io/internal-hostname
    stems:
    - external-dns.alpha.kubernetes.io/cloudflare-custom-hostname
    - external-dns.kubernetes.io/cloudflare-custom-hostname
  version: '*'
- group: traefik.containo.us
  hasCRD: true
  id: ingressroutes.traefik.containo.us
  resource: ingressroutes
  version: '*'
- group: traefik.containo.us
  hasCRD: true
  id: ingressroutetcps.traefik.containo.us
  resource: ingressroutetcps
  version: '*'
- group: traefik.containo.us
  hasCRD: true
  id: ingressrouteudps.traefik.containo.us
  resource: ingressrouteudps
  triggers:
    keys:
    - dns.alpha.kubernetes.io/external
    - dns.alpha.kubernetes.io/internal
    - external-dns.alpha.kubernetes.io/hostname
    - external-dns.alpha.kubernetes.io/internal-hostname
    - external-dns.kubernetes.io/hostname
    - external-dns.kubernetes.io/internal-hostname
    stems:
    - external-dns.alpha.kubernetes.io/cloudflare-custom-hostname
    - external-dns.kubernetes.io/cloudflare-custom-hostname
  version: '*'
- group: networking.istio.io
  hasCRD: true
  id: gateways.networking.istio.io
  resource: gateways
  version: '*'
- group: networking.istio.io
  hasCRD: true
  id: virtualservices.networking.istio.io
  resource: virtualservices
  version: '*'
- group: networking.istio.io
  hasCRD: true
  id: serviceentries.networking.istio.io
  resource: serviceentries
  version: '*'
- group: projectcontour.io
  hasCRD: true
  id: httpproxies.projectcontour.io
  resource: httpproxies
  version: '*'
- group: route.openshift.io
  id: routes.route.openshift.io
  resource: routes
  version: '*'
- group: serving.knative.dev
  hasCRD: true
  id: domainmappings.serving.knative.dev
  resource: domainmappings
  version: '*'
- group: k8s.nginx.org
  hasCRD: true
  id: virtualservers.k8s.nginx.org
  resource: virtualservers
  version: '*'
- group: k8s.nginx.org
  hasCRD: true
  id: virtualserverroutes.k8s.nginx.org
  resource: virtualserverroutes
  version: '*'
- group: k8s.nginx.org
  hasCRD: true
  id: transportservers.k8s.nginx.org
  resource: transportservers
  version: '*'
- group: getambassador.io
  hasCRD: true
  id: hosts.getambassador.io
  resource: hosts
  version: '*'
- group: getambassador.io
  hasCRD: true
  id: mappings.getambassador.io
  resource: mappings
  version: '*'
- group: getambassador.io
  hasCRD: true
  id: tcpmappings.getambassador.io
  resource: tcpmappings
  version: '*'
- group: getambassador.io
  hasCRD: true
  id: tlscontexts.getambassador.io
  resource: tlscontexts
  version: '*'
- group: apisix.apache.org
  hasCRD: true
  id: apisixroutes.apisix.apache.org
  resource: apisixroutes
  version: '*'
- group: apisix.apache.org
  hasCRD: true
  id: apisixtlses.apisix.apache.org
  resource: apisixtlses
  version: '*'
- group: configuration.konghq.com
  hasCRD: true
  id: tcpingresses.configuration.konghq.com
  resource: tcpingresses
  version: '*'
- group: gateway.solo.io
  hasCRD: true
  id: virtualservices.gateway.solo.io
  resource: virtualservices
  version: '*'
- group: zalando.org
  hasCRD: true
  id: routegroups.zalando.org
  resource: routegroups
  version: '*'
notOwnCreate: request.operation != "CREATE" || request.?options.?fieldManager.orValue("")
  != "ingressdomain"
unchanged: request.operation == "UPDATE" && object.?spec == oldObject.?spec && object.metadata.?annotations.orValue({})
  == oldObject.metadata.?annotations.orValue({})
