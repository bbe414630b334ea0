package suggest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/policyfile"
	"github.com/ingressdomain/admission/internal/core/hosts"
)

// A mark for review begins with one of these, of which the most serious come first.
const (
	markAgainstPolicy = "Against a policy: "
	markContested     = "Contested: "
	markSquat         = "Possible squat: "
	markShared        = "Shared by path: "
	markAnothersName  = "Another's name: "
	markUnverified    = "Unverified: "
	markNobodys       = "Nobody's: "
)

var marks = []string{markAgainstPolicy, markContested, markSquat, markShared, markAnothersName, markUnverified, markNobodys}

func bySeriousness(a, b v1alpha1.DomainPolicy) int {
	rank := func(p *v1alpha1.DomainPolicy) int {
		return slices.IndexFunc(append(marks, ""), func(mark string) bool { return strings.HasPrefix(p.Annotations[policyfile.ReviewAnnotation], mark) })
	}
	return cmp.Compare(rank(&a), rank(&b))
}

// Marked returns the policies that need a decision, with the most serious first.
func Marked(policies []v1alpha1.DomainPolicy) []v1alpha1.DomainPolicy {
	marked := slices.DeleteFunc(slices.Clone(policies), func(p v1alpha1.DomainPolicy) bool { return p.Annotations[policyfile.ReviewAnnotation] == "" })
	slices.SortStableFunc(marked, bySeriousness)
	return marked
}

// markOfPermits returns "" unless some of a namespace's permits are in a contest that no other mark tells of.
func (g *suggester) markOfPermits(namespace string, permits []v1alpha1.Permit) string {
	against, others := sets.New[string](), sets.New[string]()
	// The namespace of a shared Gateway is expected to have its tenants' names.
	fronts := slices.ContainsFunc(permits, func(p v1alpha1.Permit) bool { return p.Use == v1alpha1.UseListener })
	for _, p := range permits {
		if p.Host == "" || p.Use == v1alpha1.UseDefaultBackend {
			continue
		}
		users := g.routed[p.Host]
		if ref, objected := g.objection(namespace, p.Host); objected && !isSuggestion(ref) {
			against.Insert(fmt.Sprintf("%s (%s)", p.Host, againstText(ref)))
		} else if objected && p.Use == v1alpha1.UseRoute && hosts.KindOf(p.Host) == hosts.Name && !g.reserved.Has(p.Host) ||
			hosts.KindOf(p.Host) == hosts.Wildcard && p.Use == v1alpha1.UseRoute && g.coversOthers(namespace, p.Host) ||
			hosts.KindOf(p.Host) == hosts.Name && len(users) > 0 && !slices.Contains(users, namespace) && !fronts {
			others.Insert(p.Host)
		}
	}
	mark := markAnothersName
	if against.Len() > 0 {
		mark = markAgainstPolicy
	} else if others.Len() == 0 {
		return ""
	}
	// All are listed, since Overruled looks for each policy here.
	return fmt.Sprintf("%sthese let %s go on with %s. Remove each permit that it should not have.", mark, namespace, strings.Join(append(sets.List(against), sets.List(others)...), ", "))
}

// coversOthers reports whether another namespace routes a wildcard, or a name below it.
func (g *suggester) coversOthers(namespace, wildcard string) bool {
	for host, users := range g.routed {
		if strings.HasSuffix(host, wildcard[1:]) && !slices.Equal(users, []string{namespace}) {
			return true
		}
	}
	return false
}
