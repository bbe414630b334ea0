package policy

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// selector is a valid label selector. labels.Selector compares a label with each value
// of a term in turn, and a term may have a thousand.
type selector struct {
	terms []term
}

// term says that a label has one of some values, or that it does not.
type term struct {
	key     string
	values  []string // Sorted. With none, any value will do.
	negated bool
}

func compileSelector(in *metav1.LabelSelector) *selector {
	s := &selector{}
	for _, key := range slices.Sorted(maps.Keys(in.MatchLabels)) {
		s.terms = append(s.terms, term{key: key, values: []string{in.MatchLabels[key]}})
	}
	for _, e := range in.MatchExpressions {
		negated := e.Operator == metav1.LabelSelectorOpNotIn || e.Operator == metav1.LabelSelectorOpDoesNotExist
		s.terms = append(s.terms, term{e.Key, slices.Sorted(slices.Values(e.Values)), negated})
	}
	return s
}

func (s *selector) matches(set labels.Set) bool {
	for _, t := range s.terms {
		value, holds := set[t.key]
		if holds && len(t.values) > 0 {
			_, holds = slices.BinarySearch(t.values, value)
		}
		if holds == t.negated {
			return false
		}
	}
	return true
}
