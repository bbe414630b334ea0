package policy

import (
	"reflect"
	"slices"
	"strings"
)

// Rival is another policy that gives one of a policy's patterns to other namespaces.
type Rival struct {
	Pattern string
	Policy  Ref
}

// Rivals returns one for each pattern of p that has any, where both give the same path. A
// pattern with a placeholder has none, since it gives each owner its own names.
func (x *Index) Rivals(p *Policy) []Rival {
	if p.proof != nil {
		return nil
	}
	x.mu.RLock()
	defer x.mu.RUnlock()
	var rivals []Rival
	differs := map[*Policy]bool{}
	for _, pat := range p.patterns {
		at := position{node: &x.root}
		rest, wildcard := pat.split()
		for label := ""; rest != ""; at = at.step(label) {
			rest, label = cutLast(rest)
		}
		listed := at.roster(wildcard)
		if listed == nil || listed[enforced] == nil || strings.Contains(string(pat), namespacePlaceholder) {
			continue
		}
		if i := slices.IndexFunc(listed[enforced].all, func(other *Policy) bool {
			return remember(&differs, other, func() bool { return other.ref != p.ref && p.contends(other) })
		}); i >= 0 {
			rivals = append(rivals, Rival{string(pat), listed[enforced].all[i].ref})
		}
	}
	return rivals
}

func (p *Policy) contends(other *Policy) bool {
	hasOwners := func(p *Policy) bool { return len(p.namespaces) > 0 || p.selector != nil }
	return hasOwners(p) && hasOwners(other) && (!slices.Equal(p.namespaces, other.namespaces) || !reflect.DeepEqual(p.selector, other.selector)) &&
		slices.ContainsFunc(orRoot(p.paths), func(path prefix) bool { return slices.Contains(orRoot(other.paths), path) })
}
