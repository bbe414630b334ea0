package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ReportName is the name of every DomainReport.
const ReportName = "hosts"

// DomainReport tells a namespace which names it may use, and which of its objects
// are in violation. The plugin writes it wherever there is something to tell. It
// names no other tenant, and no verdict depends on it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Namespaced,categories=ingressdomain
// +kubebuilder:metadata:annotations="ingressdomain.dev/revision=2"
// +kubebuilder:validation:XValidation:rule="self.metadata.name == 'hosts'",message="a DomainReport is written by the plugin, and is always named hosts"
// +kubebuilder:printcolumn:name="Patterns",type=integer,JSONPath=`.status.totals.patterns`
// +kubebuilder:printcolumn:name="Grants",type=integer,JSONPath=`.status.totals.grants`
// +kubebuilder:printcolumn:name="Claims",type=integer,JSONPath=`.status.totals.claims`
// +kubebuilder:printcolumn:name="Adopted",type=integer,JSONPath=`.status.totals.adopted`,priority=1
// +kubebuilder:printcolumn:name="Violations",type=integer,JSONPath=`.status.totals.violations`
// +kubebuilder:printcolumn:name="Warnings",type=integer,JSONPath=`.status.totals.warnings`
// +kubebuilder:printcolumn:name="Intruders",type=integer,JSONPath=`.status.totals.intruders`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type DomainReport struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// status is the report.
	// +optional
	Status DomainReportStatus `json:"status,omitzero"`
}

// DomainReportStatus has lists that are cut short where they would be large.
type DomainReportStatus struct {
	// unlistedHosts says who gets a name that no policy lists: FirstCome, Allow
	// (anyone) or Deny (nobody).
	//
	// +optional
	UnlistedHosts string `json:"unlistedHosts,omitempty"`

	// patterns are those that policies and proofs give to this namespace. A more specific
	// pattern of another owner can take names out of one.
	//
	// +optional
	// +listType=atomic
	Patterns []ReportedPattern `json:"patterns,omitempty"`

	// privileges are those that policies give to this namespace.
	//
	// +optional
	// +listType=atomic
	Privileges []ReportedPrivilege `json:"privileges,omitempty"`

	// permits are those that policies give to this namespace.
	//
	// +optional
	// +listType=atomic
	Permits []ReportedPermit `json:"permits,omitempty"`

	// adopted are the uses that pass because they ran before the plugin did, with
	// the contested ones first.
	//
	// +optional
	// +listType=atomic
	Adopted []ReportedUse `json:"adopted,omitempty"`

	// grants are the hosts that other namespaces lend to this one.
	//
	// +optional
	// +listType=atomic
	Grants []ReportedGrant `json:"grants,omitempty"`

	// claims are the first-come names that this namespace holds.
	//
	// +optional
	// +listType=atomic
	Claims []ReportedClaim `json:"claims,omitempty"`

	// exemptions let writes of this namespace through despite violations.
	//
	// +optional
	// +listType=atomic
	Exemptions []ReportedExemption `json:"exemptions,omitempty"`

	// violations are those of the stored objects, with the warnings last.
	//
	// +optional
	// +listType=atomic
	Violations []ReportedViolation `json:"violations,omitempty"`

	// intruders are other namespaces' stored objects that use this one's names in violation.
	//
	// +optional
	// +listType=atomic
	Intruders []ReportedIntruder `json:"intruders,omitempty"`

	// evictions are those of this namespace's objects, from names that others own.
	//
	// +optional
	// +listType=atomic
	Evictions []ReportedEviction `json:"evictions,omitempty"`

	// totals count what the lists would have if none were cut short.
	//
	// +optional
	Totals ReportTotals `json:"totals"`
}

// ReportedPattern is a pattern that the namespace owns.
type ReportedPattern struct {
	// pattern has the name of the namespace in place of "{namespace}".
	Pattern string `json:"pattern"`
	// proved is set if a DomainProof gives it.
	// +optional
	Proved bool `json:"proved,omitempty"`
	// sharing is FirstCome if each name goes to the first owner that uses it.
	Sharing Sharing `json:"sharing"`
	// wildcards says when the namespace may use a wildcard host.
	Wildcards WildcardMode `json:"wildcards"`
	// paths, if there are any, are the only prefixes that the namespace has.
	// +optional
	// +listType=atomic
	Paths []string `json:"paths,omitempty"`
	// through, if set, has the only entrances that count.
	// +optional
	Through *ReportedEntrances `json:"through,omitempty"`
}

// ReportedPrivilege is a privilege that the namespace has.
type ReportedPrivilege struct {
	// privilege is as in a DomainPolicy.
	Privilege Privilege `json:"privilege"`
	// through, if set, has the only entrances that count.
	// +optional
	Through *ReportedEntrances `json:"through,omitempty"`
}

// ReportedPermit is a permit that the namespace has.
type ReportedPermit struct {
	// use is as in a DomainPolicy.
	Use PermitUse `json:"use"`
	// host is as in a DomainPolicy.
	// +optional
	Host string `json:"host,omitempty"`
	// below is as in a DomainPolicy.
	// +optional
	Below string `json:"below,omitempty"`
	// description has all that it allows, on one line.
	Description string `json:"description"`
	// adopted is set if its policy is an adopted one.
	// +optional
	Adopted bool `json:"adopted,omitempty"`
}

// ReportedUse is one use in a stored object.
type ReportedUse struct {
	// group is the API group of the object.
	// +optional
	Group string `json:"group,omitempty"`
	// kind is the kind of the object.
	Kind string `json:"kind"`
	// name is the name of the object.
	Name string `json:"name"`
	// field is where the object has the use.
	Field string `json:"field"`
	// value is the host, or the beginning of whatever else stands there.
	// +optional
	Value string `json:"value,omitempty"`
	// contested is set if another namespace holds the host, or routes it too.
	// +optional
	Contested bool `json:"contested,omitempty"`
}

// ReportedEntrances are the Entrances of a policy. They have no rules here, which
// would be past the API server's budget in a list.
type ReportedEntrances struct {
	// classes are the names of IngressClasses and GatewayClasses.
	// +optional
	// +listType=atomic
	Classes []string `json:"classes,omitempty"`
	// gateways are the parents of routes, each as "namespace/name".
	// +optional
	// +listType=atomic
	Gateways []string `json:"gateways,omitempty"`
	// albGroups are groups of the AWS Load Balancer Controller.
	// +optional
	// +listType=atomic
	ALBGroups []string `json:"albGroups,omitempty"`
	// selectors are those of Istio's Gateways.
	// +optional
	// +listType=atomic
	Selectors []string `json:"selectors,omitempty"`
	// entryPoints are Traefik's.
	// +optional
	// +listType=atomic
	EntryPoints []string `json:"entryPoints,omitempty"`
	// ports are those of listeners and routes.
	// +optional
	// +listType=atomic
	Ports []int32 `json:"ports,omitempty"`
}

// ReportedGrant is a host that is lent to the namespace.
type ReportedGrant struct {
	// host is a name or a wildcard.
	Host string `json:"host"`
	// paths, if there are any, are the only prefixes that are lent.
	// +optional
	// +listType=atomic
	Paths []string `json:"paths,omitempty"`
}

// ReportedClaim is a HostClaim of the namespace.
type ReportedClaim struct {
	// host is the name.
	Host string `json:"host"`
	// since is when the namespace got it, if that is known.
	// +optional
	Since *metav1.Time `json:"since,omitempty"`
}

// ReportedExemption is a DomainExemption that is in force for the namespace.
type ReportedExemption struct {
	// name is that of the DomainExemption.
	Name string `json:"name"`
	// expires is when it ends.
	Expires metav1.Time `json:"expires"`
}

// ReportedViolation is one use in a stored object that is not allowed.
type ReportedViolation struct {
	// group is the API group of the object.
	// +optional
	Group string `json:"group,omitempty"`
	// kind is the kind of the object.
	Kind string `json:"kind"`
	// name is the name of the object.
	Name string `json:"name"`
	// field is where the object has the use.
	Field string `json:"field"`
	// value is the host, or the beginning of whatever else stands there.
	// +optional
	Value string `json:"value,omitempty"`
	// reason is the code that a refusal would have.
	Reason string `json:"reason"`
	// message says what is wrong, and what to do.
	Message string `json:"message"`
	// warning is set if it is not enforced yet, because of the object's kind or
	// because its policy is a rehearsal.
	// +optional
	Warning bool `json:"warning,omitempty"`
}

// ReportedIntruder says what an intruder has, and not whose it is.
type ReportedIntruder struct {
	// host is a name or a wildcard.
	Host string `json:"host"`
	// path is "/" if it takes the whole host, or has no paths.
	Path string `json:"path"`
	// group is the API group of the object.
	// +optional
	Group string `json:"group,omitempty"`
	// kind is the kind of the object.
	Kind string `json:"kind"`
}

// ReportedEviction is the eviction of one of the namespace's objects from one host.
type ReportedEviction struct {
	// name is the name of the object.
	Name string `json:"name"`

	EvictionProgress `json:",inline"`

	// copy names the Secret in which an administrator finds the object as it was.
	// +optional
	Copy string `json:"copy,omitempty"`
}

// ReportTotals are the true lengths of the lists in a report.
type ReportTotals struct {
	// patterns counts the patterns.
	Patterns int32 `json:"patterns"`
	// privileges counts the privileges.
	Privileges int32 `json:"privileges"`
	// permits counts the permits.
	// +optional
	Permits int32 `json:"permits"`
	// adopted counts the adopted uses.
	// +optional
	Adopted int32 `json:"adopted"`
	// grants counts the hosts that are lent.
	Grants int32 `json:"grants"`
	// claims counts the claims.
	Claims int32 `json:"claims"`
	// exemptions counts the exemptions.
	Exemptions int32 `json:"exemptions"`
	// violations counts those that are no warnings.
	Violations int32 `json:"violations"`
	// warnings counts the other violations.
	Warnings int32 `json:"warnings"`
	// intruders counts the intruders' hosts and paths.
	// +optional
	Intruders int32 `json:"intruders"`
	// evictions counts the evictions.
	// +optional
	Evictions int32 `json:"evictions"`
}

// DomainReportList is a list of DomainReport.
// +kubebuilder:object:root=true
type DomainReportList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []DomainReport `json:"items"`
}
