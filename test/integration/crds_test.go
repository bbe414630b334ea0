package integration

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/crds"
	"github.com/ingressdomain/admission/test/internal/request"
)

// toBackend is the rule that the schemas of TLSRoute, TCPRoute and UDPRoute ask for.
const toBackend = "rules: [{backendRefs: [{name: web, port: 80}]}]"

// installGatewayAPI installs the experimental channel, which serves the most versions.
func installGatewayAPI(t testing.TB, s *cluster.Server) {
	crds.Install(t, s, append(crds.GatewayAPI(t, "experimental", "gateways", "listenersets", "httproutes", "grpcroutes", "tlsroutes", "tcproutes", "udproutes"),
		crds.Schemaless(t, "gateway.networking.x-k8s.io/v1alpha1 XListenerSet"))...)
}

// TestCRDsComeChangeAndGo has the plugin follow one CRD with no restart, in an API server
// and in a webhook on the same etcd. A stored wildcard shows what each has in its
// inventory, since it holds names and has no claim.
func TestCRDsComeChangeAndGo(t *testing.T) {
	t.Parallel()
	const configuration = "otherKinds: Deny"
	c := cluster.New(t)
	in := cluster.InstallWebhook(t, c.Start(t), configuration)
	in.Route(t, "ingressdomain", in.StartReplica(t), `request.?name.orValue("") == "by-webhook"`)
	servers := map[string]*cluster.Server{"by-webhook": in.Server, "in-tree": c.Start(t, c.Plugin(t, configuration)...).Synced(t)}
	in.AddTenants(t, "old", "stranger")
	expect := func(host, verdict string) {
		t.Helper()
		for name, s := range servers {
			fixture.Eventually(t, func() error {
				return s.Create(t.Context(), fixture.Ingress("stranger", name, fixture.Hosts(host)), metav1.DryRunAll).Is(verdict)
			})
		}
	}
	store := func(kind, name string) {
		route := fixture.GatewayAPI(kind, "old", name, fmt.Sprintf(`%s, hostnames: ["*.%s.test"], %s`, fixture.OnEdge, name, toBackend))
		fixture.Eventually(t, func() error { return request.Create(t.Context(), in.Client, route).Err })
	}
	expect("x.before.test", admitted)

	crd := crds.Schemaless(t, "gateway.networking.k8s.io/v1alpha2 TLSRoute")
	crds.Install(t, in.Server, crd)
	store("TLSRoute/v1alpha2", "before")
	expect("x.before.test", "HostClaimed")

	// The standard channel serves v1 alone.
	stored, err := in.Dynamic.Resource(fixture.CRDs).Get(t.Context(), crd.GetName(), metav1.GetOptions{})
	fixture.Must(t, err)
	stored.Object["spec"] = crds.GatewayAPI(t, "standard", "tlsroutes")[0].Object["spec"]
	_, err = in.Dynamic.Resource(fixture.CRDs).Update(t.Context(), stored, metav1.UpdateOptions{})
	fixture.Must(t, err)
	store("TLSRoute", "after")
	expect("x.after.test", "HostClaimed")
	expect("x.before.test", "HostClaimed")
	for name, s := range servers {
		route := fixture.GatewayAPI("TLSRoute", "stranger", name, fixture.OnEdge+", hostnames: [x.after.test], "+toBackend)
		fixture.Must(t, request.Create(t.Context(), s.Client, route).Is("HostClaimed"))
	}

	fixture.Must(t, request.Delete(t.Context(), in.Client, crd))
	expect("x.before.test", admitted)
	expect("x.after.test", admitted)
}
