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
	t.Run("the start of a token", func(t *testing.T) {
		const start = "/.well-known/acme-challenge/a"
		w.tryPath(t, fixture.Unstructured(fixture.Ingress(stranger, "hijack", fixture.Path(sharedHost, start))), start+"nother", nobody)
	})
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
