package kinds

import (
	"cmp"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/ingressdomain/admission/internal/core/hosts"
)

// An Ingress names hosts in spec.rules[].host, spec.tls[].hosts[] and its annotations,
// and takes every host with spec.defaultBackend.
var (
	ingress = declare(Kind{
		name: "Ingress", role: RoleRoute, read: readIngress, example: &networkingv1.Ingress{},
	}, networkingv1.GroupName, "ingresses", "v1")

	ingressRule           = &hosts.Place{Path: "spec.rules[].host", Noun: "Ingress", HasPaths: true, Defaulted: true, CatchAll: "with no host", Remedy: "use rules that each have a host"}
	ingressDefaultBackend = &hosts.Place{Path: "spec.defaultBackend", Noun: "Ingress", CatchAll: ingressRule.CatchAll, Remedy: ingressRule.Remedy}
	ingressTLS            = &hosts.Place{Path: "spec.tls[].hosts[]", Noun: "Ingress", InTLS: true}
	ingressAnnotations    = &hosts.Place{Path: "metadata.annotations[]", Noun: "Ingress", Bearer: hosts.OnRouting}
	ingressPath           = &hosts.Place{Path: "spec.rules[].http.paths[].path", Noun: "Ingress", Pasted: true}
	hostlessTLS           = &hosts.Place{Path: "spec.tls[].hosts", Noun: "Ingress", Latent: true, Rule: hosts.RuleOpenListener,
		CatchAll: "with no hosts, which Istio takes for all", Remedy: "list the hosts"}
)

// Ingress returns the kind Ingress, which is always enforced.
func Ingress() *Kind { return ingress }

// IngressRule returns the use that the first rule of an Ingress makes of a host, which may be empty.
func IngressRule(host string) hosts.Use { return useOf(hosts.RoleRoute, host).At(ingressRule) }

func readIngress(r hosts.Reader, object, stored runtime.Object) Footprint {
	after := object.(*networkingv1.Ingress)
	uses := usesOfIngress(r, after)
	footprint := Footprint{Uses: uses, Widens: true, Scope: scopeOfIngress(r, after)}
	footprint.Latent = distinct(append(namesOfIngress(after), markOptions(after.Namespace, optionsOfIngress(after), uses)...))
	if i := slices.IndexFunc(after.Spec.TLS, func(tls networkingv1.IngressTLS) bool { return len(tls.Hosts) == 0 }); i >= 0 {
		footprint.Latent = append(footprint.Latent, Latent{Use: hosts.Use{Kind: hosts.CatchAll}.At(hostlessTLS, i), When: IfIstioServes})
	}
	if stored == nil {
		return footprint
	}
	before := stored.(*networkingv1.Ingress)
	footprint.Stored, footprint.StoredLatent = usesOfIngress(r, before), namesOfIngress(before)
	footprint.Widens = hosts.Gained(footprint.Stored, uses) ||
		!ptr.Equal(before.Spec.IngressClassName, after.Spec.IngressClassName) ||
		before.Annotations[classAnnotation] != after.Annotations[classAnnotation] ||
		r.AnnotationsWiden(before.Annotations, after.Annotations) ||
		gains(ingressRoutes(before), ingressRoutes(after)) ||
		gains(entrancesOfIngress(before), footprint.Scope.Entrances) ||
		optionsOfIngress(before) != optionsOfIngress(after) || gainsBareRule(before, after) || gainsCertificate(before, after)
	if !footprint.Widens {
		footprint.Stored = uses
	}
	return footprint
}

// usesOfIngress returns the rules with their paths, TLS, the default backend, then annotations by
// key. The hosts in the spec must have passed the API server's validation.
func usesOfIngress(r hosts.Reader, ing *networkingv1.Ingress) []hosts.Use {
	spec := &ing.Spec
	uses := make([]hosts.Use, 0, len(spec.Rules)+len(spec.TLS))
	for i, rule := range spec.Rules {
		use, paths := useOf(hosts.RoleRoute, rule.Host).At(ingressRule, i), pathsOf(rule)
		if use.Kind == hosts.Name && len(paths) > 0 && !slices.ContainsFunc(paths, func(path networkingv1.HTTPIngressPath) bool { return !solves(path) }) {
			use.Role = hosts.RoleSolver
		}
		uses = append(uses, use)
		for j, path := range paths {
			if pathEscapes(path.Path) {
				uses = append(uses, hosts.Use{Kind: hosts.RawConfig, Value: path.Path}.At(ingressPath, i, j))
			}
		}
	}
	for i, tls := range spec.TLS {
		for j, host := range tls.Hosts {
			if host != "" && !hosts.IsIP(host) {
				uses = append(uses, useOf(hosts.RoleCertificate, host).At(ingressTLS, i, j))
			}
		}
	}
	if spec.DefaultBackend != nil {
		kind := hosts.DefaultBackend
		if len(spec.Rules) == 0 {
			kind = hosts.CatchAll
		}
		uses = append(uses, hosts.Use{Kind: kind}.At(ingressDefaultBackend))
	}
	return r.AppendAnnotations(uses, ingressAnnotations, ing.Annotations)
}

func solves(path networkingv1.HTTPIngressPath) bool {
	return isChallenge(path.Path, matchOf(path.PathType))
}

func pathsOf(rule networkingv1.IngressRule) []networkingv1.HTTPIngressPath {
	return ptr.Deref(rule.HTTP, networkingv1.HTTPIngressRuleValue{}).Paths
}

func entrancesOfIngress(ing *networkingv1.Ingress) []hosts.Entrance {
	entrances := classesOf(ptr.Deref(ing.Spec.IngressClassName, ""), ing.Annotations)
	// With no class, an Ingress goes to the default one, or to every controller.
	if len(entrances) == 0 {
		return nil
	}
	if group, joins := ing.Annotations["alb.ingress.kubernetes.io/group.name"]; joins {
		entrances = append(entrances, hosts.Entrance{Kind: hosts.EntranceALBGroup, Name: group})
	}
	if ing.Annotations["ingress.cilium.io/loadbalancer-mode"] == "shared" || ing.Annotations["io.cilium.ingress/loadbalancer-mode"] == "shared" {
		entrances = append(entrances, hosts.Entrance{Name: "Cilium's shared load balancer"})
	}
	return entrances
}

func scopeOfIngress(r hosts.Reader, ing *networkingv1.Ingress) hosts.Scope {
	paths := make([]hosts.Path, 0, 4)
	for i, rule := range ing.Spec.Rules {
		if len(pathsOf(rule)) == 0 {
			paths = append(paths, hosts.Path{Match: hosts.MatchNone, Rule: int32(i)})
		}
		for _, path := range pathsOf(rule) {
			if solves(path) && hosts.KindOf(rule.Host) == hosts.Name {
				paths = append(paths, hosts.Path{Match: hosts.MatchChallenge, Rule: int32(i)})
			} else {
				paths = append(paths, hosts.Path{Value: path.Path, Match: matchOf(path.PathType), Rule: int32(i)})
			}
		}
	}
	scope := hosts.Scope{Paths: unlessWhole(paths), Entrances: entrancesOfIngress(ing)}
	scope.Settings, scope.EntryPoints = r.SettingsOf(ing.Annotations)
	return scope
}

func matchOf(pathType *networkingv1.PathType) hosts.Match {
	switch ptr.Deref(pathType, "") {
	case networkingv1.PathTypeExact:
		return hosts.MatchExact
	case networkingv1.PathTypePrefix:
		return hosts.MatchLoose
	default:
		return hosts.MatchText
	}
}

type ingressRoute struct {
	host, path string
	pathType   networkingv1.PathType
	// conditioned is the name of the backend, if ALB has conditions for it. Those apply
	// to whichever paths have that backend, and can add hosts or keep requests out.
	conditioned string
}

func ingressRoutes(ing *networkingv1.Ingress) (all []ingressRoute) {
	for _, rule := range ing.Spec.Rules {
		for _, path := range pathsOf(rule) {
			r := ingressRoute{host: rule.Host, path: path.Path, pathType: ptr.Deref(path.PathType, "")}
			if service := path.Backend.Service; service != nil && ing.Annotations["alb.ingress.kubernetes.io/conditions."+service.Name] != "" {
				r.conditioned = service.Name
			}
			all = append(all, r)
		}
	}
	return all
}

func gains[T comparable](before, after []T) bool {
	return !slices.Equal(before, after) && !sets.New(before...).HasAll(after...)
}

// gainsBareRule reports whether a host has a new rule with no paths, which takes the whole of it.
func gainsBareRule(before, after *networkingv1.Ingress) bool {
	var whole sets.Set[string]
	return slices.ContainsFunc(after.Spec.Rules, func(rule networkingv1.IngressRule) bool {
		if rule.HTTP != nil {
			return false
		}
		if whole == nil {
			whole = sets.New[string]()
			for _, old := range before.Spec.Rules {
				if old.HTTP == nil || slices.ContainsFunc(old.HTTP.Paths, func(path networkingv1.HTTPIngressPath) bool { return len(path.Path) <= 1 }) {
					whole.Insert(old.Host)
				}
			}
		}
		return !whole.Has(rule.Host)
	})
}

// gainsCertificate reports whether more TLS entries have a Secret, or more have no hosts. A proxy may serve
// such a certificate for the hosts of the rules.
func gainsCertificate(before, after *networkingv1.Ingress) bool {
	count := func(ing *networkingv1.Ingress) (secrets, hostless int) {
		for _, tls := range ing.Spec.TLS {
			if tls.SecretName != "" {
				secrets++
			}
			if !slices.ContainsFunc(tls.Hosts, func(host string) bool { return host != "" && !hosts.IsIP(host) }) {
				hostless++
			}
		}
		return secrets, hostless
	}
	hadSecrets, hadHostless := count(before)
	secrets, hostless := count(after)
	return secrets > hadSecrets || hostless > hadHostless
}

// WantsDefaultHost reports whether a write is of an Ingress with rules for a default host to fill.
// What was stored with no host is meant to stay so. stored is nil for a create.
func WantsDefaultHost(object, stored runtime.Object) bool {
	return hasHostlessRule(object) && !hasHostlessRule(stored)
}

func hasHostlessRule(object runtime.Object) bool {
	ing, isIngress := object.(*networkingv1.Ingress)
	return isIngress && slices.ContainsFunc(ing.Spec.Rules, func(rule networkingv1.IngressRule) bool { return rule.Host == "" })
}

// FillDefaultHost puts host into an object for which WantsDefaultHost is true.
func FillDefaultHost(object runtime.Object, host string) {
	rules := object.(*networkingv1.Ingress).Spec.Rules
	for i := range rules {
		rules[i].Host = cmp.Or(rules[i].Host, host)
	}
}
