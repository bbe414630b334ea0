package policy

import (
	"slices"
	"strings"

	"github.com/ingressdomain/admission/plugin/ingressdomain/hosts"
)

// Reach is the part of all uses whose verdict a change of one policy can alter.
type Reach struct {
	root node
	// endings has the literal end of each pattern. A preview asks about every stored
	// name, and with few patterns these rule out nearly all, faster than the trie.
	endings []string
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
				reach.endings = append(reach.endings, string(pat[strings.LastIndexAny(string(pat), "*}")+1:]))
			}
		}
	}
	return reach
}

// Touches errs toward yes: only a name that no pattern matches is out of reach.
func (r *Reach) Touches(uses []hosts.Use) bool {
	for i := range uses {
		if uses[i].Kind != hosts.Name || r.matches(uses[i].Value) {
			return true
		}
	}
	return false
}

func (r *Reach) matches(name string) bool {
	const few = 32
	if len(r.endings) <= few && !slices.ContainsFunc(r.endings, func(ending string) bool { return strings.HasSuffix(name, ending) }) {
		return false
	}
	return r.root.search(name, "", nil, func(m match) bool { return !m.grants.empty() })
}
