package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// These types have the JSON form of metav1.LabelSelector. That type
// generates a schema with no bounds and no checks, which would store a
// malformed selector. The rules spell out a label key, because Kubernetes 1.31 lacks
// the CEL library of formats. Both fields are nullable so that a null reaches the
// admission policy that refuses it, and is not dropped before.

// NamespaceSelector is a label selector over namespaces. All its terms must
// match.
type NamespaceSelector struct {
	// matchLabels are labels that the namespace must have, with these values.
	//
	// +optional
	// +nullable
	// +kubebuilder:validation:MaxProperties=64
	// +kubebuilder:validation:XValidation:rule=`self.all(key, key.matches(r'^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-.\w]{0,61}[A-Za-z0-9])?$') && key.indexOf('/') <= 253)`,message="keys must be valid label keys"
	MatchLabels map[string]LabelValue `json:"matchLabels,omitempty"`

	// matchExpressions are requirements that the namespace's labels must meet.
	//
	// +optional
	// +nullable
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	MatchExpressions []LabelRequirement `json:"matchExpressions,omitempty"`
}

// LabelRequirement relates one label to a set of values.
//
// +kubebuilder:validation:XValidation:rule="(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)",message="must be given for In and NotIn, and only for them",fieldPath=".values"
type LabelRequirement struct {
	// key is the label that the requirement is about.
	//
	// +required
	// +kubebuilder:validation:MaxLength=317
	// +kubebuilder:validation:XValidation:rule=`self.matches(r'^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-.\w]{0,61}[A-Za-z0-9])?$') && self.indexOf('/') <= 253`,message="must be a valid label key"
	Key string `json:"key"`

	// operator is In, NotIn, Exists or DoesNotExist.
	//
	// +required
	// +kubebuilder:validation:Enum=In;NotIn;Exists;DoesNotExist
	Operator metav1.LabelSelectorOperator `json:"operator"`

	// values are the values for In and NotIn.
	//
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=1000
	Values []LabelValue `json:"values,omitempty"`
}

// LabelValue has two simple rules in place of one exact one. A selector may have 64,000 values,
// and the exact rule would then be past the API server's cost budget for CEL.

// LabelValue is the value of a label.
//
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:XValidation:rule=`self.matches(r'^[-.\w]*$')`,message="a label value may have only letters, digits, '-', '_' and '.'"
// +kubebuilder:validation:XValidation:rule=`!self.matches(r'^[-._]|[-._]$')`,message="a label value must begin and end with a letter or digit"
type LabelValue string
