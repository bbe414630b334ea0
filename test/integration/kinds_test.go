package integration

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/crds"
	"github.com/ingressdomain/admission/test/internal/request"
)

const (
	site      = "example.org/v1 Site"
	pod       = "v1 Pod"
	port      = "ports: [{port: 80}]"
	container = "containers: [{name: web, image: example.test/web}], automountServiceAccountToken: false"

	// ownKinds are in the shared configuration.
	ownKinds = `{resource: pods, kind: Pod}, {resource: sites.example.org, kind: Site, hosts: [{path: "spec.domains[]", role: Route, whenEmpty: CatchAll}]}`
)

const tunnelBinding = "networking.cfargotunnel.com/v1alpha1 TunnelBinding"

// naming has, for each type, a spec that names $H. A type with none names it in an annotation.
var naming = map[string]string{
	fixture.Service:         "",
	pod:                     "",
	site:                    "domains: [$H]",
	fixture.Certificate:     "dnsNames: [$H]",
	fixture.DNSEndpoint:     "endpoints: [{dnsName: _acme-challenge.$H}]",
	fixture.IngressRoute:    "routes: [{match: Host(`$H`)}]",
	fixture.IngressRouteTCP: "routes: [{match: HostSNI(`$H`)}]",
	fixture.IstioGateway:    "servers: [{port: {protocol: HTTP}, hosts: [$H]}]",
	fixture.VirtualService:  "hosts: [$H], gateways: [edge/shared]",
	fixture.ServiceEntry:    "hosts: [$H]",
	fixture.OpenShiftRoute:  "host: $H",

	fixture.CertificateRequest:                   "$CSR",
	"networking.gke.io/v1 ManagedCertificate":    "domains: [$H]",
	"externaldns.nginx.org/v1 DNSEndpoint":       "endpoints: [{dnsName: $H}]",
	"traefik.containo.us/v1alpha1 IngressRoute":  "routes: [{match: Host(`$H`)}]",
	"traefik.io/v1alpha1 IngressRouteUDP":        "",
	"projectcontour.io/v1 HTTPProxy":             "virtualhost: {fqdn: $H}",
	"serving.knative.dev/v1beta1 DomainMapping":  "ref: {name: web}",
	"k8s.nginx.org/v1 VirtualServer":             "host: $H",
	"k8s.nginx.org/v1 TransportServer":           "host: $H",
	"acme.cert-manager.io/v1 Order":              "$CSR",
	"ngrok.k8s.ngrok.com/v1alpha1 AgentEndpoint": "url: 'https://$H'",
	"gateway.envoyproxy.io/v1alpha1 EnvoyProxy":  "provider: {kubernetes: {envoyService: {annotations: {" + fixture.DNSKey + ": $H}}}}",
	tunnelBinding:                                 "subjects: [{spec: {fqdn: $H}}]",
	"getambassador.io/v3alpha1 Mapping":           "hostname: $H",
	"apisix.apache.org/v2 ApisixTls":              "hosts: [$H]",
	"configuration.konghq.com/v1beta1 TCPIngress": "rules: [{host: $H}]",
	"gateway.solo.io/v1 VirtualService":           "virtualHost: {domains: [$H]}",
	"zalando.org/v1 RouteGroup":                   "hosts: [$H]",
}

func installOtherKinds(t testing.TB, s *cluster.Server) {
	var all []*unstructured.Unstructured
	for ofType := range naming {
		if strings.Contains(ofType, "/") {
			all = append(all, crds.Schemaless(t, ofType))
		}
	}
	issuers := crds.Schemaless(t, fixture.ClusterIssuer)
	fixture.Must(t, unstructured.SetNestedField(issuers.Object, "Cluster", "spec", "scope"))
	crds.Install(t, s, append(all, issuers)...)
}

// objectNaming returns an object of a type that names a host.
func objectNaming(ofType, namespace, name, host string) *unstructured.Unstructured {
	switch spec := naming[ofType]; {
	case spec == "":
		return fixture.Object(ofType, namespace, name, map[string]string{fixture.Service: port, pod: container}[ofType], fixture.DNSKey, host)
	case strings.HasSuffix(ofType, "DomainMapping"):
		return fixture.Object(ofType, namespace, host, spec)
	case ofType == tunnelBinding: // It has no spec.
		object := fixture.Object(ofType, namespace, name, strings.ReplaceAll(spec, "$H", host))
		object.Object["subjects"], _, _ = unstructured.NestedSlice(object.Object, "spec", "subjects")
		delete(object.Object, "spec")
		return object
	default:
		return fixture.Object(ofType, namespace, name, strings.NewReplacer("$H", host, "$CSR", fixture.CSR(nil, host)).Replace(spec))
	}
}

// put applies an object that is named "web", as the administrator or a controller would.
func (s *scene) put(namespace, ofType, spec string, annotations ...string) cluster.Answer {
	for i := range annotations {
		annotations[i] = s.expand(annotations[i])
	}
	return request.Apply(s.Context(), s.server.Client, fixture.Object(ofType, namespace, "web", s.expand(spec), annotations...))
}

var kindScenes = map[string]func(*scene){
	"every kind obeys the policies and the claims": func(s *scene) {
		for _, tenant := range []string{s.a, s.b} { // A Pod needs one.
			s.server.Apply(s, cluster.Objects(s, "{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: "+tenant+"}}")...)
		}
		for i, ofType := range slices.Sorted(maps.Keys(naming)) {
			free := s.host(fmt.Sprint("free", i))
			write := func(namespace, name, host string) cluster.Answer {
				return request.Apply(s.Context(), s.server.Client, objectNaming(ofType, namespace, name, host))
			}
			s.expect("HostNotOwned", write(s.b, "granted", s.host("a")))
			s.expect(admitted, write(s.a, "granted", s.host("a")))
			s.expect("HostNotOwned", write(s.a, "granted", s.host("b")))
			s.expect(admitted, write(s.a, "free", free))
			if ofType == fixture.ServiceEntry {
				s.expect(admitted, s.try(s.b, fixture.Hosts(free)))
				continue
			}
			s.expect("HostClaimed", s.try(s.b, fixture.Hosts(free)))
			s.expect("HostClaimed", write(s.b, "free", free))
		}
	},
	"a Service gains no host through its status": func(s *scene) {
		s.expect(admitted, s.put(s.b, fixture.Service, port))
		for key, verdict := range map[string]string{fixture.DNSKey: "HostNotOwned", "example.com/note": admitted} {
			fixture.Must(s, cluster.Ask(s.Context(), func(ctx context.Context) error {
				_, err := s.server.Kube.CoreV1().Services(s.b).Patch(ctx, "web", types.MergePatchType,
					fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %q}}}`, key, s.host("a")), metav1.PatchOptions{}, "status")
				return err
			}).Is(verdict))
		}
		s.expect("HostNotOwned", s.put(s.b, fixture.Service, port, "external-dns.kubernetes.io/cloudflare-custom-hostnames", "a.$D"))
		s.expect("HostNotOwned", s.put(s.b, fixture.Service, port, "example.com/hosts", "a.$D"))
		s.expect("RawConfigForbidden", s.put(s.b, fixture.Service, port, "haproxy.org/route-acl", "always_true"))
	},
	"what is internal or a vendor's needs no policy": func(s *scene) {
		for _, tenant := range []string{s.a, s.b} {
			s.expect(admitted, s.put(tenant, fixture.Certificate, `dnsNames: [db, db.`+tenant+`, db.$A.svc, "*.db.$A.svc.cluster.local", localhost], commonName: Root CA`))
			s.expect(admitted, s.put(tenant, fixture.ServiceEntry, `hosts: [api.vendor.$D, "*.vendor.$D"]`))
			s.expect(admitted, s.put(tenant, fixture.VirtualService, "hosts: [reviews, api.vendor.$D]"))
			s.expect(admitted, s.put(tenant, "projectcontour.io/v1 HTTPProxy", "routes: [{}]"))
			s.expect(admitted, s.put(tenant, fixture.IngressRoute, "parentRefs: [{name: root}], routes: [{match: Path(`/`)}]"))
		}
		fixture.Must(s, equal(holder(s.T, s.server, s.host("api.vendor"))+holder(s.T, s.server, "db"), ""))
	},
	"a mention is refused only if it is another's": func(s *scene) {
		s.expect(admitted, s.create(s.a, "web", s.hosts("free")))
		s.says(s.expect("HostClaimed", s.put(s.b, fixture.ServiceEntry, "hosts: [free.$D]")), `exportTo: ["."]`)
		s.expect("WildcardOverlaps", s.put(s.b, fixture.VirtualService, `hosts: ["*.$D"]`))
		s.expect(admitted, s.put(s.b, fixture.ServiceEntry, `hosts: [free.$D, a.$D], exportTo: ["."]`))
		s.expect(admitted, s.put(s.a, fixture.ServiceEntry, "hosts: [free.$D, a.$D]"))
	},
	"a CA comes only from a self-signed ClusterIssuer": func(s *scene) {
		for spec, verdict := range map[string]string{"selfSigned: {}": admitted, "ca: {secretName: root}": "RawConfigForbidden"} {
			issuer := s.a + "-" + spec[:2]
			s.server.Apply(s, fixture.Object(fixture.ClusterIssuer, "", issuer, spec))
			ca := fixture.Object(fixture.Certificate, s.b, issuer, "isCA: true, commonName: ca, issuerRef: {kind: ClusterIssuer, name: "+issuer+"}")
			fixture.Must(s, request.Create(s.Context(), s.server.Client, ca).Is(verdict))

			text, err := ca.MarshalJSON()
			fixture.Must(s, err)
			code, _, _ := cluster.RunTool(s, bytes.NewReader(text), "check", "--cluster", "--kubeconfig", s.server.Kubeconfig(s), "-")
			fixture.Must(s, equal(code == 0, verdict == admitted))
		}
	},
	"a name in Traefik goes to the first, and is free at once when that goes": func(s *scene) {
		longer := s.b + "-prod"
		s.server.AddTenants(s, longer)
		balance := func(namespace, name, service string) *unstructured.Unstructured {
			return fixture.Object(fixture.IngressRoute, namespace, "web", fmt.Sprintf("routes: [{match: Host(`%s`), services: [{name: %s, port: 80}, {name: other, port: 80}]}]", s.host(name), service))
		}
		s.expect(admitted, request.Apply(s.Context(), s.server.Client, balance(s.b, "b", "web")))
		s.expect(admitted, request.Apply(s.Context(), s.server.Client, balance(longer, "free", "web")))
		s.expect("NameCollides", request.Apply(s.Context(), s.server.Client, balance(s.b, "b", "prod-web")))
		fixture.Must(s, request.Delete(s.Context(), s.server.Client, balance(longer, "free", "web")))
		s.expect(admitted, request.Apply(s.Context(), s.server.Client, balance(s.b, "b", "prod-web")))
	},
	"a described kind says what empty means": func(s *scene) {
		s.says(s.expect("CatchAllForbidden", s.put(s.b, site, "domains: []")), "spec.domains: CatchAllForbidden")
		s.says(s.expect("ObjectUnreadable", s.put(s.b, site, "domains: b.$D")), "it must be a list")
	},
	"a stored certificate in violation is not renewed": func(s *scene) {
		s.expect(admitted, s.put(s.a, fixture.Certificate, "dnsNames: [pay.a.$D]"))
		s.settle(warned, func() cluster.Answer {
			return s.writePolicy("pay", "hosts: [pay.a.$D], namespaces: [$B]", metav1.DryRunAll)
		})
		s.policy("pay", "hosts: [pay.a.$D], namespaces: [$B]")
		s.expect("HostNotOwned", s.put(s.a, fixture.CertificateRequest, fixture.CSR(nil, s.host("pay.a"))))
		s.expect(warned, s.put(s.a, fixture.Certificate, "dnsNames: [pay.a.$D], renewBefore: 24h"))

		_, out, notes := cluster.RunTool(s, nil, "audit", "-n", s.a, "--kubeconfig", s.server.Kubeconfig(s))
		contains(s.T, out+notes, "violation in a certificate: Certificate "+s.a+"/web", "the certificate then expires")
	},
}
