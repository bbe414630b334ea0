package claims

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/plugin/ingressdomain/hosts"
	"github.com/ingressdomain/admission/plugin/ingressdomain/policy"
)

// maxAdded is the number of first-come names that one request may add. Each costs a
// write, and all must fit in the time of one request.
const maxAdded = 1000

// Request is a write of an Ingress that uses first-come names.
type Request struct {
	Namespace string
	// Uses are the first-come uses, all of which the policies allow.
	Uses []hosts.Use
	// Before are the uses of the stored object, for an update.
	Before []hosts.Use

	// User is passed to the verifier.
	User string
	// DryRun asks for the verdict without the writes.
	DryRun bool
	// Lenient says that the Ingress will be stored whatever the verdict, so its free
	// names are taken even if others are refused.
	Lenient bool
}

// want is one name of a request.
type want struct {
	host  string
	uses  []hosts.Use
	added bool

	claim  *Claim
	live   bool // The claim was read from the store during this request.
	holder Holder
}

// plan is a request on its way to a verdict.
type plan struct {
	Request
	table      *Table
	standings  Standings
	wants      []*want // Sorted by host; those that nothing has refused so far.
	violations []policy.Violation
}

// Check returns the violations of a request as far as the table knows.
func (t *Table) Check(req Request, standings Standings) []policy.Violation {
	p := t.newPlan(req, standings)
	p.checkHolders()
	p.checkQuota()
	return p.violations
}

func (t *Table) newPlan(req Request, standings Standings) *plan {
	p := &plan{Request: req, table: t, standings: func(namespace, host string) policy.Standing {
		standing := standings(namespace, host)
		if standing == policy.Excluded && namespace == req.Namespace {
			return policy.InPool // The caller has judged it, on labels that may be fresher.
		}
		return standing
	}}

	kept := sets.New[string]()
	for _, use := range req.Before {
		if use.Kind == hosts.Name {
			kept.Insert(use.Value)
		}
	}
	byHost := make(map[string]*want, len(req.Uses))
	added := 0
	for _, use := range req.Uses {
		w := byHost[use.Value]
		if w == nil {
			w = &want{host: use.Value, added: !kept.Has(use.Value), claim: t.claim(use.Value)}
			byHost[w.host] = w
			p.wants = append(p.wants, w)
			if w.added {
				added++
			}
			if added > maxAdded {
				p.wants = nil
				p.violations = []policy.Violation{{Reason: policy.ReasonTooManyNewClaims, Use: use, Limit: maxAdded}}
				return p
			}
		}
		w.uses = append(w.uses, use)
	}
	// With one order for all, of two requests for the same names one gets them all.
	slices.SortFunc(p.wants, func(a, b *want) int { return cmp.Compare(a.host, b.host) })
	return p
}

// checkHolders refuses the names that others hold, and leaves those to be taken.
func (p *plan) checkHolders() {
	p.wants = slices.DeleteFunc(p.wants, func(w *want) bool {
		w.holder = p.table.holder(w.host, w.claim, p.standings)
		if w.holder.excludes(p.Namespace) {
			p.refuseHeld(w)
			return true
		}
		return !w.added
	})
}

func (p *plan) refuseHeld(w *want) {
	for _, use := range w.uses {
		p.violations = append(p.violations, w.holder.violation(use))
	}
}

func (p *plan) checkQuota() {
	limit := int(*p.table.config.Claims.MaxPerNamespace)
	room := limit - p.table.claimsOf(p.Namespace)
	p.wants = slices.DeleteFunc(p.wants, func(w *want) bool {
		if !w.holder.unrecorded() {
			return false
		}
		if room--; room >= 0 {
			return false
		}
		p.violations = append(p.violations, policy.Violation{Reason: policy.ReasonClaimQuotaExceeded, Use: w.uses[0], Limit: limit})
		return true
	})
}

// refused reports whether there is no point in going on.
func (p *plan) refused() bool {
	return len(p.violations) > 0 && !p.Lenient
}
