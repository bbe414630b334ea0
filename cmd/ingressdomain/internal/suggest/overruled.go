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
	paths := map[string][]v1alpha1.PathPrefix{}
	for ref, p := range s.Policies {
		if isSuggestion(ref) {
			suggestions = append(suggestions, *p)
		} else if p.Spec.Proof == nil {
			written, paths[p.Name] = append(written, *p), p.Spec.Paths
		}
	}
	if len(suggestions) == 0 {
		return nil
	}
	view, found := policy.NewIndex(policy.UnlistedAllow, written).Enforced(), sets.New[Overruling]()
	for _, p := range suggestions {
		for _, g := range givenBy(&p) {
			matches := view.Matches(g.against)
			if len(matches) == 0 || matches[0].Pattern != g.against {
				continue
			}
			at := slices.IndexFunc(matches[0].Policies, func(ref policy.Ref) bool { return g.isWithin(paths[ref.Name]) })
			if at < 0 || strings.Contains(p.Annotations[policyfile.ReviewAnnotation], againstText(matches[0].Policies[0])) {
				continue
			}
			for _, namespace := range p.Spec.Namespaces {
				if !view.Gives(s.Evaluator.Namespace(namespace), g.against, nil) {
					found.Insert(Overruling{g.host, namespace, matches[0].Policies[at].Name, p.Name})
				}
			}
		}
	}
	return slices.SortedFunc(maps.Keys(found), func(a, b Overruling) int {
		return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Suggestion, b.Suggestion))
	})
}

// gift is a host that a suggestion gives, under a path or with none at any. A policy that lists against overrules it.
type gift struct{ host, against, path string }

func givenBy(p *v1alpha1.DomainPolicy) (gifts []gift) {
	for _, host := range p.Spec.Hosts {
		if len(p.Spec.Paths) == 0 {
			gifts = append(gifts, gift{host, host, "/"})
		}
		for _, path := range p.Spec.Paths {
			gifts = append(gifts, gift{host, host, string(path)})
		}
		if parent, isWildcard := strings.CutPrefix(host, "*."); isWildcard && strings.HasPrefix(p.Name, prefix+"contested.") {
			gifts = append(gifts, gift{host, parent, "/"})
		}
	}
	for _, permit := range p.Spec.Permits {
		if (permit.Use == v1alpha1.UseRoute || permit.Use == v1alpha1.UseDNS) && hosts.KindOf(permit.Host) == hosts.Name {
			gifts = append(gifts, gift{permit.Host, permit.Host, permit.Path})
		}
	}
	return gifts
}

func (g gift) isWithin(paths []v1alpha1.PathPrefix) bool {
	return len(paths) == 0 || g.path == "" || slices.ContainsFunc(paths, func(path v1alpha1.PathPrefix) bool { return policy.PathWithin(g.path+"/", string(path)) })
}
