package metrics

import (
	"k8s.io/component-base/metrics"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// Result is how a write ended.
type Result string

// The results other than an admission with nothing to report.
const (
	Exempt      Result = "exempt"
	Excused     Result = "excused"
	Warned      Result = "warned"
	Refused     Result = "refused"
	Unavailable Result = "unavailable"
	Throttled   Result = "throttled"

	allowed Result = "allowed"
)

// Verdicts counts the writes of one kind.
type Verdicts struct {
	kind        *kinds.Kind
	enforcement v1alpha1.Enforcement
	// allowed are the counters of nearly every request, looked up once.
	allowed []metrics.CounterMetric
}

// VerdictsOf returns the counter of a kind that has this enforcement.
func VerdictsOf(kind *kinds.Kind, enforcement v1alpha1.Enforcement) *Verdicts {
	v := &Verdicts{kind: kind, enforcement: enforcement}
	v.allowed = v.counters(allowed, nil, enforcement)
	return v
}

// StartAtZero exposes every series that the kind can have. One that appeared with its first
// increase would hide that from rate.
func (v *Verdicts) StartAtZero() {
	results := []Result{Warned}
	if v.enforcement == v1alpha1.EnforcementDeny {
		results = append(results, Refused, Excused)
		v.counters(Throttled, nil, v.enforcement)
		v.counters(Excused, nil, v.enforcement)
	}
	v.counters(Exempt, nil, v.enforcement)
	v.counters(Unavailable, nil, v.enforcement)
	for _, reason := range policy.Reasons() {
		violations := []policy.Violation{{Reason: reason}}
		v.counters(Warned, violations, v1alpha1.EnforcementWarn)
		for _, result := range results {
			v.counters(result, violations, v.enforcement)
		}
	}
}

// Allow counts an admission with nothing to report.
func (v *Verdicts) Allow() {
	for _, counter := range v.allowed {
		counter.Inc()
	}
}

// Count counts any other write, by the reason of its first violation.
func (v *Verdicts) Count(result Result, violations []policy.Violation) {
	for _, counter := range v.counters(result, violations, v.enforcement) {
		counter.Inc()
	}
}

// CountRehearsed counts a write that has violations only under the Warn policies.
func (v *Verdicts) CountRehearsed(violations []policy.Violation) {
	for _, counter := range v.counters(Warned, violations, v1alpha1.EnforcementWarn) {
		counter.Inc()
	}
}

func (v *Verdicts) counters(result Result, violations []policy.Violation, enforcement v1alpha1.Enforcement) []metrics.CounterMetric {
	var reason string
	if len(violations) > 0 {
		reason = string(violations[0].Reason)
	}
	all := []metrics.CounterMetric{KindDecisions.WithLabelValues(v.kind.Resource().Group, v.kind.Name(), string(result), reason, string(enforcement))}
	if v.kind == kinds.Ingress() {
		all = append(all, Decisions.WithLabelValues(string(result), reason, string(enforcement)))
	}
	return all
}

// SetSynced reports whether the objects of a kind that has this enforcement are synced.
func SetSynced(kind *kinds.Kind, enforcement v1alpha1.Enforcement, synced bool) {
	KindSynced.WithLabelValues(kind.Resource().Group, kind.Name(), string(enforcement)).Set(Bool(synced))
	if kind == kinds.Ingress() {
		Synced.WithLabelValues(kind.Resource().Resource).Set(Bool(synced))
	}
}

// SetViolating reports the stored objects of a kind that have a violation.
func SetViolating(kind *kinds.Kind, enforcement v1alpha1.Enforcement, count int) {
	KindViolating.WithLabelValues(kind.Resource().Group, kind.Name(), string(enforcement)).Set(float64(count))
	if kind == kinds.Ingress() {
		Violating.WithLabelValues(string(enforcement)).Set(float64(count))
	}
}

// Bool is the value of a gauge that says yes or no.
func Bool(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}
