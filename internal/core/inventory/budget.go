package inventory

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/ingressdomain/admission/internal/core/kinds"
)

// Room returns the weight that is kept whole for a namespace with a budget. It is more, because
// writes that come at the same time are each judged without the others.
func Room(budget int64) int64 { return budget + budget/8 }

// SetWithin is Set for an inventory whose size no tenant may decide. Objects get past the budget of
// their namespace where nothing refuses them. Of those it keeps stubs, and in the end nothing. It returns
// what it has kept.
func (x *Inventory) SetWithin(object *kinds.Object, budget int64) (*kinds.Object, Change) {
	x.mu.Lock()
	defer x.mu.Unlock()
	old := x.objects[object.Kind][object.NamespacedName].object
	if same(old, object) {
		return old, Change{}
	}
	// What is kept whole does not turn into a stub, unless it grows.
	if others := x.weights[object.Namespace] - weightOf(old); object.Weight > weightOf(old) && others+object.Weight > Room(budget) {
		if object = object.Stub(); old == nil && others > Room(budget)+budget/8 {
			object = withoutUses(object)
		}
	}
	return object, x.swap(object)
}

// WouldPass reports whether a write would add to what its namespace has, and bring that past a budget.
// Repeats add to it and widen nothing.
func (x *Inventory) WouldPass(kind *kinds.Kind, name types.NamespacedName, written *kinds.Footprint, budget int64) bool {
	weight := written.Weight()
	x.mu.RLock()
	defer x.mu.RUnlock()
	total := x.weights[name.Namespace] + weight
	if total <= budget {
		return false
	}
	old := x.objects[kind][name].object
	if !written.Widens && (old == nil || slices.Contains(old.Uses, kinds.SurplusUse())) { // What it weighed is not known.
		return false
	}
	return weight > weightOf(old) && total-weightOf(old) > budget
}

func (x *Inventory) weigh(namespace string, added int64) {
	if x.weights[namespace] += added; x.weights[namespace] == 0 {
		delete(x.weights, namespace)
	}
}

func weightOf(object *kinds.Object) int64 {
	if object == nil {
		return 0
	}
	return object.Weight
}
