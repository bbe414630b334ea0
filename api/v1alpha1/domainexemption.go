package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// DomainExemption lets writes through that would be refused, for some namespaces
// and until some time. It makes nobody an owner, so what they store is in
// violation.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=ingressdomain
// +kubebuilder:metadata:annotations="ingressdomain.dev/revision=2"
// +kubebuilder:printcolumn:name="Namespaces",type=string,JSONPath=`.spec.namespaces`
// +kubebuilder:printcolumn:name="Expires",type=string,JSONPath=`.spec.expires`
// +kubebuilder:printcolumn:name="Selector",type=string,JSONPath=`.spec.namespaceSelector`,priority=1
// +kubebuilder:printcolumn:name="Hosts",type=string,JSONPath=`.spec.hosts`,priority=1
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.spec.reason`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type DomainExemption struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says who is exempt, for what, why and until when.
	// +required
	Spec DomainExemptionSpec `json:"spec"`
}

// DomainExemptionSpec says who is exempt, for what, why and until when.
//
// +kubebuilder:validation:XValidation:rule="has(self.namespaces) && size(self.namespaces) > 0 || has(self.namespaceSelector)",message="namespaces or namespaceSelector must say who is exempt"
type DomainExemptionSpec struct {
	// namespaces are exempt.
	//
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:XValidation:rule=`self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')`,message="must be the name of a namespace: lower-case letters, digits and hyphens"
	Namespaces []string `json:"namespaces,omitempty"`

	// namespaceSelector adds the namespaces whose labels it matches. The empty
	// selector, {}, is the whole cluster.
	//
	// +optional
	NamespaceSelector *NamespaceSelector `json:"namespaceSelector,omitempty"`

	// hosts, if given, limits the exemption to the uses of these. Each is a
	// lower-case name, or "*." and a name, which covers every name below it at any
	// depth but not the name itself. An empty list is an error, so that a slip
	// cannot exempt everything.
	//
	// +optional
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=253
	// +kubebuilder:validation:items:XValidation:rule=`self.matches(r'^(\*\.)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')`,message="must be a lower-case hostname, optionally after '*.', with no scheme, port, path or final dot"
	Hosts []string `json:"hosts,omitempty"`

	// reason is for the record. Tenants are not shown it.
	//
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=500
	Reason string `json:"reason"`

	// Expires is checked by a rule and not by the format date-time, which would let through
	// spellings that Go cannot read.

	// expires is when the exemption ends, as in "2027-01-01T06:00:00Z". Each server
	// goes by its own clock.
	//
	// +required
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:XValidation:rule=`self.matches(r'^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d)$') && timestamp(self) > timestamp('2000-01-01T00:00:00Z')`,message="must be a time with its zone, such as 2027-01-01T06:00:00Z"
	Expires metav1.Time `json:"expires"`
}

// DomainExemptionList is a list of DomainExemption.
// +kubebuilder:object:root=true
type DomainExemptionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []DomainExemption `json:"items"`
}
