package kinds

import "testing"

func TestRouteGroupUses(t *testing.T) {
	const kind = "zalando.org/v1 RouteGroup"
	testUses(t, map[string]usesCase{
		"hosts and certificates": {object(kind, `hosts: [a.test], tls: [{hosts: [b.test]}]`), "spec.hosts[0] route a.test; spec.tls[0].hosts[0] certificate b.test"},
		"no host is every one":   {object(kind, `routes: [{predicates: [True()]}]`), "spec.hosts catch-all"},
	})
}
