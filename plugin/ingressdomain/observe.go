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

// observe sees a write of a policy or a claim, which it never refuses. The plugin's own creates need nothing.
func (d *dispatcher) observe(ctx context.Context, a admission.Attributes, p provider) {
	options, isCreate := a.GetOperationOptions().(*metav1.CreateOptions)
	switch object, _ := a.GetObject().(*unstructured.Unstructured); {
	case isCreate && options.FieldManager == install.FieldManager:
	case a.GetResource().GroupResource() == policies:
		d.observePolicy(ctx, a, p)
	case isCreate && object != nil && !a.IsDryRun():
		ctx, cancel := context.WithTimeout(ctx, admittedTimeout)
		defer cancel()
		if err := d.keeper.Restore(ctx, claims.DigestClaim(object)); err != nil {
			warning.AddWarning(ctx, "", fmt.Sprintf("%s: HostClaim %q was not compared with the stored one: %q", PluginName, a.GetName(), err))
		}
	}
}
