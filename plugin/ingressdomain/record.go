package ingressdomain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/klog/v2"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/core/verdict"
	"github.com/ingressdomain/admission/internal/live/metrics"
)

const (
	auditRefused   = v1alpha1.GroupName + "/refused"
	auditWarned    = v1alpha1.GroupName + "/warned"
	auditRehearsed = v1alpha1.GroupName + "/rehearsed"
	auditExcused   = v1alpha1.GroupName + "/excused"
	auditUnjudged  = v1alpha1.GroupName + "/unjudged"
)

// record tells the metrics and the audit log of a verdict.
func (d *dispatcher) record(ctx context.Context, a admission.Attributes, kind *judgedKind, v *verdict.Verdict) {
	counter := kind.counter
	_, throttled := errors.AsType[*verdict.Throttled](v.Unknown)
	switch {
	case v.Exempt:
		counter.Count(metrics.Exempt, nil)
		return
	case v.Refused():
		counter.Count(metrics.Refused, v.Violations)
		audit(ctx, a, auditRefused, list(v.Violations))
		return
	case v.Blocks():
		if throttled {
			counter.Count(metrics.Throttled, nil)
		} else {
			counter.Count(metrics.Unavailable, nil)
		}
		audit(ctx, a, auditUnjudged, v.Unknown.Error())
		return
	case v.Excused != nil:
		counter.Count(metrics.Excused, v.Excused.Violations)
		d.recordExcuse(ctx, a, kind, v.Excused)
	case len(v.Violations) > 0:
		counter.Count(metrics.Warned, v.Violations)
	case v.Unknown != nil:
		counter.Count(metrics.Unavailable, nil)
	case len(v.Rehearsed) > 0:
		counter.CountRehearsed(v.Rehearsed)
	default:
		counter.Allow()
	}
	violations, unknown := v.Told()
	if len(violations) > 0 {
		audit(ctx, a, auditWarned, list(violations))
	}
	if len(v.Rehearsed) > 0 {
		audit(ctx, a, auditRehearsed, list(v.Rehearsed))
	}
	if unknown != nil {
		audit(ctx, a, auditUnjudged, unknown.Error())
	}
}

// recordExcuse names the exemptions that a write needed, and leaves an Event on each unless it is a dry run.
func (d *dispatcher) recordExcuse(ctx context.Context, a admission.Attributes, kind *judgedKind, excuse *verdict.Excuse) {
	var by []string
	for _, exemption := range excuse.By {
		by = append(by, exemption.String())
	}
	audit(ctx, a, auditExcused, strings.Join(by, ", "))
	if a.IsDryRun() {
		return
	}
	subject := fmt.Sprintf("%s %s/", kind.Name(), a.GetNamespace())
	if object, err := meta.Accessor(a.GetObject()); err == nil {
		subject += object.GetName()
	}
	if user := a.GetUserInfo(); user != nil {
		subject += ", written by " + hosts.Quote(user.GetName()) + ","
	}
	for _, e := range excuse.By {
		detail := "with no verdict"
		if i := slices.IndexFunc(excuse.Violations, func(v policy.Violation) bool { return e.Covers(v.Use) }); i >= 0 {
			v := excuse.Violations[i]
			detail = fmt.Sprintf("despite %s: %s %s", v.Use.Field(), v.Reason, hosts.Quote(v.Use.Value))
		}
		d.controller.ExemptionUsed(e, subject+" was let through "+detail)
	}
}

func audit(ctx context.Context, a admission.Attributes, key, value string) {
	// An update that is retried is judged again, and its first annotation stands.
	if err := a.AddAnnotation(key, value); err != nil {
		klog.FromContext(ctx).V(4).Info("Audit annotation not added", "key", key, "err", err)
	}
}
