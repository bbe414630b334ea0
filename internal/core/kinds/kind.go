// Package kinds reduces an object to its footprint, which is all that a verdict needs
// from it. Nothing after this package knows a kind's fields. It does no I/O.
//
// A kind is an entry of catalog.yaml. One that needs code is a file, which declares a Kind, and a row in the table below.
package kinds

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ingressdomain/admission/internal/core/hosts"
)

var table = slices.Concat(
	[]*Kind{ingress, domainGrant, domainEviction, domainProof, gateway, listenerSet, xListenerSet, httpRoute, grpcRoute, tlsRoute, tcpRoute, udpRoute},
	[]*Kind{certificate, certificateRequest, order, acmeChallenge, service, dnsEndpoint, nginxDNSEndpoint},
	traefikKinds,
	[]*Kind{istioGateway, virtualService, serviceEntry, openShiftRoute},
	catalogKinds(),
)

// Kind is a kind of object that can name hosts. A configuration has one value for each,
// so kinds are compared with ==.
type Kind struct {
	name               string
	resource           schema.GroupResource
	id                 string
	versions           []string
	role               Role
	hasCRD, beyondSpec bool

	read readFunc
	// onlyAnnotations, if set, is the one place where the kind can have a use.
	onlyAnnotations *hosts.Place
	// example is an empty object of a kind that is read as a Go type. The others have
	// none, and are read as unstructured.
	example runtime.Object
}

// readFunc gives the footprint of writing object over stored, which is nil for a create.
type readFunc func(r hosts.Reader, object, stored runtime.Object) Footprint

func declare(k Kind, group, plural string, versions ...string) *Kind {
	k.resource, k.versions = schema.GroupResource{Group: group, Resource: plural}, versions
	k.id = k.resource.String()
	return &k
}

// All returns the kinds that need no configuration, Ingress first.
func All() []*Kind { return slices.Clone(table) }

// Name is the kind as in an object, such as "HTTPRoute".
func (k *Kind) Name() string { return k.name }

// Plural is the plural of Name, such as "HTTPRoutes".
func (k *Kind) Plural() string {
	stem := k.name[:len(k.name)-1] // The last letter can change, as "y" does to "ies".
	if ending, regular := strings.CutPrefix(k.resource.Resource, strings.ToLower(stem)); regular {
		return stem + ending
	}
	return k.resource.Resource
}

// Resource is what the API server serves the kind as.
func (k *Kind) Resource() schema.GroupResource { return k.resource }

// String is the resource as kubectl spells it, such as "ingresses.networking.k8s.io".
func (k *Kind) String() string { return k.id }

// Versions are the API versions that can be read, the preferred one first. A kind from
// Describe has none, and is read in any.
func (k *Kind) Versions() []string { return slices.Clone(k.versions) }

// Role is what the kind mainly does with a name.
func (k *Kind) Role() Role { return k.role }

// IsOwn is set for the plugin's own kinds, which no controller reads.
func (k *Kind) IsOwn() bool { return k == domainGrant || k == domainEviction || k == domainProof }

// HoldsNames is set unless an object of the kind only asks about a name.
func (k *Kind) HoldsNames() bool { return k != domainEviction && k != domainProof }

// AlwaysEnforced is set for Ingress and the plugin's own kinds, which have no setting.
func (k *Kind) AlwaysEnforced() bool { return k == ingress || k.IsOwn() }

// Typed reports whether the kind is read as its Go type, and not as unstructured.
func (k *Kind) Typed() bool { return k.example != nil }

// HasCRD reports whether the kind is certain to be a custom resource. Then its CRD tells
// whether it is served, and its status names no host.
func (k *Kind) HasCRD() bool { return k.hasCRD }

// BeyondSpec reports whether other fields at the top of an object count as its spec does.
func (k *Kind) BeyondSpec() bool { return k.beyondSpec }

// GroupKind is what a permit calls the kind.
func (k *Kind) GroupKind() schema.GroupKind {
	return schema.GroupKind{Group: k.resource.Group, Kind: k.name}
}
