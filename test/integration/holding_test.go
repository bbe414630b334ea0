package integration

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/request"
)

// deleteNamespace does the work of the namespace controller too, for a namespace that is empty.
func deleteNamespace(t *testing.T, s *cluster.Server, name string) {
	namespaces := s.Kube.CoreV1().Namespaces()
	fixture.Must(t, namespaces.Delete(t.Context(), name, metav1.DeleteOptions{}))
	leaving, err := namespaces.Get(t.Context(), name, metav1.GetOptions{})
	fixture.Must(t, err)
	leaving.Spec.Finalizers = nil
	_, err = namespaces.Finalize(t.Context(), leaving, metav1.UpdateOptions{})
	fixture.Must(t, err)
}

func (s *scene) removeWeb(tenant string) {
	fixture.Must(s, s.server.Ingresses(tenant).Delete(s.Context(), "web", metav1.DeleteOptions{}))
}

func (s *scene) heldBy(name, namespace string) {
	s.Helper()
	fixture.Eventually(s, func() error { return equal(holder(s.T, s.server, s.host(name)), namespace) })
}

func (s *scene) prefix(name, path string) fixture.Part { return prefix(s.host(name), path) }

func prefix(host, path string) fixture.Part {
	return fixture.All(fixture.Path(host, path), func(ing *networkingv1.Ingress) {
		ing.Spec.Rules[len(ing.Spec.Rules)-1].HTTP.Paths[0].PathType = new(networkingv1.PathTypePrefix)
	})
}

var holdingScenes = map[string]func(*scene){
	"a namespace has its own Service names, and can lend them": func(s *scene) {
		const local = "gateways: [edge/local], hosts: [web.$A, web.$A.svc.cluster.local]"
		s.expect(admitted, s.put(s.a, fixture.VirtualService, local))
		s.expect("ServiceNotOwned ServiceNotOwned", s.put(s.b, fixture.VirtualService, local))
		s.expect(admitted, s.put(s.a, fixture.Grant, "hosts: [web.$A.svc.cluster.local], namespaces: [$B]"))
		s.expect(admitted, s.put(s.b, fixture.VirtualService, "gateways: [edge/local], hosts: [web.$A.svc.cluster.local]"))
	},
	"a private certificate is anybody's, but covers no claim": func(s *scene) {
		for _, tenant := range []string{s.a, s.b} {
			s.expect(admitted, s.put(tenant, fixture.Certificate, `dnsNames: [node-0.db-headless, peer.$D, "*.rs0.`+tenant+`.svc.clusterset.local"]`))
		}
		s.expect(admitted, s.create(s.a, "wiki", fixture.Hosts("wiki.office-"+s.a)))
		s.settle("WildcardCoversClaim", func() cluster.Answer {
			return request.Create(s.Context(), s.server.Client, fixture.Object(fixture.Certificate, s.b, "try", s.expand(`dnsNames: ["*.office-$A"]`)), metav1.DryRunAll)
		})
	},
	// Its DNS record still points here.
	"a deleted namespace keeps its names until it is restored": func(s *scene) {
		s.expect(admitted, s.create(s.a, "web", s.hosts("free")))
		s.removeWeb(s.a)
		deleteNamespace(s.T, s.server, s.a)
		s.expect("HostClaimed", s.try(s.b, s.hosts("free")))
		s.server.AddTenants(s, s.a)
		s.expect(admitted, s.create(s.a, "web", s.hosts("free")))
	},
	"a login service gets one path on every host below a domain": func(s *scene) {
		s.expect(admitted, s.writePolicy("login", "namespaces: [$B], permits: [{use: Route, below: $D, path: /outpost.login.io}]"))
		s.expect(admitted, s.create(s.b, "web", s.prefix("a", "/outpost.login.io"), s.prefix("free", "/outpost.login.io")))
		s.expect("HostNotOwned", s.try(s.b, s.prefix("a", "/")))
		s.heldBy("free", "")
		s.expect(admitted, s.create(s.a, "web", s.hosts("free")))
		s.says(s.expect("HostClaimed", s.try(s.b, s.prefix("free", "/other"))), "ingressdomain suggest --cluster FILE")
		contains(s.T, s.explain(0, "free", "-n", s.b, "--path=/outpost.login.io"), s.expand(`DomainPolicy "login.$D" for $B, permits[0]: Route below $D at /outpost.login.io`), s.expand(", permitted in login.$D"))
		contains(s.T, cluster.Tool(s, 0, "tree", s.domain, "--kubeconfig", s.server.Kubeconfig(s)), s.expand("Route permitted for $B"))
		s.says(s.expect(warned, s.writePolicy("login", "namespaces: [$B]", metav1.DryRunAll)), "puts 1 stored Ingress(es) in violation")
	},
	"suggest prints the permit for a refusal": func(s *scene) {
		wanted := fixture.Object(fixture.Certificate, s.b, "shared", s.expand(`dnsNames: ["*.a.$D"]`))
		text, err := wanted.MarshalJSON()
		fixture.Must(s, err)
		s.expect("WildcardNotOwned", request.Create(s.Context(), s.server.Client, wanted))
		s.server.Apply(s, cluster.Objects(s, cluster.Tool(s, 0, "suggest", "--cluster", s.server.Cluster.WriteFile(s, "refused.json", string(text)), "--kubeconfig", s.server.Kubeconfig(s)))...)
		s.expect(admitted, request.Create(s.Context(), s.server.Client, wanted))
		s.expect("HostNotOwned", s.put(s.b, fixture.Certificate, "dnsNames: [x.a.$D]"))
	},
	"a name is handed over once its granter stops using it": func(s *scene) {
		s.expect(admitted, s.create(s.a, "web", s.hosts("free")))
		s.expect(admitted, s.lend(s.a, "hosts: [free.$D], namespaces: [$B], handOver: true"))
		s.expect(admitted, s.create(s.b, "web", s.hosts("free")))
		fixture.Must(s, equal(holder(s.T, s.server, s.host("free")), s.a))
		s.removeWeb(s.a)
		fixture.Eventually(s, func() error {
			fixture.Must(s, s.try(s.b, s.hosts("free")).Is(admitted))
			return equal(holder(s.T, s.server, s.host("free")), s.b)
		})
		s.settle("HostClaimed", func() cluster.Answer { return s.try(s.a, s.hosts("free")) })
		cluster.Tool(s, 0, "audit", "-n", s.a, "--kubeconfig", s.server.Kubeconfig(s))
	},
	"a name is released to whoever asks first": func(s *scene) {
		s.expect(admitted, s.create(s.a, "web", s.hosts("free")))
		s.expect(admitted, s.lend(s.a, "hosts: [free.$D], namespaceSelector: {}, handOver: true"))
		s.expect("HostClaimed", s.try(s.b, s.hosts("free")))
		s.removeWeb(s.a)
		s.expect(admitted, s.create(s.b, "web", s.hosts("free")))
		s.expect("HostClaimed", s.server.Create(s.Context(), fixture.Ingress("default", "web", s.hosts("free"))))
	},
	"Edge drops the claims that no route has kept": func(s *scene) {
		s.expect(admitted, s.put(s.b, fixture.Certificate, "dnsNames: [taken.$D, idle.$D, routed.$D]"))
		s.expect(admitted, s.create(s.b, "web", s.hosts("routed")))
		s.removeWeb(s.b)
		s.expect("HostClaimed", s.try(s.a, s.hosts("taken")))
		s.policy("edge", "namespaces: [$B], privileges: [Edge]")
		s.expect(admitted, s.create(s.a, "web", s.hosts("taken")))
		s.heldBy("idle", "")
		s.expect("HostClaimed", s.try(s.a, s.hosts("routed")))
	},
	"a restore ends the same in any order": restoreInAnyOrder,
}

// restoreInAnyOrder creates what is missing, twice, as Velero does. The first order is alphabetical.
func restoreInAnyOrder(s *scene) {
	g := rand.New(rand.NewPCG(21, 0))
	for round := range rounds(4) {
		domain, edge := s.host(fmt.Sprint("r", round)), fmt.Sprint(s.a, "-edge", round)
		s.server.AddTenants(s, edge)
		of := func(ofType, namespace, spec string) *unstructured.Unstructured {
			return fixture.Object(ofType, namespace, fmt.Sprint("r", round), strings.ReplaceAll(s.expand(spec), "$R", domain))
		}
		claim := func(name string) *unstructured.Unstructured {
			restored := fixture.Claim(name+"."+domain, s.a)
			fixture.Must(s, unstructured.SetNestedField(restored.Object, "2020-01-01T00:00:00Z", "spec", "since"))
			return restored
		}
		web := func(namespace, name string, parts ...fixture.Part) *unstructured.Unstructured {
			return fixture.Unstructured(fixture.Ingress(namespace, fmt.Sprint(name, round), parts...))
		}
		kinds := [][]*unstructured.Unstructured{
			{of(fixture.Certificate, edge, "dnsNames: [www.$R, fronted.$R]"), of(fixture.Certificate, s.b, "dnsNames: [lent.$R]")},
			{of(fixture.Grant, s.a, `hosts: ["*.shop.$R", lent.$R], namespaces: [$B]`)},
			{
				fixture.RawPolicy("edge."+domain, "namespaces: ["+edge+"], privileges: [Edge]"),
				fixture.RawPolicy("shop."+domain, fmt.Sprintf(`hosts: ["*.shop.%s"], namespaces: [%s]`, domain, s.a)),
				fixture.RawPolicy("pay."+domain, "hosts: [pay.shop."+domain+"]"),
				fixture.RawPolicy("adopted."+domain, fmt.Sprintf("adopted: true, namespaces: [%s], permits: [{use: Route, host: www.%s, path: /blog}]", s.b, domain)),
			},
			{claim("www"), claim("lent"), claim("idle"), claim("fronted")},
			{web(s.b, "blog", prefix("www."+domain, "/blog")), web(s.b, "lent", fixture.Hosts("x.shop."+domain, "lent."+domain)), web(s.a, "web", prefix("www."+domain, "/"), fixture.Hosts("fronted."+domain))},
		}
		if round == 1 {
			slices.Reverse(kinds)
		} else if round > 1 {
			g.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })
		}
		missing := slices.Concat(kinds...)
		var failures []error
		for range 2 {
			failures = nil
			missing = slices.DeleteFunc(missing, func(object *unstructured.Unstructured) bool {
				err := request.Create(s.Context(), s.server.Client, object).Err
				if err != nil && !apierrors.IsAlreadyExists(err) {
					failures = append(failures, err)
					return false
				}
				return true
			})
		}
		fixture.Must(s, errors.Join(failures...))
		for _, name := range []string{"www", "lent", "idle", "fronted"} {
			fixture.Must(s, equal(name+" "+holder(s.T, s.server, name+"."+domain), name+" "+s.a))
		}
		for _, namespace := range []string{s.a, s.b, edge} {
			cluster.Tool(s, 0, "audit", "-n", namespace, "--kubeconfig", s.server.Kubeconfig(s))
		}
	}
}

func TestTheSchemaAndTheToolRefuseMalformedPermits(t *testing.T) {
	t.Parallel()
	s := inTree(t).first
	for spec, valid := range map[string]bool{
		`permits: [{use: Route, host: a.test, path: "/x/{namespace}/", match: Text, except: [/x/y, /x/z$], rank: r, entrances: [none], openTo: [a]}]`: true,
		"permits: [{use: DefaultBackend}, {use: CatchAll, port: 1}, {use: RawConfig, key: k}]":                                                        true,
		"sharing: FirstCome, hold: 1h30m":                      true,
		"sharing: FirstCome, hold: 59s":                        false,
		"sharing: FirstCome, hold: 7d":                         false,
		"hold: 1h":                                             false,
		"permits: [{use: Route}]":                              false,
		"permits: [{use: Everything}]":                         false,
		"permits: [{use: DNS, host: a.test, below: a.test}]":   false,
		`permits: [{use: DNS, below: "*.a.test"}]`:             false,
		"permits: [{use: DNS, host: A.test}]":                  false,
		"permits: [{use: DNS, host: a.test, path: /a}]":        false,
		"permits: [{use: Route, host: a.test, path: /a/../b}]": false,
		"permits: [{use: Route, host: a.test, except: [/a]}]":  false,
		"permits: [{use: Route, host: a.test, entrances: []}]": false,
		"permits: [{use: CatchAll, host: a.test}]":             false,
		"permits: [{use: CatchAll, port: 65536}]":              false,
		"permits: [{use: RawConfig}]":                          false,
		"permits: [{use: RawConfig, key: k, sha256: abc}]":     false,
	} {
		policy := fixture.RawPolicy("malformed", spec)
		text, err := policy.MarshalJSON()
		fixture.Must(t, err)
		code, _, said := cluster.RunTool(t, bytes.NewReader(text), "check", "--allow-empty", "-")
		if err := request.Create(t.Context(), s.Client, policy, metav1.DryRunAll).Err; (err == nil) != valid || (code == 0) != valid {
			t.Errorf("%s: the server says %v, and the tool %s", spec, err, said)
		}
	}
}
