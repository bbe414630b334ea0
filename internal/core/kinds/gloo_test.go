package kinds

import "testing"

func TestGlooUses(t *testing.T) {
	const kind = "gateway.solo.io/v1 VirtualService"
	testUses(t, map[string]usesCase{
		"domains and SNI":        {object(kind, `virtualHost: {domains: ["a.test:80"]}, sslConfig: {sniDomains: [b.test]}`), "spec.virtualHost.domains[0] route a.test; spec.sslConfig.sniDomains[0] listener b.test"},
		"a glob is raw":          {object(kind, `virtualHost: {domains: ["*-a.test", "*:80"]}`), "spec.virtualHost.domains[0] raw; spec.virtualHost.domains[1] catch-all"},
		"no domain is every one": {object(kind, `virtualHost: {}`), "spec.virtualHost.domains catch-all"},
	})
}
