package policy

import (
	"maps"
	"slices"
)

// Directory finds the policies that have a namespace among their owners. It does not follow
// changes of the index.
type Directory struct {
	listing map[string][]*Policy
	// selecting has each policy with a selector under the labels that this needs.
	selecting map[label][]*Policy
}

// Directory returns that of the policies, stored and configured, rehearsals included.
func (x *Index) Directory() *Directory {
	x.mu.RLock()
	all := slices.AppendSeq(slices.Clone(x.configured), maps.Values(x.stored))
	x.mu.RUnlock()

	d := &Directory{map[string][]*Policy{}, map[label][]*Policy{}}
	for _, p := range all {
		for _, namespace := range p.namespaces {
			d.listing[namespace] = append(d.listing[namespace], p)
		}
		if p.selector == nil {
			continue
		}
		for _, needed := range p.selector.needs() {
			d.selecting[needed] = append(d.selecting[needed], p)
		}
	}
	return d
}

// Of returns the policies of a namespace, sorted.
func (d *Directory) Of(namespace Namespace) []Ref {
	var candidates []*Policy
	for has := range namespace.allLabels {
		candidates = append(candidates, d.selecting[has]...)
	}
	found := slices.DeleteFunc(candidates, func(p *Policy) bool { return !p.selector.matches(namespace.Labels) })
	found = append(found, d.listing[namespace.Name]...)
	slices.SortFunc(found, (*Policy).compare)
	refs := slices.Grow([]Ref(nil), len(found))
	for _, p := range slices.Compact(found) {
		refs = append(refs, p.ref)
	}
	return refs
}
