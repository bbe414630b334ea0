package kinds

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// Footprint is what the write of an object asks for.
type Footprint struct {
	// Uses are those of the object as written. What does not fit the kind is a use
	// too, of the kind hosts.Unreadable.
	Uses []hosts.Use
	// Widens is set for a create, and for an update that could give the object
	// traffic, DNS records or certificates that it did not have.
	Widens bool
	// Stored are the uses of the object that an update replaces. If the update does
	// not widen, they are Uses, since it had all of those.
	Stored []hosts.Use
	// Scope is that of the object as written.
	Scope hosts.Scope
	// Latent are those of the object as written, and StoredLatent those of the one that it replaces.
	Latent, StoredLatent []Latent

	grant *policy.Grant
}

// Reader reads footprints. The zero Reader knows the built-in annotations.
type Reader struct {
	annotations hosts.Reader
}

// NewReader returns a Reader that also knows the annotations of hosts.NewReader.
func NewReader(hostKeys, rawConfigKeys []string) Reader {
	return Reader{hosts.NewReader(hostKeys, rawConfigKeys)}
}

// Read returns the footprint of writing object over stored, which is nil for a create.
// A Typed kind must have its versioned Go type, and any other must be unstructured.
func (r Reader) Read(kind *Kind, object, stored runtime.Object) Footprint {
	return kind.read(r.annotations, object, stored)
}

// Skips reports, with no conversion and no allocation, that an object has no use because
// only annotations could give it one. If it is false, the object may still have none.
func (r Reader) Skips(kind *Kind, object runtime.Object) bool {
	if kind.onlyAnnotations == nil {
		return false
	}
	metadata, ok := object.(metav1.Object)
	return ok && !r.annotations.KnowsAny(kind.onlyAnnotations, metadata.GetAnnotations())
}

// Triggers returns the annotation keys, and the stems of keys, without any of which Skips
// is true. It returns none for a kind that is never skipped.
func (r Reader) Triggers(kind *Kind) (keys, stems []string) {
	if kind.onlyAnnotations == nil {
		return nil, nil
	}
	return r.annotations.Keys(kind.onlyAnnotations)
}

// Object is all that is kept of a stored object. It is immutable.
type Object struct {
	Kind *Kind
	types.NamespacedName
	Uses   []hosts.Use
	Latent []Latent
	// scope is nil for the zero scope, which saves a third of an Object.
	scope *hosts.Scope
	// Grant is set for a valid DomainGrant.
	Grant *policy.Grant
	// Created is the creation time in Unix seconds.
	Created int64
	// Weight is that of its footprint.
	Weight int64
}

// APIObject is an object with metadata.
type APIObject interface {
	runtime.Object
	metav1.Object
}

// Digest reduces a stored object to what is kept of it.
func (r Reader) Digest(kind *Kind, object APIObject) *Object {
	footprint := r.Read(kind, object, nil)
	footprint.detach()
	return footprint.Object(kind, types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}, object.GetCreationTimestamp().Unix())
}

// Object returns what is kept of the object once it is stored.
func (f *Footprint) Object(kind *Kind, name types.NamespacedName, created int64) *Object {
	object := &Object{Kind: kind, NamespacedName: name, Uses: f.Uses, Latent: f.Latent, Grant: f.grant, Created: created, Weight: f.Weight()}
	if !f.Scope.Equal(hosts.Scope{}) {
		object.scope = new(f.Scope)
	}
	return object
}

// Footprint returns that of creating the object.
func (o *Object) Footprint() Footprint {
	return Footprint{Uses: o.Uses, Latent: o.Latent, Widens: true, Scope: o.Scope(), grant: o.Grant}
}

// IsEmpty reports whether nothing need be kept of the object.
func (o *Object) IsEmpty() bool { return len(o.Uses)+len(o.Latent) == 0 }

// Scope returns the paths and entrances of the object.
func (o *Object) Scope() hosts.Scope { return ptr.Deref(o.scope, hosts.Scope{}) }

// Compare orders objects by namespace, name and kind.
func (o *Object) Compare(other *Object) int {
	return cmp.Or(cmp.Compare(o.Namespace, other.Namespace), cmp.Compare(o.Name, other.Name), cmp.Compare(o.Kind.id, other.Kind.id))
}
