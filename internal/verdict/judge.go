// Package verdict joins hosts, policy and claims into the steps of a verdict that
// need no I/O. The plugin and the command-line tool both judge through it.
package verdict

import (
	"cmp"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/plugin/ingressdomain/claims"
	"github.com/ingressdomain/admission/plugin/ingressdomain/config"
	"github.com/ingressdomain/admission/plugin/ingressdomain/hosts"
	"github.com/ingressdomain/admission/plugin/ingressdomain/policy"
)

// Judge is what is known of a cluster.
type Judge struct {
	Config *config.Configuration
	Index  *policy.Index
	Table  *claims.Table
	labels LabelsFunc
}

// LabelsFunc returns the labels of a namespace, and whether it is known.
type LabelsFunc func(namespace string) (labels.Set, bool)

// New returns a judge with an empty table.
func New(cfg *config.Configuration, index *policy.Index, labels LabelsFunc) *Judge {
	exists := func(namespace string) bool {
		_, known := labels(namespace)
		return known
	}
	return &Judge{Config: cfg, Index: index, Table: claims.NewTable(cfg, exists), labels: labels}
}

// Namespace returns the named namespace, with no labels if it is not known.
func (j *Judge) Namespace(name string) policy.Namespace {
	set, _ := j.labels(name)
	return policy.Namespace{Name: name, Labels: set}
}

// Standings returns how a view places namespaces toward names.
func (j *Judge) Standings(view policy.View) claims.Standings {
	return func(namespace, host string) policy.Standing { return view.Standing(j.Namespace(namespace), host) }
}

// Violations judges uses under a view, with first-come names as the table has them.
// before are the uses of the stored object, or nil for a create.
func (j *Judge) Violations(view policy.View, namespace policy.Namespace, uses, before []hosts.Use) []policy.Violation {
	verdict := view.Judge(namespace, uses)
	if len(verdict.FirstCome) == 0 {
		return verdict.Violations
	}
	request := claims.Request{Namespace: namespace.Name, Uses: verdict.FirstCome, Before: before}
	return append(verdict.Violations, j.Table.Check(request, j.Standings(view))...)
}

// Rehearsing reports whether there are Warn policies.
func (j *Judge) Rehearsing() bool { return j.Index.Len(v1alpha1.EnforcementWarn) > 0 }

// Rehearse returns the violations that the Warn policies would add to enforced.
func (j *Judge) Rehearse(namespace policy.Namespace, uses, before []hosts.Use, enforced []policy.Violation) []policy.Violation {
	if !j.Rehearsing() {
		return nil
	}
	return Added(enforced, j.Violations(j.Index.Rehearsal(), namespace, uses, before))
}

// Added returns the violations of after whose uses have none in before.
func Added(before, after []policy.Violation) []policy.Violation {
	if len(before) == 0 {
		return after
	}
	known := make(sets.Set[hosts.Use], len(before))
	for _, violation := range before {
		known.Insert(violation.Use)
	}
	return slices.DeleteFunc(after, func(v policy.Violation) bool { return known.Has(v.Use) })
}

// WantsDefaultHost reports whether a write has rules for a default host to fill. A
// stored hostless rule is meant to stay one. before is nil for a create.
func WantsDefaultHost(before, after *networkingv1.Ingress) bool {
	return hosts.HasHostlessRule(after) && (before == nil || !hosts.HasHostlessRule(before))
}

// FillHost puts host into the rules of ing that have none.
func FillHost(ing *networkingv1.Ingress, host string) {
	for i := range ing.Spec.Rules {
		if ing.Spec.Rules[i].Host == "" {
			ing.Spec.Rules[i].Host = host
		}
	}
}

// ExplainHostless adds to the violations of hostless rules why they got no default
// host. name is the name of the Ingress as it was when that was decided.
func (j *Judge) ExplainHostless(namespace policy.Namespace, name string, violations []policy.Violation) {
	var obstacle *string
	for i := range violations {
		if violations[i].Use.IsHostlessRule() {
			if obstacle == nil {
				obstacle = new(j.Index.Enforced().DefaultHost(namespace, name).Obstacle)
			}
			violations[i].Detail = *obstacle
		}
	}
}

// CompareNames orders Ingresses for a report.
func CompareNames(a, b types.NamespacedName) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}
