package ingressdomain

import (
	"cmp"
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/admission"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/core/verdict"
)

// catchAll is what a rule uses while it has no host.
var catchAll = []hosts.Use{{Kind: hosts.CatchAll}}

// Admit fills in the default host. Validate then judges it like any other.
func (d *dispatcher) Admit(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces, p provider) error {
	kind := d.kinds[a.GetResource().GroupResource()]
	if kind == nil || kind.Kind != kinds.Ingress() || a.GetSubresource() != "" || a.GetOperation() == admission.Delete ||
		d.config.ModeOf(kind.Kind) == v1alpha1.EnforcementWarn || d.config.Exempts(a.GetNamespace()) {
		return nil
	}
	object, objectErr := kind.Convert(a.GetObject(), a.GetKind().GroupVersion(), o)
	stored, storedErr := kind.Convert(storedObject(a), a.GetKind().GroupVersion(), o)
	if err := cmp.Or(objectErr, storedErr); err != nil {
		return apierrors.NewInternalError(err)
	}
	if !kinds.WantsDefaultHost(object, stored) {
		return nil
	}

	// Even an exempt write gets its host if that is possible, since a rule with no host is a catch-all.
	var host string
	_, err := p.Wait(ctx)
	if err == nil {
		host, err = d.defaultHost(ctx, a.GetNamespace(), object.(kinds.APIObject).GetName())
	}
	switch {
	case err != nil && len(d.newWrite(a, p, &verdict.Request{Namespace: a.GetNamespace(), Footprint: kinds.Footprint{Uses: catchAll}}).currentExemptions(ctx)) == 0:
		return d.answer(ctx, a, kind, &verdict.Verdict{Terms: verdict.Terms{Refuses: true}, Unknown: err})
	case host == "": // Also after an error that an exemption excuses.
		return nil
	case object == a.GetObject():
		kinds.FillDefaultHost(object, host)
		return nil
	}
	filled := object.DeepCopyObject() // Conversion shares memory with its input.
	kinds.FillDefaultHost(filled, host)
	if err := o.GetObjectConvertor().Convert(filled, a.GetObject(), nil); err != nil {
		return apierrors.NewInternalError(err)
	}
	return nil
}

// defaultHost catches up as a refusal does, because a host that was filled in by mistake, or
// left out, is stored for good.
func (d *dispatcher) defaultHost(ctx context.Context, namespace, name string) (string, error) {
	d.caches.Policies.AwaitWrites(ctx, catchAll)
	if err := d.edits.Read(ctx).CatchUp(ctx, policies, d.caches.Policies); err != nil {
		return "", err
	}
	found := d.caches.Policies.Index.Enforced().DefaultHost(policy.Namespace{Name: namespace}, name)
	if !found.UsedLabels {
		return found.Host, nil
	}
	live, err := d.caches.Namespaces.Live(ctx, namespace)
	return d.caches.Policies.Index.Enforced().DefaultHost(live, name).Host, err
}
