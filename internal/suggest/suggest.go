// Package suggest finds a small set of DomainPolicies under which existing Ingresses
// pass, whatever unlistedHosts is.
package suggest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/policyfile"
	"github.com/ingressdomain/admission/internal/quote"
	"github.com/ingressdomain/admission/internal/snapshot"
	"github.com/ingressdomain/admission/plugin/ingressdomain/claims"
	"github.com/ingressdomain/admission/plugin/ingressdomain/hosts"
	"github.com/ingressdomain/admission/plugin/ingressdomain/policy"
)

// prefix begins the name of every suggestion. Stored policies with it are suggested
// anew rather than built upon, since applying the result overwrites them.
const prefix = "suggested."

type wildcardGrant struct {
	pattern string
	mode    v1alpha1.WildcardMode
}

// suggester collects grants. They only grow, so the search for them ends.
type suggester struct {
	snapshot *snapshot.Snapshot
	// written are the cluster's policies, other than earlier suggestions.
	written []v1alpha1.DomainPolicy
	domains *domains
	// intents show whom the cluster's policies mean a host for, counting those that
	// are not built upon: earlier suggestions, and rehearsals.
	intents []policy.View

	own        grants[string, string] // Patterns by namespace.
	contested  grants[string, string] // Namespaces by host.
	wildcards  grants[wildcardGrant, string]
	privileges grants[string, v1alpha1.Privilege]
	// overrides has, for a name or wildcard, the policy that gives it to others.
	overrides map[string]policy.Ref
}

type grants[K comparable, V cmp.Ordered] map[K]sets.Set[V]

// add reports whether anything was new.
func (g grants[K, V]) add(key K, values ...V) bool {
	if g[key] == nil {
		g[key] = sets.New[V]()
	}
	before := g[key].Len()
	return g[key].Insert(values...).Len() > before
}

// Policies returns the suggestions in a stable order, those to review first, and the
// Ingresses that no added policy can make pass.
func Policies(s *snapshot.Snapshot, ingresses []*claims.Ingress) ([]v1alpha1.DomainPolicy, []snapshot.Result) {
	g := &suggester{
		snapshot: s,
		own:      grants[string, string]{}, contested: grants[string, string]{},
		wildcards: grants[wildcardGrant, string]{}, privileges: grants[string, v1alpha1.Privilege]{},
		overrides: map[string]policy.Ref{},
	}
	g.survey(ingresses)

	// One grant can take a name from under another pattern, so judge until all is still.
	for {
		suggested := g.policies()
		view := policy.NewIndex(policy.UnlistedDeny, slices.Concat(g.written, suggested)).Enforced()
		var failing []snapshot.Result
		progress := false
		for _, ing := range ingresses {
			violations := g.violations(view, ing)
			for _, violation := range violations {
				progress = g.remedy(ing.Namespace, violation) || progress
			}
			if len(violations) > 0 {
				failing = append(failing, snapshot.Result{NamespacedName: ing.NamespacedName, Violations: violations})
			}
		}
		if !progress {
			return suggested, failing
		}
	}
}

// survey notes what is already somebody's, by use, policy or claim.
func (g *suggester) survey(ingresses []*claims.Ingress) {
	g.domains = newDomains(snapshot.Users(ingresses))
	for host, namespace := range g.snapshot.Claims {
		g.domains.reserve(host, namespace)
	}
	for ref, p := range g.snapshot.Policies {
		var owners []string
		if !ref.Configured && strings.HasPrefix(ref.Name, prefix) {
			owners = p.Spec.Namespaces
		} else {
			g.written = append(g.written, *p)
		}
		for _, pattern := range p.Spec.Hosts {
			g.domains.reserve(pattern, owners...)
		}
	}
	g.intents = []policy.View{policy.NewIndex(policy.UnlistedDeny, g.written).Rehearsal(), g.snapshot.Index.Enforced()}
}

// objection returns the policy that means a host for others, if there is one.
func (g *suggester) objection(namespace string, use hosts.Use) (policy.Ref, bool) {
	for _, view := range g.intents {
		for _, v := range view.Judge(g.snapshot.Namespace(namespace), []hosts.Use{use}).Violations {
			if v.Reason == policy.ReasonHostNotOwned || v.Reason == policy.ReasonWildcardNotOwned {
				return policy.Ref{Name: v.Policy.Name}, true
			}
		}
	}
	return policy.Ref{}, false
}

func (g *suggester) violations(view policy.View, ing *claims.Ingress) []policy.Violation {
	if g.snapshot.Config.Exempts(ing.Namespace) {
		return nil
	}
	verdict := view.Judge(g.snapshot.Namespace(ing.Namespace), ing.Uses)
	standings := g.snapshot.Standings(view)
	for _, use := range verdict.FirstCome {
		rivals := append(slices.Clone(g.domains.users[use.Value]), cmp.Or(g.snapshot.Claims[use.Value], ing.Namespace))
		if slices.ContainsFunc(rivals, func(rival string) bool {
			return rival != ing.Namespace && standings(rival, use.Value) != policy.Excluded
		}) {
			verdict.Violations = append(verdict.Violations, policy.Violation{Reason: policy.ReasonHostClaimed, Use: use})
		}
	}
	return verdict.Violations
}

// remedy adds the grant that a violation calls for, and reports whether it is new.
func (g *suggester) remedy(namespace string, v policy.Violation) bool {
	host := v.Use.Value
	switch {
	case v.Reason == policy.ReasonTooManyNames || v.Reason == policy.ReasonTooManyUses:
		return false
	case v.Use.Kind == hosts.CatchAll:
		return g.privileges.add(namespace, v1alpha1.PrivilegeCatchAll)
	case v.Use.Kind == hosts.DefaultBackend:
		return g.privileges.add(namespace, v1alpha1.PrivilegeDefaultBackend)
	case v.Use.Kind == hosts.RawConfig:
		return g.privileges.add(namespace, v1alpha1.PrivilegeRawConfig)
	}

	// A name that another namespace has claimed is contested even if it is unused.
	holder := cmp.Or(g.snapshot.Claims[host], namespace)
	against, objected := g.objection(namespace, v.Use)
	if (v.Reason == policy.ReasonHostUnlisted || v.Reason == policy.ReasonWildcardUnlisted) && holder == namespace && !objected {
		if pattern, folds := g.domains.fold(host); folds {
			return g.own.add(namespace, pattern)
		}
		if v.Use.Kind == hosts.Name && len(g.domains.users[host]) == 1 {
			return g.own.add(namespace, host)
		}
	}
	if objected {
		g.overrides[host] = against
	}
	if v.Use.Kind == hosts.Name {
		return g.contested.add(host, g.domains.users[host]...)
	}
	if v.Use.InTLS() {
		return g.wildcards.add(wildcardGrant{host, v1alpha1.WildcardsTLSOnly}, namespace)
	}
	return g.wildcards.add(wildcardGrant{host, v1alpha1.WildcardsOverlapping}, namespace)
}

func (g *suggester) policies() []v1alpha1.DomainPolicy {
	var all []v1alpha1.DomainPolicy
	add := func(family, subject string, spec v1alpha1.DomainPolicySpec, review string) {
		all = append(all, policyfile.New(prefix+family, subject, spec, review)...)
	}
	for _, host := range slices.Sorted(maps.Keys(g.contested)) {
		namespaces := sets.List(g.contested[host])
		review := g.describeUse(host, namespaces)
		if holder := g.snapshot.Claims[host]; holder != "" {
			review += ", and is claimed by " + quote.Line(holder)
		}
		add("contested", host, v1alpha1.DomainPolicySpec{Hosts: []string{host}, Namespaces: namespaces}, review+". Remove each namespace that should not have it.")
	}
	for _, grant := range slices.SortedFunc(maps.Keys(g.wildcards), func(a, b wildcardGrant) int {
		return cmp.Or(cmp.Compare(a.pattern, b.pattern), cmp.Compare(a.mode, b.mode))
	}) {
		namespaces := sets.List(g.wildcards[grant])
		add(strings.ToLower(string(grant.mode)), strings.TrimPrefix(grant.pattern, "*."),
			v1alpha1.DomainPolicySpec{Hosts: []string{grant.pattern}, Namespaces: namespaces, Wildcards: grant.mode},
			g.describeUse(grant.pattern, namespaces)+". As owners of this pattern, they can take every name below it that no narrower pattern lists, even one that others serve.")
	}
	for _, namespace := range slices.Sorted(maps.Keys(g.privileges)) {
		add("privileges", namespace, v1alpha1.DomainPolicySpec{Namespaces: []string{namespace}, Privileges: sets.List(g.privileges[namespace])},
			fmt.Sprintf("With these privileges, %s can reach any host's traffic. Keep them only if you trust it.", namespace))
	}
	for _, namespace := range slices.Sorted(maps.Keys(g.own)) {
		add("namespace", namespace, v1alpha1.DomainPolicySpec{Hosts: sets.List(g.own[namespace]), Namespaces: []string{namespace}}, "")
	}
	return all
}

func (g *suggester) describeUse(host string, namespaces []string) string {
	text := fmt.Sprintf("%s is used by %s", host, quote.Some(namespaces))
	if ref, ok := g.overrides[host]; ok {
		text += fmt.Sprintf(", against %s", ref)
	}
	return text
}
