package policy

import (
	"slices"

	"github.com/ingressdomain/admission/plugin/ingressdomain/hosts"
)

// Reach is the part of all uses whose verdict a change of one policy can alter.
type Reach struct {
	root node
}

// Reach returns the reach of putting p in place of the stored policy of its name.
func (x *Index) Reach(p *Policy) *Reach {
	x.mu.RLock()
	old := x.stored[p.ref.Name]
	x.mu.RUnlock()

	reach, marker := &Reach{}, &Policy{}
	for _, version := range []*Policy{old, p} {
		if version != nil {
			for _, pat := range version.patterns {
				reach.root.add(pat, marker)
			}
		}
	}
	return reach
}

// Touches errs toward yes: only a name that no pattern matches is out of reach.
func (r *Reach) Touches(uses []hosts.Use) bool {
	return slices.ContainsFunc(uses, func(use hosts.Use) bool {
		return use.Kind != hosts.Name || r.root.search(use.Value, "", nil, func(m match) bool { return !m.grants.empty() })
	})
}
