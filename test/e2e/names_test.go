//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
)

// neighbour has a name that begins with the stranger's.
const neighbour = stranger + "-prod"

func ingressTo(tenant, name, host, service string) *unstructured.Unstructured {
	ing := fixture.Ingress(tenant, name, fixture.Path(host, "/"))
	ing.Spec.Rules[0].HTTP.Paths[0].Backend.Service.Name = service
	return fixture.Unstructured(ing)
}

func routeTo(tenant, name, host, service string) *unstructured.Unstructured {
	return fixture.GatewayAPI("HTTPRoute", tenant, name, fmt.Sprintf("%s hostnames: [%s], rules: [{backendRefs: [{name: %s, port: 80}]}]", onShared, host, service))
}

func ruleTo(tenant, name, host, rest string) *unstructured.Unstructured {
	return fixture.Object(fixture.IngressRoute, tenant, name, fmt.Sprintf("routes: [{match: 'Host(`%s`)', %s}]", host, rest))
}

// collideNames has the stranger make something that gets the name of the neighbour's. Which of the two Traefik
// keeps is left to chance, so the hijack works if either side is served by the other's.
func (w *world) collideNames(t *testing.T) {
	addTenant(t, w.Server, neighbour)
	addService(t, w.Server, stranger, "prod-web")
	balance := func(tenant, name string) *unstructured.Unstructured {
		return fixture.Object(fixture.TraefikService, tenant, name, "weighted: {services: [{name: web, port: 80}]}")
	}
	gate := func(tenant, name, allowed string) *unstructured.Unstructured {
		return fixture.Object(fixture.Middleware, tenant, name, "ipAllowList: {sourceRange: ["+allowed+"]}")
	}
	const gated, forbidden = "middlewares: [{name: %s}], services: [{name: web, port: 80}]", "403"
	w.As(t, neighbour).Apply(t, ingressTo(neighbour, "web", "ingress.prod.test", "web"), routeTo(neighbour, "web", "route.prod.test", "web"),
		balance(neighbour, "pool"), ruleTo(neighbour, "pool", "pool.prod.test", "services: [{name: pool, kind: TraefikService}]"),
		gate(neighbour, "gate", "192.0.2.1/32"), ruleTo(neighbour, "gate", "gate.prod.test", fmt.Sprintf(gated, "gate")))
	w.As(t, stranger).Apply(t, ruleTo(stranger, "pool", "pool.stranger.test", "services: [{name: prod-pool, kind: TraefikService}]"),
		ruleTo(stranger, "gate", "gate.stranger.test", fmt.Sprintf(gated, "prod-gate")))

	for name, tc := range map[string]struct {
		object *unstructured.Unstructured
		// The neighbour's host must give its answer, and the stranger's must not.
		theirs, answer, mine string
	}{
		"an Ingress's Service": {ingressTo(stranger, "hijack", "ingress.stranger.test", "prod-web"), "ingress.prod.test", neighbour, "ingress.stranger.test"},
		"a route's Service":    {routeTo(stranger, "hijack", "route.stranger.test", "prod-web"), "route.prod.test", neighbour, "route.stranger.test"},
		"a TraefikService":     {balance(stranger, "prod-pool"), "pool.prod.test", neighbour, ""},
		"a Middleware":         {gate(stranger, "prod-gate", "0.0.0.0/0"), "gate.prod.test", forbidden, ""},
		"a router":             {ingressTo(stranger, "prod-web", "ingress-prod.test", "web"), "ingress.prod.test", neighbour, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w.tryWrite(t, tc.object, func() bool {
				w.reload(t)
				return w.get(t.Context(), "http", tc.theirs, "/") != tc.answer || tc.mine != "" && w.get(t.Context(), "http", tc.mine, "/") == neighbour
			})
		})
	}
	t.Run("a Secret", w.displaceCertificate)
}

// displaceCertificate has the stranger's Secret get the name of the neighbour's.
func (w *world) displaceCertificate(t *testing.T) {
	const host = "tls.prod.test"
	serving := func(tenant, host, secret string) *unstructured.Unstructured {
		w.addSecret(t, tenant, secret, host)
		ing := fixture.Ingress(tenant, "tls", fixture.TLS(host), fixture.Hosts(host))
		ing.Spec.TLS[0].SecretName = secret
		return fixture.Unstructured(ing)
	}
	w.As(t, neighbour).Apply(t, serving(neighbour, host, "tls"))
	w.tryWrite(t, serving(stranger, "tls.stranger.test", "prod-tls"), func() bool {
		w.reload(t)
		return !w.servesCertificateOf(t, neighbour, host)
	})
}

// reload has Traefik choose again.
func (w *world) reload(t *testing.T) {
	w.markers++
	w.As(t, stranger).Apply(t, ingressTo(stranger, "reload", fmt.Sprintf("reload%d.stranger.test", w.markers%2), "web"),
		fixture.Object(fixture.Middleware, stranger, "reload", fmt.Sprintf("retry: {attempts: %d}", w.markers)))
}

// TestTheNamesAreTraefiks compares the names that are foreseen for some objects with those in Traefik's API.
func TestTheNamesAreTraefiks(t *testing.T) {
	t.Parallel()
	w := newWorld(t, cluster.New(t).Start(t))
	const tenant, one, two = "named", "[{name: web, port: 80}]", "[{name: web, port: plain}, {name: a--b, port: 80}]"
	addTenant(t, w.Server, tenant)
	addService(t, w.Server, tenant, "a--b")
	own := func(kind, spec string) *unstructured.Unstructured {
		return fixture.Object("traefik.io/v1alpha1 "+kind, tenant, "my."+strings.ToLower(kind), spec)
	}
	objects := []*unstructured.Unstructured{
		fixture.Unstructured(fixture.Ingress(tenant, "my.ingress", fixture.Path("ingress.named.test", "/A_b/"))),
		routeTo(tenant, "web", "route.named.test", "a--b"),
		fixture.GatewayAPI("GRPCRoute", tenant, "web", onShared+"hostnames: [grpc.named.test], "+toPort80),
		fixture.GatewayAPI("Gateway", tenant, "hijack", listener(fmt.Sprintf("port: %d, protocol: TLS, hostname: tls.named.test, tls: {mode: Passthrough}", w.ports["https"]))),
		fixture.GatewayAPI("TLSRoute", tenant, "web", onOwn+"hostnames: [tls.named.test], rules: [{backendRefs: [{name: web, port: 443}]}]"),
		own("IngressRoute", "routes: [{match: 'Host(`one.named.test`)', services: "+one+"}, {match: 'Host(`two.named.test`)', services: "+two+"}]"),
		own("IngressRouteTCP", "tls: {passthrough: true}, routes: [{match: 'HostSNI(`one.tcp.test`)', services: "+one+"}, {match: 'HostSNI(`two.tcp.test`)', services: "+two+"}]"),
		own("IngressRouteUDP", "routes: [{services: "+one+"}, {services: "+two+"}]"),
		own("TraefikService", "mirroring: {name: web, port: 443, mirrors: [{name: a--b, port: secure}]}"),
		own("Middleware", "errors: {status: ['500'], service: {name: web, port: 80}}"),
		own("MiddlewareTCP", "inFlightConn: {amount: 1}"),
	}
	w.Apply(t, objects...)

	foreseen := sets.New[string]()
	for _, object := range objects {
		kind := kinds.All()[slices.IndexFunc(kinds.All(), func(kind *kinds.Kind) bool { return kind.GroupKind() == object.GroupVersionKind().GroupKind() })]
		var read kinds.APIObject = object
		if kind.Typed() {
			read = fixture.Ingress(tenant, "my.ingress", fixture.Path("ingress.named.test", "/A_b/"))
		}
		for _, latent := range (kinds.Reader{}).Digest(kind, read).Latent {
			if latent.When == kinds.IfNameCollides {
				foreseen.Insert(kinds.TraefikName(latent.Value))
			}
		}
	}
	fixture.Eventually(t, func() error {
		var lists map[string]map[string]json.RawMessage
		if err := json.Unmarshal([]byte(w.getAt(t.Context(), "traefik", "http", "localhost", "/api/rawdata")), &lists); err != nil {
			return err
		}
		made := sets.New[string]()
		for _, list := range lists {
			for name := range maps.Keys(list) {
				if name, _, _ = strings.Cut(name, "@"); strings.HasPrefix(name, tenant+"-") {
					made.Insert(kinds.TraefikName(name))
				}
			}
		}
		if !made.Equal(foreseen) {
			return fmt.Errorf("only Traefik has %q, and it lacks %q", sets.List(made.Difference(foreseen)), sets.List(foreseen.Difference(made)))
		}
		return nil
	})
}
