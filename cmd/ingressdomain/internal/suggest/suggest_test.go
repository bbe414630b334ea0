package suggest

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/manifest"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/policyfile"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/snapshot"
	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/fixture"
)

// cluster has an Ingress for each "namespace host" in uses. "tls:" puts the host
// under spec.tls, and "-" is a rule with no host. "route:" and "gateway:" make an
// HTTPRoute or a shared Gateway instead, and "KIND=SPEC" any object, with ";" for ",".
func cluster(t *testing.T, uses []string, policies []v1alpha1.DomainPolicy) (*snapshot.Snapshot, []*kinds.Object) {
	return clusterWith(t, "Deny", uses, policies)
}

func clusterWith(t *testing.T, unlisted string, uses []string, policies []v1alpha1.DomainPolicy) (*snapshot.Snapshot, []*kinds.Object) {
	cfg, err := config.Load(strings.NewReader("{unlistedHosts: " + unlisted + ", otherKinds: Deny, exemptNamespaces: [exempt]}"))
	fixture.Must(t, err)
	s, files := snapshot.New(cfg), &manifest.Set{}
	for i := range policies {
		if errs := policy.Validate(&policies[i].Spec, nil); len(errs) > 0 || !manifest.IsHost(policies[i].Name) {
			t.Fatalf("%s: %v", policies[i].Name, errs)
		}
		files.Policies = append(files.Policies, manifest.Located[*v1alpha1.DomainPolicy]{Object: &policies[i]})
	}
	s.Apply(files)
	for i, use := range uses {
		namespace, host, _ := strings.Cut(use, " ")
		part := fixture.Hosts(strings.TrimPrefix(host, "-"))
		if host, inTLS := strings.CutPrefix(host, "tls:"); inTLS {
			part = fixture.TLS(host)
		} else if host, path, hasPath := strings.Cut(host, "/"); hasPath {
			part = fixture.Path(host, "/"+path)
		}
		name := fmt.Sprint("i", i)
		kind, object := kinds.Ingress(), kinds.APIObject(fixture.Ingress(namespace, name, part))
		if host, isRoute := strings.CutPrefix(host, "route:"); isRoute {
			kind, object = kindNamed("HTTPRoute"), fixture.Route(namespace, name, strings.Fields(host)...)
		} else if host, isGateway := strings.CutPrefix(host, "gateway:"); isGateway {
			kind, object = kindNamed("Gateway"), fixture.Gateway(namespace, name, host)
		} else if named, spec, isAny := strings.Cut(host, "="); isAny {
			kind, object = kindNamed(named), fixture.GatewayAPI(named, namespace, name, strings.ReplaceAll(spec, ";", ","))
		}
		s.SetObject(kinds.Reader{}.Digest(kind, object))
	}
	return s, s.Objects()
}

func kindNamed(name string) *kinds.Kind {
	return kinds.All()[slices.IndexFunc(kinds.All(), func(kind *kinds.Kind) bool { return kind.Name() == name })]
}

// suggested also checks that the suggestions admit everything, and are a fixed point.
func suggested(t *testing.T, uses []string, existing ...string) []v1alpha1.DomainPolicy {
	var policies []v1alpha1.DomainPolicy
	for i, spec := range existing {
		policies = append(policies, *fixture.Policy(fmt.Sprint("p", i), spec))
	}
	got, failing := Policies(cluster(t, uses, policies))

	applied, ingresses := cluster(t, uses, slices.Concat(policies, got))
	for _, ing := range ingresses {
		if result := applied.Audit(ing); len(result.Violations) > 0 || len(failing) > 0 {
			t.Fatalf("%q with %q: %v, %v under %v", uses, existing, result, failing, summarize(got))
		}
	}
	slices.Reverse(ingresses)
	if again, _ := Policies(applied, ingresses); !reflect.DeepEqual(again, got) {
		t.Fatalf("%q with %q: %v became %v", uses, existing, summarize(got), summarize(again))
	}
	return got
}

func summarize(policies []v1alpha1.DomainPolicy) string {
	var all []string
	for _, p := range policies {
		text := fmt.Sprint(p.Spec.Namespaces, p.Spec.Hosts)
		for _, permit := range p.Spec.Permits {
			text = strings.TrimSuffix(text, " []") + " " + strings.TrimSuffix(string(permit.Use)+":"+permit.Host+permit.Path, ":")
		}
		if len(p.Spec.Paths) > 0 {
			text += fmt.Sprint(" at ", p.Spec.Paths)
		}
		if p.Spec.Wildcards != "" || len(p.Spec.Privileges) > 0 {
			text += " and more"
		}
		if p.Annotations[policyfile.ReviewAnnotation] != "" {
			text = "REVIEW " + text
		}
		all = append(all, text)
	}
	return strings.Join(all, "; ")
}

func TestSuggestions(t *testing.T) {
	for name, tc := range map[string]struct {
		uses, want string
		existing   []string
	}{
		"one host is not folded":                {uses: "a www.x.com", want: "[a] [www.x.com]"},
		"a subtree folds at its narrowest":      {uses: "a p.shop.x.com,a q.r.shop.x.com,a shop.x.com,b x.com", want: "[a] [*.shop.x.com shop.x.com]; [b] [x.com]"},
		"one name below one's own is enough":    {uses: "a shop.x.com,a www.shop.x.com", want: "[a] [*.shop.x.com shop.x.com]"},
		"a squat on a host hides none below it": {uses: "a w.x.com/,b w.x.com/login/,b p.w.x.com", want: "REVIEW [b] [p.w.x.com]; REVIEW [a] [w.x.com] at [/]; [] [w.x.com] at [/login]; [b] Route:w.x.com/login/"},
		"and not over its parent":               {uses: "a shop.x.com,a p.shop.x.com,a q.shop.x.com", want: "[a] [*.shop.x.com shop.x.com]"},
		"a domain in dispute is for review on both sides": {uses: "b a.x.com,a p.a.x.com,a q.a.x.com,a r.a.x.com,a s.a.x.com",
			want: "REVIEW [b] [a.x.com]; REVIEW [a] [p.a.x.com]; REVIEW [a] [q.a.x.com]; REVIEW [a] [r.a.x.com]; REVIEW [a] [s.a.x.com]"},
		"a neighbour prevents it":              {uses: "a p.x.com,a q.x.com,b r.x.com", want: "[a] [p.x.com q.x.com]; [b] [r.x.com]"},
		"an exempt one too":                    {uses: "a p.x.com,a q.x.com,exempt r.x.com", want: "[a] [p.x.com q.x.com]"},
		"so does a policy below":               {uses: "a p.x.com,a q.x.com", existing: []string{"hosts: [r.x.com]"}, want: "[a] [p.x.com q.x.com]"},
		"and a policy for the apex":            {uses: "a p.x.com,a q.x.com", existing: []string{"hosts: [x.com]"}, want: "[a] [p.x.com q.x.com]"},
		"and a rehearsal below":                {uses: "a p.x.com,a q.x.com", existing: []string{"hosts: [r.x.com], enforcement: Warn"}, want: "[a] [p.x.com q.x.com]"},
		"and a pattern that it would outrank":  {uses: "a p.b.x.com,a q.b.x.com", existing: []string{`hosts: ["api.{namespace}.x.com"]`}, want: "[a] [p.b.x.com q.b.x.com]"},
		"and a rehearsed pool above":           {uses: "a p.a.x.com,a q.a.x.com", existing: []string{`hosts: ["*.x.com"], namespaceSelector: {}, sharing: FirstCome, enforcement: Warn`}, want: "[a] [p.a.x.com q.a.x.com]"},
		"never over a public suffix":           {uses: "a p.co.uk,a q.co.uk,a p.github.io,a q.github.io", want: "[a] [p.co.uk p.github.io q.co.uk q.github.io]"},
		"nor above one":                        {uses: "a p.s3.amazonaws.com,a q.s3.amazonaws.com", want: "[a] [p.s3.amazonaws.com q.s3.amazonaws.com]"},
		"one's own wildcard covers one's own":  {uses: "a *.x.com,a p.x.com", want: "[a] [*.x.com]"},
		"what passes needs nothing":            {uses: "a p.x.com", existing: []string{`hosts: ["*.x.com"], namespaces: [a]`}},
		"a shared host is for review":          {uses: "a x.com,b x.com", want: "REVIEW [a] [x.com]; [b] Route:x.com"},
		"so is a breach of a policy":           {uses: "b p.x.com", existing: []string{`hosts: ["*.x.com"], namespaces: [a]`}, want: "REVIEW [b] Route:p.x.com/"},
		"so is a breach of a rehearsal":        {uses: "b p.x.com", existing: []string{`hosts: ["*.x.com"], namespaces: [a], enforcement: Warn`}, want: "REVIEW [b] Route:p.x.com/"},
		"a vendor's name is nobody's":          {uses: "a tls:v.io,b tls:v.io", want: "REVIEW [] [v.io]; [a] Certificate:v.io; [b] Certificate:v.io"},
		"a catch-all is no contest":            {uses: "a -", want: "[a] CatchAll"},
		"nor is a shared certificate":          {uses: "a tls:*.x.com,b tls:*.x.com", want: "[a] Certificate:*.x.com; [b] Certificate:*.x.com"},
		"a wildcard over others is one":        {uses: "a *.x.com,b p.b.x.com,b q.b.x.com", want: "[b] [*.b.x.com]; REVIEW [a] Route:*.x.com"},
		"nor where a public suffix lies below": {uses: "a p.one.amazonaws.com,a q.two.amazonaws.com", want: "[a] [p.one.amazonaws.com q.two.amazonaws.com]"},
		"a name in another's domain is for review, and under its fold": {uses: "a auth.x.com,a p.auth.x.com,a q.auth.x.com,b login.auth.x.com,c x.com",
			want: "REVIEW [b] [*.login.auth.x.com login.auth.x.com]; [a] [*.auth.x.com auth.x.com]; [c] [x.com]"},
		"however many names the stranger has":                       {uses: "a auth.x.com,b p.auth.x.com,b q.auth.x.com", want: "REVIEW [b] [p.auth.x.com]; REVIEW [b] [q.auth.x.com]; [a] [auth.x.com]"},
		"also under a wildcard of the owner's":                      {uses: "a *.a.x.com,b p.a.x.com", want: "REVIEW [b] [*.p.a.x.com p.a.x.com]; [a] [*.a.x.com]; REVIEW [a] Route:*.a.x.com"},
		"and among many names of one owner":                         {uses: "a p.a.x.com,a q.a.x.com,a r.a.x.com,a s.a.x.com,b t.a.x.com,c x.com", want: "REVIEW [b] [*.t.a.x.com t.a.x.com]; [a] [*.a.x.com]; [c] [x.com]"},
		"and in a registered domain":                                {uses: "a x.com,a www.x.com,b login.x.com", want: "REVIEW [b] [*.login.x.com login.x.com]; [a] [*.x.com x.com]"},
		"but not in one that many share":                            {uses: "a apps.x.com,b b.apps.x.com,c c.apps.x.com,d d.apps.x.com", want: "[a] [apps.x.com]; [b] [b.apps.x.com]; [c] [c.apps.x.com]; [d] [d.apps.x.com]"},
		"a route counts as an Ingress does":                         {uses: "a route:p.x.com,a q.x.com,b route:y.com,c y.com", want: "REVIEW [b] [y.com]; [a] [*.x.com]; [c] Route:y.com"},
		"a shared Gateway gets permits, and not its tenants' names": {uses: "edge gateway:*.x.com,edge gateway:p.x.com,a route:p.x.com", want: "[a] [p.x.com]; [edge] Listener:*.x.com Listener:p.x.com"},
		"and one for its redirect":                                  {uses: "edge gateway:*.x.com,edge HTTPRoute=parentRefs: [{name: shared}]", want: "[edge] CatchAll Listener:*.x.com"},
		"names that nobody routes are not folded":                   {uses: "edge gateway:p.x.com,edge gateway:q.x.com", want: "[edge] [p.x.com q.x.com]"},
		"nor are wildcard certificates":                             {uses: "a tls:*.p.x.com,a tls:*.q.x.com", want: "[a] Certificate:*.p.x.com Certificate:*.q.x.com"},
		"but not one that a policy gives away":                      {uses: "edge gateway:p.x.com", existing: []string{"hosts: [p.x.com], namespaces: [a]"}, want: "REVIEW [edge] Listener:p.x.com"},
		"a hostless one gets a permit for its solver":               {uses: "edge gateway:,a route:p.x.com,edge HTTPRoute=parentRefs: [{name: shared}]; hostnames: [p.x.com]; rules: [{matches: [{path: {type: Exact; value: /.well-known/acme-challenge/t}}]}]", want: "[a] [p.x.com]; REVIEW [edge] Route:p.x.com"},
		"Edge by policy is built upon":                              {uses: "edge gateway:p.x.com,a route:p.x.com", existing: []string{"namespaces: [edge], privileges: [Edge]"}, want: "[a] [p.x.com]"},
		"a route outranks a listener":                               {uses: "a route:p.x.com,b Gateway=listeners: [{hostname: p.x.com; protocol: HTTP}]", want: "[a] [p.x.com]; [b] Listener:p.x.com"},
		"a hostless route gets a permit":                            {uses: "a HTTPRoute=parentRefs: [{name: own}]", want: "[a] CatchAll"},
		"so does a wildcard over a public suffix":                   {uses: "a *.com", want: "[a] Route:*.com"},
	} {
		if got := summarize(suggested(t, strings.Split(tc.uses, ","), tc.existing...)); got != tc.want {
			t.Errorf("%s: got %s, want %s", name, got, tc.want)
		}
	}
}

func TestAnEarlierSuggestionIsNotOverriddenInSilence(t *testing.T) {
	earlier := suggested(t, []string{"a p.x.com", "a q.x.com"})
	got, _ := Policies(cluster(t, []string{"b r.x.com", "b s.x.com"}, earlier))
	if want := "REVIEW [b] Route:r.x.com/ Route:s.x.com/"; summarize(got) != want {
		t.Fatalf("got %s, want %s", summarize(got), want)
	}
	if review := got[0].Annotations[policyfile.ReviewAnnotation]; !strings.Contains(review, "go on with r.x.com, s.x.com.") {
		t.Errorf("got %s", review)
	}
}

func TestAWildcardMarkNamesThePolicyThatItOverrides(t *testing.T) {
	for _, use := range []string{"b tls:*.x.com", "b *.x.com"} {
		review := suggested(t, []string{"a p.x.com", use}, `hosts: ["*.x.com"], namespaces: [a]`)[0].Annotations[policyfile.ReviewAnnotation]
		if !strings.Contains(review, `*.x.com (against DomainPolicy "p0")`) {
			t.Errorf("%s: got %s", use, review)
		}
	}
}

func TestOnlyAnothersClaimPreventsAFold(t *testing.T) {
	for holder, want := range map[string]string{"a": "[a] [*.x.com]", "b": "[a] [p.x.com q.x.com]"} {
		s, ingresses := cluster(t, []string{"a p.x.com", "a q.x.com"}, nil)
		s.SetClaim("r.x.com", holder)
		if got, _ := Policies(s, ingresses); summarize(got) != want {
			t.Errorf("held by %s: got %s, want %s", holder, summarize(got), want)
		}
	}
}

func TestAnUnverifiedNameIsMarked(t *testing.T) {
	s, ingresses := cluster(t, []string{"a p.x.com", "a q.x.com"}, nil)
	s.SetClaim("q.x.com", "a")
	s.MarkUnverified("q.x.com")
	if got, _ := Policies(s, ingresses); summarize(got) != "REVIEW [a] [q.x.com]; [a] [p.x.com]" {
		t.Errorf("got %s", summarize(got))
	}
}

func TestLongListsAndNamesFitTheSchema(t *testing.T) {
	long := strings.Repeat("abcdefgh.", 27) + "com"
	uses := []string{"a " + long, "b " + long}
	for i := range 1500 {
		uses = append(uses, fmt.Sprintf("a h%d.com", i))
	}
	if got := suggested(t, uses); len(got) != 4 {
		t.Errorf("got %d policies", len(got))
	}
}

func TestSuggestionsAdmitAnyCluster(t *testing.T) {
	g := rand.New(rand.NewPCG(5, 6))
	pick := func(from ...string) string { return from[g.IntN(len(from))] }
	host := func() string {
		return pick("", "", "*.") + pick("", "p.", "q.") + pick("", "p.", "q.") + pick("x.com", "y.com")
	}
	for range 500 {
		var uses, existing []string
		for range 1 + g.IntN(8) {
			uses = append(uses, pick("a", "a", "b", "c")+" "+pick("", "", "tls:", "route:", "gateway:")+host())
		}
		for range g.IntN(3) {
			existing = append(existing, fmt.Sprintf("hosts: [%q], namespaces: [%s], wildcards: %s, enforcement: %s",
				host(), pick("a", "b", ""), pick("Exclusive", "Forbidden"), pick("Deny", "Deny", "Warn")))
		}
		suggested(t, uses, existing...)
	}
}

func adoptedIn(t *testing.T, uses []string) (policies []v1alpha1.DomainPolicy) {
	s, _ := clusterWith(t, "FirstCome", uses, nil)
	for namespace, permits := range s.Evaluator.Adopt(s.Config.EnforcedKinds()).Of {
		p := fixture.Policy("adopted-"+namespace, "adopted: true, namespaces: ["+namespace+"]")
		p.Spec.Permits = permits
		policies = append(policies, *p)
	}
	return policies
}

func TestTheOrderOfSuggestionsIsSafeOrSaysThatItIsNot(t *testing.T) {
	g := rand.New(rand.NewPCG(7, 8))
	pick := func(from ...string) string { return from[g.IntN(len(from))] }
	var unsafeAsFound, unsafe int
	for range 300 {
		var uses []string
		for range 2 + g.IntN(10) {
			uses = append(uses, pick("a", "a", "b", "c")+" "+pick("", "", "tls:", "gateway:")+pick("", "", "", "*.")+pick("", "p.", "q.")+pick("", "p.", "q.")+"x.com")
		}
		adopted := adoptedIn(t, uses)
		violations := func(policies []v1alpha1.DomainPolicy) sets.Set[string] {
			s, objects := clusterWith(t, "FirstCome", uses, slices.Concat(adopted, policies))
			found := sets.New[string]()
			for _, object := range objects {
				if len(s.Audit(object).Violations) > 0 {
					found.Insert(snapshot.KeyOf(object).String())
				}
			}
			return found
		}
		harmedBy := func(policies []v1alpha1.DomainPolicy) sets.Set[string] {
			harmed := sets.New[string]()
			for n := range policies {
				harmed = harmed.Union(violations(policies[:n+1]))
			}
			return harmed.Difference(violations(nil))
		}
		s, objects := clusterWith(t, "FirstCome", uses, adopted)
		found, _ := Policies(s, objects)
		ordered, admitted := Order(s, objects, found)
		if harmed := harmedBy(ordered); len(ordered) != len(found) || harmed.Len() != len(admitted) {
			t.Fatalf("%q: %s harms %v, and %v is admitted", uses, summarize(ordered), harmed, admitted)
		}
		applied, objects := clusterWith(t, "FirstCome", uses, slices.Concat(adopted, ordered))
		if again, _ := Order(applied, objects, found); !reflect.DeepEqual(again, ordered) {
			t.Fatalf("%q: a second run has another order", uses)
		}
		unsafeAsFound, unsafe = unsafeAsFound+min(harmedBy(found).Len(), 1), unsafe+min(len(admitted), 1)
	}
	if unsafeAsFound < 25 || unsafe > 0 {
		t.Errorf("%d clusters are harmed with no ordering, and %d with it", unsafeAsFound, unsafe)
	}
}
