package kinds

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/ingressdomain/admission/internal/core/hosts"
)

// A Gateway or ListenerSet names hosts in spec.listeners[].hostname and its annotations,
// and a Gateway also in spec.infrastructure.annotations. Several controllers put all
// Gateways on one address, where a listener can take a name from another's.
var (
	gateway      = custom("Gateway", RoleListener, gatewayAnnotations, readGateway, gatewayv1.GroupName, "gateways", "v1", "v1beta1", "v1alpha2")
	listenerSet  = custom("ListenerSet", RoleListener, setAnnotations, readListenerSet, gatewayv1.GroupName, "listenersets", "v1")
	xListenerSet = custom("XListenerSet", RoleListener, setAnnotations, readListenerSet, "gateway.networking.x-k8s.io", "xlistenersets", "v1alpha1")

	// Istio copies a Gateway's own annotations to its Service if infrastructure has none.
	gatewayAnnotations        = &hosts.Place{Path: "metadata.annotations[]", Noun: "Gateway", AtEdge: true, Bearer: hosts.OnRouting | hosts.OnService}
	infrastructureAnnotations = &hosts.Place{Path: "spec.infrastructure.annotations[]", Noun: "Gateway", AtEdge: true, Bearer: hosts.OnRouting | hosts.OnService}
	setAnnotations            = &hosts.Place{Path: "metadata.annotations[]", Noun: "ListenerSet", AtEdge: true, Bearer: hosts.OnRouting}
	gatewayAddress            = &hosts.Place{Path: "spec.addresses[].type", Noun: "Gateway",
		CatchAll: "with an address of type Hostname, which can name another Gateway's Service", Remedy: "remove the address"}

	openListener = &hosts.Place{Path: "spec.listeners[].hostname", Noun: "Gateway", Ranked: true, Latent: true, Rule: hosts.RuleOpenListener,
		CatchAll: "with no hostname, and in a namespace whose routes may lack one or be in violation", Remedy: "give the listener a hostname"}
	openToSets = &hosts.Place{Path: "spec.allowedListeners", Noun: "Gateway", Latent: true, Rule: hosts.RuleOpenListener,
		CatchAll: "open to ListenerSets, and in a namespace that may take whole ports on its own Gateways", Remedy: "remove allowedListeners"}
	refusedSetParent = &hosts.Place{Path: "spec.parentRef", Noun: "ListenerSet", Latent: true, Rule: hosts.RuleOpenListener, Reason: refusedParent.Reason,
		Problem: "is a Gateway on which this namespace may not take a whole port", Remedy: "use HTTP, HTTPS or TLS"}
	terminatingListener = &hosts.Place{Path: "spec.listeners[].tls.mode", Noun: "Gateway", Ranked: true, Latent: true, Rule: hosts.RuleTraefik,
		CatchAll: "with TLS that Traefik ends, with a certificate that may have other hosts", Remedy: "use the mode Passthrough"}
	sharedPort = &hosts.Place{Path: "spec.listeners[].protocol", Noun: "Gateway", Ranked: true, Latent: true, Rule: hosts.RuleTraefik,
		CatchAll: "on a whole port that Traefik shares among its Gateways", Remedy: "use HTTP, HTTPS or TLS"}

	gatewayListeners = listenersOf("Gateway")
	setListeners     = listenersOf("ListenerSet")
)

type listenerPlaces struct{ hostname, protocol, kinds *hosts.Place }

func listenersOf(noun string) listenerPlaces {
	return listenerPlaces{
		hostname: &hosts.Place{Path: "spec.listeners[].hostname", Noun: noun, Ranked: true, AtEdge: true, CatchAll: "with no hostname", Remedy: "give the listener a hostname"},
		protocol: &hosts.Place{Path: "spec.listeners[].protocol", Noun: noun, Ranked: true, CatchAll: "with a protocol that takes a whole port", Remedy: "use HTTP, HTTPS or TLS"},
		kinds: &hosts.Place{Path: "spec.listeners[].allowedRoutes.kinds", Noun: noun, Ranked: true,
			CatchAll: "with no hostname and open to TCPRoutes", Remedy: "give the listener a hostname, or allow only TLSRoutes"},
	}
}

type gatewaySpec struct {
	GatewayClassName gatewayv1.ObjectName             `json:"gatewayClassName"`
	Listeners        []listener                       `json:"listeners"`
	Addresses        []gatewayv1.GatewaySpecAddress   `json:"addresses"`
	Infrastructure   *gatewayv1.GatewayInfrastructure `json:"infrastructure"`
	AllowedListeners struct {
		Namespaces gatewayv1.ListenerNamespaces `json:"namespaces"`
	} `json:"allowedListeners"`
	DefaultScope gatewayv1.GatewayDefaultScope `json:"defaultScope"`
}

type listenerSetSpec struct {
	ParentRef gatewayv1.ParentReference `json:"parentRef"`
	Listeners []listener                `json:"listeners"`
}

// listener has the fields that decide what a listener takes, so a change of any widens.
type listener struct {
	Name     string                 `json:"name,omitempty"` // It is cleared before the rest is compared.
	Hostname *gatewayv1.Hostname    `json:"hostname"`
	Port     gatewayv1.PortNumber   `json:"port"`
	Protocol gatewayv1.ProtocolType `json:"protocol"`
	// TLS is here because cert-manager gets a certificate only for a listener that terminates.
	TLS struct {
		Mode gatewayv1.TLSModeType `json:"mode"`
	} `json:"tls"`
	AllowedRoutes struct {
		Namespaces gatewayv1.RouteNamespaces  `json:"namespaces"`
		Kinds      []gatewayv1.RouteGroupKind `json:"kinds,omitempty"`
	} `json:"allowedRoutes"`
}

func readGateway(s *survey, spec *gatewaySpec) {
	for i := range spec.Listeners {
		l := &spec.Listeners[i]
		name := l.Name
		l.read(s, gatewayListeners, i, true)
		l.readLatent(s, name, i)
		// A hostless listener gets requests only through a route, which is judged by its
		// hostnames. A TCPRoute has none.
		if l.Hostname == nil && l.terminatesForTCPRoutes() {
			s.catchAllOf(gatewayListeners.kinds, true, i)
		}
	}
	for i := range spec.Addresses {
		setDefault(&spec.Addresses[i].Type, gatewayv1.IPAddressType)
		s.via("address " + strconv.Quote(spec.Addresses[i].Value))
		if *spec.Addresses[i].Type == gatewayv1.HostnameAddressType {
			s.catchAll(gatewayAddress, i)
			s.enter(hosts.EntranceUnlistable, "an address of type Hostname")
		}
	}
	if spec.Infrastructure != nil {
		annotations := make(map[string]string, len(spec.Infrastructure.Annotations))
		for key, value := range spec.Infrastructure.Annotations {
			annotations[string(key)] = string(value)
		}
		s.annotate(infrastructureAnnotations, annotations)
	}

	sets := &spec.AllowedListeners.Namespaces
	setDefault(&sets.From, gatewayv1.NamespacesFromNone)
	expose(s, "allowedListeners", sets)
	if *sets.From != gatewayv1.NamespacesFromNone {
		s.open(openToSets, "")
	}
	expose(s, "class", spec.GatewayClassName)
	s.enter(hosts.EntranceClass, string(spec.GatewayClassName))
	expose(s, "addresses", append([]gatewayv1.GatewaySpecAddress{}, spec.Addresses...))
	expose(s, "infrastructure", ptr.Deref(spec.Infrastructure, gatewayv1.GatewayInfrastructure{}))
	expose(s, "defaultScope", cmp.Or(spec.DefaultScope, gatewayv1.GatewayDefaultScopeNone))
}

func readListenerSet(s *survey, spec *listenerSetSpec) {
	p := s.parent(spec.ParentRef)
	s.exposeParent(p, "")
	s.enterBy(p)
	for i := range spec.Listeners {
		l := &spec.Listeners[i]
		l.read(s, setListeners, i, p.namespace == s.namespace)
		if l.takesThePort() && p.namespace == s.namespace {
			name := p.namespace + "/" + p.name
			s.latently(IfGatewayIsRefused, name, hosts.Use{Kind: hosts.Barred, Value: name}.At(refusedSetParent))
		}
		if l.Hostname == nil && !l.takesThePort() && l.Protocol != gatewayv1.UDPProtocolType {
			s.catchAll(setListeners.hostname, i)
		}
	}
}

// read adds the uses of a listener. own says that its Gateway is in this namespace.
func (l *listener) read(s *survey, at listenerPlaces, index int, own bool) {
	if l.Hostname != nil {
		s.strictHost(at.hostname, hosts.RoleListener, string(*l.Hostname), index)
	}
	if l.takesThePort() {
		s.catchAllOf(at.protocol, own, index)
	}

	l.TLS.Mode = cmp.Or(l.TLS.Mode, gatewayv1.TLSModeTerminate)
	setDefault(&l.AllowedRoutes.Namespaces.From, gatewayv1.NamespacesFromSame)
	for i := range l.AllowedRoutes.Kinds {
		setDefault(&l.AllowedRoutes.Kinds[i].Group, gatewayv1.GroupName)
	}
	l.Name = ""
	expose(s, "listener", l)
	rank := string(l.Protocol)
	if l.Protocol == gatewayv1.TLSProtocolType {
		rank += " " + string(l.TLS.Mode)
	}
	s.opaquePath(index, int64(l.Port), rank)
}

func (l *listener) readLatent(s *survey, name string, index int) {
	switch {
	case l.takesThePort():
		s.latently(IfTraefikSharesPort, "", hosts.Use{Kind: hosts.CatchAll}.At(sharedPort, index))
	case l.Hostname == nil && l.Protocol != gatewayv1.UDPProtocolType && l.Protocol != "HBONE":
		s.open(openListener, name, index)
	}
	if l.Protocol == gatewayv1.TLSProtocolType && l.TLS.Mode == gatewayv1.TLSModeTerminate {
		s.latently(IfTraefikEndsTLS, fmt.Sprint(name, ":", l.Port), hosts.Use{Kind: hosts.CatchAll}.At(terminatingListener, index))
	}
}

// open adds a way into a Gateway that no hostname bounds. A route can ask for it by its name, so a new one has a new key.
func (s *survey) open(at *hosts.Place, name string, indexes ...int) {
	own := s.namespace + "/" + s.name
	s.latent = append(s.latent, Latent{Use: hosts.Use{Kind: hosts.OwnCatchAll}.At(at, indexes...), Subject: own, Key: keyOf(at.Path, own+"/"+name), When: IfRoutesGain})
}

// Gateway returns Gateway API's kind of that name.
func Gateway() *Kind { return gateway }

// takesThePort reports whether the listener can get connections for hosts that no route
// names. That is assumed of any protocol that is not known. HBONE is an Istio waypoint's.
func (l *listener) takesThePort() bool {
	switch l.Protocol {
	case gatewayv1.HTTPProtocolType, gatewayv1.HTTPSProtocolType, gatewayv1.TLSProtocolType, gatewayv1.UDPProtocolType, "HBONE":
		return false
	default:
		return true
	}
}

func (l *listener) terminatesForTCPRoutes() bool {
	kinds := l.AllowedRoutes.Kinds
	return l.Protocol == gatewayv1.TLSProtocolType && l.TLS.Mode == gatewayv1.TLSModeTerminate &&
		(len(kinds) == 0 || slices.ContainsFunc(kinds, func(route gatewayv1.RouteGroupKind) bool { return route.Kind == "TCPRoute" }))
}
