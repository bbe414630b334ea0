package hosts

import (
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
)

const classAnnotation = "kubernetes.io/ingress.class"

// controllerPrefixes begin the annotations that steer a controller. Any of them may
// change whose traffic an Ingress gets: a canary weight, a priority, a DNS target.
var controllerPrefixes = []string{
	nginx, traefik, haproxyIngress, haproxyOrg, haproxyCom, legacy, kong, alb, agic,
	externalDNS, externalDNSOld, certManager, f5,
	"acme.cert-manager.io/", "networking.gke.io/", "ingress.gcp.kubernetes.io/",
	"kubernetes.io/tls-acme",
}

// writtenBack is the status that GKE's controller keeps in annotations.
var writtenBack = sets.New(
	legacy+"backends", legacy+"url-map", legacy+"redirect-url-map", legacy+"ssl-cert", legacy+"static-ip",
	legacy+"forwarding-rule", legacy+"https-forwarding-rule", legacy+"target-proxy", legacy+"https-target-proxy",
)

// Widens reports whether updating an Ingress from before to after could give it
// traffic, DNS records or certificates that it did not have.
func (r Reader) Widens(before, after *networkingv1.Ingress) bool {
	return !ptr.Equal(before.Spec.IngressClassName, after.Spec.IngressClassName) ||
		before.Annotations[classAnnotation] != after.Annotations[classAnnotation] ||
		r.steersAnew(before.Annotations, after.Annotations) ||
		dropsRestraint(before, after) ||
		adds(routes(before), routes(after)) ||
		adds(r.unorderedUses(before), r.unorderedUses(after))
}

func (r Reader) steersAnew(before, after map[string]string) bool {
	for key, value := range after {
		if old, had := before[key]; (!had || old != value) && r.steers(key) {
			return true
		}
	}
	return false
}

// dropsRestraint finds the few removals that widen. A canary or a minion becomes a
// rival for the whole host, and a hostless rule without its conditions matches all.
func dropsRestraint(before, after *networkingv1.Ingress) bool {
	for key := range before.Annotations {
		if _, kept := after.Annotations[key]; kept {
			continue
		}
		if key == nginx+"canary" || key == f5+"mergeable-ingress-type" {
			return true
		}
		if (key == kong+"snis" || strings.HasPrefix(key, alb+"conditions.")) && HasHostlessRule(after) {
			return true
		}
	}
	return false
}

// HasHostlessRule reports whether any rule of ing has no host.
func HasHostlessRule(ing *networkingv1.Ingress) bool {
	return slices.ContainsFunc(ing.Spec.Rules, func(rule networkingv1.IngressRule) bool { return rule.Host == "" })
}

func (r Reader) steers(key string) bool {
	if r.knows(key) {
		return true
	}
	return !writtenBack.Has(key) &&
		slices.ContainsFunc(controllerPrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// unorderedUses drops list positions, so that reordering is no change. The place
// stays: a host that moves from spec.tls into a rule starts to take traffic.
func (r Reader) unorderedUses(ing *networkingv1.Ingress) []Use {
	uses := r.Uses(ing)
	for i := range uses {
		uses[i].outer, uses[i].inner = 0, 0
	}
	return uses
}

type route struct {
	host, path string
	pathType   networkingv1.PathType
}

func routes(ing *networkingv1.Ingress) []route {
	var all []route
	for _, rule := range ing.Spec.Rules {
		if rule.HTTP == nil {
			continue
		}
		for _, path := range rule.HTTP.Paths {
			all = append(all, route{rule.Host, path.Path, ptr.Deref(path.PathType, "")})
		}
	}
	return all
}

func adds[T comparable](before, after []T) bool {
	return !slices.Equal(before, after) && !sets.New(before...).HasAll(after...)
}
