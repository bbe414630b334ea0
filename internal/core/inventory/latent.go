package inventory

import (
	"cmp"
	"slices"

	"github.com/ingressdomain/admission/internal/core/kinds"
)

// Bearer is an object with one of its latent uses or marks.
type Bearer struct {
	*kinds.Object
	Mark *kinds.Latent
}

// bySubject puts the newest of a subject last, so that a new object moves few others.
func bySubject(a, b Bearer) int {
	return cmp.Or(cmp.Compare(a.Mark.Subject, b.Mark.Subject), cmp.Compare(a.Created, b.Created), a.Compare(b.Object))
}

// bearers are by key, each sorted by subject.
type bearers map[kinds.Key][]Bearer

func (all bearers) swap(old, object *kinds.Object) {
	all.each(old, func(list []Bearer, at int, _ Bearer) []Bearer { return slices.Delete(list, at, at+1) })
	all.each(object, func(list []Bearer, at int, b Bearer) []Bearer { return slices.Insert(list, at, b) })
}

func (all bearers) each(object *kinds.Object, change func(list []Bearer, at int, b Bearer) []Bearer) {
	for i := 0; object != nil && i < len(object.Latent); i++ {
		if b := (Bearer{object, &object.Latent[i]}); b.Mark.Key != 0 {
			at, _ := slices.BinarySearchFunc(all[b.Mark.Key], b, bySubject)
			if all[b.Mark.Key] = change(all[b.Mark.Key], at, b); len(all[b.Mark.Key]) == 0 {
				delete(all, b.Mark.Key)
			}
		}
	}
}

// Bearers returns the objects that have a key, but for those that have it with one subject.
func (x *Inventory) Bearers(key kinds.Key, except string) []Bearer {
	x.mu.RLock()
	defer x.mu.RUnlock()
	list := x.bearers[key]
	from, to := span(list, except, func(b Bearer) string { return b.Mark.Subject })
	return slices.Concat(list[:from], list[to:])
}

// Has reports whether some object has a key.
func (x *Inventory) Has(key kinds.Key) bool {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return len(x.bearers[key]) > 0
}
