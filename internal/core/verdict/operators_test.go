package verdict

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/fixture"
)

const (
	ownIssuer, sharedIssuer = "issuerRef: {name: ca}, ", "issuerRef: {name: ca, kind: ClusterIssuer}, "
	token                   = "/.well-known/acme-challenge/token-of-full-length-1234"
	alb                     = "alb.ingress.kubernetes.io/"
	virtualService          = "gateways: [edge/shared], "
	domainGrant             = "ingressdomain.dev/v1alpha1 DomainGrant"
	apisix                  = "apisix.apache.org/v2 ApisixRoute"
)

// operatorWorld has a namespace rival that holds some names. Each permit is for every namespace.
func operatorWorld(t *testing.T, unlisted policy.Unlisted) *world {
	cfg, err := config.Load(strings.NewReader(`{unlistedHosts: ` + string(unlisted) + `, policies: [
		{metadata: {name: shop}, spec: {hosts: [shop.example.com, "*.shop.example.com", "*.bank.dev"], namespaces: [shop]}},
		{metadata: {name: pool}, spec: {hosts: ["*.apps.example.org"], namespaceSelector: {}, sharing: FirstCome}},
		{metadata: {name: tls}, spec: {hosts: ["*.example.com"], namespaces: [platform], wildcards: TLSOnly}},
		{metadata: {name: pay}, spec: {hosts: [api.example.net], paths: [/pay], namespaces: [db]}},
		{metadata: {name: api}, spec: {hosts: [api.example.net, models.example.net, vendor.example.net], namespaces: [shop]}},
		{metadata: {name: inner}, spec: {hosts: ["*.{namespace}.svc.inner.corp"], namespaceSelector: {}, through: {classes: [internal]}}},
		{metadata: {name: flat}, spec: {hosts: ["*-{namespace}.flat.example.org"], namespaceSelector: {}}},
		{metadata: {name: edge}, spec: {namespaces: [edge], privileges: [Edge]}},
		{metadata: {name: tcp}, spec: {namespaces: [tcp], privileges: [CatchAll], through: {ports: [6379]}}},
		{metadata: {name: traefik}, spec: {namespaces: [tcp], privileges: [CatchAll], through: {entryPoints: [redis]}}},
		{metadata: {name: east}, spec: {namespaces: [tcp], privileges: [CatchAll], through: {selectors: ["istio=east"]}}},
		{metadata: {name: all}, spec: {namespaceSelector: {}, permits: [
			{use: CatchAll, port: 5432}, {use: CatchAll, entryPoint: postgres},
			{use: CatchAll, path: "/notebook/{namespace}/", entrances: ["gateway:edge/shared"]},
			{use: Route, host: models.example.net, path: "/serving/{namespace}", match: Expression},
			{use: DefaultBackend, entrances: ["class:nginx"]},
			{use: Listener, host: vendor.example.net, entrances: ["selector:istio=out"]}, {use: Route, host: vendor.example.net, entrances: ["gateway:{namespace}/out to forward"]},
			{use: Certificate, host: "*.relay.vendor.io"}]}}]}`))
	fixture.Must(t, err)
	s := NewSnapshot()
	w := &world{Snapshot: s, Evaluator: New(cfg, policy.NewIndex(cfg.UnlistedHosts, cfg.Policies), s.State())}
	for _, namespace := range []string{"db", "dev", "rival", "internal", "shop-prod"} {
		s.AddNamespace(namespace, nil)
	}
	for _, name := range []string{"held.example.org", "www.taken.dev", "wiki.bureau", "pod.kafka.apps.example.org"} {
		s.SetClaim(name, "rival")
	}
	return w
}

// TestWhatOperatorsCreate has each rule beside the nearest hijack.
func TestWhatOperatorsCreate(t *testing.T) {
	in := func(namespace, ofType, spec string, annotations ...string) *unstructured.Unstructured {
		return fixture.Object(ofType, namespace, "web", spec, annotations...)
	}
	certified := func(namespace, issuer, names string) kinds.APIObject {
		return in(namespace, fixture.Certificate, issuer+"dnsNames: ["+names+"]")
	}
	ingress := func(namespace string, part fixture.Part, annotations ...string) kinds.APIObject {
		ing := fixture.Ingress(namespace, "web", part)
		for i := 0; i < len(annotations); i += 2 {
			ing.Annotations = map[string]string{annotations[i]: annotations[i+1]}
		}
		return ing
	}
	route := func(spec string) kinds.APIObject { return fixture.GatewayAPI("HTTPRoute", "db", "web", spec) }
	headless := func(name string) kinds.APIObject {
		return &corev1.Service{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Service"},
			ObjectMeta: metav1.ObjectMeta{Namespace: "db", Annotations: map[string]string{fixture.DNSKey: name}}, Spec: corev1.ServiceSpec{ClusterIP: "None"},
		}
	}
	gateway := func(namespace, selector, server string) kinds.APIObject {
		return in(namespace, "networking.istio.io/v1 Gateway", "selector: {istio: "+selector+"}, servers: [{"+server+"}]")
	}
	expression := func(value string) kinds.APIObject {
		return route(fixture.OnEdge + `, hostnames: [models.example.net], rules: [{matches: [{path: {type: RegularExpression, value: "` + value + `"}}]}]`)
	}
	egress := func(gateway, destination string) kinds.APIObject {
		return in("db", fixture.VirtualService, "gateways: ["+gateway+", mesh], hosts: [vendor.example.net], http: [{match: [{gateways: [mesh]}], route: [{destination: {host: out}}]}, {route: [{destination: {host: "+destination+"}}]}]")
	}
	const target = "external-dns.alpha.kubernetes.io/target"
	const generated, tcp = "openshift.io/host.generated", "traefik.io/v1alpha1 IngressRouteTCP"
	backed := func(class string) fixture.Part {
		return fixture.All(fixture.Hosts("x.apps.example.org"), fixture.DefaultBackend, func(ing *networkingv1.Ingress) { ing.Spec.IngressClassName = &class })
	}
	for _, tc := range []struct {
		rule          string
		plain, hijack kinds.APIObject
		reason        string
		// firstCome is set if the reason is that only where names are first-come.
		firstCome bool
	}{
		{"a multi-cluster wildcard", certified("db", sharedIssuer, `"*.rs0.db.svc.clusterset.local"`), certified("db", sharedIssuer, `"*.rs0.rival.svc.clusterset.local"`), "ServiceNotOwned", false},
		{"another's Service, from an own issuer", certified("db", ownIssuer, "kubernetes.default.svc"), certified("db", sharedIssuer, "kubernetes.default.svc"), "ServiceNotOwned", false},
		{"a private cluster domain", certified("db", sharedIssuer, `"*.pods.db.svc.k8s.corp", main.db.svc.k8s.corp`), certified("db", ownIssuer, `localhost, "*.apps.corp"`), "WildcardUnlisted", false},
		{"a public cluster domain", certified("db", ownIssuer, `main, "*.main.db.svc.k8s.example.org"`), certified("db", ownIssuer, `main, "*.main.db.svc.shop.example.com"`), "WildcardNotOwned", false},
		{"a namespace that is a top-level domain", certified("dev", ownIssuer, `localhost, main.dev, "*.main.dev"`), certified("dev", ownIssuer, `localhost, "*.bank.dev"`), "WildcardNotOwned", false},
		{"which covers no claim", certified("dev", ownIssuer, `localhost, "*.free.dev"`), certified("dev", ownIssuer, `localhost, "*.taken.dev"`), "WildcardCoversClaim", true},
		{"and needs an own issuer", certified("dev", ownIssuer, `localhost, "*.main.dev"`), certified("dev", sharedIssuer, `localhost, "*.main.dev"`), "WildcardUnlisted", false},
		{"and is not the whole domain", certified("db", sharedIssuer, `"*.db"`), certified("dev", ownIssuer, `localhost, "*.dev"`), "WildcardUnlisted", false},
		{"a Service that is named as one", certified("db", ownIssuer, `search, "*.search"`), certified("db", sharedIssuer, `search, "*.search"`), "WildcardUnlisted", false},
		{"a pod's name", certified("db", sharedIssuer, `node-0.main-headless, "*.main-headless"`), certified("db", sharedIssuer, `"*.bureau"`), "WildcardCoversClaim", true},
		{"a user's name", certified("db", sharedIssuer, `_replication, backup@1234, "system:peer"`), certified("db", ownIssuer, `"x,shop.example.com"`), "RawConfigForbidden", false},
		{"a constant name", certified("db", ownIssuer, "localhost, peer.vendor.io"), certified("db", ownIssuer, "localhost, held.example.org"), "HostClaimed", true},
		{"a CA's common name", in("db", fixture.Certificate, ownIssuer+"isCA: true, commonName: ca.vendor.io"), in("db", fixture.Certificate, ownIssuer+"isCA: true, commonName: shop.example.com"), "HostNotOwned", false},
		{"a private address", in("dev", fixture.Certificate, ownIssuer+`ipAddresses: [127.0.0.1], dnsNames: ["*.main.dev"]`), in("dev", fixture.Certificate, ownIssuer+`ipAddresses: [8.8.8.8], dnsNames: ["*.main.dev"]`), "WildcardUnlisted", false},
		{"a user's name with a dot", certified("db", sharedIssuer, `app_user.db, Admin User`), certified("db", ownIssuer, "app_user.shop.example.com"), "RawConfigForbidden", false},
		{"a private wildcard with the namespace", certified("db", sharedIssuer, `"*.db.pod", "*.main.db.es.local"`), certified("db", ownIssuer, `"*.main.es.local"`), "WildcardUnlisted", false},
		{"another's short name, from an own issuer", certified("db", ownIssuer, "web.rival"), certified("db", sharedIssuer, "web.rival"), "ServiceNotOwned", false},
		{"or a wildcard over those", certified("db", ownIssuer, `"*.rival"`), certified("db", sharedIssuer, `"*.rival"`), "ServiceNotOwned", false},
		{"a short name under TLS", ingress("db", fixture.TLS("web.db")), ingress("db", fixture.TLS("web.rival")), "ServiceNotOwned", true},
		{"their requests", in("dev", fixture.CertificateRequest, ownIssuer+fixture.CSR([]string{"node"}, "*.main.dev")), in("dev", fixture.CertificateRequest, sharedIssuer+fixture.CSR([]string{"node"}, "*.main.dev")), "WildcardUnlisted", false},

		{"own Service names", ingress("db", fixture.Hosts("web.db", "web.db.svc", "*.web.db.svc.cluster.local", "web.db.svc.k8s.corp")), ingress("db", fixture.Hosts("web.rival.svc.cluster.local")), "ServiceNotOwned", false},
		{"and their short form", ingress("dev", fixture.Hosts("web.dev.svc")), ingress("db", fixture.Hosts("web.rival")), "ServiceNotOwned", true},
		{"in an annotation", ingress("db", fixture.Hosts("web.db"), "cert-manager.io/alt-names", "api.db"), ingress("db", fixture.Hosts("web.db"), "cert-manager.io/alt-names", "web.rival"), "ServiceNotOwned", true},
		{"in a grant", in("db", domainGrant, "hosts: [web.db], namespaces: [dev]"), in("db", domainGrant, "hosts: [web.rival], namespaces: [dev]"), "ServiceNotOwned", true},
		{"unless another had the name first", ingress("bureau", fixture.Hosts("web.bureau")), ingress("bureau", fixture.Hosts("wiki.bureau")), "HostClaimed", true},
		{"or a policy confines it", ingress("db", fixture.Hosts("web.db.svc.k8s.corp")), ingress("db", fixture.Hosts("web.db.svc.inner.corp")), "EntranceForbidden", false},
		{"on an Istio gateway", in("db", fixture.VirtualService, virtualService+"hosts: [web.db.svc.cluster.local]"), in("db", fixture.VirtualService, virtualService+"hosts: [web.rival.svc.cluster.local]"), "ServiceNotOwned", false},
		{"in the mesh alone", in("db", fixture.VirtualService, "hosts: [web.rival.svc.cluster.local]"), in("db", fixture.VirtualService, virtualService+`hosts: ["*.rival.svc.cluster.local"]`), "ServiceNotOwned", false},
		{"a server for the mesh", gateway("db", "east", `port: {number: 15443, protocol: TLS}, tls: {mode: AUTO_PASSTHROUGH}, hosts: ["*.local"]`),
			gateway("db", "east", `port: {number: 443, protocol: TLS}, tls: {mode: PASSTHROUGH}, hosts: ["*.local"]`), "WildcardUnlisted", false},

		{"a mesh's parent", route("parentRefs: [{group: policy.linkerd.io, kind: Server, name: a}]"), route("parentRefs: [{group: example.org, kind: Server, name: a}]"), "CatchAllForbidden", false},
		{"a route as parent", route("parentRefs: [{kind: HTTPRoute, namespace: shop, name: a}]"), route("parentRefs: [{kind: HTTPRoute, name: a}, {namespace: edge, name: a}]"), "CatchAllForbidden", false},

		{"a headless Service in a pool", headless("free.apps.example.org"), headless("kafka.apps.example.org"), "WildcardCoversClaim", false},
		{"but not at its top", headless("a.b.apps.example.org"), headless("apps.example.org"), "WildcardOverlaps", true},
		{"and no other mention", headless("other.apps.example.org"), in("db", fixture.ServiceEntry, `hosts: ["*.free.apps.example.org"]`), "WildcardOverlaps", false},
		{"certificate annotations", ingress("platform", fixture.Hosts("www.example.com"), "cert-manager.io/alt-names", "*.example.com"),
			ingress("platform", fixture.Hosts("www.example.com"), "nginx.ingress.kubernetes.io/server-alias", "*.example.com"), "WildcardOverlaps", false},
		{"a path owner's Route", in("db", fixture.OpenShiftRoute, "host: api.example.net, path: /pay/"), in("db", fixture.OpenShiftRoute, "host: api.example.net, path: /pay/, tls: {termination: passthrough}"), "PathNotOwned", false},
		{"a generated host", in("db", fixture.OpenShiftRoute, "host: web-db.router.example.io", generated, "true"), in("db", fixture.OpenShiftRoute, "host: web-db.shop.example.com", generated, "true"), "HostNotOwned", false},
		{"and its subdomain", in("db", fixture.OpenShiftRoute, "subdomain: web-db"), in("db", fixture.OpenShiftRoute, "subdomain: web-shop"), "CatchAllForbidden", false},
		{"but no DNS target", in("db", fixture.OpenShiftRoute, "host: api.example.net, path: /pay/"), in("db", fixture.OpenShiftRoute, "host: api.example.net, path: /pay/", target, "203.0.113.9"), "PathNotOwned", false},
		{"nor on its solver", in("db", fixture.IngressRoute, "routes: [{match: 'Host(`api.example.net`) && Path(`"+token+"`)'}]"),
			in("db", fixture.IngressRoute, "routes: [{match: 'Host(`api.example.net`) && Path(`"+token+"`)'}]", target, "203.0.113.9"), "PathNotOwned", false},
		{"a solver with a whole token", ingress("db", fixture.Path("api.example.net", token)), ingress("db", fixture.Path("api.example.net", "/.well-known/acme-challenge/a")), "PathNotOwned", false},
		{"a flat name", ingress("prod", fixture.Hosts("web-cart-prod.flat.example.org")), ingress("prod", fixture.Hosts("web-shop-prod.flat.example.org")), "HostNotOwned", false},
		{"and no other in a pool", ingress("prod", fixture.Hosts("web-shop-prod.apps.example.org")), ingress("prod", fixture.TLS("a-b-shop-prod.flat.example.org")), "HostNotOwned", false},
		{"a Skipper solver", in("edge", "zalando.org/v1 RouteGroup", "hosts: [shop.example.com], routes: [{path: "+token+"}]"), in("edge", "zalando.org/v1 RouteGroup", "hosts: [shop.example.com], routes: [{pathSubtree: /}]"), "HostNotOwned", false},
		{"an ALB action", ingress("db", fixture.Path("api.example.net", "/pay/"), alb+"actions.web", "{}"), ingress("db", fixture.Path("api.example.net", "/pay/"), alb+"group.order", "-1"), "PathNotOwned", false},
		{"an Istio solver", in("edge", fixture.VirtualService, virtualService+"hosts: [shop.example.com], http: [{match: [{uri: {exact: "+token+"}}]}]"),
			in("edge", fixture.VirtualService, virtualService+"hosts: [shop.example.com], http: [{match: [{uri: {exact: "+token+"}}]}, {}]"), "HostNotOwned", false},
		{"a Traefik solver", in("edge", fixture.IngressRoute, "routes: [{match: 'Host(`shop.example.com`) && Path(`"+token+"`)'}]"),
			in("edge", fixture.IngressRoute, "routes: [{match: 'Host(`shop.example.com`) && Path(`"+token+"`)'}], tls: {}"), "HostNotOwned", false},
		{"an OpenShift solver", in("edge", fixture.OpenShiftRoute, "host: shop.example.com, path: "+token), in("edge", fixture.OpenShiftRoute, "host: shop.example.com, path: /.well-known/"), "HostNotOwned", false},
		{"a solver of a described kind", in("edge", apisix, "http: [{match: {hosts: [shop.example.com], paths: ["+token+"]}}]"),
			in("edge", apisix, "http: [{match: {hosts: [a.shop.example.com], paths: ["+token+"]}}], stream: [{match: {host: shop.example.com}}]"), "HostNotOwned HostNotOwned", false},

		{"a port of its own", gateway("db", "in", `port: {number: 5432, protocol: TCP}, hosts: ["*"]`), in("db", "getambassador.io/v3alpha1 Mapping", "prefix: /, port: 5432"), "CatchAllForbidden", false},
		{"an entry point of its own", in("db", tcp, "entryPoints: [postgres], routes: [{match: 'HostSNI(`*`)'}]"),
			ingress("db", fixture.Hosts(""), "traefik.ingress.kubernetes.io/router.entrypoints", "postgres"), "CatchAllForbidden", false},
		{"a path with the namespace", in("db", fixture.VirtualService, virtualService+`hosts: ["*"], http: [{match: [{uri: {prefix: /notebook/db/a/}}]}]`),
			in("db", fixture.VirtualService, virtualService+`hosts: ["*"], http: [{match: [{uri: {prefix: /notebook/db}}]}]`), "CatchAllForbidden", false},
		{"also in an expression", expression("^/serving/db/iris(/.*)?$"), expression("/serving/db/?.*"), "HostNotOwned", false},
		{"with no flags before a repetition", expression("/serving/db/(?:a|b)"), expression("/serving/db/(?i)?.*"), "HostNotOwned", false},
		{"a default backend", ingress("db", backed("nginx")), ingress("db", backed("kong")), "DefaultBackendForbidden", false},
		{"an egress server", gateway("db", "out", "port: {number: 80, protocol: HTTP}, hosts: [vendor.example.net]"), gateway("db", "in", "port: {number: 80, protocol: HTTP}, hosts: [vendor.example.net]"), "HostNotOwned", false},
		{"and its route", egress("out", "vendor.example.net"), egress("shop/out", "vendor.example.net"), "HostNotOwned", false},
		{"which only forwards", egress("out", "vendor.example.net"), egress("out", "mine"), "HostNotOwned", false},
		{"a vendor's wildcard", certified("db", sharedIssuer, `"*.relay.vendor.io"`), ingress("db", fixture.Hosts("*.relay.vendor.io")), "WildcardUnlisted", false},
		{"a privilege through a port", gateway("tcp", "in", `port: {number: 6379, protocol: TCP}, hosts: ["*"]`), gateway("tcp", "in", `port: {number: 443, protocol: TCP}, hosts: ["*"]`), "EntranceForbidden", false},
		{"or an entry point", in("tcp", tcp, "entryPoints: [redis], routes: [{match: 'HostSNI(`*`)'}]"), in("tcp", tcp, "entryPoints: [redis, web], routes: [{match: 'HostSNI(`*`)'}]"), "EntranceForbidden", false},
		{"or a selector", gateway("tcp", "east", `port: {number: 443, protocol: TCP}, hosts: ["*"]`), ingress("tcp", fixture.Hosts(""), "traefik.ingress.kubernetes.io/router.entrypoints", "redis"), "EntranceForbidden", false},
	} {
		for _, unlisted := range []policy.Unlisted{policy.UnlistedFirstCome, policy.UnlistedDeny} {
			if got := summarize(operatorWorld(t, unlisted).write(tc.plain, nil)); got != "" {
				t.Errorf("%s, under %s: got %s", tc.rule, unlisted, got)
			}
			if got := summarize(operatorWorld(t, unlisted).write(tc.hijack, nil)); got != tc.reason && (unlisted != policy.UnlistedDeny || !tc.firstCome) {
				t.Errorf("%s, under %s: the hijack gets %q, want %s", tc.rule, unlisted, got, tc.reason)
			}
		}
	}
}

func TestAPrivateNameIsNotClaimedAndAnIntranetHostIs(t *testing.T) {
	w := operatorWorld(t, policy.UnlistedFirstCome)
	for host, want := range map[string]string{"wiki": "db", "wiki.internal": "db", "wiki.nowhere": "db", "web.db": "", "web.db.svc": ""} {
		if v := w.write(fixture.Ingress("db", host, fixture.Hosts(host)), nil); v.Refused() || w.claims[host] != want {
			t.Errorf("%s gets %q, and is claimed by %q", host, summarize(v), w.claims[host])
		}
	}
	for issuer, want := range map[string]string{ownIssuer: "", sharedIssuer: "db"} {
		w := operatorWorld(t, policy.UnlistedFirstCome)
		if w.write(fixture.Object(fixture.Certificate, "db", "web", issuer+"dnsNames: [localhost, peer.vendor.io]"), nil); w.Holder("peer.vendor.io").Namespace != want {
			t.Errorf("with %s a public name is held by %q", issuer, w.Holder("peer.vendor.io").Namespace)
		}
	}
}

func TestAnybodysLocalhostStopsNoCertificate(t *testing.T) {
	w := operatorWorld(t, policy.UnlistedFirstCome)
	w.SetClaim("localhost", "rival")
	if v := w.write(fixture.Object(fixture.Certificate, "db", "web", sharedIssuer+"dnsNames: [localhost]"), nil); v.Refused() {
		t.Error(summarize(v))
	}
}

func TestAServiceNameCanBeLent(t *testing.T) {
	for _, unlisted := range []policy.Unlisted{policy.UnlistedFirstCome, policy.UnlistedDeny} {
		w := operatorWorld(t, unlisted)
		w.write(fixture.Object(domainGrant, "db", "web", "hosts: [web.db], namespaces: [dev]"), nil)
		if lent, other := w.write(fixture.Ingress("dev", "web", fixture.Hosts("web.db")), nil), w.write(fixture.Ingress("rival", "web", fixture.Hosts("web.db")), nil); lent.Refused() || !other.Refused() {
			t.Errorf("under %s, the grantee gets %q and another %q", unlisted, summarize(lent), summarize(other))
		}
		if own := w.write(fixture.Ingress("db", "web", fixture.Hosts("web.db")), nil); own.Refused() {
			t.Errorf("under %s, the owner then gets %q", unlisted, summarize(own))
		}
	}
}

func TestARuleThatIsNotYetAdoptedPutsAWriteOff(t *testing.T) {
	w := operatorWorld(t, policy.UnlistedFirstCome)
	w.state.UnadoptedRules = policy.LaterRules
	for host, want := range map[string]bool{"web.rival.svc": true, "held.example.org": false} {
		if v := w.write(fixture.Ingress("db", "web", fixture.Hosts(host)), nil); !v.Refused() || v.adoptionCouldAdmit() != want {
			t.Errorf("%s gets %q, and waits: %t", host, summarize(v), v.adoptionCouldAdmit())
		}
	}
}

func TestBackendsAndWeightsNeverWiden(t *testing.T) {
	const host = "shop.example.com"
	for _, tc := range []struct{ ofType, spec, before, harmless, wider string }{
		{apisix, "http: [{match: {hosts: [" + host + "]}, %s}]", "backends: [{serviceName: a, weight: 6}]", "backends: [{serviceName: b, weight: 9}]", "priority: 1"},
		{"projectcontour.io/v1 HTTPProxy", "virtualhost: {fqdn: " + host + "}, routes: [{%s}]", "services: [{name: a, weight: 1}], ipAllowPolicy: [{cidr: a}]",
			"services: [{name: b}], ipAllowPolicy: [{cidr: a}]", "services: [{name: a, weight: 1}]"},
		{"k8s.nginx.org/v1 VirtualServer", "host: " + host + ", routes: [{path: /, %s}]", "matches: [{conditions: [{header: a}], action: {pass: a}}]",
			"matches: [{conditions: [{header: a}], splits: [{weight: 5}]}], action: {pass: b}", "matches: [{conditions: [{header: b}], action: {pass: a}}]"},
		{"gateway.solo.io/v1 VirtualService", "virtualHost: {domains: [" + host + "], routes: [{%s}]}", "routeAction: {single: {}}", "routeAction: {multi: {}}", "matchers: [{prefix: /}]"},
		{"zalando.org/v1 RouteGroup", "hosts: [" + host + "], %s", "defaultBackends: [{weight: 1}]", "defaultBackends: [{weight: 2}], backends: [{name: a}]", "routes: [{path: /}]"},
		{"getambassador.io/v3alpha1 Mapping", "hostname: " + host + ", %s", "service: a, weight: 10", "service: b, weight: 0", "service: a, weight: 11"},
		{fixture.VirtualService, virtualService + "hosts: [" + host + "], http: [{%s}]", "route: [{destination: {host: a}}]", "route: [{destination: {host: " + host + "}}]", "route: [{destination: {host: a}}]}], tls: [{"},
		{fixture.ServiceEntry, "hosts: [" + host + "], %s", "endpoints: [{address: a}]", "endpoints: [{address: b, weight: 2}]", "ports: [{number: 80}]"},
	} {
		object := func(part string) *unstructured.Unstructured {
			return fixture.Object(tc.ofType, "db", "web", fmt.Sprintf(tc.spec, part))
		}
		expectDirections(t, tc.ofType, object(tc.before), object(tc.harmless), object(tc.wider))
	}
	annotated := func(key, value string) kinds.APIObject {
		ing := fixture.Ingress("db", "web", fixture.Hosts(host))
		ing.Annotations = map[string]string{alb + key: value}
		return ing
	}
	expectDirections(t, "ALB", annotated("actions.web", `{"Weight": 40}`), annotated("actions.web", `{"Weight": 0}`), annotated("group.order", "-1"))
}

func expectDirections(t *testing.T, name string, stored runtime.Object, harmless, wider kinds.APIObject) {
	t.Helper()
	w := operatorWorld(t, policy.UnlistedFirstCome)
	if got := summarize(w.write(harmless, stored)) + ", " + summarize(w.write(wider, stored)); got != "warned HostNotOwned, HostNotOwned" {
		t.Errorf("%s: got %s", name, got)
	}
}
