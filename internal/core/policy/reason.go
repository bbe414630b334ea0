package policy

import "github.com/ingressdomain/admission/internal/core/hosts"

// Reason is the stable code of a violation.
type Reason string

// The reasons. Their comments are in the manual.
const (
	// ReasonHostNotOwned means that a policy or a proof gives the name to others. Ask its owner for a grant, or an
	// administrator for a policy for this host alone.
	ReasonHostNotOwned Reason = "HostNotOwned"
	// ReasonHostUnlisted means that only listed names are allowed. Prove the domain, or ask for a policy.
	ReasonHostUnlisted Reason = "HostUnlisted"
	// ReasonHostClaimed means that another namespace took the name first. Ask it to hand the name over, or wait if the
	// message says that it is unused.
	ReasonHostClaimed Reason = "HostClaimed"
	// ReasonHostNotVerified means that the provider's verifier has no record that the name is yours.
	ReasonHostNotVerified Reason = "HostNotVerified"
	// ReasonPathNotOwned means that the host is shared by path, and this reaches past yours. Keep to plain prefixes of
	// your own.
	ReasonPathNotOwned Reason = "PathNotOwned"
	// ReasonPathAdopted means that another namespace served this path of your host at the install. An administrator can
	// remove its adopted permit.
	ReasonPathAdopted Reason = "PathAdopted"
	// ReasonEntranceForbidden means that your policy is only for other classes or Gateways.
	ReasonEntranceForbidden Reason = "EntranceForbidden"
	// ReasonWildcardNotOwned means that the wildcard lies in others' domain. List your hosts.
	ReasonWildcardNotOwned Reason = "WildcardNotOwned"
	// ReasonWildcardUnlisted means that a wildcard needs a policy or a proof.
	ReasonWildcardUnlisted Reason = "WildcardUnlisted"
	// ReasonWildcardForbidden means that your policy allows no wildcards.
	ReasonWildcardForbidden Reason = "WildcardForbidden"
	// ReasonWildcardOverlaps means that the wildcard covers others' names, or a pool. Narrow it, or ask for another mode
	// of wildcards.
	ReasonWildcardOverlaps Reason = "WildcardOverlaps"
	// ReasonWildcardCoversClaim means that a private certificate's wildcard, or a headless Service's records, would cover
	// a name that another holds.
	ReasonWildcardCoversClaim Reason = "WildcardCoversClaim"
	// ReasonServiceNotOwned means that this is another namespace's Service name. Ask it for a grant, or for a certificate
	// use an Issuer of your own.
	ReasonServiceNotOwned Reason = "ServiceNotOwned"
	// ReasonCatchAllForbidden means that a rule, route or listener with no host would get others' requests. Give it a
	// host.
	ReasonCatchAllForbidden Reason = "CatchAllForbidden"
	// ReasonDefaultBackendForbidden means that some controllers would use this backend for all hosts. Use the path / on
	// your host.
	ReasonDefaultBackendForbidden Reason = "DefaultBackendForbidden"
	// ReasonRawConfigForbidden means that a snippet, an expression among hosts, an unusual path or a CA from a shared
	// issuer could reach any host.
	ReasonRawConfigForbidden Reason = "RawConfigForbidden"
	// ReasonNameCollides means that Traefik would give this the same name as something of another namespace. Rename it.
	ReasonNameCollides Reason = "NameCollides"
	// ReasonObjectUnreadable means that the version is unknown or a field does not fit the kind, so its hosts cannot be
	// told.
	ReasonObjectUnreadable Reason = "ObjectUnreadable"
	// ReasonTooManyNames means that the object has over 5,000 distinct names.
	ReasonTooManyNames Reason = "TooManyNames"
	// ReasonTooManyUses means that the object has over 50,000 uses, with repeats.
	ReasonTooManyUses Reason = "TooManyUses"
	// ReasonTooManyNewClaims means that one request adds over 1,000 first-come names.
	ReasonTooManyNewClaims Reason = "TooManyNewClaims"
	// ReasonClaimQuotaExceeded means that the namespace is past claims.maxPerNamespace.
	ReasonClaimQuotaExceeded Reason = "ClaimQuotaExceeded"
	// ReasonNamespaceTooLarge means that the namespace is past namespaceBudget.
	ReasonNamespaceTooLarge Reason = "NamespaceTooLarge"
	// ReasonTooManyGrants means that the namespace has over 1,000 DomainGrants.
	ReasonTooManyGrants Reason = "TooManyGrants"
	// ReasonTooManyEvictions means that the namespace has over 20 DomainEvictions.
	ReasonTooManyEvictions Reason = "TooManyEvictions"
	// ReasonTooManyProofs means that the namespace has over 1,000 DomainProofs.
	ReasonTooManyProofs Reason = "TooManyProofs"
)

// Reasons returns all of them.
func Reasons() []Reason {
	return []Reason{
		ReasonHostNotOwned, ReasonHostUnlisted, ReasonHostClaimed, ReasonHostNotVerified, ReasonWildcardNotOwned, ReasonWildcardUnlisted,
		ReasonWildcardForbidden, ReasonWildcardOverlaps, ReasonCatchAllForbidden, ReasonDefaultBackendForbidden, ReasonRawConfigForbidden,
		ReasonTooManyNames, ReasonTooManyUses, ReasonTooManyNewClaims, ReasonClaimQuotaExceeded, ReasonPathNotOwned, ReasonPathAdopted,
		ReasonEntranceForbidden, ReasonTooManyGrants, ReasonTooManyEvictions, ReasonTooManyProofs, ReasonNamespaceTooLarge, ReasonServiceNotOwned,
		ReasonWildcardCoversClaim, ReasonNameCollides, ReasonObjectUnreadable,
	}
}

// LaterRules returns all that there are. Two are known by their reason.
func LaterRules() []hosts.Rule {
	return []hosts.Rule{hosts.Rule(ReasonServiceNotOwned), hosts.Rule(ReasonWildcardCoversClaim), hosts.RuleTerminatedTCP, hosts.RuleStreamSNIs, hosts.RuleGardener,
		hosts.RuleTraefik, hosts.RuleOpenListener, hosts.RuleSharedCA}
}

// IsLimit reports whether the reason is the size of an object or of a namespace, which
// no policy or grant can lift.
func (r Reason) IsLimit() bool {
	return r == ReasonTooManyNames || r == ReasonTooManyUses || r == ReasonTooManyGrants || r == ReasonTooManyEvictions || r == ReasonTooManyProofs || r == ReasonNamespaceTooLarge
}
