package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// DomainGrant lends hostnames of its own namespace to others. It allows only
// what its namespace could do itself at that moment. So it excludes nobody,
// carries no privilege, and cannot be passed on. It is judged as a use of its
// hosts, and so claims and keeps a first-come name.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Namespaced,categories=ingressdomain
// +kubebuilder:subresource:status
// +kubebuilder:metadata:annotations="ingressdomain.dev/revision=3"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Lent To",type=string,JSONPath=`.status.owners`
// +kubebuilder:printcolumn:name="Listed",type=integer,JSONPath=`.status.hosts`
// +kubebuilder:printcolumn:name="Used",type=integer,JSONPath=`.status.namesInUse`
// +kubebuilder:printcolumn:name="Violations",type=integer,JSONPath=`.status.violations`
// +kubebuilder:printcolumn:name="Hosts",type=string,JSONPath=`.spec.hosts`,priority=1
// +kubebuilder:printcolumn:name="Namespaces",type=string,JSONPath=`.spec.namespaces`,priority=1
// +kubebuilder:printcolumn:name="Paths",type=string,JSONPath=`.spec.paths`,priority=1
// +kubebuilder:printcolumn:name="Selector",type=string,JSONPath=`.spec.namespaceSelector`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type DomainGrant struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec names the hosts, and who may use them.
	// +required
	Spec DomainGrantSpec `json:"spec"`

	// status says whether it is in force, and how it is used.
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status Status `json:"status,omitzero"`
}

// DomainGrantSpec names the hosts, and who may use them.
//
// +kubebuilder:validation:XValidation:rule="has(self.namespaces) && size(self.namespaces) > 0 || has(self.namespaceSelector)",message="namespaces or namespaceSelector must say whom the hosts are lent to"
// +kubebuilder:validation:XValidation:rule="!has(self.paths) || size(self.hosts) * size(self.paths) <= 100",message="the number of hosts times the number of paths may be at most 100",fieldPath=".paths"
// +kubebuilder:validation:XValidation:rule="!has(self.handOver) || !self.handOver || !has(self.paths) || size(self.paths) == 0",message="cannot be combined with handOver, which passes whole names",fieldPath=".paths"
type DomainGrantSpec struct {
	// hosts are the names to lend. Each is a lower-case name, or "*." and a
	// name, which covers every name below it at any depth but not the name
	// itself.
	//
	// +required
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=253
	// +kubebuilder:validation:items:XValidation:rule=`self.matches(r'^(\*\.)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')`,message="must be a lower-case hostname, optionally after '*.', with no scheme, port, path or final dot"
	Hosts []string `json:"hosts"`

	// namespaces may use the hosts.
	//
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:XValidation:rule=`self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')`,message="must be the name of a namespace: lower-case letters, digits and hyphens"
	Namespaces []string `json:"namespaces,omitempty"`

	// namespaceSelector adds the namespaces whose labels it matches. The empty
	// selector, {}, matches every namespace. It may have 8 labels and 8
	// expressions, each with 20 values.
	//
	// +optional
	// +kubebuilder:validation:XValidation:rule="(!has(self.matchLabels) || size(self.matchLabels) <= 8) && (!has(self.matchExpressions) || size(self.matchExpressions) <= 8 && self.matchExpressions.all(e, !has(e.values) || size(e.values) <= 20))",message="may have at most 8 labels and 8 expressions, each with at most 20 values"
	NamespaceSelector *NamespaceSelector `json:"namespaceSelector,omitempty"`

	// paths limits the loan to these prefixes, as in a DomainPolicy.
	//
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=100
	Paths []PathPrefix `json:"paths,omitempty"`

	// handOver passes each first-come name to the grantee that uses it, as soon as
	// this namespace does not. Until then it lends only to the listed namespaces, so
	// with the selector {} it releases the names. Such a grant takes and keeps no
	// claim.
	//
	// +optional
	HandOver bool `json:"handOver,omitempty"`
}

// DomainGrantList is a list of DomainGrant.
// +kubebuilder:object:root=true
type DomainGrantList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []DomainGrant `json:"items"`
}
