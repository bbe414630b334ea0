package config

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/fixture"
)

const header = "apiVersion: config.ingressdomain.dev/v1alpha1\nkind: IngressDomainConfiguration\n"

func TestDefaults(t *testing.T) {
	const want = "apiVersion: config.ingressdomain.dev/v1alpha1\nclaims:\n  deletedNamespaceHold: 168h0m0s\n  hold: 168h0m0s\n  maxPerNamespace: 10000\n" +
		"enforcement: Deny\nevictions:\n  grace: 24h0m0s\n  keepCopies: 720h0m0s\nkind: IngressDomainConfiguration\notherKinds: Deny\nunlistedHosts: FirstCome\n"
	for _, text := range []string{"", "# nothing\n", header, header + "claims:\n"} {
		cfg, err := Load(strings.NewReader(text))
		fixture.Must(t, err)
		if got, _ := yaml.Marshal(cfg); string(got) != want {
			t.Errorf("%q gives\n%s", text, got)
		}
	}
}

func TestAFileAsPeopleSaveIt(t *testing.T) {
	const clean = header + `unlistedHosts: Deny
policies:
- metadata: {name: shop}
  spec: {hosts: [shop.test], namespaceSelector: {}}
claims:
  hold: 90s
  verifier: {service: {namespace: dns, name: registry}}
`
	want, err := Load(strings.NewReader(clean))
	fixture.Must(t, err)
	if verifier := want.Claims.Verifier; verifier.Service.Port != 443 || verifier.Timeout.Seconds() != 5 || want.Policies[0].Spec.NamespaceSelector == nil {
		t.Fatalf("got %+v", want)
	}
	published, err := yaml.Marshal(want)
	fixture.Must(t, err)
	asJSON, err := yaml.YAMLToJSON([]byte(clean))
	fixture.Must(t, err)

	for name, data := range map[string][]byte{
		"as published":       published,
		"as JSON":            asJSON,
		"with CRLF":          []byte(strings.ReplaceAll(clean, "\n", "\r\n")),
		"with a BOM":         []byte("\ufeff" + clean),
		"between separators": []byte("# comment\n---\n" + clean + "---\n"),
	} {
		if got, err := Load(bytes.NewReader(data)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func site(fields string) string {
	return "kinds: [{resource: sites.example.org, kind: Site, hosts: [" + fields + "]}]"
}

func TestDescribedKinds(t *testing.T) {
	loaded, err := Load(strings.NewReader("{otherKinds: Deny, kinds: [{resource: pods, kind: Pod}, {resource: services, kind: Own, enforcement: Warn}]}"))
	fixture.Must(t, err)
	data, err := loaded.Published()
	fixture.Must(t, err)
	published, err := LoadPublished(data)
	fixture.Must(t, err)
	for _, cfg := range []*Configuration{loaded, published} {
		all := cfg.AllKinds()
		pods, services := all[len(all)-2], all[len(all)-1]
		if len(all) != len(kinds.All())+1 || services.Name() != "Own" || cfg.EnforcementOf(pods) != KindDeny || cfg.EnforcementOf(services) != KindWarn {
			t.Errorf("got %v", all)
		}
	}
}

func TestErrorsNameTheField(t *testing.T) {
	for text, want := range map[string]string{
		"kind: AdmissionConfiguration":                      "kind: Unsupported value",
		"apiVersion: v2":                                    "apiVersion: Unsupported value",
		"unlistedHost: Deny":                                `unknown field "unlistedHost"`,
		"UnlistedHosts: Deny":                               `unknown field "UnlistedHosts"`,
		"unlistedHosts: deny":                               "unlistedHosts: Unsupported value",
		"enforcement: Deny\nenforcement: Warn":              `"enforcement" already set`,
		"enforcement: Audit":                                "enforcement: Unsupported value",
		"enforcement: Deny\n---\nkind: Other":               "second document",
		"exemptNamespaces: kube-system":                     "exemptNamespaces of type",
		`exemptNamespaces: [ok, "kube-*"]`:                  "exemptNamespaces[1]",
		`annotations: {hosts: ["a b"]}`:                     "annotations.hosts[0]",
		`annotations: {rawConfig: [""]}`:                    "annotations.rawConfig[0]",
		"claims: {hold: 59s}":                               "claims.hold",
		"claims: {hold: 0s}":                                "claims.hold",
		"claims: {hold: 1 day}":                             "claims.hold",
		"claims: {hold: 7d}":                                `"168h" for 7 days`,
		" enforcement: Deny\nunlistedHosts: Deny":           "check its indentation",
		"enforcement: Deny\n...\nunlistedHosts: Deny":       "more follows",
		`{"enforcement": "Deny"} {"unlistedHosts": "Deny"}`: "more follows",
		"enforcement: Deny\nunlistedHosts: " + strings.Repeat("x", 4096-len("unlistedHosts: ")): "unlistedHosts",
		"policies: [{metadata: {name: p}, spec: {namespaceSelector: {matchLabels: }}}]":         "policies[0].spec.namespaceSelector.matchLabels",
		"proofs: {}": "proofs.cluster",
		"proofs: {cluster: a.test, resolver: 'udp://a.test'}": "proofs.resolver",
		"proofs: {cluster: a.test, recheck: 0s}":              "proofs.recheck",
		"claims: {hold: 3600}":                                "claims.hold",
		"claims: {maxPerNamespace: 0}":                        "claims.maxPerNamespace",

		"otherKinds: Allow": "otherKinds: Unsupported value",
		"kinds: [{resource: httproutes, enforcement: Deny}]":                                `kinds[0].resource: Invalid value: "httproutes"`,
		"kinds: [{resource: ingresses.networking.k8s.io, enforcement: Warn}]":               "kinds[0].resource: Invalid",
		"kinds: [{resource: gateways.gateway.networking.k8s.io}]":                           "kinds[0].enforcement",
		"kinds: [&k {resource: gateways.gateway.networking.k8s.io, enforcement: Deny}, *k]": "kinds[1].resource: Duplicate",

		"kinds: [{resource: sites.example.org, hosts: [{}]}]":                "kinds[0].kind: Required",
		"kinds: [{resource: Sites, kind: Site}]":                             "kinds[0].resource: Invalid",
		"kinds: [{resource: sites.example.org, kind: a site}]":               "kinds[0].kind: Invalid",
		"kinds: [{resource: hostclaims.ingressdomain.dev, kind: HostClaim}]": "kinds[0].resource: Invalid",
		site(`{path: "spec.names[0]", role: Route}`):                         "kinds[0].hosts[0].path: Invalid",
		site(`{path: .spec.name, role: Route}`):                              "kinds[0].hosts[0].path: Invalid",
		site(`{path: status.name, role: Route}`):                             "kinds[0].hosts[0].path: Invalid",
		site(`&f {path: spec.name, role: Route}, *f`):                        "kinds[0].hosts[1].path: Duplicate",
		site(`{path: spec.name}`):                                            "kinds[0].hosts[0].role: Unsupported",
		site(`{path: spec.name, role: Route, whenEmpty: All}`):               "kinds[0].hosts[0].whenEmpty: Unsupported",
		site(`{path: spec.name, role: RawConfig, whenEmpty: CatchAll}`):      "kinds[0].hosts[0].whenEmpty: Invalid",

		"claims: {verifier: {}}": "claims.verifier: Required",

		`claims: {verifier: {url: "http://v.test"}}`:                   "claims.verifier.url",
		`claims: {verifier: {service: {name: v}}}`:                     "claims.verifier.service.namespace",
		`claims: {verifier: {url: "https://v.test", timeout: 1m}}`:     "claims.verifier.timeout",
		`claims: {verifier: {url: "https://v.test", caBundle: "---"}}`: "claims.verifier.caBundle",
		`claims: {verifier: {url: "https://v.test", caBundle: YWJj}}`:  "claims.verifier.caBundle",
		"policies: [{spec: {}}]":                                       "policies[0].metadata.name: Required",
		"policies: [{metadata: {name: a}}, {metadata: {name: a}}]":     "policies[1].metadata.name: Duplicate",
		"policies: [{kind: Ingress, metadata: {name: a}}]":             "policies[0].kind",
		"policies: [{metadata: {name: a}, spec: {host: [a.test]}}]":    `unknown field "policies[0].spec.host"`,
		"policies: [{metadata: {name: a}, spec: {hosts: [A.test]}}]":   "policies[0].spec.hosts[0]",
	} {
		if _, err := Load(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestWhatIsPublishedLoadsAgain(t *testing.T) {
	want, err := Load(strings.NewReader("{unlistedHosts: Deny, otherKinds: Deny, kinds: [{resource: gateways.gateway.networking.k8s.io, enforcement: Warn}]}"))
	fixture.Must(t, err)
	data, err := want.Published()
	fixture.Must(t, err)
	if got, err := LoadPublished(data); err != nil || len(data) != 1 || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v from %v", got, err, data)
	}
}
