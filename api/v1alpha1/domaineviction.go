package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// DomainEviction takes names of its own namespace back from intruders, which are
// other namespaces' stored objects that use them in violation. Each is told, and
// after a grace period the names are taken out of it. Deleting the eviction stops
// that.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Namespaced,categories=ingressdomain
// +kubebuilder:subresource:status
// +kubebuilder:metadata:annotations="ingressdomain.dev/revision=1"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Waiting",type=integer,JSONPath=`.status.waiting`
// +kubebuilder:printcolumn:name="Evicted",type=integer,JSONPath=`.status.evicted`
// +kubebuilder:printcolumn:name="Stuck",type=integer,JSONPath=`.status.stuck`
// +kubebuilder:printcolumn:name="Next Deadline",type=string,JSONPath=`.status.nextDeadline`
// +kubebuilder:printcolumn:name="Hosts",type=string,JSONPath=`.spec.hosts`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type DomainEviction struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec names the hosts.
	// +required
	Spec DomainEvictionSpec `json:"spec"`

	// status says what is waiting, and what was done. Nothing is decided by it.
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status DomainEvictionStatus `json:"status,omitzero"`
}

// DomainEvictionSpec names the hosts.
type DomainEvictionSpec struct {
	// hosts are the names to take back, which the namespace must own. Each is a
	// lower-case name, or "*." and a name, which covers every name below it at any
	// depth but not the name itself.
	//
	// +required
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=253
	// +kubebuilder:validation:items:XValidation:rule=`self.matches(r'^(\*\.)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')`,message="must be a lower-case hostname, optionally after '*.', with no scheme, port, path or final dot"
	Hosts []string `json:"hosts"`
}

// DomainEvictionStatus counts an object once for each of its hosts. It names no other tenant.
type DomainEvictionStatus struct {
	// observedGeneration is the generation that the rest describes. It is -1
	// until the controller has seen the object.
	//
	// +optional
	ObservedGeneration int64 `json:"observedGeneration"`

	// conditions are Ready, and Stalled while the namespace does not own a host.
	//
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// waiting counts the intruders that are Waiting or Paused.
	// +optional
	Waiting int32 `json:"waiting"`

	// evicted counts the intruders that are Evicted.
	// +optional
	Evicted int32 `json:"evicted"`

	// stuck counts the intruders that only a person can take the host from.
	// +optional
	Stuck int32 `json:"stuck"`

	// untold counts the intruders that are past the namespace's limit, and have no deadline yet.
	// +optional
	Untold int32 `json:"untold,omitempty"`

	// outOfReach counts the intruders that are exempt, or older than the claim by
	// which the namespace holds their host.
	//
	// +optional
	OutOfReach int32 `json:"outOfReach,omitempty"`

	// nextDeadline is the earliest of those that are waiting.
	// +optional
	NextDeadline *metav1.Time `json:"nextDeadline,omitempty"`

	// intruders are up to 100 of those that have been told, with the evicted ones last.
	//
	// +optional
	// +listType=atomic
	Intruders []EvictionProgress `json:"intruders,omitempty"`
}

// EvictionState is how far the eviction of one intruder has come.
type EvictionState string

// The values of EvictionState.
const (
	// EvictionWaiting means that the intruder has been told of its deadline.
	EvictionWaiting EvictionState = "Waiting"
	// EvictionPaused means that its kind is not enforced, so its clock stands still.
	EvictionPaused EvictionState = "Paused"
	// EvictionEvicted means that the host was taken out of it, or it was deleted.
	EvictionEvicted EvictionState = "Evicted"
	// EvictionHeldByFinalizer means that it is being deleted, and may serve until an administrator removes its finalizer.
	EvictionHeldByFinalizer EvictionState = "HeldByFinalizer"
	// EvictionWrittenBack means that an exemption or `enforcement: Warn` let the host back in. Create the eviction again.
	EvictionWrittenBack EvictionState = "WrittenBack"
	// EvictionNeedsAdministrator means that the plugin cannot take the host out. The message says why, and it is tried again each hour.
	EvictionNeedsAdministrator EvictionState = "NeedsAdministrator"
)

// EvictionProgress is what both sides are told of an eviction.
type EvictionProgress struct {
	// host is a name or a wildcard.
	Host string `json:"host"`
	// paths are the first few that are taken back.
	// +optional
	// +listType=atomic
	Paths []string `json:"paths,omitempty"`
	// group is the API group of the intruder.
	// +optional
	Group string `json:"group,omitempty"`
	// kind is the kind of the intruder.
	Kind string `json:"kind"`
	// state is Waiting, Paused, Evicted, HeldByFinalizer, WrittenBack or NeedsAdministrator.
	State EvictionState `json:"state"`
	// deadline is when it is, or was, due.
	// +optional
	Deadline *metav1.Time `json:"deadline,omitempty"`
	// evictedAt is when the object was changed or deleted.
	// +optional
	EvictedAt *metav1.Time `json:"evictedAt,omitempty"`
	// message says what was done, or why nothing was.
	// +optional
	Message string `json:"message,omitempty"`
}

// DomainEvictionList is a list of DomainEviction.
// +kubebuilder:object:root=true
type DomainEvictionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []DomainEviction `json:"items"`
}
