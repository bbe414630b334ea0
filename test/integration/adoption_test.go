package integration

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/crds"
	"github.com/ingressdomain/admission/test/internal/request"
)

const snippetKey = "nginx.ingress.kubernetes.io/configuration-snippet"

// variedCluster adds to messyCluster what else real clusters run. The order is that of their age.
func variedCluster() (namespaces []string, objects []*unstructured.Unstructured) {
	namespaces, objects, _ = messyCluster(6)
	web := func(namespace, name string, parts ...fixture.Part) *unstructured.Unstructured {
		return fixture.Unstructured(fixture.Ingress(namespace, name, parts...))
	}
	return append(namespaces, "blog", "hr", "shop", "mesh"), append(objects,
		web("blog", "www", prefix("www.example.org", "/blog"), fixture.TLS("www.example.org")),
		web("platform", "www", prefix("www.example.org", "/"), fixture.TLS("www.example.org")),
		web("team1", "www", prefix("www.example.org", "/old(/|$)(.*)"), fixture.Annotation("nginx.ingress.kubernetes.io/rewrite-target", "/$2"), func(ing *networkingv1.Ingress) {
			ing.Spec.Rules[0].HTTP.Paths[0].PathType = new(networkingv1.PathTypeImplementationSpecific)
		}),
		web("hr", "web", prefix("hr.example.org", "/"), fixture.TLS("*.example.org"), fixture.DefaultBackend),
		web("shop", "web", prefix("shop.example.org", "/"), fixture.Annotation(snippetKey, "gzip on;\n")),
		web("team2", "squat", prefix("shop.example.org", "/"), ofClass("internal")),
		fixture.Object(fixture.Certificate, "platform", "wildcard", `dnsNames: ["*.example.org"]`),
		fixture.Object(fixture.Certificate, "edge", "shop", "dnsNames: [shop.example.org]"),
		// A network plugin has a private wildcard under its vendor's domain.
		fixture.Object(fixture.Certificate, metav1.NamespaceSystem, "relay", `dnsNames: ["*.relay.vendor.test"]`),
		fixture.Object(fixture.DNSEndpoint, "platform", "wildcard", `endpoints: [{dnsName: "*.example.org", recordType: A}, {dnsName: _dmarc.shop.example.org, recordType: TXT}]`),
		fixture.GatewayAPI("HTTPRoute", "edge", "redirect", "parentRefs: [{name: shared, sectionName: l0}]"),
		fixture.GatewayAPI("Gateway", "team3", "db", "gatewayClassName: class, listeners: [{name: db, port: 5432, protocol: TCP}]"),
		fixture.Object(fixture.IngressRoute, "edge", "dashboard", "entryPoints: [traefik], routes: [{match: 'PathPrefix(`/dashboard`) || PathPrefix(`/api`)'}]"),
		fixture.Object(fixture.VirtualService, "mesh", "lab", "hosts: ['*'], gateways: [edge/mesh], http: [{match: [{uri: {prefix: /lab/}}]}]"),
	)
}

func createAll(t *testing.T, s *cluster.Server, namespaces []string, objects []*unstructured.Unstructured) {
	for _, name := range namespaces {
		_, err := s.Kube.CoreV1().Namespaces().Create(t.Context(), fixture.Namespace(name, nil), metav1.CreateOptions{})
		fixture.Must(t, err)
	}
	for _, object := range objects {
		fixture.Must(t, request.Create(t.Context(), s.Client, object).Err)
	}
}

// renewal returns what cert-manager writes to renew a Certificate, by either sort of challenge.
func renewal(certificate *unstructured.Unstructured) []*unstructured.Unstructured {
	names, _, _ := unstructured.NestedStringSlice(certificate.Object, "spec", "dnsNames")
	namespace := certificate.GetNamespace()
	writes := []*unstructured.Unstructured{fixture.Object(fixture.CertificateRequest, namespace, "renewal", fixture.CSR(nil, names...))}
	for _, name := range names {
		parent, wildcard := strings.CutPrefix(name, "*.")
		writes = append(writes, fixture.Object(fixture.DNSEndpoint, namespace, "challenge", "endpoints: [{recordType: TXT, dnsName: _acme-challenge."+parent+"}]"))
		if !wildcard {
			writes = append(writes, fixture.Unstructured(fixture.Ingress(namespace, "solver", fixture.Path(name, "/.well-known/acme-challenge/token-of-full-length-1234"))))
		}
	}
	return writes
}

func TestOneInstallBreaksNothing(t *testing.T) {
	t.Parallel()
	for mode, switchOn := range map[string]func(*testing.T, *cluster.Server) *cluster.Server{
		"in-tree": func(t *testing.T, s *cluster.Server) *cluster.Server {
			s.Kill()
			return s.Cluster.Start(t, "--enable-admission-plugins=IngressDomain")
		},
		"webhook": func(t *testing.T, s *cluster.Server) *cluster.Server {
			in := cluster.InstallWebhook(t, s, "")
			in.Route(t, "ingressdomain", in.StartReplica(t), "true")
			in.Enforcing(t, metav1.NamespaceDefault)
			return s
		},
	} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			s := cluster.New(t).Start(t)
			definitions := crds.GatewayAPI(t, "experimental", "gateways", "httproutes")
			for _, ofType := range []string{fixture.Certificate, fixture.CertificateRequest, fixture.DNSEndpoint, fixture.IngressRoute, fixture.VirtualService} {
				definitions = append(definitions, crds.Schemaless(t, ofType))
			}
			crds.Install(t, s, definitions...)
			namespaces, objects := variedCluster()
			createAll(t, s, namespaces, objects)
			s = switchOn(t, s)

			// This write does not wait for the adoption, and the client retries a 503.
			fixture.Must(t, request.Create(t.Context(), s.Client, renewal(objects[len(objects)-8])[0], metav1.DryRunAll).Is(admitted))
			fixture.Eventually(t, func() error {
				return equal(holder(t, s, "shop.example.org")+" "+holder(t, s, "www.example.org"), "shop blog")
			})
			for _, object := range objects {
				fixture.Must(t, request.Delete(t.Context(), s.Client, object))
				if err := request.Create(t.Context(), s.Client, object).Is(admitted); err != nil {
					t.Errorf("%s %s/%s: %v", object.GetKind(), object.GetNamespace(), object.GetName(), err)
				}
				for _, write := range renewal(object) {
					if object.GetKind() == "Certificate" {
						fixture.Must(t, request.Create(t.Context(), s.Client, write, metav1.DryRunAll).Is(admitted))
					}
				}
			}
			for _, next := range []struct {
				namespace, want string
				part            fixture.Part
			}{
				{"shop", admitted, prefix("new.shop.example.org", "/")},
				{"platform", admitted, prefix("www.example.org", "/new")},
				{"team0", admitted, prefix("new.example.com", "/")},
				{"blog", "PathAdopted", prefix("www.example.org", "/new")},
				{"team2", "HostClaimed", fixture.All(prefix("shop.example.org", "/checkout"), ofClass("internal"))},
				{"hr", "HostClaimed", prefix("new.example.com", "/")},
				{"hr", "RawConfigForbidden", fixture.Annotation(snippetKey, "gzip on;\n")},
			} {
				fixture.Must(t, s.Create(t.Context(), fixture.Ingress(next.namespace, "next", prefix(next.namespace+".test", "/"), next.part), metav1.DryRunAll).Is(next.want))
			}

			fixture.Must(t, s.Ingresses("shop").Delete(t.Context(), "web", metav1.DeleteOptions{}))
			kubeconfig := "--kubeconfig=" + s.Kubeconfig(t)
			contains(t, cluster.Tool(t, 0, "audit", kubeconfig), "\nAdopted, on contested hosts:\n", `team2/squat: spec.rules[0].host: "shop.example.org", which shop holds`,
				"\nAdopted:\n", "Permits that nothing uses:\n  DomainPolicy \"adopted-shop\" for shop, permits[0]: RawConfig")
			fixture.Eventually(t, func() error {
				report, err := s.Dynamic.Resource(v1alpha1.DomainReports).Namespace("team2").Get(t.Context(), v1alpha1.ReportName, metav1.GetOptions{})
				if err != nil {
					return err
				}
				adopted, _, _ := unstructured.NestedSlice(report.Object, "status", "adopted")
				return equal(strings.Contains(fmt.Sprint(adopted), "contested:true field:spec.rules[0].host group:networking.k8s.io kind:Ingress name:squat"), true)
			})

			// What suggest prints keeps all that working, in the order that it prints.
			for _, policy := range cluster.Objects(t, cluster.Tool(t, 0, "suggest", kubeconfig)) {
				fixture.Must(t, request.Apply(t.Context(), s.Client, policy).Err)
			}
			cluster.Tool(t, 0, "audit", kubeconfig)
		})
	}
}

func adoptedPolicies(t *testing.T, s *cluster.Server) (names []string) {
	list, err := s.Policies().List(t.Context(), metav1.ListOptions{LabelSelector: v1alpha1.AdoptedLabel})
	if !apierrors.IsNotFound(err) {
		fixture.Must(t, err)
		for _, p := range list.Items {
			names = append(names, p.GetName())
		}
	}
	return names
}

// TestAnAdoptionIsMadeOnce kills the first server while a webhook holds up its writes.
func TestAnAdoptionIsMadeOnce(t *testing.T) {
	t.Parallel()
	c := cluster.New(t)
	stock := c.Start(t)
	var namespaces, want []string
	var objects []*unstructured.Unstructured
	for i := range 20 {
		namespace := fmt.Sprintf("team%02d", i)
		namespaces, want = append(namespaces, namespace), append(want, "adopted-"+namespace)
		objects = append(objects, fixture.Unstructured(fixture.Ingress(namespace, "web", fixture.DefaultBackend)))
	}
	createAll(t, stock, namespaces, objects)
	// This stops the adoption halfway, however fast the machine is.
	obstacle := cluster.Objects(t, `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: obstacle}, webhooks: [{
		name: obstacle.test.test, clientConfig: {service: {namespace: default, name: absent}}, sideEffects: None, admissionReviewVersions: [v1],
		rules: [{apiGroups: [ingressdomain.dev], apiVersions: ["*"], resources: [domainpolicies], operations: [CREATE]}],
		matchConditions: [{name: half, expression: "object.metadata.name >= 'adopted-team10'"}]}]}`)[0]
	stock.Apply(t, obstacle)
	first := c.Start(t, c.Plugin(t, "")...)
	fixture.Eventually(t, func() error { return equal(len(adoptedPolicies(t, stock)), 10) })
	fixture.Must(t, first.Create(t.Context(), fixture.Ingress("team00", "free", fixture.Hosts("free.test"))).Is(admitted))
	first.Kill()
	fixture.Must(t, request.Delete(t.Context(), stock.Client, obstacle))
	stock.Kill()

	second, third := c.Start(t, c.Plugin(t, "")...), c.Start(t, c.Plugin(t, "")...)
	fixture.Within(t, 2*time.Minute, func() error { return equal(len(adoptedPolicies(t, second)), len(want)) })
	for _, s := range []*cluster.Server{second, third} {
		fixture.Must(t, equal(cmp.Diff(want, adoptedPolicies(t, s.Synced(t))), ""))
		fixture.Must(t, s.Create(t.Context(), fixture.Ingress("team19", "again", fixture.DefaultBackend), metav1.DryRunAll).Is(admitted))
	}

	// Neither a restart nor the loss of the record brings back what was deleted.
	fixture.Must(t, second.Policies().Delete(t.Context(), want[0], metav1.DeleteOptions{}))
	fixture.Must(t, second.Dynamic.Resource(v1alpha1.DomainAdoptions).Delete(t.Context(), v1alpha1.AdoptionName, metav1.DeleteOptions{}))
	third.Kill()
	second.Restart(t)
	fixture.Must(t, equal(cmp.Diff(want[1:], adoptedPolicies(t, second.Synced(t))), ""))
}
