package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// MaxAdded is the number of first-come names that one request may add. Each costs a
// write, and all must fit in the time of one request.
const MaxAdded = 1000

// Throttled is the error of a request whose namespace has used up its share of claim writes.
type Throttled struct {
	PerSecond  int
	RetryAfter time.Duration
}

func (t *Throttled) Error() string {
	return fmt.Sprintf("this namespace may add %d first-come names at once, and then %d a second", MaxAdded, t.PerSecond)
}

// Plan is the first-come names of one write.
type Plan struct {
	Namespace string
	// Names are sorted, and taken in that order. If two requests race for the same names, the
	// loser of the first name stops there, so they cannot each end up with half.
	Names []*Name

	rules    FirstCome
	tooLarge []policy.Violation
	// outranked has, by name, the holder whom the verifier has put behind this namespace.
	outranked map[string]string
}

// Name is one first-come name of a write.
type Name struct {
	Host string
	Uses []hosts.Use
	// Held is set if the write would keep the name from others, which a mention does not.
	Held bool
	// Added is set if the name is held, and the stored object does not hold it already, or not by a route. Only
	// such a name needs its claim written. The others are just checked against their holders.
	Added bool
	// Routed is set if the write routes it.
	Routed bool
}

// Plan groups by name the first-come uses of a write, all of which the policies allow.
// stored are the uses of the object that it replaces.
func (r FirstCome) Plan(namespace string, uses, stored []hosts.Use) *Plan {
	p := &Plan{Namespace: namespace, rules: r}
	p.rules.writer = namespace
	// The caller has found that the policies allow these names, perhaps on fresher labels than
	// the cache has. So the cache may not put the writer's own namespace out of a pool.
	p.rules.Standing = func(other, name string) policy.Standing {
		standing := r.Standing(other, name)
		if standing == policy.Excluded && other == namespace {
			return policy.InPool
		}
		return standing
	}

	kept := r.kept(namespace, stored)
	byHost := make(map[string]*Name, len(uses))
	added := 0
	for _, use := range uses {
		name := byHost[use.Value]
		if name == nil {
			name = &Name{Host: use.Value}
			byHost[name.Host] = name
			p.Names = append(p.Names, name)
		}
		name.Uses = append(name.Uses, use)
		if !use.CanHold() {
			continue
		}
		name.Held, name.Routed = true, name.Routed || use.Role == hosts.RoleRoute
		if routed, had := kept[name.Host]; !name.Added && (!had || name.Routed && !routed) {
			name.Added = true
			added++
		}
		if added > MaxAdded {
			p.Names, p.tooLarge = nil, []policy.Violation{{Reason: policy.ReasonTooManyNewClaims, Use: use, Limit: MaxAdded}}
			return p
		}
	}
	slices.SortFunc(p.Names, func(a, b *Name) int { return cmp.Compare(a.Host, b.Host) })
	return p
}

// kept returns the names that a stored object is sure to hold, and whether it routes each.
func (r *FirstCome) kept(namespace string, stored []hosts.Use) map[string]bool {
	kept := map[string]bool{}
	edge := slices.ContainsFunc(stored, hosts.Use.PassesAtEdge) && r.IsEdge(namespace)
	for _, use := range stored {
		if use.Kind == hosts.Name && use.CanHold() && (!edge || !use.PassesAtEdge()) && (!r.view.MayPermit(use.Value) || r.InUse(namespace, use.Value)) {
			kept[use.Value] = kept[use.Value] || use.Role == hosts.RoleRoute
		}
	}
	return kept
}

// Takeable is a name that no other namespace holds, and that is added or unverified.
type Takeable struct {
	*Name
	Holder Holder
}

// Allot refuses the names that others hold, and then those past the namespace's quota.
// It also returns the names whose claims the write needs.
func (p *Plan) Allot(claimOf func(name string) *Claim) (toTake []Takeable, violations []policy.Violation) {
	var pastQuota []policy.Violation
	room := p.quota() - p.rules.Claims.ClaimsOf(p.Namespace)
	for _, name := range p.Names {
		holder := p.Holder(name.Host, claimOf(name.Host))
		switch {
		case holder.Excludes(p.Namespace):
			violations = append(violations, name.HeldBy(holder)...)
		case !name.Held, !name.Added && !holder.Unverified && holder.Basis != ByHandOver: // There is nothing to write.
		case !holder.Unrecorded(): // The namespace has the name already, so the quota does not apply.
			toTake = append(toTake, Takeable{name, holder})
		case room > 0:
			room--
			toTake = append(toTake, Takeable{name, holder})
		default:
			pastQuota = append(pastQuota, p.PastQuota(name))
		}
	}
	return toTake, slices.Concat(p.tooLarge, violations, pastQuota)
}

// Holder is FirstCome.Holder, as this write sees it.
func (p *Plan) Holder(name string, claim *Claim) Holder {
	if holder := p.rules.Holder(name, claim); !p.Outranks(name, holder.Namespace) {
		return holder
	}
	return Holder{}
}

// AsksVerifier reports whether the outcome rests on what a verifier says.
func (p *Plan) AsksVerifier(claimOf func(name string) *Claim) bool {
	return slices.ContainsFunc(p.Names, func(name *Name) bool {
		holder := p.Holder(name.Host, claimOf(name.Host))
		return p.rules.Verifies(name.Host) && (holder.Excludes(p.Namespace) || name.Held && (holder.Unverified || name.Added && !holder.Verified()))
	})
}

// Outrank notes that the verifier gives a name to this namespace, and not to its holder.
func (p *Plan) Outrank(name, holder string) {
	if p.outranked == nil {
		p.outranked = map[string]string{}
	}
	p.outranked[name] = holder
}

// Outranks reports whether Outrank was called.
func (p *Plan) Outranks(name, holder string) bool {
	outranked, noted := p.outranked[name]
	return noted && outranked == holder
}

// HeldBy returns a violation for each use of the name.
func (n *Name) HeldBy(holder Holder) []policy.Violation {
	violations := make([]policy.Violation, len(n.Uses))
	for i, use := range n.Uses {
		violations[i] = policy.Violation{Reason: policy.ReasonHostClaimed, Use: use, Holder: holder.Namespace, FreesIn: holder.FreesIn}
		if holder.Basis == ByWildcard {
			violations[i].Detail = "that is by a wildcard route over it, so a DomainPolicy for the wildcard with sharing: FirstCome would open the domain"
		}
	}
	return violations
}

// NotVerified returns the violation of a name that the verifier has not said yes to.
func (n *Name) NotVerified() policy.Violation {
	return policy.Violation{Reason: policy.ReasonHostNotVerified, Use: n.Uses[0]}
}

// PastQuota returns the violation of a name for which the namespace has no room.
func (p *Plan) PastQuota(name *Name) policy.Violation {
	return policy.Violation{Reason: policy.ReasonClaimQuotaExceeded, Use: name.Uses[0], Limit: p.quota()}
}

func (p *Plan) quota() int { return int(*p.rules.Config.Claims.MaxPerNamespace) }
