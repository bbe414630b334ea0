package ingressdomain

import (
	"context"

	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/admission"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/verdict"
	"github.com/ingressdomain/admission/plugin"
	"github.com/ingressdomain/admission/plugin/ingressdomain/hosts"
	"github.com/ingressdomain/admission/plugin/ingressdomain/policy"
)

// Admit fills in the default host. Validate then judges it like any other.
func (d *dispatcher) Admit(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces, provider plugin.Provider[*cluster]) error {
	if a.GetResource().GroupResource() != ingresses || a.GetSubresource() != "" || a.GetOperation() == admission.Delete ||
		d.config.Enforcement == v1alpha1.EnforcementWarn || d.config.Exempts(a.GetNamespace()) {
		return nil
	}
	before, after, err := ingressesOf(a, o)
	if err != nil || !verdict.WantsDefaultHost(before, after) {
		return err
	}

	c, err := provider.Wait(ctx)
	if err != nil {
		return d.answer(ctx, a, outcome{unknown: err})
	}
	host, err := c.defaultHost(ctx, a.GetNamespace(), after.Name)
	if err != nil {
		return d.answer(ctx, a, outcome{unknown: err})
	}
	if host == "" {
		return nil
	}

	if _, versioned := a.GetObject().(*networkingv1.Ingress); versioned {
		verdict.FillHost(after, host)
		return nil
	}
	filled := after.DeepCopy() // Conversion shares memory with its input.
	verdict.FillHost(filled, host)
	if err := o.GetObjectConvertor().Convert(filled, a.GetObject(), nil); err != nil {
		return apierrors.NewInternalError(err)
	}
	return nil
}

// defaultHost reads labels live whenever they matter, because a host that was filled
// in by mistake, or left out, is stored for good.
func (c *cluster) defaultHost(ctx context.Context, namespace, name string) (string, error) {
	c.policies.AwaitWrites(ctx, []hosts.Use{{Kind: hosts.CatchAll}})
	found := c.Index.Enforced().DefaultHost(policy.Namespace{Name: namespace}, name)
	if !found.UsedLabels {
		return found.Host, nil
	}
	live, err := c.liveNamespace(ctx, namespace)
	return c.Index.Enforced().DefaultHost(live, name).Host, err
}
