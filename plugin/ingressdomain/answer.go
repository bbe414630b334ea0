package ingressdomain

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/warning"

	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/core/verdict"
	"github.com/ingressdomain/admission/plugin"
)

const (
	// maxListed is how many violations a message, or a series of warnings, spells out.
	maxListed = 20
	// maxCauses has room for every name of the largest object, as a route and as a certificate.
	// Only repeats can exceed it.
	maxCauses = 10000
)

// answer leaves a record of the verdict, and tells the client.
func (d *dispatcher) answer(ctx context.Context, a admission.Attributes, kind *judgedKind, v *verdict.Verdict) error {
	if errors.Is(v.Unknown, errExists) {
		return apierrors.NewAlreadyExists(kind.Resource(), a.GetName())
	}
	d.record(ctx, a, kind, v)
	switch {
	case v.Blocks() && !v.Refused():
		return putOff(kind, v.Unknown)
	case isTrial(a):
		return d.answerTrial(ctx, a, v)
	case v.Refused():
		shown := d.redact(ctx, a, v.Violations, true)
		return forbidden(a, list(shown)+ownedHint(v.Owned)+permitHint(shown), causes(shown))
	case !v.Exempt:
		d.warnOf(ctx, a, kind, v)
	}
	return nil
}

func ownedHint(owned []string) string {
	if len(owned) == 0 {
		return ""
	}
	return "; this namespace's names include " + strings.Join(owned, ", ")
}

// permitHint is for a refusal that permits could end.
func permitHint(violations []policy.Violation) string {
	if slices.ContainsFunc(violations, func(v policy.Violation) bool { return !v.Permissible() }) {
		return ""
	}
	return `; "ingressdomain suggest --cluster FILE" prints a permit that an administrator can apply`
}

// putOff asks the client to try again: 429 if its namespace asks too much, and else 503.
func putOff(kind *judgedKind, unknown error) error {
	cause := fmt.Errorf("%s cannot judge this %s now: %w", PluginName, kind.Name(), unknown)
	if throttled, ok := errors.AsType[*verdict.Throttled](cause); ok {
		return apierrors.NewTooManyRequests(cause.Error(), int(math.Ceil(throttled.RetryAfter.Seconds())))
	}
	return plugin.Unavailable(cause)
}

// warnOf reports what is wrong with a write that is admitted.
func (d *dispatcher) warnOf(ctx context.Context, a admission.Attributes, kind *judgedKind, v *verdict.Verdict) {
	violations, unknown := v.Told()
	if len(violations)+len(v.Rehearsed) == 0 && unknown == nil {
		return
	}
	subject := fmt.Sprintf("%s: this %s ", PluginName, kind.Name())
	if v.Excused != nil {
		warning.AddWarning(ctx, "", fmt.Sprintf("%sis let through by %s", subject, v.Excused.By[0]))
	}
	// A write that takes nothing may not wait, even for the authorizer.
	mayAsk := v.Takes
	if len(violations) > 0 {
		why := "would be refused"
		if !v.Widens && v.KindWarns {
			why = "is in violation, though its kind is not enforced yet"
		} else if !v.Widens {
			why = "is in violation, so it cannot be widened or created again"
		}
		warn(ctx, subject+why, d.redact(ctx, a, violations, mayAsk))
	}
	if len(v.Rehearsed) > 0 {
		warn(ctx, subject+"would be refused by a Warn policy", d.redact(ctx, a, v.Rehearsed, mayAsk))
	}
	if unknown != nil {
		warning.AddWarning(ctx, "", fmt.Sprintf("%swas not fully judged: %q", subject, unknown))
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
