package suggest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/policyfile"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/snapshot"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// Overruling is a host that a policy lists and keeps from a namespace, which an earlier suggestion still lets in. Both
// policies are in force, so that is no violation.
type Overruling struct {
	Host       string `json:"host"`
	Namespace  string `json:"namespace"`
	Policy     string `json:"policy"`
	Suggestion string `json:"suggestion"`
}

func againstText(ref policy.Ref) string { return fmt.Sprintf("against DomainPolicy %q", ref.Name) }

// Overruled returns them sorted. It leaves out the permits whose mark says that they go against a policy, since
// somebody has applied those with open eyes.
func Overruled(s *snapshot.Snapshot) []Overruling {
	var written, suggestions []v1alpha1.DomainPolicy
	for ref, p := range s.Policies {
		if isSuggestion(ref) {
			suggestions = append(suggestions, *p)
		} else if p.Spec.Proof == nil {
			written = append(written, *p)
		}
	}
	if len(suggestions) == 0 {
		return nil
	}
	view, found := policy.NewIndex(policy.UnlistedAllow, written).Enforced(), sets.New[Overruling]()
	for _, p := range suggestions {
		given := sets.New(p.Spec.Hosts...)
		for _, permit := range p.Spec.Permits {
			if permit.Use == v1alpha1.UseRoute || permit.Use == v1alpha1.UseDNS {
				given.Insert(permit.Host)
			}
		}
		for host := range given {
			matches := view.Matches(host)
			if len(matches) == 0 || matches[0].Pattern != host || hosts.KindOf(host) != hosts.Name && !slices.Contains(p.Spec.Hosts, host) {
				continue
			}
			by := matches[0].Policies[0]
			for _, namespace := range p.Spec.Namespaces {
				if !view.Gives(s.Evaluator.Namespace(namespace), host, nil) && !strings.Contains(p.Annotations[policyfile.ReviewAnnotation], againstText(by)) {
					found.Insert(Overruling{host, namespace, by.Name, p.Name})
				}
			}
		}
	}
	return slices.SortedFunc(maps.Keys(found), func(a, b Overruling) int {
		return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Suggestion, b.Suggestion))
	})
}
