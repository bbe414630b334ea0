package kinds

import (
	"testing"

	"github.com/ingressdomain/admission/internal/fixture"
)

func TestDNSEndpointUses(t *testing.T) {
	const at = "spec.endpoints[0].dnsName "
	cases := map[string]usesCase{"NGINX's copy is read alike": {object("externaldns.nginx.org/v1 DNSEndpoint", "endpoints: [{dnsName: a.test}]"), at + "dns a.test"}}
	for name, tc := range map[string][2]string{
		"a name is folded":               {"dnsName: A.test.", at + "dns a.test"},
		"another alphabet is mapped":     {"dnsName: bücher.test", at + "dns xn--bcher-kva.test"},
		"a challenge speaks for a name":  {"dnsName: _acme-challenge.a.test", at + "dns a.test"},
		"so do a service and a mail key": {"dnsName: key._domainkey._x.a.test", at + "dns a.test"},
		"underscores alone are raw":      {"dnsName: _x", at + "raw"},
		"a delegation takes the subtree": {"dnsName: a.test, recordType: ns", at + "dns a.test; " + at + "dns *.a.test"},
		"so does an alias of a subtree":  {"dnsName: a.test, recordType: DNAME", at + "dns a.test; " + at + "dns *.a.test"},
		"a delegated challenge does not": {"dnsName: _acme-challenge.a.test, recordType: NS", at + "dns a.test"},
		"a setting can name a host": {"providerSpecific: [{name: external-dns.kubernetes.io/cloudflare-custom-hostname, value: b.test}]",
			"spec.endpoints.providerSpecific[external-dns.kubernetes.io/cloudflare-custom-hostname] dns b.test"},
	} {
		cases[name] = usesCase{object(fixture.DNSEndpoint, "endpoints: [{"+tc[0]+"}]"), tc[1]}
	}
	testUses(t, cases)
	testChanges(t, map[string]change{
		"a new type":      {fixture.DNSEndpoint, "endpoints: [{dnsName: a.test, recordType: A}]", "endpoints: [{dnsName: a.test, recordType: A}, {dnsName: a.test, recordType: MX}]", true, false},
		"a new challenge": {fixture.DNSEndpoint, "endpoints: [{dnsName: a.test}]", "endpoints: [{dnsName: a.test}, {dnsName: _acme-challenge.a.test}]", true, false},
		"not a target":    {fixture.DNSEndpoint, "endpoints: [{dnsName: a.test}]", "endpoints: [{dnsName: a.test, targets: [192.0.2.1], recordTTL: 60}]", false, false},
	})
}
