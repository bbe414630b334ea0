package snapshot

import (
	"cmp"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ingressdomain/admission/internal/verdict"
	"github.com/ingressdomain/admission/plugin/ingressdomain/claims"
	"github.com/ingressdomain/admission/plugin/ingressdomain/hosts"
	"github.com/ingressdomain/admission/plugin/ingressdomain/policy"
)

// Result is the verdict on one Ingress under enforcement: Deny.
type Result struct {
	types.NamespacedName
	// Violations refuse the Ingress.
	Violations []policy.Violation
	// Warnings come from Warn policies, or are the violations of an update that is
	// admitted because it widens nothing.
	Warnings []policy.Violation
	// LacksLabels is set if the verdict rests on the labels of an unknown namespace.
	LacksLabels bool
}

// JudgeUses judges uses as those of a new Ingress.
func (s *Snapshot) JudgeUses(name types.NamespacedName, uses []hosts.Use) Result {
	return s.judge(name, uses, nil)
}

// JudgeHost judges a new Ingress with one rule.
func (s *Snapshot) JudgeHost(namespace, host string) Result {
	ing := &networkingv1.Ingress{Spec: networkingv1.IngressSpec{Rules: []networkingv1.IngressRule{{Host: host}}}}
	return s.JudgeUses(types.NamespacedName{Namespace: namespace}, s.reader.Uses(ing))
}

func (s *Snapshot) judge(name types.NamespacedName, uses, before []hosts.Use) Result {
	result := Result{NamespacedName: name}
	if !s.Config.Exempts(name.Namespace) {
		namespace := s.Namespace(name.Namespace)
		result.Violations = s.Violations(s.Index.Enforced(), namespace, uses, before)
		result.Warnings = s.Rehearse(namespace, uses, before, result.Violations)
	}
	return result
}

// Admit judges Ingresses as if they were applied one after another, so that each
// first-come name goes to the first that is admitted to it. Those with a creation
// time, from a dump of a cluster, go first by age. The results are in the given order.
func (s *Snapshot) Admit(ingresses []*networkingv1.Ingress) []Result {
	order := make([]int, len(ingresses))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int {
		a, b := ingresses[i].CreationTimestamp, ingresses[j].CreationTimestamp
		if a.IsZero() || b.IsZero() {
			return b.Compare(a.Time)
		}
		return a.Compare(b.Time)
	})
	results := make([]Result, len(ingresses))
	for _, i := range order {
		results[i] = s.admit(ingresses[i])
	}
	return results
}

func (s *Snapshot) admit(ing *networkingv1.Ingress) Result {
	name := types.NamespacedName{Namespace: ing.Namespace, Name: ing.Name}
	namespace, before := s.Namespace(ing.Namespace), s.stored[name]
	hostless := s.fillDefaultHost(before, ing)
	uses := s.reader.Uses(ing)
	var kept []hosts.Use
	if before != nil {
		kept = s.reader.Uses(before)
		// The server may have filled in the class, and an apply leaves that alone.
		ing.Spec.IngressClassName = cmp.Or(ing.Spec.IngressClassName, before.Spec.IngressClassName)
	}

	view := s.Index.Enforced()
	byPolicy := view.Judge(namespace, uses)
	result := s.judge(name, uses, kept)
	result.LacksLabels = byPolicy.UsedLabels && s.Namespaces[ing.Namespace] == nil && !s.Config.Exempts(ing.Namespace)
	if result.Name == "" {
		result.Name = ing.GenerateName
	}
	if hostless {
		s.ExplainHostless(namespace, ing.Name, result.Violations)
	}
	if before != nil && !s.reader.Widens(before, ing) {
		result.Violations, result.Warnings = nil, append(result.Violations, result.Warnings...)
	}
	if len(result.Violations) > 0 {
		return result
	}

	for _, use := range byPolicy.FirstCome {
		if holder := s.Table.Holder(use.Value, s.Standings(view)); holder.Basis == claims.Free || holder.Namespace == ing.Namespace {
			s.addClaim(&claims.Claim{Host: use.Value, Namespace: ing.Namespace})
		}
	}
	return result
}

// fillDefaultHost reports whether the Ingress had rules to fill.
func (s *Snapshot) fillDefaultHost(before, ing *networkingv1.Ingress) bool {
	if s.Config.Exempts(ing.Namespace) || !verdict.WantsDefaultHost(before, ing) {
		return false
	}
	verdict.FillHost(ing, s.Index.Enforced().DefaultHost(s.Namespace(ing.Namespace), ing.Name).Host)
	return true
}

// Digest returns an Ingress from a file as it would be stored.
func (s *Snapshot) Digest(ing *networkingv1.Ingress) *claims.Ingress {
	s.fillDefaultHost(nil, ing)
	return claims.Digest(s.reader, ing)
}
