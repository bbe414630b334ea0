package ingressdomain

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/warning"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/core/verdict"
	"github.com/ingressdomain/admission/internal/live/source"
)

// The budget of a preview: the objects that it lists, and the time that it takes.
const (
	previewListed = 10
	previewTime   = time.Second
)

// observePolicy sees a write of a DomainPolicy, which it never refuses. It warns of
// what the write would break, and tells the source to expect it.
func (d *dispatcher) observePolicy(ctx context.Context, a admission.Attributes, p provider) {
	object, _ := a.GetObject().(*unstructured.Unstructured)
	stored, _ := a.GetOldObject().(*unstructured.Unstructured)
	deleted := a.GetOperation() == admission.Delete
	if deleted {
		object = stored
	}
	if object == nil || !deleted && stored != nil && stored.GetGeneration() == object.GetGeneration() {
		return
	}

	read := source.ReadPolicy(object)
	draft := read.Policy
	reach, subject := d.caches.Policies.Index.Reach(draft), "this change puts"
	if !deleted {
		for _, slip := range d.slips(ctx, read) {
			warning.AddWarning(ctx, "", warningPrefix(a)+slip)
		}
	}
	if deleted || isRehearsal(object) && stored != nil && !isRehearsal(stored) {
		// What it gave is withdrawn, as by a policy with no spec.
		draft, _ = policy.Compile(&v1alpha1.DomainPolicy{ObjectMeta: metav1.ObjectMeta{Name: object.GetName()}})
	} else if isRehearsal(object) {
		subject = "enforcing it would put"
	}
	if err := d.caches.Health.Complete(); err != nil {
		warning.AddWarning(ctx, "", fmt.Sprintf("%s: stored objects were not checked: %q", PluginName, err))
	} else {
		budget, cancel := context.WithTimeout(ctx, previewTime)
		defer cancel()
		evaluator, _ := p.Current()
		d.warnOfPreview(ctx, a, subject, d.preview(budget, evaluator, draft, reach))
	}
	if !a.IsDryRun() {
		d.caches.Policies.Expect(a.GetOperation(), object, reach)
	}
}

// warningPrefix names the policy, because kubectl shows a repeated warning once.
func warningPrefix(a admission.Attributes) string {
	return fmt.Sprintf("%s: DomainPolicy %q: ", PluginName, a.GetName())
}

func isRehearsal(object *unstructured.Unstructured) bool {
	enforcement, _, _ := unstructured.NestedString(object.Object, "spec", "enforcement")
	return enforcement == string(v1alpha1.EnforcementWarn)
}

// preview is what a policy would do to the stored objects.
type preview struct {
	broken         []brokenObject // Sorted.
	checked, total int
}

type brokenObject struct {
	*kinds.Object
	violation policy.Violation
}

// preview finds the objects that would gain a violation with draft in force, until
// ctx ends.
func (d *dispatcher) preview(ctx context.Context, evaluator *verdict.Evaluator, draft *policy.Policy, reach *policy.Reach) preview {
	candidates, total := d.caches.Objects.Inventory.PossiblyWithin(reach)
	result := preview{checked: total - len(candidates), total: total}
	d.caches.Policies.Index.Preview(draft, func(drafted policy.View) {
		for _, object := range candidates {
			if ctx.Err() != nil {
				return
			}
			result.checked++
			if !reach.Touches(object.Uses) {
				continue
			}
			if gained := evaluator.Preview(drafted, object); len(gained) > 0 {
				result.broken = append(result.broken, brokenObject{object, gained[0]})
			}
		}
	})
	slices.SortFunc(result.broken, func(a, b brokenObject) int { return a.Compare(b.Object) })
	return result
}

func (d *dispatcher) warnOfPreview(ctx context.Context, a admission.Attributes, subject string, result preview) {
	prefix := warningPrefix(a)
	if result.checked < result.total {
		warning.AddWarning(ctx, "", prefix+fmt.Sprintf("the preview stopped at its budget of %s, after %d of %d objects", previewTime, result.checked, result.total))
	}
	if len(result.broken) == 0 {
		return
	}

	authorizing, cancel := context.WithTimeout(ctx, redactTimeout)
	defer cancel()
	counts, mayList := map[*kinds.Kind]int{}, map[*kinds.Kind]bool{}
	for _, object := range result.broken {
		counts[object.Kind]++
	}
	var amounts []string
	for _, kind := range d.config.JudgedKinds() {
		if count := counts[kind]; count > 0 {
			ending, regular := strings.CutPrefix(kind.Plural(), kind.Name())
			if !regular {
				ending = "s"
			}
			amounts = append(amounts, fmt.Sprintf("%d stored %s(%s)", count, kind.Name(), ending))
			mayList[kind] = d.may(authorizing, a, "list", kind.Resource().WithVersion(append(kind.Versions(), "*")[0]), "")
		}
	}

	summary := fmt.Sprintf("%s %s in violation", subject, strings.Join(amounts, ", "))
	listed := slices.DeleteFunc(result.broken, func(object brokenObject) bool { return !mayList[object.Kind] })
	if len(listed) > previewListed {
		listed = listed[:previewListed]
		summary += fmt.Sprintf("; a preview lists at most %d", previewListed)
	}
	warning.AddWarning(ctx, "", prefix+summary)
	for _, object := range listed {
		v := object.violation
		warning.AddWarning(ctx, "", prefix+fmt.Sprintf("%s %s: %s: %s %s", object.Kind.Name(), object.NamespacedName, v.Use.Field(), v.Reason, hosts.Quote(v.Use.Value)))
	}
}
