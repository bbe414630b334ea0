package controller

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/core/verdict"
	"github.com/ingressdomain/admission/internal/live/metrics"
)

// listedPerObject keeps one large object from filling a report.
const listedPerObject = 10

// findings are the verdicts on all stored objects, summed up.
type findings struct {
	*Caches
	index *policy.Index

	policies map[policy.Ref]*usage
	// borrowed is by grantee. It is not by grant, since a tenant can write a thousand of one host.
	borrowed map[lending]map[string]*usage
	// lenders has, for a host and a grantee, the namespaces that lend the one to the other.
	lenders map[lending][]string
	// loans are the DomainGrants, with what is wrong with each.
	loans map[key]loan
	// violators are by namespace, and sorted.
	violators map[string][]violator
	// adopted are by namespace, and sorted with the contested ones first.
	adopted map[string][]adoptedUse
	// intrusions are by the namespace that they are on.
	intrusions map[string][]*verdict.Intrusion

	began time.Time
	kinds map[string]*kinds.Kind
	// books and sightings are by the namespace that evicts. A review of the evictions sets them.
	books     map[string]book
	sightings map[string]*sightings
}

type adoptedUse struct {
	*kinds.Object
	use       hosts.Use
	contested bool
}

// usage is what a status counts.
type usage struct {
	names      sets.Set[string]
	violations int
}

func usageOf[K comparable](all map[K]*usage, of K) *usage {
	if all[of] == nil {
		all[of] = &usage{names: sets.New[string]()}
	}
	return all[of]
}

// lending is a host as grants list it, and a namespace at one end of them.
type lending struct{ host, namespace string }

type loan struct {
	*kinds.Object
	violations []policy.Violation
}

// violator has the first few violations and warnings of an object, and the numbers of all.
type violator struct {
	*kinds.Object
	violations, warnings       []policy.Violation
	allViolations, allWarnings int
}

func (c *Controller) survey() *findings {
	f := &findings{Caches: &c.caches, began: time.Now(), kinds: c.kinds, index: c.caches.Policies.Index, policies: map[policy.Ref]*usage{}, borrowed: map[lending]map[string]*usage{}, lenders: map[lending][]string{},
		loans: map[key]loan{}, violators: map[string][]violator{}, adopted: map[string][]adoptedUse{}}
	f.intrusions = c.audit(func(object *kinds.Object, v *verdict.Verdict) {
		if object.Kind == kinds.Grant() {
			f.loans[object.NamespacedName] = loan{object, v.Violations}
		}
		f.count(object, v)
		for _, use := range v.Adopted() {
			f.adopted[object.Namespace] = append(f.adopted[object.Namespace], adoptedUse{object, use, f.Evaluator.IsContested(object.Namespace, use)})
		}
		if len(v.Violations)+len(v.Rehearsed) > 0 {
			f.violators[object.Namespace] = append(f.violators[object.Namespace], newViolator(object, v))
		}
	})
	for _, list := range f.violators {
		slices.SortFunc(list, func(a, b violator) int { return a.Compare(b.Object) })
	}
	for _, list := range f.adopted {
		slices.SortStableFunc(list, func(a, b adoptedUse) int {
			return cmp.Or(cmp.Compare(metrics.Bool(b.contested), metrics.Bool(a.contested)), a.Compare(b.Object))
		})
	}
	return f
}

func newViolator(object *kinds.Object, v *verdict.Verdict) violator {
	violations, warnings := v.Violations, v.Rehearsed
	if v.KindWarns {
		violations, warnings = nil, slices.Concat(violations, warnings)
	}
	few := func(all []policy.Violation) []policy.Violation {
		return slices.Clone(all[:min(len(all), listedPerObject)])
	}
	return violator{object, few(violations), few(warnings), len(violations), len(warnings)}
}

// count adds one object to the usage of the policies and grants that bear on it.
func (f *findings) count(object *kinds.Object, v *verdict.Verdict) {
	namespace, enforced := f.Evaluator.Namespace(object.Namespace), f.index.Enforced()
	refused := f.countViolations(enforced, namespace, v.Violations)
	for _, permitted := range v.Permitted {
		if permitted.Use.IsHost() {
			usageOf(f.policies, permitted.Policy).names.Insert(permitted.Use.Value)
		}
	}
	rehearsing := f.index.Len(v1alpha1.EnforcementWarn) > 0
	if rehearsing {
		f.countViolations(f.index.Rehearsal(), namespace, v.Rehearsed)
	}

	for _, use := range object.Uses {
		if !use.CanHold() {
			continue
		}
		if object.Kind != kinds.Grant() && (v.Grant != nil || refused.Has(use)) {
			f.countBorrowed(namespace, use.Value, refused.Has(use))
		}
		var givers []policy.Ref
		if !refused.Has(use) {
			givers = enforced.Givers(namespace, use.Value)
			if givers == nil && v.Grant != nil {
				givers = enforced.Givers(f.Evaluator.Namespace(v.Grant.Namespace), use.Value)
			}
		}
		if rehearsing {
			givers = append(givers, without(f.index.Rehearsal().Givers(namespace, use.Value), enforced.Givers(namespace, use.Value))...)
		}
		for _, ref := range givers {
			usageOf(f.policies, ref).names.Insert(use.Value)
		}
	}
}

func without(all, unwanted []policy.Ref) []policy.Ref {
	return slices.DeleteFunc(all, func(ref policy.Ref) bool { return slices.Contains(unwanted, ref) })
}

// countViolations returns their uses. One on a first-come name counts against its pool.
func (f *findings) countViolations(view policy.View, namespace policy.Namespace, violations []policy.Violation) (refused sets.Set[hosts.Use]) {
	if len(violations) == 0 {
		return nil
	}
	refused = make(sets.Set[hosts.Use], len(violations))
	for _, violation := range violations {
		refused.Insert(violation.Use)
		if violation.Policy.Name != "" {
			usageOf(f.policies, violation.Policy).violations++
		} else if violation.Use.IsHost() {
			for _, pool := range view.Givers(namespace, violation.Use.Value) {
				usageOf(f.policies, pool).violations++
			}
		}
	}
	return refused
}

func (f *findings) countBorrowed(grantee policy.Namespace, host string, refused bool) {
	for lent := range hosts.Covering(host) {
		for _, granter := range f.lendersOf(lent, grantee) {
			if !f.isOwner(granter, host) {
				continue // The granter may not learn what is done with a name that is not its own.
			}
			by := lending{lent, granter}
			if f.borrowed[by] == nil {
				f.borrowed[by] = map[string]*usage{}
			}
			if used := usageOf(f.borrowed[by], grantee.Name); refused {
				used.violations++
			} else {
				used.names.Insert(host)
			}
		}
	}
}

func (f *findings) isOwner(namespace, host string) bool {
	standing := f.index.Enforced().Standing(f.Evaluator.Namespace(namespace), host)
	return standing == policy.Given || standing != policy.Excluded && f.Evaluator.Holder(host).Namespace == namespace
}

func (f *findings) lendersOf(host string, grantee policy.Namespace) []string {
	lenders, known := f.lenders[lending{host, grantee.Name}]
	if known {
		return lenders
	}
	grants := f.Objects.Inventory.Grants(host)
	if len(grants) == 0 {
		return nil
	}
	for _, grant := range grants {
		if named, _ := grant.Grant.LendsTo(grantee); named && grant.Namespace != grantee.Name {
			lenders = append(lenders, grant.Namespace)
		}
	}
	lenders = slices.Compact(lenders)
	f.lenders[lending{host, grantee.Name}] = lenders
	return lenders
}

// tally is the counts in a status.
type tally struct{ names, violations int }

func (u *usage) tally() tally {
	if u == nil {
		return tally{}
	}
	return tally{u.names.Len(), u.violations}
}

// tallyOf counts a name once for each grantee that uses it.
func (f *findings) tallyOf(l loan) (total tally) {
	for _, use := range l.Uses {
		grantees := f.borrowed[lending{use.Value, l.Namespace}]
		if l.Grant == nil || len(grantees) == 0 || lendsAbove(l, use.Value) {
			continue
		}
		for grantee, used := range grantees {
			if named, _ := l.Grant.Names(f.Evaluator.Namespace(grantee)); named {
				total.names, total.violations = total.names+used.names.Len(), total.violations+used.violations
			}
		}
	}
	return total
}

// lendsAbove reports whether a grant also has a wildcard over a host, which counts for both.
func lendsAbove(l loan, host string) bool {
	for above := range hosts.Covering(host) {
		if above != host && slices.ContainsFunc(l.Uses, func(use hosts.Use) bool { return use.Value == above }) {
			return true
		}
	}
	return false
}

// redacted is a violation as any tenant may see it. It has no time, which would change by itself.
func redacted(v policy.Violation) policy.Violation {
	v.Policy, v.Holder, v.FreesIn = policy.Ref{}, "", 0
	return v
}
