// Package policy indexes DomainPolicies, and judges the uses of an Ingress against
// them. It does no I/O. For a first-come name it can only say that the namespace
// may ask; package claims says who holds it.
package policy
