package kinds

import (
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ingressdomain/admission/internal/fixture"
)

func TestEveryEntryIsAValidDescription(t *testing.T) {
	for _, d := range catalog() {
		if _, errs := Describe(d.Resource, d.Kind, d.Hosts, nil); len(errs) > 0 || len(d.Versions) == 0 {
			t.Errorf("%s: %v, with the versions %q", d.Resource, errs, d.Versions)
		}
	}
}

func binding(tunnel string, fqdns ...string) *unstructured.Unstructured {
	written := object("networking.cfargotunnel.com/v1alpha1 TunnelBinding", "")
	var subjects []any
	for _, fqdn := range fqdns {
		subjects = append(subjects, map[string]any{"spec": map[string]any{"fqdn": fqdn}})
	}
	written.Object["subjects"], written.Object["tunnelRef"] = subjects, map[string]any{"name": tunnel}
	return written
}

func TestCatalogUses(t *testing.T) {
	const (
		endpoint = "ngrok.k8s.ngrok.com/v1alpha1 AgentEndpoint"
		record   = "route53.services.k8s.aws/v1alpha1 RecordSet"
		envoy    = "gateway.envoyproxy.io/v1alpha1 EnvoyProxy"
		stream   = "configuration.konghq.com/v1beta1 TCPIngress"
		snis     = "konghq.com/snis"
		gardener = "dns.gardener.cloud/dnsnames"
	)
	testUses(t, map[string]usesCase{
		"beside the spec":          {binding("t", "a.test", ""), "subjects[0].spec.fqdn route a.test; subjects[1].spec.fqdn catch-all"},
		"a URL":                    {object(endpoint, "url: 'HTTPS://user@A.test:8443/path'"), "spec.url route a.test"},
		"with no scheme":           {object(endpoint, "url: '*.a.test:443'"), "spec.url route *.a.test"},
		"for a port":               {object(endpoint, "url: 'tcp://1.tcp.eu.ngrok.io:20000'"), "spec.url mention 1.tcp.eu.ngrok.io"},
		"or for a name beside it":  {object(endpoint, "url: 'tcp://db.shop:5432'"), "spec.url route db.shop"},
		"of the operator's own":    {object(endpoint, "url: 'https://e3b0c-web-own-80.internal'"), "spec.url mention e3b0c-web-own-80.internal"},
		"the top of a zone":        {object("dns.gardener.cloud/v1alpha1 DNSEntry", "dnsName: '@.a.test'"), "spec.dnsName dns a.test"},
		"that does not parse":      {object(endpoint, "url: 'https://a .test'"), "spec.url raw"},
		"an absolute record":       {object(record, "name: a.test."), "spec.name dns a.test"},
		"one in an unknown zone":   {object(record, "name: www"), "spec.name raw"},
		"or at its top":            {object(record, ""), "spec.name raw"},
		"copied annotations":       {object(envoy, "provider: {kubernetes: {envoyService: {annotations: {"+dnsKey+": a.test, other: b.test}}}}"), "spec.provider.kubernetes.envoyService.annotations[" + dnsKey + "] dns a.test"},
		"that are no strings":      {object(envoy, "provider: {kubernetes: {envoyService: {annotations: {a: 1}}}}"), "spec.provider.kubernetes.envoyService.annotations unreadable"},
		"or come by a patch":       {object(envoy, "provider: {kubernetes: {envoyService: {patch: {value: {}}}}}"), "spec.provider.kubernetes.envoyService.patch raw"},
		"a whole spec":             {object("getambassador.io/v3alpha1 Module", "config: {a: 1}"), "spec raw"},
		"a patch of the proxy":     {object("gateway.envoyproxy.io/v1alpha1 EnvoyPatchPolicy", "jsonPatches: [{name: a}]"), "spec.jsonPatches[0] raw"},
		"a snippet":                {object("gateway.nginx.org/v1alpha1 SnippetsFilter", "snippets: [{value: a}]"), "spec.snippets[0].value raw"},
		"Knative's Ingress":        {object("networking.internal.knative.dev/v1alpha1 Ingress", "rules: [{hosts: [a.test]}, {}]"), "spec.rules[0].hosts[0] route a.test; spec.rules[1].hosts catch-all"},
		"KEDA's hosts":             {object("http.keda.sh/v1alpha1 HTTPScaledObject", "hosts: [a.test]"), "spec.hosts[0] route a.test"},
		"an alias on F5":           {object("cis.f5.com/v1 VirtualServer", "host: a.test, hostAliases: [b.test]"), "spec.host route a.test; spec.hostAliases[0] route b.test"},
		"Azure's further names":    {object("alb.networking.azure.io/v1 IngressExtension", "rules: [{host: a.test, additionalHostnames: [b.test]}]"), "spec.rules[0].additionalHostnames[0] route b.test"},
		"a stream's SNIs":          {object(stream, "", snis, "a.test"), "metadata.annotations[" + snis + "] route a.test"},
		"of which none means all":  {object(stream, "", snis, ""), "metadata.annotations[" + snis + "] catch-all"},
		"also on a TLSRoute":       {object("TLSRoute", "", snis, " "), "metadata.annotations[" + snis + "] catch-all"},
		"but not beside a host":    {object("HTTPRoute", "", snis, ""), ""},
		"Gardener's names":         {object("HTTPRoute", "", gardener, "*, all, a.test"), "metadata.annotations[" + gardener + "] dns a.test"},
		"an Order":                 {object("acme.cert-manager.io/v1 Order", "dnsNames: [b.test], "+fixture.CSR(nil, "a.test")), "spec.request certificate a.test; spec.dnsNames[0] certificate b.test"},
		"a Challenge":              {object("acme.cert-manager.io/v1 Challenge", "dnsName: a.test, wildcard: true, issuerRef: {kind: ClusterIssuer}"), "spec.dnsName certificate *.a.test"},
		"a named TLSOption":        {object("traefik.io/v1alpha1 TLSOption", "sniStrict: true"), ""},
		"an empty default one":     {fixture.Object("traefik.io/v1alpha1 TLSOption", "own", "default", ""), "spec raw"},
		"a default TLSStore":       {fixture.Object("traefik.containo.us/v1alpha1 TLSStore", "own", "default", "defaultCertificate: {}"), "spec raw"},
		"TLS that ends in Traefik": {object(fixture.IngressRouteTCP, "tls: {}, routes: [{match: 'HostSNI(`a.test`)'}]"), "spec.routes[0].match route a.test; spec.routes[0].match catch-all"},
	})
	const annotated = "provider: {kubernetes: {envoyService: {annotations: {" + dnsKey + ": a.test"
	testChanges(t, map[string]change{
		"a copied DNS target": {envoy, annotated + "}}}}", annotated + ", external-dns.kubernetes.io/target: b.test}}}}", true, true},
		"a repeated rule":     {"HTTPRoute", fixture.OnEdge + ", rules: [{}]", fixture.OnEdge + ", rules: [{}, {}]", true, false},
		"a first certificate": {fixture.IngressRoute, "tls: {}", "tls: {secretName: a}", true, false},
	})
}

func TestAFieldBesideTheSpecWidensAsItDoes(t *testing.T) {
	stored, labelled := binding("own", "a.test"), binding("own", "a.test")
	labelled.SetLabels(map[string]string{"a": "b"})
	if moved, kept := read(binding("shared", "a.test"), stored).Widens, read(labelled, stored).Widens; !moved || kept {
		t.Errorf("another tunnel widens: %t, and a label: %t", moved, kept)
	}
}

func TestAFurtherCertificateWidensAnIngress(t *testing.T) {
	with := func(entries ...networkingv1.IngressTLS) *networkingv1.Ingress {
		return fixture.Ingress("own", "web", func(ing *networkingv1.Ingress) { ing.Spec.TLS = entries })
	}
	named, secret, other := networkingv1.IngressTLS{Hosts: []string{"a.test"}}, networkingv1.IngressTLS{SecretName: "a"}, networkingv1.IngressTLS{SecretName: "b"}
	both := networkingv1.IngressTLS{Hosts: named.Hosts, SecretName: "a"}
	for name, tc := range map[string]struct {
		stored, written *networkingv1.Ingress
		widens          bool
	}{
		"a first Secret": {with(named), with(both), true}, "one with no hosts": {with(both), with(secret), true},
		"not another in its place": {with(secret), with(other), false}, "nor one fewer": {with(both, secret), with(both), false},
	} {
		if got := (Reader{}).Read(ingress, tc.written, tc.stored).Widens; got != tc.widens {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestARelativeNameIsInEachZone(t *testing.T) {
	kind := describeSite(t, Field{Path: "spec.name", Role: RoleDNS, Form: FormRelative, Zones: []string{"a.test", "b.test"}})
	for spec, want := range map[string]string{
		"name: www": "spec.name dns www.a.test; spec.name dns www.b.test", "name: c.test.": "spec.name dns c.test",
		"": "spec.name dns a.test; spec.name dns b.test", "name: '@'": "spec.name dns a.test; spec.name dns b.test",
	} {
		if got := describe(Reader{}.Read(kind, object(site, spec), nil).Uses); got != want {
			t.Errorf("%q: got %q, want %q", spec, got, want)
		}
	}
}
