package ingressdomain

import (
	"context"
	"fmt"
	"slices"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/warning"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/quote"
	"github.com/ingressdomain/admission/internal/verdict"
	"github.com/ingressdomain/admission/plugin"
	"github.com/ingressdomain/admission/plugin/ingressdomain/policy"
	"github.com/ingressdomain/admission/plugin/ingressdomain/source"
)

// The budget of a preview: the Ingresses that it lists, and the time that it takes.
const (
	previewListed = 10
	previewTime   = time.Second
)

// observePolicy sees a write of a DomainPolicy, which it never refuses. It warns of
// what the write would break, and tells the source to expect it.
func (d *dispatcher) observePolicy(ctx context.Context, a admission.Attributes, provider plugin.Provider[*cluster]) {
	object, _ := a.GetObject().(*unstructured.Unstructured)
	stored, _ := a.GetOldObject().(*unstructured.Unstructured)
	deleted := a.GetOperation() == admission.Delete
	if deleted {
		object = stored
	}
	if object == nil || !deleted && stored != nil && stored.GetGeneration() == object.GetGeneration() {
		return
	}

	c, _ := provider.Current() // Synced or not, the source can expect a write.
	draft, _ := source.Compile(object)
	reach, subject := c.Index.Reach(draft), "this change puts"
	if deleted || isRehearsal(object) && stored != nil && !isRehearsal(stored) {
		// What it granted is withdrawn, as by a policy with no spec.
		draft, _ = policy.Compile(&v1alpha1.DomainPolicy{ObjectMeta: metav1.ObjectMeta{Name: object.GetName()}})
	} else if isRehearsal(object) {
		subject = "enforcing it would put"
	}
	if err := c.complete(); err != nil {
		warning.AddWarning(ctx, "", fmt.Sprintf("%s: stored Ingresses were not checked: %q", PluginName, err))
	} else {
		budget, cancel := context.WithTimeout(ctx, previewTime)
		defer cancel()
		d.warnOfPreview(ctx, a, subject, c.preview(budget, draft, reach))
	}
	if !a.IsDryRun() {
		c.policies.Expect(a.GetOperation(), object, reach)
	}
}

func isRehearsal(object *unstructured.Unstructured) bool {
	enforcement, _, _ := unstructured.NestedString(object.Object, "spec", "enforcement")
	return enforcement == string(v1alpha1.EnforcementWarn)
}

// preview is what a policy would do to the stored Ingresses.
type preview struct {
	broken         []brokenIngress // Sorted.
	checked, total int
}

type brokenIngress struct {
	types.NamespacedName
	violation policy.Violation
}

// preview finds the Ingresses that would gain a violation with draft in force, until
// ctx ends.
func (c *cluster) preview(ctx context.Context, draft *policy.Policy, reach *policy.Reach) preview {
	near, total := c.Table.Near(reach)
	result := preview{checked: total - len(near), total: total}
	c.Index.Preview(draft, func(drafted policy.View) {
		for _, ing := range near {
			if ctx.Err() != nil {
				return
			}
			result.checked++
			if !reach.Touches(ing.Uses) || c.Config.Exempts(ing.Namespace) {
				continue
			}
			namespace := c.Namespace(ing.Namespace)
			after := c.Violations(drafted, namespace, ing.Uses, ing.Uses)
			if len(after) == 0 {
				continue
			}
			if added := verdict.Added(c.Violations(c.Index.Enforced(), namespace, ing.Uses, ing.Uses), after); len(added) > 0 {
				result.broken = append(result.broken, brokenIngress{ing.NamespacedName, added[0]})
			}
		}
	})
	slices.SortFunc(result.broken, func(a, b brokenIngress) int { return verdict.CompareNames(a.NamespacedName, b.NamespacedName) })
	return result
}

func (d *dispatcher) warnOfPreview(ctx context.Context, a admission.Attributes, subject string, result preview) {
	// kubectl shows a repeated warning once, so each names its policy.
	prefix := fmt.Sprintf("%s: DomainPolicy %q: ", PluginName, a.GetName())
	if result.checked < result.total {
		warning.AddWarning(ctx, "", prefix+fmt.Sprintf("the preview stopped at its budget of %s, after %d of %d Ingresses", previewTime, result.checked, result.total))
	}
	if len(result.broken) == 0 {
		return
	}

	summary := fmt.Sprintf("%s %d stored Ingress(es) in violation", subject, len(result.broken))
	listed := result.broken[:min(len(result.broken), previewListed)]
	authorizing, cancel := context.WithTimeout(ctx, redactTimeout)
	defer cancel()
	if !d.may(authorizing, a, "list", networkingv1.SchemeGroupVersion.WithResource(ingresses.Resource), "") {
		listed = nil
	} else if len(listed) < len(result.broken) {
		summary += fmt.Sprintf("; a preview lists at most %d", previewListed)
	}
	warning.AddWarning(ctx, "", prefix+summary)
	for _, ing := range listed {
		v := ing.violation
		warning.AddWarning(ctx, "", prefix+fmt.Sprintf("Ingress %s: %s: %s %s", ing.NamespacedName, v.Use.Field(), v.Reason, quote.Text(v.Use.Value)))
	}
}
