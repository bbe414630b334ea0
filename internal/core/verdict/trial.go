package verdict

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/policy"
)

const (
	// TrialAnnotation on the object of a dry run asks for the verdict as data. It is how the tool
	// answers a tenant, who cannot read what an evaluator needs.
	TrialAnnotation = v1alpha1.GroupName + "/trial"
	// TrialCause is the type of the one cause in the answer. Its message is a Trial, in JSON.
	TrialCause metav1.CauseType = "IngressDomainTrial"
)

// Trial is a verdict as its requester may see it.
type Trial struct {
	// Violations refuse the object, or would if they were enforced. Rehearsed come from Warn policies.
	Violations []Finding `json:"violations,omitempty"`
	Rehearsed  []Finding `json:"rehearsed,omitempty"`
	// Refused is set if the violations are enforced.
	Refused bool `json:"refused,omitempty"`
	// Tolerated is set if they would not be under any enforcement, since the kind is in Warn or the write widens nothing.
	Tolerated bool `json:"tolerated,omitempty"`
	// Owned are a few of the namespace's patterns, if there are violations.
	Owned []string `json:"owned,omitempty"`
	// Exemption names the DomainExemption that lets the object through, if one does.
	Exemption string      `json:"exemption,omitempty"`
	Expires   metav1.Time `json:"expires,omitzero"`
	// Unknown is why there is no full verdict.
	Unknown string `json:"unknown,omitempty"`
}

// Finding is a violation, spelt out. Its JSON is also that of the tool.
type Finding struct {
	Field   string        `json:"field"`
	Value   string        `json:"value"`
	Reason  policy.Reason `json:"reason"`
	Message string        `json:"message"`
}

// FindingsOf never returns nil.
func FindingsOf(violations []policy.Violation) []Finding {
	findings := make([]Finding, len(violations))
	for i, v := range violations {
		findings[i] = Finding{v.Use.Field(), v.Use.Value, v.Reason, v.Message()}
	}
	return findings
}

// Violation returns one that prints as the finding does.
func (f Finding) Violation() policy.Violation {
	return policy.Violation{Reason: f.Reason, Use: hosts.Use{Value: f.Value}.At(&hosts.Place{Path: f.Field}), Said: f.Message}
}
