package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/hosts"
)

// Violation is a use that a namespace may not make.
type Violation struct {
	Reason Reason
	Use    hosts.Use

	// Policy is the policy in the way, and Holder the namespace that holds the
	// name. Message prints them if set, so clear them for a reader who may not know.
	Policy Ref
	Holder string

	// FreesIn is set for a name that is held but unused.
	FreesIn time.Duration
	// Limit is the limit that was passed.
	Limit int
	// Detail is a further clause, already safe to print.
	Detail string
	// Remedy, if set, replaces that of the use's place, and is safe to print too.
	Remedy string
	// Contact is that of the policy in the way, as it was written. Anyone may see it.
	Contact string
	// Proof, if set, is the record by which the namespace could come to own the host.
	Proof *v1alpha1.ProofRecord
	// Said, if set, is the whole message, as a server gave it.
	Said   string
	byPool bool
}

// IsBy reports whether the violation comes of one of some LaterRules, and could be adopted.
func (v Violation) IsBy(rules []hosts.Rule) bool {
	return v.Adoptable() && (slices.Contains(rules, hosts.Rule(v.Reason)) || slices.Contains(rules, v.Use.Rule()))
}

// Permissible reports whether a permit could end the violation.
func (v Violation) Permissible() bool {
	return !v.Reason.IsLimit() && v.Reason != ReasonObjectUnreadable && v.Use.Place().Noun != grantNoun && v.Use.Place().Noun != evictionNoun
}

// Adoptable reports whether an adopted permit could, which never stands against the policy that
// governs a host.
func (v Violation) Adoptable() bool {
	switch v.Reason {
	case ReasonHostUnlisted, ReasonHostClaimed, ReasonWildcardUnlisted, ReasonWildcardOverlaps, ReasonPathAdopted, ReasonServiceNotOwned, ReasonWildcardCoversClaim:
		return v.Permissible() && !v.byPool
	default:
		return v.Permissible() && !v.Use.IsHost()
	}
}

const grantNoun, evictionNoun = "DomainGrant", "DomainEviction"

// String is the field, the reason and the message, on one line.
func (v Violation) String() string {
	return fmt.Sprintf("%s: %s: %s", v.Use.Field(), v.Reason, v.Message())
}

// Message gives the value, what is wrong with it, and what to do, on one line.
func (v Violation) Message() string {
	if v.Said != "" {
		return v.Said
	}
	problem, remedy := v.explain()
	var message strings.Builder
	if v.Use.Value != "" {
		message.WriteString(hosts.Quote(v.Use.Value) + " ")
	}
	message.WriteString(problem)
	if v.Policy.Name != "" {
		message.WriteString(" (" + v.Policy.String() + ")")
	}
	if v.Detail != "" {
		message.WriteString(", and " + v.Detail)
	}
	message.WriteString("; " + remedy)
	switch at := v.Use.Place(); {
	case v.Reason.IsLimit():
	case at.AtEdge && v.Use.PassesAtEdge():
		message.WriteString("; a namespace that runs a shared Gateway needs the Edge privilege instead")
	case at.Escape != "":
		message.WriteString("; " + at.Escape)
	}
	if v.Proof != nil {
		message.WriteString("; if the domain is yours, publish the DNS record " + DescribeRecord(v.Proof) + " and create a DomainProof")
	}
	if v.Contact != "" {
		message.WriteString("; the contact is " + strconv.Quote(v.Contact))
	}
	return message.String()
}

func (v Violation) explain() (problem, remedy string) {
	const ask = "ask a cluster administrator "
	at := v.Use.Place()
	borrow := " ask its owner for a DomainGrant,"
	if at.Noun == grantNoun { // What is lent cannot be lent on.
		borrow = ""
	}
	if at.Problem != "" && !v.Reason.IsLimit() {
		return at.Problem, cmp.Or(v.Remedy, at.Remedy)
	}
	switch v.Reason {
	case ReasonHostNotOwned:
		return "is reserved, and this namespace is not among its owners", "use a host of your own," + borrow + " or " + ask + "for a DomainPolicy that gives this one to the namespace"
	case ReasonHostUnlisted:
		return "is not listed in any DomainPolicy", ask + "for one that gives it to this namespace"
	case ReasonHostClaimed:
		return v.explainClaim(), "choose another host," + borrow + " or " + ask + "to hand it over with a DomainPolicy"
	case ReasonHostNotVerified:
		return "was not verified for this namespace", "register the domain with the cluster's provider first"
	case ReasonWildcardNotOwned:
		return "covers reserved names, and this namespace is not among their owners", "list your own hosts one by one"
	case ReasonWildcardUnlisted:
		return "is a wildcard that no DomainPolicy covers", "list the hosts one by one, or " + ask + "for this pattern, which gives the namespace every name below it"
	case ReasonWildcardForbidden:
		return "is a wildcard, which its policy forbids", "list the hosts one by one"
	case ReasonWildcardOverlaps:
		mode := "Overlapping if the namespace may have their traffic"
		if v.Use.InTLS() {
			mode = "TLSOnly, or " + mode
		}
		return "covers names that other namespaces own or may claim", "list the hosts one by one, or " + ask + "for wildcards: " + mode
	case ReasonCatchAllForbidden:
		remedy = at.Remedy + ", or " + ask + "for the CatchAll privilege"
		if v.Use.Kind == hosts.OwnCatchAll {
			remedy += ", or for OwnGateway if each Gateway has an address of its own"
		}
		return at.CatchAll + ", this can receive requests for any host", remedy
	case ReasonDefaultBackendForbidden:
		return "some controllers send other hosts' requests to a default backend", `use a "/" path on your own host, or ` + ask + "for the DefaultBackend privilege"
	case ReasonRawConfigForbidden:
		if at.Shared {
			return "configures the shared proxy for every host", "leave that to the platform, or " + ask + "for the RawConfig privilege"
		} else if at.Pasted {
			return "can break out of its rule in some proxies, so it could reach any host",
				`leave out spaces, quotes and control characters and put each "|" in plain parentheses, or ` + ask + "for the RawConfig privilege"
		}
		return "is not a plain list of hostnames, so it could reach any host", "remove this snippet or pattern, or " + ask + "for the RawConfig privilege"
	case ReasonTooManyNames:
		return fmt.Sprintf("is past the limit of %d distinct names in one %s", v.Limit, at.Noun), "split the " + at.Noun
	case ReasonTooManyUses:
		return fmt.Sprintf("is past the limit of %d rules and hosts in one %s, repeats included", v.Limit, at.Noun), "split the " + at.Noun
	case ReasonTooManyNewClaims:
		return fmt.Sprintf("is past the limit of %d first-come names added by one request", v.Limit), "add the names in several updates"
	case ReasonClaimQuotaExceeded:
		return fmt.Sprintf("is past the limit of %d first-come names in one namespace", v.Limit), "stop using some, or " + ask + "for a DomainPolicy that gives them"
	case ReasonPathNotOwned:
		return "is shared by path, and this namespace has only some of it", "keep to plain prefixes of your own, or ask the path's owner for a DomainGrant"
	case ReasonPathAdopted:
		return "is shared, and this could take requests that go to another namespace", "keep to plain paths whose requests are yours, or " + ask + "to give the host an owner with a DomainPolicy"
	case ReasonEntranceForbidden:
		problem = "is this namespace's"
		if !v.Use.IsHost() {
			problem = "needs a privilege that this namespace has"
		}
		return problem + " only through certain entrances", "name only the classes, Gateways and ALB groups that your DomainPolicy lists"
	case ReasonTooManyGrants:
		return fmt.Sprintf("is past the limit of %d DomainGrants in one namespace", v.Limit), "delete some, or lend several hosts in one"
	case ReasonTooManyEvictions:
		return fmt.Sprintf("is past the limit of %d DomainEvictions in one namespace", v.Limit), "delete some, or list several hosts in one"
	case ReasonTooManyProofs:
		return fmt.Sprintf("is past the limit of %d DomainProofs in one namespace", v.Limit), "delete some, or prove a domain above several"
	case ReasonNamespaceTooLarge:
		return "the hosts, paths and snippets of this namespace's objects are past what a server keeps for one namespace", "delete some, or " + ask + "to raise namespaceBudget"
	case ReasonServiceNotOwned:
		if v.Use.InTLS() {
			return "is a Service name of another namespace", "use an Issuer of your own, or ask that namespace for a DomainGrant"
		}
		return "is a Service name of another namespace", "use a host of your own, or ask that namespace for a DomainGrant"
	case ReasonWildcardCoversClaim:
		return "covers a name that " + v.explainClaim(), "list the hosts one by one"
	case ReasonObjectUnreadable:
		return "cannot be read as part of this " + at.Noun + ", so its hosts are unknown", at.Remedy
	default:
		return "is not allowed", ask + "why"
	}
}

func (v Violation) explainClaim() string {
	holder := "another namespace"
	if v.Holder != "" {
		holder = "namespace " + strconv.Quote(v.Holder)
	}
	if v.FreesIn == 0 {
		return "is held by " + holder
	}
	const day = 24 * time.Hour
	wait := strings.TrimSuffix(max(v.FreesIn.Round(time.Minute), time.Minute).String(), "0s")
	if v.FreesIn >= 2*day {
		wait = fmt.Sprintf("%d days", v.FreesIn.Round(day)/day)
	}
	return fmt.Sprintf("is held by %s but unused, and frees in about %s", holder, wait)
}
