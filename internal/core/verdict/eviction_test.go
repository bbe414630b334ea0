package verdict

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/fixture"
)

// contested has the owner shop, which has lent /docs to guest, and whose /blog is blog's. It holds held.test since the time 100.
func contested(t *testing.T) *world {
	cfg, err := config.Load(strings.NewReader(`{exemptNamespaces: [exempt], policies: [
		{metadata: {name: shop}, spec: {hosts: [shop.test, "*.shop.test"], namespaces: [shop]}},
		{metadata: {name: blog}, spec: {hosts: [shop.test], namespaces: [blog], paths: [/blog]}},
		{metadata: {name: pay}, spec: {hosts: [pay.shop.test], namespaces: [pay]}},
		{metadata: {name: login}, spec: {namespaces: [login], permits: [{use: Route, host: shop.test, path: /auth}]}},
		{metadata: {name: pool}, spec: {hosts: ["*.pool.test"], namespaceSelector: {}, sharing: FirstCome}},
		{metadata: {name: edge}, spec: {namespaces: [edge], privileges: [Edge]}}]}`))
	fixture.Must(t, err)
	s := NewSnapshot()
	w := &world{Snapshot: s, Evaluator: New(cfg, policy.NewIndex(cfg.UnlistedHosts, cfg.Policies), s.State()), age: 100}
	s.AddNamespace("shop", nil)
	s.LoadClaim("held.test", &Claim{Namespace: "shop", Since: 100})
	s.SetObject(w.digest(fixture.Object(fixture.Grant, "shop", "docs", "hosts: [shop.test], namespaces: [guest], paths: [/docs]")))
	return w
}

func (w *world) reachedBy(by Eviction, object *kinds.Object) []Intrusion {
	return slices.DeleteFunc(w.Intrusions(object, w.Audit(object).Violations), func(in Intrusion) bool { return w.Reach(by, &in, nil) != Reached })
}

// evict returns what is left of an object, which is the object itself if nothing can be done.
func (w *world) evict(t *testing.T, by Eviction, object *unstructured.Unstructured) *kinds.Remnant {
	digest, err := kinds.Reader{}.DigestWhole(kindOf(object), object)
	fixture.Must(t, err)
	digest.Created = 200
	var parts []kinds.Part
	for _, in := range w.reachedBy(by, digest) {
		if !in.Unclear {
			parts = append(parts, in.Part)
		}
	}
	if left := (kinds.Reader{}).Cut(object, digest, parts); left != nil {
		return left
	}
	return &kinds.Remnant{Object: object, Digest: digest}
}

var byShop = Eviction{"shop", sets.New("shop.test", "*.shop.test", "held.test")}

func TestWhatAnEvictionLeaves(t *testing.T) {
	const ingress, httpRoute, same, deleted = "networking.k8s.io/v1 Ingress", "gateway.networking.k8s.io/v1 HTTPRoute", "same", "deleted"
	rule := func(host string, paths ...string) string {
		for i := range paths {
			paths[i] = "{path: " + paths[i] + ", pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}"
		}
		return "{host: '" + host + "', http: {paths: [" + strings.Join(paths, ", ") + "]}}"
	}
	mine, on := rule("mine.test", "/"), fixture.OnEdge+", "
	const alias = "nginx.ingress.kubernetes.io/server-alias"
	for name, tc := range map[string]struct {
		namespace, ofType, spec, want string
		annotations, left             []string
	}{
		"a rule goes":                    {ofType: ingress, spec: "rules: [" + rule("shop.test", "/login") + ", " + mine + "]", want: "rules: [" + mine + "]"},
		"and its TLS hosts":              {ofType: ingress, spec: "rules: [" + mine + "], tls: [{hosts: [shop.test], secretName: a}, {hosts: [a.shop.test, mine.test]}]", want: "rules: [" + mine + "], tls: [{hosts: [mine.test]}]"},
		"with no other use, all does":    {ofType: ingress, spec: "rules: [" + rule("shop.test", "/login") + "], tls: [{hosts: [shop.test]}]", want: deleted},
		"a default backend is not left":  {ofType: ingress, spec: "rules: [" + rule("shop.test", "/") + "], defaultBackend: {}", want: deleted},
		"nor is another use deleted":     {ofType: ingress, spec: "rules: [" + rule("shop.test", "/") + "], tls: [{hosts: [mine.test]}], defaultBackend: {}", want: same},
		"a rule with no host stays":      {ofType: ingress, spec: "rules: [" + rule("shop.test", "/") + ", " + rule("", "/") + "]", want: "rules: [" + rule("", "/") + "]"},
		"a grantee keeps its path":       {namespace: "guest", ofType: ingress, spec: "rules: [" + rule("shop.test", "/docs", "/login") + "]", want: "rules: [" + rule("shop.test", "/docs") + "]"},
		"even with a priority":           {namespace: "guest", ofType: ingress, spec: "rules: [" + rule("shop.test", "/docs") + "]", annotations: []string{"traefik.ingress.kubernetes.io/router.priority", "9"}, want: same},
		"a path owner keeps its own":     {namespace: "blog", ofType: ingress, spec: "rules: [" + rule("shop.test", "/", "/blog/a") + "], tls: [{hosts: [shop.test]}]", want: "rules: [" + rule("shop.test", "/blog/a") + "], tls: [{hosts: [shop.test]}]"},
		"a permitted path stays":         {namespace: "login", ofType: ingress, spec: "rules: [" + rule("shop.test", "/auth", "/cart") + "]", want: "rules: [" + rule("shop.test", "/auth") + "]"},
		"another owner's path stays":     {ofType: ingress, spec: "rules: [" + rule("shop.test", "/blog/x", "/x") + "]", want: "rules: [" + rule("shop.test", "/blog/x") + "]"},
		"a carved-out name stays":        {ofType: ingress, spec: "rules: [" + rule("pay.shop.test", "/") + "]", want: same},
		"a covering wildcard stays":      {ofType: ingress, spec: "rules: [" + rule("*.test", "/") + "]", want: same},
		"the owner's wildcard goes":      {ofType: ingress, spec: "rules: [" + rule("*.a.shop.test", "/") + "]", want: deleted},
		"a held name goes":               {ofType: ingress, spec: "rules: [" + rule("held.test", "/") + "]", want: deleted},
		"an exempt namespace is spared":  {namespace: "exempt", ofType: ingress, spec: "rules: [" + rule("shop.test", "/") + "]", want: same},
		"and so is Edge":                 {namespace: "edge", ofType: ingress, spec: "rules: [" + mine + "], tls: [{hosts: [shop.test]}]", want: same},
		"an alias goes":                  {ofType: ingress, spec: "rules: [" + mine + "]", annotations: []string{alias, "b.test, Shop.Test.,c.test"}, left: []string{alias, "b.test,c.test"}, want: "rules: [" + mine + "]"},
		"a Service's last name goes":     {ofType: fixture.Service, annotations: []string{fixture.DNSKey, "shop.test", "note", "kept"}, left: []string{"note", "kept"}},
		"a list that widens stays":       {ofType: ingress, spec: "rules: [" + rule("shop.test", "/") + ", " + mine + "]", annotations: []string{"konghq.com/snis", "shop.test"}, left: []string{"konghq.com/snis", "shop.test"}, want: "rules: [" + mine + "]"},
		"a hostname goes":                {ofType: httpRoute, spec: on + "hostnames: [shop.test, mine.test]", want: on + "hostnames: [mine.test]"},
		"the last takes its route along": {ofType: httpRoute, spec: on + "hostnames: [shop.test]", want: deleted},
		"unless that has a record":       {ofType: httpRoute, spec: on + "hostnames: [shop.test]", annotations: []string{fixture.DNSKey, "mine.test"}, want: same},
		"a grantee keeps its match": {namespace: "guest", ofType: httpRoute, spec: on + "hostnames: [shop.test], rules: [{}, {matches: [{path: {value: /x}}, {path: {value: /docs}}]}]",
			want: on + "hostnames: [shop.test], rules: [{matches: [{path: {value: /docs}}]}]"},
		"which two hostnames share": {namespace: "guest", ofType: httpRoute, spec: on + "hostnames: [shop.test, mine.test], rules: [{}, {matches: [{path: {value: /docs}}]}]", want: same},
		"a Traefik route goes":      {ofType: fixture.IngressRoute, spec: "routes: [{match: 'Host(`shop.test`) && PathPrefix(`/login`)'}, {match: 'Host(`mine.test`)'}]", want: "routes: [{match: 'Host(`mine.test`)'}]"},
		"one side of a rule goes": {ofType: fixture.IngressRoute, spec: "routes: [{match: '(Host(`shop.test`) || Host(`mine.test`, `a.shop.test`)) && !Path(`/x`)'}], tls: {domains: [{main: shop.test, sans: [mine.test, a.shop.test]}]}",
			want: "routes: [{match: '(Host(`mine.test`)) && !Path(`/x`)'}], tls: {domains: [{main: mine.test, sans: []}]}"},
		"a grantee's unclear rule stays": {namespace: "guest", ofType: fixture.IngressRoute, spec: "routes: [{match: 'Host(`shop.test`) && Method(`GET`) && PathPrefix(`/docs`)'}]", want: same},
		"a TCP route goes":               {ofType: fixture.IngressRouteTCP, spec: "routes: [{match: 'HostSNI(`shop.test`)'}], tls: {passthrough: true}", want: deleted},
		"Istio's host goes": {ofType: fixture.VirtualService, spec: "gateways: [edge/g], hosts: [shop.test, mine.test], tls: [{match: [{sniHosts: [shop.test]}]}, {match: [{sniHosts: [shop.test, mine.test]}]}]",
			want: "gateways: [edge/g], hosts: [mine.test], tls: [{match: [{sniHosts: [mine.test]}]}]"},
		"with another owner's path": {ofType: fixture.VirtualService, spec: "gateways: [edge/g], hosts: [shop.test], http: [{}, {match: [{uri: {prefix: /blog/x}}]}]", want: deleted},
		"as a shared match does":    {ofType: httpRoute, spec: on + "hostnames: [shop.test, mine.test], rules: [{}, {matches: [{path: {value: /blog/x}}]}]", want: on + "hostnames: [mine.test], rules: [{}, {matches: [{path: {value: /blog/x}}]}]"},
		"a record goes":             {ofType: fixture.DNSEndpoint, spec: "endpoints: [{dnsName: _acme-challenge.shop.test, recordType: TXT}, {dnsName: mine.test}]", want: "endpoints: [{dnsName: mine.test}]"},
		"a Certificate is left":     {ofType: fixture.Certificate, spec: "dnsNames: [shop.test]", want: same},
		"and a field with a slip":   {ofType: httpRoute, spec: on + "hostnames: [shop.test, mine.test], rules: 1", want: same},
	} {
		t.Run(name, func(t *testing.T) {
			object := fixture.Object(tc.ofType, tc.namespace, "web", tc.spec, tc.annotations...)
			if tc.namespace == "" {
				object.SetNamespace("squatter")
			}
			want := map[string]*unstructured.Unstructured{same: object.DeepCopy(), deleted: nil}
			if _, known := want[tc.want]; !known {
				want[tc.want] = fixture.Object(tc.ofType, object.GetNamespace(), "web", tc.want, tc.left...)
			}
			if diff := cmp.Diff(want[tc.want], contested(t).evict(t, byShop, object).Object); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestWhatIsOutOfReach(t *testing.T) {
	w := contested(t)
	old, young := w.digest(fixture.Route("a", "old", "held.test")), w.digest(fixture.Route("b", "young", "held.test"))
	old.Created = 99
	exemption, errs := policy.CompileExemption(&v1alpha1.DomainExemption{Spec: v1alpha1.DomainExemptionSpec{Namespaces: []string{"c"}, Reason: "test", Expires: metav1.Now()}})
	fixture.Must(t, errs.ToAggregate())
	for _, object := range []*kinds.Object{old, young, w.digest(fixture.Route("c", "exempt", "shop.test")), w.digest(fixture.Route("d", "elsewhere", "pay.shop.test"))} {
		w.SetObject(object)
	}
	if got := w.Forecast(byShop, []*policy.Exemption{exemption}); got[Reached] != 1 || got[OutOfReach] != 2 || len(w.reachedBy(byShop, young)) != 1 {
		t.Errorf("it %s", got)
	}
	if got := w.reachedBy(Eviction{"blog", sets.New("shop.test")}, w.digest(fixture.Ingress("a", "web", fixture.Path("shop.test", "/"), fixture.Path("shop.test", "/blog/x")))); len(got) != 1 || got[0].Where() != "/blog/x" {
		t.Errorf("a path owner reaches %v", got)
	}
}

func TestAnEvictionIsJudged(t *testing.T) {
	for asked, want := range map[string]string{
		`shop [shop.test, "*.shop.test", a.shop.test, held.test, "db.shop.svc"]`: "",
		"blog [shop.test]":     "",
		"guest [shop.test]":    "HostNotOwned",
		"login [shop.test]":    "HostNotOwned",
		"edge [shop.test]":     "HostNotOwned",
		"shop [pay.shop.test]": "HostNotOwned",
		"shop [free.test]":     "HostNotOwned",
		"blog [held.test]":     "HostClaimed",
		`shop ["*.test"]`:      "WildcardNotOwned",
		`shop ["*.pool.test"]`: "WildcardNotOwned",
		"shop [Shop.test]":     "ObjectUnreadable",
	} {
		w := contested(t)
		namespace, listed, _ := strings.Cut(asked, " ")
		if v := w.write(fixture.Object(fixture.Eviction, namespace, "mine", "hosts: "+listed), nil); summarize(v) != want || v.Plan != nil {
			t.Errorf("%s: got %v, want %q", asked, v.Violations, want)
		}
	}
	w := contested(t)
	for i := range maxEvictions + 1 {
		if got := summarize(w.write(fixture.Object(fixture.Eviction, "shop", fmt.Sprint("e", i), "hosts: [shop.test]"), nil)); (got == "TooManyEvictions") != (i == maxEvictions) {
			t.Errorf("eviction %d gets %q", i, got)
		}
	}
}

func TestAnOwnerLearnsWhatAndNotWho(t *testing.T) {
	w := contested(t)
	w.SetObject(w.digest(fixture.Ingress("squatter", "secret", fixture.Path("shop.test", "/log\x1bin"), fixture.Path("shop.test", "/blog/"), fixture.Hosts("a.shop.test"))))
	w.SetObject(w.digest(fixture.Ingress("guest", "docs", fixture.Path("shop.test", "/docs/"))))
	for namespace, want := range map[string]string{"shop": "[{shop.test /log?in networking.k8s.io Ingress}]", "blog": "[{shop.test /blog/ networking.k8s.io Ingress}]", "guest": "[]"} {
		if got := fmt.Sprint(w.IntrudersOn(&Request{Namespace: namespace, Footprint: w.digest(fixture.Route(namespace, "web", "shop.test")).Footprint()})); got != want {
			t.Errorf("%s learns %s", namespace, got)
		}
	}
}

func TestTheUsersOfAnothersNameHideNoIntruder(t *testing.T) {
	w := contested(t)
	for i := range maxSuspects {
		w.SetObject(w.digest(fixture.Ingress("shop", fmt.Sprint("page", i), fixture.Hosts("a.shop.test"))))
	}
	w.SetObject(w.digest(fixture.Ingress("squatter", "pay", fixture.Hosts("pay.shop.test"))))
	written := w.digest(fixture.Route("pay", "web", "a.shop.test", "pay.shop.test"))
	if got := w.IntrudersOn(&Request{Namespace: "pay", Footprint: written.Footprint()}); len(got) != 1 || got[0].Host != "pay.shop.test" {
		t.Errorf("got %v", got)
	}
}

// intruder returns an object of any kind that can be edited.
func intruder(random *rand.Rand) *unstructured.Unstructured {
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	host := func() string {
		return pick("shop.test", "shop.test", "a.shop.test", "pay.shop.test", "held.test", "mine.test", "*.shop.test", "*.test")
	}
	path := func() string { return pick("/", "/login", "/docs/", "/blog/", "/auth/") }
	some := func(item func() string) string {
		items := make([]string, 1+random.IntN(3))
		for i := range items {
			items[i] = item()
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	quoted := func() string { return "'" + host() + "'" }
	var match func() string
	match = func() string {
		if random.IntN(3) > 0 {
			return "Host(`" + host() + "`)" + pick("", " && PathPrefix(`"+path()+"`)")
		}
		return pick("", "", "!") + "(" + match() + pick(" || ", " && ") + match() + ")"
	}
	ofType, spec := fixture.Service, ""
	switch random.IntN(6) {
	case 0:
		ofType, spec = "networking.k8s.io/v1 Ingress", pick("", "defaultBackend: {}, ")+pick("", "tls: "+some(func() string { return "{hosts: " + some(quoted) + "}" })+", ")+"rules: "+some(func() string {
			return "{host: " + quoted() + ", http: {paths: " + some(func() string { return "{pathType: Prefix, path: " + path() + "}" }) + "}}"
		})
	case 1:
		ofType, spec = "gateway.networking.k8s.io/v1 HTTPRoute", fixture.OnEdge+", hostnames: "+some(quoted)+", rules: "+some(func() string {
			return "{matches: " + some(func() string { return "{path: {value: " + path() + "}}" }) + "}"
		})
	case 2:
		ofType, spec = fixture.IngressRoute, "routes: "+some(func() string { return "{match: '" + match() + "'}" })+pick("", ", tls: {domains: [{main: "+quoted()+", sans: "+some(quoted)+"}]}")
	case 3:
		ofType, spec = fixture.VirtualService, pick("", "gateways: [edge/g], ")+"hosts: "+some(quoted)+pick("", ", tls: [{match: [{sniHosts: "+some(quoted)+"}]}]", ", http: [{match: [{uri: {prefix: "+path()+"}}]}]")
	case 4:
		ofType, spec = fixture.DNSEndpoint, "endpoints: "+some(func() string { return "{dnsName: " + quoted() + "}" })
	}
	var annotations []string
	if random.IntN(3) == 0 || ofType == fixture.Service {
		annotations = []string{fixture.DNSKey, host() + pick("", ","+host())}
	}
	return fixture.Object(ofType, pick("squatter", "squatter", "guest", "blog", "login", "pay", "edge"), "web", spec, annotations...)
}

// TestAnEvictionOnlyTakesAway holds that an object is left with no use that it lacked, and with each host that is not evicted.
func TestAnEvictionOnlyTakesAway(t *testing.T) {
	w, outcomes := contested(t), map[string]int{}
	partsOf := func(object *kinds.Object) sets.Set[string] {
		parts := sets.New[string]()
		for _, use := range object.Uses {
			for _, p := range kinds.PathsOf(use, object.Scope()) {
				if parts.Insert(fmt.Sprint(use.Kind, use.Value)); use.Place().HasPaths && len(p.Value) > 1 {
					parts.Insert(fmt.Sprint(use.Kind, use.Value, p.Value))
				}
			}
		}
		return parts
	}
	for seed := range uint64(2000) {
		object := intruder(rand.New(rand.NewPCG(seed, 0)))
		before, left := w.evict(t, Eviction{}, object).Digest, w.evict(t, byShop, object)
		reached, kept := w.reachedBy(byShop, before), partsOf(left.Digest)
		if gained := kept.Difference(partsOf(before)); gained.Len() > 0 {
			t.Fatalf("seed %d: %v has gained %v", seed, object, gained)
		}
		for _, use := range before.Uses {
			evicted := slices.ContainsFunc(reached, func(in Intrusion) bool { return in.Use.Value == use.Value })
			// A rule of Traefik's can name a host that it never matches, beside the evicted one.
			if use.IsHost() && !evicted && !kept.Has(fmt.Sprint(use.Kind, use.Value)) && (use.Key() != "spec.routes[].match" || !strings.Contains(fmt.Sprint(object), "&&")) {
				t.Fatalf("seed %d: %v has lost %s", seed, object, use.Value)
			}
		}
		// Otherwise the plugin would refuse the edit for any violation that is left.
		if kind := before.Kind; left.Object != nil && !kind.Typed() && (kinds.Reader{}).Read(kind, left.Object, object).Widens {
			t.Fatalf("seed %d: %v widens %v", seed, left.Object, object)
		}
		left.Digest.Created = before.Created
		switch remaining := w.reachedBy(byShop, left.Digest); {
		case len(reached) == 0 && left.Object != object:
			t.Fatalf("seed %d: %v is no intruder, and was changed", seed, object)
		case len(reached) == 0:
		case left.Object == nil:
			outcomes["deleted"]++
		case len(remaining) == 0:
			outcomes["edited"]++
			if slices.ContainsFunc(left.Digest.Uses, func(use hosts.Use) bool { return use.Value == "a.shop.test" && object.GetNamespace() != "edge" }) {
				t.Fatalf("seed %d: %v keeps an evicted name", seed, left.Object)
			}
		default:
			outcomes["left to an administrator"]++
		}
	}
	if t.Log(outcomes); outcomes["deleted"] < 100 || outcomes["edited"] < 2*outcomes["left to an administrator"] {
		t.Error("too few were evicted")
	}
}
