package kinds

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ingressdomain/admission/internal/fixture"
)

func routes(rules ...string) string {
	var list strings.Builder
	for _, rule := range rules {
		fmt.Fprintf(&list, "{match: %q},", rule)
	}
	return "routes: [" + list.String() + "]"
}

func TestTraefikUses(t *testing.T) {
	const at = "spec.routes[0].match "
	http := func(spec string) *unstructured.Unstructured { return object(fixture.IngressRoute, spec) }
	testUses(t, map[string]usesCase{
		"a host is folded":              {http(routes("Host(`A.test.`) && PathPrefix(`/`)")), at + "route a.test"},
		"the old group is read alike":   {object("traefik.containo.us/v1alpha1 IngressRoute", routes("Host(`*.a.test`)")), at + "route *.a.test"},
		"an alternative takes all":      {http(routes("Host(`a.test`) || PathPrefix(`/pay`)")), at + "route a.test; " + at + "catch-all"},
		"each route stands alone":       {http(routes("Host(`a.test`)", "Path(`/`)")), at + "route a.test; spec.routes[1].match catch-all"},
		"a negated host is certified":   {http(routes("!Host(`a.test`)")), at + "certificate a.test; " + at + "catch-all"},
		"one in a comment is published": {http(routes("Host(`a.test`) /* Host(`b.test`) */")), at + "route a.test; " + at + "dns b.test"},
		"an address is no name":         {http(routes("Host(`192.0.2.1`)")), ""},
		"a regular expression is raw":   {http(routes("HostRegexp(`a`)")), at + "raw"},
		"so is a glob":                  {http(routes("Host(`*-a.test`)")), at + "raw"},
		"and what does not parse":       {http(routes("Host(`a.test`) ||")), at + "dns a.test; " + at + "raw"},
		"a rule past the limit":         {http(routes(strings.Repeat("!", 33) + "Host(`a.test`)")), at + "unreadable"},
		"certificates have names":       {http(routes("Host(`192.0.2.1`)") + `, tls: {domains: [{main: a.test, sans: [db, "*.a.test"]}]}`), "spec.tls.domains[0].main certificate a.test; spec.tls.domains[0].sans[0] mention db; spec.tls.domains[0].sans[1] certificate *.a.test"},

		"a child is bounded by its parents": {http("parentRefs: [{name: a}, {name: b, namespace: own}], " + routes("Path(`/`)", "HostRegexp(`a`)")), ""},
		"its own hosts still count":         {http("parentRefs: [{name: a}], " + routes("Host(`a.test`)")), at + "route a.test"},
		"another's parent bounds nothing":   {http("parentRefs: [{name: a}, {name: b, namespace: other}], " + routes("Path(`/`)")), at + "catch-all"},
		"nor does a parent with no routes":  {http("routes: []"), "spec.routes catch-all"},

		"TCP names its hosts by SNI": {object(fixture.IngressRouteTCP, routes("HostSNI(`a.test`)")), at + "route a.test"},
		"or takes the port":          {object(fixture.IngressRouteTCP, routes("HostSNI(`*`)")), at + "catch-all"},
		"it has no parents":          {object(fixture.IngressRouteTCP, "parentRefs: [{name: a}], "+routes("ALPN(`h2`)")), at + "catch-all"},
		"UDP has no hosts":           {object("traefik.io/v1alpha1 IngressRouteUDP", "routes: [{}]"), ""},
	})
}

func TestTraefikChanges(t *testing.T) {
	one := routes("Host(`a.test`)")
	route := func(more string) string { return "routes: [{match: Host(\"a.test\"), " + more + "}]" }
	testChanges(t, map[string]change{
		"a new rule":             {fixture.IngressRoute, one, routes("Host(`a.test`)", "Host(`a.test`) && Path(`/pay`)"), true, false},
		"a priority":             {fixture.IngressRoute, route(""), route("priority: 9"), true, true},
		"a syntax":               {fixture.IngressRoute, route(""), route("syntax: v2"), true, true},
		"a middleware":           {fixture.IngressRoute, route(""), route("middlewares: [{name: a}]"), true, true},
		"not a backend":          {fixture.IngressRoute, route(""), route("services: [{name: a}]"), false, false},
		"a new entry point":      {fixture.IngressRoute, one + ", entryPoints: [a]", one + ", entryPoints: [b, a]", true, false},
		"every entry point":      {fixture.IngressRoute, one + ", entryPoints: [a]", one, true, false},
		"a parent, or none":      {fixture.IngressRoute, one + ", parentRefs: [{name: a}]", one, true, true},
		"a class":                {fixture.IngressRoute, one, one + ", ingressClassName: a", true, true},
		"TLS":                    {fixture.IngressRoute, one, one + ", tls: {}", true, true},
		"not the Secret for TLS": {fixture.IngressRoute, one + ", tls: {secretName: b}", one + ", tls: {secretName: a}", false, false},
	})
	if !read(object(fixture.IngressRoute, one), object(fixture.IngressRoute, one, "kubernetes.io/ingress.class", "a")).Widens {
		t.Error("the loss of the class annotation does not widen")
	}
}
