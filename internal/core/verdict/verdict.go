package verdict

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// Terms say what a verdict may do to a request.
type Terms struct {
	// Widens is set if the write has something that the stored object lacks.
	Widens bool
	// Takes is set if the write takes something new, in an enforced kind. Only then
	// does it claim names, and only then may it wait for anything.
	Takes bool
	// Refuses is set if a violation refuses the write. Otherwise it is a warning.
	Refuses bool
	// Exempt is set if the namespace is not judged. It still takes free names.
	Exempt bool
	// KindWarns is set if the object's kind is not enforced.
	KindWarns bool
}

// Verdict is what the evaluator says of a request.
type Verdict struct {
	Terms
	// Violations are those of the policies, in the order of the uses, and then those on
	// first-come names.
	Violations []policy.Violation
	// Rehearsed are the further violations under the Warn policies.
	Rehearsed []policy.Violation
	// Owned are a few patterns that the namespace could use instead, if a write has a host in violation.
	Owned []string
	// Unknown is why there is no full verdict.
	Unknown error
	// Excused is set if the write is admitted only because of exemptions.
	Excused *Excuse

	// LabelsMatter is set if other labels on the namespace might change Violations.
	LabelsMatter bool
	// LabelsInDoubt and RehearsalInDoubt ask for another verdict on the namespace's
	// current labels, because Violations or Rehearsed may be wrong on stale ones.
	LabelsInDoubt, RehearsalInDoubt bool

	// Permitted are the uses that permits allow.
	Permitted []policy.Permitted
	// Grant is the first DomainGrant that allows a use which would be refused without it.
	Grant *kinds.Object
	// GrantersLabelsMatter is set if the labels of a namespace that lends a host were consulted.
	GrantersLabelsMatter bool

	// Plan is set if the write must go through package claims. A cache may refuse a
	// first-come name but never admit one, so the verdict is open until Claimed.
	Plan *Plan

	hasUses, mayBorrow, restsOnClaims bool
	// adopting is set while an adoption is under way, and sharesUnadopted if that may give another
	// namespace a path on a name of the Plan.
	adopting, sharesUnadopted bool
	exemptPart                *Request
	// doubts are the facts about the surroundings that could refuse the write, or admit it.
	doubts   Facts
	byPolicy int
	view     policy.View
}

// Refused reports whether the write must be refused.
func (v *Verdict) Refused() bool { return v.Refuses && len(v.Violations) > 0 }

// Blocks reports whether the write is refused, or must be put off for want of a verdict.
func (v *Verdict) Blocks() bool { return v.Refused() || v.Refuses && v.Unknown != nil }

// PolicyCouldAdmit reports whether the write is refused for a reason that a change of
// policies or grants could end.
func (v *Verdict) PolicyCouldAdmit() bool {
	return v.Refused() && !slices.ContainsFunc(v.Violations, func(violation policy.Violation) bool {
		return violation.Reason.IsLimit() || violation.Reason == policy.ReasonObjectUnreadable
	})
}

// grantCouldAdmit reports whether the write is refused for a host that might be lent to it.
func (v *Verdict) grantCouldAdmit() bool {
	return v.mayBorrow && slices.ContainsFunc(v.Violations, func(violation policy.Violation) bool { return violation.Use.IsHost() })
}

// adoptionCouldAdmit reports whether the write is refused only for what may be adopted in a moment.
func (v *Verdict) adoptionCouldAdmit() bool {
	return v.adopting && v.Refused() && !slices.ContainsFunc(v.Violations, func(violation policy.Violation) bool { return !violation.Adoptable() })
}

// Adopted returns the uses that pass only because they were adopted.
func (v *Verdict) Adopted() (uses []hosts.Use) {
	for _, p := range v.Permitted {
		if p.Adopted && (len(uses) == 0 || uses[len(uses)-1] != p.Use) {
			uses = append(uses, p.Use)
		}
	}
	return uses
}

// Fail withdraws the findings, because they rest on something that could not be refreshed. A
// write that widens nothing needs no verdict, so nothing is said of it. The exempt part goes too, since
// the exemptions may be what failed.
func (v *Verdict) Fail(cause error) {
	*v = Verdict{Terms: v.Terms, doubts: v.doubts}
	if v.Refuses = v.Refuses || v.doubts != 0; v.Widens || v.Refuses {
		v.Unknown = cause
	}
}

// Claimed replaces what the State said of the first-come names by the outcome of Plan. With an
// error that outcome is partial, and what the policies found still stands.
func (v *Verdict) Claimed(violations []policy.Violation, err error) {
	v.Unknown = err
	if !v.Exempt {
		v.view.OfferProofs(v.Plan.Namespace, violations)
		v.Violations = append(v.Violations[:v.byPolicy], withContacts(v.view, violations)...)
		v.Rehearsed = added(violations, v.Rehearsed)
	}
}

// withContacts adds to the refusals of a pool's names the contact of that pool.
func withContacts(view policy.View, violations []policy.Violation) []policy.Violation {
	for i := range violations {
		if violations[i].Reason == policy.ReasonHostClaimed {
			violations[i].Contact = view.Contact(violations[i].Use.Value)
		}
	}
	return violations
}

// added returns the violations of after whose uses have none in before.
func added(before, after []policy.Violation) []policy.Violation {
	if len(before) == 0 || len(after) == 0 {
		return after
	}
	known := make(sets.Set[hosts.Use], len(before))
	for _, violation := range before {
		known.Insert(violation.Use)
	}
	return slices.DeleteFunc(after, func(v policy.Violation) bool { return known.Has(v.Use) })
}
