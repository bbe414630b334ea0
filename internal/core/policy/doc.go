// Package policy indexes DomainPolicies, and judges the uses of an object against
// them. It does no I/O. For a first-come name it can only say that the namespace
// may ask; package verdict says who holds it.
package policy
