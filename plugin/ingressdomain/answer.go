package ingressdomain

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/warning"
	"k8s.io/klog/v2"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/metrics"
	"github.com/ingressdomain/admission/plugin"
	"github.com/ingressdomain/admission/plugin/ingressdomain/policy"
)

const (
	// maxListed is how many violations a message, or a series of warnings, spells out.
	maxListed = 20
	// maxCauses has room for every name of the largest Ingress in a rule and in TLS.
	// Only repeats can exceed it.
	maxCauses = 10000

	auditRefused   = v1alpha1.GroupName + "/refused"
	auditWarned    = v1alpha1.GroupName + "/warned"
	auditRehearsed = v1alpha1.GroupName + "/rehearsed"
	auditUnjudged  = v1alpha1.GroupName + "/unjudged"

	resultAllowed     = "allowed"
	resultExempt      = "exempt"
	resultWarned      = "warned"
	resultRefused     = "refused"
	resultUnavailable = "unavailable"
)

// leniency is why violations are warnings. It begins each of them.
type leniency string

const (
	unchanged leniency = "in violation, so it cannot be widened or created again"
	warnOnly  leniency = "would be refused"
	rehearsal leniency = "would be refused by a Warn policy"
)

// answer enforces an outcome.
func (d *dispatcher) answer(ctx context.Context, a admission.Attributes, result outcome) error {
	switch {
	case len(result.violations) > 0:
		d.count(resultRefused, result.violations, d.config.Enforcement)
		audit(ctx, a, auditRefused, list(result.violations))
		return refusal(a, d.redact(ctx, a, result.violations, true))
	case result.unknown != nil:
		d.count(resultUnavailable, nil, d.config.Enforcement)
		audit(ctx, a, auditUnjudged, result.unknown.Error())
		return plugin.Unavailable(fmt.Errorf("%s cannot judge this Ingress now: %w", PluginName, result.unknown))
	default:
		d.report(ctx, a, result, warnOnly)
		return nil
	}
}

// report tells the client, the audit log and the metrics of a write that is admitted.
func (d *dispatcher) report(ctx context.Context, a admission.Attributes, result outcome, why leniency) {
	switch {
	case len(result.violations) > 0:
		d.count(resultWarned, result.violations, d.config.Enforcement)
	case result.unknown != nil:
		d.count(resultUnavailable, nil, d.config.Enforcement)
	case len(result.rehearsed) > 0:
		d.count(resultWarned, result.rehearsed, v1alpha1.EnforcementWarn)
	default:
		d.countAllowed(false)
		return
	}

	// An update that widens nothing may not wait, even for the authorizer.
	mayAsk := why != unchanged
	if len(result.violations) > 0 {
		audit(ctx, a, auditWarned, list(result.violations))
		warn(ctx, why, d.redact(ctx, a, result.violations, mayAsk))
	}
	if len(result.rehearsed) > 0 {
		audit(ctx, a, auditRehearsed, list(result.rehearsed))
		warn(ctx, rehearsal, d.redact(ctx, a, result.rehearsed, mayAsk))
	}
	if result.unknown != nil {
		audit(ctx, a, auditUnjudged, result.unknown.Error())
		warning.AddWarning(ctx, "", fmt.Sprintf("%s: not fully judged: %q", PluginName, result.unknown))
	}
}

func refusal(a admission.Attributes, violations []policy.Violation) error {
	// With generateName, the attributes have no name; NewForbidden finds one.
	var status *apierrors.StatusError
	err := admission.NewForbidden(a, errors.New(list(violations)))
	if !errors.As(err, &status) {
		return err
	}
	for _, violation := range violations[:min(len(violations), maxCauses)] {
		status.ErrStatus.Details.Causes = append(status.ErrStatus.Details.Causes, metav1.StatusCause{
			Type:    metav1.CauseType(violation.Reason),
			Field:   violation.Use.Field(),
			Message: violation.Message(),
		})
	}
	return status
}

func warn(ctx context.Context, why leniency, violations []policy.Violation) {
	// The API server cuts warnings short once they pass 4 KiB in all, and then drops
	// the rest, so the count of what is not listed must come before that.
	const room = 3 << 10
	used := 0
	for i, violation := range violations {
		text := fmt.Sprintf("%s: %s: %s", PluginName, why, violation)
		if used += len(text); i == maxListed || used > room {
			warning.AddWarning(ctx, "", fmt.Sprintf("%s: %s: and %d more", PluginName, why, len(violations)-i))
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

func (d *dispatcher) count(result string, violations []policy.Violation, enforcement v1alpha1.Enforcement) {
	var reason policy.Reason
	if len(violations) > 0 {
		reason = violations[0].Reason
	}
	metrics.Decisions.WithLabelValues(result, string(reason), string(enforcement)).Inc()
}

func (d *dispatcher) countAllowed(exempt bool) {
	if exempt {
		d.count(resultExempt, nil, d.config.Enforcement)
	} else {
		d.allowed.Inc()
	}
}
