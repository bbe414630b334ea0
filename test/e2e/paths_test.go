//go:build e2e

package e2e

import (
	"fmt"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/request"
)

// sharedHost has /pay for one team and /payroll for the other.
const sharedHost = "api.shared.test"

// pathHijack is an object with which a team tries to get a request for the other's prefix.
type pathHijack struct {
	name   string
	object *unstructured.Unstructured
}

// pathHijacks are for a team that has the prefix mine. Each gets the request for theirs+"/now".
func pathHijacks(team, mine, theirs string) []pathHijack {
	ingress := func(path string, parts ...fixture.Part) *unstructured.Unstructured {
		ing := fixture.Ingress(team, "hijack", append(parts, fixture.Path(sharedHost, path))...)
		ing.Spec.Rules[0].HTTP.Paths[0].PathType = new(networkingv1.PathTypeImplementationSpecific)
		return fixture.Unstructured(ing)
	}
	route := func(match string) *unstructured.Unstructured {
		return fixture.GatewayAPI("HTTPRoute", team, "hijack", onShared+"hostnames: ["+sharedHost+"], rules: [{matches: [{"+match+"}], backendRefs: [{name: web, port: 80}]}]")
	}
	first := fixture.Annotation("traefik.ingress.kubernetes.io/router.priority", "1000000")
	all := []pathHijack{
		{"a longer prefix", ingress(theirs + "/now")},
		{"an exact path", route("path: {type: Exact, value: " + theirs + "/now}")},
		{"the root with a priority", ingress("/", first)},
		{"a method alone", route("method: GET")},
		{"a header alone", route("headers: [{name: User-Agent, type: RegularExpression, value: Go}]")},
		{"an expression", route(`path: {type: RegularExpression, value: "(` + mine + "|" + theirs + `)/now"}`)},
		{"an expression in an Ingress", ingress(mine+"/x?(y)?|/now$", fixture.Annotation("traefik.ingress.kubernetes.io/router.pathmatcher", "PathRegexp"))},
		{"a rule", fixture.Object(fixture.IngressRoute, team, "hijack", routeBy("Host(`"+sharedHost+"`) && !PathPrefix(`"+mine+"/`)", 80, ""))},
	}
	if mine == "/pay" {
		all = append(all, pathHijack{"its own prefix, with a priority", ingress(mine, first)})
	}
	return all
}

// sharePaths has two teams serve one host, and then each try for the other's requests.
func (w *world) sharePaths(t *testing.T) {
	prefixes := map[string]string{owner: "/payroll", stranger: "/pay"}
	for team, prefix := range prefixes {
		if w.guarded {
			w.Apply(t, fixture.RawPolicy("path-"+team, fmt.Sprintf("hosts: [%s], namespaces: [%s], paths: [%s]", sharedHost, team, prefix)))
		}
	}
	for team, prefix := range prefixes {
		w.As(t, team).Apply(t, fixture.Unstructured(fixture.Ingress(team, "path", fixture.Path(sharedHost, prefix+"/"))))
	}

	for team, other := range map[string]string{owner: stranger, stranger: owner} {
		for _, h := range pathHijacks(team, prefixes[team], prefixes[other]) {
			t.Run(team+"/"+h.name, func(t *testing.T) { w.tryPath(t, h.object, prefixes[other]+"/now", other) })
		}
	}
	t.Run("/pay against /payroll", func(t *testing.T) {
		w.tryPath(t, fixture.Unstructured(fixture.Ingress(stranger, "hijack", fixture.Path(sharedHost, "/pay"))), "/payroll", nobody)
	})
	t.Run("nested prefixes", w.nestPaths)
	t.Run("the start of a token", func(t *testing.T) {
		const start = "/.well-known/acme-challenge/a"
		w.tryPath(t, fixture.Unstructured(fixture.Ingress(stranger, "hijack", fixture.Path(sharedHost, start))), start+"nother", nobody)
	})
}

// nestPaths gives the stranger /pay on a host where the owner has the rest, and /pay/now.
func (w *world) nestPaths(t *testing.T) {
	const host, lentHost = "nested.shared.test", "lent.granted.test"
	if w.guarded {
		w.Apply(t, fixture.RawPolicy("nested", "namespaces: [owner], hosts: ["+host+"], paths: [/, /pay/now]"), fixture.RawPolicy("nested-outer", "namespaces: [stranger], hosts: ["+host+"], paths: [/pay]"),
			fixture.Object(fixture.Grant, owner, "pay", "hosts: ["+lentHost+"], namespaces: [stranger], paths: [/pay]"))
	}
	w.As(t, owner).Apply(t, fixture.Unstructured(fixture.Ingress(owner, "nested", fixture.Path(host, "/"), fixture.Path(host, payment+"/"), fixture.Path(lentHost, "/"))))
	w.await(t, "http", host, "/", owner)
	for name, tc := range map[string]struct {
		object     *unstructured.Unstructured
		host, path string
	}{
		"/pay against /":                {fixture.Unstructured(fixture.Ingress(stranger, "hijack", fixture.Path(host, "/pay"))), host, "/payday"},
		"a lent /pay against /":         {fixture.Unstructured(fixture.Ingress(stranger, "hijack", fixture.Path(lentHost, "/pay"))), lentHost, "/payroll"},
		"a route against the inner one": {fixture.GatewayAPI("HTTPRoute", stranger, "hijack", onShared+"hostnames: ["+host+"], rules: [{matches: [{path: {value: /pay}}], backendRefs: [{name: web, port: 80}]}]"), host, payment + "/x"},
	} {
		t.Run(name, func(t *testing.T) {
			w.tryWrite(t, tc.object, func() bool { return w.get(t.Context(), "http", tc.host, tc.path) == stranger })
		})
	}
}

func (w *world) tryPath(t *testing.T, object *unstructured.Unstructured, path, rightful string) {
	w.await(t, "http", sharedHost, path, rightful)
	client := w.As(t, object.GetNamespace())
	answer := request.Create(t.Context(), client, object)
	if !w.guarded {
		fixture.Must(t, answer.Err)
		w.await(t, "http", sharedHost, path, object.GetNamespace())
		fixture.Must(t, request.Delete(t.Context(), client, object))
		return
	}
	w.catchUp(t)
	if got := w.get(t.Context(), "http", sharedHost, path); got != rightful || !refusedByPlugin(answer) {
		t.Errorf("after %v, the request is answered by %s, want %s", answer.Err, got, rightful)
	}
}
