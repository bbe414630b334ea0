package kinds

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	kjson "sigs.k8s.io/json"

	"github.com/ingressdomain/admission/internal/core/hosts"
)

// An Istio VirtualService routes spec.hosts[] on its gateways, and mentions them in the mesh.
var (
	virtualService = custom("VirtualService", RoleRoute, annotationsOf("VirtualService"), readVirtualService, istioGroup, "virtualservices", istioVersions...)

	routedHost = rankedAt("VirtualService", "spec.hosts[]")
	routedSNI  = rankedAt("VirtualService", "spec.tls[].match[].sniHosts")
	routedTCP  = &hosts.Place{Path: "spec.tcp", Noun: "VirtualService", Ranked: true,
		CatchAll: "with a TCP route on another namespace's gateway", Remedy: "use an HTTP or TLS route"}
	meshHost = inMesh("VirtualService")
)

type virtualServiceSpec struct {
	Hosts    []string     `json:"hosts"`
	Gateways []string     `json:"gateways"`
	ExportTo []string     `json:"exportTo"`
	HTTP     []istioRoute `json:"http"`
	TLS      []istioRoute `json:"tls"`
	TCP      []istioRoute `json:"tcp"`
}

type istioRoute struct {
	Match []istioMatch `json:"match"`
	Route []struct {
		Destination struct {
			Host string `json:"host"`
		} `json:"destination"`
	} `json:"route"`
}

// onlyDestination returns "" if there is none, or several.
func (r *istioRoute) onlyDestination() (host string) {
	for i, to := range r.Route {
		if i > 0 && to.Destination.Host != host {
			return ""
		}
		host = to.Destination.Host
	}
	return host
}

type istioMatch struct {
	Gateways []string `json:"gateways"`
	SNIHosts []string `json:"sniHosts"`
	Port     int32    `json:"port"`
	URI      struct {
		Exact  string `json:"exact"`
		Prefix string `json:"prefix"`
	} `json:"uri"`
	IgnoreURICase bool `json:"ignoreUriCase"`
	// whole has every condition, since the removal of any widens.
	whole string
}

func (m *istioMatch) UnmarshalJSON(data []byte) error {
	type fields istioMatch
	m.whole = string(data)
	return kjson.UnmarshalCaseSensitivePreserveInts(data, (*fields)(m))
}

// alternatives returns the match once for each of its SNI hosts, so that the loss of one does not widen.
func (m *istioMatch) alternatives() (all []string) {
	var conditions map[string]json.RawMessage
	if len(m.SNIHosts) == 0 || json.Unmarshal([]byte(m.whole), &conditions) != nil {
		return []string{m.whole}
	}
	delete(conditions, "sniHosts")
	rest := exposureOf("", conditions).value
	for _, host := range m.SNIHosts {
		all = append(all, rest+host)
	}
	return all
}

// onlyURI matches the JSON of a match that has no condition but a path. Its keys are sorted.
var onlyURI = regexp.MustCompile(`^\{("name":"[^"\\]*",)?"uri":\{"\w+":"[^"\\]*"\}\}$`)

func (m *istioMatch) path(protocol string) hosts.Path {
	path := hosts.Path{Value: m.URI.Prefix, Match: hosts.MatchText, Rule: hosts.AllRules, Port: m.Port}
	switch {
	case protocol != "http" || m.IgnoreURICase || m.whole != "" && m.URI.Exact+m.URI.Prefix == "":
		path.Value, path.Match = "", hosts.MatchOpaque
	case m.URI.Exact != "":
		path.Value, path.Match = m.URI.Exact, hosts.MatchExact
	}
	if path.Match == hosts.MatchOpaque || m.whole != "" && !onlyURI.MatchString(m.whole) {
		path.Rank = hosts.Brief(strings.TrimSpace(protocol + " " + m.whole))
	}
	return path
}

func readVirtualService(s *survey, spec *virtualServiceSpec) {
	s.exposeSome("exportTo", spec.ExportTo)
	gateways := spec.readGateways(s)
	s.scope.Priority = true // Istio takes the first route that matches, and not the longest.
	if len(s.scope.Paths) == 0 {
		s.scope.Paths = []hosts.Path{{Match: hosts.MatchNone, Rule: hosts.AllRules}}
	}
	onGateway := len(gateways) > 0
	for _, gateway := range gateways {
		if s.isOwnIstioGateway(gateway) {
			gateway = s.namespace + "/" + gateway[strings.IndexByte(gateway, '/')+1:]
		}
		s.enter(hosts.EntranceGateway, gateway)
	}
	// A TCP route gets all of a server's connections, if its hosts so much as overlap the server's.
	if len(spec.TCP) > 0 && slices.ContainsFunc(gateways, func(gateway string) bool { return !s.isOwnIstioGateway(gateway) }) {
		s.catchAll(routedTCP)
	}
	// With a target, external-dns publishes the hosts although no gateway serves them.
	published := s.annotations["external-dns.kubernetes.io/target"]+s.annotations["external-dns.alpha.kubernetes.io/target"] != ""
	if s.scope.Forwards = onGateway && spec.forwards(); !s.scope.Forwards {
		expose(s, "serves", true)
	}
	for i, host := range spec.Hosts {
		switch {
		case isServiceName(host):
		case onGateway:
			s.host(routedHost, hosts.RoleRoute, host, i)
		case published && !isInCluster(host):
			s.host(routedHost, hosts.RoleDNS, host, i)
		case !s.exportsToItself(spec.ExportTo):
			s.host(meshHost, hosts.RoleMention, host, i)
		}
	}
	// Only Istio's own webhook holds these within the hosts, and it can be down.
	listed := sets.New(spec.Hosts...)
	for i, route := range spec.TLS {
		for j, match := range route.Match {
			for _, host := range match.SNIHosts {
				if onGateway && !listed.Has(host) && !isServiceName(host) {
					s.host(routedSNI, hosts.RoleRoute, host, i, j)
				}
			}
		}
	}
	s.solveIfSo(s.scope.Paths)
}

// forwards reports whether some routes are on a gateway, and each has one host, which is its only destination.
func (spec *virtualServiceSpec) forwards() (forwards bool) {
	for _, route := range slices.Concat(spec.HTTP, spec.TLS, spec.TCP) {
		matches, destination := route.Match, route.onlyDestination()
		if len(matches) == 0 {
			matches = make([]istioMatch, 1)
		}
		for _, match := range matches {
			taken := match.SNIHosts
			if len(taken) == 0 {
				taken = spec.Hosts
			}
			if slices.Equal(match.Gateways, []string{"mesh"}) {
				continue
			} else if len(taken) != 1 || taken[0] != destination {
				return false
			}
			forwards = true
		}
	}
	return forwards
}

// readGateways returns those, other than the mesh, that any route is bound to.
func (spec *virtualServiceSpec) readGateways(s *survey) []string {
	gateways := sets.New(spec.Gateways...)
	if gateways.Len() == 0 {
		gateways.Insert("mesh")
	}
	s.exposeSome("gateways", gateways.UnsortedList())
	for i, routes := range [...][]istioRoute{spec.HTTP, spec.TLS, spec.TCP} {
		protocol := [...]string{"http", "tls", "tcp"}[i]
		for _, route := range routes {
			var matches []string
			if len(route.Match) == 0 {
				s.scope.Paths = append(s.scope.Paths, new(istioMatch).path(protocol))
			}
			for _, match := range route.Match {
				gateways.Insert(match.Gateways...)
				matches = append(matches, match.alternatives()...)
				s.scope.Paths = append(s.scope.Paths, match.path(protocol))
			}
			s.exposeSome(protocol, matches)
		}
	}
	return sets.List(gateways.Delete("mesh"))
}

// isOwnIstioGateway says no to a name with a dot, which in an old spelling has a namespace.
func (s *survey) isOwnIstioGateway(reference string) bool {
	if namespace, _, qualified := strings.Cut(reference, "/"); qualified {
		return namespace == s.namespace || namespace == "."
	}
	return !strings.Contains(reference, ".")
}

// isServiceName reports whether Istio takes a host for a Service of the object's namespace.
func isServiceName(host string) bool { return !strings.ContainsAny(host, ".*") }
