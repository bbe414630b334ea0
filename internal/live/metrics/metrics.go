// Package metrics defines what the plugin reports. Every label has a fixed set of
// values, so that no tenant can add a series.
package metrics

import (
	"sync"

	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
)

const namespace = "ingressdomain"

// The metrics. Their help is in the manual.
var (
	Decisions = counter("decisions_total", "Ingress writes, by the first violation's reason. The result is allowed, exempt, excused, warned, refused, throttled or unavailable.", "result", "reason", "enforcement")
	Synced    = gauge("synced", "1 while the plugin's copy of a resource is known to be fresh.", "resource")
	Policies  = gauge("policies", "Policies, stored and configured.", "enforcement")
	Malformed = gauge("malformed_policies", "Stored policies that are invalid, and so reserve their hosts but give nothing.")
	Violating = gauge("ingresses_in_violation", "Stored Ingresses in violation. Warn counts those that only a rehearsal forbids.", "enforcement")

	// Three of those count Ingresses alone, and alerts rely on that. These have every kind.
	KindDecisions = counter("kind_decisions_total", "Writes of every judged kind.", "group", "kind", "result", "reason", "enforcement")
	KindSynced    = gauge("kind_synced", "1 while the plugin has all stored objects of a kind, or knows that the kind is not served.", "group", "kind", "enforcement")
	KindViolating = gauge("objects_in_violation", "Stored objects in violation. Warn counts those of a kind in Warn or of a rehearsal.", "group", "kind", "enforcement")

	Enforcing      = gauge("enforcing", "1 unless the configuration has enforcement: Warn, or the webhook has no hooks.")
	StoredPolicies = gauge("stored_policies", "Policies, without the configured ones.")

	AdoptedUses = gauge("adopted_uses", "Uses that pass because they were adopted.", "contested")
	Adopting    = gauge("adopting", "1 until this process has seen every enforced kind adopted.")

	Claims         = gauge("claims", "HostClaims.")
	ClaimWrites    = counter("claim_writes_total", "Writes of HostClaims. The result stale means that another came first, which is normal.", "operation", "result")
	ClaimConflicts = counter("claim_conflicts_total", "First-come names that a request asked for and another namespace held.")
	Sweeps         = counter("sweeps_total", "Passes of the sweeper, which backfills and releases claims.", "result")
	Verifications  = counter("verifications_total", "Calls of the claim verifier.", "result")

	Exemptions       = gauge("exemptions", "DomainExemptions that are in force.")
	ExemptionsSynced = gauge("exemptions_synced", "1 while the DomainExemptions can be read. Otherwise none counts.")

	Intruders = gauge("intruders", "Stored objects that use another namespace's names in violation.")
	Evictions = gauge("evictions", "Intruders that have been told. Only the leader has any.", "state")

	Proofs  = gauge("proofs", "DomainProofs. Only the leader has any.", "reason")
	Lookups = counter("proof_lookups_total", "Lookups of a domain's records.", "result")

	Leading          = gauge("controller_leading", "1 in the one process that writes status and reports.")
	ControllerWrites = counter("controller_writes_total", "Attempts to write a status or a report.", "resource", "result")
	EventsDropped    = counter("events_dropped_total", "Events that were past the rate limit.", "kind")

	Duration = histogram("verdict_duration_seconds", "Time that the plugin took over a write, with its reads and claims.")
)

// Register exposes the metrics. Until then they are inert, so a server that has the
// plugin switched off shows none of them.
var Register = sync.OnceFunc(func() {
	legacyregistry.MustRegister(Decisions, Synced, Policies, Malformed, Violating, KindDecisions, KindSynced, KindViolating, Enforcing, StoredPolicies, AdoptedUses, Adopting,
		Claims, ClaimWrites, ClaimConflicts, Sweeps, Verifications, Exemptions, ExemptionsSynced, Intruders, Evictions, Proofs, Lookups, Leading, ControllerWrites, EventsDropped, Duration)

	// A counter that appeared with its first increase would hide that from rate.
	ClaimConflicts.WithLabelValues()
	startAtZero(ClaimWrites, []string{"create", "renew", "replace", "backfill", "note", "release"}, "success", "stale", "error")
	startAtZero(ControllerWrites, []string{"domainpolicies", "domaingrants", "domainevictions", "domainproofs", "domainreports"}, "success", "error")
	startAtZero(Sweeps, []string{"success", "error", "skipped"})
	startAtZero(Verifications, []string{"allowed", "refused", "error"})
	startAtZero(EventsDropped, []string{"HostClaim", "DomainExemption", "DomainReport", "DomainEviction", "DomainProof"})
	startAtZero(Lookups, []string{"success", "error"})
})

// startAtZero takes the values of a counter's first label, and those of its second if it has one.
func startAtZero(counter *metrics.CounterVec, firsts []string, seconds ...string) {
	for _, first := range firsts {
		if len(seconds) == 0 {
			counter.WithLabelValues(first)
		}
		for _, second := range seconds {
			counter.WithLabelValues(first, second)
		}
	}
}

func counter(name, help string, labels ...string) *metrics.CounterVec {
	return metrics.NewCounterVec(&metrics.CounterOpts{Namespace: namespace, Name: name, Help: help, StabilityLevel: metrics.ALPHA}, labels)
}

func gauge(name, help string, labels ...string) *metrics.GaugeVec {
	return metrics.NewGaugeVec(&metrics.GaugeOpts{Namespace: namespace, Name: name, Help: help, StabilityLevel: metrics.ALPHA}, labels)
}

func histogram(name, help string) *metrics.Histogram {
	return metrics.NewHistogram(&metrics.HistogramOpts{Namespace: namespace, Name: name, Help: help, Buckets: metrics.ExponentialBuckets(10e-6, 4, 12), StabilityLevel: metrics.ALPHA})
}
