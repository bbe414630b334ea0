package policy

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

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

// label is a key of an index of selectors or namespaces. Every namespace has the zero label.
type label struct{ key, value string }

// needs returns the labels of which a namespace must have one to match.
func (s *selector) needs() []label {
	i := slices.IndexFunc(s.terms, func(t term) bool { return !t.negated && len(t.values) > 0 })
	if i < 0 {
		return []label{{}}
	}
	needed := make([]label, len(s.terms[i].values))
	for j, value := range s.terms[i].values {
		needed[j] = label{s.terms[i].key, value}
	}
	return needed
}

func (n Namespace) allLabels(yield func(label) bool) {
	for key, value := range n.Labels {
		if !yield(label{key, value}) {
			return
		}
	}
	yield(label{})
}

// WrittenSpec has the selector of a policy, grant or exemption as its JSON was written.
type WrittenSpec struct {
	Spec struct {
		NamespaceSelector map[string]json.RawMessage `json:"namespaceSelector"`
	} `json:"spec"`
}

// Validate refuses a selector whose last term was probably commented out. It is for input alone,
// since one that is stored keeps its meaning.
func (w *WrittenSpec) Validate(spec *field.Path) (errs field.ErrorList) {
	for _, name := range []string{"matchLabels", "matchExpressions"} {
		if text := strings.Join(strings.Fields(string(w.Spec.NamespaceSelector[name])), ""); text == "null" || text == "{}" || text == "[]" {
			errs = append(errs, field.Required(spec.Child("namespaceSelector", name), "it is empty, so it keeps no namespace out; fill it in or remove it, and to select all write namespaceSelector: {}"))
		}
	}
	return errs
}
