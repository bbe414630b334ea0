package policy

import (
	"slices"

	"github.com/ingressdomain/admission/api/v1alpha1"
)

// audience is the namespaces that a grant or an exemption is for.
type audience struct {
	namespaces []string  // Sorted.
	selector   *selector // Nil without a namespaceSelector.
}

func compileAudience(namespaces []string, byLabel *v1alpha1.NamespaceSelector) audience {
	a := audience{namespaces: slices.Sorted(slices.Values(namespaces))}
	if byLabel != nil {
		a.selector = compileSelector(labelSelector(byLabel))
	}
	return a
}

// Namespaces returns those that are listed, and whether a selector adds more.
func (a *audience) Namespaces() (listed []string, selects bool) {
	return slices.Clone(a.namespaces), a.selector != nil
}

// Names reports whether a namespace is among them, and whether that rests on its labels.
func (a *audience) Names(namespace Namespace) (named, usedLabels bool) {
	if _, listed := slices.BinarySearch(a.namespaces, namespace.Name); listed || a.selector == nil {
		return listed, false
	}
	return a.selector.matches(namespace.Labels), len(a.selector.terms) > 0
}
