package verdict

import (
	"fmt"
	"strings"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/fixture"
)

func worldWith(t *testing.T, specs ...string) *world {
	w := newWorld(t)
	var policies []v1alpha1.DomainPolicy
	for i, spec := range specs {
		policies = append(policies, *fixture.Policy(fmt.Sprint("p", i), spec))
		fixture.Must(t, policy.Validate(&policies[i].Spec, nil).ToAggregate())
	}
	w.index = policy.NewIndex(policy.UnlistedFirstCome, policies)
	return w
}

type rulings map[string]struct {
	written kinds.APIObject
	want    string
}

func (w *world) check(t *testing.T, cases rulings) {
	t.Helper()
	for name, tc := range cases {
		kind := kindOf(tc.written)
		v := w.Evaluate(&Request{Kind: kind, Namespace: tc.written.GetNamespace(), Footprint: kinds.Reader{}.Read(kind, tc.written, nil)})
		if got := summarize(v); got != tc.want {
			t.Errorf("%s: got %v, want %q", name, v.Violations, tc.want)
		}
	}
}

const (
	notOwned  = "PathNotOwned"
	forbidden = "EntranceForbidden"
	nginx     = "nginx.ingress.kubernetes.io/"
)

func TestPaths(t *testing.T) {
	w := worldWith(t, "hosts: [api.test], namespaces: [root]", "hosts: [api.test], namespaces: [a], paths: [/a, /pay]",
		"hosts: [api.test], namespaces: [b], paths: [/a/b, /payroll]", `hosts: ["*.test"], namespaces: [root]`)
	ingress := func(namespace string, pathType networkingv1.PathType, path string, parts ...fixture.Part) kinds.APIObject {
		ing := fixture.Ingress(namespace, "web", append(parts, fixture.Path("api.test", path))...)
		ing.Spec.Rules[len(ing.Spec.Rules)-1].HTTP.Paths[0].PathType = &pathType
		return ing
	}
	prefix := func(path string, parts ...fixture.Part) kinds.APIObject {
		return ingress("a", "Prefix", path, parts...)
	}
	route := func(namespace, match string) kinds.APIObject {
		return fixture.GatewayAPI("HTTPRoute", namespace, "web", fixture.OnEdge+", hostnames: [api.test], rules: [{matches: [{"+match+"}]}]")
	}
	const challenge, header = "/.well-known/acme-challenge/token-of-full-length-1234", "headers: [{name: x, value: z}]"
	w.check(t, rulings{
		"its prefix, with another's below":   {prefix("/a"), ""},
		"and what lies under it":             {prefix("/a/x/"), ""},
		"but not the other's":                {prefix("/a/b/c"), notOwned},
		"in any case":                        {prefix("/A/B"), notOwned},
		"nor the root":                       {prefix("/"), notOwned},
		"nor a longer element":               {prefix("/ab"), notOwned},
		"each rule has its own paths":        {prefix("/a", fixture.Path("free.example", "/"), fixture.Path("api.test", "/x")), notOwned},
		"a rule with no paths takes all":     {prefix("/a", func(ing *networkingv1.Ingress) { ing.Spec.Rules = []networkingv1.IngressRule{{Host: "api.test"}} }), notOwned},
		"/pay would match /payroll":          {prefix("/pay"), notOwned},
		"but not with a slash":               {prefix("/pay/"), ""},
		"nor if it is exact":                 {ingress("a", "Exact", "/pay"), ""},
		"nor in a route":                     {route("a", "path: {value: /pay}"), ""},
		"a prefix of characters needs more":  {ingress("a", "ImplementationSpecific", "/a"), notOwned},
		"unless it is deeper":                {ingress("a", "ImplementationSpecific", "/a/x"), ""},
		"or a folder's glob":                 {ingress("a", "ImplementationSpecific", "/a/*"), ""},
		"dots":                               {prefix("/a/../payroll"), notOwned},
		"even those that stay at home":       {prefix("/a/x/../y"), notOwned},
		"two slashes":                        {prefix("/a//b"), notOwned},
		"an escape":                          {prefix("/a/%62"), notOwned},
		"a parameter":                        {prefix("/a/b;x"), notOwned},
		"an expression":                      {ingress("a", "ImplementationSpecific", "/a(/|$)(.*)"), notOwned},
		"one in a route":                     {route("a", "path: {type: RegularExpression, value: /a/x}"), notOwned},
		"a rewrite":                          {prefix("/a", fixture.Annotation(nginx+"rewrite-target", "/")), notOwned},
		"a key with no prefix":               {prefix("/a", fixture.Annotation("ssl-passthrough", "true")), notOwned},
		"a priority":                         {prefix("/a", fixture.Annotation("alb.ingress.kubernetes.io/group.order", "1")), notOwned},
		"but not a setting of its own paths": {prefix("/a", fixture.Annotation(nginx+"proxy-body-size", "8m"), fixture.Annotation("cert-manager.io/issuer", "x")), ""},
		"a header alone":                     {route("a", header), notOwned},
		"a header over another's prefix":     {route("a", "path: {value: /a}, "+header), notOwned},
		"a header over none":                 {route("a", "path: {value: /pay}, "+header), ""},

		"a TLS host":                     {prefix("/a", fixture.TLS("api.test")), ""},
		"a certificate":                  {certificate("a", "api.test"), ""},
		"a solver":                       {solver("a", "api.test"), ""},
		"one in an Ingress":              {prefix(challenge, fixture.Annotation(nginx+"whitelist-source-range", "0.0.0.0/0")), ""},
		"but not one that takes TLS":     {prefix(challenge, fixture.Annotation(nginx+"ssl-passthrough", "true")), notOwned},
		"a stranger gets no certificate": {certificate("c", "api.test"), "HostNotOwned"},
		"a listener":                     {fixture.Gateway("a", "web", "api.test"), notOwned},
		"a record":                       {fixture.Object(fixture.DNSEndpoint, "a", "web", "endpoints: [{dnsName: api.test}]"), notOwned},
		"a mention":                      {entry("a", "api.test"), notOwned},
		"a kind whose paths are unread":  {fixture.Object(fixture.IngressRoute, "a", "web", `routes: [{match: 'Host("api.test") && Path("/a")'}]`), notOwned},

		"the root has the rest":              {ingress("root", "Prefix", "/"), ""},
		"and what can reach further":         {route("root", header), ""},
		"but not another's prefix":           {ingress("root", "Exact", "/pay/x"), notOwned},
		"however it is spelt":                {ingress("root", "Prefix", "/x/..//%70ay"), notOwned},
		"nor a wildcard over a divided host": {fixture.Route("root", "web", "*.test"), "WildcardOverlaps"},
	})
}

func TestAPathOwnerCannotDropItsPaths(t *testing.T) {
	w, stored := worldWith(t, "hosts: [api.test], namespaces: [a], paths: [/a]"), fixture.Ingress("a", "web", fixture.Path("api.test", "/a"))
	if got := summarize(w.write(fixture.With(stored, func(ing *networkingv1.Ingress) { ing.Spec.Rules[0].HTTP = nil }), stored)); got != notOwned {
		t.Errorf("got %q", got)
	}
}

func TestEntrances(t *testing.T) {
	w := worldWith(t, `hosts: [a.test, "*.a.test"], namespaces: [a], privileges: [CatchAll], through: {classes: [own], gateways: [edge/own], albGroups: [own]}`)
	class := func(name string) fixture.Part {
		return func(ing *networkingv1.Ingress) { ing.Spec.IngressClassName = &name }
	}
	ingress := func(parts ...fixture.Part) kinds.APIObject {
		return fixture.Ingress("a", "web", append(parts, fixture.Hosts("a.test"))...)
	}
	route := func(parents string) kinds.APIObject {
		return fixture.GatewayAPI("HTTPRoute", "a", "web", "hostnames: [a.test], "+parents)
	}
	const byClass, byGroup, own = "kubernetes.io/ingress.class", "alb.ingress.kubernetes.io/group.name", "{name: own, namespace: edge}"
	w.check(t, rulings{
		"a listed class":                    {ingress(class("own")), ""},
		"by its annotation":                 {ingress(fixture.Annotation(byClass, "own")), ""},
		"another class":                     {ingress(class("shared")), forbidden},
		"the default class":                 {ingress(), forbidden},
		"an annotation that disagrees":      {ingress(class("own"), fixture.Annotation(byClass, "shared")), forbidden},
		"an empty one":                      {ingress(class("own"), fixture.Annotation(byClass, "")), forbidden},
		"a controller's own annotation":     {ingress(class("own"), fixture.Annotation("projectcontour.io/ingress.class", "shared")), forbidden},
		"which no other controller sees":    {ingress(fixture.Annotation("projectcontour.io/ingress.class", "own")), forbidden},
		"a listed group":                    {ingress(class("own"), fixture.Annotation(byGroup, "own")), ""},
		"another group":                     {ingress(class("own"), fixture.Annotation(byGroup, "shared")), forbidden},
		"a group with no class":             {ingress(fixture.Annotation(byGroup, "own")), forbidden},
		"Cilium's shared load balancer":     {ingress(class("own"), fixture.Annotation("ingress.cilium.io/loadbalancer-mode", "shared")), forbidden},
		"a privilege and a wildcard":        {ingress(class("own"), fixture.Hosts("", "*.a.test")), ""},
		"are held to it too":                {ingress(class("shared"), fixture.Hosts("", "*.a.test")), strings.Join([]string{forbidden, forbidden, forbidden}, " ")},
		"a listed Gateway":                  {route("parentRefs: [" + own + `, {group: "", kind: Service, name: web}]`), ""},
		"a second one":                      {route("parentRefs: [" + own + ", {name: own}]"), forbidden},
		"the default ones":                  {route("parentRefs: [" + own + "], useDefaultGateways: All"), forbidden},
		"a ListenerSet of that name":        {route("parentRefs: [{name: own, namespace: edge, kind: ListenerSet}]"), forbidden},
		"a Gateway's class":                 {fixture.GatewayAPI("Gateway", "a", "web", "gatewayClassName: own, listeners: [{protocol: TCP, hostname: a.test}]"), ""},
		"an Istio gateway":                  {fixture.Object(fixture.VirtualService, "a", "web", "hosts: [a.test], gateways: [edge/own, mesh]"), ""},
		"and one in a match":                {fixture.Object(fixture.VirtualService, "a", "web", "hosts: [a.test], gateways: [edge/own], http: [{match: [{gateways: [own]}]}]"), forbidden},
		"a class that its controller reads": {fixture.Object("k8s.nginx.org/v1 VirtualServer", "a", "web", "host: a.test, ingressClassName: own"), ""},
		"one that it ignores":               {fixture.Object("k8s.nginx.org/v1 VirtualServer", "a", "web", "host: a.test", byClass, "own"), forbidden},
		"a certificate has no entrance":     {certificate("a", "*.a.test"), ""},
		"nor has a record":                  {fixture.Object(fixture.DNSEndpoint, "a", "web", "endpoints: [{dnsName: a.test}]"), ""},
		"nor a solver":                      {solver("a", "a.test"), ""},
		"the host is reserved everywhere":   {fixture.Route("b", "web", "a.test"), "HostNotOwned"},
	})
}

func grant(granter, spec string) kinds.APIObject {
	return fixture.Object(fixture.Grant, granter, "loan", spec)
}

func TestGrants(t *testing.T) {
	w := worldWith(t, `hosts: ["*.a.test"], namespaces: [a], privileges: [CatchAll, Edge]`, "hosts: [pay.y.a.test], namespaces: [pay]",
		`hosts: ["*.pool.test"], namespaces: [a, c], sharing: FirstCome, wildcards: Overlapping`)
	w.AddNamespace("red", map[string]string{"team": "red"})
	w.SetObject(w.digest(grant("a", `hosts: ["*.x.a.test", "*.y.a.test", "*.pool.test"], namespaces: [b], namespaceSelector: {matchLabels: {team: red}}`)))
	w.SetObject(w.digest(grant("b", `hosts: ["*.x.a.test"], namespaces: [c]`)))
	w.SetClaim("held.pool.test", "a")
	w.check(t, rulings{
		"a name at any depth":                {fixture.Route("b", "web", "p.q.x.a.test"), ""},
		"the wildcard, and a narrower one":   {fixture.Route("b", "web", "*.x.a.test", "*.q.x.a.test"), ""},
		"by label":                           {fixture.Route("red", "web", "p.x.a.test"), ""},
		"not the name above":                 {fixture.Route("b", "web", "x.a.test"), "HostNotOwned"},
		"nor what a policy has carved out":   {fixture.Route("b", "web", "pay.y.a.test"), "HostNotOwned"},
		"nor that by the granter's Edge":     {certificate("b", "pay.y.a.test"), "HostNotOwned"},
		"nor any other privilege":            {fixture.Route("b", "web"), "CatchAllForbidden"},
		"it cannot be passed on":             {grant("b", "hosts: [p.x.a.test], namespaces: [c]"), "HostNotOwned"},
		"even by a grant that is stored":     {fixture.Route("c", "web", "p.x.a.test"), "HostNotOwned"},
		"a first-come name that is held":     {fixture.Route("b", "web", "held.pool.test"), ""},
		"but not one that anyone could take": {fixture.Route("b", "web", "free.pool.test"), "HostNotOwned"},
		"too many hosts for its paths":       {grant("a", "hosts: [a, b, c, d, e, f, g, h, i, j, k], namespaces: [b], paths: [/a, /b, /c, /d, /e, /f, /g, /h, /i, /j]"), "ObjectUnreadable"},
		"a malformed grant":                  {grant("a", `hosts: ["{namespace}.a.test"], namespaces: [b], paths: [/a/]`), "ObjectUnreadable ObjectUnreadable"},
	})
}

func TestANamespaceHasOnlySoManyGrants(t *testing.T) {
	w := worldWith(t, "hosts: [a.test], namespaces: [a]")
	for i := range maxGrants {
		if got := summarize(w.write(fixture.Object(fixture.Grant, "a", fmt.Sprint("g", i), "hosts: [a.test], namespaces: [b]"), nil)); got != "" {
			t.Fatalf("grant %d gets %s", i, got)
		}
	}
	stored := fixture.Object(fixture.Grant, "a", "g0", "hosts: [a.test], namespaces: [b]")
	created, updated := w.write(grant("a", "hosts: [a.test], namespaces: [b]"), nil), w.write(fixture.Object(fixture.Grant, "a", "g0", "hosts: [a.test], namespaces: [c]"), stored)
	if summarize(created) != "TooManyGrants" || created.PolicyCouldAdmit() || summarize(updated) != "" {
		t.Errorf("one more gets %v, and an update %v", created.Violations, updated.Violations)
	}
}

func TestAContactIsText(t *testing.T) {
	const contact = `contact: "Zoë %s\n\e[2J\" <b>"`
	w := worldWith(t, "hosts: [a.test], namespaces: [a], "+contact, `hosts: ["*-{namespace}.test"], namespaceSelector: {}, `+contact)
	w.write(fixture.Route("c", "web", "a-b-c.test"), nil)
	for _, host := range []string{"a.test", "a-b-c.test"} {
		if v := w.write(fixture.Route("b-c", "web", host), nil); !strings.HasSuffix(fmt.Sprint(v.Violations), `; the contact is "Zoë %s\n\x1b[2J\" <b>"]`) {
			t.Errorf("got %v", v.Violations)
		}
	}
}
