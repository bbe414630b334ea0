package integration

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/request"
)

// findings are the violations that refuse an object and those that it is warned of, each
// as its field and reason.
type findings struct {
	Refused, Warned []string
}

// TestTheToolAgreesWithTheServer writes seeded objects of every kind. The tool foretells
// each answer, from files for the creates and from the cluster for the updates. Then its
// audit must equal the server's warnings about what is stored.
func TestTheToolAgreesWithTheServer(t *testing.T) {
	t.Parallel()
	var modes sync.WaitGroup
	for mode, s := range map[string]*cluster.Server{"in-tree": inTree(t).first, "webhook": hooked(t).Server} {
		modes.Go(func() { t.Run(mode, func(t *testing.T) { compareWithTool(t, s) }) })
	}
	modes.Wait()
}

func compareWithTool(t *testing.T, s *cluster.Server) {
	g := generator{rand.New(rand.NewPCG(3, 4))}
	s.AddTenants(t, parityTenants...)
	policies := []*unstructured.Unstructured{
		fixture.RawPolicy("parity-a", `hosts: [a.parity.test, "*.a.parity.test"], namespaces: [parity-a], privileges: [OwnGateway], defaultHost: "{name}.a.parity.test"`),
		fixture.RawPolicy("parity-pool", `hosts: ["*.pool.parity.test"], namespaces: [parity-a, parity-b], sharing: FirstCome, wildcards: TLSOnly`),
		fixture.RawPolicy("parity-edge", "namespaces: [parity-edge], privileges: [Edge, CatchAll]"),
		fixture.RawPolicy("parity-path", "hosts: [h2.a.parity.test], namespaces: [parity-a, parity-b], paths: [/b], through: {gateways: [edge/shared]}"),
		fixture.RawPolicy("parity-pay", "hosts: [paths.parity.test], namespaces: [parity-a], paths: [/pay]"),
		fixture.RawPolicy("parity-payroll", "hosts: [paths.parity.test], namespaces: [parity-b], paths: [/payroll]"),
		fixture.RawPolicy("parity-soon", "hosts: [h1.a.parity.test, h1.parity.test], namespaces: [parity-b], enforcement: Warn"),
	}
	s.Apply(t, policies...)
	kubeconfig, seen := "--kubeconfig="+s.Kubeconfig(t), map[string]int{}

	// play returns the objects that were admitted.
	play := func(objects []*unstructured.Unstructured, foretold []toolResult) (stored []*unstructured.Unstructured) {
		for i, object := range objects {
			want := foretold[i].findings()
			if want.Refused != nil {
				want.Warned = nil // The server rehearses nothing for a write that it refuses.
			}
			// A warning may rest on a cache that has yet to see the write before.
			fixture.Eventually(t, func() error {
				if diff := cmp.Diff(want, findingsOf(request.Apply(t.Context(), s.Client, object, metav1.DryRunAll))); diff != "" {
					return fmt.Errorf("%v\nthe tool (-) and the server (+):\n%s", object, diff)
				}
				return nil
			})
			if len(want.Refused) == 0 {
				s.Apply(t, object)
				stored = append(stored, object)
			}
			for _, finding := range slices.Concat(want.Refused, want.Warned) {
				seen[finding[strings.LastIndex(finding, " ")+1:]]++
			}
		}
		return stored
	}

	creates, kindOf := make([]*unstructured.Unstructured, 250), map[string]string{}
	for i := range creates {
		name := fmt.Sprint("o", i)
		kindOf[name] = pick(g, parityKinds...)
		creates[i] = g.object(kindOf[name], pick(g, parityTenants...), name)
	}
	slices.SortStableFunc(creates, grantsFirst)
	stored := play(creates, runTool(t, slices.Concat(creates, policies), "check", "-", "--config="+s.Cluster.WriteFile(t, "config.yaml", "{"+sharedConfiguration+"}")))

	s.Apply(t, fixture.RawPolicy("parity-carve", "hosts: [h0.parity.test, h2.parity.test, h0.a.parity.test, h0.pool.parity.test], namespaces: [parity-b]"))
	updates := make([]*unstructured.Unstructured, len(stored))
	for i, object := range stored {
		updates[i] = pick(g, object, g.object(kindOf[object.GetName()], object.GetNamespace(), object.GetName()))
	}
	play(updates, runTool(t, updates, "check", "-", "--cluster", kubeconfig))

	compareTenantsAnswers(t, s, g)

	audited := 0
	for _, result := range runTool(t, nil, "audit", kubeconfig) {
		at := slices.IndexFunc(stored, func(o *unstructured.Unstructured) bool {
			return o.GetNamespace() == result.Namespace && o.GetName() == result.Name
		})
		if at < 0 {
			continue
		}
		audited++
		client := s.Dynamic.Resource(fixture.ResourceOf(stored[at])).Namespace(result.Namespace)
		current, err := client.Get(t.Context(), result.Name, metav1.GetOptions{})
		fixture.Must(t, err)
		current.SetManagedFields(nil)
		current.SetLabels(map[string]string{"audited": "yes"})
		want := result.findings()
		if diff := cmp.Diff(findings{Warned: slices.Concat(want.Refused, want.Warned)}, findingsOf(request.Apply(t.Context(), s.Client, current, metav1.DryRunAll))); diff != "" {
			t.Errorf("%v\nthe audit (-) and the server (+):\n%s", current, diff)
		}
	}
	if t.Logf("%d creates, %d updates and %d audited objects met %v", len(creates), len(updates), audited, seen); len(seen) < 6 || audited < 40 {
		t.Error("that proves too little")
	}
}

// compareTenantsAnswers holds explain equal to the server, and what a tenant gets from dry runs equal to what
// an administrator gets from reading the cluster.
func compareTenantsAnswers(t *testing.T, s *cluster.Server, g generator) {
	kubeconfig := "--kubeconfig=" + s.Kubeconfig(t)
	for i := range 12 {
		namespace, host, path := pick(g, parityTenants[:2]...), g.host(), pick(g, "/", "/b", "/b/")
		if i < 3 {
			namespace, host, path = "parity-a", "paths.parity.test", []string{"/pay", "/pay/", "/payroll/"}[i]
		}
		asked := fixture.Unstructured(fixture.Ingress(namespace, "asked", fixture.Path(host, path)))
		code, out, _ := cluster.RunTool(t, nil, "explain", host, "-n", namespace, "--path", path, kubeconfig)
		if answer := request.Create(t.Context(), s.Client, asked, metav1.DryRunAll); (code == 0) != (answer.Err == nil) {
			t.Errorf("the server answers %v, and explain:\n%s", answer.Err, out)
		}

		// Some of these names are stored, and so are updates.
		object := []*unstructured.Unstructured{g.object(pick(g, "Ingress", "HTTPRoute", "TLSRoute", fixture.Grant), namespace, fmt.Sprint("o", g.IntN(250)))}
		want, got := runTool(t, object, "check", "-", "--cluster", kubeconfig), runTool(t, object, "check", "-", "--cluster", "--as="+namespace, kubeconfig)
		if len(want[0].Violations) > 0 {
			want[0].Warnings = nil
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%v\nan administrator (-) and a tenant (+):\n%s", object[0], diff)
		}
	}
}

// grantsFirst is the order in which check takes objects.
func grantsFirst(a, b *unstructured.Unstructured) int {
	rank := map[string]int{"DomainGrant": -1}
	return rank[a.GetKind()] - rank[b.GetKind()]
}

type toolViolation struct{ Field, Reason string }

type toolResult struct {
	Namespace, Name      string
	Violations, Warnings []toolViolation
}

func (r toolResult) findings() (f findings) {
	for _, v := range r.Violations {
		f.Refused = append(f.Refused, v.Field+": "+v.Reason)
	}
	for _, v := range r.Warnings {
		f.Warned = append(f.Warned, v.Field+": "+v.Reason)
	}
	return f
}

func runTool(t *testing.T, input []*unstructured.Unstructured, args ...string) []toolResult {
	var in bytes.Buffer
	for _, object := range input {
		fixture.Must(t, json.NewEncoder(&in).Encode(object))
	}
	code, out, errOut := cluster.RunTool(t, &in, append([]string{"-o", "json"}, args...)...)
	if code > 1 {
		t.Fatalf("%v: %s", args, errOut)
	}
	var report struct{ Results []toolResult }
	fixture.Must(t, json.Unmarshal([]byte(out), &report))
	return report.Results
}

var warnedOf = regexp.MustCompile(`: ((?:spec|metadata)\S*: \w+): `)

func findingsOf(answer cluster.Answer) (f findings) {
	for _, cause := range answer.Causes() {
		f.Refused = append(f.Refused, cause.Field+": "+string(cause.Type))
	}
	if answer.Err != nil && f.Refused == nil {
		f.Refused = []string{answer.Err.Error()}
	}
	for _, warning := range answer.Warnings {
		if found := warnedOf.FindStringSubmatch(warning); found != nil {
			warning = found[1]
		} else if strings.HasSuffix(warning, "a DomainEviction takes it back") || strings.HasSuffix(warning, "more intruders") {
			continue // It is no finding on the object itself.
		}
		f.Warned = append(f.Warned, warning)
	}
	return f
}

var (
	parityTenants = []string{"parity-a", "parity-b", "parity-edge", "exempt"}
	parityKinds   = []string{"Ingress", "Ingress", "HTTPRoute", "HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute", "Gateway", "ListenerSet",
		fixture.Service, fixture.Certificate, fixture.CertificateRequest, fixture.DNSEndpoint, fixture.IngressRoute, fixture.VirtualService, fixture.ServiceEntry, site, fixture.Grant}
)

type generator struct{ *rand.Rand }

func pick[T any](g generator, from ...T) T { return from[g.IntN(len(from))] }

func (g generator) host() string {
	return pick(g, "*", "h0", "h1", "h2", fmt.Sprint("h", 3+g.IntN(20)), fmt.Sprint("h", 3+g.IntN(20))) + pick(g, "", "", ".a", ".pool") + ".parity.test"
}

func (g generator) object(kind, namespace, name string) *unstructured.Unstructured {
	if kind == fixture.Grant {
		return fixture.Object(kind, namespace, name, fmt.Sprintf("hosts: [%q], namespaces: [%s]", g.host(), pick(g, parityTenants...)))
	}
	if _, other := naming[kind]; other {
		host := pick(g, g.host(), g.host(), g.host(), "db.parity-a.svc")
		if kind != fixture.Service && kind != fixture.CertificateRequest && kind != fixture.IngressRoute {
			host = strings.Replace(host, "*", "star", 1) // In YAML it would need quotes.
		}
		return objectNaming(kind, namespace, name, host)
	}
	annotations := pick(g, nil, nil, nil, []string{pick(g, dnsName, alias, "example.com/hosts"), g.host()})
	if kind == "Ingress" {
		ing := fixture.Ingress(namespace, name, fixture.Path(g.host(), pick(g, "/", "/", "/.well-known/acme-challenge/token-of-full-length-1234")),
			pick(g, fixture.All(), fixture.Hosts(""), fixture.TLS(g.host()), fixture.DefaultBackend))
		if annotations != nil {
			fixture.Annotation(annotations[0], annotations[1])(ing)
		}
		return fixture.Unstructured(ing)
	}

	parents := pick(g, onEdge, onEdge, "parentRefs: [{name: own}], ", `parentRefs: [{group: "", kind: Service, name: web}], `)
	hostnames := fmt.Sprintf("hostnames: [%q], ", g.host())
	listeners := "listeners: [{name: a, port: 80, " + pick(g, "protocol: HTTP", "protocol: TCP", fmt.Sprintf("protocol: HTTP, hostname: %q", g.host()), fmt.Sprintf("protocol: HTTP, hostname: %q", g.host())) + "}]"
	return fixture.GatewayAPI(kind, namespace, name, map[string]string{
		"HTTPRoute":   parents + pick(g, hostnames, hostnames, "") + pick(g, "", toBackend, challenge, "rules: [{matches: [{path: {value: /b}}]}]"),
		"GRPCRoute":   parents + pick(g, hostnames, hostnames, ""),
		"TLSRoute":    parents + hostnames + toBackend,
		"TCPRoute":    parents + toBackend,
		"UDPRoute":    parents + toBackend,
		"Gateway":     class + listeners,
		"ListenerSet": pick(g, "parentRef: {name: own}, ", "parentRef: {name: shared, namespace: edge}, ") + listeners,
	}[kind], annotations...)
}
