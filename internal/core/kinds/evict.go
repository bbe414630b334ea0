package kinds

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/internal/core/hosts"
)

// Part is one path of a use, or all of a use that has none.
type Part struct {
	Use hosts.Use
	// Index is the path's among those that PathsOf returns.
	Index int
	// Whole is set if the object may have nothing that it has on the host.
	Whole bool
}

// PathsOf returns at least one. What has none takes "/".
func PathsOf(use hosts.Use, scope hosts.Scope) []hosts.Path {
	if paths := slices.Concat(scope.PathsOf(use)); len(paths) > 0 && use.Role <= hosts.RoleSolver {
		return paths
	}
	return []hosts.Path{{Value: "/"}}
}

// PartsByHost counts the parts of some uses.
func PartsByHost(uses []hosts.Use, scope hosts.Scope) map[string]int {
	parts := map[string]int{}
	for _, use := range uses {
		if use.IsHost() {
			parts[use.Value] += len(PathsOf(use, scope))
		}
	}
	return parts
}

// editor takes hosts out of the spec of one kind.
type editor struct {
	// core is the list without which an object has nothing to do, or takes every host.
	core string
	edit func(*cutting, fields)
}

func editorOf(kind *Kind) (e editor, editable bool) {
	switch kind {
	case ingress:
		return editor{"rules", (*cutting).editIngress}, true
	case httpRoute, grpcRoute, tlsRoute:
		return editor{"hostnames", (*cutting).editRoute}, true
	case virtualService:
		return editor{"hosts", (*cutting).editVirtualService}, true
	case dnsEndpoint, nginxDNSEndpoint:
		return editor{"endpoints", (*cutting).editDNSEndpoint}, true
	}
	return editor{"routes", (*cutting).editTraefikRoute}, kind.IsTraefiks() && kind.role == RoleRoute
}

// Editable reports whether an eviction can edit the spec of the kind, and delete its objects. It can edit the
// host annotations of any.
func (k *Kind) Editable() bool {
	_, editable := editorOf(k)
	return editable
}

// DigestWhole is Digest for an object of any kind as a dynamic client reads it.
func (r Reader) DigestWhole(kind *Kind, object *unstructured.Unstructured) (*Object, error) {
	if !kind.Typed() {
		return r.Digest(kind, object), nil
	}
	typed := kind.example.DeepCopyObject().(APIObject)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed); err != nil {
		return nil, err
	}
	return r.Digest(kind, typed), nil
}

// Remnant is what is left of an object once some parts are taken out, as far as that can be done.
type Remnant struct {
	// Object is nil if nothing is left, and the object is to be deleted.
	Object *unstructured.Unstructured
	// Digest is that of Object.
	Digest *Object
}

// Cut takes parts out of an object that has a digest. It returns nil if it can take none without giving the object
// something new, such as a catch-all.
func (r Reader) Cut(object *unstructured.Unstructured, digest *Object, parts []Part) *Remnant {
	if slices.ContainsFunc(digest.Uses, func(use hosts.Use) bool { return use.Kind == hosts.Unreadable }) {
		return nil
	}
	c := &cutting{reader: r, digest: digest, scope: digest.Scope(), taken: map[hosts.Use]sets.Set[int]{}, whole: sets.New[hosts.Use]()}
	for _, part := range parts {
		if c.taken[part.Use] == nil {
			c.taken[part.Use] = sets.New[int]()
		}
		if c.taken[part.Use].Insert(part.Index); part.Whole && sharesPaths(digest) {
			c.whole.Insert(part.Use)
		}
	}
	// The loss of an annotation can widen, and must not save the rest.
	for _, annotations := range []map[string]string{c.editAnnotations(object.GetAnnotations()), object.GetAnnotations()} {
		edited := object.DeepCopy()
		if !maps.Equal(annotations, object.GetAnnotations()) {
			edited.SetAnnotations(annotations)
		}
		if left := c.finish(object, edited); left != nil {
			return left
		}
	}
	return nil
}

// cutting is the parts that are being taken out of one object.
type cutting struct {
	reader Reader
	digest *Object
	scope  hosts.Scope
	taken  map[hosts.Use]sets.Set[int]
	// whole are the uses that go with all their paths, of which some are other owners'.
	whole sets.Set[hosts.Use]
}

// sharesPaths reports whether no single path can be taken from one of an object's hosts.
func sharesPaths(object *Object) bool {
	return object.Kind == virtualService || slices.ContainsFunc(object.Uses, func(use hosts.Use) bool {
		index, _ := use.Indexes()
		return use.Place() == routeHostname && index > 0
	})
}

func (c *cutting) takesAll(use hosts.Use) bool {
	return c.whole.Has(use) || c.taken[use].Len() == len(PathsOf(use, c.scope))
}

func (c *cutting) finish(object, edited *unstructured.Unstructured) *Remnant {
	emptied := false
	if e, editable := editorOf(c.digest.Kind); editable {
		spec, _ := edited.Object["spec"].(fields)
		had := len(itemsOf(spec, e.core))
		e.edit(c, spec)
		emptied = had > 0 && len(itemsOf(spec, e.core)) == 0
	}
	after, err := c.reader.DigestWhole(c.digest.Kind, edited)
	if err != nil {
		return nil
	}
	if emptied && !slices.ContainsFunc(after.Uses, hosts.Use.IsHost) {
		return &Remnant{Digest: &Object{Kind: after.Kind, NamespacedName: after.NamespacedName}}
	}
	had := sets.New[hosts.Use]()
	for _, use := range c.digest.Uses {
		had.Insert(hosts.Use{Kind: use.Kind, Value: use.Value})
	}
	if emptied && c.digest.Kind.role == RoleRoute || reflect.DeepEqual(object, edited) ||
		c.reader.annotations.AnnotationsWiden(object.GetAnnotations(), edited.GetAnnotations()) ||
		slices.ContainsFunc(after.Uses, func(use hosts.Use) bool { return !had.Has(hosts.Use{Kind: use.Kind, Value: use.Value}) }) {
		return nil
	}
	return &Remnant{edited, after}
}

// editAnnotations drops each item of a list that has nothing but taken uses.
func (c *cutting) editAnnotations(annotations map[string]string) map[string]string {
	places := map[string]*hosts.Place{}
	for use := range c.taken {
		if use.InAnnotation() && use.Place().Path == ingressAnnotations.Path {
			places[use.Key()] = use.Place()
		}
	}
	for key, at := range places {
		items := strings.Split(annotations[key], ",")
		var spec []hosts.Use
		if len(items) == 1 { // It may be a switch that derives hosts from those of the spec.
			spec = slices.DeleteFunc(slices.Clone(c.digest.Uses), hosts.Use.InAnnotation)
		}
		items = slices.DeleteFunc(items, func(item string) bool {
			uses := c.reader.annotations.AppendAnnotations(spec, at, map[string]string{key: item})[len(spec):]
			return len(uses) > 0 && !slices.ContainsFunc(uses, func(use hosts.Use) bool { return use.CanHold() && c.taken[use] == nil || !use.IsHost() })
		})
		if annotations[key] = strings.Join(items, ","); len(items) == 0 {
			delete(annotations, key)
		}
	}
	return annotations
}
