package kinds

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/internal/core/hosts"
)

// An IngressRoute or IngressRouteTCP names hosts in the rules at spec.routes[].match, and
// in spec.tls.domains[]. The other kinds have only their annotations, and their names in Traefik.
var traefikKinds = append(traefikKindsIn(traefikGroup, classField|classAnnotations), traefikKindsIn(oldTraefikGroup, classAnnotations)...)

const traefikGroup, oldTraefikGroup = "traefik.io", "traefik.containo.us"

func traefikKindsIn(group string, class classSource) []*Kind {
	return []*Kind{
		custom("IngressRoute", RoleRoute, annotationsOf("IngressRoute"), traefikHTTP.read, group, "ingressroutes", "v1alpha1").classedBy(class),
		custom("IngressRouteTCP", RoleRoute, annotationsOf("IngressRouteTCP"), traefikTCP.read, group, "ingressroutetcps", "v1alpha1").classedBy(class),
		custom("IngressRouteUDP", RoleDNS, annotationsOf("IngressRouteUDP"), readUDPRules, group, "ingressrouteudps", "v1alpha1"),
		listedByName("TLSOption", "TLS option", group, "tlsoptions", sharedIfDefault("TLSOption")),
		listedByName("TLSStore", "TLS store", group, "tlsstores", sharedIfDefault("TLSStore")),
		listedByName("TraefikService", crdServices, group, "traefikservices", readTraefikService),
		listedByName("Middleware", "HTTP middleware", group, "middlewares", readMiddleware),
		listedByName[struct{}]("MiddlewareTCP", "TCP middleware", group, "middlewaretcps", nil),
		listedByName[struct{}]("ServersTransport", "HTTP transport", group, "serverstransports", nil),
		listedByName[struct{}]("ServersTransportTCP", "TCP transport", group, "serverstransporttcps", nil),
	}
}

// IsTraefiks reports whether the kind is in one of Traefik's groups.
func (k *Kind) IsTraefiks() bool {
	return k.resource.Group == traefikGroup || k.resource.Group == oldTraefikGroup
}

// sharedIfDefault reads a kind of which one named "default" applies to every host, from any namespace.
func sharedIfDefault(noun string) func(*survey, *json.RawMessage) {
	at := &hosts.Place{Path: "spec", Noun: noun, Shared: true, Escape: `under another name than "default" it would apply only where it is asked for`}
	return func(s *survey, spec *json.RawMessage) {
		if s.name == "default" {
			s.raw(at, cmp.Or(string(*spec), "null"))
		}
	}
}

// terminatedTCP is the place of a TCP route that ends TLS. It is served with any certificate that fits its name, so a
// browser reuses its connection for that certificate's other hosts.
var terminatedTCP = &hosts.Place{Path: "spec.routes[].match", Noun: "IngressRouteTCP", Ranked: true, Rule: hosts.RuleTerminatedTCP,
	CatchAll: "with TLS that ends at the proxy, whose certificate may have other hosts", Remedy: "set tls.passthrough"}

var (
	traefikHTTP = traefikPlacesOf("IngressRoute", "Host", ruleNames, &hosts.Place{Path: "spec.routes", Noun: "IngressRoute",
		CatchAll: "with no routes, which leaves its children with no parent to bound them", Remedy: "add a route"})
	traefikTCP = traefikPlacesOf("IngressRouteTCP", "HostSNI", tcpRuleNames, nil)
)

type traefikPlaces struct {
	match, main, sans *hosts.Place
	names             nameTable
	// noRoutes is set for the kind that can have parents.
	noRoutes *hosts.Place
}

func traefikPlacesOf(noun, matcher string, names nameTable, noRoutes *hosts.Place) traefikPlaces {
	return traefikPlaces{
		match: &hosts.Place{Path: "spec.routes[].match", Noun: noun, Ranked: true,
			CatchAll: "with a rule that can match without a host of its own", Remedy: "join every alternative by && to a " + matcher + " with a name"},
		main:     certifiedAt(noun, "spec.tls.domains[].main"),
		sans:     certifiedAt(noun, "spec.tls.domains[].sans[]"),
		names:    names,
		noRoutes: noRoutes,
	}
}

type traefikSpec struct {
	EntryPoints []string       `json:"entryPoints"`
	ParentRefs  []traefikRef   `json:"parentRefs"`
	Routes      []traefikRoute `json:"routes"`
	TLS         *struct {
		SecretName   string     `json:"secretName"`
		Passthrough  bool       `json:"passthrough"`
		CertResolver string     `json:"certResolver"`
		Options      traefikRef `json:"options"`
		Store        traefikRef `json:"store"`
		Domains      []struct {
			Main string   `json:"main"`
			SANs []string `json:"sans"`
		} `json:"domains"`
	} `json:"tls"`
}

// traefikRoute has the fields that decide what a route takes, so a change of any widens, but for one of its backends.
type traefikRoute struct {
	Match    string `json:"match"`
	Priority int64  `json:"priority"`
	Syntax   string `json:"syntax"`
	// Middlewares is here because that is how Traefik attaches an allow-list.
	Middlewares []traefikRef `json:"middlewares,omitempty"`
	Services    []backend    `json:"services,omitempty"`
}

// plainRule matches the rules that Traefik makes of an Ingress. It ranks rules by their length, so any
// other spelling can outrank a longer path.
var plainRule = regexp.MustCompile("^(?:Host\\(`[^`]+`\\)|(?:Host\\(`[^`]+`\\) && )?(Path|PathPrefix)\\(`([^`]+)`\\))$")

func (r *traefikRoute) path(index int) hosts.Path {
	path := hosts.Path{Match: hosts.MatchLoose, Rule: int32(index), Priority: r.Priority}
	if parts := plainRule.FindStringSubmatch(r.Match); parts == nil || r.Syntax != "" {
		path.Match, path.Rank = hosts.MatchOpaque, hosts.Brief(r.Match+r.Syntax)
	} else if path.Value = parts[2]; parts[1] == "Path" {
		path.Match = hosts.MatchExact
	}
	return path
}

type traefikRef struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

func (at traefikPlaces) read(s *survey, spec *traefikSpec) {
	// A child gets only what its parents pass on, and those are judged themselves.
	bounded := at.noRoutes != nil && len(spec.ParentRefs) > 0
	for _, parent := range spec.ParentRefs {
		parent.Namespace = cmp.Or(parent.Namespace, s.namespace)
		bounded = bounded && parent.Namespace == s.namespace
		expose(s, "parent", parent)
		s.via("parent " + rankOf(parent))
	}
	if len(spec.ParentRefs) == 0 {
		expose(s, "root", true)
	}
	if at.noRoutes != nil && len(spec.Routes) == 0 {
		s.catchAll(at.noRoutes)
	}
	for i, route := range spec.Routes {
		at.readRule(s, route.Match, bounded, at.noRoutes == nil && spec.TLS != nil && !spec.TLS.Passthrough, i)
		s.nameRule(at.names, hashOfRule(route.Match), route.Services, i)
		route.Services = nil
		s.routes = append(s.routes, route)
		s.scope.Paths = append(s.scope.Paths, route.path(i))
	}
	s.scope.Paths, s.scope.EntryPoints = unlessWhole(s.scope.Paths), spec.EntryPoints

	s.exposeSome("entryPoints", spec.EntryPoints)
	if spec.TLS != nil {
		s.via("tls")
		s.latent = append(s.latent, markOptions(s.namespace, spec.TLS.Options.optionsIn(s.namespace), s.uses)...)
		for i, domain := range spec.TLS.Domains {
			s.host(at.main, hosts.RoleCertificate, domain.Main, i)
			for j, name := range domain.SANs {
				s.host(at.sans, hosts.RoleCertificate, name, i, j)
			}
		}
		if spec.TLS.SecretName != "" {
			expose(s, "certificate", true)
		}
		spec.TLS.Domains, spec.TLS.SecretName = nil, "" // So the list can shrink, and the Secret change.
	}
	if expose(s, "tls", spec.TLS); spec.TLS == nil { // Otherwise it would have a say in the whole host's TLS.
		s.solveIfSo(s.scope.Paths)
	}
}

// gainsRoute reports whether a route is neither one from before, nor what is left of one that has lost some hosts. It looks
// for those only in their order, which keeps it linear.
func gainsRoute(before, after []traefikRoute) bool {
	had := sets.New[exposure]()
	for _, route := range before {
		had.Insert(exposureOf("route", route))
	}
	for _, route := range after {
		if had.Has(exposureOf("route", route)) {
			continue
		}
		kept, wanted := sets.New[string](), exposureOf("route", route)
		if expression, err := parseExpression(route.Match); err == nil {
			(&ruleCut{text: route.Match, goes: func(host string) bool { kept.Insert(host); return false }}).leftOf(expression)
		}
		at := slices.IndexFunc(before, func(old traefikRoute) bool {
			expression, err := parseExpression(old.Match)
			if err != nil || len(old.Match) <= len(route.Match) { // Traefik ranks a longer rule higher.
				return false
			}
			cut := ruleCut{text: old.Match, goes: func(host string) bool { return !kept.Has(host) }}
			old.Match = cut.leftOf(expression)
			return cut.changed && old.Match != "" && exposureOf("route", old) == wanted
		})
		if at < 0 {
			return true
		}
		before = before[at+1:]
	}
	return false
}

func (at traefikPlaces) readRule(s *survey, text string, bounded, terminates bool, index int) {
	rule, err := parseTraefikRule(text)
	if errors.Is(err, errRuleTooLarge) {
		s.unreadable(at.match.Path, "", err.Error(), index)
		return
	}
	for _, host := range rule.matched {
		s.host(at.match, hosts.RoleRoute, host, index)
	}
	for _, host := range rule.negated {
		s.host(at.match, hosts.RoleCertificate, host, index)
	}
	for _, host := range rule.quoted {
		s.host(at.match, hosts.RoleDNS, host, index)
	}
	switch {
	case bounded && err == nil:
	case err != nil || rule.hasRegexp:
		s.raw(at.match, text, index)
	case rule.unbounded:
		s.catchAll(at.match, index)
	case terminates:
		s.catchAll(terminatedTCP, index)
	}
}
