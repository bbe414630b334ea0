package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// DomainPolicy gives hostnames to namespaces. The most specific pattern
// among all policies governs a name, and only its owners may use that name,
// whichever kind of object names it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=ingressdomain
// +kubebuilder:subresource:status
// +kubebuilder:metadata:annotations="ingressdomain.dev/revision=4"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Mode",type=string,JSONPath=`.spec.enforcement`
// +kubebuilder:printcolumn:name="Owners",type=string,JSONPath=`.status.owners`
// +kubebuilder:printcolumn:name="Listed",type=integer,JSONPath=`.status.hosts`
// +kubebuilder:printcolumn:name="Used",type=integer,JSONPath=`.status.namesInUse`
// +kubebuilder:printcolumn:name="Violations",type=integer,JSONPath=`.status.violations`
// +kubebuilder:printcolumn:name="Hosts",type=string,JSONPath=`.spec.hosts`,priority=1
// +kubebuilder:printcolumn:name="Namespaces",type=string,JSONPath=`.spec.namespaces`,priority=1
// +kubebuilder:printcolumn:name="Selector",type=string,JSONPath=`.spec.namespaceSelector`,priority=1
// +kubebuilder:printcolumn:name="Adopted",type=boolean,JSONPath=`.spec.adopted`,priority=1
// +kubebuilder:printcolumn:name="Sharing",type=string,JSONPath=`.spec.sharing`,priority=1
// +kubebuilder:printcolumn:name="Wildcards",type=string,JSONPath=`.spec.wildcards`,priority=1
// +kubebuilder:printcolumn:name="Privileges",type=string,JSONPath=`.spec.privileges`,priority=1
// +kubebuilder:printcolumn:name="Paths",type=string,JSONPath=`.spec.paths`,priority=1
// +kubebuilder:printcolumn:name="Through",type=string,JSONPath=`.spec.through`,priority=1
// +kubebuilder:printcolumn:name="Default Host",type=string,JSONPath=`.spec.defaultHost`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type DomainPolicy struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec names the hosts, their owners, and what else the owners may do.
	// +required
	Spec DomainPolicySpec `json:"spec"`

	// status says whether it is in force, and how it is used.
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status Status `json:"status,omitzero"`
}

// DomainPolicySpec names the hosts, their owners, and what else the owners
// may do.
//
// +kubebuilder:validation:XValidation:rule="!has(self.paths) || size(self.paths) == 0 || (!has(self.sharing) || self.sharing != 'FirstCome') && (!has(self.hosts) || !self.hosts.exists(h, h.startsWith('*-')))",message="cannot be combined with FirstCome or a flat pattern",fieldPath=".paths"
// +kubebuilder:validation:XValidation:rule="!has(self.hold) || has(self.sharing) && self.sharing == 'FirstCome' || has(self.hosts) && self.hosts.exists(h, h.startsWith('*-'))",message="needs FirstCome or a flat pattern",fieldPath=".hold"
type DomainPolicySpec struct {
	// hosts are the patterns that this policy reserves for its owners. A pattern
	// is a lower-case name ("shop.example.com"), or "*." and a name, which
	// covers every name below it at any depth but not the name itself. One whole
	// label may be "{namespace}": it matches any label, and gives the name only
	// to the owner called that. Where patterns overlap, labels are compared from
	// the right, and a literal beats "{namespace}", which beats "*". A first
	// label of "*-{namespace}" ranks as "{namespace}", gives a label such as
	// "web-shop" to the owner whose name ends it, and is always first-come.
	//
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=1000
	// +kubebuilder:validation:items:MaxLength=253
	// +kubebuilder:validation:items:XValidation:rule=`self.matches(r'^((\*\.)?([a-z0-9]([-a-z0-9]*[a-z0-9])?\.)*([a-z0-9]([-a-z0-9]*[a-z0-9])?|\{namespace\})|\*-\{namespace\})(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')`,message="must be a lower-case hostname, optionally after '*.', with no scheme, port, path or final dot; one whole label may be '{namespace}', or else the first '*-{namespace}'"
	Hosts []string `json:"hosts,omitempty"`

	// namespaces are owners, by name. With neither namespaces nor
	// namespaceSelector, the hosts are reserved for nobody.
	//
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=1000
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:XValidation:rule=`self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')`,message="must be the name of a namespace: lower-case letters, digits and hyphens"
	Namespaces []string `json:"namespaces,omitempty"`

	// namespaceSelector adds the namespaces whose labels it matches to the
	// owners. The empty selector, {}, matches every namespace. Select only on
	// labels that tenants cannot set.
	//
	// +optional
	NamespaceSelector *NamespaceSelector `json:"namespaceSelector,omitempty"`

	// sharing says how the owners divide the hosts. Shared: any owner may use
	// any name. FirstCome: each name goes to the first owner that uses it.
	//
	// +optional
	// +kubebuilder:default=Shared
	Sharing Sharing `json:"sharing,omitempty"`

	// wildcards says when an owner of a "*." pattern may use a wildcard host.
	// Exclusive: if every name below the wildcard is the namespace's, and none
	// is first-come. TLSOnly: as Exclusive, and also in an Ingress's spec.tls
	// or a certificate. Overlapping: always. Forbidden: never.
	//
	// +optional
	// +kubebuilder:default=Exclusive
	Wildcards WildcardMode `json:"wildcards,omitempty"`

	// privileges let the owners use features that can reach any host's traffic.
	// CatchAll: a rule or route with no host, any defaultBackend, and a listener
	// that takes a whole port. DefaultBackend: a defaultBackend beside rules.
	// RawConfig: snippet annotations, and regular expressions or globs in host
	// annotations. Edge: listeners, certificates, DNS names and ACME solver routes
	// for any name, which then hold no name. OwnGateway: TCP listeners, and routes
	// with no hostnames, on the namespace's own Gateways.
	//
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=5
	Privileges []Privilege `json:"privileges,omitempty"`

	// permits allow the owners single uses. A permit reserves nothing, takes no
	// claim and holds no name.
	//
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=1000
	Permits []Permit `json:"permits,omitempty"`

	// adopted is set on the policies that the plugin writes for what already ran
	// when it was switched on. Their permits never stand against the policy that
	// governs a host, and the holder of a first-come host cannot take their paths.
	//
	// +optional
	Adopted bool `json:"adopted,omitempty"`

	// proof is set on the policies that the plugin writes for proved domains. They
	// govern only the names that no other policy does.
	//
	// +optional
	Proof *ProvedBy `json:"proof,omitempty"`

	// hold is how long an unused name of this pool stays with its namespace, as in
	// "10m", if that is shorter than the configuration says. It is at least "1m".
	//
	// +optional
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule=`self.matches(r'^([0-9]{1,6}(h|m|s))+$') && duration(self) >= duration('1m')`,message="must be at least a minute, in hours, minutes and seconds, such as 10m, or 168h for 7 days"
	Hold string `json:"hold,omitempty"`

	// defaultHost is filled into the owners' Ingress rules that have no host,
	// and is then judged like any host. "{name}" stands for the name of the
	// Ingress and "{namespace}" for its namespace, as in
	// "{name}.{namespace}.apps.example.com".
	//
	// +optional
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule=`self.matches(r'^(([a-z0-9]|\{name\}|\{namespace\})((-*|\.)([a-z0-9]|\{name\}|\{namespace\}))*)?$')`,message="must be a lower-case hostname, which may contain '{name}' and '{namespace}'"
	DefaultHost string `json:"defaultHost,omitempty"`

	// enforcement is Deny for a policy that is in force, or Warn for a
	// rehearsal. A rehearsal gives nothing and refuses nothing: what it would
	// refuse becomes a warning.
	//
	// +optional
	// +kubebuilder:default=Deny
	Enforcement Enforcement `json:"enforcement,omitempty"`

	// paths gives the owners only these prefixes of the hosts. None means "/".
	// Among the policies of one pattern, the longest prefix governs a path.
	// Whatever can reach past a plain prefix, such as a regular expression, a
	// priority or a DNS record, needs "/".
	//
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=100
	Paths []PathPrefix `json:"paths,omitempty"`

	// through makes the hosts, privileges and permits count only for an object all of
	// whose entrances are listed. One that states none does not match.
	// Certificates and DNS names are not affected, and the hosts stay reserved
	// against others everywhere.
	//
	// +optional
	Through *Entrances `json:"through,omitempty"`

	// contact is shown to whoever is refused the hosts.
	//
	// +optional
	// +kubebuilder:validation:MaxLength=200
	Contact string `json:"contact,omitempty"`
}

// Sharing says how the owners of a pattern divide its names.
// +kubebuilder:validation:Enum=Shared;FirstCome
type Sharing string

// The values of Sharing.
const (
	SharingShared    Sharing = "Shared"
	SharingFirstCome Sharing = "FirstCome"
)

// WildcardMode says when an owner may use a wildcard host.
// +kubebuilder:validation:Enum=Exclusive;TLSOnly;Overlapping;Forbidden
type WildcardMode string

// The values of WildcardMode.
const (
	WildcardsExclusive   WildcardMode = "Exclusive"
	WildcardsTLSOnly     WildcardMode = "TLSOnly"
	WildcardsOverlapping WildcardMode = "Overlapping"
	WildcardsForbidden   WildcardMode = "Forbidden"
)

// Privilege is a feature that is not confined to named hosts.
// +kubebuilder:validation:Enum=CatchAll;DefaultBackend;RawConfig;Edge;OwnGateway
type Privilege string

// The values of Privilege.
const (
	PrivilegeCatchAll       Privilege = "CatchAll"
	PrivilegeDefaultBackend Privilege = "DefaultBackend"
	PrivilegeRawConfig      Privilege = "RawConfig"
	PrivilegeEdge           Privilege = "Edge"
	PrivilegeOwnGateway     Privilege = "OwnGateway"
)

// Enforcement says whether a violation is refused or only reported.
// +kubebuilder:validation:Enum=Deny;Warn
type Enforcement string

// The values of Enforcement.
const (
	EnforcementDeny Enforcement = "Deny"
	EnforcementWarn Enforcement = "Warn"
)

// DomainPolicyList is a list of DomainPolicy.
// +kubebuilder:object:root=true
type DomainPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []DomainPolicy `json:"items"`
}
