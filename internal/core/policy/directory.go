package policy

import (
	"maps"
	"slices"
)

// Directory finds the policies that have a namespace among their owners. It does not follow
// changes of the index.
type Directory struct {
	listing map[string][]*Policy
	// selecting has each policy with a selector under the labels of which a namespace must
	// have one, or else under the zero label.
	selecting map[label][]*Policy
}

type label struct{ key, value string }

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
		needed := term{values: []string{""}}
		if i := slices.IndexFunc(p.selector.terms, func(t term) bool { return !t.negated && len(t.values) > 0 }); i >= 0 {
			needed = p.selector.terms[i]
		}
		for _, value := range needed.values {
			d.selecting[label{needed.key, value}] = append(d.selecting[label{needed.key, value}], p)
		}
	}
	return d
}

// Of returns the policies of a namespace, sorted.
func (d *Directory) Of(namespace Namespace) []Ref {
	candidates := slices.Clone(d.selecting[label{}])
	for key, value := range namespace.Labels {
		candidates = append(candidates, d.selecting[label{key, value}]...)
	}
	found := slices.DeleteFunc(candidates, func(p *Policy) bool { return !p.selector.matches(namespace.Labels) })
	found = append(found, d.listing[namespace.Name]...)
	slices.SortFunc(found, (*Policy).compare)
	var refs []Ref
	for _, p := range slices.Compact(found) {
		refs = append(refs, p.ref)
	}
	return refs
}
