package policy

import (
	"slices"
	"strings"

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

// MayRouteAll reports whether a privilege, and whether a permit, might let a namespace attach a route with no
// hostnames to a Gateway of its own. key is that of such a use.
func (v View) MayRouteAll(namespace Namespace, gateway, key string) (byPrivilege, byPermit bool) {
	v.index.mu.RLock()
	defer v.index.mu.RUnlock()
	s := subject{View: v, namespace: namespace}
	entrance := hosts.Entrance{Kind: hosts.EntranceGateway, Name: gateway}
	opens := func(p *Policy) bool {
		return p.through == nil || p.through.named.Len() == 0 || p.through.named.Has(entrance)
	}
	for _, privilege := range []v1alpha1.Privilege{v1alpha1.PrivilegeOwnGateway, v1alpha1.PrivilegeCatchAll} {
		byPrivilege = byPrivilege || s.ownsThrough(s.privileged(privilege), opens)
	}
	isListed := func(listed string) bool {
		name, _, _ := strings.Cut(expand(listed, namespace.Name, ""), " ")
		return name == "gateway:"+gateway
	}
	s.through(s.permitting(permitKey{}), func(p *Policy) bool {
		byPermit = opens(p) && slices.ContainsFunc(p.permits[permitKey{}], func(c permit) bool {
			return c.Use == v1alpha1.UseCatchAll && c.Key == key && slices.ContainsFunc(c.Entrances, isListed)
		})
		return byPermit
	})
	return byPrivilege, byPermit
}
