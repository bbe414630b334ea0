package policy

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/fixture"
)

// reference is docs/policy.md in the plainest code: it scans every pattern of every
// policy for every question.
type reference struct {
	unlisted Unlisted
	policies []*v1alpha1.DomainPolicy
	ns       Namespace
}

func reversed(name string) []string {
	parts := strings.Split(name, ".")
	slices.Reverse(parts)
	return parts
}

// rank gives a pattern's labels, from the right, digits that sort by specificity.
func rank(pattern string) string {
	digits := ""
	for _, label := range reversed(pattern) {
		digits += cmp.Or(map[string]string{"*": "0", "{namespace}": "1"}[label], "2")
	}
	return digits
}

// matches treats a "*" in the host as a label that only a "*" matches.
func matches(pattern, host string) bool {
	p, h := reversed(pattern), reversed(host)
	for i, label := range p {
		switch {
		case i >= len(h):
			return false
		case label == "*":
			return true
		case h[i] == "*" || label != h[i] && label != "{namespace}":
			return false
		}
	}
	return len(p) == len(h)
}

func (r reference) patterns() (all []string) {
	for _, p := range r.policies {
		all = append(all, p.Spec.Hosts...)
	}
	return all
}

func (r reference) governing(host string) (best string) {
	for _, pattern := range r.patterns() {
		if matches(pattern, host) && (best == "" || rank(pattern) > rank(best)) {
			best = pattern
		}
	}
	return best
}

func (r reference) isOwner(p *v1alpha1.DomainPolicy) bool {
	selector := p.Spec.NamespaceSelector
	return slices.Contains(p.Spec.Namespaces, r.ns.Name) ||
		selector != nil && (len(selector.MatchLabels) == 0 || string(selector.MatchLabels["team"]) == r.ns.Labels["team"])
}

// modes returns the wildcard modes of the policies that give the namespace a pattern.
func (r reference) modes(pattern, host string) (modes []v1alpha1.WildcardMode) {
	if i := slices.Index(reversed(pattern), "{namespace}"); i >= 0 && (i >= len(reversed(host)) || reversed(host)[i] != r.ns.Name) {
		return nil
	}
	for _, p := range r.policies {
		if slices.Contains(p.Spec.Hosts, pattern) && r.isOwner(p) {
			modes = append(modes, p.Spec.Wildcards)
		}
	}
	return modes
}

func (r reference) isPool(pattern string) bool {
	return slices.ContainsFunc(r.policies, func(p *v1alpha1.DomainPolicy) bool {
		return slices.Contains(p.Spec.Hosts, pattern) && p.Spec.Sharing == v1alpha1.SharingFirstCome
	})
}

func (r reference) name(host string) Reason {
	switch pattern := r.governing(host); {
	case pattern == "" && strings.Count(host, ".") == 1 && strings.HasSuffix(host, "."+r.ns.Name):
		return "" // It is the name of a Service.
	case pattern == "":
		return map[Unlisted]Reason{UnlistedDeny: ReasonHostUnlisted, UnlistedFirstCome: firstCome}[r.unlisted]
	case len(r.modes(pattern, host)) == 0:
		return ReasonHostNotOwned
	case r.isPool(pattern):
		return firstCome
	}
	return ""
}

func (r reference) wildcard(host string, inTLS bool) Reason {
	governing := r.governing(host)
	modes := r.modes(governing, host)
	switch {
	case governing == "" && r.unlisted != UnlistedAllow:
		return ReasonWildcardUnlisted
	case governing == "":
	case len(modes) == 0:
		return ReasonWildcardNotOwned
	case slices.Contains(modes, v1alpha1.WildcardsOverlapping), inTLS && slices.Contains(modes, v1alpha1.WildcardsTLSOnly):
		return ""
	case !slices.Contains(modes, v1alpha1.WildcardsExclusive) && !slices.Contains(modes, v1alpha1.WildcardsTLSOnly):
		return ReasonWildcardForbidden
	case r.isPool(governing):
		return ReasonWildcardOverlaps
	}
	depth := len(reversed(host)) - 1
	for _, pattern := range r.patterns() {
		parts := strings.Split(pattern, ".")
		below := len(parts) > depth && matches("*."+strings.Join(parts[len(parts)-depth:], "."), host)
		if below && (governing == "" || rank(pattern) > rank(governing)) && (len(r.modes(pattern, host)) == 0 || r.isPool(pattern)) {
			return ReasonWildcardOverlaps
		}
	}
	return ""
}

func (r reference) judge(use hosts.Use) Reason {
	switch {
	case use.Kind == hosts.Name:
		return r.name(use.Value)
	case use.Kind == hosts.Wildcard:
		return r.wildcard(use.Value, use.InTLS())
	case slices.ContainsFunc(r.policies, func(p *v1alpha1.DomainPolicy) bool { return len(p.Spec.Privileges) > 0 && r.isOwner(p) }):
		return ""
	}
	return ReasonCatchAllForbidden
}

type generator struct {
	*rand.Rand
	depth int
}

func pick[T any](g generator, from ...T) T { return from[g.IntN(len(from))] }

func (g generator) host(placeholder bool) string {
	parts := make([]string, 1+g.IntN(g.depth))
	for i := range parts {
		parts[i] = pick(g, "a", "b")
	}
	if placeholder {
		parts[g.IntN(len(parts))] = "{namespace}"
	}
	return pick(g, "", "*.") + strings.Join(parts, ".")
}

func (g generator) policy(names int) *v1alpha1.DomainPolicy {
	patterns := slices.Compact([]string{`"` + g.host(g.IntN(3) == 0) + `"`, `"` + g.host(false) + `"`})
	return fixture.Policy(fmt.Sprint("p", g.IntN(names)), fmt.Sprintf("hosts: [%s], %s, sharing: %s, wildcards: %s, enforcement: %s, privileges: [%s]",
		strings.Join(patterns[:g.IntN(len(patterns)+1)], ","),
		pick(g, "namespaces: []", "namespaces: [a]", "namespaces: [b]", "namespaces: [a, b]", "namespaceSelector: {}", "namespaces: [b], namespaceSelector: {matchLabels: {team: red}}"),
		pick(g, "Shared", "Shared", "Shared", "FirstCome"),
		pick(g, "Exclusive", "Exclusive", "TLSOnly", "Overlapping", "Forbidden"),
		pick(g, "Deny", "Deny", "Deny", "Warn"),
		pick(g, "", "", "", "CatchAll")))
}

func TestIndexAgreesWithTheReference(t *testing.T) {
	compile := func(p *v1alpha1.DomainPolicy) *Policy {
		compiled, err := Compile(p)
		fixture.Must(t, err)
		return compiled
	}
	isWarn := func(p *v1alpha1.DomainPolicy) bool { return p.Spec.Enforcement == v1alpha1.EnforcementWarn }
	seen := map[Reason]int{}

	for seed := range uint64(60) {
		// Every fourth seed crowds few patterns with many policies.
		g, names := generator{rand.New(rand.NewPCG(seed, 0)), 3}, 8
		switch seed % 4 {
		case 0:
			g.depth, names = 1, 200
		case 1:
			g.depth = 5 // Long runs of labels are split and joined.
		}
		unlisted := pick(g, UnlistedAllow, UnlistedDeny, UnlistedFirstCome)
		index, stored := NewIndex(unlisted, nil), map[string]*v1alpha1.DomainPolicy{}

		for step := range 40 + names {
			if p := g.policy(names); g.IntN(4) == 0 {
				delete(stored, p.Name)
				index.Delete(p.Name)
			} else {
				stored[p.Name] = p
				index.Set(compile(p))
			}
			if step%(names/8) != 0 {
				continue
			}

			all := slices.SortedFunc(maps.Values(stored), func(a, b *v1alpha1.DomainPolicy) int { return strings.Compare(a.Name, b.Name) })
			g.Shuffle(len(all), reflect.Swapper(all))
			rebuilt := NewIndex(unlisted, nil)
			for _, p := range all {
				rebuilt.Set(compile(p))
			}
			enforced, draft := slices.DeleteFunc(slices.Clone(all), isWarn), g.policy(names)
			withDraft := append(slices.DeleteFunc(slices.Clone(enforced), func(p *v1alpha1.DomainPolicy) bool { return p.Name == draft.Name }), draft)
			reach := index.Reach(compile(draft))

			// Two previews at once must not see each other, nor may the other views.
			index.Preview(compile(g.policy(names)), func(View) {
				index.Preview(compile(draft), func(preview View) {
					if index.count != rebuilt.count || index.root.size() != rebuilt.root.size() {
						t.Fatalf("seed %d, step %d: a preview has changed the index", seed, step)
					}
					for range 12 {
						ns := Namespace{Name: pick(g, "a", "b"), Labels: labels.Set{"team": pick(g, "red", "blue")}}
						uses := usesOf(pick(g, fixture.Hosts(g.host(false)), fixture.Hosts(g.host(false)), fixture.TLS(g.host(false)), fixture.Hosts("")))
						check := func(view string, got View, policies []*v1alpha1.DomainPolicy) Reason {
							want := reference{unlisted, policies, ns}.judge(uses[0])
							if got := outcomeOf(got.Judge(ns, uses)); got != want {
								t.Fatalf("seed %d, step %d, %s view: %v of %v is %q, want %q", seed, step, view, uses[0], ns, got, want)
							}
							seen[want]++
							return want
						}
						check("rehearsal", index.Rehearsal(), all)
						if check("enforced", index.Enforced(), enforced) != check("preview", preview, withDraft) && !reach.Touches(uses) {
							t.Fatalf("seed %d, step %d: the draft changes %v outside its reach", seed, step, uses[0])
						}
						if reach.Touches(uses) && !reach.MayTouch(SketchOf(uses)) {
							t.Fatalf("seed %d, step %d: the sketch hides %v from the draft", seed, step, uses)
						}
						if a, b := index.Enforced().Judge(ns, uses), rebuilt.Enforced().Judge(ns, uses); !reflect.DeepEqual(a, b) {
							t.Fatalf("seed %d, step %d: the order of policies turns %v into %v", seed, step, a, b)
						}
					}
				})
			})
		}

		for name := range stored {
			index.Delete(name)
		}
		if len(index.root.children) > 0 || index.count != [tiers]int{} {
			t.Fatalf("seed %d: an emptied index keeps %v, %v", seed, index.root.children, index.count)
		}
	}
	if len(seen) != 9 {
		t.Errorf("the generator misses outcomes: %v", seen)
	}
}
