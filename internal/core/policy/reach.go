package policy

import (
	"hash/maphash"
	"slices"
	"strings"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/hosts"
)

// Reach is the part of all uses whose verdict a change of one policy can alter.
type Reach struct {
	root node
	// endings has a sketch of the literal labels that each pattern ends in.
	endings []Sketch
	// everywhere is set for the Edge privilege, which bears on names of any domain.
	everywhere bool
}

// Reach returns the reach of putting p in place of the stored policy of its name.
func (x *Index) Reach(p *Policy) *Reach {
	x.mu.RLock()
	old := x.stored[p.ref.Name]
	x.mu.RUnlock()

	reach, marker := &Reach{}, &Policy{}
	for _, version := range []*Policy{old, p} {
		if version != nil {
			reach.everywhere = reach.everywhere || slices.Contains(version.privileges, v1alpha1.PrivilegeEdge)
			for _, pat := range slices.Concat(version.allPatterns(), version.permitPatterns()) {
				reach.root.add(pat, marker)
				ending := string(pat[strings.LastIndexAny(string(pat), "*}")+1:])
				reach.endings = append(reach.endings, sketchDomains(strings.TrimPrefix(ending, ".")))
			}
		}
	}
	return reach
}

// permitPatterns returns patterns for the names that the permits of a policy bear on.
func (p *Policy) permitPatterns() (patterns []pattern) {
	for key := range p.permits {
		if key.below {
			patterns = append(patterns, pattern("*."+key.host))
		} else if key.host != "" {
			patterns = append(patterns, pattern(key.host), pattern(strings.TrimPrefix(key.host, "*.")))
		}
	}
	return patterns
}

// Touches errs toward yes: only a name that no pattern matches is out of reach.
func (r *Reach) Touches(uses []hosts.Use) bool {
	root := cursor{stored: position{node: &r.root}}
	return r.everywhere || slices.ContainsFunc(uses, func(use hosts.Use) bool {
		return use.Kind != hosts.Name || root.search(use.Value, "", nil, func(m match) bool { return m.stored != nil && !m.stored.empty() })
	})
}

// MayTouch is false only if Touches is false for the uses of the sketch.
func (r *Reach) MayTouch(s Sketch) bool {
	const few = 32 // With more, the trie is faster.
	return r.everywhere || s == anything || len(r.endings) > few || slices.ContainsFunc(r.endings, func(ending Sketch) bool { return s&ending == ending })
}

// Sketch is a Bloom filter of the domains that some uses lie in. With it, a preview
// passes over most objects without fetching them from memory.
type Sketch uint64

const anything = ^Sketch(0)

var sketchSeed = maphash.MakeSeed()

// SketchOf returns the sketch of uses.
func SketchOf(uses []hosts.Use) (s Sketch) {
	for _, use := range uses {
		if use.Kind != hosts.Name {
			return anything
		}
		s |= sketchDomains(use.Value)
	}
	return s
}

// sketchDomains sets two bits for name, and two for each domain above it.
func sketchDomains(name string) (s Sketch) {
	for ; name != ""; _, name, _ = strings.Cut(name, ".") {
		hash := maphash.String(sketchSeed, name)
		s |= 1<<(hash%64) | 1<<(hash/64%64)
	}
	return s
}
