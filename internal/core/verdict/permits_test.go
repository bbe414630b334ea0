package verdict

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/fixture"
)

const (
	nginxSnippet = "nginx.ingress.kubernetes.io/configuration-snippet"
	challenge    = "/.well-known/acme-challenge/token-of-full-length-1234"
)

var (
	prioritized = fixture.Annotation("traefik.ingress.kubernetes.io/router.priority", "1000")
	asCanary    = fixture.Annotation("nginx.ingress.kubernetes.io/canary", "true")
)

// site is a cluster in memory.
type site struct {
	testing.TB
	*Snapshot
	*Evaluator
	stored int
}

func newSite(t testing.TB, policies ...string) *site {
	cfg, err := config.Load(strings.NewReader(""))
	fixture.Must(t, err)
	s := &site{TB: t, Snapshot: NewSnapshot()}
	s.Evaluator = New(cfg, policy.NewIndex(cfg.UnlistedHosts, nil), s.State())
	for i, spec := range policies {
		s.apply(fixture.Policy(fmt.Sprint("p", i), spec))
	}
	return s
}

func (s *site) apply(p *v1alpha1.DomainPolicy) {
	s.Helper()
	compiled, err := policy.Compile(p)
	fixture.Must(s, err)
	s.index.Set(compiled)
}

func kindFor(object kinds.APIObject) *kinds.Kind {
	custom, isCustom := object.(*unstructured.Unstructured)
	if !isCustom {
		return kinds.Ingress()
	}
	return kinds.All()[slices.IndexFunc(kinds.All(), func(kind *kinds.Kind) bool { return kind.GroupKind() == custom.GroupVersionKind().GroupKind() })]
}

// store puts objects in without admission, each younger than the last.
func (s *site) store(objects ...kinds.APIObject) *site {
	for _, object := range objects {
		digest := kinds.Reader{}.Digest(kindFor(object), object)
		s.stored++
		digest.Name, digest.Created = fmt.Sprint("o", s.stored), int64(s.stored)
		s.AddNamespace(digest.Namespace, nil)
		s.SetObject(digest)
	}
	return s
}

func (s *site) try(object kinds.APIObject) Verdict {
	return s.Evaluate(&Request{Kind: kindFor(object), Namespace: object.GetNamespace(), Footprint: kinds.Reader{}.Read(kindFor(object), object, nil)})
}

// attempt is a create, and the reasons that it must be refused for.
type attempt struct {
	object kinds.APIObject
	want   string
}

func (s *site) expect(attempts map[string]attempt) {
	s.Helper()
	for name, a := range attempts {
		var reasons []string
		for _, v := range s.try(a.object).Violations {
			reasons = append(reasons, string(v.Reason))
		}
		if got := strings.Join(reasons, " "); got != a.want {
			s.Errorf("%s: got %q, want %q", name, got, a.want)
		}
	}
}

func ing(namespace string, parts ...fixture.Part) *networkingv1.Ingress {
	return fixture.Ingress(namespace, "web", parts...)
}

func obj(ofType, namespace, spec string) *unstructured.Unstructured {
	return fixture.Object(ofType, namespace, "web", spec)
}

func inClass(name string) fixture.Part {
	return func(ing *networkingv1.Ingress) { ing.Spec.IngressClassName = &name }
}

func typed(pathType networkingv1.PathType) fixture.Part {
	return func(ing *networkingv1.Ingress) { ing.Spec.Rules[0].HTTP.Paths[0].PathType = &pathType }
}

var prefixed = typed(networkingv1.PathTypePrefix)

func at(namespace, host, path string, parts ...fixture.Part) *networkingv1.Ingress {
	return ing(namespace, fixture.Path(host, path), prefixed, fixture.All(parts...))
}

func withChallenge(ing *networkingv1.Ingress) *networkingv1.Ingress {
	http := ing.Spec.Rules[0].HTTP
	http.Paths = append(http.Paths, networkingv1.HTTPIngressPath{Path: challenge})
	return ing
}

func rule(namespace, match, more string) *unstructured.Unstructured {
	return obj(fixture.IngressRoute, namespace, fmt.Sprintf("routes: [{match: %q, %s}]", match, more))
}

func record(namespace, name, recordType string) *unstructured.Unstructured {
	return obj(fixture.DNSEndpoint, namespace, fmt.Sprintf("endpoints: [{dnsName: %q, recordType: %s}]", name, recordType))
}

func TestAPermitAllowsOneUse(t *testing.T) {
	const notOwned, catchAll = "HostNotOwned", "CatchAllForbidden"
	tcp := func(port int) kinds.APIObject {
		return fixture.GatewayAPI("Gateway", "b", "db", fmt.Sprintf("listeners: [{protocol: TCP, port: %d}]", port))
	}
	sni := func(entryPoints string) kinds.APIObject {
		return obj(fixture.IngressRouteTCP, "b", "entryPoints: ["+entryPoints+"], routes: [{match: 'HostSNI(`*`)'}]")
	}
	notebook := func(prefix string) kinds.APIObject {
		return obj(fixture.VirtualService, "b", "hosts: ['*'], gateways: [k/g], http: [{match: [{uri: {prefix: "+prefix+"}}]}]")
	}
	for permit, attempts := range map[string]map[string]attempt{
		`use: Certificate, host: "*.x.test"`: {
			"its certificate":       {obj(fixture.Certificate, "b", `dnsNames: ["*.x.test"]`), ""},
			"its request":           {obj(fixture.CertificateRequest, "b", fixture.CSR(nil, "*.x.test")), ""},
			"under spec.tls":        {ing("b", fixture.TLS("*.x.test")), ""},
			"its challenge":         {record("b", "_acme-challenge.x.test", "TXT"), ""},
			"a delegated challenge": {record("b", "_acme-challenge.x.test", "CNAME"), notOwned},
			"another record":        {record("b", "_dmarc.x.test", "TXT"), notOwned},
			"a name below":          {obj(fixture.Certificate, "b", "dnsNames: [p.x.test]"), notOwned},
			"the parent":            {obj(fixture.Certificate, "b", "dnsNames: [x.test]"), notOwned},
			"a solver below":        {at("b", "p.x.test", challenge), notOwned},
			"its route":             {at("b", "*.x.test", "/"), "WildcardNotOwned"},
			"another namespace":     {ing("c", fixture.TLS("*.x.test")), "WildcardNotOwned"},
			"no loan":               {obj(fixture.Grant, "b", "hosts: [x.test], namespaces: [c]"), notOwned},
		},
		"use: Certificate, host: x.test, kind: Certificate": {
			"its solver":             {at("b", "x.test", challenge), ""},
			"a solver with settings": {at("b", "x.test", challenge, fixture.Annotation("nginx.ingress.kubernetes.io/app-root", "/x")), notOwned},
			"one with a priority":    {at("b", "x.test", challenge, prioritized), ""},
			"no other path":          {withChallenge(at("b", "x.test", "/blog")), notOwned},
			"another kind":           {ing("b", fixture.TLS("x.test")), notOwned},
		},
		"use: Certificate, host: x.test, kind: Ingress": {
			"its kind":  {ing("b", fixture.TLS("x.test")), ""},
			"no solver": {at("b", "x.test", challenge), notOwned},
		},
		"use: Route, host: x.test, path: /blog": {
			"its path":           {at("b", "x.test", "/blog"), ""},
			"below it":           {at("b", "x.test", "/blog/x", asCanary), ""},
			"in another kind":    {rule("b", "Host(`x.test`) && PathPrefix(`/blog`)", ""), ""},
			"with a challenge":   {withChallenge(at("b", "x.test", "/blog")), notOwned},
			"a rule's priority":  {rule("b", "Host(`x.test`) && PathPrefix(`/blog`)", "priority: 9"), notOwned},
			"a longer name":      {at("b", "x.test", "/blogger"), notOwned},
			"as text":            {at("b", "x.test", "/blog", typed(networkingv1.PathTypeImplementationSpecific)), notOwned},
			"another case":       {at("b", "x.test", "/Blog"), notOwned},
			"a way out":          {at("b", "x.test", "/blog/../pay"), notOwned},
			"with a priority":    {at("b", "x.test", "/blog", prioritized), notOwned},
			"beside another":     {at("b", "x.test", "/blog", fixture.Path("x.test", "/")), notOwned},
			"as an alias":        {at("b", "b.test", "/blog", fixture.Annotation("nginx.ingress.kubernetes.io/server-alias", "x.test")), notOwned},
			"an unreadable rule": {rule("b", "Host(`x.test`) && (PathPrefix(`/blog`) || Path(`/pay`))", ""), notOwned},
			"its certificate":    {ing("b", fixture.TLS("x.test")), notOwned},
			"its record":         {record("b", "x.test", "A"), notOwned},
		},
		"use: Route, below: x.test, path: /login": {
			"any depth":  {at("b", "p.q.x.test", "/login"), ""},
			"the domain": {at("b", "x.test", "/login"), notOwned},
			"a wildcard": {at("b", "*.p.x.test", "/login"), "WildcardNotOwned"},
		},
		`use: Route, host: x.test, entrances: ["class:in"]`: {
			"its class": {at("b", "x.test", "/", inClass("in"), prioritized), ""},
			"another":   {at("b", "x.test", "/", inClass("out")), notOwned},
			"none":      {at("b", "x.test", "/"), notOwned},
		},
		"use: DefaultBackend, host: b.test": {
			"beside its rule": {at("b", "b.test", "/", fixture.DefaultBackend), ""},
			"and another":     {at("b", "b.test", "/", fixture.Path("c.test", "/"), fixture.DefaultBackend), "DefaultBackendForbidden"},
			"alone":           {ing("b", fixture.DefaultBackend), catchAll},
		},
		"use: CatchAll, port: 5432": {
			"its port":        {tcp(5432), ""},
			"in Kong":         {obj("configuration.konghq.com/v1beta1 TCPIngress", "b", "rules: [{port: 5432}]"), ""},
			"in Istio":        {obj(fixture.IstioGateway, "b", "servers: [{port: {number: 5432, protocol: TCP}}]"), ""},
			"another":         {tcp(443), catchAll},
			"a hostless rule": {at("b", "", "/"), catchAll},
		},
		"use: CatchAll, entryPoint: db": {
			"its entry point": {sni("db"), ""},
			"one more":        {sni("db, web"), catchAll},
			"all":             {sni(""), catchAll},
		},
		`use: CatchAll, path: "/notebook/{namespace}"`: {
			"its own":   {notebook("/notebook/b/lab/"), ""},
			"another's": {notebook("/notebook/c/lab/"), catchAll},
		},
		fmt.Sprintf("use: RawConfig, key: %s, sha256: '%x'", nginxSnippet, sha256.Sum256([]byte("gzip on;"))): {
			"its text":    {ing("b", fixture.Annotation(nginxSnippet, "gzip on;")), ""},
			"another":     {ing("b", fixture.Annotation(nginxSnippet, "gzip off;")), "RawConfigForbidden"},
			"another key": {ing("b", fixture.Annotation("nginx.ingress.kubernetes.io/server-snippet", "gzip on;")), "RawConfigForbidden"},
		},
	} {
		t.Run(permit, func(t *testing.T) {
			newSite(t, `hosts: [x.test, "*.x.test"], namespaces: [a]`, "namespaces: [b], permits: [{"+permit+"}]").expect(attempts)
		})
	}
}

// A login service has one path on every tenant's host.
func TestAPermitHoldsNoName(t *testing.T) {
	const host = "shop.apps.test"
	s := newSite(t, "namespaces: [login], permits: [{use: Route, below: apps.test, path: /outpost}]")
	if v := s.try(at("login", host, "/outpost")); v.Refused() || v.Plan != nil {
		t.Errorf("got %v and the plan %v", v.Violations, v.Plan)
	}
	s.store(at("login", host, "/outpost")).expect(map[string]attempt{"the tenant comes second": {at("shop", host, "/"), ""}})
	if rules := s.FirstCome(); s.Holder(host).Basis != Free || rules.InUse("login", host) {
		t.Errorf("it is held by %+v", s.Holder(host))
	}
	// An update that leaves the permit must take the claim, although the stored object has the name.
	before, after := at("login", host, "/outpost"), at("login", host, "/")
	v := s.Evaluate(&Request{Kind: kinds.Ingress(), Namespace: "login", Footprint: kinds.Reader{}.Read(kinds.Ingress(), after, before)})
	if v.Plan == nil || !v.Plan.Names[0].Added {
		t.Errorf("got the plan %+v", v.Plan)
	}
}

func TestARehearsedPermitAllowsNothing(t *testing.T) {
	newSite(t, "namespaces: [b], enforcement: Warn, permits: [{use: CatchAll}]").expect(map[string]attempt{"a catch-all": {at("b", "", "/"), "CatchAllForbidden"}})
}

func TestAWildcardGrantLendsWhatItsGranterMayUse(t *testing.T) {
	s := newSite(t, `hosts: ["*.shop.test"], namespaces: [a]`, "hosts: [pay.shop.test], namespaces: [pay]")
	loan := func(namespace, host string) kinds.APIObject {
		return obj(fixture.Grant, namespace, fmt.Sprintf("hosts: [%q], namespaces: [b]", host))
	}
	s.store(loan("a", "*.shop.test"), loan("a", "*.free.test"), loan("c", "*.test"), at("a", "mine.free.test", "/"), at("d", "other.free.test", "/")).expect(map[string]attempt{
		"with a name carved out": {loan("a", "*.shop.test"), ""},
		"before its policy":      {loan("a", "*.later.test"), ""},
		"a name below":           {at("b", "x.shop.test", "/"), ""},
		"the carved name":        {at("b", "pay.shop.test", "/"), "HostNotOwned"},
		"the wildcard":           {at("b", "*.shop.test", "/"), "WildcardNotOwned"},
		"a name that it holds":   {at("b", "mine.free.test", "/"), ""},
		"one that it does not":   {at("b", "other.free.test", "/"), "HostClaimed"},
		"and it holds none":      {at("d", "new.free.test", "/"), ""},
	})
}
