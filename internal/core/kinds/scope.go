package kinds

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/ingressdomain/admission/internal/core/hosts"
)

const classAnnotation = "kubernetes.io/ingress.class"

// withHostWide adds the annotation that undoes the confinement of an object to its paths.
func withHostWide(r hosts.Reader, paths []hosts.Path, uses []hosts.Use, annotations map[string]string) []hosts.Path {
	if len(paths) == 0 && !slices.ContainsFunc(uses, func(use hosts.Use) bool { return use.Role == hosts.RoleSolver }) {
		return nil
	}
	if key := r.HostWide(annotations); key != "" {
		return slices.Insert(paths, 0, hosts.Path{Value: key, Match: hosts.MatchAnywhere, Rule: hosts.AllRules})
	}
	return paths
}

// classesOf returns every class that an object names, since controllers differ on which wins.
// One that only some controllers read cannot stand alone, as the others see no class.
func classesOf(field string, annotations map[string]string) (classes []hosts.Entrance) {
	if field != "" {
		classes = append(classes, hosts.Entrance{Kind: hosts.EntranceClass, Name: field})
	} else if annotations[classAnnotation] == "" {
		return nil
	}
	for key, class := range annotations {
		if strings.HasSuffix(key, "/ingress.class") {
			classes = append(classes, hosts.Entrance{Kind: hosts.EntranceClass, Name: class})
		}
	}
	slices.SortFunc(classes, func(a, b hosts.Entrance) int { return cmp.Compare(a.Name, b.Name) })
	return slices.Compact(classes)
}

// classSource says where a kind's controller looks for its class.
type classSource uint8

const (
	classField classSource = 1 << iota // spec.ingressClassName
	classAnnotations
)

// classedBy gives a kind its entrances. A class that its controller ignores must not count.
func (k *Kind) classedBy(source classSource) *Kind {
	read := k.read
	k.read = func(r hosts.Reader, object, stored runtime.Object) Footprint {
		classesIn := func(object runtime.Object) []hosts.Entrance {
			var field string
			var annotations map[string]string
			if source&classField != 0 {
				field, _, _ = unstructured.NestedString(object.(*unstructured.Unstructured).Object, "spec", "ingressClassName")
			}
			if source&classAnnotations != 0 {
				annotations = object.(*unstructured.Unstructured).GetAnnotations()
			}
			return classesOf(field, annotations)
		}
		footprint := read(r, object, stored)
		footprint.Scope.Entrances = classesIn(object)
		// Nothing else has widened, so Stored is right as it is.
		footprint.Widens = footprint.Widens || !slices.Equal(footprint.Scope.Entrances, classesIn(stored))
		return footprint
	}
	return k
}
