package ingressdomain

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/warning"

	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/verdict"
)

// intrudersListed is how many a write is warned of.
const intrudersListed = 5

// warnOfIntruders is for a write that is admitted. It waits for nothing.
func (w *write) warnOfIntruders(ctx context.Context) {
	if w.req.Kind == kinds.Eviction() {
		w.warnOfReach(ctx)
		return
	} else if len(w.req.Uses) == 0 || w.caches.Health.Ready() != nil {
		return
	}
	intruders := w.evaluator.IntrudersOn(w.req)
	for i, in := range intruders[:min(len(intruders), intrudersListed+1)] {
		text := verdict.DescribeIntruder(in)
		if i == intrudersListed {
			text = "the DomainReport lists more intruders"
		}
		warning.AddWarning(ctx, "", PluginName+": "+text)
	}
}

func (w *write) warnOfReach(ctx context.Context) {
	prefix := fmt.Sprintf("%s: DomainEviction %q ", PluginName, w.attributes.GetName())
	switch err := w.caches.Health.Complete(); {
	case !w.req.Widens && !w.attributes.IsDryRun():
	case err != nil:
		warning.AddWarning(ctx, "", fmt.Sprintf("%swas not compared with the stored objects: %q", prefix, err))
	default:
		warning.AddWarning(ctx, "", prefix+w.evaluator.Forecast(verdict.EvictionOf(w.req.Namespace, w.req.Uses), w.exemptions.InForce()).String())
	}
}

// guardFrozen refuses an update of an object that is being evicted, unless it does what one of the evictions would.
func (d *dispatcher) guardFrozen(a admission.Attributes, kind *judgedKind, written *kinds.Footprint) error {
	name := types.NamespacedName{Namespace: a.GetNamespace(), Name: a.GetName()}
	due := d.frozen.Notices(kind.Kind, name)
	if len(due) == 0 || a.GetOperation() != admission.Update {
		return nil
	}
	stored := cmp.Or(d.caches.Objects.Inventory.Get(kind.Kind, name), &kinds.Object{})
	had, has := kinds.PartsByHost(stored.Uses, stored.Scope()), kinds.PartsByHost(written.Uses, written.Scope)
	// A host that is gone already must not thaw the object for the others.
	due = slices.DeleteFunc(due, func(n verdict.Notice) bool { return had[n.Host] == 0 })
	if len(due) == 0 || slices.ContainsFunc(due, func(n verdict.Notice) bool { return n.Thaws(had[n.Host], has[n.Host]) }) {
		return nil
	}
	return forbidden(a, fmt.Sprintf("%q is being taken out of this %s; try again in a minute", due[0].Host, kind.Name()), nil)
}
