package ingressdomain

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/warning"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/verdict"
	"github.com/ingressdomain/admission/internal/live/claims"
	"github.com/ingressdomain/admission/internal/live/controller"
	"github.com/ingressdomain/admission/internal/live/metrics"
	"github.com/ingressdomain/admission/internal/live/source"
	"github.com/ingressdomain/admission/plugin"
)

var (
	policies   = v1alpha1.DomainPolicies.GroupResource()
	grants     = v1alpha1.DomainGrants.GroupResource()
	exemptions = v1alpha1.DomainExemptions.GroupResource()
	hostClaims = v1alpha1.HostClaims.GroupResource()
)

// provider gives the evaluator, and says whether its caches can be relied on.
type provider = plugin.Provider[*verdict.Evaluator]

type dispatcher struct {
	config *config.Configuration
	kinds  map[schema.GroupResource]*judgedKind
	reader kinds.Reader

	caches     claims.Caches
	setup      *source.Setup
	neighbours source.Group
	grants     source.Group
	edits      *source.Edits
	exemptions *source.Exemptions
	adoption   *controller.Adoption
	keeper     *claims.Keeper
	controller *controller.Controller
	frozen     *controller.Frozen
	authorizer authorizer.UnconditionalAuthorizer
}

var (
	_ plugin.Dispatcher[*verdict.Evaluator] = &dispatcher{}
	_ plugin.Mutator[*verdict.Evaluator]    = &dispatcher{}
)

func (d *dispatcher) Matches(resource schema.GroupResource) bool {
	return d.kinds[resource] != nil || resource == policies || resource == exemptions || resource == hostClaims
}

// Validate reads what a write uses, settles the verdict on that, and answers.
func (d *dispatcher) Validate(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces, p provider) error {
	kind := d.kinds[a.GetResource().GroupResource()]
	if kind == nil || kind.Kind == kinds.Grant() {
		d.announce(ctx, a)
	}
	if kind == nil {
		d.observe(ctx, a, p)
		return nil
	}
	if d.reader.Skips(kind.Kind, a.GetObject()) || !kind.canTake(a) || d.adoption.Postpones(ctx, kind.Kind) {
		return nil
	}
	began := time.Now()
	defer func() { metrics.Duration.Observe(time.Since(began).Seconds()) }()

	footprint, err := d.reader.ReadRequest(kind.Kind, a.GetObject(), storedObject(a), a.GetKind().GroupVersion(), o)
	if err != nil {
		return apierrors.NewInternalError(err)
	}

	if err := d.guardFrozen(a, kind, &footprint); err != nil {
		return err
	}

	w := d.newWrite(a, p, &verdict.Request{Kind: kind.Kind, Namespace: a.GetNamespace(), Name: nameWhenDefaulted(a), Footprint: footprint})
	w.req.Exemptions = w.evaluator.ExemptionsFor(w.req, d.exemptions.InForce())
	v := w.settle(ctx)
	v.Excuse(func(part *verdict.Request) verdict.Verdict { return d.newWrite(a, p, part).settle(ctx) })

	if err := d.answer(ctx, a, kind, &v); err != nil {
		return err
	}
	if kind.Kind == kinds.Proof() && d.config.Proofs == nil && footprint.Widens {
		warning.AddWarning(ctx, "", PluginName+": this DomainProof counts for nothing, since the configuration has no proofs.cluster")
	}
	w.warnOfIntruders(ctx)
	return nil
}

// storedObject returns the object that a request replaces, or nil for a create.
func storedObject(a admission.Attributes) runtime.Object {
	if a.GetOperation() != admission.Update {
		return nil
	}
	return a.GetOldObject()
}

// nameWhenDefaulted returns the name that the object had in Admit. A generated name
// comes later than that.
func nameWhenDefaulted(a admission.Attributes) string {
	object, err := meta.Accessor(a.GetObject())
	if err != nil || a.GetOperation() == admission.Create && object.GetGenerateName() != "" {
		return ""
	}
	return object.GetName()
}
