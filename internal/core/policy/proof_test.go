package policy

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/fixture"
)

const ourCluster = "prod.hosting.test"

func TestADomainIsTakenAsPeopleTypeIt(t *testing.T) {
	for text, want := range map[string]string{
		"customer.test": "customer.test", " Customer.TEST. ": "customer.test", "Bücher.test": "xn--bcher-kva.test", "straße.test": "xn--strae-oqa.test",
		"例え。test": "xn--r8jz45g.test", "a.b.co.uk": "a.b.co.uk", "mine.github.io": "mine.github.io",
		"*.customer.test": `leave out "*."`, "https://customer.test/": "no scheme", "customer.test:443": "no scheme", "a..test": "no scheme", "": "no scheme",
		"192.0.2.1": "no scheme", "_x.customer.test": "no scheme", strings.Repeat("é", 2000): "no scheme", strings.Repeat("a.", 113) + "test": "at most 228", strings.Repeat("a", 64) + ".test": "63 in each",
		"com": "public suffix", "CO.UK.": "public suffix", "github.io": "public suffix", "wiki": "public suffix", "shop.svc.cluster.local": "cluster's own", "svc.cluster.local": "cluster's own",
	} {
		if got, err := ProvableDomain(text); got != want && (err == nil || !strings.Contains(want, " ") || !strings.Contains(err.Error(), want)) {
			t.Errorf("%.50q: got %q and %v, want %q", text, got, err, want)
		}
	}
}

func TestWhomRecordsName(t *testing.T) {
	got := NamedBy(ourCluster, []string{
		"owner=prod.hosting.test/b", "Owner=PROD.hosting.test/a", "owner=prod.hosting.test/a expiry=never", " owner=prod.hosting.test/c,expiry=never",
		"owner=other.hosting.test/d", "owner=prod.hosting.test.evil/e", "x owner=prod.hosting.test/f", "owner=prod.hosting.test/g/h", "owner=prod.hosting.test/", "",
	})
	if fmt.Sprint(got) != "[a b c]" {
		t.Errorf("got %q", got)
	}
}

func proving(unlisted Unlisted, specs ...string) *Index {
	index := NewIndex(unlisted, nil).Proving(ourCluster)
	policies := []*v1alpha1.DomainPolicy{
		ProvedPolicy("a.test", []string{"a"}, v1alpha1.ProvedBy{Cluster: ourCluster}),
		ProvedPolicy("blog.www.a.test", []string{"b"}, v1alpha1.ProvedBy{Cluster: ourCluster}),
		ProvedPolicy("elsewhere.test", []string{"b"}, v1alpha1.ProvedBy{Cluster: "other.hosting.test"}),
	}
	for i, spec := range specs {
		policies = append(policies, fixture.Policy(fmt.Sprint("p", i), spec))
	}
	for _, p := range policies {
		compiled, _ := Compile(p)
		index.Set(compiled)
	}
	return index
}

func TestWhatAProofGives(t *testing.T) {
	for name, tc := range map[string]struct {
		policy, host string
		want         Reason
	}{
		"the domain":                         {"", "a.test", ""},
		"any name below":                     {"", "x.y.a.test", ""},
		"a wildcard":                         {"", "*.shop.a.test", ""},
		"not what a proof below carves out":  {"", "x.blog.www.a.test", ReasonHostNotOwned},
		"nor a wildcard over that":           {"", "*.www.a.test", ReasonWildcardOverlaps},
		"not what a narrower policy governs": {"hosts: [pay.shop.a.test], namespaces: [b]", "pay.shop.a.test", ReasonHostNotOwned},
		"nor a wildcard over that either":    {"hosts: [pay.shop.a.test], namespaces: [b]", "*.shop.a.test", ReasonWildcardOverlaps},
		"not what a broader one does":        {`hosts: ["*.test"], namespaces: [b]`, "a.test", ReasonHostNotOwned},
		"which also outranks a carve-out":    {`hosts: ["*.a.test"], namespaces: [a]`, "*.www.a.test", ""},
		"nothing for another cluster":        {"", "elsewhere.test", firstCome},
	} {
		t.Run(name, func(t *testing.T) {
			if got := outcomeOf(proving(UnlistedFirstCome, tc.policy).Enforced().Judge(teamA, usesOf(fixture.Hosts(tc.host)))); got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestAProofCountsOnlyWhereProofsAreConfigured(t *testing.T) {
	index := NewIndex(UnlistedDeny, []v1alpha1.DomainPolicy{*ProvedPolicy("a.test", []string{"a"}, v1alpha1.ProvedBy{Cluster: ourCluster})})
	if got := outcomeOf(index.Enforced().Judge(teamA, usesOf(fixture.Hosts("a.test")))); got != ReasonHostUnlisted {
		t.Errorf("got %q", got)
	}
}

func TestOnlyItsOwnerAnswersForAllOfADomain(t *testing.T) {
	view := proving(UnlistedAllow, `hosts: ["*.given.test"], namespaces: [a]`).Enforced()
	for domain, want := range map[string][2]bool{"shop.a.test": {true, false}, "x.given.test": {true, true}, "free.test": {false, false}, "www.a.test": {false, false}} {
		uses := []hosts.Use{hosts.Use{Kind: hosts.Wildcard, Role: hosts.RoleDNS, Value: "*." + domain}.At(&hosts.Place{})}
		if got := [2]bool{outcomeOf(view.Judge(teamA, uses)) == "", outcomeOf(view.JudgeLent(teamA, uses, hosts.Scope{})) == ""}; got != want {
			t.Errorf("%s: whether it may, and may let a grantee: %v", domain, got)
		}
	}
	index := proving(UnlistedDeny)
	lapsing, _ := Compile(ProvedPolicy("sold.test", []string{"a"}, v1alpha1.ProvedBy{Cluster: ourCluster, MissingSince: &metav1.Time{}}))
	index.Set(lapsing)
	for _, delegates := range []bool{false, true} {
		uses := []hosts.Use{hosts.Use{Kind: hosts.Wildcard, Role: hosts.RoleDNS, Value: "*.sold.test"}.At(&hosts.Place{Delegates: delegates})}
		if got := outcomeOf(index.Enforced().Judge(teamA, uses)); (got != "") != delegates {
			t.Errorf("with no record, and a delegation: %t, got %q", delegates, got)
		}
	}
}

func TestARefusalGivesTheRecord(t *testing.T) {
	view := proving(UnlistedDeny, "hosts: [given.test]").Enforced()
	for host, want := range map[string]string{"www.customer.co.uk": "customer.co.uk", "*.customer.test": "customer.test", "x.blog.www.a.test": "blog.www.a.test", "given.test": "", "wiki": ""} {
		violations := view.Judge(teamA, usesOf(fixture.Hosts(host))).Violations
		view.OfferProofs("a", violations)
		message := violations[0].Message()
		if record := "_ingressdomain-challenge." + want + `. TXT "owner=prod.hosting.test/a"`; strings.Contains(message, record) != (want != "") || strings.Contains(message, "DomainProof") != (want != "") {
			t.Errorf("%s: %s", host, message)
		}
	}
}
