package verdict

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ingressdomain/admission/api/v1alpha1"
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
	Violations []metav1.StatusCause `json:"violations,omitempty"`
	Rehearsed  []metav1.StatusCause `json:"rehearsed,omitempty"`
	// Refused is set if the violations are enforced.
	Refused bool `json:"refused,omitempty"`
	// Exemption names the DomainExemption that lets the object through, if one does.
	Exemption string `json:"exemption,omitempty"`
	// Unknown is why there is no full verdict.
	Unknown string `json:"unknown,omitempty"`
}
