// Package v1alpha1 holds the two kinds of the ingressdomain.dev API group:
// DomainPolicy, which says who owns a hostname, and HostClaim, which records who
// took a first-come one.
//
// +kubebuilder:object:generate=true
// +groupName=ingressdomain.dev
package v1alpha1
