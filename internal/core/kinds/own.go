package kinds

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// A DomainGrant is judged as if its own namespace routed the hosts and paths that it lends.
// No controller reads its annotations.
var (
	domainGrant = custom("DomainGrant", RoleRoute, &hosts.Place{Noun: "DomainGrant"}, readGrant,
		v1alpha1.GroupName, v1alpha1.DomainGrants.Resource, v1alpha1.DomainGrants.Version)

	grantHost = &hosts.Place{Path: "spec.hosts[]", Noun: "DomainGrant", HasPaths: true}
)

// Grant returns the kind DomainGrant, which like Ingress is always enforced.
func Grant() *Kind { return domainGrant }

func readGrant(s *survey, spec *v1alpha1.DomainGrantSpec) {
	if s.flawed {
		return
	}
	grant, errs := policy.CompileGrant(spec, field.NewPath("spec"))
	if s.isInvalid(errs) {
		return
	}
	role := hosts.RoleRoute
	if spec.HandOver { // It must not keep the names that it gives away.
		role = hosts.RoleMention
	}
	for i, host := range spec.Hosts {
		s.add(grantHost, useOf(role, host), i)
	}
	s.grant, s.scope.Entrances = grant, []hosts.Entrance{{Kind: hosts.EntranceAny}}
	var paths []string
	for _, path := range spec.Paths {
		s.scope.Paths = append(s.scope.Paths, hosts.Path{Value: string(path), Rule: hosts.AllRules})
		paths = append(paths, string(path))
	}

	// Taking something back must work in any outage.
	s.exposeSome("paths", paths)
	for _, namespace := range spec.Namespaces {
		expose(s, "namespace", namespace)
	}
	if spec.NamespaceSelector != nil {
		expose(s, "selector", spec.NamespaceSelector)
	}
}

// A DomainEviction only mentions its hosts, so that it takes and keeps none.
var (
	domainEviction = custom("DomainEviction", RoleMention, &hosts.Place{Noun: "DomainEviction"}, readEviction,
		v1alpha1.GroupName, v1alpha1.DomainEvictions.Resource, v1alpha1.DomainEvictions.Version)

	evictionHost = &hosts.Place{Path: "spec.hosts[]", Noun: "DomainEviction", Problem: "is not this namespace's, so it cannot be taken back",
		Remedy: "list only names that a policy gives to the namespace or that it holds, and only wildcards that a policy gives"}
)

// Eviction returns the kind DomainEviction.
func Eviction() *Kind { return domainEviction }

func readEviction(s *survey, spec *v1alpha1.DomainEvictionSpec) {
	if s.flawed || s.isInvalid(policy.ValidateEviction(spec, field.NewPath("spec"))) {
		return
	}
	for i, host := range spec.Hosts {
		s.add(evictionHost, useOf(hosts.RoleMention, host), i)
	}
}

// A DomainProof only mentions its domain. What it proves comes to a verdict as a policy.
var (
	domainProof = custom("DomainProof", RoleMention, &hosts.Place{Noun: "DomainProof"}, readProof,
		v1alpha1.GroupName, v1alpha1.DomainProofs.Resource, v1alpha1.DomainProofs.Version)

	proofDomain = &hosts.Place{Path: "spec.domain", Noun: "DomainProof"}
)

// Proof returns the kind DomainProof.
func Proof() *Kind { return domainProof }

func readProof(s *survey, spec *v1alpha1.DomainProofSpec) {
	if domain, err := policy.ProvableDomain(spec.Domain); err == nil {
		s.add(proofDomain, useOf(hosts.RoleMention, domain))
	} else if !s.flawed {
		s.unreadable(proofDomain.Path, spec.Domain, err.Error())
	}
}

func (s *survey) isInvalid(errs field.ErrorList) bool {
	for _, err := range errs {
		s.unreadable(err.Field, "", strings.TrimPrefix(err.Type.String()+": "+err.Detail, ": "))
	}
	return len(errs) > 0
}
