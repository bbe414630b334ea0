package hosts

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// controllerPrefixes begin the annotations that steer a controller. Any of them may
// change whose traffic an object gets: a canary weight, a priority, a DNS target.
var controllerPrefixes = []string{
	nginx, traefik, haproxyIngress, haproxyOrg, haproxyCom, legacy, kong, alb, agic,
	externalDNS, externalDNSOld, certManager, f5, higress, emissary, zalando, gardenerDNS, gardenerCert,
	"ingress.cilium.io/", "io.cilium.ingress/", "alb.networking.azure.io/", "k8s.apisix.apache.org/", "projectcontour.io/",
	"acme.cert-manager.io/", "networking.gke.io/", "ingress.gcp.kubernetes.io/",
	"ingress.pomerium.io/", "kubernetes.io/tls-acme",
}

// unprefixed are the keys that move traffic, of those that HAProxy Technologies' controller also
// reads with no prefix.
var unprefixed = sets.New("allow-list", "whitelist", "deny-list", "blacklist", "ssl-passthrough")

// writtenBack is the status that GKE's controller keeps in annotations.
var writtenBack = sets.New(
	legacy+"backends", legacy+"url-map", legacy+"redirect-url-map", legacy+"ssl-cert", legacy+"static-ip",
	legacy+"forwarding-rule", legacy+"https-forwarding-rule", legacy+"target-proxy", legacy+"https-target-proxy",
)

// AnnotationsWiden reports whether a change of annotations could give an object more
// than it had.
func (r Reader) AnnotationsWiden(before, after map[string]string) bool {
	for key, value := range after {
		if old, had := before[key]; (!had || old != value) && r.isForController(key) && !r.narrows(before, key, value) {
			return true
		}
	}
	for key := range before {
		if _, kept := after[key]; !kept && r.isForController(key) && r.directionOf(key).restrains {
			return true
		}
	}
	return false
}

// narrows reports whether setting key to value gives no more than before did.
func (r Reader) narrows(before map[string]string, key, value string) bool {
	d := r.directionOf(key)
	if old, had := before[key]; had {
		return d.narrows != nil && d.narrows(old, value)
	}
	if d.mayAdd == nil || !d.mayAdd(value) {
		return false
	}
	// The new key may outrank another spelling of the same setting.
	for _, prefix := range controllerPrefixes {
		for _, name := range d.names {
			if old, had := before[prefix+name]; had && !d.narrows(old, value) {
				return false
			}
		}
	}
	return true
}

func (r Reader) isForController(key string) bool {
	if r.knows(key, OnAny) && !strings.HasPrefix(key, kops) || unprefixed.Has(key) {
		return true
	}
	return !writtenBack.Has(key) &&
		slices.ContainsFunc(controllerPrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// Gained reports whether after has a use that before lacks. What is unreadable cannot be
// compared, and is left to the caller.
func Gained(before, after []Use) bool {
	if slices.Equal(before, after) {
		return false
	}
	had := make(sets.Set[Use], len(before))
	for _, use := range before {
		had.Insert(use.anywhere(), use.anywhere().narrowed())
	}
	return slices.ContainsFunc(after, func(use Use) bool { return !had.Has(use.anywhere()) && use.Kind != Unreadable })
}

// anywhere returns the use with no indexes. Its place stays, since a host that moves from spec.tls into
// a rule starts to take traffic. Only the fields of a certificate's names are all alike.
func (u Use) anywhere() Use {
	if u.outer, u.inner = 0, 0; u.IsHost() && u.Role == RoleCertificate && u.Place().InTLS && !u.InAnnotation() {
		u.place = nil
	}
	return u
}

// narrowed returns the lesser use that u includes, or u if there is none.
func (u Use) narrowed() Use {
	switch {
	case u.Kind == CatchAll:
		u.Kind = OwnCatchAll
	case u.IsHost() && u.Role == RoleRoute:
		u.Role = RoleSolver
	}
	return u
}
