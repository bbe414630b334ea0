package kinds

import "testing"

func TestNGINXUses(t *testing.T) {
	const group = "k8s.nginx.org/v1 "
	testUses(t, map[string]usesCase{
		"a server routes its host": {object(group+"VirtualServer", `host: a.test`), "spec.host route a.test"},
		"its snippets are raw":     {object(group+"VirtualServer", `http-snippets: a, server-snippets: b, routes: [{}, {location-snippets: c}]`), "spec.http-snippets raw; spec.server-snippets raw; spec.routes[1].location-snippets raw"},
		"a child repeats a host":   {object(group+"VirtualServerRoute", `host: a.test, subroutes: [{location-snippets: " "}, {location-snippets: a}]`), "spec.subroutes[1].location-snippets raw"},
		"a transport can have one": {object(group+"TransportServer", `host: a.test, serverSnippets: a, streamSnippets: b`), "spec.host route a.test; spec.serverSnippets raw; spec.streamSnippets raw"},
		"or a port of its own":     {object(group+"TransportServer", `listener: {name: dns}`), ""},
	})
}
