// Package v1alpha1 holds the kinds of the ingressdomain.dev API group. A DomainPolicy
// says who owns a hostname, a HostClaim records who took a first-come one, and a
// DomainGrant lends one. A DomainExemption suspends refusals for a time, and a
// DomainReport tells a namespace where it stands. The DomainAdoption records which
// kinds have been adopted.
//
// +kubebuilder:object:generate=true
// +groupName=ingressdomain.dev
package v1alpha1
