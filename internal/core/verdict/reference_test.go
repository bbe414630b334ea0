package verdict

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/fixture"
)

// reference is docs/policy.md and docs/tenants.md in the plainest code, for the names one label below "d". The
// reference of package policy has the deeper patterns and the wildcards.
type reference struct {
	policies []v1alpha1.DomainPolicy
	grants   []grantOf
	claims   map[string]string
}

type grantOf struct {
	granter string
	v1alpha1.DomainGrantSpec
}

// ask is an Ingress with one use.
type ask struct {
	namespace, label, class string
	// path is empty for a TLS host.
	path     string
	pathType networkingv1.PathType
	priority bool
}

var (
	tenants     = []string{"c", "b-c", "e"}
	firstLabels = []string{"api", "c", "b-c", "a-b-c", "a-e", "a-z"}
	prefixes    = []v1alpha1.PathPrefix{"/", "/pay", "/pay/now", "/payroll", "/Shop"}
)

func (a ask) ingress() *networkingv1.Ingress {
	if a.path == "" {
		return fixture.Ingress(a.namespace, "web", fixture.TLS(a.label+".d"))
	}
	ing := fixture.Ingress(a.namespace, "web", fixture.Path(a.label+".d", a.path))
	if ing.Spec.Rules[0].HTTP.Paths[0].PathType = &a.pathType; a.class != "" {
		ing.Spec.IngressClassName = &a.class
	}
	if a.priority {
		fixture.Annotation("traefik.ingress.kubernetes.io/router.priority", "9")(ing)
	}
	return ing
}

// holding is one prefix, and whether it is the asker's.
type holding struct {
	prefix         string
	owned, entered bool
}

func holdingsOf(paths []v1alpha1.PathPrefix, owned, entered bool) (all []holding) {
	if len(paths) == 0 {
		paths = prefixes[:1]
	}
	for _, path := range paths {
		all = append(all, holding{strings.ToLower(strings.TrimSuffix(string(path), "/")), owned, entered})
	}
	return all
}

// holdings returns those of the governing patterns, and whether they are first-come.
func (r *reference) holdings(a ask) (all []holding, firstCome bool) {
	for _, rank := range [][]string{{a.label + ".d"}, {"{namespace}.d", "*-{namespace}.d"}, {"*.d"}} {
		for _, p := range r.policies {
			pattern := p.Spec.Hosts[0]
			flat := strings.HasPrefix(pattern, "*-")
			if !slices.Contains(rank, pattern) || flat && !strings.Contains(a.label, "-") {
				continue
			}
			owned := slices.Contains(p.Spec.Namespaces, a.namespace) &&
				(pattern != "{namespace}.d" || a.label == a.namespace) && (!flat || strings.HasSuffix(a.label, "-"+a.namespace))
			all = append(all, holdingsOf(p.Spec.Paths, owned, owned && (p.Spec.Through == nil || slices.Contains(p.Spec.Through.Classes, a.class)))...)
			firstCome = firstCome || flat || p.Spec.Sharing == v1alpha1.SharingFirstCome
		}
		if all != nil {
			return all, firstCome
		}
	}
	return holdingsOf(nil, true, true), true
}

// governing adds up the holdings of the longest prefix over a path.
func governing(all []holding, path string) (best holding, listed bool) {
	for _, h := range all {
		if !strings.HasPrefix(path+"/", h.prefix+"/") {
			continue
		}
		if !listed || len(h.prefix) > len(best.prefix) {
			best, listed = h, true
		} else if h.prefix == best.prefix {
			best.owned, best.entered = best.owned || h.owned, best.entered || h.entered
		}
	}
	return best, listed
}

func judgePath(all []holding, a ask) policy.Reason {
	path := strings.ToLower(a.path)
	needed := []string{strings.TrimSuffix(path, "/")}
	if strings.Contains(path, "..") {
		needed = []string{"", "/payroll"}
	}
	if a.priority {
		needed = append([]string{""}, needed...)
	}
	for _, need := range needed {
		if h, _ := governing(all, need); !h.owned {
			return policy.ReasonPathNotOwned
		} else if !h.entered {
			return policy.ReasonEntranceForbidden
		}
	}
	if a.pathType == networkingv1.PathTypeExact || strings.HasSuffix(path, "/") || strings.Contains(path, "..") {
		return ""
	}
	// A proxy that compares characters also sends it these.
	var longer []string
	for _, h := range all {
		if strings.HasPrefix(h.prefix, path) && !strings.HasPrefix(h.prefix, path+"/") {
			longer = append(longer, h.prefix)
		}
	}
	if a.pathType == networkingv1.PathTypeImplementationSpecific {
		longer = append(longer, path+"unlisted")
	}
	for _, other := range longer {
		if h, listed := governing(all, other); listed && !h.owned {
			return policy.ReasonPathNotOwned
		}
	}
	return ""
}

// alone judges with no grant. It also reports whether the namespace would need a new claim.
func (r *reference) alone(a ask) (reason policy.Reason, unclaimed bool) {
	all, firstCome := r.holdings(a)
	isOwner := func(all []holding) bool { return slices.ContainsFunc(all, func(h holding) bool { return h.owned }) }
	if !isOwner(all) {
		return policy.ReasonHostNotOwned, false
	}
	if a.path != "" {
		reason = judgePath(all, a)
	}
	holder := a
	holder.namespace = r.claims[a.label+".d"]
	holders, _ := r.holdings(holder)
	if reason == "" && firstCome && isOwner(holders) && holder.namespace != a.namespace {
		return policy.ReasonHostClaimed, false
	}
	return reason, firstCome && holder.namespace != a.namespace
}

// yields reports whether a free name goes to the longer of two namespaces that it ends with.
func (r *reference) yields(a ask) bool {
	longer, _ := r.holdings(ask{namespace: "b-c", label: a.label})
	return a.namespace == "c" && slices.ContainsFunc(longer, func(h holding) bool { return h.owned }) && strings.HasSuffix(a.label, "b-c") &&
		slices.ContainsFunc(r.policies, func(p v1alpha1.DomainPolicy) bool { return strings.Contains(p.Spec.Hosts[0], "{namespace}") })
}

func (r *reference) judge(a ask) policy.Reason {
	reason, unclaimed := r.alone(a)
	if reason == "" && unclaimed && r.yields(a) {
		reason = policy.ReasonHostNotOwned
	}
	for _, granter := range tenants {
		for _, host := range []string{a.label + ".d", "*.d"} {
			lent := holdingsOf(nil, false, false)
			for _, g := range r.grants {
				if g.granter == granter && g.Hosts[0] == host && slices.Contains(g.Namespaces, a.namespace) {
					lent = append(lent, holdingsOf(g.Paths, true, true)...)
				}
			}
			asGranter := a
			asGranter.namespace = granter
			if own, unclaimed := r.alone(asGranter); len(lent) > 1 && own == "" && !unclaimed && (a.path == "" || judgePath(lent, a) == "") {
				return ""
			}
		}
	}
	return reason
}

func oneOf[T any](g *rand.Rand, from ...T) T { return from[g.IntN(len(from))] }

func somePaths(g *rand.Rand) []v1alpha1.PathPrefix {
	return slices.Compact([]v1alpha1.PathPrefix{oneOf(g, prefixes...), oneOf(g, prefixes...)}[:g.IntN(3)])
}

func newReference(g *rand.Rand) *reference {
	r := &reference{claims: map[string]string{}}
	for i := range 2 + g.IntN(6) {
		p := fixture.Policy(fmt.Sprint("p", i), fmt.Sprintf("hosts: [%q], namespaces: [%s], %s",
			oneOf(g, "api.d", "api.d", "api.d", "*.d", "{namespace}.d", "*-{namespace}.d"), oneOf(g, append(tenants, "c, b-c")...),
			oneOf(g, "", "", "through: {classes: [internal]}", "sharing: FirstCome")))
		if p.Spec.Sharing == "" && !strings.HasPrefix(p.Spec.Hosts[0], "*-") {
			p.Spec.Paths = somePaths(g)
		}
		r.policies = append(r.policies, *p)
	}
	for _, label := range firstLabels {
		r.claims[label+".d"] = oneOf(g, tenants...)
	}
	return r
}

func TestTheEvaluatorAgreesWithTheReference(t *testing.T) {
	cfg, err := config.Load(nil)
	fixture.Must(t, err)
	seen := map[string]int{}
	for seed := range uint64(200) {
		g := rand.New(rand.NewPCG(seed, 0))
		r, state := newReference(g), NewSnapshot()
		evaluator := New(cfg, policy.NewIndex(cfg.UnlistedHosts, r.policies), state.State())
		for _, namespace := range tenants {
			state.AddNamespace(namespace, nil)
		}
		for name, namespace := range r.claims {
			state.SetClaim(name, namespace)
		}
		judge := func(e *Evaluator, a ask) (policy.Reason, *kinds.Object) {
			v := e.Evaluate(&Request{Kind: kinds.Ingress(), Namespace: a.namespace, Footprint: kinds.Reader{}.Read(kinds.Ingress(), a.ingress(), nil)})
			return append(v.Violations, policy.Violation{})[0].Reason, v.Grant
		}
		asks := make([]ask, 60)
		for i := range asks {
			asks[i] = ask{oneOf(g, tenants...), oneOf(g, append(firstLabels, "api", "api", "api")...), oneOf(g, "", "internal", "internal", "public"),
				oneOf(g, "", "/", "/pay", "/PAY/", "/pay/now", "/pay/x", "/payroll", "/pa", "/shop/", "/other", "/pay/../payroll"),
				oneOf(g, networkingv1.PathTypePrefix, networkingv1.PathTypeExact, networkingv1.PathTypeImplementationSpecific), g.IntN(8) == 0}
		}

		before, alone := map[ask]policy.Reason{}, map[ask]policy.Reason{}
		for grants := range 6 {
			for _, a := range asks {
				got, grant := judge(evaluator, a)
				if want := r.judge(a); got != want {
					t.Fatalf("seed %d: %+v gets %q, want %q, in %+v", seed, a, got, want, r)
				}
				if grants > 0 && before[a] == "" && got != "" {
					t.Fatalf("seed %d: a grant has refused %+v", seed, a)
				}
				if before[a] = got; grant != nil {
					a.namespace = grant.Namespace
					if alone[a] != "" {
						t.Fatalf("seed %d: %+v is lent, though it gets %s", seed, a, alone[a])
					}
					seen["lent"]++
				}
				for i := 0; grants == 0 && i < len(tenants); i++ {
					a.namespace = tenants[i]
					alone[a], _ = judge(evaluator, a)
				}
				seen[string(got)]++
			}
			if !r.addGrant(t, g, state) {
				break
			}
		}
	}
	if t.Log(seen); len(seen) != 6 || seen["lent"] < 500 {
		t.Error("the generator misses outcomes")
	}
}

// addGrant stores a grant, whether or not it would be admitted. It passes over one that would
// come to hold a name with no claim in force, as any object can.
func (r *reference) addGrant(t *testing.T, g *rand.Rand, state *Snapshot) bool {
	label := oneOf(g, append(firstLabels, "*", "*", "api")...)
	added := grantOf{oneOf(g, tenants...), v1alpha1.DomainGrantSpec{Hosts: []string{label + ".d"}, Namespaces: []string{oneOf(g, tenants...)}, Paths: somePaths(g)}}
	if reason, unclaimed := r.alone(ask{namespace: added.granter, label: label}); label != "*" && reason == "" && unclaimed {
		return false
	}
	object := fixture.Object(fixture.Grant, added.granter, fmt.Sprint("g", len(r.grants)), "")
	var err error
	object.Object["spec"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&added.DomainGrantSpec)
	fixture.Must(t, err)
	state.SetObject(kinds.Reader{}.Digest(kinds.Grant(), object))
	r.grants = append(r.grants, added)
	return true
}
