package inventory

import (
	"slices"

	"github.com/ingressdomain/admission/internal/core/kinds"
)

// grants are the valid DomainGrants, by host. They are users too, but a verdict must find them without
// passing over all the others.
type grants map[string][]*kinds.Object

func (g grants) swap(old, object *kinds.Object) {
	if object != nil && object.Grant != nil {
		for _, use := range object.Uses {
			put(g, use.Value, object, (*kinds.Object).Compare)
		}
	}
	if old != nil && old.Grant != nil {
		for _, use := range old.Uses {
			drop(g, use.Value, old, (*kinds.Object).Compare)
		}
	}
}

// Grants returns the DomainGrants that list a name or wildcard, sorted by namespace.
func (x *Inventory) Grants(host string) []*kinds.Object {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return slices.Clone(x.grants[host])
}

// GrantsBy is Grants for one namespace.
func (x *Inventory) GrantsBy(namespace, host string) []*kinds.Object {
	x.mu.RLock()
	defer x.mu.RUnlock()
	list := x.grants[host]
	from, to := span(list, namespace, func(o *kinds.Object) string { return o.Namespace })
	return slices.Clone(list[from:to])
}

// counted is the objects of one of the plugin's own kinds in a namespace.
type counted struct {
	kind      *kinds.Kind
	namespace string
}

func (x *Inventory) count(object *kinds.Object, added int) {
	if object == nil || !object.Kind.IsOwn() {
		return
	}
	of := counted{object.Kind, object.Namespace}
	if x.counts[of] += added; x.counts[of] == 0 {
		delete(x.counts, of)
	}
}

// Count counts the objects of a namespace in one of the plugin's own kinds.
func (x *Inventory) Count(kind *kinds.Kind, namespace string) int {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.counts[counted{kind, namespace}]
}
