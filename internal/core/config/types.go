// Package config loads, defaults and validates the plugin's configuration.
package config

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/policy"
)

const (
	apiVersion = "config.ingressdomain.dev/v1alpha1"
	kind       = "IngressDomainConfiguration"
)

// MinHold is the least time for which an unused claim is kept. It must exceed the
// 34 seconds that the API server gives a write, or a claim could be released between
// the admission of an object and its storage.
const MinHold = time.Minute

// Configuration is an IngressDomainConfiguration. Every field is optional.
type Configuration struct {
	metav1.TypeMeta `json:",inline"`

	// UnlistedHosts is FirstCome, Allow or Deny, for the names that no pattern governs. Default: FirstCome.
	UnlistedHosts policy.Unlisted `json:"unlistedHosts,omitempty"`
	// Enforcement is Deny or Warn. Under Warn, nothing is refused, adopted or filled in, and free names are still
	// claimed. Default: Deny.
	Enforcement v1alpha1.Enforcement `json:"enforcement,omitempty"`
	// OtherKinds is Deny, Warn or Ignore, for every kind but Ingress and the plugin's own. Default: Deny.
	OtherKinds KindEnforcement `json:"otherKinds,omitempty"`
	// Kinds are the exceptions to that, and the descriptions of further kinds.
	Kinds []Kind `json:"kinds,omitempty"`
	// ExemptNamespaces are not judged. They still claim free names, and displace no holder.
	ExemptNamespaces []string `json:"exemptNamespaces,omitempty"`
	// Policies are DomainPolicy objects that are in force beside the stored ones.
	Policies []v1alpha1.DomainPolicy `json:"policies,omitempty"`
	// Annotations adds to the built-in annotation keys.
	Annotations Annotations `json:"annotations,omitzero"`
	// Traefik governs the rules that only Traefik needs.
	Traefik Traefik `json:"traefik,omitzero"`
	// Claims governs first-come names.
	Claims Claims `json:"claims,omitzero"`
	// Evictions governs DomainEvictions.
	Evictions Evictions `json:"evictions,omitzero"`
	// Proofs governs DomainProofs. Without it they count for nothing.
	Proofs *Proofs `json:"proofs,omitempty"`
	// NamespaceBudget is about how much memory a server gives the objects of one namespace. Default: 20Mi.
	NamespaceBudget *resource.Quantity `json:"namespaceBudget,omitempty"`
	// HomeNamespace has the published configuration, the leases, the Events and the copies of evicted objects. No tenant
	// may have rights there. The chart sets its own. Default: kube-system.
	HomeNamespace string `json:"homeNamespace,omitempty"`
}

// Traefik is what an administrator states of it.
type Traefik struct {
	// Present says whether the cluster has Traefik. Default: detected.
	Present *bool `json:"present,omitempty"`
	// StrictPrefixMatching says that every Traefik runs with the option of that name.
	StrictPrefixMatching bool `json:"strictPrefixMatching,omitempty"`
}

// Home returns HomeNamespace, or its default.
func (c *Configuration) Home() string { return cmp.Or(c.HomeNamespace, PublishedNamespace) }

// BudgetOf returns the bytes of NamespaceBudget, or of its default. An exempt namespace has no end of them.
func (c *Configuration) BudgetOf(namespace string) int64 {
	switch {
	case c.Exempts(namespace):
		return maxBudget
	case c.NamespaceBudget == nil:
		return 20 << 20
	}
	return c.NamespaceBudget.Value()
}

// The bounds of NamespaceBudget.
const minBudget, maxBudget = 1 << 20, 1 << 40

// Exempts reports whether the namespace is exempt.
func (c *Configuration) Exempts(namespace string) bool {
	return slices.Contains(c.ExemptNamespaces, namespace)
}

// Annotations are further annotation keys to judge.
type Annotations struct {
	// Hosts are further annotation keys whose values are comma-separated hosts.
	Hosts []string `json:"hosts,omitempty"`
	// RawConfig are further keys that are raw config.
	RawConfig []string `json:"rawConfig,omitempty"`
}

// Claims governs first-come names.
type Claims struct {
	// Hold is how long an unused name stays with its namespace, and at least 1m. Default: 168h.
	Hold *Duration `json:"hold,omitempty"`
	// DeletedNamespaceHold is the same for the names, proofs and adoption of a deleted namespace. Default: claims.hold.
	DeletedNamespaceHold *Duration `json:"deletedNamespaceHold,omitempty"`
	// MaxPerNamespace roughly bounds the claims of one namespace. Default: 10000.
	MaxPerNamespace *int32 `json:"maxPerNamespace,omitempty"`
	// Verifier is asked before a new claim of an unlisted name.
	Verifier *Verifier `json:"verifier,omitempty"`
}

// Evictions governs DomainEvictions.
type Evictions struct {
	// Grace is how long an intruder has, once it is told, and at least 1m. Default: 24h.
	Grace *Duration `json:"grace,omitempty"`
	// KeepCopies is how long the copy of an evicted object is kept. Default: 720h.
	KeepCopies *Duration `json:"keepCopies,omitempty"`
	// OnlyTell keeps evictions from changing any object, and the chart from giving the rights for that.
	OnlyTell bool `json:"onlyTell,omitempty"`
}

// Proofs governs DomainProofs.
type Proofs struct {
	// Cluster is a DNS name of the operator's, which switches proofs on.
	Cluster string `json:"cluster"`
	// Resolver is a host, with a port unless that is 53. Default: the system's.
	Resolver string `json:"resolver,omitempty"`
	// Recheck is how often a record that was found is looked up again. Default: 1h.
	Recheck *Duration `json:"recheck,omitempty"`
	// Grace is how long a proof outlasts its record. Default: 168h.
	Grace *Duration `json:"grace,omitempty"`
}

// NewIndex returns an index that has no stored policy yet.
func (c *Configuration) NewIndex() *policy.Index {
	return policy.NewIndex(c.UnlistedHosts, c.Policies).Proving(ptr.Deref(c.Proofs, Proofs{}).Cluster)
}

// Verifier is an HTTPS service that knows which namespace may have which name.
// Exactly one of URL and Service is set.
type Verifier struct {
	URL     string            `json:"url,omitempty"`
	Service *ServiceReference `json:"service,omitempty"`
	// CABundle verifies the service's certificate. Default: the system's roots.
	CABundle PEM `json:"caBundle,omitempty"`
	// Timeout bounds one call. Default: 5s.
	Timeout *Duration `json:"timeout,omitempty"`
}

// ServiceReference names a Service, as in an admission webhook's clientConfig.
type ServiceReference struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Path      string `json:"path,omitempty"`
	// Port defaults to 443.
	Port int32 `json:"port,omitempty"`
}

// Duration is a time span such as "90s" or "1h".
type Duration struct {
	metav1.Duration
}

// UnmarshalJSON implements json.Unmarshaler.
func (d *Duration) UnmarshalJSON(data []byte) error {
	return withPath[Duration](d.Duration.UnmarshalJSON(data), string(data)+` (write hours, minutes and seconds, such as "90s", or "168h" for 7 days)`)
}

// PEM is PEM data, written in base64.
type PEM []byte

// UnmarshalJSON implements json.Unmarshaler.
func (p *PEM) UnmarshalJSON(data []byte) error {
	return withPath[PEM](json.Unmarshal(data, (*[]byte)(p)), "text that is not base64")
}

// withPath turns an error into the one kind to which the decoder adds a field path.
func withPath[T any](err error, value string) error {
	if err == nil {
		return nil
	}
	return &json.UnmarshalTypeError{Value: value, Type: reflect.TypeFor[T]()}
}
