package manifest

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ingressdomain/admission/api/v1alpha1"
)

// rejectConflicts keeps the first policy, exemption and Namespace of each name. A repeat that differs is an
// error, because the cluster would end up with whichever is applied last.
func (s *Set) rejectConflicts() {
	s.Policies = firstOfEach(s, policyKind.Kind, s.Policies, func(p *v1alpha1.DomainPolicy) v1alpha1.DomainPolicySpec { return p.Spec })
	s.Exemptions = firstOfEach(s, exemptionKind.Kind, s.Exemptions, func(e *v1alpha1.DomainExemption) v1alpha1.DomainExemptionSpec { return e.Spec })
	s.Namespaces = firstOfEach(s, namespaceKind.Kind, s.Namespaces, func(n *corev1.Namespace) map[string]string { return n.Labels })
}

func firstOfEach[T metav1.Object, C any](s *Set, kind string, all []Located[T], content func(T) C) (kept []Located[T]) {
	byName := map[string]Located[T]{}
	for _, item := range all {
		name := item.Object.GetName()
		first, seen := byName[name]
		if !seen {
			byName[name] = item
			kept = append(kept, item)
		} else if !equality.Semantic.DeepEqual(content(first.Object), content(item.Object)) {
			err := fmt.Errorf("%s %q differs from the one at %s:%d, which is used", kind, name, first.File(), first.Line(""))
			if first.Overlay() != item.Overlay() {
				err = fmt.Errorf("%w; all overlays are judged together, so name only those of one cluster", err)
			}
			s.fail(item.Position, err)
		}
	}
	return kept
}
