package ingressdomain

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/ingressdomain/admission/internal/core/verdict"
	"github.com/ingressdomain/admission/internal/fixture"
)

func TestATrialIsRecordedAndTellsWhatTheWriteWould(t *testing.T) {
	h := started(t, "", owns("a"), owns("b"), fixture.RawPolicy("carve", "hosts: [pay.b.test], enforcement: Warn"))
	marked := fixture.Annotation(verdict.TrialAnnotation, "true")
	h.create("b", marked, fixture.Hosts("b.test")).expect(t, admitted)
	h.dryRun = true
	try := func(hosts ...string) (trial verdict.Trial, audit map[string]string) {
		r := h.create("b", marked, fixture.Hosts(hosts...)).expect(t, string(verdict.TrialCause))
		status, _ := errors.AsType[*apierrors.StatusError](r.err)
		fixture.Must(t, json.Unmarshal([]byte(status.ErrStatus.Details.Causes[0].Message), &trial))
		return trial, r.audit
	}
	if trial, audit := try("a.test", "pay.b.test"); !trial.Refused || len(trial.Violations) != 1 || len(trial.Rehearsed) != 0 || !strings.Contains(audit[auditRefused], "a.test") {
		t.Errorf("got %+v with the annotations %v", trial, audit)
	}
	if trial, audit := try("pay.b.test"); trial.Refused || len(trial.Rehearsed) != 1 || audit[auditRehearsed] == "" {
		t.Errorf("got %+v with the annotations %v", trial, audit)
	}
}
