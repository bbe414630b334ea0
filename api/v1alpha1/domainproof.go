package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ProvedLabel is "true" on the policies in which the plugin records who has proved a domain.
const ProvedLabel = GroupName + "/proved"

// DomainProof asks for a domain on the word of its DNS. While it is Ready, its
// namespace owns the domain and every name below it that no policy governs.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Namespaced,categories=ingressdomain
// +kubebuilder:subresource:status
// +kubebuilder:metadata:annotations="ingressdomain.dev/revision=1"
// +kubebuilder:printcolumn:name="Domain",type=string,JSONPath=`.spec.domain`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Ends",type=string,JSONPath=`.status.ends`
// +kubebuilder:printcolumn:name="Record",type=string,JSONPath=`.status.record.name`,priority=1
// +kubebuilder:printcolumn:name="Value",type=string,JSONPath=`.status.record.value`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type DomainProof struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec names the domain.
	// +required
	Spec DomainProofSpec `json:"spec"`

	// status has the record to publish, and what was found. Nothing is decided by it.
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status DomainProofStatus `json:"status,omitzero"`
}

// DomainProofSpec names the domain.
type DomainProofSpec struct {
	// domain is a name such as "customer.example". It may have capitals, a final
	// dot, and letters of any alphabet.
	//
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Domain string `json:"domain"`
}

// DomainProofStatus changes only when the result of a lookup does.
type DomainProofStatus struct {
	// observedGeneration is the generation that the rest describes. It is -1
	// until the controller has seen the object.
	//
	// +optional
	ObservedGeneration int64 `json:"observedGeneration"`

	// conditions are Ready, and Stalled while no DNS record could make it Ready.
	//
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// domain is spec.domain as an Ingress would spell it.
	// +optional
	Domain string `json:"domain,omitempty"`

	// record is what to publish, and to keep published.
	// +optional
	Record *ProofRecord `json:"record,omitempty"`

	// ends is set while the record is missing, and is when the proof lapses.
	// +optional
	Ends *metav1.Time `json:"ends,omitempty"`
}

// ProofRecord is a DNS record.
type ProofRecord struct {
	// name is fully qualified, and ends in a dot.
	Name string `json:"name"`
	// type is TXT.
	Type string `json:"type"`
	// value is the record's text.
	Value string `json:"value"`
}

// ProvedBy marks a policy as the outcome of DomainProofs.
type ProvedBy struct {
	// cluster is the name that the DNS records gave. Where the configuration has
	// another in proofs.cluster, or none, the policy counts for nothing.
	//
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Cluster string `json:"cluster"`

	// missingSince is when the records, or the owners' namespaces, were first found gone.
	// +optional
	MissingSince *metav1.Time `json:"missingSince,omitempty"`
}

// DomainProofList is a list of DomainProof.
// +kubebuilder:object:root=true
type DomainProofList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []DomainProof `json:"items"`
}
