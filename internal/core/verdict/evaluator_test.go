package verdict

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/fixture"
)

// world has the namespace a, which owns a.test; edge, which has the Edge privilege; and
// own, which has OwnGateway. GRPCRoutes are in Warn.
type world struct {
	*Snapshot
	*Evaluator
	age int64
}

func newWorld(t *testing.T) *world {
	cfg, err := config.Load(strings.NewReader(`{otherKinds: Deny, exemptNamespaces: [exempt], claims: {maxPerNamespace: 1200},
		kinds: [{resource: grpcroutes.gateway.networking.k8s.io, enforcement: Warn}],
		policies: [{metadata: {name: a}, spec: {hosts: [a.test], namespaces: [a]}},
			{metadata: {name: edge}, spec: {namespaces: [edge], privileges: [Edge]}},
			{metadata: {name: own}, spec: {namespaces: [own], privileges: [OwnGateway]}}]}`))
	fixture.Must(t, err)
	s := NewSnapshot()
	return &world{Snapshot: s, Evaluator: New(cfg, policy.NewIndex(cfg.UnlistedHosts, cfg.Policies), s.State())}
}

func kindOf(object kinds.APIObject) *kinds.Kind {
	of := object.GetObjectKind().GroupVersionKind()
	return kinds.All()[slices.IndexFunc(kinds.All(), func(kind *kinds.Kind) bool { return kind.Name() == of.Kind && kind.Resource().Group == of.Group })]
}

// digest makes each object newer than the last.
func (w *world) digest(object kinds.APIObject) *kinds.Object {
	digest := kinds.Reader{}.Digest(kindOf(object), object)
	w.age++
	digest.Created = w.age
	return digest
}

func (w *world) write(object kinds.APIObject, stored runtime.Object) Verdict {
	kind := kindOf(object)
	v := w.Evaluate(&Request{Kind: kind, Namespace: object.GetNamespace(), Footprint: kinds.Reader{}.Read(kind, object, stored)})
	if !v.Refused() {
		w.Store(w.digest(object), &v)
	}
	return v
}

func summarize(v Verdict) string {
	var reasons []string
	for _, violation := range v.Violations {
		reasons = append(reasons, string(violation.Reason))
	}
	if len(reasons) > 0 && !v.Refused() {
		return "warned " + strings.Join(reasons, " ")
	}
	return strings.Join(reasons, " ")
}

func grpc(namespace, host string) *unstructured.Unstructured {
	return fixture.GatewayAPI("GRPCRoute", namespace, "web", fmt.Sprintf("%s, hostnames: [%q]", fixture.OnEdge, host))
}

func solver(namespace, host string) *unstructured.Unstructured {
	return fixture.GatewayAPI("HTTPRoute", namespace, "solver", fixture.OnEdge+", hostnames: ["+host+
		"], rules: [{matches: [{path: {type: Exact, value: /.well-known/acme-challenge/token}}]}]")
}

func entry(namespace, host string) *unstructured.Unstructured {
	return fixture.Object(fixture.ServiceEntry, namespace, "web-"+host, fmt.Sprintf("hosts: [%q]", host))
}

func certificate(namespace, host string) *unstructured.Unstructured {
	return fixture.Object(fixture.Certificate, namespace, "web", fmt.Sprintf("dnsNames: [%q]", host))
}

func TestVerdicts(t *testing.T) {
	type objects = []kinds.APIObject
	const x = "x.free.test"
	ingress := func(namespace string, parts ...fixture.Part) kinds.APIObject {
		return fixture.Ingress(namespace, "web", parts...)
	}
	for name, tc := range map[string]struct {
		stored        objects // Oldest first, with no claims.
		written       kinds.APIObject
		want, claimed string
	}{
		"a route obeys the policies":      {written: fixture.Route("b", "web", "a.test"), want: "HostNotOwned"},
		"so does a listener":              {written: fixture.Gateway("b", "web", "a.test", "*.free.test"), want: "HostNotOwned WildcardUnlisted"},
		"a route takes a free name":       {written: fixture.Route("b", "web", x), claimed: "b"},
		"so does a listener too":          {written: fixture.Gateway("b", "web", x), claimed: "b"},
		"but not if it is refused":        {written: fixture.Route("b", "web", x, "a.test"), want: "HostNotOwned"},
		"an Ingress holds against routes": {stored: objects{ingress("a", fixture.Hosts(x))}, written: fixture.Route("b", "web", x), want: "HostClaimed"},
		"and a route against Ingresses":   {stored: objects{fixture.Route("a", "web", x)}, written: ingress("b", fixture.Hosts(x)), want: "HostClaimed"},
		"one namespace may have both":     {stored: objects{fixture.Route("a", "web", x)}, written: ingress("a", fixture.Hosts(x)), claimed: "a"},

		"a route outranks an older listener":     {stored: objects{fixture.Gateway("a", "web", x), fixture.Route("b", "old", x)}, written: fixture.Route("b", "web", x), claimed: "b"},
		"and an older solver":                    {stored: objects{solver("a", x), fixture.Route("b", "old", x)}, written: fixture.Route("b", "web", x), claimed: "b"},
		"and an older Ingress's TLS host":        {stored: objects{ingress("a", fixture.TLS(x)), fixture.Route("b", "old", x)}, written: fixture.Route("b", "web", x), claimed: "b"},
		"with no route, a listener holds":        {stored: objects{fixture.Gateway("a", "web", x)}, written: fixture.Route("b", "web", x), want: "HostClaimed"},
		"but not its wildcard":                   {stored: objects{fixture.Gateway("a", "web", "*.free.test")}, written: fixture.Route("b", "web", x), claimed: "b"},
		"a kind in Warn is only warned":          {written: grpc("b", "a.test"), want: "warned HostNotOwned"},
		"also of a held name":                    {stored: objects{fixture.Route("a", "web", x)}, written: grpc("b", x), want: "warned HostClaimed"},
		"it takes no claim":                      {written: grpc("b", x)},
		"and holds no name":                      {stored: objects{grpc("a", x), grpc("c", "*.free.test")}, written: fixture.Route("b", "web", x), claimed: "b"},
		"an exempt route takes what is free":     {written: fixture.Route("exempt", "web", x, "a.test"), claimed: "exempt"},
		"an unreadable route is refused":         {written: fixture.Route("a", "web", "A.test"), want: "ObjectUnreadable"},
		"no privilege makes it readable":         {written: fixture.Gateway("edge", "web", "A.test"), want: "ObjectUnreadable"},
		"Edge passes any listener":               {written: fixture.Gateway("edge", "web", "a.test", "*.test", x)},
		"and a solver":                           {written: solver("edge", "a.test")},
		"and certificates and DNS names":         {written: ingress("edge", fixture.Path("a.test", "/.well-known/acme-challenge/token-of-full-length-1234"), fixture.TLS("a.test", x), fixture.Annotation("external-dns.kubernetes.io/hostname", "a.test"))},
		"but no other route":                     {written: fixture.Route("edge", "web", "a.test"), want: "HostNotOwned"},
		"nor an alias":                           {written: ingress("edge", fixture.TLS("a.test"), fixture.Annotation("konghq.com/host-aliases", "a.test")), want: "HostNotOwned"},
		"nor a catch-all":                        {written: fixture.Route("edge", "web"), want: "CatchAllForbidden"},
		"without it, a solver is a route":        {written: solver("b", "a.test"), want: "HostNotOwned"},
		"what Edge passes holds nothing":         {stored: objects{fixture.Gateway("edge", "web", x, "*.free.test"), solver("edge", x), ingress("edge", fixture.TLS(x))}, written: fixture.Route("b", "web", x), claimed: "b"},
		"its namespace's routes still do":        {stored: objects{ingress("edge", fixture.Hosts(x), fixture.TLS(x))}, written: fixture.Route("b", "web", x), want: "HostClaimed"},
		"OwnGateway allows a route at home":      {written: fixture.GatewayAPI("HTTPRoute", "own", "web", "parentRefs: [{name: mine}]")},
		"and a TCP listener":                     {written: fixture.GatewayAPI("Gateway", "own", "web", "listeners: [{protocol: TCP}]")},
		"but nothing on a shared Gateway":        {written: fixture.Route("own", "web"), want: "CatchAllForbidden"},
		"nor a hostless Ingress":                 {written: ingress("own", fixture.Hosts("")), want: "CatchAllForbidden"},
		"a mention of another's name is refused": {written: entry("b", "a.test"), want: "HostNotOwned"},
		"so is one of a held name":               {stored: objects{fixture.Route("a", "web", x)}, written: entry("b", x), want: "HostClaimed"},
		"and a wildcard over another's pattern":  {written: entry("b", "*.test"), want: "WildcardOverlaps"},
		"any other wildcard passes":              {written: entry("b", "*.free.test")},
		"a mention takes no claim":               {written: entry("b", x)},
		"nor does it hold one":                   {stored: objects{entry("a", x), entry("a", "*.free.test")}, written: fixture.Route("b", "web", x), claimed: "b"},
		"Edge passes no mention in a mesh":       {written: entry("edge", "a.test"), want: "HostNotOwned"},
		"a certificate takes a free name":        {written: certificate("b", x), claimed: "b"},
		"a route outranks an older one":          {stored: objects{certificate("a", x), fixture.Route("b", "old", x)}, written: fixture.Route("b", "web", x), claimed: "b"},
		"without it, home is no safer a place":   {written: fixture.GatewayAPI("HTTPRoute", "b", "web", "parentRefs: [{name: mine}]"), want: "CatchAllForbidden"},
	} {
		w := newWorld(t)
		for _, object := range tc.stored {
			w.SetObject(w.digest(object))
		}
		if got := summarize(w.write(tc.written, nil)); got != tc.want || w.claims[x] != tc.claimed {
			t.Errorf("%s: got %q and a claim for %q, want %q and %q", name, got, w.claims[x], tc.want, tc.claimed)
		}
	}
}

func TestANameThatEdgePassedIsClaimedOnceItIsRouted(t *testing.T) {
	w, stored := newWorld(t), fixture.Ingress("edge", "web", fixture.TLS("x.test"))
	w.write(stored, nil)
	if w.write(fixture.With(stored, fixture.Hosts("x.test")), stored); w.claims["x.test"] != "edge" {
		t.Errorf("the claims are %v", w.claims)
	}
}

func TestAnAuditHasNoLimitOnNamesAndHidesNoConflict(t *testing.T) {
	w, names := newWorld(t), make([]string, 1500)
	for i := range names {
		names[i] = fmt.Sprintf("h%d.test", i)
	}
	w.SetObject(w.digest(fixture.Ingress("a", "old", fixture.Hosts("h1400.test"))))
	large := fixture.Ingress("b", "web", fixture.Hosts(names...))
	if got := summarize(w.write(large, nil)); got != "TooManyNewClaims" {
		t.Errorf("a create gets %q", got)
	}
	if got := summarize(w.Audit(w.digest(large))); got != "HostClaimed" {
		t.Errorf("an audit gets %q", got)
	}
}

func TestRefusalsSayWhatWouldCureThem(t *testing.T) {
	const edge = "needs the Edge privilege"
	for name, tc := range map[string]struct {
		object     kinds.APIObject
		says, omit string
	}{
		"a listener":       {fixture.Gateway("b", "web", "*.free.test"), edge, "hostnames"},
		"a solver":         {solver("b", "a.test"), edge, "CatchAll"},
		"a route":          {fixture.Route("b", "web", "a.test"), "use a host of your own", edge},
		"a hostless route": {fixture.Route("b", "web"), "add hostnames, or ask a cluster administrator for the CatchAll privilege", "OwnGateway"},
		"one at home":      {fixture.GatewayAPI("HTTPRoute", "b", "web", "parentRefs: [{name: mine}]"), "or for OwnGateway", edge},
		"a wrong type": {fixture.GatewayAPI("HTTPRoute", "b", "web", "hostnames: a.test"),
			"spec.hostnames: ObjectUnreadable: cannot be read as part of this route, so its hosts are unknown; it has a value of type string where a list belongs", edge},
		"a tenant's text": {fixture.Route("b", "web", "a\x1b[2J\n"), `"a\x1b[2J\n" cannot be read`, "\x1b"},
	} {
		if got := newWorld(t).write(tc.object, nil).Violations[0].String(); !strings.Contains(got, tc.says) || strings.Contains(got, tc.omit) {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestAnUnverifiedClaimIsAViolationWhileThereIsAVerifier(t *testing.T) {
	w := newWorld(t)
	stored := w.digest(fixture.Ingress("b", "web", fixture.Hosts("x.test")))
	w.SetClaim("x.test", "b")
	w.MarkUnverified("x.test")
	for verifier, want := range map[*config.Verifier]string{nil: "", {}: "HostNotVerified"} {
		if w.config.Claims.Verifier = verifier; summarize(w.Audit(stored)) != want {
			t.Errorf("got %q, want %q", summarize(w.Audit(stored)), want)
		}
	}
}

func TestAMentionNeedsNoListingAndNoRoom(t *testing.T) {
	w := newWorld(t)
	*w.config.Claims.MaxPerNamespace = 0
	if got := summarize(w.write(entry("b", "x.test"), nil)); got != "" {
		t.Errorf("at the quota: got %s", got)
	}
	w.index = policy.NewIndex(policy.UnlistedDeny, w.config.Policies)
	if got := summarize(w.write(entry("b", "x.test"), nil)) + summarize(w.write(certificate("b", "*.db.b.svc"), nil)); got != "" {
		t.Errorf("with unlisted hosts denied: got %s", got)
	}
}

func TestANameThatWasMentionedIsClaimedOnceItIsRouted(t *testing.T) {
	w, stored := newWorld(t), fixture.Object(fixture.VirtualService, "b", "web", "hosts: [x.test]")
	w.write(stored, nil)
	if w.write(fixture.Object(fixture.VirtualService, "b", "web", "hosts: [x.test], gateways: [a]"), stored); w.claims["x.test"] != "b" {
		t.Errorf("the claims are %v", w.claims)
	}
}

// TestWhatCertManagerDerivesIsAdmitted tries each way to ask for a certificate, in each
// standing toward a host.
func TestWhatCertManagerDerivesIsAdmitted(t *testing.T) {
	admitted := 0
	for _, unlisted := range []policy.Unlisted{policy.UnlistedFirstCome, policy.UnlistedAllow, policy.UnlistedDeny} {
		for _, namespace := range []string{"a", "b", "edge", "test"} {
			for _, host := range []string{"a.test", "*.a.test", "*.tls.test", "free.test", "held.test", "*.test", "db", "held.localhost", "*.b.svc"} {
				for _, source := range []kinds.APIObject{
					fixture.Ingress(namespace, "web", fixture.TLS(host)),
					fixture.Ingress(namespace, "web", fixture.Annotation("cert-manager.io/alt-names", host), fixture.Annotation("cert-manager.io/common-name", host)),
					fixture.Gateway(namespace, "web", host),
				} {
					w := newWorld(t)
					w.index = policy.NewIndex(unlisted, append(w.config.Policies,
						v1alpha1.DomainPolicy{ObjectMeta: metav1.ObjectMeta{Name: "below"}, Spec: v1alpha1.DomainPolicySpec{Hosts: []string{"*.a.test", "x.tls.test"}, Namespaces: []string{"a"}}},
						v1alpha1.DomainPolicy{ObjectMeta: metav1.ObjectMeta{Name: "tls"}, Spec: v1alpha1.DomainPolicySpec{Hosts: []string{"*.tls.test"}, Namespaces: []string{"b"}, Wildcards: v1alpha1.WildcardsTLSOnly}}))
					w.write(fixture.Route("c", "web", "held.test", "held.localhost"), nil)
					if summarize(w.write(source, nil)) != "" {
						continue
					}
					admitted++
					signed := fixture.Object(fixture.CertificateRequest, namespace, "web", fixture.CSR([]string{host}, host))
					derived := []kinds.APIObject{certificate(namespace, host), signed, signed} // The second request is a renewal.
					if !strings.HasPrefix(host, "*") {
						derived = append(derived, solver(namespace, host), fixture.Ingress(namespace, "solver", fixture.Path(host, "/.well-known/acme-challenge/token-of-full-length-1234")))
					}
					for _, object := range derived {
						if got := summarize(w.write(object, nil)); got != "" {
							t.Errorf("under %s, %v was admitted, but %v gets %s", unlisted, source, object, got)
						}
					}
				}
			}
		}
	}
	if admitted < 100 {
		t.Errorf("only %d were admitted, which proves too little", admitted)
	}
}
