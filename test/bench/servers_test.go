package bench

import (
	"context"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/features"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/crds"
)

const (
	// stored is the number of policies, of Ingresses and of routes.
	stored = 10000
	// adoptions is also the number of proofs, each of which has a policy.
	adoptions = 1000
	clients   = 16
)

var recheck = flag.Bool("recheck", true, "whether the API servers that have no webhook compare their caches with etcd every few minutes, as is the default")

// domain is the one that the namespace "a" owns in every variant.
var domain = cluster.Numbered(0) + ".example.com"

// start returns a server on its own etcd, with the tenant "a".
func start(b *testing.B, plugin bool, more ...string) *cluster.Server {
	c := cluster.NewDurable(b)
	var args []string
	if plugin {
		args = c.Plugin(b, "otherKinds: Deny, namespaceBudget: 1Gi, claims: {maxPerNamespace: 1000000}, "+strings.Join(more, ", "))
	}
	s := c.Start(b, append(args, fmt.Sprintf("--feature-gates=%s=%t", features.DetectCacheInconsistency, *recheck))...)
	s.AddTenants(b, "a")
	return s
}

// startHooked returns a server that calls the webhook as the chart does by default, through the APIService.
func startHooked(b *testing.B, replicas int, configuration string) *cluster.Server {
	s := cluster.NewDurable(b).StartAggregating(b)
	s.AddTenants(b, "a")
	cluster.InstallWebhook(b, s, configuration).StartAsInTheChart(b, replicas)
	s.Enforcing(b, "a")
	return s
}

// startCertified returns one that calls it directly, with a certificate of the chart's clientCA.
func startCertified(b *testing.B, configuration string) *cluster.Server {
	c := cluster.NewDurable(b)
	ca, flag := c.ClientCertificate(b, "*")
	s := c.Start(b, flag)
	s.AddTenants(b, "a")
	in := cluster.InstallWebhook(b, s, configuration)
	in.Route(b, "ingressdomain", in.StartReplica(b, "--client-ca-file="+ca), "true")
	s.Enforcing(b, "a")
	return s
}

func givePolicy(b *testing.B, s *cluster.Server) {
	fixture.Eventually(b, func() error {
		return s.ApplyOne(b.Context(), fixture.RawPolicy(cluster.Numbered(0), `hosts: ["*.`+domain+`"], namespaces: [a]`))
	})
}

// clonePolicies copies that of givePolicy once it has its status, so that the controller has
// nothing to catch up on.
func clonePolicies(b *testing.B, s *cluster.Server, policies int) {
	fixture.Eventually(b, func() error {
		policy, err := s.Policies().Get(b.Context(), cluster.Numbered(0), metav1.GetOptions{})
		if err == nil && !strings.Contains(fmt.Sprint(policy.Object["status"]), "InForce") {
			return fmt.Errorf("its status is %v", policy.Object["status"])
		}
		return err
	})
	s.Cluster.Clone(b, cluster.PolicyKeys+cluster.Numbered(0), 1, policies)
}

// fill stores Ingresses and routes. One policy gives all their hosts, so there is nothing to backfill.
func fill(b *testing.B, s *cluster.Server) {
	first := cluster.Numbered(0)
	crds.Install(b, s, crds.GatewayAPI(b, "standard", "httproutes")...)
	fixture.Eventually(b, func() error { return s.ApplyOne(b.Context(), fixture.Route("a", first, first+".stored.example.com")) })
	fixture.Must(b, s.Create(b.Context(), fixture.Ingress("a", first, fixture.Hosts(first+".stored.example.com"))).Err)
	s.Cluster.Clone(b, cluster.IngressKeys+"a/"+first, 1, stored)
	s.Cluster.Clone(b, cluster.RouteKeys+"a/"+first, 1, stored)
}

func drain(b *testing.B, watches ...func(context.Context, metav1.ListOptions) (watch.Interface, error)) {
	for _, open := range watches {
		w, err := open(b.Context(), metav1.ListOptions{})
		fixture.Must(b, err)
		go func() {
			for open := true; open; {
				_, open = <-w.ResultChan()
			}
		}()
	}
}

// adoptAndProve stores 1,000 adoptions and 1,000 proofs, all of the namespace "a".
func adoptAndProve(b *testing.B, s *cluster.Server) {
	s.Apply(b, fixture.RawPolicy("adopted-"+cluster.Numbered(0), "adopted: true, namespaces: [a], permits: [{use: Certificate, host: "+cluster.Numbered(0)+".adopted.example.com}]"))
	s.Cluster.Clone(b, cluster.PolicyKeys+"adopted-"+cluster.Numbered(0), 1, adoptions)
	s.Apply(b, fixture.RawPolicy("shared", `hosts: [shared.example.com, "*.shared.example.com"]`),
		fixture.RawPolicy("permitted", "namespaces: [a], permits: [{use: Route, host: shared.example.com}, {use: Route, below: shared.example.com}]"))
	prove(b, s, []string{"a"}, adoptions)
}

// settle waits for the policies to arrive.
func settle(b *testing.B, s *cluster.Server) {
	fixture.Eventually(b, func() error {
		if got := metric(b, s, `ingressdomain_policies{enforcement="Deny"}`); got < stored {
			return fmt.Errorf("got %v policies", got)
		}
		return nil
	})
}

// startFull returns a server with the plugin that has all that the goals are set for, once its controller is at rest.
func startFull(b *testing.B) *cluster.Server {
	s := start(b, true, proofsConfig(b, "1h"))
	s.AddTenants(b, "lender")
	s.Apply(b, fixture.RawPolicy("lender", `hosts: ["*.lent.example.com"], namespaces: [lender]`))
	adoptAndProve(b, s)
	fillWithPolicies(b, s)
	s.Apply(b, fixture.Object(fixture.Grant, "lender", "loan", `hosts: ["*.lent.example.com"], namespaces: [a]`))
	settle(b, s)
	awaitRest(b, s, 5*time.Minute)
	return s
}

func fillWithPolicies(b *testing.B, s *cluster.Server) *cluster.Server {
	givePolicy(b, s)
	s.Apply(b, fixture.RawPolicy("stored", `hosts: ["*.stored.example.com"], namespaces: [a]`))
	fill(b, s)
	clonePolicies(b, s, stored)
	return s
}

// startStock returns a server with the same Ingresses and routes and no plugin. It has one watcher of each kind that
// is written, as an ingress controller would be.
func startStock(b *testing.B) *cluster.Server {
	s := start(b, false)
	fill(b, s)
	drain(b, s.Ingresses("").Watch, s.Kube.CoreV1().Services("").Watch, s.Dynamic.Resource(fixture.ResourceOf(fixture.Route("a", "a"))).Watch)
	return s
}
