package kinds

import "testing"

const (
	httpListener = "{name: a, port: 80, protocol: HTTP}"
	tcpListener  = "{name: b, port: 81, protocol: TCP}"
)

func TestListenerUses(t *testing.T) {
	const internal = "external-dns.alpha.kubernetes.io/internal-hostname"
	testUses(t, map[string]usesCase{
		"a named listener is a use": {object("Gateway", `listeners: [`+httpListener+`, {hostname: "*.a.test", protocol: TLS, allowedRoutes: {namespaces: {from: All}}}]`),
			"spec.listeners[1].hostname listener *.a.test"},
		"a hostless one is none": {object("Gateway", "listeners: [{protocol: HTTP}, {protocol: HTTPS}, {protocol: TLS, tls: {mode: Passthrough}}, {protocol: UDP}, {protocol: HBONE}]"), ""},
		"unless TLS can end in a TCPRoute": {object("Gateway", "listeners: [{protocol: TLS}, {protocol: TLS, allowedRoutes: {kinds: [{kind: TLSRoute}]}}, {protocol: TLS, allowedRoutes: {kinds: [{kind: TCPRoute}]}}]"),
			"spec.listeners[0].allowedRoutes.kinds own catch-all; spec.listeners[2].allowedRoutes.kinds own catch-all"},
		"TCP takes the port":            {object("Gateway", "listeners: ["+tcpListener+"]"), "spec.listeners[0].protocol own catch-all"},
		"so may an unknown protocol":    {object("Gateway", "listeners: [{protocol: example.com/raw, hostname: a.test}]"), "spec.listeners[0].hostname listener a.test; spec.listeners[0].protocol own catch-all"},
		"an address can be another's":   {object("Gateway", "addresses: [{value: 192.0.2.1}, {type: Hostname, value: edge.edge.svc}]"), "spec.addresses[1].type catch-all"},
		"infrastructure can name hosts": {object("Gateway", "infrastructure: {annotations: {"+dnsKey+": a.test, "+internal+": b.test}}"), "spec.infrastructure.annotations[" + internal + "] dns b.test; spec.infrastructure.annotations[" + dnsKey + "] dns a.test"},
		"or steer its Service":          {object("Gateway", "infrastructure: {annotations: {haproxy.org/route-acl: always_true}}"), "spec.infrastructure.annotations[haproxy.org/route-acl] raw"},
		"so can a certificate's key":    {object("Gateway", "", "cert-manager.io/alt-names", "a.test"), "metadata.annotations[cert-manager.io/alt-names] certificate a.test"},

		"a ListenerSet's name is a use": {object("ListenerSet", "parentRef: {name: a}, listeners: [{hostname: a.test, protocol: HTTPS}]"), "spec.listeners[0].hostname listener a.test"},
		"under its earlier name too":    {object("XListenerSet", "parentRef: {name: a}, listeners: [{hostname: a.test, protocol: HTTPS}]"), "spec.listeners[0].hostname listener a.test"},
		"with none, it is a catch-all":  {object("ListenerSet", "parentRef: {name: a}, listeners: ["+httpListener+"]"), "spec.listeners[0].hostname catch-all"},
		"but UDP cannot have one":       {object("ListenerSet", "parentRef: {name: a}, listeners: [{protocol: UDP}]"), ""},
		"its TCP port may be its own":   {object("ListenerSet", "parentRef: {name: a}, listeners: ["+tcpListener+"]"), "spec.listeners[0].protocol own catch-all"},
		"but not on another's Gateway":  {object("ListenerSet", "parentRef: {name: a, namespace: edge}, listeners: ["+tcpListener+"]"), "spec.listeners[0].protocol catch-all"},
	})
}

func TestListenerUpdates(t *testing.T) {
	one := func(fields string) string {
		return "listeners: [{hostname: a.test, port: 443, protocol: HTTPS, " + fields + "}]"
	}
	plain := one("name: a")
	testChanges(t, map[string]change{
		"a new listener":          {"Gateway", "listeners: [" + tcpListener + "]", "listeners: [" + httpListener + ", " + tcpListener + "]", true, false},
		"another port":            {"Gateway", plain, "listeners: [{hostname: a.test, port: 8443, protocol: HTTPS}]", true, true},
		"another protocol":        {"ListenerSet", plain, "listeners: [{hostname: a.test, port: 443, protocol: TLS}]", true, true},
		"terminating TLS":         {"Gateway", one("tls: {mode: Passthrough}"), plain, true, true},
		"not another certificate": {"Gateway", plain, one("name: b, tls: {certificateRefs: [{name: new}]}"), false, false},
		"the allowed routes":      {"Gateway", plain, one("allowedRoutes: {namespaces: {from: All}}"), true, true},
		"the allowed listeners":   {"Gateway", plain, plain + ", allowedListeners: {namespaces: {from: All}}", true, true},
		"the class":               {"Gateway", plain + ", gatewayClassName: a", plain + ", gatewayClassName: b", true, true},
		"the addresses":           {"Gateway", plain, plain + ", addresses: [{value: 192.0.2.1}]", true, true},
		"the default scope":       {"Gateway", plain, plain + ", defaultScope: All", true, true},
		"the infrastructure":      {"Gateway", plain, plain + ", infrastructure: {labels: {a: b}}", true, true},
		"the parent":              {"ListenerSet", plain + ", parentRef: {name: a}", plain + ", parentRef: {name: a, namespace: edge}", true, true},
		"not the server's defaults": {"Gateway", one("allowedRoutes: {kinds: [{kind: HTTPRoute}]}") + ", addresses: [{value: 192.0.2.1}], allowedListeners: {}",
			one("tls: {mode: Terminate}, allowedRoutes: {namespaces: {from: Same}, kinds: [{kind: HTTPRoute, group: gateway.networking.k8s.io}]}") +
				", addresses: [{type: IPAddress, value: 192.0.2.1}], allowedListeners: {namespaces: {from: None}}", false, false},
	})
}
