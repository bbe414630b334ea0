package verdict

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/fixture"
)

// adopt also checks that nothing is left in violation, and that a second adoption would add nothing.
func (s *site) adopt() *site {
	s.Helper()
	for namespace, permits := range s.Adopt(s.config.EnforcedKinds()).Of {
		p := fixture.Policy("adopted-"+namespace, "adopted: true, namespaces: ["+namespace+"]")
		p.Spec.Permits = slices.Concat(policy.Pack(permits)...)
		s.apply(p)
	}
	for _, object := range s.Objects() {
		if violations := s.Audit(object).Violations; slices.ContainsFunc(violations, policy.Violation.Adoptable) {
			s.Fatalf("%s of %s is left with %v", object.Name, object.Namespace, violations)
		}
	}
	if again := s.Adopt(s.config.EnforcedKinds()).Of; len(again) > 0 {
		s.Fatalf("a second adoption adds %v", again)
	}
	return s
}

const (
	www                 = "www.x.test"
	claimed, pathServed = "HostClaimed", "PathAdopted"
)

func TestASharedHostKeepsItsPaths(t *testing.T) {
	// The holder is the namespace that has only /blog.
	s := newSite(t).store(at("blog", www, "/blog"), record("blog", "_dmarc."+www, "TXT"), at("platform", www, "/"), at("docs", www, "/docs"), at("late", www, "/blog"),
		at("status", www, "/health/live", typed(networkingv1.PathTypeExact)), obj(fixture.Grant, "blog", "hosts: ["+www+"], namespaces: [friend]")).adopt()
	s.expect(map[string]attempt{
		"the root adds a path":          {at("platform", www, "/new"), ""},
		"and a canary":                  {at("platform", www, "/", asCanary), ""},
		"but not the holder's":          {at("platform", www, "/blog/x"), claimed},
		"nor a third's":                 {at("platform", www, "/docs"), claimed},
		"nor in capitals":               {at("platform", www, "/DOCS/x"), claimed},
		"nor over an exact path":        {at("platform", www, "/health/l"), claimed},
		"though below it":               {at("platform", www, "/health/live/x"), ""},
		"no other rank":                 {at("platform", www, "/", prioritized), claimed},
		"no other entrance":             {at("platform", www, "/", inClass("other")), claimed},
		"no other kind":                 {fixture.Route("platform", "web", www), claimed},
		"no certificate":                {ing("platform", fixture.TLS(www)), claimed},
		"an exact path stays so":        {at("status", www, "/health/live"), claimed},
		"the holder adds below its own": {at("blog", www, "/blog/x", prioritized), ""},
		"in any kind":                   {rule("blog", "Host(`"+www+"`) && PathPrefix(`/blog/y`)", ""), ""},
		"and gets its certificate":      {at("blog", www, challenge, fixture.TLS(www)), ""},
		"but not the root's":            {at("blog", www, "/checkout"), pathServed},
		"nor a third's path":            {at("blog", www, "/docs/x"), pathServed},
		"nor by a way out":              {at("blog", www, "/blog/../docs"), pathServed},
		"nor by a rule that is opaque":  {rule("blog", "Host(`"+www+"`) && Method(`GET`)", ""), pathServed},
		"nor by passthrough":            {at("blog", www, "/blog/x", fixture.Annotation("nginx.ingress.kubernetes.io/ssl-passthrough", "true")), pathServed},
		"nor the address":               {record("blog", www, "A"), pathServed},
		"though it keeps its record":    {record("blog", "_dmarc."+www, "TXT"), ""},
		"a grantee gets the holder's":   {at("friend", www, "/blog/z"), ""},
		"and no more":                   {at("friend", www, "/checkout"), claimed},
		"the same path is the holder's": {at("late", www, "/blog/x"), claimed},
		"so it gets no canary":          {at("late", www, "/blog", asCanary), claimed},
		"though it can be made again":   {at("late", www, "/blog"), ""},
		"a stranger":                    {at("stranger", www, "/checkout"), claimed},
	})
	s.apply(fixture.Policy("www", "hosts: ["+www+"], namespaces: [blog]"))
	s.expect(map[string]attempt{"a policy ends an adoption": {at("platform", www, "/"), "HostNotOwned"}, "and frees its owner": {at("blog", www, "/checkout"), ""}})
}

func TestAWildcardHoldsOnlyWhatItRoutes(t *testing.T) {
	certificate := obj(fixture.Certificate, "platform", `dnsNames: ["*.x.test"]`)
	s := newSite(t).store(certificate, ing("hr", fixture.TLS("*.x.test")), fixture.Gateway("edge", "shared", "*.x.test"),
		at("fallback", "*.apps.test", "/"), at("old", "old.apps.test", "/")).adopt()
	renewal := obj(fixture.CertificateRequest, "platform", fixture.CSR(nil, "*.x.test"))
	s.expect(map[string]attempt{
		"below certificates and a listener": {at("shop", "new.shop.x.test", "/"), ""},
		"a renewal":                         {renewal, ""},
		"but none for spec.tls":             {obj(fixture.CertificateRequest, "hr", fixture.CSR(nil, "*.x.test")), "WildcardUnlisted"},
		"a neighbour below a route":         {at("old", "new.apps.test", "/"), ""},
		"a newcomer":                        {at("new", "new.apps.test", "/"), claimed},
		"the route's canary":                {at("fallback", "*.apps.test", "/", asCanary), ""},
		"but no longer path":                {at("fallback", "*.apps.test", "/checkout"), "WildcardUnlisted"},
	})
	if message := s.try(at("new", "new.apps.test", "/")).Violations[0].Message(); !strings.Contains(message, "sharing: FirstCome would open the domain") {
		t.Errorf("got %s", message)
	}
	s.apply(fixture.Policy("shop", `hosts: ["*.shop.x.test"], namespaces: [shop]`))
	s.expect(map[string]attempt{"a carve-out ends nothing": {renewal, ""}})
	s.apply(fixture.Policy("x", `hosts: ["*.x.test"], namespaces: [platform]`))
	s.expect(map[string]attempt{"nor does it under its own policy": {renewal, ""}, "which ends the others": {ing("hr", fixture.TLS("*.x.test")), "WildcardNotOwned"}})
}

func TestWhatIsAdoptedCannotGrow(t *testing.T) {
	snippet := func(text string, parts ...fixture.Part) kinds.APIObject {
		return at("b", "b.test", "/", fixture.Annotation(nginxSnippet, text), fixture.All(parts...))
	}
	mapping := func(spec string) kinds.APIObject { return obj("getambassador.io/v3alpha1 Mapping", "b", spec) }
	onEdge := func(parent, rules string) kinds.APIObject {
		return fixture.GatewayAPI("HTTPRoute", "b", "web", "parentRefs: [{namespace: edge, "+parent+"}], rules: [{matches: [{path: {value: /b}, "+rules+"}]}]")
	}
	const raw, catchAll = "RawConfigForbidden", "CatchAllForbidden"
	newSite(t).store(snippet("gzip on;"), ing("b", fixture.DefaultBackend), rule("b", "PathPrefix(`/ping`)", "priority: 1"), mapping("prefix: /b/, service: web"), mapping("prefix: /beta/, headers: {x-backend: beta}"),
		at("b", "", "/api(/|$)(.*)", fixture.Annotation("nginx.ingress.kubernetes.io/rewrite-target", "/$2")),
		onEdge("name: shared, sectionName: http", ""), at("a", "a.test", "/"), record("b", "_dmarc.a.test", "TXT")).adopt().expect(map[string]attempt{
		"a snippet's canary":            {snippet("gzip on;", asCanary), ""},
		"another snippet":               {snippet("gzip off;"), raw},
		"another class":                 {snippet("gzip on;", inClass("other")), raw},
		"from a backend to a rule":      {at("b", "", "/"), catchAll},
		"a rule's other backend":        {rule("b", "PathPrefix(`/ping`)", "priority: 1, services: [{name: new}]"), ""},
		"a rule with no priority":       {rule("b", "PathPrefix(`/ping`)", ""), catchAll},
		"a described kind's backend":    {mapping("prefix: /b/, service: new, timeout_ms: 1"), ""},
		"its match":                     {mapping("prefix: /checkout/, service: web"), catchAll},
		"a condition that is dropped":   {mapping("prefix: /beta/, headers: {}"), catchAll},
		"a canary that inherits":        {at("b", "", "/api(/|$)(.*)", asCanary), ""},
		"another listener":              {onEdge("name: shared, sectionName: https", ""), catchAll},
		"a match that can outrank":      {onEdge("name: shared, sectionName: http", "method: GET"), catchAll},
		"from a policy record to a web": {record("b", "a.test", "A"), claimed},
	})
}

func TestADotIsAnyCharacterInAnExpression(t *testing.T) {
	expression := fixture.Annotation("nginx.ingress.kubernetes.io/use-regex", "true")
	newSite(t).store(at("a", www, "/"), at("b", www, "/blog")).adopt().expect(map[string]attempt{
		"as text": {at("a", www, "/bl.g/login"), ""}, "as an expression": {at("a", www, "/bl.g/login", expression), pathServed},
	})
}

// hostsTimesPaths has as many routes as the product of the two.
func hostsTimesPaths(n int, host func(int) string) kinds.APIObject {
	var names, matches []string
	for i := range n {
		names, matches = append(names, fmt.Sprintf("%q", host(i))), append(matches, fmt.Sprintf("{uri: {prefix: /p%d/}}", i))
	}
	return obj(fixture.VirtualService, "c", "gateways: [edge/g], hosts: ["+strings.Join(names, ",")+"], http: [{match: ["+strings.Join(matches, ",")+"]}]")
}

func TestOneObjectCannotMakeEndlessPermits(t *testing.T) {
	s := newSite(t).store(hostsTimesPaths(900, func(i int) string { return fmt.Sprintf("*.h%d.test", i) }))
	if found := s.Adopt(s.config.EnforcedKinds()); len(found.Of["c"]) > maxRoutes+900 || !found.Incomplete.Has("c") {
		t.Errorf("got %d permits, and incomplete are %v", len(found.Of["c"]), found.Incomplete)
	}
}

func BenchmarkManyRoutesOnASharedHost(b *testing.B) {
	s := newSite(b).store(at("a", www, "/"), at("b", www, "/blog")).adopt()
	object := hostsTimesPaths(2000, func(int) string { return www })
	for b.Loop() {
		s.try(object)
	}
}

func TestNothingIsAdoptedAgainstAPolicy(t *testing.T) {
	s := newSite(t, "hosts: [a.test], namespaces: [a]").store(at("b", "a.test", "/"))
	if found := s.Adopt(s.config.EnforcedKinds()); len(found.Of)+len(found.Incomplete) > 0 {
		t.Errorf("got %v", found)
	}
}

func TestOnlyTheGivenKindsAreAdopted(t *testing.T) {
	route := fixture.Route("b", "web")
	s := newSite(t).store(at("a", "", "/"), route)
	if found := s.Adopt([]*kinds.Kind{kindFor(route)}).Of; len(found) != 1 || len(found["b"]) != 1 {
		t.Errorf("got %v", found)
	}
}

// served is a route as the two model proxies see it.
type served struct {
	namespace, host, path string
	exact, canary         bool
	priority              int
}

func (r served) ingress() *networkingv1.Ingress {
	object := at(r.namespace, r.host, r.path)
	if r.exact {
		typed(networkingv1.PathTypeExact)(object)
	}
	if r.canary {
		asCanary(object)
	}
	if r.priority > 0 {
		fixture.Annotation("traefik.ingress.kubernetes.io/router.priority", fmt.Sprint(r.priority))(object)
	}
	return object
}

func (r served) hasHost(host string) bool {
	return r.host == "" || r.host == host || strings.HasPrefix(r.host, "*") && strings.HasSuffix(host, r.host[1:])
}

// proxies give a route's rank for a request, or 0. The oldest wins a tie.
var proxies = map[string]func(r served, host, path string) int{
	// The host decides first, and then the longest path by whole elements.
	"nginx": func(r served, host, path string) int {
		if r.canary || !r.hasHost(host) || path != r.path && (r.exact || !strings.HasPrefix(path+"/", strings.TrimSuffix(r.path, "/")+"/")) {
			return 0
		}
		return 1000*len(r.host) + 2*len(r.path) + map[bool]int{true: 1}[r.exact]
	},
	// A priority decides, or else the length of the whole rule. A prefix matches by characters.
	"traefik": func(r served, host, path string) int {
		if !r.hasHost(host) || path != r.path && (r.exact || !strings.HasPrefix(path, r.path)) {
			return 0
		} else if r.priority > 0 {
			return r.priority
		}
		return 10 + len(r.host) + len(r.path) + map[bool]int{false: len("Prefix")}[r.exact]
	},
}

var (
	someHosts = []string{www, www, www, "*.x.test", ""}
	somePath  = []string{"/", "/", "/a", "/a/", "/ab", "/a/b", "/a/bcdefgh", "/a/b/c", "/b", "/A"}
)

// requestsOf returns all that a namespace gets from either proxy. nginx shares a path with each canary of it.
func requestsOf(routes []served, namespace string) sets.Set[string] {
	got := sets.New[string]()
	for proxy, rank := range proxies {
		for _, host := range []string{www, "other.x.test", "y.test"} {
			for _, path := range append(somePath, "/a/x", "/abc", "/a/bc", "/a/b/x", "/z") {
				best := slices.MaxFunc(routes, func(a, b served) int { return rank(a, host, path) - rank(b, host, path) })
				if rank(best, host, path) > 0 && slices.ContainsFunc(routes, func(r served) bool {
					return r.namespace == namespace && (r == best || proxy == "nginx" && r.canary && r.host == best.host && r.path == best.path && r.exact == best.exact)
				}) {
					got.Insert(proxy + " " + host + path)
				}
			}
		}
	}
	return got
}

func TestAdoptionLetsThroughNothingThatGetsANewRequest(t *testing.T) {
	var passed, grew int
	for seed := range uint64(1500) {
		g := rand.New(rand.NewPCG(seed, 21))
		random := func() served {
			return served{oneOf(g, "a", "b", "c"), oneOf(g, someHosts...), oneOf(g, somePath...), g.IntN(5) == 0, g.IntN(8) == 0, oneOf(g, 0, 0, 0, 0, 0, 0, 0, 1, 1000)}
		}
		s, routes := newSite(t), make([]served, 2+g.IntN(4))
		for i := range routes {
			routes[i] = random()
			s.store(routes[i].ingress())
		}
		s.adopt()
		for range 30 {
			next := random()
			if v := s.try(next.ingress()); v.Refused() || len(v.Permitted) == 0 {
				continue
			}
			if passed++; !slices.Contains(routes, next) {
				grew++
			}
			// In Traefik a wildcard or catch-all can outrank a route that names the host. It has no right to those requests.
			rivals := slices.DeleteFunc(slices.Clone(routes), func(r served) bool { return next.host == www && r.host != www })
			if gained := requestsOf(append(rivals, next), next.namespace).Difference(requestsOf(rivals, next.namespace)); gained.Len() > 0 {
				t.Fatalf("seed %d: among %+v, %+v gains %v", seed, routes, next, sets.List(gained))
			}
		}
	}
	if t.Logf("%d writes passed by adoption, and %d of them were new routes", passed, grew); grew < 300 {
		t.Error("that is too few to show anything")
	}
}
