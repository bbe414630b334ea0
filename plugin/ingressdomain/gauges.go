package ingressdomain

import (
	"cmp"
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/metrics"
)

const (
	statePeriod = time.Second
	// violationsPeriod is longer, because counting judges every stored Ingress.
	violationsPeriod = 15 * time.Second
)

func (c *cluster) reportState(ctx context.Context) {
	synced := func(resource string, ok bool) {
		value := 0.0
		if ok {
			value = 1
		}
		metrics.Synced.WithLabelValues(resource).Set(value)
	}
	wait.UntilWithContext(ctx, func(context.Context) {
		_, policiesErr := c.policies.Current()
		ingressesErr, claimsErr := c.keeper.Synced()
		synced(v1alpha1.DomainPolicies.Resource, policiesErr == nil)
		synced(v1alpha1.HostClaims.Resource, claimsErr == nil)
		synced("ingresses", ingressesErr == nil)
		synced("namespaces", cache.IsDone(c.namespacesSynced))

		for _, enforcement := range []v1alpha1.Enforcement{v1alpha1.EnforcementDeny, v1alpha1.EnforcementWarn} {
			metrics.Policies.WithLabelValues(string(enforcement)).Set(float64(c.Index.Len(enforcement)))
		}
		metrics.Malformed.WithLabelValues().Set(float64(c.policies.Malformed()))
		metrics.Claims.WithLabelValues().Set(float64(c.Table.Len()))
	}, statePeriod)
}

func (c *cluster) reportViolations(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if wait.PollUntilContextCancel(ctx, statePeriod, true, func(context.Context) (bool, error) { return c.complete() == nil, nil }) != nil {
			return
		}
		var enforced, rehearsed float64
		for _, ing := range c.Table.Ingresses() {
			if c.Config.Exempts(ing.Namespace) {
				continue
			}
			namespace := c.Namespace(ing.Namespace)
			if len(c.Violations(c.Index.Enforced(), namespace, ing.Uses, ing.Uses)) > 0 {
				enforced++
			} else if len(c.Rehearse(namespace, ing.Uses, ing.Uses, nil)) > 0 {
				rehearsed++
			}
		}
		metrics.Violating.WithLabelValues(string(v1alpha1.EnforcementDeny)).Set(enforced)
		metrics.Violating.WithLabelValues(string(v1alpha1.EnforcementWarn)).Set(rehearsed)
	}, violationsPeriod)
}

// complete returns nil if every cache is synced.
func (c *cluster) complete() error {
	ingressesErr, claimsErr := c.keeper.Synced()
	return cmp.Or(c.Ready(), ingressesErr, claimsErr)
}
