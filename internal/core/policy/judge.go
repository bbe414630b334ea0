package policy

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/hosts"
)

const (
	// maxNames is the number of distinct names and wildcards that an object may use.
	maxNames = 5000
	// maxUses bounds repeats too, since every server keeps each use in memory.
	maxUses = 10 * maxNames
	// usesPerLock keeps a verdict on names from holding the index for more than microseconds.
	usesPerLock = 64
)

// Verdict is what the policies say of the uses of one object.
type Verdict struct {
	// Violations are in the order of the uses.
	Violations []Violation
	// FirstCome are the uses that are allowed only if no other namespace holds
	// their name.
	FirstCome []hosts.Use
	// UsedLabels is set if other namespace labels might have changed the verdict.
	UsedLabels bool
	// UsedPermitLabels is the same for what View.Permit has done.
	UsedPermitLabels bool
	// Divided is set if the namespace has some host by policies with paths or entrances.
	Divided bool
}

// Judge is JudgeWithin for an object that has the zero scope.
func (v View) Judge(namespace Namespace, uses []hosts.Use) Verdict {
	return v.JudgeWithin(namespace, uses, hosts.Scope{})
}

// JudgeWithin judges every use of an object. It may release the index's lock between two uses,
// so they can meet different policies, as they could if they were in separate objects.
func (v View) JudgeWithin(namespace Namespace, uses []hosts.Use, scope hosts.Scope) Verdict {
	return v.judgeUses(namespace, uses, scope, true)
}

// JudgeLent is JudgeWithin for the granter of some hosts, whose privileges do not count.
func (v View) JudgeLent(granter Namespace, uses []hosts.Use, scope hosts.Scope) Verdict {
	return v.judgeUses(granter, uses, scope, false)
}

func (v View) judgeUses(namespace Namespace, uses []hosts.Use, scope hosts.Scope, privileged bool) Verdict {
	if use, over := pastLimit(uses); over {
		return Verdict{Violations: []Violation{{Reason: ReasonTooManyNames, Use: use, Limit: maxNames}}}
	}
	if len(uses) > maxUses {
		return Verdict{Violations: []Violation{{Reason: ReasonTooManyUses, Use: uses[maxUses], Limit: maxUses}}}
	}

	v.index.mu.RLock()
	defer v.index.mu.RUnlock()
	s := subject{View: v, namespace: namespace, scope: scope, lends: !privileged, memo: memo{changes: v.index.changes}}
	var verdict Verdict
	for i, use := range uses {
		if i > 0 && (i%usesPerLock == 0 || use.Kind == hosts.Wildcard) {
			s.breathe()
		}
		var found finding
		var standing Standing
		switch use.Kind {
		case hosts.Name:
			var m match
			standing, found, m = s.judgeName(use.Value)
			if use.Role == hosts.RoleMention && found.reason == ReasonServiceNotOwned ||
				found.reason == ReasonHostUnlisted && (use.Role == hosts.RoleMention || use.Place().Generated) {
				continue
			} else if found.reason == "" {
				found = s.judgeScope(m, use)
			}
		case hosts.Wildcard:
			found = s.judgeWildcard(use)
		case hosts.CatchAll:
			found = s.require(ReasonCatchAllForbidden, v1alpha1.PrivilegeCatchAll)
		case hosts.OwnCatchAll:
			found = s.require(ReasonCatchAllForbidden, v1alpha1.PrivilegeOwnGateway, v1alpha1.PrivilegeCatchAll)
		case hosts.DefaultBackend:
			found = s.require(ReasonDefaultBackendForbidden, v1alpha1.PrivilegeDefaultBackend, v1alpha1.PrivilegeCatchAll)
		case hosts.RawConfig:
			found = s.require(ReasonRawConfigForbidden, v1alpha1.PrivilegeRawConfig)
		case hosts.Barred:
			found = finding{reason: Reason(use.Place().Reason)}
		case hosts.Surplus:
			found = finding{reason: ReasonNamespaceTooLarge}
		default:
			found = finding{reason: ReasonObjectUnreadable}
		}
		firstCome := found.reason == "" && (standing == InPool || standing == Unowned)
		if (firstCome || found.reason != "") && privileged && use.PassesAtEdge() && s.passesAtEdge(use) {
			continue
		}
		if firstCome {
			verdict.FirstCome = append(verdict.FirstCome, use)
		}
		if found.reason != "" {
			verdict.Violations = append(verdict.Violations, s.violation(found, use))
		}
	}
	verdict.UsedLabels, verdict.Divided = s.usedLabels, len(s.memo.divisions) > 0
	return verdict
}

// pastLimit returns the use that brings the distinct names above maxNames.
func pastLimit(uses []hosts.Use) (hosts.Use, bool) {
	if len(uses) <= maxNames {
		return hosts.Use{}, false
	}
	names := make(sets.Set[string], maxNames+1)
	for _, use := range uses {
		if use.IsHost() && names.Insert(use.Value).Len() > maxNames {
			return use, true
		}
	}
	return hosts.Use{}, false
}

// finding is why a use is refused. The zero finding allows it.
type finding struct {
	reason Reason
	policy *Policy
	detail string
	// byPool is set if a wildcard is refused by the pool that governs it.
	byPool bool
}

func (s *subject) violation(f finding, use hosts.Use) Violation {
	violation := Violation{Reason: f.reason, Use: use, Detail: f.detail, byPool: f.byPool}
	if f.policy != nil {
		violation.Policy, violation.Contact = f.policy.ref, f.policy.contact
	}
	if f.reason == ReasonEntranceForbidden {
		violation.Detail = s.unlistedEntrance(f.policy)
	}
	return violation
}

func (s *subject) require(otherwise Reason, anyOf ...v1alpha1.Privilege) finding {
	found := finding{reason: otherwise}
	for _, privilege := range anyOf {
		m := s.privileged(privilege)
		if !s.owns(m) {
			continue
		}
		if !s.isNarrow(m) || remember(&s.memo.privileges, m, func() bool { return s.ownsThrough(m, s.enters) }) {
			return finding{}
		}
		found = finding{reason: ReasonEntranceForbidden, policy: remember(&s.memo.givers, m, func() (first *Policy) {
			s.ownsThrough(m, func(p *Policy) bool { first = earlier(first, p); return false })
			return first
		})}
	}
	return found
}

func (s *subject) passesAtEdge(use hosts.Use) bool {
	if needsEntrance(use) {
		return s.require(ReasonHostNotOwned, v1alpha1.PrivilegeEdge).reason == ""
	}
	return s.owns(s.privileged(v1alpha1.PrivilegeEdge))
}

// judgeScope holds a use to the paths and entrances of a pattern that the namespace owns.
func (s *subject) judgeScope(m match, use hosts.Use) finding {
	if !s.isNarrow(m) {
		return finding{}
	}
	return s.divide(m).confine(use, &s.scope)
}

// IsEdge reports whether the namespace has the Edge privilege.
func (v View) IsEdge(namespace Namespace) bool {
	v.index.mu.RLock()
	defer v.index.mu.RUnlock()
	s := subject{View: v, namespace: namespace}
	return s.owns(s.privileged(v1alpha1.PrivilegeEdge))
}

// Standing is how a namespace stands toward a name.
type Standing uint8

// The values of Standing.
const (
	// Excluded means that the namespace may not use the name.
	Excluded Standing = iota
	// Given means that it may, whoever else does.
	Given
	// InPool means that it is among the owners of a first-come pattern.
	InPool
	// Unowned means that no pattern governs the name, and it is first-come.
	Unowned
)

// Standing returns how the namespace stands toward one name, whatever its paths and entrances.
func (v View) Standing(namespace Namespace, name string) Standing {
	v.index.mu.RLock()
	defer v.index.mu.RUnlock()
	s := subject{View: v, namespace: namespace}
	standing, _, _ := s.judgeName(name)
	return standing
}

// Governs reports whether some pattern does so for a name.
func (v View) Governs(name string) bool {
	v.index.mu.RLock()
	defer v.index.mu.RUnlock()
	_, governed := (&subject{View: v}).governing(name, nil)
	return governed
}

// IsFirstCome reports whether a name is in a pool, or is unlisted and goes to the first that uses it.
func (v View) IsFirstCome(name string) bool {
	v.index.mu.RLock()
	defer v.index.mu.RUnlock()
	m, governed := v.governing(name, nil)
	return governed && v.firstPool(m) != nil || !governed && v.index.unlisted == UnlistedFirstCome
}

// BindsByName reports whether the pattern that governs a name has a placeholder for the namespace.
func (v View) BindsByName(name string) bool {
	v.index.mu.RLock()
	defer v.index.mu.RUnlock()
	m, governed := (&subject{View: v}).governing(name, nil)
	return governed && m.bound != ""
}

func (s *subject) judgeName(name string) (Standing, finding, match) {
	m, governed := s.governing(name, nil)
	switch service := hosts.ServiceNamespace(name); {
	case !governed && service != "" && service != s.namespace.Name:
		return Excluded, finding{reason: ReasonServiceNotOwned}, m
	case !governed && (service != "" || s.index.unlisted == UnlistedAllow || s.namespace.Name != "" && hosts.LikelyNamespace(name) == s.namespace.Name):
		return Given, finding{}, m
	case !governed && s.index.unlisted == UnlistedFirstCome:
		return Unowned, finding{}, m
	case !governed:
		return Excluded, finding{reason: ReasonHostUnlisted}, m
	case !s.owns(m):
		return Excluded, finding{reason: ReasonHostNotOwned, policy: s.first(m)}, m
	case s.firstPool(m) != nil:
		return InPool, finding{}, m
	default:
		return Given, finding{}, m
	}
}
