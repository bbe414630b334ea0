package kinds

import "testing"

func TestEmissaryUses(t *testing.T) {
	const group = "getambassador.io/v3alpha1 "
	testUses(t, map[string]usesCase{
		"a Host listens":                    {object(group+"Host", `hostname: "a.test:8443"`), "spec.hostname listener a.test"},
		"by default for all":                {object(group+"Host", ``), "spec.hostname catch-all"},
		"a glob is raw":                     {object(group+"Host", `hostname: "a.*"`), "spec.hostname raw"},
		"the header is no bound":            {object(group+"Mapping", `headers: {":authority": a.test}, host_regex: false`), "spec.hostname catch-all; spec.headers.:authority route a.test"},
		"either of two fields is":           {object(group+"Mapping", `hostname: a.test`), "spec.hostname route a.test"},
		"but only one of old":               {object("getambassador.io/v2 Mapping", `hostname: a.test`), "spec.hostname route a.test; spec.host catch-all"},
		"each of them counts":               {object(group+"Mapping", `hostname: "*", host: a.test`), "spec.hostname catch-all; spec.host route a.test"},
		"an empty one can outrank the rest": {object(group+"Mapping", `hostname: "", host: a.test`), "spec.hostname catch-all; spec.host route a.test"},
		"with none it takes all":            {object(group+"Mapping", `prefix: /`), "spec.hostname catch-all"},
		"a regular expression is raw":       {object(group+"Mapping", `host: a.test, host_regex: true`), "spec.host route a.test; spec.host_regex raw"},
		"TCP takes its port":                {object(group+"TCPMapping", `port: 443`), "spec.host catch-all"},
		"a context takes its SNI":           {object(group+"TLSContext", `hosts: [a.test]`), "spec.hosts[0] listener a.test"},
	})
}
