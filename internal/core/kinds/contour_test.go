package kinds

import "testing"

func TestHTTPProxyUses(t *testing.T) {
	const kind = "projectcontour.io/v1 HTTPProxy"
	testUses(t, map[string]usesCase{
		"a root routes its host": {object(kind, `virtualhost: {fqdn: "*.a.test"}`), "spec.virtualhost.fqdn route *.a.test"},
		"a child has no use":     {object(kind, `routes: [{}]`), ""},
	})
}
