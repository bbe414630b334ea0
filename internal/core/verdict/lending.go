package verdict

import (
	"slices"

	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// maxGrants is how many DomainGrants one namespace may have. A verdict that needs a grant looks
// at every one for its host.
const maxGrants = 1000

// judgeGrant takes from the verdict on a DomainGrant what needs no owner. A wildcard stands for
// whatever its namespace may use below it, and a grant that hands over takes no name.
func (e *Evaluator) judgeGrant(namespace string, footprint *kinds.Footprint, found *policy.Verdict) {
	found.Violations = slices.DeleteFunc(found.Violations, func(v policy.Violation) bool { return v.Use.Kind == hosts.Wildcard })
	found.FirstCome = slices.DeleteFunc(found.FirstCome, func(use hosts.Use) bool { return !use.CanHold() })
	if len(footprint.Stored) == 0 && len(footprint.Uses) > 0 && e.state.Objects.Count(kinds.Grant(), namespace) >= maxGrants {
		*found = policy.Verdict{Violations: []policy.Violation{{Reason: policy.ReasonTooManyGrants, Use: footprint.Uses[0], Limit: maxGrants}}}
	}
}

// lending finds the uses of one object that grants allow. A grant allows a use only if its own
// namespace could make that use now, by no grant and no privilege, and without a new claim.
type lending struct {
	*Evaluator
	view    policy.View
	grantee policy.Namespace
	scope   hosts.Scope
	guard   policy.PathGuard

	// loans are by the name or wildcard that is lent.
	loans map[string][]*loan
	borrowing
}

// borrowing is what grants have to do with a verdict.
type borrowing struct {
	// grant is the first that allowed a use.
	grant *kinds.Object
	// granteeLabels and granterLabels are set if those labels were consulted.
	granteeLabels, granterLabels bool
	// byClaim is set if a first-come name is lent.
	byClaim bool
}

// loan is what one namespace lends of one host to the grantee.
type loan struct {
	policy.Loan
	first *kinds.Object
}

// lend takes from a verdict what grants allow.
func (l *lending) lend(found *policy.Verdict) {
	var pending []hosts.Use
	for _, violation := range found.Violations {
		if violation.Use.IsHost() && !violation.Reason.IsLimit() {
			pending = append(pending, violation.Use)
		}
	}
	// Each granter is judged once, on all that it lends, so that it finds its own paths once.
	var granters []string
	offers := map[string][]offer{}
	for _, use := range append(pending, found.FirstCome...) {
		l.eachLoan(use.Value, func(from *loan) {
			granter := from.first.Namespace
			if earlier := offers[granter]; len(earlier) > 0 && earlier[len(earlier)-1].use == use || !from.Covers(use, &l.scope) {
				return
			}
			offers[granter] = append(offers[granter], offer{use, from.first})
			if len(offers[granter]) == 1 {
				granters = append(granters, granter)
			}
		})
	}
	if len(granters) == 0 {
		return
	}
	lent := map[hosts.Use]bool{}
	for _, granter := range granters {
		l.accept(granter, slices.DeleteFunc(offers[granter], func(o offer) bool { return lent[o.use] }), lent)
	}
	found.Violations = slices.DeleteFunc(found.Violations, func(v policy.Violation) bool { return lent[v.Use] })
	found.FirstCome = slices.DeleteFunc(found.FirstCome, func(use hosts.Use) bool { return lent[use] })
}

// offer is a use that a grant covers.
type offer struct {
	use   hosts.Use
	grant *kinds.Object
}

// accept adds to lent the offers that their granter could make itself.
func (l *lending) accept(granter string, offers []offer, lent map[hosts.Use]bool) {
	uses := make([]hosts.Use, len(offers))
	for i := range offers {
		uses[i] = offers[i].use
	}
	own := l.view.JudgeLent(l.Namespace(granter), uses, l.scope)
	l.granterLabels = l.granterLabels || own.UsedLabels
	refused := map[hosts.Use]bool{}
	for _, violation := range own.Violations {
		refused[violation.Use] = true
	}
	rules := l.firstCome(l.view)
	for _, use := range own.FirstCome {
		holder := rules.Holder(use.Value, l.state.Claims.Claim(use.Value))
		refused[use] = holder.Basis == Free || holder.Namespace != granter || holder.Unverified ||
			l.takesAdoptedPath(&l.guard, use, granter, l.grantee.Name)
		l.byClaim = l.byClaim || !refused[use]
	}
	for _, o := range offers {
		if !refused[o.use] {
			lent[o.use] = true
			if l.grant == nil {
				l.grant = o.grant
			}
		}
	}
}

// eachLoan visits the loans of a name or wildcard, and then those of each wildcard over it.
func (l *lending) eachLoan(host string, visit func(*loan)) {
	for lent := range hosts.Covering(host) {
		for _, found := range l.loansOf(lent) {
			visit(found)
		}
	}
}

func (l *lending) loansOf(host string) []*loan {
	loans, known := l.loans[host]
	if known {
		return loans
	}
	grants := l.state.Objects.Grants(host)
	if len(grants) == 0 {
		return nil
	}
	for _, object := range grants {
		named, usedLabels := object.Grant.LendsTo(l.grantee)
		l.granteeLabels = l.granteeLabels || usedLabels || object.Grant.HandsOver()
		if !named || object.Namespace == l.grantee.Name {
			continue
		}
		if len(loans) == 0 || loans[len(loans)-1].first.Namespace != object.Namespace {
			loans = append(loans, &loan{first: object})
		}
		loans[len(loans)-1].Add(object.Grant)
	}
	if l.loans == nil {
		l.loans = map[string][]*loan{}
	}
	l.loans[host] = loans
	return loans
}
