package verdict

import (
	"iter"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/internal/core/inventory"
	"github.com/ingressdomain/admission/internal/core/kinds"
)

// Snapshot is the state of a cluster, as its owner fills it in. One goroutine each may add namespaces,
// claims and objects at the same time, but none may while it is being read.
type Snapshot struct {
	// Setup is that of its State.
	Setup *inventory.Inventory

	labels               map[string]labels.Set
	claims               map[string]string
	unverified, unrouted sets.Set[string] // Names.
	claimed              map[string]int   // Claims by namespace.
	since                map[string]int64
	objects              *inventory.Inventory
}

// NewSnapshot returns the state of an empty cluster.
func NewSnapshot() *Snapshot {
	return &Snapshot{labels: map[string]labels.Set{}, claims: map[string]string{}, unverified: sets.New[string](), unrouted: sets.New[string](), claimed: map[string]int{}, since: map[string]int64{}, objects: inventory.New(), Setup: inventory.New()}
}

// State follows the snapshot as it changes.
func (s *Snapshot) State() State {
	return State{Namespaces: s, Claims: s, Objects: s.objects, Setup: s.Setup}
}

// AddNamespace adds a namespace, or replaces its labels.
func (s *Snapshot) AddNamespace(name string, set labels.Set) {
	s.labels[name] = labels.Merge(set, labels.Set{corev1.LabelMetadataName: name})
}

// DeleteNamespace removes a namespace and its objects. Its claims stay.
func (s *Snapshot) DeleteNamespace(name string) {
	delete(s.labels, name)
	for _, object := range s.objects.Objects() {
		if object.Namespace == name {
			s.objects.Delete(object)
		}
	}
}

// SetClaim gives a name's claim to a namespace.
func (s *Snapshot) SetClaim(name, namespace string) {
	if old, exists := s.claims[name]; exists {
		s.claimed[old]--
		if old != namespace {
			s.unverified.Delete(name)
			s.MarkUnrouted(name, false)
		}
	}
	s.claims[name] = namespace
	s.claimed[namespace]++
}

// LoadClaim adds a stored claim.
func (s *Snapshot) LoadClaim(name string, claim *Claim) {
	s.SetClaim(name, claim.Namespace)
	s.MarkUnrouted(name, claim.Unrouted)
	if s.since[name] = claim.Since; claim.Unverified {
		s.MarkUnverified(name)
	}
}

// MarkUnverified notes that the verifier has not said yes to the claim of a name.
func (s *Snapshot) MarkUnverified(name string) { s.unverified.Insert(name) }

// MarkUnrouted notes whether the claim of a name is one that no route has kept.
func (s *Snapshot) MarkUnrouted(name string, unrouted bool) {
	if s.unrouted.Delete(name); unrouted {
		s.unrouted.Insert(name)
	}
}

// SetObject adds a stored object, or replaces the one of its kind and name.
// One with no uses is as good as deleted.
func (s *Snapshot) SetObject(object *kinds.Object) {
	s.objects.Set(object)
}

// Store does to the snapshot what an admitted write does to a cluster: it claims the
// names that the verdict lets it take, and stores the object.
func (s *Snapshot) Store(object *kinds.Object, v *Verdict) {
	if v.Plan != nil {
		toTake, _ := v.Plan.Allot(s.Claim)
		for _, name := range toTake {
			s.SetClaim(name.Host, object.Namespace)
			s.MarkUnrouted(name.Host, !name.Routed && (name.Holder.Basis != ByClaim || s.unrouted.Has(name.Host)))
		}
	}
	s.SetObject(object)
}

// Namespaces returns the names of the known namespaces, sorted.
func (s *Snapshot) Namespaces() []string { return slices.Sorted(maps.Keys(s.labels)) }

// Claims yields each claimed name with its namespace, in no order.
func (s *Snapshot) Claims() iter.Seq2[string, string] { return maps.All(s.claims) }

// Objects returns the stored objects that have uses, sorted.
func (s *Snapshot) Objects() []*kinds.Object {
	all := s.objects.Objects()
	slices.SortFunc(all, (*kinds.Object).Compare)
	return all
}

// Labels implements Namespaces. An unknown namespace has the one label that all have.
func (s *Snapshot) Labels(namespace string) (labels.Set, bool) {
	if set, known := s.labels[namespace]; known {
		return set, true
	}
	return labels.Set{corev1.LabelMetadataName: namespace}, false
}

// Claim implements Claims.
func (s *Snapshot) Claim(name string) *Claim {
	if namespace, exists := s.claims[name]; exists {
		return &Claim{Namespace: namespace, Unverified: s.unverified.Has(name), Unrouted: s.unrouted.Has(name), Since: s.since[name], NamespaceGone: s.labels[namespace] == nil}
	}
	return nil
}

// ClaimsOf implements Claims.
func (s *Snapshot) ClaimsOf(namespace string) int { return s.claimed[namespace] }

// ClaimsBelow implements Claims.
func (s *Snapshot) ClaimsBelow(domain string) (names []string) {
	for name := range s.claims {
		if _, above, _ := strings.Cut(name, "."); above == domain {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
