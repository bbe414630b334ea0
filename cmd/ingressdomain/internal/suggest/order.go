package suggest

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/snapshot"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// Order arranges suggestions so that applying them one by one puts no object in violation on the
// way. Where each of two policies needs the other first there is no such order, and it also
// returns the objects that are harmed for that moment.
func Order(s *snapshot.Snapshot, objects []*kinds.Object, policies []v1alpha1.DomainPolicy) ([]v1alpha1.DomainPolicy, []snapshot.Key) {
	policies = slices.Clone(policies)
	slices.SortStableFunc(policies, func(a, b v1alpha1.DomainPolicy) int {
		return cmp.Or(cmp.Compare(breadth(&a), breadth(&b)), bySeriousness(a, b))
	})
	state := stateWith(s, objects)
	// They are first ordered as if no earlier suggestion were stored, so that a run after they
	// have been applied prints them in the same order.
	policies, harmed := arrange(s.NewSteps(state, objects, func(ref policy.Ref) bool { return !isSuggestion(ref) }), policies)
	for ref := range s.Policies {
		if isSuggestion(ref) {
			return arrange(s.NewSteps(state, objects, func(policy.Ref) bool { return true }), policies)
		}
	}
	return policies, harmed
}

// breadth ranks a policy by how much it can take from others, as a first guess at a safe order.
// Permits take nothing, and a wildcard takes all that has no narrower pattern yet.
func breadth(p *v1alpha1.DomainPolicy) int {
	switch {
	case len(p.Spec.Hosts) == 0:
		return 0
	case strings.HasPrefix(p.Name, prefix+"namespace"):
		return 2
	default:
		return 1
	}
}

// arrange takes each policy as soon as it harms nothing. If all that are left do harm, it takes
// the one that does the least.
func arrange(steps *snapshot.Steps, waiting []v1alpha1.DomainPolicy) (ordered []v1alpha1.DomainPolicy, harmed []snapshot.Key) {
	seen := sets.New[snapshot.Key]()
	for len(waiting) > 0 {
		var later []v1alpha1.DomainPolicy
		var harms [][]snapshot.Key
		for _, p := range waiting {
			if found := steps.Harms(&p); len(found) > 0 {
				later, harms = append(later, p), append(harms, found)
				continue
			}
			steps.Apply(&p)
			ordered = append(ordered, p)
		}
		if len(later) == len(waiting) {
			least := 0
			for i := range harms {
				if len(harms[i]) < len(harms[least]) {
					least = i
				}
			}
			for _, key := range harms[least] {
				if !seen.Has(key) {
					harmed = append(harmed, key)
					seen.Insert(key)
				}
			}
			steps.Apply(&later[least])
			ordered, later = append(ordered, later[least]), slices.Delete(later, least, least+1)
		}
		waiting = later
	}
	return ordered, harmed
}
