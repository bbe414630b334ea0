package kinds

import "testing"

func TestTCPIngressUses(t *testing.T) {
	const kind = "configuration.konghq.com/v1beta1 TCPIngress"
	testUses(t, map[string]usesCase{
		"a rule and a certificate":       {object(kind, `rules: [{host: a.test}], tls: [{hosts: [b.test]}]`), "spec.rules[0].host route a.test; spec.tls[0].hosts[0] certificate b.test"},
		"a hostless rule takes the port": {object(kind, `rules: [{port: 9000}]`), "spec.rules[0].host catch-all"},
	})
}
