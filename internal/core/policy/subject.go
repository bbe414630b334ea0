package policy

import (
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/ingressdomain/admission/internal/core/hosts"
)

// Namespace is what a policy can know of a namespace.
type Namespace struct {
	Name   string
	Labels labels.Set
}

// subject asks a view what one namespace owns. The index must be read-locked.
type subject struct {
	View
	namespace Namespace
	scope     hosts.Scope
	// lends is set if the namespace is asked about for a grantee.
	lends bool
	// usedLabels is set once an answer has depended on the namespace's labels.
	usedLabels bool
	memo       memo
}

// memo has the answers that were costly to find, so that no object can have one found
// again for each of its uses.
type memo struct {
	// changes is Index.changes at the time of the answers.
	changes    uint64
	selected   map[*Policy]bool
	owned      map[match]bool
	wildcards  map[wildcardUse]finding
	obstacles  map[subtree]*Policy
	divisions  map[match]*division
	privileges map[match]bool
	givers     map[match]*Policy
	unlisted   map[*Policy]string
}

func remember[K comparable, V any](answers *map[K]V, key K, find func() V) V {
	answer, known := (*answers)[key]
	if !known {
		answer = find()
		if *answers == nil {
			*answers = map[K]V{}
		}
		(*answers)[key] = answer
	}
	return answer
}

// breathe lets in a change of the index that waits for the lock, and with it the
// requests that wait behind that.
func (s *subject) breathe() {
	s.index.mu.RUnlock()
	s.index.mu.RLock()
	if s.memo.changes != s.index.changes {
		s.memo = memo{changes: s.index.changes}
	}
}

// through reports whether accept takes any policy of m that has the namespace as an
// owner. Policies that list it by name come first, so labels are a last resort.
func (s *subject) through(m match, accept func(*Policy) bool) bool {
	groups := s.groups(m)
	for _, group := range groups {
		if group == nil {
			continue
		}
		candidates := group.all
		if group.listing != nil {
			candidates = group.listing[s.namespace.Name]
		}
		for _, p := range candidates {
			if !s.hides(p, m) && p.lists(s.namespace.Name) && accept(p) {
				return true
			}
		}
	}
	for _, group := range groups {
		if group == nil {
			continue
		}
		for _, p := range group.selecting {
			if !s.hides(p, m) && s.selectedBy(p) && accept(p) {
				return true
			}
		}
	}
	return false
}

func (s *subject) selectedBy(p *Policy) bool {
	terms := len(p.selector.terms)
	s.usedLabels = s.usedLabels || terms > 0
	if terms <= scanLimit {
		return p.selector.matches(s.namespace.Labels)
	}
	return remember(&s.memo.selected, p, func() bool { return p.selector.matches(s.namespace.Labels) })
}

// ownsThrough is through for a pattern, which "{namespace}" may tie to one namespace.
func (s *subject) ownsThrough(m match, accept func(*Policy) bool) bool {
	if m.bound == "" {
		return s.through(m, accept)
	}
	return (s.isBound(m, false) || s.isBound(m, true)) && s.through(m, func(p *Policy) bool { return s.isBound(m, p.flat) && accept(p) })
}

// isBound reports whether the label that a placeholder matched, if any, is the namespace's.
func (s *subject) isBound(m match, flat bool) bool {
	if !flat {
		return m.bound == "" || m.bound == s.namespace.Name
	}
	start, ends := strings.CutSuffix(m.bound, s.namespace.Name)
	return ends && strings.HasSuffix(start, "-")
}

// isOwner is ownsThrough for one policy of m.
func (s *subject) isOwner(p *Policy, m match) bool {
	return s.isBound(m, p.flat) && (p.lists(s.namespace.Name) || p.selector != nil && s.selectedBy(p))
}

func (s *subject) owns(m match) bool {
	selectors := 0
	for _, group := range s.groups(m) {
		if group != nil {
			selectors += len(group.selecting)
		}
	}
	if selectors <= scanLimit {
		return s.ownsThrough(m, anyPolicy)
	}
	return remember(&s.memo.owned, m, func() bool { return s.ownsThrough(m, anyPolicy) })
}

func anyPolicy(*Policy) bool { return true }
