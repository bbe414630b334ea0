package kinds

import (
	"fmt"
	"iter"
	"slices"
	"strconv"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// A Gateway API route names hosts in spec.hostnames[] and its annotations. With no
// hostnames it gets those of whatever listener it joins. Its uses follow from no parent,
// because a parent can change after the route is stored. Only its latent ones do.
var (
	httpRoute = custom("HTTPRoute", RoleRoute, routeAnnotations, readHTTPRoute, gatewayv1.GroupName, "httproutes", "v1", "v1beta1", "v1alpha2")
	grpcRoute = custom("GRPCRoute", RoleRoute, routeAnnotations, readGRPCRoute, gatewayv1.GroupName, "grpcroutes", "v1", "v1alpha2")
	tlsRoute  = custom("TLSRoute", RoleRoute, streamAnnotations, readTLSRoute, gatewayv1.GroupName, "tlsroutes", "v1", "v1alpha3", "v1alpha2")
	tcpRoute  = custom("TCPRoute", RoleDNS, routeAnnotations, readTCPRoute, gatewayv1.GroupName, "tcproutes", "v1", "v1alpha2")
	udpRoute  = custom("UDPRoute", RoleDNS, routeAnnotations, readPortRoute, gatewayv1.GroupName, "udproutes", "v1", "v1alpha2")

	routeHostname     = &hosts.Place{Path: "spec.hostnames[]", Noun: "route", AtEdge: true, HasPaths: true}
	routeNoHostnames  = &hosts.Place{Path: "spec.hostnames", Noun: "route", Ranked: true, CatchAll: "with no hostnames", Remedy: "add hostnames"}
	routeMatches      = &hosts.Place{Path: "spec.rules[].matches", Noun: "route", Pasted: true}
	routeAnnotations  = &hosts.Place{Path: "metadata.annotations[]", Noun: "route", Bearer: hosts.OnRouting}
	streamAnnotations = onStream(routeAnnotations)

	refusedParent = &hosts.Place{Path: "spec.parentRefs[]", Noun: "route", Latent: true, Rule: hosts.RuleOpenListener, Reason: string(policy.ReasonCatchAllForbidden),
		Problem: "has a listener with no hostname that this namespace may not have, so this route can receive requests for any host", Remedy: "add hostnames to the route or to the listeners"}
	terminatingParent = &hosts.Place{Path: "spec.parentRefs[]", Noun: "route", Latent: true, Rule: hosts.RuleTraefik,
		CatchAll: "on a listener where Traefik ends TLS, with a certificate that may have other hosts", Remedy: "use a listener with the mode Passthrough"}
)

// routeSpec is the spec of a route whose rules have matches of type M.
type routeSpec[M any] struct {
	ParentRefs         []gatewayv1.ParentReference   `json:"parentRefs"`
	UseDefaultGateways gatewayv1.GatewayDefaultScope `json:"useDefaultGateways"`
	Hostnames          []gatewayv1.Hostname          `json:"hostnames"`
	Rules              []routeRule[M]                `json:"rules"`
}

type routeRule[M any] struct {
	Matches     []M       `json:"matches"`
	BackendRefs []backend `json:"backendRefs"`
}

// matches yields those of all rules, each with its rule's index. A rule with none has
// the empty match.
func (spec *routeSpec[M]) matches() iter.Seq2[int, M] {
	return func(yield func(int, M) bool) {
		for i, rule := range spec.Rules {
			if len(rule.Matches) == 0 {
				rule.Matches = make([]M, 1)
			}
			for _, match := range rule.Matches {
				if !yield(i, match) {
					return
				}
			}
		}
	}
}

// maxRules is the limit of the schema.
const maxRules = 16

// exposeMatch has a match include those with fewer rules after them. Traefik adds that number to its priority.
func (spec *routeSpec[M]) exposeMatch(s *survey, rule int, match M) {
	if !s.compared {
		return
	}
	found := exposureOf("match", match)
	for after := range min(len(spec.Rules)-rule, maxRules) {
		found.part = strconv.Itoa(after)
		s.exposures = append(s.exposures, found)
	}
}

// rawMatches are the texts of a route's matches that could take other hosts.
type rawMatches []hosts.Use

func (raw *rawMatches) check(rule int, breaksOut func(string) bool, texts ...string) {
	for _, text := range texts {
		if breaksOut(text) {
			*raw = append(*raw, hosts.Use{Kind: hosts.RawConfig, Value: text}.At(routeMatches, rule))
		}
	}
}

func readHTTPRoute(s *survey, spec *routeSpec[gatewayv1.HTTPRouteMatch]) {
	if spec.Rules == nil {
		spec.Rules = make([]routeRule[gatewayv1.HTTPRouteMatch], 1) // The schema's default.
	}
	if len(spec.Rules) == 0 {
		expose(s, "rules", "none") // With no path to confine it, it has the whole host.
		s.scope.Paths = []hosts.Path{{Match: hosts.MatchNone, Rule: hosts.AllRules}}
	}
	var raw rawMatches
	solves := len(spec.Rules) > 0
	for rule, match := range spec.matches() {
		path := ptr.Deref(match.Path, gatewayv1.HTTPPathMatch{})
		setDefault(&path.Type, gatewayv1.PathMatchPathPrefix)
		setDefault(&path.Value, "/")
		raw.check(rule, pathEscapes, *path.Value)
		for i, header := range match.Headers {
			setDefault(&match.Headers[i].Type, gatewayv1.HeaderMatchExact)
			raw.check(rule, escapes, string(header.Name), header.Value)
		}
		for i, param := range match.QueryParams {
			setDefault(&match.QueryParams[i].Type, gatewayv1.QueryParamMatchExact)
			raw.check(rule, escapes, string(param.Name), param.Value)
		}
		match.Path = &path
		spec.exposeMatch(s, rule, match)
		challenge := *path.Type == gatewayv1.PathMatchExact && isChallenge(*path.Value, hosts.MatchExact)
		if solves = solves && challenge; !challenge || len(spec.Hostnames) == 0 {
			s.scope.Paths = append(s.scope.Paths, pathOf(match))
		} else {
			s.scope.Paths = append(s.scope.Paths, hosts.Path{Match: hosts.MatchChallenge, Rule: hosts.AllRules})
		}
	}
	s.scope.Paths = unlessWhole(s.scope.Paths)
	role := hosts.RoleRoute
	if solves {
		role = hosts.RoleSolver
	}
	spec.readHostnames(s, role, raw)
	spec.nameBackends(s, httpServices)
}

func pathOf(match gatewayv1.HTTPRouteMatch) hosts.Path {
	path := hosts.Path{Value: *match.Path.Value, Rule: hosts.AllRules}
	if match.Method != nil || len(match.Headers)+len(match.QueryParams) > 0 {
		path.Match, path.Rank = hosts.MatchConditional, rankOf(gatewayv1.HTTPRouteMatch{Method: match.Method, Headers: match.Headers, QueryParams: match.QueryParams})
	}
	if *match.Path.Type == gatewayv1.PathMatchExact {
		path.Match = hosts.MatchExact
	} else if *match.Path.Type != gatewayv1.PathMatchPathPrefix {
		path.Match = hosts.MatchAnywhere
	}
	return path
}

func readGRPCRoute(s *survey, spec *routeSpec[gatewayv1.GRPCRouteMatch]) {
	var raw rawMatches
	for rule, match := range spec.matches() {
		if method := match.Method; method != nil {
			setDefault(&method.Type, gatewayv1.GRPCMethodMatchExact)
			raw.check(rule, escapes, ptr.Deref(method.Service, ""), ptr.Deref(method.Method, ""))
		}
		for i, header := range match.Headers {
			setDefault(&match.Headers[i].Type, gatewayv1.GRPCHeaderMatchExact)
			raw.check(rule, escapes, string(header.Name), header.Value)
		}
		spec.exposeMatch(s, rule, match)
		s.opaquePath(hosts.AllRules, 0, rankOf(match))
	}
	spec.readHostnames(s, hosts.RoleRoute, raw)
	spec.nameBackends(s, grpcServices)
}

func readTLSRoute(s *survey, spec *routeSpec[struct{}]) {
	s.opaquePath(hosts.AllRules, 0, "")
	spec.readHostnames(s, hosts.RoleRoute, nil)
	spec.nameBackends(s, streamServices)
	for i, ref := range spec.ParentRefs {
		if p := s.parent(ref); p.isGateway() {
			s.latently(IfParentEndsTLS, fmt.Sprintf("%s/%s/%s:%d", p.namespace, p.name, ptr.Deref(ref.SectionName, ""), ptr.Deref(ref.Port, 0)), hosts.Use{Kind: hosts.CatchAll}.At(terminatingParent, i))
		}
	}
}

func readTCPRoute(s *survey, spec *routeSpec[struct{}]) {
	readPortRoute(s, spec)
	spec.nameBackends(s, streamServices)
}

func (spec *routeSpec[M]) nameBackends(s *survey, t nameTable) {
	for i, rule := range spec.Rules {
		for j, to := range rule.BackendRefs {
			s.nameBackend(t, to, i, j)
		}
	}
}

// readPortRoute finds no use, since a TCPRoute or UDPRoute takes a port and not a name.
// Its parents still say where the DNS records of its annotations point.
func readPortRoute(s *survey, spec *routeSpec[struct{}]) { spec.readParents(s) }

func (spec *routeSpec[M]) readHostnames(s *survey, role hosts.Role, raw rawMatches) {
	s.scope.Settings, _ = s.reader.SettingsOf(s.annotations)
	attached, own := spec.readParents(s)
	if !attached {
		return
	}
	if len(spec.Hostnames) == 0 {
		s.catchAllOf(routeNoHostnames, own)
	}
	for i, ref := range spec.ParentRefs {
		if p := s.parent(ref); p.isGateway() && p.namespace == s.namespace {
			name := p.namespace + "/" + p.name
			link := Latent{Use: hosts.Use{Kind: hosts.Barred, Value: name}.At(refusedParent, i), Subject: name, Key: RoutesOf(name)}
			if len(spec.Hostnames) == 0 {
				link.When = IfGatewayIsRefused
			}
			s.latent = append(s.latent, link)
		}
	}
	for i, host := range spec.Hostnames {
		s.strictHost(routeHostname, role, string(host), i)
	}
	s.uses = append(s.uses, raw...)
}

// readParents reports whether the route can join a listener, and whether every such
// listener is in the route's own namespace.
func (spec *routeSpec[M]) readParents(s *survey) (attached, own bool) {
	own = true
	if scope := spec.UseDefaultGateways; scope != "" && scope != gatewayv1.GatewayDefaultScopeNone {
		expose(s, "useDefaultGateways", scope)
		s.enter(hosts.EntranceUnlistable, "the default Gateways")
		attached, own = true, false
	}
	for _, ref := range spec.ParentRefs {
		p := s.parent(ref)
		if p.isInner() {
			continue
		}
		attached, own = true, own && p.namespace == s.namespace
		s.enterBy(p)
		var listener string
		if ref.SectionName != nil || ref.Port != nil {
			listener = fmt.Sprintf("%q:%d", ptr.Deref(ref.SectionName, ""), ptr.Deref(ref.Port, 0))
			s.via("listener " + listener + " of " + p.name)
		}
		s.exposeParent(p, listener)
	}
	return attached, own
}

// parent is a reference with its defaults filled in.
type parent struct{ group, kind, namespace, name string }

func (s *survey) parent(ref gatewayv1.ParentReference) parent {
	return parent{
		group:     string(ptr.Deref(ref.Group, gatewayv1.GroupName)),
		kind:      string(ptr.Deref(ref.Kind, "Gateway")),
		namespace: string(ptr.Deref(ref.Namespace, gatewayv1.Namespace(s.namespace))),
		name:      string(ref.Name),
	}
}

// isInner reports whether the parent gets no outside traffic of its own. A mesh's ignores hostnames, and a
// route passes on only what it was judged for. Linkerd spells the empty group "core".
func (p parent) isInner() bool {
	return slices.Contains(innerParents[p.group], p.kind)
}

var innerParents = map[string][]string{
	"": {"Service"}, "core": {"Service"}, "multicluster.x-k8s.io": {"ServiceImport"},
	gatewayv1.GroupName: {"HTTPRoute", "GRPCRoute"}, istioGroup: {"ServiceEntry"},
	"policy.linkerd.io": {"Server", "EgressNetwork"}, "kuma.io": {"MeshService", "MeshExternalService", "MeshMultiZoneService"},
}

// enterBy cannot tell which Gateway a ListenerSet belongs to, since an entrance follows from the object alone.
func (s *survey) enterBy(p parent) {
	if p.isGateway() {
		s.enter(hosts.EntranceGateway, p.namespace+"/"+p.name)
	} else {
		s.enter(hosts.EntranceUnlistable, "a parent that is not a Gateway")
		s.via(p.kind + " " + p.namespace + "/" + p.name)
	}
}

func (p parent) isGateway() bool { return p.group == gatewayv1.GroupName && p.kind == "Gateway" }

// HostlessRoute returns the use of a route that has no hostnames.
func HostlessRoute() hosts.Use { return hosts.Use{Kind: hosts.OwnCatchAll}.At(routeNoHostnames) }

// exposeParent takes "" for all listeners.
func (s *survey) exposeParent(p parent, listener string) {
	if s.compared {
		s.exposures = append(s.exposures, exposure{field: "parent", value: fmt.Sprintf("%q", p), part: listener})
	}
}

func setDefault[T any](field **T, value T) {
	if *field == nil {
		*field = &value
	}
}
