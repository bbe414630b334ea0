package suggest

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/text"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/core/verdict"
)

// divide returns the prefixes by which namespaces share a host, or nil if two have the same. It
// is a first guess, which the evaluator may then reject.
func (g *suggester) divide(host string, namespaces []string) map[string][]v1alpha1.PathPrefix {
	if len(namespaces) < 2 || g.undivided.Has(host) {
		return nil
	}
	owners := map[string]string{} // By prefix.
	for _, object := range g.users[host] {
		for _, prefix := range prefixesOf(object, host) {
			if other, taken := owners[prefix]; taken && other != object.Namespace {
				return nil
			}
			owners[prefix] = object.Namespace
		}
	}
	divided := map[string][]v1alpha1.PathPrefix{}
	for _, prefix := range sets.List(sets.KeySet(owners)) {
		// A prefix needs no entry if the nearest one above it is the same namespace's.
		if namespace := owners[prefix]; ownerAbove(owners, prefix) != namespace {
			divided[namespace] = append(divided[namespace], v1alpha1.PathPrefix("/"+strings.TrimPrefix(prefix, "/")))
		}
	}
	if slices.ContainsFunc(namespaces, func(namespace string) bool {
		return len(divided[namespace]) == 0 || !isValid(v1alpha1.DomainPolicySpec{Paths: divided[namespace]})
	}) {
		return nil
	}
	return divided
}

// ownerAbove returns the owner of the longest prefix over this one, or "" if there is none.
func ownerAbove(owners map[string]string, prefix string) string {
	for prefix != "" {
		prefix = prefix[:max(strings.LastIndexByte(prefix, '/'), 0)]
		if owner, found := owners[prefix]; found {
			return owner
		}
	}
	return ""
}

// prefixesOf returns the paths of an object on a host, with "" for the whole of it.
func prefixesOf(object *kinds.Object, host string) (prefixes []string) {
	for _, use := range object.Uses {
		if use.Value != host || !use.CanHold() || use.Role == hosts.RoleCertificate || use.Role == hosts.RoleSolver {
			continue
		}
		paths := slices.Concat(object.Scope().PathsOf(use))
		if len(paths) == 0 {
			prefixes = append(prefixes, "")
		}
		for _, path := range paths {
			if path.Match == hosts.MatchAnywhere {
				path.Value = ""
			}
			prefixes = append(prefixes, strings.ToLower(strings.TrimSuffix(strings.TrimSuffix(path.Value, "/*"), "/")))
		}
	}
	return prefixes
}

// entrancesOf returns all the entrances of some objects, or nil if a policy cannot list them.
func entrancesOf(objects []*kinds.Object) *v1alpha1.Entrances {
	names := setsBy[hosts.EntranceKind, string]{}
	for _, object := range objects {
		if len(object.Scope().Entrances) == 0 {
			return nil
		}
		for _, entrance := range object.Scope().Entrances {
			if entrance.Name != text.Line(entrance.Name) { // A person who reviews the policy could not see what it says.
				return nil
			}
			names.add(entrance.Kind, entrance.Name)
		}
	}
	through := &v1alpha1.Entrances{
		Classes: sets.List(names[hosts.EntranceClass]), Gateways: sets.List(names[hosts.EntranceGateway]), ALBGroups: sets.List(names[hosts.EntranceALBGroup]),
	}
	if names[hosts.EntranceUnlistable] != nil || !isValid(v1alpha1.DomainPolicySpec{Through: through}) {
		return nil
	}
	return through
}

func isValid(spec v1alpha1.DomainPolicySpec) bool {
	return len(policy.Validate(&spec, field.NewPath("spec"))) == 0
}

// withoutLentUses returns objects without the hosts that some grant lends to their namespace.
func withoutLentUses(state verdict.State, objects []*kinds.Object) []*kinds.Object {
	objects = slices.Clone(objects)
	for i, object := range objects {
		labels, _ := state.Namespaces.Labels(object.Namespace)
		lends := func(grant *kinds.Object) bool {
			named, _ := grant.Grant.Names(policy.Namespace{Name: object.Namespace, Labels: labels})
			return named && grant.Namespace != object.Namespace
		}
		isLent := func(use hosts.Use) bool {
			return use.IsHost() && slices.ContainsFunc(slices.Collect(hosts.Covering(use.Value)), func(host string) bool { return slices.ContainsFunc(state.Objects.Grants(host), lends) })
		}
		if object.Grant == nil && slices.ContainsFunc(object.Uses, isLent) {
			objects[i] = new(*object)
			objects[i].Uses = slices.DeleteFunc(slices.Clone(object.Uses), isLent)
		}
	}
	return objects
}
