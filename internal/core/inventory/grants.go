package inventory

import (
	"slices"

	"github.com/ingressdomain/admission/internal/core/kinds"
)

// grants are the valid DomainGrants. They are users too, but a verdict must find them without
// passing over all the others.
type grants struct {
	// byHost has lists that are sorted, and are replaced rather than edited.
	byHost      map[string][]*kinds.Object
	byNamespace map[string]int
}

func (g *grants) swap(old, object *kinds.Object) {
	if old != nil && old.Grant != nil {
		g.edit(old, -1, func(list []*kinds.Object, at int) []*kinds.Object { return slices.Concat(list[:at], list[at+1:]) })
	}
	if object != nil && object.Grant != nil {
		g.edit(object, 1, func(list []*kinds.Object, at int) []*kinds.Object {
			if at == len(list) { // This keeps a sorted first list linear. It is safe, as no reader looks past its own length.
				return append(list, object)
			}
			return slices.Concat(list[:at], []*kinds.Object{object}, list[at:])
		})
	}
}

func (g *grants) edit(object *kinds.Object, count int, edit func(list []*kinds.Object, at int) []*kinds.Object) {
	g.byNamespace[object.Namespace] += count
	if g.byNamespace[object.Namespace] == 0 {
		delete(g.byNamespace, object.Namespace)
	}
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

// GrantsOf counts the DomainGrants of a namespace.
func (x *Inventory) GrantsOf(namespace string) int {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.grants.byNamespace[namespace]
}
