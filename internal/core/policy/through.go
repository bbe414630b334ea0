package policy

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/hosts"
)

func compileEntrances(through *v1alpha1.Entrances) sets.Set[hosts.Entrance] {
	listed := sets.New(hosts.Entrance{Kind: hosts.EntranceAny})
	for kind, names := range map[hosts.EntranceKind][]string{
		hosts.EntranceClass: through.Classes, hosts.EntranceGateway: through.Gateways, hosts.EntranceALBGroup: through.ALBGroups,
	} {
		for _, name := range names {
			listed.Insert(hosts.Entrance{Kind: kind, Name: name})
		}
	}
	return listed
}

// needsEntrance is false for certificates, DNS names and mentions, which take no requests at one.
func needsEntrance(use hosts.Use) bool {
	return !use.IsHost() || use.Role == hosts.RoleRoute || use.Role == hosts.RoleListener
}

// enters reports whether a policy counts for the object's entrances.
func (s *subject) enters(p *Policy) bool {
	return p.through == nil || remember(&s.memo.entered, p, func() bool {
		return len(s.scope.Entrances) > 0 && p.through.HasAll(s.scope.Entrances...)
	})
}

// unlistedEntrance says why a policy does not count.
func (s *subject) unlistedEntrance(p *Policy) string {
	return remember(&s.memo.unlisted, p, func() string {
		i := slices.IndexFunc(s.scope.Entrances, func(e hosts.Entrance) bool { return !p.through.Has(e) })
		if i < 0 {
			return "this object states no class or Gateway"
		}
		return "this object uses " + DescribeEntrance(s.scope.Entrances[i])
	})
}

// DescribeEntrance returns a phrase that is safe to print.
func DescribeEntrance(e hosts.Entrance) string {
	if noun, named := map[hosts.EntranceKind]string{hosts.EntranceClass: "class", hosts.EntranceGateway: "Gateway", hosts.EntranceALBGroup: "ALB group"}[e.Kind]; named {
		return "the " + noun + " " + hosts.Quote(e.Name)
	}
	return e.Name
}
