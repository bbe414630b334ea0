package kinds

import (
	"hash/maphash"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/internal/core/hosts"
)

// Latent is a use that an object makes only in some surroundings, or a mark by which the verdict on another
// object finds this one.
type Latent struct {
	hosts.Use
	// Subject is the namespace, Gateway or listener that its condition asks about.
	Subject string
	// Key, unless it is zero, is what the inventory finds it by.
	Key  Key
	When Condition
}

// Condition says when a latent use is made.
type Condition uint8

// The conditions.
const (
	// Never is for a mark.
	Never Condition = iota
	// IfTraefik asks only whether the cluster has Traefik.
	IfTraefik
	// IfNameCollides is for a name that Traefik makes up for something of the namespace Subject.
	IfNameCollides
	// IfIssuerIsShared is for a CA that is asked of the ClusterIssuer Subject, unless that is self-signed.
	IfIssuerIsShared
	// IfIstioServes is for a TLS entry with no hosts, if a class of its Ingress is Istio's.
	IfIstioServes
	// IfRoutesGain is for a listener with no hostname of the Gateway Subject, if a route that the listener would
	// not bound can attach to it.
	IfRoutesGain
	// IfGatewayIsRefused is for a route with no hostnames, if the Gateway Subject may not have such a listener.
	IfGatewayIsRefused
	// IfTraefikEndsTLS is for the listener Subject, "name:port", if its Gateway is of a class of Traefik's.
	IfTraefikEndsTLS
	// IfTraefikSharesPort is for what OwnGateway allows, if the Gateway is of such a class.
	IfTraefikSharesPort
	// IfParentEndsTLS is for a TLSRoute on such a listener. Subject is "namespace/name/listener:port", where the last two may be "" and 0.
	IfParentEndsTLS
)

// Key is the hash of a text, within one process.
type Key uint64

var keySeed = maphash.MakeSeed()

func keyOf(table, text string) Key { return Key(maphash.Comparable(keySeed, [...]string{table, text})) }

// RoutesOf finds the routes that name a Gateway, "namespace/name", of their own namespace.
func RoutesOf(gateway string) Key { return keyOf("parent", gateway) }

// distinct drops the repeats of what has a key.
func distinct(all []Latent) []Latent {
	type identity struct {
		key     Key
		subject string
	}
	seen := sets.New[identity]()
	return slices.DeleteFunc(all, func(l Latent) bool {
		before := seen.Len()
		return l.Key != 0 && seen.Insert(identity{l.Key, l.Subject}).Len() == before
	})
}

// latently adds a use that is made on a condition.
func (s *survey) latently(when Condition, subject string, use hosts.Use) {
	s.latent = append(s.latent, Latent{Use: use, Subject: subject, When: when})
}

// HasNeighbours reports whether the kind's objects can have a latent use or a mark that others are compared with.
func (k *Kind) HasNeighbours() bool {
	return k == ingress || k.resource.Group == gateway.resource.Group || k.IsTraefiks()
}
