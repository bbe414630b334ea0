package policy

import (
	"slices"
	"time"

	"github.com/ingressdomain/admission/internal/core/hosts"
)

// Match is a pattern that matches a host.
type Match struct {
	Pattern  string
	Policies []Ref
	// FirstCome is set if its names go to one owner each.
	FirstCome bool
	// Proved is set if it is a proof's.
	Proved bool
}

// Matches returns the patterns that match a name, or that cover a wildcard, most
// specific first. The first one governs.
func (v View) Matches(host string) []Match {
	v.index.mu.RLock()
	defer v.index.mu.RUnlock()

	name, subtree := searchFor(host)
	var matches []Match
	v.search(name, subtree, func(m match) bool {
		found := Match{FirstCome: v.firstPool(m) != nil}
		flat := false
		v.each(m, func(p *Policy) {
			flat, found.Proved = flat || p.flat, p.proof != nil
			if len(found.Policies) == 0 || found.Policies[len(found.Policies)-1] != p.ref {
				found.Policies = append(found.Policies, p.ref)
			}
		})
		for _, group := range v.groups(m) {
			if group != nil && flat {
				found.Pattern = "*-" + string(group.pattern)
			} else if group != nil {
				found.Pattern = string(group.pattern)
			}
		}
		if found.Policies != nil {
			matches = append(matches, found)
		}
		return false
	})
	return matches
}

// Contact returns that of the pool which a name is in, if it has one.
func (v View) Contact(name string) string {
	v.index.mu.RLock()
	defer v.index.mu.RUnlock()
	if m, governed := v.governing(name, nil); governed && v.firstPool(m) != nil {
		return v.firstPool(m).contact
	}
	return ""
}

// Hold returns how long the pool of a name keeps it unused. It is zero unless each of its policies says.
func (v View) Hold(name string) (hold time.Duration) {
	v.index.mu.RLock()
	defer v.index.mu.RUnlock()
	m, governed := v.governing(name, nil)
	if governed {
		v.each(m, func(p *Policy) {
			governed = governed && (p.hold > 0 || !p.firstCome)
			hold = max(hold, p.hold)
		})
	}
	if !governed {
		return 0
	}
	return hold
}

// Governor returns the policy that decides on a path of a name or wildcard for a namespace, and
// the prefix by which it does. That is one which gives it the path, if there is any.
func (v View) Governor(namespace Namespace, host, path string, entrances []hosts.Entrance) (policy Ref, prefix string, found bool) {
	v.index.mu.RLock()
	defer v.index.mu.RUnlock()
	s := subject{View: v, namespace: namespace, scope: hosts.Scope{Entrances: entrances}}
	m, governed := v.governing(searchFor(host))
	if !governed {
		return Ref{}, "", false
	}
	at, _ := literal(path)
	at, share, listed := s.divide(m).governing(at)
	if !listed {
		return Ref{}, "", false
	}
	return share.policy.ref, at.String(), true
}

// Givers returns the policies of the pattern that governs a name or wildcard, as far as they
// have the namespace among their owners.
func (v View) Givers(namespace Namespace, host string) (givers []Ref) {
	v.index.mu.RLock()
	defer v.index.mu.RUnlock()
	if m, governed := v.governing(searchFor(host)); governed {
		s := subject{View: v, namespace: namespace}
		s.ownsThrough(m, func(p *Policy) bool {
			if !slices.Contains(givers, p.ref) {
				givers = append(givers, p.ref)
			}
			return false
		})
	}
	return givers
}

// SomeOwned returns the first few patterns that policies and proofs give to a namespace.
func (v View) SomeOwned(namespace Namespace) (owned []string) {
	const few = 3
	v.index.mu.RLock()
	defer v.index.mu.RUnlock()
	s := subject{View: v, namespace: namespace}
	s.through(v.giving(func(x *Index) *roster { return &x.givers }), func(p *Policy) bool {
		for _, variant := range p.variants() {
			for i := 0; i < len(variant.patterns) && len(owned) < few; i++ {
				text := expand(string(variant.patterns[i]), namespace.Name, "")
				if variant.flat {
					text = "*-" + text
				}
				if len(p.paths) > 0 {
					text = "paths of " + text
				}
				if !slices.Contains(owned, text) {
					owned = append(owned, text)
				}
			}
		}
		return len(owned) == few
	})
	return owned
}

// searchFor returns the arguments of cursor.search for a name or wildcard.
func searchFor(host string) (name string, subtree func(cursor, string)) {
	name, wildcard := pattern(host).split()
	if wildcard {
		subtree = func(cursor, string) {}
	}
	return name, subtree
}
