package ingressdomain

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/warning"
	"k8s.io/klog/v2"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/core/verdict"
	"github.com/ingressdomain/admission/internal/live/metrics"
	"github.com/ingressdomain/admission/plugin"
)

const (
	// maxListed is how many violations a message, or a series of warnings, spells out.
	maxListed = 20
	// maxCauses has room for every name of the largest object, as a route and as a certificate.
	// Only repeats can exceed it.
	maxCauses = 10000

	auditRefused   = v1alpha1.GroupName + "/refused"
	auditWarned    = v1alpha1.GroupName + "/warned"
	auditRehearsed = v1alpha1.GroupName + "/rehearsed"
	auditExcused   = v1alpha1.GroupName + "/excused"
	auditUnjudged  = v1alpha1.GroupName + "/unjudged"
)

// answer tells the client, the audit log and the metrics.
func (d *dispatcher) answer(ctx context.Context, a admission.Attributes, kind *judgedKind, v *verdict.Verdict) error {
	counter := kind.counter
	switch {
	case errors.Is(v.Unknown, errExists):
		return apierrors.NewAlreadyExists(kind.Resource(), a.GetName())
	case isTrial(a) && (v.Refused() || !v.Blocks()):
		return d.answerTrial(ctx, a, v)
	case v.Exempt:
		counter.Count(metrics.Exempt, nil)
		return nil
	case v.Refused():
		counter.Count(metrics.Refused, v.Violations)
		audit(ctx, a, auditRefused, list(v.Violations))
		shown := d.redact(ctx, a, v.Violations, true)
		return forbidden(a, list(shown), causes(shown))
	case v.Blocks():
		return d.putOff(ctx, a, kind, v)
	case v.Excused != nil:
		counter.Count(metrics.Excused, v.Excused.Violations)
		d.recordExcuse(a, kind, v.Excused)
		warnOfExcuse(ctx, a, kind, v)
	case len(v.Violations) > 0:
		counter.Count(metrics.Warned, v.Violations)
	case v.Unknown != nil:
		counter.Count(metrics.Unavailable, nil)
	case len(v.Rehearsed) > 0:
		counter.CountRehearsed(v.Rehearsed)
	default:
		counter.Allow()
		return nil
	}
	d.warnOf(ctx, a, kind, v)
	return nil
}

// putOff asks the client to try again: 429 if its namespace asks too much, and else 503.
func (d *dispatcher) putOff(ctx context.Context, a admission.Attributes, kind *judgedKind, v *verdict.Verdict) error {
	audit(ctx, a, auditUnjudged, v.Unknown.Error())
	cause := fmt.Errorf("%s cannot judge this %s now: %w", PluginName, kind.Name(), v.Unknown)
	if throttled, ok := errors.AsType[*verdict.Throttled](cause); ok {
		kind.counter.Count(metrics.Throttled, nil)
		return apierrors.NewTooManyRequests(cause.Error(), int(math.Ceil(throttled.RetryAfter.Seconds())))
	}
	kind.counter.Count(metrics.Unavailable, nil)
	return plugin.Unavailable(cause)
}

// warnOf reports what is wrong with a write that is admitted.
func (d *dispatcher) warnOf(ctx context.Context, a admission.Attributes, kind *judgedKind, v *verdict.Verdict) {
	subject := fmt.Sprintf("%s: this %s ", PluginName, kind.Name())
	// A write that takes nothing may not wait, even for the authorizer.
	mayAsk := v.Takes
	if len(v.Violations) > 0 {
		why := "would be refused"
		if !v.Widens && v.KindWarns {
			why = "is in violation, though its kind is not enforced yet"
		} else if !v.Widens {
			why = "is in violation, so it cannot be widened or created again"
		}
		audit(ctx, a, auditWarned, list(v.Violations))
		warn(ctx, subject+why, d.redact(ctx, a, v.Violations, mayAsk))
	}
	if len(v.Rehearsed) > 0 {
		audit(ctx, a, auditRehearsed, list(v.Rehearsed))
		warn(ctx, subject+"would be refused by a Warn policy", d.redact(ctx, a, v.Rehearsed, mayAsk))
	}
	if v.Unknown != nil {
		audit(ctx, a, auditUnjudged, v.Unknown.Error())
		warning.AddWarning(ctx, "", fmt.Sprintf("%swas not fully judged: %q", subject, v.Unknown))
	}
}

// warnOfExcuse names the exemptions, and leaves the rest to be told as under enforcement: Warn.
func warnOfExcuse(ctx context.Context, a admission.Attributes, kind *judgedKind, v *verdict.Verdict) {
	var by []string
	for _, exemption := range v.Excused.By {
		by = append(by, exemption.String())
	}
	audit(ctx, a, auditExcused, strings.Join(by, ", "))
	warning.AddWarning(ctx, "", fmt.Sprintf("%s: this %s is let through by %s", PluginName, kind.Name(), by[0]))
	v.Violations, v.Unknown = v.Excused.Violations, v.Excused.Unknown
}

// recordExcuse leaves an Event on each exemption that a real write needed.
func (d *dispatcher) recordExcuse(a admission.Attributes, kind *judgedKind, excuse *verdict.Excuse) {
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

func forbidden(a admission.Attributes, message string, causes []metav1.StatusCause) error {
	// With generateName, the attributes have no name; NewForbidden finds one.
	err := admission.NewForbidden(a, errors.New(message))
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		status.ErrStatus.Details.Causes = causes
	}
	return err
}

func causes(violations []policy.Violation) (all []metav1.StatusCause) {
	for _, violation := range violations[:min(len(violations), maxCauses)] {
		all = append(all, metav1.StatusCause{Type: metav1.CauseType(violation.Reason), Field: violation.Use.Field(), Message: violation.Message()})
	}
	return all
}

func warn(ctx context.Context, prefix string, violations []policy.Violation) {
	// The API server cuts warnings short once they pass 4 KiB in all, and then drops
	// the rest, so the count of what is not listed must come before that.
	const room = 3 << 10
	used := 0
	for i, violation := range violations {
		text := fmt.Sprintf("%s: %s", prefix, violation)
		used += len(text)
		if i == maxListed || used > room {
			warning.AddWarning(ctx, "", fmt.Sprintf("%s: and %d more", prefix, len(violations)-i))
			return
		}
		warning.AddWarning(ctx, "", text)
	}
}

// list gives the first violations and counts the rest.
func list(violations []policy.Violation) string {
	if len(violations) == 1 {
		return violations[0].String()
	}
	var lines []string
	for _, violation := range violations[:min(len(violations), maxListed)] {
		lines = append(lines, violation.String())
	}
	if rest := len(violations) - len(lines); rest > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", rest))
	}
	return fmt.Sprintf("%d violations:\n* %s", len(violations), strings.Join(lines, "\n* "))
}

func audit(ctx context.Context, a admission.Attributes, key, value string) {
	// An update that is retried is judged again, and its first annotation stands.
	if err := a.AddAnnotation(key, value); err != nil {
		klog.FromContext(ctx).V(4).Info("Audit annotation not added", "key", key, "err", err)
	}
}
