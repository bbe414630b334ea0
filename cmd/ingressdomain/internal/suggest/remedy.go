package suggest

import (
	"cmp"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// remedy notes what a policy must give for a violation to end, and reports whether that is new.
func (g *suggester) remedy(object *kinds.Object, v policy.Violation) bool {
	switch host := v.Use.Value; {
	case v.Reason.IsLimit() || v.Use.Kind == hosts.Unreadable:
		return false
	case !v.Use.IsHost():
		g.privileged[object.Namespace] = appendOnce(g.privileged[object.Namespace], object)
		return g.privileges.add(object.Namespace, g.privilegeFor(object.Namespace, v.Use))
	case v.Reason == policy.ReasonPathNotOwned && g.contested[host] != nil && !g.undivided.Has(host):
		g.undivided.Insert(host)
		return true
	default:
		return g.remedyHost(object.Namespace, v)
	}
}

// privilegeFor returns the least privilege that allows a use which is no host.
func (g *suggester) privilegeFor(namespace string, use hosts.Use) v1alpha1.Privilege {
	switch {
	case use.Kind == hosts.RawConfig:
		return v1alpha1.PrivilegeRawConfig
	case use.Kind == hosts.DefaultBackend:
		return v1alpha1.PrivilegeDefaultBackend
	case use.Kind == hosts.OwnCatchAll && !g.snapshot.Sharers.Has(namespace):
		return v1alpha1.PrivilegeOwnGateway
	default:
		return v1alpha1.PrivilegeCatchAll
	}
}

// remedyHost gives a namespace a host outright if nothing speaks against that. Otherwise the host
// goes into a policy that is marked for review.
func (g *suggester) remedyHost(namespace string, v policy.Violation) bool {
	host := v.Use.Value
	unlisted := v.Reason == policy.ReasonHostUnlisted || v.Reason == policy.ReasonWildcardUnlisted
	// A name that another namespace has claimed is contested even if it is unused.
	claimedByOther := cmp.Or(g.snapshot.ClaimOf(host), namespace) != namespace
	against, objected := g.objection(namespace, v.Use)
	if unlisted && !claimedByOther && !objected && !g.unverified(host) && !g.isSquat(host) {
		if g.unrouted.Has(host) {
			return g.parked.add(namespace, host)
		}
		if pattern, folds := g.domains.fold(host); folds {
			return g.own.add(namespace, pattern)
		}
		if v.Use.Kind == hosts.Name && len(g.domains.users[host]) == 1 {
			return g.own.add(namespace, host)
		}
	}
	if objected {
		g.overrides[host] = against
	}
	if v.Use.Kind == hosts.Name {
		return g.contested.add(host, append([]string{namespace}, g.domains.users[host]...)...)
	}
	if v.Use.InTLS() {
		return g.wildcards.add(wildcardNeed{host, v1alpha1.WildcardsTLSOnly}, namespace)
	}
	return g.wildcards.add(wildcardNeed{host, v1alpha1.WildcardsOverlapping}, namespace)
}

func (g *suggester) isSquat(host string) bool { return g.squats[host] != squat{} }

// unverified reports whether a name got its claim without the verifier's yes. A policy for
// it would end that violation, so somebody has to look first.
func (g *suggester) unverified(name string) bool {
	claim := g.snapshot.Claim(name)
	return claim != nil && claim.Unverified
}

// objection returns the policy that means a host for others, if there is one.
func (g *suggester) objection(namespace string, use hosts.Use) (policy.Ref, bool) {
	for _, view := range g.intents {
		for _, v := range view.Judge(g.snapshot.Evaluator.Namespace(namespace), []hosts.Use{use}).Violations {
			if v.Reason == policy.ReasonHostNotOwned || v.Reason == policy.ReasonWildcardNotOwned {
				return policy.Ref{Name: v.Policy.Name}, true
			}
		}
	}
	return policy.Ref{}, false
}
