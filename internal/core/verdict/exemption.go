package verdict

import (
	"cmp"
	"slices"

	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// Excuse is what exemptions let through of a write. They have no other part in a verdict, so what
// they let in is a violation like any other once it is stored.
type Excuse struct {
	Violations []policy.Violation
	// Unknown is why there is no full verdict on the uses that they cover.
	Unknown error
	By      []*policy.Exemption
}

// ExemptionsFor returns those of the exemptions in force that name the namespace of a request, and
// cover one of its uses.
func (e *Evaluator) ExemptionsFor(req *Request, inForce []*policy.Exemption) (found []*policy.Exemption) {
	for _, exemption := range inForce {
		namespace, _ := e.namespaceOf(req)
		if named, _ := exemption.Names(namespace); named && (slices.ContainsFunc(req.Uses, exemption.Covers) || len(req.Latent) > 0 && exemption.Covers(req.Latent[0].Use)) {
			found = append(found, exemption)
		}
	}
	return found
}

// divide parts the uses that exemptions cover from the rest.
func (r *Request) divide() (rest, exempt *Request) {
	rest, exempt = new(*r), new(*r)
	rest.Uses, exempt.Uses, exempt.excused, exempt.surrounded = nil, nil, true, true
	for _, use := range r.Uses {
		if r.excuser(use) != nil {
			exempt.Uses = append(exempt.Uses, use)
		} else {
			rest.Uses = append(rest.Uses, use)
		}
	}
	return rest, exempt
}

// excuser returns the first exemption that covers a use, or nil.
func (r *Request) excuser(use hosts.Use) *policy.Exemption {
	if i := slices.IndexFunc(r.Exemptions, func(e *policy.Exemption) bool { return e.Covers(use) }); i >= 0 {
		return r.Exemptions[i]
	}
	return nil
}

// ExemptPart returns the uses that exemptions cover, as a request under enforcement: Warn.
// It is nil if there are none, or if the other uses block the write.
func (v *Verdict) ExemptPart() *Request {
	if v.Blocks() {
		return nil
	}
	return v.exemptPart
}

// Excuse completes a verdict by the one that verdictOn gives on the uses that exemptions cover. It asks for
// none if the other uses block the write.
func (v *Verdict) Excuse(verdictOn func(*Request) Verdict) {
	if v.ExemptPart() == nil {
		return
	}
	part := verdictOn(v.exemptPart)
	v.Rehearsed, v.Grant = append(v.Rehearsed, part.Rehearsed...), cmp.Or(v.Grant, part.Grant)
	// needy are the uses that would not have passed without an exemption.
	needy := v.exemptPart.Uses
	if part.Unknown == nil {
		needy = nil
		for _, violation := range part.Violations {
			needy = append(needy, violation.Use)
		}
	}
	if len(needy) == 0 {
		return
	}
	v.Excused = &Excuse{Violations: part.Violations, Unknown: part.Unknown}
	for _, use := range needy {
		if by := v.exemptPart.excuser(use); !slices.Contains(v.Excused.By, by) {
			v.Excused.By = append(v.Excused.By, by)
		}
	}
}

// Told returns the violations that the writer hears of, excused or not, and why there may be more.
func (v *Verdict) Told() ([]policy.Violation, error) {
	if v.Excused != nil {
		return v.Excused.Violations, v.Excused.Unknown
	}
	return v.Violations, v.Unknown
}

// HeldByAnother returns the first name of a request that is first-come and that another namespace
// holds, or "".
func (e *Evaluator) HeldByAnother(req *Request) string {
	for _, use := range req.Uses {
		if use.Kind != hosts.Name || !use.CanHold() {
			continue
		}
		holder := e.Holder(use.Value).Namespace
		if holder != "" && holder != req.Namespace && e.index.Enforced().Standing(e.Namespace(holder), use.Value) != policy.Given {
			return use.Value
		}
	}
	return ""
}
