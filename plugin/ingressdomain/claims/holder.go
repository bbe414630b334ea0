package claims

import (
	"strings"
	"time"

	"github.com/ingressdomain/admission/plugin/ingressdomain/hosts"
	"github.com/ingressdomain/admission/plugin/ingressdomain/policy"
)

// Standings says how the policies place a namespace toward a name.
type Standings func(namespace, host string) policy.Standing

// Basis is what a namespace holds a name by.
type Basis uint8

// The bases, strongest first after Free.
const (
	// Free means that nobody holds the name.
	Free Basis = iota
	// ByClaim means that a HostClaim says so.
	ByClaim
	// ByIngress means that its Ingress is the oldest that uses the name.
	ByIngress
	// ByWildcard means that it has a stored wildcard over the unlisted name.
	ByWildcard
)

// Holder says who holds a first-come name.
type Holder struct {
	Basis     Basis
	Namespace string
	freesIn   time.Duration
}

// Holder returns the holder of a name, if that name is first-come. The claims and
// Ingresses of namespaces that the policies exclude count as absent.
func (t *Table) Holder(host string, standings Standings) Holder {
	return t.holder(host, t.claim(host), standings)
}

// holder is Holder with a claim that may be fresher than the table's.
func (t *Table) holder(host string, claim *Claim, standings Standings) Holder {
	t.mu.RLock()
	defer t.mu.RUnlock()
	r := t.records[host]
	if r == nil {
		r = &record{}
	}

	if claim != nil && standings(claim.Namespace, host) != policy.Excluded {
		holder := Holder{Basis: ByClaim, Namespace: claim.Namespace}
		if claim.sameVersion(r.claim) && !r.idleSince.IsZero() && r.oldestUser(host, standings) == nil {
			holder.freesIn = max(t.hold(claim.Namespace)-t.clock.Since(r.idleSince), time.Second)
		}
		return holder
	}
	if ing := r.oldestUser(host, standings); ing != nil {
		return Holder{Basis: ByIngress, Namespace: ing.Namespace}
	}
	for _, parent, ok := strings.Cut(host, "."); ok; _, parent, ok = strings.Cut(parent, ".") {
		if over := t.records["*."+parent]; over != nil && len(over.users) > 0 {
			if namespace := over.users[0].Namespace; standings(namespace, host) == policy.Unowned {
				return Holder{Basis: ByWildcard, Namespace: namespace}
			}
		}
	}
	return Holder{}
}

func (r *record) oldestUser(host string, standings Standings) *Ingress {
	for _, ing := range r.users {
		if standings(ing.Namespace, host) != policy.Excluded {
			return ing
		}
	}
	return nil
}

func (h Holder) excludes(namespace string) bool {
	return h.Basis != Free && h.Namespace != namespace
}

// unrecorded reports whether taking the name makes a claim that neither exists nor
// is due from the backfill. Only those are verified and counted against the quota.
func (h Holder) unrecorded() bool {
	return h.Basis == Free || h.Basis == ByWildcard
}

func (h Holder) violation(use hosts.Use) policy.Violation {
	return policy.Violation{Reason: policy.ReasonHostClaimed, Use: use, Holder: h.Namespace, FreesIn: h.freesIn}
}
