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
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// reserve returns the policies that give each unlisted name in use to the namespace that holds it.
func (g *suggester) reserve(objects []*kinds.Object) (policies []v1alpha1.DomainPolicy) {
	unlisted, evaluator := sets.New[string](), g.evaluator()
	for _, object := range objects {
		for _, v := range evaluator.Audit(object).Violations {
			if (v.Reason == policy.ReasonHostUnlisted || v.Reason == policy.ReasonWildcardUnlisted) && slices.Contains(g.users[v.Use.Value], object.Namespace) {
				unlisted.Insert(v.Use.Value)
			}
		}
	}
	// These are the permits that all would need if nobody held anything, so they show whose each path is.
	served := map[string][]servedPath{}
	for namespace, permits := range evaluator.Permits(objects, everyViolation).Of {
		for _, p := range permits {
			if p.Path != "" && p.Match != v1alpha1.MatchExact {
				served[p.Host] = append(served[p.Host], servedPath{namespace, v1alpha1.PathPrefix("/" + strings.ToLower(strings.Trim(p.Path, "/")))})
			}
		}
	}
	own := map[string][]string{}
	for _, host := range sets.List(unlisted) {
		holder := g.holder(host)
		objector, objected := g.objection(holder, host)
		if strings.HasPrefix(objector.Name, prefix+"shared") {
			objected = false // That is this suggestion, from an earlier run.
		}
		pattern, folds := g.domains.fold(host)
		switch doubtful := len(g.users[host]) > 1 || g.users[host][0] != holder || g.unverified(host) || g.isSquat(host); {
		case objected, hosts.KindOf(host) == hosts.Wildcard && (doubtful || !folds): // It gets a permit.
		case g.isNobodys(host):
			review := markNobodys + fmt.Sprintf("%s seems to be the host of none of %s. This reserves it for nobody, and permits let them go on.", host, text.Some(g.users[host]))
			policies = append(policies, policyfile.New(prefix+"shared", host, v1alpha1.DomainPolicySpec{Hosts: []string{host}}, review)...)
		case doubtful:
			policies = append(policies, g.contested(host, holder, served[host])...)
		case folds && g.routed[host] != nil:
			own[holder] = append(own[holder], pattern)
		default:
			own[holder] = append(own[holder], host)
		}
	}
	for _, namespace := range slices.Sorted(maps.Keys(own)) {
		policies = append(policies, policyfile.New(prefix+"namespace", namespace, v1alpha1.DomainPolicySpec{Hosts: own[namespace], Namespaces: []string{namespace}}, "")...)
	}
	return policies
}

// isNobodys reports whether those who use a name only send its requests on to it. So it is if several have it
// only in certificates, or each under a path with its own name.
func (g *suggester) isNobodys(name string) bool {
	forwarded, apart := g.routed[name] != nil, len(g.users[name]) > 1
	for user := range g.state.Objects.Users(name) {
		scope := user.Scope()
		for _, use := range user.Uses {
			if use.Value != name || use.InTLS() || !use.CanHold() {
				continue
			}
			paths := slices.Concat(scope.PathsOf(use))
			forwarded = forwarded && (scope.Forwards || use.Role == hosts.RoleListener)
			apart = apart && len(paths) > 0 && !slices.ContainsFunc(paths, func(p hosts.Path) bool { return !slices.Contains(strings.Split(p.Value, "/"), user.Namespace) })
		}
	}
	return forwarded || apart
}

type servedPath struct {
	namespace string
	path      v1alpha1.PathPrefix
}

// holder returns the namespace that has the claim of a host, or else its first user.
func (g *suggester) holder(host string) string {
	if claimed := g.snapshot.ClaimOf(host); claimed != "" && !g.isFronted(host, claimed) {
		return claimed
	}
	for user := range g.state.Objects.Users(host) {
		if slices.Contains(g.users[host], user.Namespace) {
			return user.Namespace
		}
	}
	return g.users[host][0]
}

// contested reserves a name for its holder. The paths that others serve are reserved for nobody, so that the
// holder cannot take them, and their permits give no more than those routes.
func (g *suggester) contested(host, holder string, served []servedPath) []v1alpha1.DomainPolicy {
	own, others := sets.New[v1alpha1.PathPrefix](), sets.New[v1alpha1.PathPrefix]()
	for _, s := range served {
		if s.namespace == holder {
			own.Insert(s.path)
		} else {
			others.Insert(s.path)
		}
	}
	review := g.describeContest(host, holder, own.Intersection(others).Len() > 0 || others.Len() == 0)
	others = others.Difference(own) // A path that both serve counts as the holder's.
	spec := v1alpha1.DomainPolicySpec{Hosts: []string{host}, Namespaces: []string{holder}, Paths: sets.List(own.Insert("/").Difference(others))}
	kept := v1alpha1.DomainPolicySpec{Hosts: spec.Hosts, Paths: sets.List(others)}
	switch {
	case others.Len() == 0:
		given := "all of it"
		if spec.Paths = nil; g.needsRoomBelow(host) {
			spec.Hosts, given = append(spec.Hosts, "*."+host), "it and *."+host
		}
		return policyfile.New(prefix+"contested", host, spec, fmt.Sprintf("%s. This gives %s to %s. Change or remove it if that is not its owner.", review, given, holder))
	case len(spec.Paths) == 0 || !isValid(&spec) || !isValid(&kept):
		return policyfile.New(prefix+"shared", host, v1alpha1.DomainPolicySpec{Hosts: spec.Hosts}, review+". Its paths cannot be divided, so this reserves it for nobody, and permits let them go on.")
	}
	review = fmt.Sprintf("%s. This gives %s %v, and keeps it out of %v. Change or remove it if that is not its owner.", review, holder, spec.Paths, kept.Paths)
	return append(policyfile.New(prefix+"contested", host, spec, review), policyfile.New(prefix+"paths", host, kept, "")...)
}

func (g *suggester) describeContest(host, holder string, overlap bool) string {
	mark, review := markUnverified, fmt.Sprintf("%s is used by %s", host, text.Some(g.users[host]))
	switch found, isSquat := g.squats[host]; {
	case !slices.Contains(g.users[host], holder):
		mark, review = markContested, review+", and is claimed by "+text.Line(holder)
	case isSquat:
		mark, review = markSquat, review+fmt.Sprintf(", within %s, which seems to belong to %s", found.domain, found.owner)
	case len(g.users[host]) > 1 && overlap:
		mark = markContested
	case len(g.users[host]) > 1:
		mark = markShared
	}
	if g.unverified(host) {
		review += ", though the verifier has not said yes"
	}
	return mark + review
}

// needsRoomBelow reports whether the pattern for another namespace would take the free names below a squat, where
// only its own namespace has any.
func (g *suggester) needsRoomBelow(host string) bool {
	if _, folds := g.domains.fold(host); !folds || !g.isSquat(host) || g.holder(host) != g.users[host][0] {
		return false
	}
	for other, users := range g.users {
		if strings.HasSuffix(other, "."+host) && !slices.Equal(users, g.users[host]) {
			return false
		}
	}
	return true
}

func isValid(spec *v1alpha1.DomainPolicySpec) bool { return len(policy.Validate(spec, nil)) == 0 }
