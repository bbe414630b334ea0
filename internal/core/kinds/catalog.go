package kinds

import (
	_ "embed"
	"regexp"

	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/yaml"
)

//go:embed catalog.yaml
var catalogText []byte

// description is a kind that is given by its fields. A configuration can state only the first three.
type description struct {
	Resource string  `json:"resource"`
	Kind     string  `json:"kind"`
	Hosts    []Field `json:"hosts"`

	// Versions are those that can be read. With none, any can.
	Versions []string `json:"versions"`
	// SolverPaths is the one field that has the paths of its routes, by which it can be a solver.
	SolverPaths string `json:"solverPaths"`
	// These say where its controller looks for a class.
	ClassInField       bool `json:"classInField"`
	ClassInAnnotations bool `json:"classInAnnotations"`
	// Mentions matches the hosts that many namespaces have, and that take nothing from another.
	Mentions *regexp.Regexp `json:"mentions"`
	// Stream is set if it routes connections by their SNI alone.
	Stream bool `json:"stream"`
}

func (d *description) resource() schema.GroupResource { return schema.ParseGroupResource(d.Resource) }

func catalog() (all []description) {
	utilruntime.Must(yaml.UnmarshalStrict(catalogText, &all))
	return all
}

// catalogKinds joins the entries of one resource that follow each other.
func catalogKinds() (all []*Kind) {
	for _, d := range catalog() {
		kind := d.declare()
		if last := len(all) - 1; last >= 0 && all[last].resource == kind.resource {
			all[last] = inEither(all[last], kind)
		} else {
			all = append(all, kind)
		}
	}
	return all
}
