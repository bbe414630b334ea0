package server

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"k8s.io/apiserver/pkg/admission"

	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/hooks"
)

// recorder notes the resources that reach it.
type recorder struct {
	hooks.Plugin
	seen []string
}

func (r *recorder) Handles(admission.Operation) bool { return true }

func (r *recorder) Validate(_ context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	r.seen = append(r.seen, a.GetResource().Resource)
	return nil
}

func TestUnknownCallersOfEarlierHooksCannotMoveAClaim(t *testing.T) {
	plugin := &recorder{}
	for _, resource := range []string{"hostclaims", "domainpolicies", "domaingrants"} {
		review := httptest.NewRequest(http.MethodPost, "/validate-ingresses", strings.NewReader(fmt.Sprintf(`{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview",
			"request": {"uid": "1", "operation": "DELETE", "resource": {"group": "ingressdomain.dev", "version": "v1alpha1", "resource": %q}}}`, resource)))
		review.Header.Set("Content-Type", "application/json")
		hooks.Handler(judgeOnly{plugin}).ServeHTTP(httptest.NewRecorder(), review)
	}
	if fmt.Sprint(plugin.seen) != "[domaingrants]" {
		t.Errorf("the plugin saw %v", plugin.seen)
	}
}
