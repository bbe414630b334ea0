package ingressdomain

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/warning"

	"github.com/ingressdomain/admission/internal/live/claims"
	"github.com/ingressdomain/admission/internal/live/install"
)

// announce tells every process that a policy, a grant or an exemption is about to change.
func (d *dispatcher) announce(ctx context.Context, a admission.Attributes) {
	object, _ := a.GetObject().(metav1.Object)
	stored, _ := storedObject(a).(metav1.Object)
	// The removal of a finalizer can be a deletion.
	sameSpec := object != nil && stored != nil && object.GetGeneration() == stored.GetGeneration() && stored.GetDeletionTimestamp() == nil
	if resource := a.GetResource().GroupResource(); resource != hostClaims && !sameSpec && !a.IsDryRun() {
		d.edits.Announce(ctx, resource)
	}
}

// observe sees a write of a kind that it never refuses. The plugin's own creates need nothing.
func (d *dispatcher) observe(ctx context.Context, a admission.Attributes, p provider) {
	options, isCreate := a.GetOperationOptions().(*metav1.CreateOptions)
	switch object, _ := a.GetObject().(*unstructured.Unstructured); {
	case isCreate && options.FieldManager == install.FieldManager:
	case a.GetResource().GroupResource() == policies:
		d.observePolicy(ctx, a, p)
	case a.GetResource().GroupResource() == hostClaims && isCreate && object != nil && !a.IsDryRun():
		ctx, cancel := context.WithTimeout(ctx, admittedTimeout)
		defer cancel()
		if err := d.keeper.Restore(ctx, claims.DigestClaim(object)); err != nil {
			warning.AddWarning(ctx, "", fmt.Sprintf("%s: HostClaim %q was not compared with the stored one: %q", PluginName, a.GetName(), err))
		}
	}
}
