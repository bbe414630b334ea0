package kinds

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/ingressdomain/admission/internal/core/hosts"
)

const classAnnotation = "kubernetes.io/ingress.class"

// unlessWhole returns no paths if each takes its whole host, as most do.
func unlessWhole(paths []hosts.Path) []hosts.Path {
	if slices.ContainsFunc(paths, func(p hosts.Path) bool {
		return len(p.Value) > 1 || p.Rank != "" || p.Priority != 0 || p.Match != hosts.MatchElements && p.Match != hosts.MatchLoose && p.Match != hosts.MatchText
	}) {
		return slices.Clone(paths)
	}
	return nil
}

// rankOf describes the conditions of a match for a permit.
func rankOf[T any](conditions T) string {
	text, _ := json.Marshal(conditions) // It was decoded from JSON.
	return hosts.Brief(string(text))
}

// opaquePath notes a rule, listener or record that has no path.
func (s *survey) opaquePath(index int, port int64, rank string) {
	if port < 0 || port > math.MaxUint16 {
		port = 0
	}
	s.scope.Paths = append(s.scope.Paths, hosts.Path{Match: hosts.MatchOpaque, Rule: int32(index), Port: int32(port), Rank: hosts.Brief(rank)})
}

// via adds something that picks a part of the entrances.
func (s *survey) via(part string) {
	s.scope.Via = hosts.Brief(strings.TrimSpace(s.scope.Via + " " + part))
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
