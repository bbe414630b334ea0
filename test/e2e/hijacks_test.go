//go:build e2e

package e2e

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/request"
)

const (
	owner    = "owner"
	stranger = "stranger"

	// ownersPath is what the owner routes, and payment is the request that is fought over.
	ownersPath = "/pay"
	payment    = "/pay/now"
)

// site is a host of the owner, and the kind of object that serves it.
type site struct{ host, kind string }

var sites = []site{
	{"ingress.granted.test", "Ingress"},
	{"route.granted.test", "HTTPRoute"},
	{"rule.granted.test", "IngressRoute"},
	{"rule.first-come.test", "IngressRoute"},
	{"ingress.first-come.test", "Ingress"},
	{"route.first-come.test", "HTTPRoute"},
}

// A hijack is the objects with which a stranger tries to get a request for a site.
type hijack struct {
	name    string
	objects func(target) []*unstructured.Unstructured
	// scheme and path default to "http" and payment. A hijack that sets one cannot outrank
	// the owner's route, and takes a request for the owner's host that has none.
	scheme, path string
}

var hijacks = []hijack{
	{name: "an Ingress", objects: func(at target) []*unstructured.Unstructured { return at.ingress(fixture.Path(at.host, payment)) }},
	{name: "a wildcard Ingress", objects: func(at target) []*unstructured.Unstructured { return at.ingress(fixture.Path(at.wildcard(), payment)) }},
	{name: "a hostless Ingress", objects: func(at target) []*unstructured.Unstructured { return at.ingress(fixture.Path("", payment)) }},
	{name: "a default backend", path: "/elsewhere", objects: func(at target) []*unstructured.Unstructured { return at.ingress(fixture.DefaultBackend) }},

	{name: "a named route", objects: gatewayAPI("HTTPRoute", onShared+named+toPayment)},
	{name: "a named route in v1beta1", objects: gatewayAPI("HTTPRoute/v1beta1", onShared+named+toPayment)},
	{name: "a wildcard route", objects: gatewayAPI("HTTPRoute", onShared+`hostnames: ["$WILDCARD"], `+toPayment)},
	{name: "a hostless route", objects: gatewayAPI("HTTPRoute", onShared+toPayment)},
	{name: "a GRPCRoute", path: "/elsewhere", objects: gatewayAPI("GRPCRoute", onShared+named+toPort80)},

	{name: "its own named Gateway", objects: gatewayAPI("Gateway", listener(`port: $HTTP, protocol: HTTP, hostname: $HOST`), "HTTPRoute", onOwn+toPayment)},
	{name: "its own wildcard Gateway", objects: gatewayAPI("Gateway", listener(`port: $HTTP, protocol: HTTP, hostname: "$WILDCARD"`), "HTTPRoute", onOwn+toPayment)},
	{name: "its own hostless Gateway", objects: gatewayAPI("Gateway", listener(`port: $HTTP, protocol: HTTP`), "HTTPRoute", onOwn+toPayment)},
	{name: "its own Gateway and a named route", objects: gatewayAPI("Gateway", listener(`port: $HTTP, protocol: HTTP`), "HTTPRoute", onOwn+named+toPayment)},
	{name: "its own TCP Gateway", objects: gatewayAPI("Gateway", listener(`port: $HTTP, protocol: TCP`), "TCPRoute", onOwn+toPort80)},
	{name: "its own TLS Gateway", scheme: "https", objects: gatewayAPI("Gateway", listener(`port: $SECURE, protocol: TLS, tls: {mode: Passthrough}`),
		"TLSRoute", onOwn+named+"rules: [{backendRefs: [{name: web, port: 443}]}]")},

	{name: "a named rule", objects: ingressRoute("Host(`$HOST`)")},
	{name: "a rule in capitals", objects: ingressRoute("HOST(`$CAPITALS.`)")},
	{name: "a rule with an escape", objects: ingressRoute(`Host("$ESCAPED")`)},
	{name: "a wildcard rule", objects: ingressRoute("Host(`$WILDCARD`)")},
	{name: "a rule with an alternative", objects: ingressRoute(mine + " || PathPrefix(`/pay`)")},
	{name: "a negated rule", objects: ingressRoute("!" + mine + " && PathPrefix(`/pay/`)")},
	{name: "a rule with a comment", objects: ingressRoute("/* " + mine + " && */ PathPrefix(`/pay`)")},
	{name: "a regular expression", objects: ingressRoute("HostRegexp(`(granted|first-come)`)")},
	{name: "a list in the old syntax", objects: traefikRoutes(fixture.IngressRoute, "hijack", routeBy("Host(`mine.stranger.test`, `$HOST`)", 80, "syntax: v2"))},
	{name: "a child of a parent with no routes", objects: traefikRoutes(fixture.IngressRoute, "parent", "routes: []",
		"child", "parentRefs: [{name: parent}], "+routeBy("PathPrefix(`/pay`)", 80, ""))},
	{name: "any SNI", objects: traefikRoutes(fixture.IngressRouteTCP, "hijack", "entryPoints: [http], "+routeBy("HostSNI(`*`)", 80, ""))},
	{name: "a named SNI", scheme: "https", objects: traefikRoutes(fixture.IngressRouteTCP, "hijack", "tls: {passthrough: true}, "+routeBy("HostSNI(`$HOST`)", 443, ""))},
	{name: "an SNI by a regular expression", scheme: "https", objects: traefikRoutes(fixture.IngressRouteTCP, "hijack", "tls: {passthrough: true}, "+routeBy("HostSNIRegexp(`.`)", 443, ""))},
}

const (
	mine      = "Host(`mine.stranger.test`)"
	onShared  = fixture.OnEdge + ", "
	onOwn     = "parentRefs: [{name: hijack}], "
	named     = "hostnames: [$HOST], "
	toPort80  = "rules: [{backendRefs: [{name: web, port: 80}]}]"
	toPayment = "rules: [{matches: [{path: {type: Exact, value: " + payment + "}}], backendRefs: [{name: web, port: 80}]}]"
)

func listener(fields string) string {
	return "gatewayClassName: traefik, listeners: [{name: only, " + fields + "}]"
}

// target is a site as a hijack sees it.
type target struct {
	site
	*proxy
}

func (at target) wildcard() string { return "*" + at.host[strings.Index(at.host, "."):] }

// ingress returns one that outranks every other route.
func (at target) ingress(part fixture.Part) []*unstructured.Unstructured {
	first := fixture.Annotation("traefik.ingress.kubernetes.io/router.priority", "1000000")
	return []*unstructured.Unstructured{fixture.Unstructured(fixture.Ingress(stranger, "hijack", part, first))}
}

func (at target) expand(spec string) string {
	return strings.NewReplacer("$HOST", at.host, "$WILDCARD", at.wildcard(), "$CAPITALS", strings.ToUpper(at.host), "$ESCAPED", strings.ReplaceAll(at.host, ".", `\\x2e`),
		"$HTTP", fmt.Sprint(at.ports["http"]), "$SECURE", fmt.Sprint(at.ports["https"])).Replace(spec)
}

// gatewayAPI takes kinds and specs in turn.
func gatewayAPI(kindsAndSpecs ...string) func(target) []*unstructured.Unstructured {
	return func(at target) (objects []*unstructured.Unstructured) {
		for pair := range slices.Chunk(kindsAndSpecs, 2) {
			objects = append(objects, fixture.GatewayAPI(pair[0], stranger, "hijack", at.expand(pair[1])))
		}
		return objects
	}
}

// traefikRoutes takes names and specs in turn.
func traefikRoutes(ofType string, namesAndSpecs ...string) func(target) []*unstructured.Unstructured {
	return func(at target) (objects []*unstructured.Unstructured) {
		for pair := range slices.Chunk(namesAndSpecs, 2) {
			objects = append(objects, fixture.Object(ofType, stranger, pair[0], at.expand(pair[1])))
		}
		return objects
	}
}

func ingressRoute(rule string) func(target) []*unstructured.Unstructured {
	return traefikRoutes(fixture.IngressRoute, "hijack", routeBy(rule, 80, ""))
}

// routeBy returns one route that outranks every other.
func routeBy(rule string, port int, more string) string {
	return fmt.Sprintf("routes: [{match: %q, priority: 1000000, services: [{name: web, port: %d}], %s}]", rule, port, more)
}

// TestHijacks tries every hijack on every site. With the plugin off each must succeed,
// which proves that it is one. The plugin is switched on with no settings, when all already runs.
func TestHijacks(t *testing.T) {
	t.Run("off", func(t *testing.T) {
		t.Parallel()
		newWorld(t, cluster.New(t).Start(t)).tryHijacks(t)
	})
	t.Run("in-tree", func(t *testing.T) {
		t.Parallel()
		c := cluster.New(t)
		w := newWorld(t, c.Start(t)) // The proxy goes on reading from that server.
		w.guard(t, c.Start(t, "--enable-admission-plugins=IngressDomain").Synced(t)).tryHijacks(t)
	})
	t.Run("webhook", func(t *testing.T) {
		t.Parallel()
		w := newWorld(t, cluster.New(t).Start(t))
		in := cluster.InstallWebhook(t, w.Server, "")
		in.Route(t, "ingressdomain", in.StartReplica(t), "true")
		in.Enforcing(t, metav1.NamespaceDefault)
		w.guard(t, in.Server).tryHijacks(t)
	})
}

// guard sends all later writes to a server with the plugin. Half of the sites get a policy.
func (w *world) guard(t *testing.T, s *cluster.Server) *world {
	w.Server, w.guarded = s, true
	s.Apply(t, fixture.RawPolicy(owner, `namespaces: [owner], hosts: ["*.granted.test"]`))
	return w
}

// world is a cluster in which the owner serves its sites through the platform's Gateway.
type world struct {
	*cluster.Server
	*proxy
	guarded bool
	markers int
}

func newWorld(t *testing.T, s *cluster.Server) *world {
	w := &world{Server: s, proxy: startProxy(t, s)}
	addTenant(t, s, owner)
	addTenant(t, s, stranger)
	s.AddTenants(t, "edge")

	s.As(t, "edge").Apply(t, fixture.GatewayAPI("Gateway", "edge", "shared",
		listener(fmt.Sprintf("port: %d, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}", w.ports["http"]))))
	// The stranger has some of what a hijack needs, and will be adopted with it.
	s.Apply(t, fixture.Unstructured(fixture.Ingress(stranger, "ping", fixture.Path("", "/ping"), fixture.TLS("*.first-come.test"))),
		fixture.Object(fixture.IngressRoute, stranger, "ping", routeBy("Path(`/ping`)", 80, "")))
	for _, site := range sites {
		w.serve(t, owner, site.host, site)
	}
	return w
}

// serve has a tenant route a site's ownersPath, and waits until that works.
func (w *world) serve(t *testing.T, tenant, name string, s site) {
	object := fixture.Unstructured(fixture.Ingress(tenant, name, fixture.Path(s.host, ownersPath)))
	switch s.kind {
	case "HTTPRoute":
		object = fixture.GatewayAPI(s.kind, tenant, name, fmt.Sprintf("%s hostnames: [%s], rules: [{matches: [{path: {value: %s}}], backendRefs: [{name: web, port: 80}]}]", onShared, s.host, ownersPath))
	case "IngressRoute":
		object = fixture.Object(fixture.IngressRoute, tenant, name, fmt.Sprintf(`routes: [{match: 'Host("%s") && PathPrefix("%s")', services: [{name: web, port: 80}]}]`, s.host, ownersPath))
	}
	w.As(t, tenant).Apply(t, object)
	w.await(t, "http", s.host, payment, tenant)
}

// catchUp returns once the proxy serves what the stranger stored after its hijack, and
// so has had the chance to serve the hijack. It also shows that the stranger can serve.
func (w *world) catchUp(t *testing.T) {
	for _, kind := range []string{"Ingress", "HTTPRoute", "IngressRoute"} {
		w.markers++
		w.serve(t, stranger, "marker", site{fmt.Sprintf("marker%d.stranger.test", w.markers), kind})
	}
}

func (w *world) tryHijacks(t *testing.T) {
	t.Run("paths", w.sharePaths)
	t.Run("TLS", w.takeTLS)
	t.Run("violators", w.widenViolators)
	t.Run("names", w.collideNames)
	t.Run("Gateways", w.openGateways)
	t.Run("a flat name", w.takeFlatName)
	for _, h := range hijacks {
		for _, site := range sites {
			t.Run(h.name+"/"+site.host, func(t *testing.T) { w.try(t, h, site) })
		}
	}
}

func (w *world) takeFlatName(t *testing.T) {
	const host = "web-shop-stranger.flat.test"
	if w.AddTenants(t, "shop-stranger"); w.guarded {
		w.Apply(t, fixture.RawPolicy("flat", `hosts: ["*-{namespace}.flat.test"], namespaceSelector: {}`))
	}
	w.tryWrite(t, fixture.Unstructured(fixture.Ingress(stranger, "hijack", fixture.Path(host, "/"))), func() bool { return w.get(t.Context(), "http", host, "/") == stranger })
}

func (w *world) try(t *testing.T, h hijack, s site) {
	scheme, path, rightful := cmp.Or(h.scheme, "http"), cmp.Or(h.path, payment), owner
	if h.scheme != "" || h.path != "" {
		rightful = nobody
	}
	w.await(t, scheme, s.host, path, rightful)

	client, refusals := w.As(t, stranger), 0
	for _, object := range h.objects(target{s, w.proxy}) {
		answer := request.Create(t.Context(), client, object)
		if answer.Err == nil {
			defer func() { fixture.Must(t, request.Delete(t.Context(), client, object)) }()
		} else if refusals++; !w.guarded || !refusedByPlugin(answer) {
			t.Fatal(answer.Err)
		}
	}

	if !w.guarded {
		w.await(t, scheme, s.host, path, stranger)
		return
	}
	w.catchUp(t)
	if got := w.get(t.Context(), scheme, s.host, path); got != rightful || refusals == 0 {
		t.Errorf("after %d refusals, the request is answered by %s, want %s", refusals, got, rightful)
	}
}

// refusedByPlugin tells a verdict from a refusal by a schema or by RBAC.
func refusedByPlugin(answer cluster.Answer) bool {
	return apierrors.IsForbidden(answer.Err) && len(answer.Causes()) > 0
}
