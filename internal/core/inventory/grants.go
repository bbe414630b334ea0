package inventory

import (
	"slices"

	"github.com/ingressdomain/admission/internal/core/kinds"
)

// grants are the valid DomainGrants. They are users too, but a verdict must find them without
// passing over all the others.
type grants struct {
	// byHost has lists that are sorted, and are replaced rather than edited.
	byHost map[string][]*kinds.Object
}

func (g *grants) swap(old, object *kinds.Object) {
	if old != nil && old.Grant != nil {
		g.edit(old, func(list []*kinds.Object, at int) []*kinds.Object { return slices.Concat(list[:at], list[at+1:]) })
	}
	if object != nil && object.Grant != nil {
		g.edit(object, func(list []*kinds.Object, at int) []*kinds.Object {
			if at == len(list) { // This keeps a sorted first list linear. It is safe, as no reader looks past its own length.
				return append(list, object)
			}
			return slices.Concat(list[:at], []*kinds.Object{object}, list[at:])
		})
	}
}

func (g *grants) edit(object *kinds.Object, edit func(list []*kinds.Object, at int) []*kinds.Object) {
	for _, use := range object.Uses {
		at, _ := slices.BinarySearchFunc(g.byHost[use.Value], object, (*kinds.Object).Compare)
		g.byHost[use.Value] = edit(g.byHost[use.Value], at)
		if len(g.byHost[use.Value]) == 0 {
			delete(g.byHost, use.Value)
		}
	}
}

// Grants returns the DomainGrants that list a name or wildcard, sorted by namespace. The caller
// must not change the list.
func (x *Inventory) Grants(host string) []*kinds.Object {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.grants.byHost[host]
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
