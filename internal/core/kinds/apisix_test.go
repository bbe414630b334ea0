package kinds

import "testing"

func TestAPISIXUses(t *testing.T) {
	const group = "apisix.apache.org/v2 "
	testUses(t, map[string]usesCase{
		"each rule stands alone":  {object(group+"ApisixRoute", `http: [{match: {hosts: [a.test, b.test]}}, {match: {hosts: []}}, {}]`), "spec.http[0].match.hosts[0] route a.test; spec.http[0].match.hosts[1] route b.test; spec.http[1].match.hosts catch-all; spec.http[2].match.hosts catch-all"},
		"so does each stream":     {object(group+"ApisixRoute", `stream: [{match: {host: a.test}}, {match: {ingressPort: 9100}}]`), "spec.stream[0].match.host route a.test; spec.stream[1].match.host catch-all"},
		"a filter is raw":         {object(group+"ApisixRoute", `http: [{match: {hosts: [a.test], filter_func: f}}]`), "spec.http[0].match.hosts[0] route a.test; spec.http[0].match.filter_func raw"},
		"a certificate has hosts": {object(group+"ApisixTls", `hosts: ["*.a.test"]`), "spec.hosts[0] certificate *.a.test"},
	})
}
