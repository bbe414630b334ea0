package verdict

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// guardAdoptedPaths keeps the holder of a name, and whoever takes a free one, off the paths that
// other namespaces served when they were adopted.
func (e *Evaluator) guardAdoptedPaths(guard *policy.PathGuard, namespace string, found *policy.Verdict) {
	found.FirstCome = slices.DeleteFunc(found.FirstCome, func(use hosts.Use) bool {
		if !e.takesAdoptedPath(guard, use, namespace) {
			return false
		} else if rules := e.firstCome(guard.View); rules.Holder(use.Value, e.state.Claims.Claim(use.Value)).Excludes(namespace) {
			return false // That is the better reason.
		}
		found.Violations = append(found.Violations, policy.Violation{Reason: policy.ReasonPathAdopted, Use: use})
		return true
	})
}

func (e *Evaluator) takesAdoptedPath(guard *policy.PathGuard, use hosts.Use, own ...string) bool {
	return slices.ContainsFunc(guard.Served(use), func(other string) bool {
		return !slices.Contains(own, other) && guard.View.Standing(e.Namespace(other), use.Value) != policy.Excluded
	})
}

// sharesAName reports whether another namespace routes a name of a write, and so may get a path on it.
func (e *Evaluator) sharesAName(plan *Plan) bool {
	return slices.ContainsFunc(plan.Names, func(name *Name) bool { return e.routedByAnother(name.Host, plan.Namespace) })
}

func (e *Evaluator) routedByAnother(host, namespace string) bool {
	for user := range e.state.Objects.Users(host) {
		if user.Routes && user.Grant == nil && user.Namespace != namespace {
			return true
		}
	}
	return false
}

// IsContested reports whether another namespace holds the host of a use, or routes it too.
func (e *Evaluator) IsContested(namespace string, use hosts.Use) bool {
	return use.IsHost() && (e.routedByAnother(use.Value, namespace) || use.Kind == hosts.Name && e.Holder(use.Value).Excludes(namespace))
}

// maxRoutes bounds the routes of one namespace that are looked at, and the permits that are made for
// it, repeats included. One object can have millions.
const maxRoutes = 50_000

// Permits has the narrowest permits for some violations, by namespace.
type Permits struct {
	Of map[string][]v1alpha1.Permit
	// Incomplete are the namespaces with a wanted violation that no permit can end.
	Incomplete sets.Set[string]

	evaluator *Evaluator
	objects   []*kinds.Object
	traffic   map[string]*policy.Traffic
	// wasted counts the routes that were looked at in vain, by namespace.
	wasted map[string]int
}

// Permits audits objects, and permits the violations that are wanted. The State must have the objects.
func (e *Evaluator) Permits(objects []*kinds.Object, wanted func(*kinds.Object, policy.Violation) bool) *Permits {
	p := &Permits{Of: map[string][]v1alpha1.Permit{}, Incomplete: sets.New[string](), evaluator: e, wasted: map[string]int{}, objects: slices.SortedFunc(slices.Values(e.state.Objects.Objects()), (*kinds.Object).Compare), traffic: map[string]*policy.Traffic{}}
	needs := map[*kinds.Object][]hosts.Use{}
	for _, object := range objects {
		for _, v := range e.Audit(object).Violations {
			switch {
			case object.Kind.IsOwn() || !wanted(object, v):
			case v.Permissible():
				needs[object] = append(needs[object], v.Use)
				p.traffic[hostOf(v.Use)] = &policy.Traffic{}
			default:
				p.Incomplete.Insert(object.Namespace)
			}
		}
	}
	routes := map[string]int{}
	for _, object := range p.objects {
		scope := object.Scope()
		for _, use := range object.Uses {
			switch traffic := p.traffic[hostOf(use)]; {
			case traffic == nil || object.Grant != nil:
			case routes[object.Namespace] < maxRoutes:
				routes[object.Namespace] += traffic.Add(object.Namespace, use, &scope)
			default:
				traffic.AddUnknown(object.Namespace)
			}
		}
	}
	for _, object := range slices.SortedFunc(maps.Keys(needs), (*kinds.Object).Compare) {
		for _, use := range needs[object] {
			p.add(object, use)
		}
	}
	return p
}

func hostOf(use hosts.Use) string {
	if use.IsHost() {
		return use.Value
	}
	return ""
}

func (p *Permits) add(object *kinds.Object, use hosts.Use) {
	var permits []v1alpha1.Permit
	if len(p.Of[object.Namespace])+p.wasted[object.Namespace] < maxRoutes {
		permits = p.traffic[hostOf(use)].Narrowest(applicant(policy.Namespace{Name: object.Namespace}, object), use)
	}
	if permits == nil {
		p.wasted[object.Namespace] += 1 + len(object.Scope().Paths)
		p.Incomplete.Insert(object.Namespace)
		return
	}
	p.Of[object.Namespace] = append(p.Of[object.Namespace], permits...)
}

// Adopt returns what the stored objects of some kinds need to go on as they are, and what those of the other
// enforced kinds need under some of policy.LaterRules.
func (e *Evaluator) Adopt(pending []*kinds.Kind, rules ...hosts.Rule) *Permits {
	objects := slices.DeleteFunc(e.state.Objects.Objects(), func(object *kinds.Object) bool {
		return !slices.Contains(pending, object.Kind) && (len(rules) == 0 || e.config.EnforcementOf(object.Kind) != config.KindDeny)
	})
	p := e.Permits(objects, func(object *kinds.Object, v policy.Violation) bool {
		return v.IsBy(rules) || slices.Contains(pending, object.Kind) && (v.Adoptable() || !v.Permissible())
	})
	p.keepRecordsAndListeners()
	p.openWildcards()
	return p
}

// keepRecordsAndListeners permits what a name's holder and its grantees would lose, where "/" is about to
// be adopted for another namespace.
func (p *Permits) keepRecordsAndListeners() {
	roots := map[string]string{}
	for namespace, permits := range p.Of {
		for _, permit := range permits {
			if permit.Path == "/" && permit.Match != v1alpha1.MatchExact {
				roots[permit.Host] = namespace
			}
		}
	}
	for _, object := range p.objects {
		for _, use := range object.Uses {
			if router, adopted := roots[hostOf(use)]; !adopted || router == object.Namespace || use.Role != hosts.RoleDNS && use.Role != hosts.RoleListener {
				continue
			}
			if p.evaluator.Holder(use.Value).Namespace == object.Namespace || p.evaluator.Audit(object).Grant != nil {
				p.add(object, use)
			}
		}
	}
}

// openWildcards lists, for each wildcard that is routed, the other namespaces with a name below it.
func (p *Permits) openWildcards() {
	neighbours := map[string]sets.Set[string]{}
	for _, object := range p.objects {
		for _, use := range object.Uses {
			for above := range hosts.Covering(hostOf(use)) {
				if p.traffic[above] != nil && above != use.Value && use.Kind == hosts.Name && use.CanHold() {
					if neighbours[above] == nil {
						neighbours[above] = sets.New[string]()
					}
					neighbours[above].Insert(object.Namespace)
				}
			}
		}
	}
	for namespace, permits := range p.Of {
		opened := sets.New[string]()
		// The objects came in no order, and the same permit must get the list each time.
		for _, permit := range slices.Concat(policy.Pack(permits)...) {
			if permit.Use != v1alpha1.UseRoute || neighbours[permit.Host] == nil || opened.Has(permit.Host) {
				continue
			}
			opened.Insert(permit.Host)
			bare := permit
			for permit.OpenTo = range slices.Chunk(sets.List(neighbours[permit.Host].Clone().Delete(namespace)), policy.MaxPermits) {
				permits = append(slices.DeleteFunc(permits, func(other v1alpha1.Permit) bool { return reflect.DeepEqual(other, bare) }), permit)
			}
		}
		p.Of[namespace] = permits
	}
}
