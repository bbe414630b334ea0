package policy

import (
	"strings"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/hosts"
)

type wildcardUse struct {
	parent string // The x of "*.x".
	inTLS  bool
	// mention is set if only the patterns of others are in the way.
	mention    bool
	byEntrance bool
	// derived is set for the records of a Service's pods, below a name that is judged itself.
	derived bool
}

// subtree is the patterns below a position, as a namespace that is bound to it or not
// sees them.
type subtree struct {
	root       cursor
	foreign    bool
	byEntrance bool
}

// judgeWildcard can visit every pattern below the wildcard.
func (s *subject) judgeWildcard(use hosts.Use) finding {
	key := wildcardUse{strings.TrimPrefix(use.Value, "*."), use.InTLS(), use.Role == hosts.RoleMention, needsEntrance(use),
		use.Role == hosts.RoleMention && use.InAnnotation()}
	m, governed := s.governing(key.parent, func(cursor, string) {})
	if governed && s.isNarrow(m) && s.owns(m) {
		if found := s.judgeScope(m, use); found.reason != "" {
			return found
		}
	}
	// Whoever answers for all names below a domain can prove one. So where a proof could count that is only for
	// its owner, and an owner whose record is gone must not come to serve it.
	if use.Role == hosts.RoleDNS && s.index.cluster != "" {
		if !governed || s.first(m).proof != nil && (s.lends || use.Place().Delegates && s.first(m).proof.MissingSince != nil) {
			return finding{reason: ReasonWildcardUnlisted}
		}
	}
	return remember(&s.memo.wildcards, key, func() finding { return s.judgeNewWildcard(key) })
}

func (s *subject) judgeNewWildcard(use wildcardUse) finding {
	m, governed := s.governing(use.parent, func(cursor, string) {})
	if !governed {
		switch service := hosts.ServiceNamespace("*." + use.parent); {
		case use.mention || service != "" && service == s.namespace.Name:
		case service != "":
			return finding{reason: ReasonServiceNotOwned}
		case s.index.unlisted != UnlistedAllow:
			return finding{reason: ReasonWildcardUnlisted}
		}
		return s.judgeOverlap(use)
	}

	var owner, ifExclusive *Policy
	always := s.ownsThrough(m, func(p *Policy) bool {
		owner = earlier(owner, p)
		if use.byEntrance && !s.enters(p) {
			return false
		}
		if p.wildcards != v1alpha1.WildcardsForbidden || use.mention {
			ifExclusive = p
		}
		return p.wildcards == v1alpha1.WildcardsOverlapping || p.wildcards == v1alpha1.WildcardsTLSOnly && use.inTLS
	})
	origin, _ := s.governing(use.parent, nil)
	switch pool := s.firstPool(m); {
	case always:
		return finding{}
	case owner == nil:
		return finding{reason: ReasonWildcardNotOwned, policy: s.first(m)}
	case ifExclusive == nil:
		return finding{reason: ReasonWildcardForbidden, policy: owner}
	case pool != nil && (!use.derived || origin != m):
		return finding{reason: ReasonWildcardOverlaps, policy: pool, byPool: true}
	default:
		return s.judgeOverlap(use)
	}
}

// judgeOverlap looks below the wildcard for a pattern that is first-come, or not wholly the namespace's.
// The search ends at the wildcard's governing pattern, so it skips the patterns
// which that one outranks: they govern nothing below it.
func (s *subject) judgeOverlap(use wildcardUse) finding {
	var obstacle *Policy
	s.governing(use.parent, func(c cursor, bound string) {
		// Any number of wildcards can lead to the one subtree below a "{namespace}".
		below := subtree{c, bound != "" && bound != s.namespace.Name, use.byEntrance}
		obstacle = earlier(obstacle, remember(&s.memo.obstacles, below, func() *Policy { return s.obstacleBelow(c, bound, use.byEntrance) }))
	})
	if obstacle == nil {
		return finding{}
	}
	return finding{reason: ReasonWildcardOverlaps, policy: obstacle}
}

func (s *subject) obstacleBelow(c cursor, bound string, byEntrance bool) (obstacle *Policy) {
	c.descendants(bound, func(m match) {
		if first := s.first(m); first != nil && !s.owns(m) {
			obstacle = earlier(obstacle, first)
		} else {
			obstacle = earlier(earlier(obstacle, s.firstPool(m)), s.notWhole(m, byEntrance))
		}
	})
	return obstacle
}

// notWhole returns a policy that keeps some path of an owned pattern from the namespace, or nil.
func (s *subject) notWhole(m match, byEntrance bool) (obstacle *Policy) {
	if !s.isNarrow(m) {
		return nil
	}
	shares := s.divide(m).shares
	if _, listed := shares[root]; !listed {
		return s.first(m)
	}
	for _, share := range shares {
		if !share.owned || byEntrance && !share.entered {
			obstacle = earlier(obstacle, share.policy)
		}
	}
	return obstacle
}

// earlier returns the first of two policies, of which either may be nil.
func earlier(a, b *Policy) *Policy {
	if a == nil || b != nil && b.compare(a) < 0 {
		return b
	}
	return a
}
