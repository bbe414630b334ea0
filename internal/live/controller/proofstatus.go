package controller

import (
	"fmt"
	"iter"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/live/metrics"
)

// The reasons of a proof's Ready condition. docs/reference.md has these comments.
const (
	// reasonProved means that the record is there.
	reasonProved = "Proved"
	// reasonRecordMissing means that the proof ends at `status.ends`, after `proofs.grace`. An Event says so each hour.
	reasonRecordMissing = "RecordMissing"
	// reasonLookupFailed means that there was no answer, which proves nothing and ends nothing.
	reasonLookupFailed = "LookupFailed"
	// reasonPending means that the record is being looked up, or its owner recorded.
	reasonPending = "Pending"
	// reasonNoRecord means that no TXT record names an owner.
	reasonNoRecord = "NoRecord"
	// reasonOtherOwner means that the record names another owner.
	reasonOtherOwner = "OtherOwner"
	// reasonWildcard means that a random name beside the record gives the same answer, so it does not count.
	reasonWildcard = "WildcardRecord"
	// reasonGoverned means that a policy governs the domain, so no record can help.
	reasonGoverned = "GovernedByPolicy"
	// reasonNotConfigured means that the configuration has no `proofs.cluster`.
	reasonNotConfigured = "NotConfigured"
	// reasonInvalid means that `spec.domain` is not a domain, or is a public suffix.
	reasonInvalid = "Invalid"
)

var proofReasons = []string{
	reasonProved, reasonRecordMissing, reasonLookupFailed, reasonPending, reasonNoRecord, reasonOtherOwner, reasonWildcard, reasonGoverned, reasonNotConfigured, reasonInvalid,
}

func digestProof(object *unstructured.Unstructured) (sum, proofSpec) {
	stored := proofLayout.read(object)
	var spec proofSpec
	if c := meta.FindStatusCondition(stored.fields.Conditions, v1alpha1.ConditionReady); c != nil && stored.fields.ObservedGeneration == object.GetGeneration() && c.Status == metav1.ConditionTrue {
		spec.ready, spec.proved = true, c.Reason == reasonProved
	}
	var err error
	if spec.domain, err = policy.ProvableDomain(part[v1alpha1.DomainProofSpec](object, "spec").Domain); err != nil {
		spec.problem = err.Error()
	}
	return proofLayout.sum(stored), spec
}

// statuses leaves out a proof that is not looked up yet, unless its status differs from the policies on whether it is ready,
// or says that it is proved. No pass follows the lookup that confirms that.
func (p *prover) statuses(f *findings, proofs map[key]*subject[proofSpec]) iter.Seq2[key, *proofStatus] {
	return func(yield func(key, *proofStatus) bool) {
		counts := map[string]int{}
		for name, proof := range proofs {
			s := v1alpha1.DomainProofStatus{ObservedGeneration: proof.version.Generation, Domain: proof.spec.domain}
			ready, looked := p.readiness(proof, &s)
			s.Conditions = f.readiness(proof.version, ready)
			if ready.Reason != reasonGoverned && ready.Reason != reasonNotConfigured && ready.Reason != reasonInvalid {
				meta.RemoveStatusCondition(&s.Conditions, v1alpha1.ConditionStalled)
			}
			if counts[ready.Reason]++; (looked || proof.spec.proved || proof.spec.ready != (ready.Status == metav1.ConditionTrue)) && !yield(name, &proofStatus{proof.version, s}) {
				return
			}
		}
		countProofs(counts)
	}
}

func countProofs(byReason map[string]int) {
	for _, reason := range proofReasons {
		metrics.Proofs.WithLabelValues(reason).Set(float64(byReason[reason]))
	}
}

// readiness also fills in the rest of a status. It reports whether that is all that a lookup could make it.
func (p *prover) readiness(proof *subject[proofSpec], s *v1alpha1.DomainProofStatus) (ready metav1.Condition, final bool) {
	ready.Status = metav1.ConditionFalse
	switch {
	case proof.spec.problem != "":
		ready.Reason, ready.Message = reasonInvalid, "The domain cannot be proved: "+proof.spec.problem+"."
		return ready, true
	case p.config == nil:
		ready.Reason, ready.Message = reasonNotConfigured, "This cluster takes no proofs, since its configuration has no proofs.cluster."
		return ready, true
	}
	view, recorded := p.caches.Policies.Index.Enforced(), p.recorded(s.Domain)
	s.Record = policy.RecordOf(p.config.Cluster, proof.Namespace, s.Domain)
	if !view.IsProvable(s.Domain) && !view.IsProvable("*."+s.Domain) {
		ready.Reason, ready.Message = reasonGoverned, "A DomainPolicy governs the domain and every name below it, and outranks any proof."
		return ready, true
	}
	found, looked := p.lastSighting(proof)
	owns, named := slices.Contains(recorded.Owners, proof.Namespace), slices.Contains(found.named, proof.Namespace)
	ready.Reason, ready.Message = found.describe(s.Record, named)
	if !looked || named && !owns {
		ready.Reason, ready.Message = reasonPending, fmt.Sprintf("%s is being looked up and recorded.", s.Record.Name)
	}
	if owns {
		ready.Status = metav1.ConditionTrue
		if !recorded.MissingSince.IsZero() {
			s.Ends = &metav1.Time{Time: p.endOf(recorded)}
		}
		switch {
		case !looked && s.Ends == nil:
			ready.Reason, ready.Message = sighting{}.describe(s.Record, true)
		case ready.Reason != reasonProved && ready.Reason != reasonLookupFailed:
			ready.Reason = reasonRecordMissing
		}
	}
	return ready, looked && (owns || !named || p.isBlocked(s.Domain))
}

// isBlocked reports whether the owners of a domain have failed to be recorded.
func (p *prover) isBlocked(domain string) bool { return p.records.NumRequeues(key{Name: domain}) > 0 }

func (p *prover) lastSighting(proof *subject[proofSpec]) (found sighting, looked bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if by := p.askerOf(key{Namespace: proof.Namespace, Name: proof.spec.domain}); by != nil && by.answered {
		return p.domains[proof.spec.domain].last, true
	}
	return sighting{}, false
}

func (s sighting) describe(wanted *v1alpha1.ProofRecord, named bool) (reason, message string) {
	publish := " Publish " + policy.DescribeRecord(wanted) + "."
	switch {
	case named:
		return reasonProved, fmt.Sprintf("%s has the TXT record %q.", wanted.Name, wanted.Value)
	case s.failure != "":
		return reasonLookupFailed, fmt.Sprintf("The lookup of %s failed, which ends no proof: %s.", wanted.Name, s.failure)
	case s.wildcard:
		return reasonWildcard, fmt.Sprintf("%s has only what any name there has, as under a wildcard.", wanted.Name) + publish
	case s.shown != "":
		return reasonOtherOwner, fmt.Sprintf("%s names another owner: %s.", wanted.Name, s.shown) + publish
	default:
		return reasonNoRecord, fmt.Sprintf("%s has no TXT record that names an owner.", wanted.Name) + publish
	}
}
