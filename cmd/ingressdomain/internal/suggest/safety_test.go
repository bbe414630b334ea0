package suggest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/snapshot"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/verdict"
	"github.com/ingressdomain/admission/internal/fixture"
)

func may(s *snapshot.Snapshot, namespace string, part fixture.Part) bool {
	footprint := kinds.Reader{}.Read(kinds.Ingress(), fixture.Ingress(namespace, "probe", part), nil)
	return len(s.Evaluator.Evaluate(&verdict.Request{Kind: kinds.Ingress(), Namespace: namespace, Footprint: footprint}).Violations) == 0
}

// TestSuggestionsOpenNothingAndCloseNothing compares what each namespace may do in an adopted cluster, before and after.
func TestSuggestionsOpenNothingAndCloseNothing(t *testing.T) {
	g := rand.New(rand.NewPCG(9, 10))
	pick := func(from ...string) string { return from[g.IntN(len(from))] }
	for range 400 {
		var uses []string
		for range 2 + g.IntN(8) {
			host := pick("", "p.", "q.") + pick("", "p.", "q.") + "x.com"
			uses = append(uses, pick("a", "a", "b", "c")+" "+pick(host, host, host+"/", host+"/blog/", "route:"+host, "tls:"+host, "tls:*."+host, "gateway:"+host, "*."+host))
		}
		adopted := adoptedIn(t, uses)
		before, objects := clusterWith(t, "FirstCome", uses, adopted)
		found, _ := Policies(before, objects)
		after, _ := clusterWith(t, "FirstCome", uses, slices.Concat(adopted, found))

		users := snapshot.Users(objects)
		for name, namespaces := range users {
			if strings.HasPrefix(name, "*") {
				continue
			}
			_, parent, _ := strings.Cut(name, ".")
			for _, namespace := range []string{"a", "b", "c"} {
				if slices.Equal(namespaces, []string{namespace}) {
					continue
				}
				for what, part := range map[string]fixture.Part{
					"/": fixture.Path(name, "/"), "/new/": fixture.Path(name, "/new/"), "/blog/new/": fixture.Path(name, "/blog/new/"), "a certificate": fixture.TLS(name),
					"a record": fixture.Annotation(fixture.DNSKey, name), "a wildcard": fixture.Path("*."+parent, "/"), "a wildcard certificate": fixture.TLS("*." + parent),
				} {
					// A wildcard gives nothing over a name that the namespace could already have whole.
					if may(after, namespace, part) && !may(before, namespace, part) && (!strings.Contains(what, "wildcard") || !may(before, namespace, fixture.Path(name, "/"))) {
						t.Fatalf("%q: %s gains %s on %s under %s", uses, namespace, what, name, summarize(found))
					}
				}
			}
			alone := len(namespaces) == 1
			for other, theirs := range users {
				alone = alone && (!strings.HasSuffix(other, "."+name) || slices.Equal(theirs, namespaces))
			}
			if below := fixture.Hosts("new." + name); alone && may(before, namespaces[0], below) && !may(after, namespaces[0], below) {
				t.Fatalf("%q: %s loses the names below %s under %s", uses, namespaces[0], name, summarize(found))
			}
		}
	}
}

func TestOnlyContestsAreMarkedAndTheWorstFirst(t *testing.T) {
	found := suggested(t, []string{
		"hr tls:*.x.com", "wiki tls:*.x.com", "hr hr.x.com", "shop shop.x.com", "shop www.shop.x.com", "edge -",
		"site www.x.com/", "blog www.x.com/blog/", "evil pay.shop.x.com", "a both.x.com/", "b both.x.com/", "evil bank.com",
	}, "hosts: [bank.com], namespaces: [bank]")
	var got []string
	for _, p := range Marked(found) {
		got = append(got, strings.TrimPrefix(p.Name, prefix))
	}
	if want := "[permits.evil contested.both.x.com contested.pay.shop.x.com contested.www.x.com]"; fmt.Sprint(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAPolicyForTheHostAloneShowsTheSuggestionThatIsLeft(t *testing.T) {
	for _, uses := range [][]string{{"squatter a.com/", "owner a.com/"}, {"owner a.com/", "squatter a.com/"}} {
		found := suggested(t, uses)
		s, _ := cluster(t, uses, append(found, *fixture.Policy("mine", "hosts: [a.com], namespaces: [owner]")))
		if got := Overruled(s); len(got) != 1 || got[0].Namespace != "squatter" || got[0].Policy != "mine" {
			t.Errorf("%q: got %v", uses, got)
		}
		if s, _ = cluster(t, uses, found); len(Overruled(s)) > 0 {
			t.Errorf("%q: with no policy, got %v", uses, Overruled(s))
		}
	}
	for spec, want := range map[string]int{"hosts: [api.a.com], namespaces: [b], paths: [/users]": 0, "hosts: [api.a.com], namespaces: [a], paths: [/users]": 1, "hosts: [pay.shop.a.com], namespaces: [a]": 2} {
		uses := []string{"a api.a.com/", "b api.a.com/users/", "a shop.a.com", "a www.shop.a.com", "b pay.shop.a.com"}
		if s, _ := cluster(t, uses, append(suggested(t, uses), *fixture.Policy("mine", spec))); len(Overruled(s)) != want {
			t.Errorf("%s: got %v", spec, Overruled(s))
		}
	}
	uses, written := []string{"b a.com"}, *fixture.Policy("p0", "hosts: [a.com], namespaces: [a]")
	if s, _ := cluster(t, uses, append([]v1alpha1.DomainPolicy{written}, suggested(t, uses, "hosts: [a.com], namespaces: [a]")...)); len(Overruled(s)) > 0 {
		t.Errorf("a permit that was marked as against the policy gives %v", Overruled(s))
	}
}
