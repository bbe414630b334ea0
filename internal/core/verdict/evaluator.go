// Package verdict is the one evaluator. The admission plugin, its previews and gauges,
// and every command of the tool get their verdicts here. It does no I/O.
package verdict

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// Evaluator gives verdicts. It is safe for concurrent use if its State is.
type Evaluator struct {
	config *config.Configuration
	index  *policy.Index
	state  State
}

// New returns an evaluator that follows index and state as they change.
func New(cfg *config.Configuration, index *policy.Index, state State) *Evaluator {
	return &Evaluator{cfg, index, state}
}

// Request is the write of one object.
type Request struct {
	Kind      *kinds.Kind
	Namespace string
	// Name is the object's name as it was when its default host was decided, which is
	// before the API server generates one.
	Name string
	// Labels, if not nil, are those of the namespace, and fresher than the State's.
	Labels labels.Set
	kinds.Footprint
	// Exemptions are those that ExemptionsFor has found for the request.
	Exemptions []*policy.Exemption

	// excused is set for the part of a write that exemptions cover.
	excused bool
	// stored is set for an audit.
	stored bool
	// surrounded is set once the latent uses that are made are among Uses.
	surrounded bool
}

// Terms returns the terms of a request. They follow from the configuration alone, so
// they are known while the State is not.
func (e *Evaluator) Terms(req *Request) Terms {
	terms := Terms{Widens: req.Widens, Exempt: e.config.Exempts(req.Namespace), KindWarns: e.config.EnforcementOf(req.Kind) != config.KindDeny}
	terms.Takes = req.Widens && len(req.Uses) > 0 && !terms.KindWarns
	terms.Refuses = terms.Takes && !terms.Exempt && !req.excused && e.config.Enforcement != v1alpha1.EnforcementWarn
	return terms
}

// Evaluate gives the verdict on a request. It leaves out the uses that exemptions cover, for
// which see Verdict.ExemptPart.
func (e *Evaluator) Evaluate(req *Request) Verdict {
	if e.isSurplus(req) {
		surplus := *req
		surplus.Footprint = kinds.Footprint{Uses: []hosts.Use{kinds.SurplusUse()}, Widens: true}
		req = &surplus
	}
	req, doubts := e.surround(e.index.Enforced(), req)
	v := Verdict{Terms: e.Terms(req)}
	guarded := !v.KindWarns && !v.Exempt && !req.excused && e.config.Enforcement != v1alpha1.EnforcementWarn && req.excuser(hosts.Use{Kind: hosts.Barred}) == nil
	if guarded {
		v.doubts = doubts
	}
	if len(req.Exemptions) > 0 && v.Refuses {
		req, v.exemptPart = req.divide()
	}
	if len(req.Uses) == 0 || v.Exempt && !v.Takes {
		return v
	}
	// This is read first, so that an adoption which is over has its policies in the index.
	v.hasUses, v.adopting = true, v.Refuses && e.state.Adopting != nil && e.state.Adopting(req.Kind)
	var newRules []hosts.Rule
	if e.state.UnadoptedRules != nil {
		newRules = e.state.UnadoptedRules()
	}
	namespace, known := e.namespaceOf(req)

	enforced := e.examine(e.index.Enforced(), namespace, req.Kind, &req.Footprint)
	// A write that the policies refuse may leave no claim behind.
	if v.Takes && (!v.Refuses || enforced.byPolicy == 0) {
		v.Plan = enforced.plan
	}
	v.LabelsMatter, v.LabelsInDoubt = enforced.usedLabels, enforced.doubtsLabels(known)
	v.Grant, v.GrantersLabelsMatter, v.view = enforced.grant, enforced.granterLabels, e.index.Enforced()
	v.Permitted, v.mayBorrow, v.restsOnClaims = enforced.permitted, !req.Kind.IsOwn(), enforced.byClaim
	v.sharesUnadopted = v.adopting && v.Plan != nil && e.sharesAName(v.Plan)
	if v.Exempt {
		return v
	}
	v.Violations, v.byPolicy = enforced.violations, enforced.byPolicy
	if v.Refused() && req.Kind == kinds.Eviction() {
		v.doubts |= FreshClaims
	}
	if v.Refuses && enforced.byNeighbours {
		v.doubts |= Neighbours
	}
	if v.Refuses && slices.ContainsFunc(v.Violations, func(violation policy.Violation) bool { return violation.Use.Place().Latent }) {
		v.doubts |= Setup | FreshNeighbours
	}
	if len(newRules) > 0 && !v.adopting {
		v.adopting = !slices.ContainsFunc(v.Violations, func(violation policy.Violation) bool { return !violation.IsBy(newRules) })
	}
	e.explainHostless(namespace, req, v.Violations)
	if !req.stored && slices.ContainsFunc(v.Violations, func(violation policy.Violation) bool { return violation.Use.IsHost() && violation.Permissible() }) {
		v.Owned = e.index.Enforced().SomeOwned(namespace)
	}

	if e.index.Len(v1alpha1.EnforcementWarn) > 0 {
		rehearsal := e.examine(e.index.Rehearsal(), namespace, req.Kind, &req.Footprint)
		v.Rehearsed, v.RehearsalInDoubt = added(v.Violations, rehearsal.violations), rehearsal.doubtsLabels(known)
	}
	return v
}

// isSurplus reports whether a write would bring its namespace past its budget. Nothing else of it is then judged.
func (e *Evaluator) isSurplus(req *Request) bool {
	name := types.NamespacedName{Namespace: req.Namespace, Name: req.Name}
	return !req.stored && e.state.Objects.WouldPass(req.Kind, name, &req.Footprint, e.config.BudgetOf(req.Namespace))
}

// Audit judges a stored object as if it were created now, except that it adds no name,
// so the limits on adding names do not apply.
func (e *Evaluator) Audit(object *kinds.Object) Verdict {
	return e.Evaluate(&Request{Kind: object.Kind, Namespace: object.Namespace, Name: object.Name, Footprint: asStored(object), stored: true})
}

// Preview returns the violations that a stored object would gain under another view
// of the evaluator's index.
func (e *Evaluator) Preview(view policy.View, object *kinds.Object) []policy.Violation {
	if e.config.Exempts(object.Namespace) {
		return nil
	}
	under := func(view policy.View) []policy.Violation {
		req, _ := e.surround(view, &Request{Namespace: object.Namespace, Footprint: asStored(object)})
		return e.examine(view, e.Namespace(object.Namespace), object.Kind, &req.Footprint).violations
	}
	after := under(view)
	if len(after) == 0 {
		return nil
	}
	return added(under(e.index.Enforced()), after)
}

func asStored(object *kinds.Object) kinds.Footprint {
	footprint := object.Footprint()
	footprint.Stored, footprint.StoredLatent = footprint.Uses, footprint.Latent
	return footprint
}

// findings are what one view of the policies makes of a footprint.
type findings struct {
	// violations begins with the byPolicy that the policies found. The rest are on
	// first-come names.
	violations []policy.Violation
	byPolicy   int
	plan       *Plan // Nil with no first-come name.
	permitted  []policy.Permitted
	usedLabels bool
	// byNeighbours is set if other stored objects might have added a violation.
	byNeighbours bool
	divided      bool
	borrowing
}

func (e *Evaluator) examine(view policy.View, namespace policy.Namespace, kind *kinds.Kind, footprint *kinds.Footprint) (f findings) {
	switch kind {
	case kinds.Eviction():
		f = e.judgeEviction(view, namespace, footprint)
	case kinds.Proof():
		f = e.judgeProof(namespace.Name, footprint)
	default:
		f = e.guardOverreach(view, namespace, kind, footprint, e.examineUses(view, namespace, kind, footprint))
	}
	view.OfferProofs(namespace.Name, f.violations)
	return f
}

func applicantOf(namespace policy.Namespace, kind *kinds.Kind, footprint *kinds.Footprint) *policy.Applicant {
	return &policy.Applicant{Namespace: namespace, Kind: kind.GroupKind(), Uses: footprint.Uses, Scope: footprint.Scope}
}

// examineUses is the order of a verdict. The policies say who owns each host. Permits and then grants let
// others through. What is left of the first-come names goes by adopted paths, holders, the quota, and
// what the verifier has said before.
func (e *Evaluator) examineUses(view policy.View, namespace policy.Namespace, kind *kinds.Kind, footprint *kinds.Footprint) findings {
	found := view.JudgeWithin(namespace, footprint.Uses, footprint.Scope)
	f := findings{divided: found.Divided}
	byClaims := e.guardNeighbours(view, namespace, footprint, &found)
	e.guardFlatNames(view, namespace.Name, &found)
	switch {
	case kind == kinds.Grant(): // What is lent or permitted cannot be passed on.
		e.judgeGrant(namespace.Name, footprint, &found)
	case len(found.Violations)+len(found.FirstCome) > 0:
		f.permitted = view.Permit(applicantOf(namespace, kind, footprint), &found)
		l := lending{Evaluator: e, view: view, grantee: namespace, scope: footprint.Scope}
		l.guard = policy.PathGuard{View: view, Scope: &l.scope}
		l.lend(&found)
		f.borrowing = l.borrowing
		f.granteeLabels = f.granteeLabels || found.UsedPermitLabels
		e.guardAdoptedPaths(&l.guard, namespace.Name, &found)
	}
	f.byClaim = f.byClaim || byClaims
	f.violations, f.byPolicy, f.usedLabels = found.Violations, len(found.Violations), found.UsedLabels || f.granteeLabels
	if len(found.FirstCome) > 0 {
		f.plan = e.firstCome(view).Plan(namespace.Name, found.FirstCome, footprint.Stored)
		toTake, held := f.plan.Allot(e.state.Claims.Claim)
		f.violations = append(f.violations, withContacts(view, held)...)
		for _, name := range toTake {
			if name.Holder.Unverified {
				f.violations = append(f.violations, name.NotVerified())
			}
		}
	}
	return f
}

// doubtsLabels reports whether labels were consulted that are missing, or that could
// have prevented a violation. Only a grant, a permit or the Edge privilege can do that for a held name.
func (f *findings) doubtsLabels(known bool) bool {
	return f.usedLabels && (!known || f.byPolicy > 0 || f.granteeLabels && len(f.violations) > 0 ||
		slices.ContainsFunc(f.violations, func(v policy.Violation) bool { return v.Use.PassesAtEdge() }))
}

// FirstCome returns the rules of first-come names under the enforced policies.
func (e *Evaluator) FirstCome() FirstCome { return e.firstCome(e.index.Enforced()) }

func (e *Evaluator) firstCome(view policy.View) FirstCome {
	return FirstCome{
		Config:     e.config,
		Claims:     e.state.Claims,
		Objects:    e.state.Objects,
		Standing:   func(namespace, name string) policy.Standing { return view.Standing(e.Namespace(namespace), name) },
		IsEdge:     func(namespace string) bool { return view.IsEdge(e.Namespace(namespace)) },
		view:       view,
		namespaces: e.state.Namespaces,
	}
}

// explainHostless adds to the violations of hostless rules why they got no default host.
func (e *Evaluator) explainHostless(namespace policy.Namespace, req *Request, violations []policy.Violation) {
	if len(violations) == 0 || !slices.ContainsFunc(req.Uses, hosts.Use.IsHostlessRule) || slices.ContainsFunc(req.Stored, hosts.Use.IsHostlessRule) {
		return
	}
	obstacle := e.index.Enforced().DefaultHost(namespace, req.Name).Obstacle
	for i := range violations {
		if violations[i].Use.IsHostlessRule() && obstacle != "" {
			violations[i].Detail = obstacle
		}
	}
}

func (e *Evaluator) namespaceOf(req *Request) (namespace policy.Namespace, known bool) {
	namespace, known = policy.Namespace{Name: req.Namespace, Labels: req.Labels}, true
	if req.Labels == nil {
		namespace.Labels, known = e.state.Namespaces.Labels(req.Namespace)
	}
	return namespace, known
}

// Namespace returns the named namespace as the State has it.
func (e *Evaluator) Namespace(name string) policy.Namespace {
	set, _ := e.state.Namespaces.Labels(name)
	return policy.Namespace{Name: name, Labels: set}
}

// Holder returns the holder of a name, if that name is first-come.
func (e *Evaluator) Holder(name string) Holder {
	rules := e.FirstCome()
	return rules.Holder(name, e.state.Claims.Claim(name))
}
