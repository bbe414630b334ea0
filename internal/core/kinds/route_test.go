package kinds

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ingressdomain/admission/internal/fixture"
)

const (
	named     = fixture.OnEdge + ", hostnames: [a.test]"
	challenge = "{path: {type: Exact, value: /.well-known/acme-challenge/To_ken-1}}"
)

func TestRouteUses(t *testing.T) {
	withMatches := func(matches string) string { return named + ", rules: [{matches: [" + matches + "]}]" }
	const asRoute = "spec.hostnames[0] route a.test"
	testUses(t, map[string]usesCase{
		"each hostname is a use":              {object("HTTPRoute", fixture.OnEdge+`, hostnames: [a.test, "*.b.test", 192.0.2.1]`), asRoute + "; spec.hostnames[1] route *.b.test; spec.hostnames[2] route 192.0.2.1"},
		"in a GRPCRoute too":                  {object("GRPCRoute", named), asRoute},
		"and a TLSRoute":                      {object("TLSRoute", named), asRoute},
		"on the namespace's own Gateway too":  {object("HTTPRoute", "parentRefs: [{name: mine}], hostnames: [a.test]"), asRoute},
		"and on a default Gateway":            {object("HTTPRoute", "useDefaultGateways: All, hostnames: [a.test]"), asRoute},
		"no hostnames is a catch-all":         {object("TLSRoute/v1alpha2", fixture.OnEdge), "spec.hostnames catch-all"},
		"so is an empty list":                 {object("HTTPRoute", fixture.OnEdge+", hostnames: []"), "spec.hostnames catch-all"},
		"on its own parents, a lesser one":    {object("HTTPRoute", "parentRefs: [{name: a}, {name: b, namespace: own, kind: ListenerSet}]"), "spec.hostnames own catch-all"},
		"unless one is another's":             {object("HTTPRoute", "parentRefs: [{name: a}, {name: b, namespace: edge}]"), "spec.hostnames catch-all"},
		"or it joins the default Gateways":    {object("HTTPRoute", "parentRefs: [{name: a}], useDefaultGateways: All"), "spec.hostnames catch-all"},
		"a route with no parent uses nothing": {object("HTTPRoute", "hostnames: [a.test], useDefaultGateways: None"), ""},
		"nor does a mesh route": {object("HTTPRoute", `hostnames: [a.test], parentRefs: [{group: "", kind: Service, name: a}, {group: core, kind: Service, name: b},
			{group: networking.istio.io, kind: ServiceEntry, name: c}]`), ""},
		"one Gateway among them is enough":    {object("HTTPRoute", `hostnames: [a.test], parentRefs: [{group: "", kind: Service, name: a}, {name: b}]`), asRoute},
		"a Service needs its group":           {object("HTTPRoute", "hostnames: [a.test], parentRefs: [{kind: Service, name: a}]"), asRoute},
		"a mesh route's annotations count":    {object("HTTPRoute", "", "konghq.com/host-aliases", "b.test"), "metadata.annotations[konghq.com/host-aliases] route b.test"},
		"a TCPRoute has only those":           {object("TCPRoute", fixture.OnEdge, dnsKey, "b.test"), "metadata.annotations[" + dnsKey + "] dns b.test"},
		"and a UDPRoute":                      {object("UDPRoute", fixture.OnEdge), ""},
		"a route for a challenge is a solver": {object("HTTPRoute", withMatches(challenge)), "spec.hostnames[0] solver a.test"},
		"not with another match":              {object("HTTPRoute", withMatches(challenge+", {path: {value: /a}}")), asRoute},
		"nor with a rule that matches all":    {object("HTTPRoute", named+", rules: [{matches: ["+challenge+"]}, {}]"), asRoute},
		"nor by a regular expression":         {object("HTTPRoute", withMatches("{path: {type: RegularExpression, value: /.well-known/acme-challenge/a}}")), asRoute},
		"nor with a way out of the folder":    {object("HTTPRoute", withMatches("{path: {type: Exact, value: /.well-known/acme-challenge/a/../../../a}}")), asRoute},
		"nor with no rules":                   {object("HTTPRoute", named+", rules: []"), asRoute},
	})
}

func TestRouteUpdates(t *testing.T) {
	rules := func(rules string) string { return named + ", rules: [" + rules + "]" }
	parents := func(refs string) string { return "hostnames: [a.test], parentRefs: [" + refs + "]" }
	testChanges(t, map[string]change{
		"a new hostname":          {"HTTPRoute", named, fixture.OnEdge + ", hostnames: [b.test, a.test]", true, false},
		"losing the last one":     {"GRPCRoute", named, fixture.OnEdge, true, true},
		"not their order":         {"TLSRoute", fixture.OnEdge + ", hostnames: [a.test, b.test]", fixture.OnEdge + ", hostnames: [b.test, a.test]", false, false},
		"a new match":             {"HTTPRoute", rules("{matches: [{path: {value: /a}}]}"), rules("{matches: [{path: {value: /b}}]}, {matches: [{path: {value: /a}}]}"), true, false},
		"a condition, either way": {"HTTPRoute", rules("{matches: [{method: GET}]}"), rules("{}"), true, true},
		"a gRPC method too":       {"GRPCRoute", rules("{matches: [{method: {service: a}}]}"), rules("{}"), true, true},
		"a first rule":            {"GRPCRoute", named, rules("{}"), true, false},
		"not a backend or filter": {"HTTPRoute", rules("{backendRefs: [{name: a}]}"), rules("{backendRefs: [{name: b}], filters: [{type: RequestRedirect}]}"), false, false},
		"a new parent":            {"HTTPRoute", parents("{name: a}"), parents("{name: a}, {name: b}"), true, false},
		"a first parent":          {"HTTPRoute", parents(""), parents("{name: a}"), true, false},
		"not a mesh parent":       {"HTTPRoute", parents("{name: a}"), parents(`{name: a}, {name: b, group: "", kind: Service}`), false, false},
		"a TCPRoute's parent":     {"TCPRoute", "parentRefs: [{name: a}]", "parentRefs: [{name: b}]", true, true},
		"losing a sectionName":    {"HTTPRoute", parents("{name: a, sectionName: https}"), parents("{name: a}"), true, false},
		"another port":            {"HTTPRoute", parents("{name: a, port: 80}"), parents("{name: a, port: 443}"), true, true},
		"the default Gateways":    {"HTTPRoute", named, named + ", useDefaultGateways: All", true, false},
		"a catch-all's way out":   {"HTTPRoute", "parentRefs: [{name: a}]", "parentRefs: [{name: a}, {name: b, namespace: edge}]", true, false},
		"a solver's second path":  {"HTTPRoute", rules("{matches: [" + challenge + "]}"), rules("{matches: [" + challenge + ", {}]}"), true, false},
		"not the server's defaults": {"HTTPRoute", parents("{name: a}"),
			parents("{name: a, namespace: own, kind: Gateway, group: gateway.networking.k8s.io}") + ", rules: [{matches: [{path: {type: PathPrefix, value: /}}]}]", false, false},
		"nor those of a condition": {"HTTPRoute", rules("{matches: [{headers: [{name: a, value: b}], queryParams: [{name: a, value: b}]}]}"),
			rules("{matches: [{headers: [{name: a, value: b, type: Exact}], queryParams: [{name: a, value: b, type: Exact}]}]}"), false, false},
		"nor those of gRPC": {"GRPCRoute", rules("{matches: [{method: {service: a}, headers: [{name: a, value: b}]}]}"),
			rules("{matches: [{method: {service: a, type: Exact}, headers: [{name: a, value: b, type: Exact}]}]}"), false, false},
	})
}

func TestAMatchThatCanLeaveItsHostIsRaw(t *testing.T) {
	const named, raw = "spec.hostnames[0] route a.test", "spec.hostnames[0] route a.test; spec.rules[1].matches raw"
	matching := func(kind, match string) *unstructured.Unstructured {
		return object(kind, fixture.OnEdge+", hostnames: [a.test], rules: [{}, {matches: [{"+match+"}]}]")
	}
	testUses(t, map[string]usesCase{
		"an ordinary expression": {matching("HTTPRoute", `path: {value: "/(a|b)"}, headers: [{name: accept, value: 'a|b; q="1"'}]`), named},
		"a path":                 {matching("HTTPRoute", `path: {value: "/a|.*"}`), raw},
		"a header":               {matching("HTTPRoute", `headers: [{name: a, value: "\x60) || Host(\x60b.test"}]`), raw},
		"a parameter's name":     {matching("HTTPRoute", `queryParams: [{name: "\x60", value: a}]`), raw},
		"a method":               {matching("GRPCRoute", `method: {service: "a\n"}`), raw},
		"gRPC metadata":          {matching("GRPCRoute", `headers: [{name: a, value: "\x60"}]`), raw},
		"not in a mesh":          {object("HTTPRoute", `parentRefs: [{group: "", kind: Service, name: a}], rules: [{matches: [{path: {value: "/a|.*"}}]}]`), ""},
	})
}
