package policy

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/fixture"
)

const firstCome Reason = "first-come"

var teamA = Namespace{Name: "a", Labels: labels.Set{"team": "a"}}

func indexOf(unlisted Unlisted, specs ...string) *Index {
	index := NewIndex(unlisted, nil)
	for i, spec := range specs {
		p, _ := Compile(fixture.Policy(fmt.Sprint("p", i), spec)) // Some are malformed on purpose.
		index.Set(p)
	}
	return index
}

// UsesOfIngress is set by TestMain, because package kinds imports this one.
var UsesOfIngress func(*networkingv1.Ingress) []hosts.Use

func usesOf(parts ...fixture.Part) []hosts.Use {
	return UsesOfIngress(fixture.Ingress("own", "web", parts...))
}

// outcomeOf reduces the verdict on one use to its reason, firstCome, or "".
func outcomeOf(verdict Verdict) Reason {
	switch {
	case len(verdict.Violations) > 0:
		return verdict.Violations[0].Reason
	case len(verdict.FirstCome) > 0:
		return firstCome
	}
	return ""
}

func TestJudge(t *testing.T) {
	const (
		aHasAll  = `hosts: ["*.x.test"], namespaces: [a]`
		bHasPay  = `hosts: [pay.x.test], namespaces: [b]`
		perNS    = `hosts: ["*.{namespace}.x.test"], namespaceSelector: {}`
		snippet  = "nginx.org/server-snippets"
		wildcard = "*.x.test"
	)
	type specs = []string
	for name, tc := range map[string]struct {
		unlisted Unlisted
		policies specs
		use      fixture.Part
		want     Reason
	}{
		"unlisted, Allow":                               {UnlistedAllow, nil, fixture.Hosts("x.test"), ""},
		"unlisted, Deny":                                {UnlistedDeny, nil, fixture.Hosts("x.test"), ReasonHostUnlisted},
		"unlisted, FirstCome":                           {UnlistedFirstCome, nil, fixture.Hosts("x.test"), firstCome},
		"a star covers any depth":                       {UnlistedDeny, specs{aHasAll}, fixture.Hosts("p.q.x.test"), ""},
		"a star never covers the name itself":           {UnlistedDeny, specs{aHasAll}, fixture.Hosts("x.test"), ReasonHostUnlisted},
		"a star matches whole labels":                   {UnlistedDeny, specs{aHasAll}, fixture.Hosts("evilx.test"), ReasonHostUnlisted},
		"a literal is carved out of a star":             {UnlistedAllow, specs{aHasAll, bHasPay}, fixture.TLS("pay.x.test"), ReasonHostNotOwned},
		"a literal carves out only itself":              {UnlistedDeny, specs{aHasAll, bHasPay}, fixture.Hosts("api.pay.x.test"), ""},
		"the same pattern adds up owners":               {UnlistedDeny, specs{bHasPay, `hosts: [pay.x.test], namespaceSelector: {matchLabels: {team: a}}`}, fixture.Hosts("pay.x.test"), ""},
		"no owners is nobody":                           {UnlistedAllow, specs{`hosts: [x.test]`}, fixture.Hosts("x.test"), ReasonHostNotOwned},
		"one FirstCome policy makes a pool":             {UnlistedDeny, specs{aHasAll, `hosts: ["*.x.test"], sharing: FirstCome`}, fixture.Hosts("p.x.test"), firstCome},
		"{namespace} gives a namespace its label":       {UnlistedDeny, specs{perNS}, fixture.Hosts("p.a.x.test"), ""},
		"{namespace} reserves every other label":        {UnlistedAllow, specs{perNS, aHasAll}, fixture.Hosts("p.b.x.test"), ReasonHostNotOwned},
		"{namespace} still needs an owner":              {UnlistedAllow, specs{`hosts: ["{namespace}.test"], namespaces: [b]`}, fixture.Hosts("a.test"), ReasonHostNotOwned},
		"the rightmost difference decides":              {UnlistedAllow, specs{`hosts: ["p.{namespace}.test"], namespaces: [a]`, `hosts: ["*.a.test"]`}, fixture.Hosts("p.a.test"), ReasonHostNotOwned},
		"a Warn policy gives nothing":                   {UnlistedDeny, specs{aHasAll + ", enforcement: Warn"}, fixture.Hosts("p.x.test"), ReasonHostUnlisted},
		"a Warn policy reserves nothing":                {UnlistedDeny, specs{aHasAll, bHasPay + ", enforcement: Warn"}, fixture.Hosts("pay.x.test"), ""},
		"a malformed policy reserves and never grants":  {UnlistedAllow, specs{`hosts: [x.test, "NO!"], namespaces: [a]`}, fixture.Hosts("x.test"), ReasonHostNotOwned},
		"a malformed policy leaves its twin working":    {UnlistedDeny, specs{aHasAll, `hosts: ["*.x.test"], wildcards: Maybe`}, fixture.Hosts("p.x.test"), ""},
		"a malformed pool stays a pool":                 {UnlistedDeny, specs{aHasAll, `hosts: ["*.x.test"], sharing: FirstCome, wildcards: Maybe`}, fixture.Hosts("p.x.test"), firstCome},
		"Exclusive allows a subtree that is all yours":  {UnlistedDeny, specs{aHasAll, `hosts: [pay.x.test], namespaces: [a, b]`}, fixture.Hosts(wildcard), ""},
		"Exclusive refuses over another's name":         {UnlistedDeny, specs{aHasAll, bHasPay}, fixture.TLS(wildcard), ReasonWildcardOverlaps},
		"Exclusive allows a part beside another's name": {UnlistedDeny, specs{aHasAll, bHasPay}, fixture.Hosts("*.pay.x.test"), ""},
		"Exclusive refuses over {namespace}":            {UnlistedDeny, specs{aHasAll, perNS}, fixture.Hosts(wildcard), ReasonWildcardOverlaps},
		"Exclusive refuses in a pool":                   {UnlistedDeny, specs{aHasAll + ", sharing: FirstCome"}, fixture.Hosts("*.p.x.test"), ReasonWildcardOverlaps},
		"Exclusive refuses over a pool":                 {UnlistedDeny, specs{aHasAll, `hosts: [p.x.test], namespaces: [a], sharing: FirstCome`}, fixture.Hosts(wildcard), ReasonWildcardOverlaps},
		"a wildcard under one's own {namespace}":        {UnlistedDeny, specs{perNS}, fixture.Hosts("*.a.x.test"), ""},
		"a wildcard under another's {namespace}":        {UnlistedAllow, specs{perNS}, fixture.Hosts("*.b.x.test"), ReasonWildcardNotOwned},
		"an outranked pattern is no overlap":            {UnlistedDeny, specs{`hosts: ["*.a.test"], namespaces: [a]`, `hosts: ["p.{namespace}.test"]`}, fixture.Hosts("*.a.test"), ""},
		"TLSOnly allows a shared certificate":           {UnlistedDeny, specs{aHasAll + ", wildcards: TLSOnly", bHasPay}, fixture.TLS(wildcard), ""},
		"TLSOnly is Exclusive in a rule":                {UnlistedDeny, specs{aHasAll + ", wildcards: TLSOnly", bHasPay}, fixture.Hosts(wildcard), ReasonWildcardOverlaps},
		"Overlapping always allows":                     {UnlistedDeny, specs{aHasAll + ", wildcards: Overlapping", bHasPay}, fixture.Hosts(wildcard), ""},
		"Forbidden never allows":                        {UnlistedAllow, specs{aHasAll + ", wildcards: Forbidden"}, fixture.TLS(wildcard), ReasonWildcardForbidden},
		"another owner's mode does not help":            {UnlistedDeny, specs{aHasAll + ", wildcards: Forbidden", `hosts: ["*.x.test"], namespaces: [b], wildcards: Overlapping`}, fixture.Hosts(wildcard), ReasonWildcardForbidden},
		"an unlisted wildcard, Allow":                   {UnlistedAllow, nil, fixture.Hosts(wildcard), ""},
		"an unlisted wildcard over a policy, Allow":     {UnlistedAllow, specs{bHasPay}, fixture.Hosts("*.test"), ReasonWildcardOverlaps},
		"an unlisted wildcard, FirstCome":               {UnlistedFirstCome, nil, fixture.Hosts(wildcard), ReasonWildcardUnlisted},
		"a catch-all needs its privilege":               {UnlistedAllow, specs{`namespaces: [a], privileges: [DefaultBackend, RawConfig]`}, fixture.Hosts(""), ReasonCatchAllForbidden},
		"CatchAll includes DefaultBackend":              {UnlistedAllow, specs{`namespaces: [a], privileges: [CatchAll]`}, fixture.All(fixture.Hosts(""), fixture.DefaultBackend), ""},
		"a default backend needs its privilege":         {UnlistedAllow, specs{`namespaces: [b], privileges: [DefaultBackend]`}, fixture.All(fixture.Hosts("x.test"), fixture.DefaultBackend), ReasonDefaultBackendForbidden},
		"raw config needs its privilege":                {UnlistedAllow, specs{`namespaces: [a], privileges: [CatchAll]`}, fixture.Annotation(snippet, "x"), ReasonRawConfigForbidden},
		"RawConfig allows it":                           {UnlistedDeny, specs{`namespaces: [a], privileges: [RawConfig]`}, fixture.Annotation(snippet, "x"), ""},
	} {
		if got := outcomeOf(indexOf(tc.unlisted, tc.policies...).Enforced().Judge(teamA, usesOf(tc.use))); got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

func TestAConfiguredPolicyOutlivesItsStoredNamesake(t *testing.T) {
	index := NewIndex(UnlistedAllow, []v1alpha1.DomainPolicy{*fixture.Policy("p", `hosts: [x.test]`)})
	stored, _ := Compile(fixture.Policy("p", `hosts: [x.test]`))
	index.Set(stored)
	index.Replace(nil)
	got := index.Enforced().Judge(teamA, usesOf(fixture.Hosts("x.test"))).Violations
	if len(got) != 1 || got[0].Policy != (Ref{Name: "p", Configured: true}) {
		t.Errorf("got %v", got)
	}
}

func numbered(n int, format string) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf(format, i)
	}
	return names
}

func TestTheLimitCountsDistinctNames(t *testing.T) {
	view := indexOf(UnlistedAllow).Enforced()
	names := numbered(maxNames, "h%d.test")
	if got := view.Judge(teamA, usesOf(fixture.Hosts(names...), fixture.TLS(names...))); len(got.Violations) > 0 {
		t.Errorf("at the limit: %v", got.Violations[0])
	}
	got := view.Judge(teamA, usesOf(fixture.Hosts(names...), fixture.TLS("more.test", "yet-more.test"))).Violations
	const want = `spec.tls[0].hosts[0]: TooManyNames: "more.test" is past the limit of 5000 distinct names in one Ingress; split the Ingress`
	if len(got) != 1 || got[0].String() != want {
		t.Errorf("past the limit: %v", got)
	}
}

func TestRepeatsAreLimitedToo(t *testing.T) {
	for repeats, want := range map[int]Reason{maxUses: "", maxUses + 1: ReasonTooManyUses} {
		if got := outcomeOf(indexOf(UnlistedAllow).Enforced().Judge(teamA, usesOf(fixture.TLS(slices.Repeat([]string{"a.test"}, repeats)...)))); got != want {
			t.Errorf("%d repeats: got %q", repeats, got)
		}
	}
}

func TestDefaultHost(t *testing.T) {
	const template = `namespaces: [a], defaultHost: "{name}.{namespace}.test"`
	for name, tc := range map[string]struct {
		policies                []string
		ingress, host, obstacle string
	}{
		"placeholders are filled":             {[]string{template}, "web", "web.a.test", ""},
		"only an owner's policy counts":       {[]string{`namespaces: [b], defaultHost: b.test`}, "web", "", ""},
		"a Warn policy fills nothing":         {[]string{template + ", enforcement: Warn"}, "web", "", ""},
		"two spellings of one host agree":     {[]string{template, `namespaceSelector: {}, defaultHost: "{name}.a.test"`}, "web", "web.a.test", ""},
		"two hosts disagree":                  {[]string{template, `namespaceSelector: {}, defaultHost: x.test`, template}, "web", "", "disagree"},
		"a generated name is not known":       {[]string{template}, "", "", "generateName"},
		"which matters only where it is used": {[]string{`namespaces: [a], defaultHost: "{namespace}.test"`}, "", "a.test", ""},
		"the result must be a hostname":       {[]string{template}, strings.Repeat("n", 250), "", "longer"},
	} {
		got := indexOf(UnlistedDeny, tc.policies...).Enforced().DefaultHost(teamA, tc.ingress)
		if got.Host != tc.host || !strings.Contains(got.Obstacle, tc.obstacle) || (got.Obstacle == "") != (tc.obstacle == "") {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

// BenchmarkJudgeNames shows that the time for a name does not grow with their number.
func BenchmarkJudgeNames(b *testing.B) {
	view := indexOf(UnlistedDeny, `hosts: ["*.x.test"], namespaces: [a]`).Enforced()
	for _, n := range []int{50, 500, maxNames, 10 * maxNames} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			ing := fixture.Ingress("a", "web", fixture.Hosts(numbered(n, "h%d.x.test")...))
			for b.Loop() {
				if refused := len(view.Judge(teamA, UsesOfIngress(ing)).Violations) > 0; refused != (n > maxNames) {
					b.Fatal("wrong verdict")
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/name")
		})
	}
}

// BenchmarkChange shows that a change costs the same among any number of policies.
func BenchmarkChange(b *testing.B) {
	for _, n := range []int{10, 10000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			index := indexOf(UnlistedDeny, numbered(n, `hosts: ["*.t%d.test"], namespaces: [a]`)...)
			changed, _ := Compile(fixture.Policy("p0", `hosts: [x.test], namespaces: [b]`))
			for b.Loop() {
				index.Set(changed)
			}
		})
	}
}

func TestUsedLabelsIsSetOnlyWhereLabelsMattered(t *testing.T) {
	view := indexOf(UnlistedDeny,
		`hosts: [listed.test], namespaces: [a], namespaceSelector: {matchLabels: {team: b}}`,
		`hosts: [selected.test], namespaceSelector: {matchLabels: {team: b}}`,
		`hosts: [other.test], namespaces: [b]`).Enforced()
	for _, host := range []string{"listed.test", "selected.test", "other.test", "unlisted.test"} {
		if got := view.Judge(teamA, usesOf(fixture.Hosts(host))).UsedLabels; got != (host == "selected.test") {
			t.Errorf("%s: UsedLabels = %t", host, got)
		}
	}
}
