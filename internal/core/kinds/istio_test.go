package kinds

import (
	"runtime"
	"strings"
	"testing"

	"github.com/ingressdomain/admission/internal/fixture"
)

func TestIstioGatewayUses(t *testing.T) {
	const at = "spec.servers[0].hosts"
	cases := map[string]usesCase{}
	for name, tc := range map[string][2]string{
		"a namespace is no part of a host": {`port: {protocol: https}, hosts: [A.test, ./b.test, "*/*.c.test"]`, at + "[0] listener a.test; " + at + "[1] listener b.test; " + at + "[2] listener *.c.test"},
		"any host is no use":               {`port: {protocol: HTTP}, hosts: ["*", "./*"]`, ""},
		"nor when TLS is passed through":   {`port: {protocol: TLS}, tls: {mode: PASSTHROUGH}, hosts: ["*"]`, ""},
		"unless TLS ends in a TCP route":   {`port: {protocol: TLS}, tls: {mode: SIMPLE}, hosts: ["*"]`, at + "[0] catch-all"},
		"TCP takes the port":               {`port: {protocol: TCP}, hosts: [a.test]`, "spec.servers[0].port.protocol catch-all; " + at + "[0] listener a.test"},
		"a Service's name is a mention":    {`port: {protocol: HTTP}, hosts: ["*.svc.cluster.local"]`, at + "[0] mention *.svc.cluster.local"},
	} {
		cases[name] = usesCase{object(fixture.IstioGateway, "servers: [{"+tc[0]+"}]"), tc[1]}
	}
	testUses(t, cases)

	const server = "servers: [{port: {number: 80, protocol: HTTP}, hosts: [a.test]}]"
	testChanges(t, map[string]change{
		"a selector":   {fixture.IstioGateway, server, server + ", selector: {app: a}", true, true},
		"a port":       {fixture.IstioGateway, server, "servers: [{port: {number: 81, protocol: HTTP}, hosts: [a.test]}]", true, true},
		"a new host":   {fixture.IstioGateway, server, `servers: [{port: {number: 80, protocol: HTTP}, hosts: ["*", a.test]}]`, true, false},
		"a redirect":   {fixture.IstioGateway, server, "servers: [{port: {number: 80, protocol: HTTP}, hosts: [a.test], tls: {httpsRedirect: true}}]", true, true},
		"not its name": {fixture.IstioGateway, server, "servers: [{port: {number: 80, protocol: HTTP, name: a}, hosts: [a.test]}]", false, false},
	})
}

func TestIstioRouteUses(t *testing.T) {
	const at = "spec.hosts[0] "
	testUses(t, map[string]usesCase{
		"on a gateway a host is routed":   {object(fixture.VirtualService, `hosts: [a.test], gateways: [mesh, edge/a], exportTo: ["."]`), at + "route a.test"},
		"a match can name the gateway":    {object(fixture.VirtualService, "hosts: [a.test], http: [{match: [{gateways: [a]}]}]"), at + "route a.test"},
		"any host is a catch-all":         {object(fixture.VirtualService, `hosts: ["*"], gateways: [a]`), at + "catch-all"},
		"a stray SNI is routed too":       {object(fixture.VirtualService, "hosts: [a.test], gateways: [a], tls: [{match: [{sniHosts: [a.test, b.test]}]}]"), at + "route a.test; spec.tls[0].match[0].sniHosts route b.test"},
		"a Service's name is routed too":  {object(fixture.VirtualService, "hosts: [web.own.svc.cluster.local, web], gateways: [a]"), at + "route web.own.svc.cluster.local"},
		"in the mesh a host is a mention": {object(fixture.VirtualService, "hosts: [a.test, web], gateways: [mesh]"), at + "mention a.test"},
		"unless it is kept to itself":     {object(fixture.VirtualService, `hosts: [a.test], exportTo: [".", own]`), ""},
		"or published":                    {object(fixture.VirtualService, `hosts: [a.test], exportTo: ["."]`, "external-dns.alpha.kubernetes.io/target", "192.0.2.1"), at + "dns a.test"},
		"TCP takes another's server":      {object(fixture.VirtualService, "hosts: [x], gateways: [edge/a], tcp: [{}]"), "spec.tcp catch-all"},
		"its own is judged itself":        {object(fixture.VirtualService, "hosts: [x], gateways: [a, ./b, own/c], tcp: [{}]"), ""},
		"a delegate has no use":           {object(fixture.VirtualService, "http: [{match: [{uri: {prefix: /}}]}]"), ""},
		"a match of the wrong type":       {object(fixture.VirtualService, "http: [{match: [{gateways: a}]}]"), "spec.http.match.gateways unreadable"},

		"a ServiceEntry mentions":         {object(fixture.ServiceEntry, `hosts: ["*.a.test"], exportTo: [".", other]`), at + "mention *.a.test"},
		"but not if it is kept to itself": {object(fixture.ServiceEntry, `hosts: [a.test], exportTo: ["."]`), ""},
	})

	const host = "hosts: [a.test], "
	testChanges(t, map[string]change{
		"a new gateway":            {fixture.VirtualService, host + "gateways: [a]", host + "gateways: [a, b]", true, false},
		"a wider export":           {fixture.VirtualService, host + "exportTo: [a]", host, true, false},
		"a lost condition":         {fixture.VirtualService, host + "http: [{match: [{uri: {prefix: /a}, port: 80}]}]", host + "http: [{match: [{uri: {prefix: /a}}]}]", true, true},
		"a lost match":             {fixture.VirtualService, host + "http: [{match: [{port: 80}]}]", host + "http: [{}]", true, false},
		"another protocol":         {fixture.VirtualService, host + "http: [{}]", host + "http: [{}], tcp: [{}]", true, false},
		"not a weight":             {fixture.VirtualService, host + "http: [{route: [{weight: 1}]}]", host + "http: [{route: [{weight: 2}]}]", false, false},
		"an entry's export":        {fixture.ServiceEntry, host + "exportTo: [a]", host + `exportTo: [a, "*"]`, true, false},
		"or its resolution":        {fixture.ServiceEntry, host, host + "resolution: DNS", true, true},
		"a gateway for all routes": {fixture.VirtualService, host + "gateways: [a], http: [{match: [{gateways: [b]}]}]", host + "gateways: [a, b], http: [{match: [{gateways: [b]}]}]", true, false},
	})
}

func TestAServerCostsNoMoreForHavingManyHosts(t *testing.T) {
	written := object(fixture.IstioGateway, "servers: [{port: {protocol: HTTP}, bind: "+strings.Repeat("a", 10000)+", hosts: ["+strings.Repeat(`"*",`, 1000)+"]}]")
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	read(written, nil)
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 1<<20 {
		t.Errorf("an object of 14 KB took %d bytes", after.TotalAlloc-before.TotalAlloc)
	}
}
