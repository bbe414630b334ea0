package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

const (
	// AdoptionName is the name of the one DomainAdoption.
	AdoptionName = "cluster"
	// AdoptedLabel is "true" on the policies that an adoption writes.
	AdoptedLabel = GroupName + "/adopted"
)

// DomainAdoption records the kinds whose stored objects have been adopted, so
// that none is adopted twice. The plugin writes it. It has no status, because a
// restore must bring it back whole.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=ingressdomain
// +kubebuilder:metadata:annotations="ingressdomain.dev/revision=1"
// +kubebuilder:validation:XValidation:rule="self.metadata.name == 'cluster'",message="a DomainAdoption is written by the plugin, and is always named cluster"
// +kubebuilder:printcolumn:name="Finished",type=date,JSONPath=`.spec.finished`
// +kubebuilder:printcolumn:name="Incomplete",type=string,JSONPath=`.spec.incomplete`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type DomainAdoption struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the record.
	// +optional
	Spec DomainAdoptionSpec `json:"spec"`
}

// DomainAdoptionSpec is the record of all adoptions.
type DomainAdoptionSpec struct {
	// kinds are the resources that have been enforced, as in
	// "ingresses.networking.k8s.io".
	//
	// +optional
	// +listType=set
	Kinds []string `json:"kinds,omitempty"`

	// rules are the reasons that a later release added, and that have been enforced.
	//
	// +optional
	// +listType=set
	Rules []string `json:"rules,omitempty"`

	// finished is when the last adoption ended. It is absent while one is under way.
	//
	// +optional
	Finished *metav1.Time `json:"finished,omitempty"`

	// incomplete are the first 100 namespaces with a use that was past a limit, and
	// so was left in violation.
	//
	// +optional
	// +listType=set
	Incomplete []string `json:"incomplete,omitempty"`
}

// DomainAdoptionList is a list of DomainAdoption.
// +kubebuilder:object:root=true
type DomainAdoptionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []DomainAdoption `json:"items"`
}
