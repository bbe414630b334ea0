package suggest

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/snapshot"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// withoutEdgeUses finds the namespaces that run a shared Gateway, and so need the Edge privilege.
// Such a Gateway names its tenants' hosts, and must not become their owner, so those uses are left
// out of the result. A name that only such a namespace uses stays in, so that it gets an owner.
// It is noted in g.unrouted if that namespace does not route it.
func (g *suggester) withoutEdgeUses(objects []*kinds.Object) []*kinds.Object {
	users := snapshot.Users(objects)
	written := policy.NewIndex(policy.UnlistedDeny, g.written).Enforced()
	evaluator := g.evaluator(stateWith(g.snapshot, objects), nil)
	isOthers := func(namespace string, use hosts.Use) bool {
		return len(users[use.Value]) > 1 || len(written.Matches(use.Value)) > 0 &&
			written.Standing(evaluator.Namespace(namespace), use.Value) != policy.Granted
	}

	for _, object := range objects {
		if !g.snapshot.Sharers.Has(object.Namespace) {
			continue
		}
		for _, v := range evaluator.Audit(object).Violations {
			if v.Use.PassesAtEdge() && (object.Shared || isOthers(object.Namespace, v.Use)) {
				g.edges.Insert(object.Namespace)
			}
		}
	}

	objects, routed := slices.Clone(objects), sets.New[string]()
	for i, object := range objects {
		if g.edges.Has(object.Namespace) || written.IsEdge(evaluator.Namespace(object.Namespace)) {
			trimmed := *object
			trimmed.Uses = slices.DeleteFunc(slices.Clone(object.Uses), func(use hosts.Use) bool {
				if use.PassesAtEdge() && isOthers(object.Namespace, use) {
					g.fronted.add(object.Namespace, use.Value)
					return true
				}
				return use.PassesAtEdge() && use.Kind == hosts.Wildcard
			})
			objects[i] = &trimmed
			for _, use := range trimmed.Uses {
				if use.CanHold() && use.PassesAtEdge() {
					g.unrouted.Insert(use.Value)
				} else if use.CanHold() {
					routed.Insert(use.Value)
				}
			}
		}
	}
	g.unrouted = g.unrouted.Difference(routed)
	return objects
}
