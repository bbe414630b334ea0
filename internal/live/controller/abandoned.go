package controller

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/live/source"
)

const endAdoptionsPeriod = 10 * time.Second

// endAdoptions deletes the adopted policies whose namespace has been gone for the hold. It goes by
// the time in their status, which outlasts a restart.
func (c *Controller) endAdoptions(ctx context.Context) {
	for _, p := range c.caches.Policies.All() {
		if !c.isAbandoned(p) || c.caches.Health.Ready() != nil || c.caches.Namespaces.CatchUp(ctx) != nil || c.caches.Policies.CatchUp(ctx) != nil {
			continue
		}
		if p = c.caches.Policies.Get(p.Name); p == nil || !c.isAbandoned(p) {
			continue
		}
		err := c.dynamic.Resource(v1alpha1.DomainPolicies).Delete(ctx, p.Name, *metav1.NewPreconditionDeleteOptions(string(p.UID)))
		if err == nil {
			klog.FromContext(ctx).Info("IngressDomain has deleted the adopted policy of a namespace that is gone", "policy", p.Name)
		} else if !apierrors.IsNotFound(err) && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "IngressDomain could not delete an adopted policy, and will retry", "policy", p.Name)
		}
	}
}

// isAbandoned is false for a policy to which an administrator has added hosts or owners.
func (c *Controller) isAbandoned(p *source.StoredPolicy) bool {
	return !p.OwnerMissingSince.IsZero() && time.Since(p.OwnerMissingSince) > c.caches.Config.Claims.DeletedNamespaceHold.Duration.Duration &&
		len(p.Spec.Hosts) == 0 && p.Spec.NamespaceSelector == nil && len(p.Spec.Namespaces) == 1 && !c.caches.Namespaces.Exists(p.Spec.Namespaces[0])
}
