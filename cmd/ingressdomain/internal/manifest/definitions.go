package manifest

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/api/v1alpha1"
)

// Ref names a DomainPolicy, a DomainExemption or a Namespace.
type Ref struct{ Kind, Name string }

func (r Ref) String() string { return fmt.Sprintf("%s %q", r.Kind, r.Name) }

// definition is a place where the input has a policy, an exemption or a Namespace.
type definition struct {
	Ref
	Position
}

func (s *Set) definitions() []definition {
	return slices.Concat(definitionsOf(policyKind.Kind, s.Policies), definitionsOf(exemptionKind.Kind, s.Exemptions), definitionsOf(namespaceKind.Kind, s.Namespaces))
}

func definitionsOf[T metav1.Object](kind string, all []Located[T]) (found []definition) {
	for _, item := range all {
		found = append(found, definition{Ref{kind, item.Object.GetName()}, item.Position})
	}
	return found
}

// conflict is two definitions of one name that differ in a way that can change a verdict.
type conflict struct {
	Ref
	first, other Position
}

// dropRepeats keeps the first policy, exemption and Namespace of each name.
func (s *Set) dropRepeats() []conflict {
	var policies, exemptions, namespaces []conflict
	s.Policies, policies = firstOfEach(policyKind.Kind, s.Policies, func(p *v1alpha1.DomainPolicy) any { return p.Spec })
	s.Exemptions, exemptions = firstOfEach(exemptionKind.Kind, s.Exemptions, func(e *v1alpha1.DomainExemption) any { return e.Spec })
	s.Namespaces, namespaces = firstOfEach(namespaceKind.Kind, s.Namespaces, func(n *corev1.Namespace) any { return n.Labels })
	return slices.Concat(policies, exemptions, namespaces)
}

func firstOfEach[T metav1.Object](kind string, all []Located[T], content func(T) any) (kept []Located[T], conflicts []conflict) {
	byName := map[string]Located[T]{}
	for _, item := range all {
		name := item.Object.GetName()
		first, seen := byName[name]
		if !seen {
			byName[name] = item
			kept = append(kept, item)
		} else if !equality.Semantic.DeepEqual(content(first.Object), content(item.Object)) {
			conflicts = append(conflicts, conflict{Ref{kind, name}, first.Position, item.Position})
		}
	}
	return kept, conflicts
}

// rejectConflicts drops the repeats, and makes an error of each that differs, because the
// cluster would end up with whichever is applied last.
func (s *Set) rejectConflicts() {
	for _, c := range s.dropRepeats() {
		s.fail(c.other, fmt.Errorf("%s differs from the one at %s:%d, which is used", c.Ref, c.first.File(), c.first.Line("")))
	}
}

// Agreed returns the policies, exemptions and Namespaces of some overlays, except those on which
// they differ. It names those in disputed.
func Agreed(overlays []*Set) (agreed *Set, disputed []Ref) {
	agreed = &Set{}
	for _, overlay := range overlays {
		agreed.add(&Set{Policies: overlay.Policies, Exemptions: overlay.Exemptions, Namespaces: overlay.Namespaces})
	}
	refs := sets.New[Ref]()
	for _, c := range agreed.dropRepeats() {
		if !refs.Has(c.Ref) {
			refs.Insert(c.Ref)
			disputed = append(disputed, c.Ref)
		}
	}
	agreed.Policies = without(refs, policyKind.Kind, agreed.Policies)
	agreed.Exemptions = without(refs, exemptionKind.Kind, agreed.Exemptions)
	agreed.Namespaces = without(refs, namespaceKind.Kind, agreed.Namespaces)
	return agreed, disputed
}

func without[T metav1.Object](refs sets.Set[Ref], kind string, all []Located[T]) []Located[T] {
	return slices.DeleteFunc(all, func(item Located[T]) bool { return refs.Has(Ref{kind, item.Object.GetName()}) })
}
