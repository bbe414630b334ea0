package suggest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/policyfile"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/text"
)

// policies returns what has been remedied so far as DomainPolicies. The namespaces in edges also
// get the Edge privilege.
func (g *suggester) policies(edges sets.Set[string]) (all []v1alpha1.DomainPolicy) {
	for _, host := range slices.Sorted(maps.Keys(g.contested)) {
		all = append(all, g.contestedPolicies(host)...)
	}
	for _, need := range slices.SortedFunc(maps.Keys(g.wildcards), wildcardNeed.compare) {
		all = append(all, g.wildcardPolicies(need)...)
	}
	for _, namespace := range sets.List(sets.KeySet(g.privileges).Union(edges)) {
		all = append(all, g.privilegePolicies(namespace, edges.Has(namespace))...)
	}
	for _, namespace := range slices.Sorted(maps.Keys(g.parked)) {
		spec := v1alpha1.DomainPolicySpec{Hosts: sets.List(g.parked[namespace]), Namespaces: []string{namespace}}
		review := fmt.Sprintf("The shared Gateway in %s has these hosts, and no route names them. Move each to the namespace that it is meant for.", namespace)
		all = append(all, suggestion("unrouted", namespace, spec, review)...)
	}
	for _, namespace := range slices.Sorted(maps.Keys(g.own)) {
		spec := v1alpha1.DomainPolicySpec{Hosts: sets.List(g.own[namespace]), Namespaces: []string{namespace}}
		all = append(all, suggestion("namespace", namespace, spec, "")...)
	}
	return all
}

func suggestion(family, subject string, spec v1alpha1.DomainPolicySpec, review string) []v1alpha1.DomainPolicy {
	return policyfile.New(prefix+family, subject, spec, review)
}

// contestedPolicies shares a host among its users, by path if they keep to separate ones.
func (g *suggester) contestedPolicies(host string) (all []v1alpha1.DomainPolicy) {
	namespaces := sets.List(g.contested[host])
	review := g.describeUse(host, namespaces)
	if holder := g.snapshot.ClaimOf(host); holder != "" {
		review += ", and is claimed by " + text.Line(holder)
	}
	if g.unverified(host) {
		review += ", though the verifier has not said yes"
	}
	divided := g.divide(host, namespaces)
	if divided == nil {
		spec := v1alpha1.DomainPolicySpec{Hosts: []string{host}, Namespaces: namespaces}
		return suggestion("contested", host, spec, review+". Remove each namespace that should not have it.")
	}
	for _, namespace := range namespaces {
		spec := v1alpha1.DomainPolicySpec{Hosts: []string{host}, Namespaces: []string{namespace}, Paths: divided[namespace]}
		all = append(all, suggestion("paths", namespace+"."+host, spec, review+", on separate paths. Remove this policy if "+namespace+" should not have these.")...)
	}
	return all
}

func (g *suggester) wildcardPolicies(need wildcardNeed) []v1alpha1.DomainPolicy {
	namespaces := sets.List(g.wildcards[need])
	spec := v1alpha1.DomainPolicySpec{Hosts: []string{need.pattern}, Namespaces: namespaces, Wildcards: need.mode}
	review := g.describeUse(need.pattern, namespaces) + ". As owners of this pattern, they can take every name below it that no narrower pattern lists, " +
		"even one that others serve. Add no tenant here: give it a narrower pattern of its own."
	return suggestion(strings.ToLower(string(need.mode)), strings.TrimPrefix(need.pattern, "*."), spec, review)
}

func (g *suggester) privilegePolicies(namespace string, isEdge bool) []v1alpha1.DomainPolicy {
	spec, privileges := v1alpha1.DomainPolicySpec{Namespaces: []string{namespace}}, g.privileges[namespace].Clone()
	review := fmt.Sprintf("With these privileges, %s can reach any host's traffic. Keep them only if you trust it.", namespace)
	if privileges.Has(v1alpha1.PrivilegeCatchAll) {
		privileges.Delete(v1alpha1.PrivilegeOwnGateway)
	}
	if privileges.Has(v1alpha1.PrivilegeOwnGateway) {
		review += " OwnGateway is harmless only if each Gateway has an address of its own."
	}
	if isEdge {
		privileges.Insert(v1alpha1.PrivilegeEdge)
		review += " Edge is for the platform's shared Gateway, and any namespace can write one."
		if names := g.fronted[namespace]; names.Len() > 0 {
			review += fmt.Sprintf(" This one names hosts of other namespaces: %s.", text.Some(sets.List(names)))
		}
	} else {
		spec.Through = entrancesOf(g.privileged[namespace])
	}
	if spec.Through != nil {
		review += " They count only through the entrances that it uses for them today."
	}
	spec.Privileges = sets.List(privileges)
	return suggestion("privileges", namespace, spec, review)
}

func (g *suggester) describeUse(host string, namespaces []string) string {
	use := fmt.Sprintf("%s is used by %s", host, text.Some(namespaces))
	if found, isSquat := g.squats[host]; isSquat {
		return use + fmt.Sprintf(", within %s, which seems to belong to %s", found.domain, found.owner)
	}
	if ref, ok := g.overrides[host]; ok {
		use += fmt.Sprintf(", against %s", ref)
	}
	return use
}
