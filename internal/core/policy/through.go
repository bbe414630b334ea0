package policy

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/hosts"
)

// entrances are those that a policy lists. An object must keep to each of the three sets that is not empty.
type entrances struct {
	named       sets.Set[hosts.Entrance]
	entryPoints sets.Set[string]
	ports       sets.Set[int32]
}

func compileEntrances(through *v1alpha1.Entrances) *entrances {
	listed := &entrances{sets.New[hosts.Entrance](), sets.New(through.EntryPoints...), sets.New(through.Ports...)}
	for kind, names := range map[hosts.EntranceKind][]string{
		hosts.EntranceClass: through.Classes, hosts.EntranceGateway: through.Gateways, hosts.EntranceALBGroup: through.ALBGroups, hosts.EntranceSelector: through.Selectors,
	} {
		for _, name := range names {
			listed.named.Insert(hosts.Entrance{Kind: kind, Name: name})
		}
	}
	return listed
}

// obstacle says how an object leaves the entrances, or is "".
func (e *entrances) obstacle(scope *hosts.Scope) string {
	if slices.Contains(scope.Entrances, hosts.Entrance{Kind: hosts.EntranceAny}) {
		return ""
	}
	if e.named.Len() > 0 || scope.MayIgnoreEntryPoints {
		if i := slices.IndexFunc(scope.Entrances, func(stated hosts.Entrance) bool { return !e.named.Has(stated) }); i >= 0 {
			return "this object uses " + DescribeEntrance(scope.Entrances[i])
		} else if len(scope.Entrances) == 0 {
			return "this object states no class or Gateway"
		}
	}
	switch {
	case e.entryPoints.Len() > 0 && (len(scope.EntryPoints) == 0 || !e.entryPoints.HasAll(scope.EntryPoints...)):
		return "this object is not kept to the listed entry points"
	case e.ports.Len() > 0 && (len(scope.Paths) == 0 || slices.ContainsFunc(scope.Paths, func(p hosts.Path) bool { return !e.ports.Has(p.Port) })):
		return "this object is not kept to the listed ports"
	}
	return ""
}

// needsEntrance is false for certificates, DNS names and mentions, which take no requests at one.
func needsEntrance(use hosts.Use) bool {
	return !use.IsHost() || use.Role == hosts.RoleRoute || use.Role == hosts.RoleListener
}

// enters reports whether a policy counts for the object's entrances.
func (s *subject) enters(p *Policy) bool { return p.through == nil || s.unlistedEntrance(p) == "" }

// unlistedEntrance says why a policy does not count.
func (s *subject) unlistedEntrance(p *Policy) string {
	if p.through == nil {
		return ""
	}
	return remember(&s.memo.unlisted, p, func() string { return p.through.obstacle(&s.scope) })
}

// DescribeEntrance returns a phrase that is safe to print.
func DescribeEntrance(e hosts.Entrance) string {
	if noun, named := map[hosts.EntranceKind]string{hosts.EntranceClass: "class", hosts.EntranceGateway: "Gateway", hosts.EntranceALBGroup: "ALB group", hosts.EntranceSelector: "selector"}[e.Kind]; named {
		return "the " + noun + " " + hosts.Quote(e.Name)
	}
	return e.Name
}
