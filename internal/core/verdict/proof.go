package verdict

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// maxProofs is how many DomainProofs one namespace may have.
const maxProofs = 1000

// judgeProof lets anyone ask for any domain, since only DNS can say whose it is.
func (e *Evaluator) judgeProof(namespace string, footprint *kinds.Footprint) (f findings) {
	for _, use := range footprint.Uses {
		switch {
		case use.Kind == hosts.Surplus:
			f.violations = append(f.violations, policy.Violation{Reason: policy.ReasonNamespaceTooLarge, Use: use})
		case !use.IsHost():
			f.violations = append(f.violations, policy.Violation{Reason: policy.ReasonObjectUnreadable, Use: use})
		case len(footprint.Stored) == 0 && e.state.Objects.Count(kinds.Proof(), namespace) >= maxProofs:
			f.violations = append(f.violations, policy.Violation{Reason: policy.ReasonTooManyProofs, Use: use, Limit: maxProofs})
		}
	}
	f.byPolicy = len(f.violations)
	return f
}

// Proved is who has proved a domain. With no owners, nobody has.
type Proved struct {
	// Owners are sorted.
	Owners []string
	// MissingSince is zero unless the owners are about to lose it.
	MissingSince time.Time
}

// Evidence is what is known of a domain now.
type Evidence struct {
	// Askers are the namespaces that have a DomainProof of it.
	Askers sets.Set[string]
	// Answered is false unless the last lookup got an answer, of which Named are the namespaces.
	Answered bool
	Named    []string
	// OwnersLeft is set if, with no askers, an owner's namespace is deleted.
	OwnersLeft bool
	// Withdrawn is set if the last proof was seen to go, so that a MissingSince is not that of a hold.
	Withdrawn bool

	// At is when the answer came, or with no askers the present.
	At          time.Time
	Grace, Hold time.Duration
}

// After returns what follows from some evidence.
//
//	askers  the answer     outcome
//	some    names askers   Those own the domain, and any other owner loses it at once.
//	some    names others   It moves to them if it is proved already. So clusters that share a name agree.
//	some    names nobody   The owners keep it for the grace.
//	some    failed         The owners keep it.
//	none                   It is free, but if an owner's namespace is deleted, only after the hold.
//
// An owner that no longer asks is dropped as soon as one is left that does.
func (p Proved) After(e Evidence) Proved {
	asking := func(namespaces []string) []string {
		return slices.DeleteFunc(slices.Clone(namespaces), func(namespace string) bool { return !e.Askers.Has(namespace) })
	}
	switch {
	case len(e.Askers) == 0 && !e.OwnersLeft && (e.Withdrawn || p.MissingSince.IsZero()):
		return Proved{}
	case len(e.Askers) == 0:
		p = p.missing(e.At, e.Hold)
	case !e.Answered:
	case len(e.Named) == 0:
		p = p.missing(e.At, e.Grace)
	case len(p.Owners) > 0 || len(asking(e.Named)) > 0:
		p = Proved{Owners: e.Named}
	}
	if still := asking(p.Owners); len(still) > 0 {
		p.Owners = still
	}
	return p
}

func (p Proved) missing(now time.Time, wait time.Duration) Proved {
	if p.MissingSince.IsZero() {
		p.MissingSince = now.Truncate(time.Second).Add(time.Second) // Only whole seconds are stored.
	}
	if len(p.Owners) == 0 || now.Sub(p.MissingSince) >= wait {
		return Proved{}
	}
	return p
}

// Equal reports whether two are the same.
func (p Proved) Equal(other Proved) bool {
	return slices.Equal(p.Owners, other.Owners) && p.MissingSince.Equal(other.MissingSince)
}
