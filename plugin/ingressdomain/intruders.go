package ingressdomain

import (
	"context"
	"fmt"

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

// guardFrozen refuses an update of an object that is being evicted, unless it gives up some of a host that is due.
func (d *dispatcher) guardFrozen(a admission.Attributes, kind *judgedKind, written *kinds.Footprint) error {
	name := types.NamespacedName{Namespace: a.GetNamespace(), Name: a.GetName()}
	due := d.frozen.Hosts(kind.Kind, name)
	if len(due) == 0 || a.GetOperation() != admission.Update {
		return nil
	}
	stored := d.caches.Objects.Inventory.Get(kind.Kind, name)
	had, has := 0, 0
	for i := 0; stored != nil && i < len(due); i++ {
		had, has = had+kinds.PartsOn(due[i], stored.Uses, stored.Scope()), has+kinds.PartsOn(due[i], written.Uses, written.Scope)
	}
	if has == 0 || has < had {
		return nil
	}
	return forbidden(a, fmt.Sprintf("%q is being taken out of this %s; remove it yourself, or try again in a minute", due[0], kind.Name()), nil)
}
