package ingressdomain

import (
	"context"
	"encoding/json"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"

	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/core/verdict"
)

func isTrial(a admission.Attributes) bool {
	if !a.IsDryRun() {
		return false
	}
	object, err := meta.Accessor(a.GetObject())
	return err == nil && object.GetAnnotations()[verdict.TrialAnnotation] == "true"
}

// answerTrial turns the dry run down whatever the verdict, because only a refusal can carry data.
func (d *dispatcher) answerTrial(ctx context.Context, a admission.Attributes, v *verdict.Verdict) error {
	findings := func(violations []policy.Violation) []verdict.Finding {
		return verdict.FindingsOf(d.redact(ctx, a, violations[:min(len(violations), maxCauses)], v.Takes))
	}
	violations, unknown := v.Told()
	trial := verdict.Trial{Refused: v.Refused(), Tolerated: !v.Takes, Violations: findings(violations), Owned: v.Owned}
	if !trial.Refused { // A trial tells no more than the write would.
		trial.Rehearsed = findings(v.Rehearsed)
	}
	if v.Excused != nil {
		trial.Exemption, trial.Expires.Time = v.Excused.By[0].Name, v.Excused.By[0].Expires
	}
	if unknown != nil && !v.Exempt {
		trial.Unknown = unknown.Error()
	}
	data, err := json.Marshal(trial)
	if err != nil {
		return apierrors.NewInternalError(err)
	}
	return forbidden(a, "a trial is answered in the details, and goes no further", []metav1.StatusCause{{Type: verdict.TrialCause, Message: string(data)}})
}
