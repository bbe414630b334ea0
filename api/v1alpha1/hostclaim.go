package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// HostClaim records which namespace holds a first-come hostname, and is
// named after that hostname. The plugin creates it when the name is first
// used, and deletes it once the name has gone unused for the hold time.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=ingressdomain
// +kubebuilder:metadata:annotations="ingressdomain.dev/revision=3"
// +kubebuilder:selectablefield:JSONPath=`.spec.namespace`
// +kubebuilder:printcolumn:name="Namespace",type=string,JSONPath=`.spec.namespace`
// +kubebuilder:printcolumn:name="Since",type=date,JSONPath=`.spec.since`
// +kubebuilder:printcolumn:name="Unused",type=date,JSONPath=`.spec.unusedSince`,priority=1
// +kubebuilder:printcolumn:name="Renewals",type=integer,JSONPath=`.spec.renewals`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type HostClaim struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says who holds the name.
	// +required
	Spec HostClaimSpec `json:"spec"`
}

// HostClaimSpec says who holds a name.
type HostClaimSpec struct {
	// namespace is the only namespace that may use the name while it is
	// first-come.
	//
	// +required
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule=`self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')`,message="must be the name of a namespace: lower-case letters, digits and hyphens"
	Namespace string `json:"namespace"`

	// since is when that namespace got the claim, which is later than its creation
	// if it has moved. A claim that an earlier release wrote has none.
	//
	// +optional
	Since *metav1.Time `json:"since,omitempty"`

	// unusedSince is when the hold began. It is absent while the name is in use.
	//
	// +optional
	UnusedSince *metav1.Time `json:"unusedSince,omitempty"`

	// unrouted is set if the name was taken for a certificate, listener or DNS
	// record, and no route has kept it since. Such a claim ends when its namespace
	// gets the Edge privilege.
	//
	// +optional
	Unrouted bool `json:"unrouted,omitempty"`

	// renewals goes up each time the plugin takes the claim anew, so that the
	// write changes the object and a release that is under way fails.
	//
	// +optional
	Renewals int64 `json:"renewals,omitempty"`
}

// HostClaimList is a list of HostClaim.
// +kubebuilder:object:root=true
type HostClaimList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []HostClaim `json:"items"`
}
