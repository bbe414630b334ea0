package kinds

import (
	"testing"

	"github.com/ingressdomain/admission/internal/fixture"
)

func TestOpenShiftRouteUses(t *testing.T) {
	admitted := object(fixture.OpenShiftRoute, "host: a.test")
	admitted.Object["status"] = map[string]any{"ingress": []any{map[string]any{"host": "a.test"}, map[string]any{"host": "b.test"}}}
	testUses(t, map[string]usesCase{
		"a host in any case":           {object(fixture.OpenShiftRoute, "host: A.test, subdomain: b"), "spec.host route a.test"},
		"its siblings by a policy":     {object(fixture.OpenShiftRoute, "host: a.b.test, wildcardPolicy: Subdomain"), "spec.host route a.b.test; spec.wildcardPolicy route *.b.test"},
		"a subdomain can be anybody's": {object(fixture.OpenShiftRoute, "subdomain: a"), "spec.subdomain catch-all"},
		"a host yet to be generated":   {object(fixture.OpenShiftRoute, "wildcardPolicy: None"), ""},
		"a status can name another":    {admitted, "spec.host route a.test; status.ingress[1].host mention b.test"},
	})
	testChanges(t, map[string]change{
		"a path":        {fixture.OpenShiftRoute, "host: a.test", "host: a.test, path: /a", true, true},
		"not a backend": {fixture.OpenShiftRoute, "host: a.test", "host: a.test, to: {name: a}", false, false},
	})
	if !read(admitted, object(fixture.OpenShiftRoute, "host: a.test")).Widens {
		t.Error("a new host in the status does not widen")
	}
}
