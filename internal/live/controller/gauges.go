package controller

import (
	"context"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/verdict"
	"github.com/ingressdomain/admission/internal/live/metrics"
)

const (
	statePeriod = time.Second
	// violationsPeriod is longer, because counting judges every stored object.
	violationsPeriod = 15 * time.Second
)

func (c *Controller) reportState(ctx context.Context) {
	counted := map[*kinds.Kind]bool{}
	wait.UntilWithContext(ctx, func(context.Context) {
		metrics.Synced.WithLabelValues(v1alpha1.DomainPolicies.Resource).Set(metrics.Bool(c.caches.Policies.Err() == nil))
		metrics.Synced.WithLabelValues(v1alpha1.HostClaims.Resource).Set(metrics.Bool(c.caches.Claims.Err() == nil))
		metrics.Synced.WithLabelValues("namespaces").Set(metrics.Bool(c.caches.Namespaces.Err() == nil))
		for kind, synced := range c.caches.Objects.Synced() {
			metrics.SetSynced(kind, v1alpha1.Enforcement(c.caches.Config.EnforcementOf(kind)), synced)
			if !counted[kind] && c.caches.Objects.IsServed(kind) { // Most clusters have few of the kinds.
				counted[kind] = true
				metrics.VerdictsOf(kind, c.caches.Config.ModeOf(kind)).StartAtZero()
			}
		}

		for _, enforcement := range []v1alpha1.Enforcement{v1alpha1.EnforcementDeny, v1alpha1.EnforcementWarn} {
			metrics.Policies.WithLabelValues(string(enforcement)).Set(float64(c.caches.Policies.Index.Len(enforcement)))
		}
		metrics.StoredPolicies.WithLabelValues().Set(float64(c.caches.Policies.Len()))
		metrics.Enforcing.WithLabelValues().Set(metrics.Bool(c.caches.Config.Enforcement == v1alpha1.EnforcementDeny && c.caches.Health.Hooks.Present()))
		metrics.Exemptions.WithLabelValues().Set(float64(len(c.caches.Exemptions.InForce())))
		metrics.ExemptionsSynced.WithLabelValues().Set(metrics.Bool(c.caches.Exemptions.Err() == nil))
		metrics.Malformed.WithLabelValues().Set(float64(c.caches.Policies.Malformed()))
	}, statePeriod)
}

// reportViolations audits while another process leads. A leader's passes do it anyway.
func (c *Controller) reportViolations(ctx context.Context) {
	var last lastPass
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if wait.PollUntilContextCancel(ctx, statePeriod, true, func(context.Context) (bool, error) { return c.caches.Health.Complete() == nil, nil }) != nil {
			return
		}
		if revision, began := c.revision(), time.Now(); last.ended.IsZero() || !c.leading.Load() && last.isOutdated(revision, 0, began) {
			c.audit(func(*kinds.Object, *verdict.Verdict) {})
			last = lastPass{revision: revision, took: time.Since(began), objects: c.caches.Objects.Inventory.Len(), ended: time.Now()}
		}
	}, violationsPeriod)
}

// audit visits every stored object with its verdict, and sets the gauges of violations. It returns the intrusions by
// the namespace that they are on.
func (c *Controller) audit(visit func(*kinds.Object, *verdict.Verdict)) map[string][]*verdict.Intrusion {
	c.auditing.Lock()
	defer c.auditing.Unlock()
	owners := c.caches.Evaluator.Owners(c.caches.Namespaces.Active())
	c.history.observe(owners)
	intrusions, intruders := map[string][]*verdict.Intrusion{}, 0
	enforced, warned := map[*kinds.Kind]int{}, map[*kinds.Kind]int{}
	adopted := map[bool]int{} // By whether they are contested.
	var v verdict.Verdict
	for _, object := range c.caches.Objects.Inventory.Objects() {
		v = c.caches.Evaluator.Audit(object)
		if len(v.Violations) > 0 && !v.KindWarns {
			enforced[object.Kind]++
		} else if len(v.Violations)+len(v.Rehearsed) > 0 {
			warned[object.Kind]++
		}
		for _, use := range v.Adopted() {
			adopted[c.caches.Evaluator.IsContested(object.Namespace, use)]++
		}
		intrudes := false
		for _, in := range c.caches.Evaluator.Intrusions(object, v.Violations) {
			for _, owner := range owners.Of(&in) {
				intrusions[owner], intrudes = append(intrusions[owner], &in), true
			}
		}
		intruders += int(metrics.Bool(intrudes))
		visit(object, &v)
	}
	metrics.Intruders.WithLabelValues().Set(float64(intruders))
	for _, contested := range []bool{false, true} {
		metrics.AdoptedUses.WithLabelValues(strconv.FormatBool(contested)).Set(float64(adopted[contested]))
	}
	for _, kind := range c.caches.Config.JudgedKinds() {
		metrics.SetViolating(kind, v1alpha1.EnforcementDeny, enforced[kind])
		metrics.SetViolating(kind, v1alpha1.EnforcementWarn, warned[kind])
	}
	return intrusions
}
