package controller

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/live/source"
)

const (
	// ownersWidth keeps the table of kubectl get within a terminal.
	ownersWidth = 18
	// maxMessage is far below the schema's bound, which a policy with many faults could pass.
	maxMessage    = 1000
	missingListed = 5
)

func (f *findings) policyStatuses(policies map[key]*subject[*source.StoredPolicy]) iter.Seq2[key, *status] {
	return func(yield func(key, *status) bool) {
		for name, p := range policies {
			ready := readyUnless(nil)
			switch {
			case p.spec.Invalid != nil:
				ready = metav1.Condition{Status: metav1.ConditionFalse, Reason: "Invalid", Message: "It reserves its valid hosts and gives nothing: " + p.spec.Invalid.Error()}
			case !f.index.Counts(p.spec.Policy):
				ready = metav1.Condition{Status: metav1.ConditionFalse, Reason: "OtherCluster", Message: "It counts for nothing, since spec.proof.cluster is not proofs.cluster of the configuration."}
			case p.spec.Spec.Enforcement == v1alpha1.EnforcementWarn:
				ready.Reason, ready.Message = "Rehearsed", "It gives nothing, and what it would refuse gets a warning."
			case f.Config.Enforcement == v1alpha1.EnforcementWarn:
				ready.Reason, ready.Message = "OnlyWarns", "The plugin has enforcement: Warn, so what it would refuse gets a warning."
			}
			if !yield(name, f.status(p.version, ready, len(p.spec.Spec.Hosts), p.spec.Spec.Namespaces, sumUp(p.spec.Spec.Namespaces, p.spec.Spec.NamespaceSelector), f.policies[policy.Ref{Name: name.Name}].tally())) {
				return
			}
		}
	}
}

func (f *findings) grantStatuses(grants map[key]*subject[grantSpec]) iter.Seq2[key, *status] {
	return func(yield func(key, *status) bool) {
		for name, g := range grants {
			found, known := f.loans[name]
			if !known { // It was deleted just now.
				continue
			}
			var listed []string
			if found.Grant != nil {
				listed, _ = found.Grant.Namespaces()
			}
			if !yield(name, f.status(g.version, readyUnless(found.violations), g.spec.hosts, listed, g.spec.owners, f.tallyOf(found))) {
				return
			}
		}
	}
}

func readyUnless(violations []policy.Violation) metav1.Condition {
	if len(violations) == 0 {
		return metav1.Condition{Status: metav1.ConditionTrue, Reason: "InForce", Message: "It is in force."}
	}
	first := redacted(violations[0])
	return metav1.Condition{Status: metav1.ConditionFalse, Reason: string(first.Reason), Message: first.String()}
}

func (f *findings) status(of source.Version, ready metav1.Condition, hosts int, listed []string, owners string, used tally) *status {
	return &status{of, v1alpha1.Status{
		ObservedGeneration: of.Generation, Hosts: int32(hosts), Owners: owners, Conditions: f.readiness(of, ready, f.ownersExist(listed)),
		NamesInUse: int32(used.names), Violations: int32(used.violations),
	}}
}

// readiness completes the conditions of an object.
func (f *findings) readiness(of source.Version, ready metav1.Condition, others ...metav1.Condition) []metav1.Condition {
	stalled := ready.Status == metav1.ConditionFalse
	if !stalled && !f.Health.Hooks.Present() {
		ready = metav1.Condition{Status: metav1.ConditionFalse, Reason: "NotEnforced", Message: "The webhook has no hooks, so no write is judged."}
	}
	ready.Type, ready.Message = v1alpha1.ConditionReady, shorten(ready.Message, maxMessage)
	conditions := slices.Concat([]metav1.Condition{ready}, others)
	if stalled {
		conditions = append(conditions, metav1.Condition{Type: v1alpha1.ConditionStalled, Status: metav1.ConditionTrue, Reason: ready.Reason, Message: ready.Message})
	}
	for i := range conditions {
		conditions[i].ObservedGeneration = of.Generation
	}
	return conditions
}

func (f *findings) ownersExist(owners []string) metav1.Condition {
	missing := slices.DeleteFunc(slices.Clone(owners), f.Namespaces.Exists)
	if len(missing) == 0 {
		return metav1.Condition{Type: v1alpha1.ConditionOwnersExist, Status: metav1.ConditionTrue, Reason: "NoneMissing", Message: "No listed namespace is missing."}
	}
	return metav1.Condition{Type: v1alpha1.ConditionOwnersExist, Status: metav1.ConditionFalse, Reason: "NamespaceMissing",
		Message: fmt.Sprintf("%d listed namespace(s) do not exist, and whoever creates one gets the hosts: %.64q", len(missing), missing[:min(len(missing), missingListed)])}
}

// sumUp gives owners as in "shop,blog", "shop +3" or "shop +label".
func sumUp(listed []string, selector *v1alpha1.NamespaceSelector) string {
	var more string
	switch {
	case selector != nil && len(selector.MatchLabels)+len(selector.MatchExpressions) == 0:
		return "<all>"
	case selector != nil && len(listed) == 0:
		return "<by label>"
	case len(listed) == 0:
		return "<nobody>"
	case selector != nil:
		more = " +label"
	}
	if all := strings.Join(listed[:min(len(listed), ownersWidth)], ",") + more; len(all) <= ownersWidth {
		return all
	}
	if len(listed) > 1 {
		more = fmt.Sprintf(" +%d%s", min(len(listed)-1, 999), more)
	}
	return shorten(listed[0], ownersWidth-len(more)) + more
}

// shorten cuts text to a number of bytes, of which the last three are then "...".
func shorten(text string, limit int) string {
	if len(text) > limit {
		text = text[:limit-len("...")] + "..."
	}
	return strings.ToValidUTF8(text, "")
}
