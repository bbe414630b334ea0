package policy

import (
	"slices"
	"strings"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/hosts"
)

// This file has what an adopted permit means for the namespaces that it is not for.

// eachAdoptedRoute visits the adopted Route permits for a name or wildcard.
func (v View) eachAdoptedRoute(host string, visit func(*Policy, permit)) {
	v.index.mu.RLock()
	defer v.index.mu.RUnlock()
	key := permitKey{host: host}
	v.each(v.permitting(key), func(p *Policy) {
		for _, c := range p.permits[key] {
			if p.adopted && c.Use == v1alpha1.UseRoute {
				visit(p, c)
			}
		}
	})
}

// PathGuard compares the uses of one object with the adopted paths of their names.
type PathGuard struct {
	View  View
	Scope *hosts.Scope

	seen   map[guarded][]string
	checks int
}

// guarded is what the routes of a use follow from.
type guarded struct {
	name  string
	asked v1alpha1.PermitUse
	place *hosts.Place
	own   *hosts.Path
}

// Served returns the namespaces with an adopted path on a name whose requests a use could take. Past
// maxPermitChecks, that is all of them.
func (g *PathGuard) Served(use hosts.Use) (namespaces []string) {
	if !g.View.isPermitted(use.Value) {
		return nil
	}
	key := guarded{name: use.Value, asked: permitUseOf(use), place: use.Place()}
	if _, own := g.Scope.PathsOf(use); len(own) > 0 {
		key.own = &own[0]
	}
	return remember(&g.seen, key, func() []string {
		var routes []route
		if key.asked == v1alpha1.UseRoute && g.checks <= maxPermitChecks {
			routes = routesOf(use, g.Scope)
			g.checks += routeCost * len(routes)
		}
		g.View.eachAdoptedRoute(use.Value, func(p *Policy, c permit) {
			g.checks += (1 + len(routes)) * (1 + len(c.Except))
			takesHost := (key.asked == v1alpha1.UseDNS || key.asked == v1alpha1.UseListener) && c.isRoot()
			if c.Path != "" && (takesHost || g.checks > maxPermitChecks || slices.ContainsFunc(routes, c.losesTo)) {
				namespaces = append(namespaces, p.namespaces...)
			}
		})
		return slices.Compact(namespaces)
	})
}

func (v View) isPermitted(host string) bool {
	v.index.mu.RLock()
	defer v.index.mu.RUnlock()
	return v.permitting(permitKey{host: host}) != match{}
}

func (c permit) isRoot() bool { return c.Path == "/" && c.Match != v1alpha1.MatchExact }

// losesTo reports whether another namespace's route could get requests for the path of a permit.
func (c permit) losesTo(r route) bool {
	at, path := place(r.at), place(c.Path)
	switch {
	case r.idle:
		return false
	case at == path || r.outranks && strings.HasPrefix(path, at):
		return true
	default:
		return c.Match != v1alpha1.MatchExact && PathWithin(at, path) && !slices.ContainsFunc(c.Except, func(left string) bool {
			if left, exact := strings.CutSuffix(left, exactMark); exact {
				return r.match == v1alpha1.MatchExact && at == place(left)
			}
			return PathWithin(at, place(left))
		})
	}
}

// IsOpenTo reports whether the wildcard that one namespace routes leaves its free names to another.
func (v View) IsOpenTo(router, wildcard, namespace string) (open bool) {
	v.eachAdoptedRoute(wildcard, func(p *Policy, c permit) { open = open || p.lists(router) && slices.Contains(c.OpenTo, namespace) })
	return open
}
