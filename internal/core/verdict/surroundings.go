package verdict

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/inventory"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// HasTraefik reports whether the rules that only Traefik needs apply.
func (e *Evaluator) HasTraefik() bool {
	if stated := e.config.Traefik.Present; stated != nil {
		return *stated
	}
	return e.state.Setup.Has(kinds.OfTraefik) || e.state.MayHaveTraefik != nil && e.state.MayHaveTraefik()
}

var selfSignedName = regexp.MustCompile(`self-?sign`)

// isSelfSigned goes by the name of a ClusterIssuer that does not exist, since Helm and a restore create it after
// its Certificates. Only an administrator can.
func (e *Evaluator) isSelfSigned(name string) bool {
	mark, exists := e.markOf(kinds.ClusterIssuer(), name)
	return mark == kinds.SelfSigned || !exists && selfSignedName.MatchString(name)
}

func (e *Evaluator) markOf(kind *kinds.Kind, name string) (mark kinds.Key, exists bool) {
	if object := e.state.Setup.Get(kind, types.NamespacedName{Name: name}); object != nil && len(object.Latent) > 0 {
		return object.Latent[0].Key, true
	}
	return 0, false
}

// surroundings decides which latent uses of one object are made.
type surroundings struct {
	*Evaluator
	view      policy.View
	namespace policy.Namespace
	// req is a copy, since a pointer would put the request of every audit on the heap.
	req Request
	// doubts are the facts that could make more of them.
	doubts Facts
	// routesGain is known after the first listener that asks.
	routesGain *bool
	stored     sets.Set[kinds.Key]
}

// surround returns the request with the latent uses that are made among its uses, and what that rests on.
func (e *Evaluator) surround(view policy.View, req *Request) (*Request, Facts) {
	if len(req.Latent) == 0 || req.surrounded {
		return req, 0
	}
	s := surroundings{Evaluator: e, view: view, req: *req}
	s.namespace, _ = e.namespaceOf(req)
	traefik, widens := e.HasTraefik(), req.Widens
	var made []hosts.Use
	for _, l := range req.Latent {
		switch {
		case l.When == kinds.IfNameCollides && !traefik:
		case s.makes(&l):
			made, widens = append(made, l.Use), widens || l.Key != 0 && s.isNew(&l)
		case l.When == kinds.IfNameCollides && s.doubts&Namesakes == 0 && s.isNew(&l):
			if s.isAmbiguous(&l) {
				s.doubts |= Namesakes
			} else if len(req.Uses) == 0 { // Nothing else would wait for the namespaces.
				s.doubts |= Neighbours
			}
		}
	}
	if !widens {
		s.doubts &= Namesakes
	}
	if len(made) == 0 {
		return req, s.doubts
	}
	whole := *req
	whole.Uses, whole.Widens, whole.surrounded = slices.Concat(req.Uses, made), widens, true
	return &whole, s.doubts
}

// makes may change the use's kind.
func (s *surroundings) makes(l *kinds.Latent) bool {
	switch l.When {
	case kinds.IfTraefik:
		return s.HasTraefik()
	case kinds.IfNameCollides:
		return s.collides(l)
	case kinds.IfIssuerIsShared:
		s.doubts |= Setup
		return !s.isSelfSigned(l.Subject)
	case kinds.IfIstioServes:
		return slices.ContainsFunc(s.req.Scope.Entrances, func(entrance hosts.Entrance) bool {
			mark, exists := s.classOf(kinds.IngressClass(), entrance)
			return mark == kinds.OfIstio || !exists && entrance.Name == "istio"
		})
	case kinds.IfRoutesGain:
		if s.routesGain == nil {
			s.routesGain = new(s.wouldGain(l.Subject))
		}
		l.Use = s.openListener(l, s.req.Scope)
		return *s.routesGain
	case kinds.IfGatewayIsRefused:
		byPrivilege, _ := s.view.MayRouteAll(s.namespace, l.Subject, "")
		return byPrivilege && s.isRefused(s.gateway(l.Subject))
	case kinds.IfTraefikEndsTLS:
		return s.isTraefiks(s.req.Scope)
	case kinds.IfTraefikSharesPort: // Without OwnGateway, the listener is refused as it is.
		return s.isTraefiks(s.req.Scope) && len(s.view.JudgeWithin(s.namespace, []hosts.Use{{Kind: hosts.OwnCatchAll}}, s.req.Scope).Violations) == 0
	case kinds.IfParentEndsTLS:
		return s.HasTraefik() && s.endsTLS(l.Subject)
	default:
		return false
	}
}

// isTraefiks reports whether Traefik may serve a Gateway. A class that does not exist goes by its name, unless
// the configuration says that there is a Traefik.
func (s *surroundings) isTraefiks(gateway hosts.Scope) bool {
	return s.HasTraefik() && slices.ContainsFunc(gateway.Entrances, func(entrance hosts.Entrance) bool {
		mark, exists := s.classOf(kinds.GatewayClass(), entrance)
		return mark == kinds.OfTraefik || !exists && (s.config.Traefik.Present != nil || strings.Contains(entrance.Name, "traefik"))
	})
}

// classOf takes any other entrance for a class that exists, and has no mark.
func (s *surroundings) classOf(kind *kinds.Kind, entrance hosts.Entrance) (mark kinds.Key, exists bool) {
	if entrance.Kind != hosts.EntranceClass {
		return 0, true
	} else if mark, exists = s.markOf(kind, entrance.Name); !exists {
		s.doubts |= Setup
	}
	return mark, exists
}

// collides is true on both sides. A reference to a namespace that does not exist makes no name.
func (s *surroundings) collides(name *kinds.Latent) bool {
	return slices.ContainsFunc(s.state.Objects.Bearers(name.Key, name.Subject), func(other inventory.Bearer) bool {
		if other.Namespace == s.req.Namespace {
			return false
		}
		_, exists := s.state.Namespaces.Labels(other.Mark.Subject)
		return exists || other.Mark.Subject == other.Namespace
	})
}

func (s *surroundings) isNew(name *kinds.Latent) bool {
	if s.stored == nil && len(s.req.StoredLatent) > 0 {
		s.stored = sets.New[kinds.Key]()
		for _, l := range s.req.StoredLatent {
			s.stored.Insert(l.Key)
		}
	}
	return !s.stored.Has(name.Key)
}

// isAmbiguous reports whether another namespace could make a name too.
func (s *surroundings) isAmbiguous(l *kinds.Latent) bool {
	name := kinds.TraefikName(l.Value)
	for end := range min(len(name), validation.DNS1123LabelMaxLength+1) {
		if name[end] == '-' && name[:end] != l.Subject {
			if _, exists := s.state.Namespaces.Labels(name[:end]); exists {
				return true
			}
		}
	}
	return false
}

// wouldGain reports whether a Gateway's listener with no hostname would give requests to a route that has no
// hostnames, or that is in violation. Only the routes of its own namespace count, so that no tenant can block
// the platform's Gateway.
func (s *surroundings) wouldGain(gateway string) bool {
	s.doubts |= Neighbours
	if byPrivilege, byPermit := s.view.MayRouteAll(s.namespace, gateway, kinds.HostlessRoute().Key()); byPrivilege || byPermit {
		return true
	}
	return slices.ContainsFunc(s.state.Objects.Bearers(kinds.RoutesOf(gateway), ""), func(route inventory.Bearer) bool {
		return len(s.examine(s.view, s.namespace, route.Kind, new(asStored(route.Object))).violations) > 0
	})
}

// openListener returns the use of such a listener. Traefik gives no Gateway an address of its own.
func (s *surroundings) openListener(l *kinds.Latent, gateway hosts.Scope) hosts.Use {
	use := l.Use
	if s.isTraefiks(gateway) {
		use.Kind = hosts.CatchAll
	}
	return use
}

// gateway returns the one that is "namespace/name", or nil.
func (s *surroundings) gateway(name string) *kinds.Object {
	s.doubts |= Neighbours
	namespace, name, _ := strings.Cut(name, "/")
	return s.state.Objects.Get(kinds.Gateway(), types.NamespacedName{Namespace: namespace, Name: name})
}

// isRefused reports whether a Gateway has a listener with no hostname that it could not add now, but for its adoption.
func (s *surroundings) isRefused(gateway *kinds.Object) bool {
	if gateway == nil {
		return false
	}
	open := kinds.Footprint{Scope: gateway.Scope()}
	for _, l := range gateway.Latent {
		if l.When == kinds.IfRoutesGain {
			open.Uses = append(open.Uses, s.openListener(&l, open.Scope))
		}
	}
	f := s.examine(s.view, s.namespace, gateway.Kind, &open)
	return len(f.violations) > 0 || slices.ContainsFunc(f.permitted, func(p policy.Permitted) bool { return p.Adopted })
}

func (s *surroundings) endsTLS(parent string) bool {
	end := strings.LastIndexByte(parent, '/')
	gateway := s.gateway(parent[:end])
	section, port, _ := strings.Cut(parent[end+1:], ":")
	return gateway != nil && s.isTraefiks(gateway.Scope()) && slices.ContainsFunc(gateway.Latent, func(l kinds.Latent) bool {
		name, own, _ := strings.Cut(l.Subject, ":")
		return l.When == kinds.IfTraefikEndsTLS && (section == "" || section == name) && (port == "0" || port == own)
	})
}
