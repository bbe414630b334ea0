package kinds

import "testing"

func TestDomainMappingUses(t *testing.T) {
	testUses(t, map[string]usesCase{
		"its name is its host": {object("serving.knative.dev/v1beta1 DomainMapping", `ref: {name: a}`), "metadata.name route web"},
	})
}
