package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"text/tabwriter"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/crds"
	"github.com/ingressdomain/admission/test/internal/request"
)

const (
	// stored is the number of policies, of Ingresses and of routes.
	stored = 10000
	// adoptions is also the number of proofs, each of which has a policy.
	adoptions = 1000
	samples   = 2000
	clients   = 16
	bursts    = 2
	burstSize = 320
)

// The two policies judge rule and TLS hosts, with one map lookup for each.
const (
	admissionPolicy = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: owners}
spec:
  %s
  matchConstraints:
    resourceRules: [{apiGroups: [networking.k8s.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [ingresses]}]
  validations:
  - expression: object.spec.?rules.orValue([]).map(r, r.host).all(h, %[3]s)
  - expression: object.spec.?tls.orValue([]).all(t, t.hosts.all(h, %[3]s))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: owners}
spec: {policyName: owners, validationActions: [Deny], %[2]s}
`
	inTable      = `params.data[h.substring(h.indexOf('.') + 1)] == request.namespace`
	inAnnotation = `h.endsWith('.' + namespaceObject.metadata.annotations['example.com/domain'])`
)

// domain is the one that the namespace "a" owns in every variant.
var domain = cluster.Numbered(0) + ".example.com"

type variant struct {
	name     string
	baseline *variant
	send     func(ctx context.Context, name string) error

	latencies []time.Duration
	busy      time.Duration
}

func percentile(all []time.Duration, p int) time.Duration {
	return slices.Sorted(slices.Values(all))[(len(all)-1)*p/100]
}

// start returns a server on its own etcd, with the tenant "a".
func start(b *testing.B, plugin bool, more ...string) *cluster.Server {
	c := cluster.NewDurable(b)
	var args []string
	if plugin {
		args = c.Plugin(b, "otherKinds: Deny, namespaceBudget: 1Gi, claims: {maxPerNamespace: 1000000}, "+strings.Join(more, ", "))
	}
	s := c.Start(b, args...)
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

func grant(b *testing.B, s *cluster.Server) {
	fixture.Eventually(b, func() error {
		return s.ApplyOne(b.Context(), fixture.RawPolicy(cluster.Numbered(0), `hosts: ["*.`+domain+`"], namespaces: [a]`))
	})
}

// clonePolicies copies the policy of grant once it has its status, so that the controller has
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

// watchLikeAController gives a server one watcher of each kind that is written.
func watchLikeAController(b *testing.B, s *cluster.Server) {
	drain(b, s.Ingresses("").Watch, s.Kube.CoreV1().Services("").Watch, s.Dynamic.Resource(fixture.ResourceOf(fixture.Route("a", "a"))).Watch)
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

// storeLike gives a server with no plugin 13,000 policies, where the other has 12,000 with its adoptions and proofs.
// It shows what it costs merely to keep them.
func storeLike(b *testing.B, s, other *cluster.Server) {
	crds.Install(b, s, v1alpha1.CRDs()...)
	grant(b, s)
	original, err := other.Policies().Get(b.Context(), cluster.Numbered(0), metav1.GetOptions{})
	fixture.Must(b, err)
	status, err := json.Marshal(map[string]any{"status": original.Object["status"]})
	fixture.Must(b, err)
	_, err = s.Policies().Patch(b.Context(), cluster.Numbered(0), types.MergePatchType, status, metav1.PatchOptions{}, "status")
	fixture.Must(b, err)
	clonePolicies(b, s, stored+3*adoptions)
}

// adoptAndProve stores 1,000 adoptions and 1,000 proofs, all of the namespace "a".
func adoptAndProve(b *testing.B, s *cluster.Server) {
	s.Apply(b, fixture.RawPolicy("adopted-"+cluster.Numbered(0), "adopted: true, namespaces: [a], permits: [{use: Certificate, host: "+cluster.Numbered(0)+".adopted.example.com}]"))
	s.Cluster.Clone(b, cluster.PolicyKeys+"adopted-"+cluster.Numbered(0), 1, adoptions)
	s.Apply(b, fixture.RawPolicy("shared", `hosts: [shared.example.com, "*.shared.example.com"]`),
		fixture.RawPolicy("permitted", "namespaces: [a], permits: [{use: Route, host: shared.example.com}, {use: Route, below: shared.example.com}]"))
	prove(b, s, []string{"a"}, adoptions)
}

// BenchmarkCompare prints the latency and throughput of each variant as ratios to a
// stock server. Variants take turns in a shuffled order, so all meet the same noise.
func BenchmarkCompare(b *testing.B) {
	// Claims, loans and refusals have a server of their own, so that plugin gets the same
	// requests as stock, and collects no other variant's garbage.
	proofs := proofsConfig(b, "1h")
	stock, control, plugin, claiming := start(b, false), start(b, false), start(b, true, proofs), start(b, true, proofs)
	hooked, certified := startHooked(b, 1, "namespaceBudget: 1Gi"), startCertified(b, "namespaceBudget: 1Gi")
	storing, table, annotated := start(b, false), start(b, false), start(b, false)
	ours := []*cluster.Server{plugin, claiming, hooked, certified}
	servers := append([]*cluster.Server{stock, control, storing, table, annotated}, ours...)
	for _, s := range ours {
		grant(b, s)
		s.Apply(b, fixture.RawPolicy("stored", `hosts: ["*.stored.example.com"], namespaces: [a]`))
	}
	for _, s := range servers {
		fill(b, s)
	}
	for _, s := range servers {
		if !slices.Contains(ours, s) {
			watchLikeAController(b, s)
		}
	}
	adoptAndProve(b, claiming)
	adoptAndProve(b, plugin)
	for _, s := range ours {
		clonePolicies(b, s, stored)
	}
	storeLike(b, storing, plugin)
	claiming.AddTenants(b, "lender")
	claiming.Apply(b, fixture.RawPolicy("lender", `hosts: ["*.lent.example.com", "*.kept.example.com"], namespaces: [lender]`))
	fixture.Eventually(b, func() error {
		return claiming.ApplyOne(b.Context(), fixture.Object(fixture.Grant, "lender", "loan", `hosts: ["*.lent.example.com"], namespaces: [a]`))
	})
	var owners strings.Builder
	for i := range stored {
		fmt.Fprintf(&owners, "%s.example.com: a, ", cluster.Numbered(i))
	}
	table.Apply(b, cluster.Objects(b, "{apiVersion: v1, kind: ConfigMap, metadata: {name: owners, namespace: default}, data: {"+owners.String()+"}}")...)
	table.Apply(b, cluster.Objects(b, fmt.Sprintf(admissionPolicy, "paramKind: {apiVersion: v1, kind: ConfigMap}",
		"paramRef: {name: owners, namespace: default, parameterNotFoundAction: Deny}", inTable))...)
	annotated.Apply(b, cluster.Objects(b, fmt.Sprintf(admissionPolicy, "", "", inAnnotation)+
		"---\n{apiVersion: v1, kind: Namespace, metadata: {name: a, annotations: {example.com/domain: "+domain+"}}}")...)

	create := func(s *cluster.Server, under string) func(context.Context, string) error {
		tenant := s.As(b, "a")
		return func(ctx context.Context, name string) error {
			return tenant.Create(ctx, fixture.Ingress("a", name, fixture.Hosts(name+"."+under))).Err
		}
	}
	refuse := func(s *cluster.Server) func(context.Context, string) error {
		tenant := s.As(b, "a")
		return func(ctx context.Context, name string) error {
			return tenant.Create(ctx, fixture.Ingress("a", name, fixture.Hosts(name+".kept.example.com"))).Is("HostNotOwned")
		}
	}
	update := func(s *cluster.Server) func(context.Context, string) error {
		tenant := s.As(b, "a")
		return func(ctx context.Context, name string) error {
			patch := fmt.Appendf(nil, `{"metadata": {"labels": {"touched": %q}}}`, name)
			_, err := tenant.Ingresses("a").Patch(ctx, cluster.Numbered(rand.IntN(stored)), types.MergePatchType, patch, metav1.PatchOptions{})
			return err
		}
	}
	route := func(s *cluster.Server) func(context.Context, string) error {
		return func(ctx context.Context, name string) error {
			return request.Create(ctx, s.Client, fixture.Route("a", name, name+"."+domain)).Err
		}
	}
	service := func(s *cluster.Server) func(context.Context, string) error {
		return func(ctx context.Context, name string) error {
			return request.Create(ctx, s.Client, fixture.Object(fixture.Service, "a", name, "clusterIP: None")).Err
		}
	}
	routed, served := &variant{name: "stock route", send: route(stock)}, &variant{name: "stock Service", send: service(stock)}
	created, updated := &variant{name: "stock create", send: create(stock, domain)}, &variant{name: "stock update", send: update(stock)}
	permitted := claiming.As(b, "a")
	variants := []*variant{
		created,
		{name: "a second stock server", baseline: created, send: create(control, domain)},
		{name: "stock, storing the policies", baseline: created, send: create(storing, domain)},
		{name: "plugin, name of a policy", baseline: created, send: create(plugin, domain)},
		{name: "plugin, proved name", baseline: created, send: create(claiming, provedDomain("a", 0))},
		{name: "plugin, permitted name", baseline: created, send: create(claiming, "shared.example.com")},
		{name: "plugin, one name for all", baseline: created, send: func(ctx context.Context, name string) error {
			return permitted.Create(ctx, fixture.Ingress("a", name, fixture.Hosts("shared.example.com"))).Err
		}},
		{name: "plugin, lent name", baseline: created, send: create(claiming, "lent.example.com")},
		{name: "plugin, refusal", baseline: created, send: refuse(claiming)},
		{name: "plugin, new first-come name", baseline: created, send: create(claiming, "example.org")},
		{name: "a HostClaim alone", baseline: created, send: func(ctx context.Context, name string) error {
			_, err := claiming.Claims().Create(ctx, fixture.Claim(name+".example.net", "default"), metav1.CreateOptions{})
			return err
		}},
		{name: "webhook, by its APIService", baseline: created, send: create(hooked, domain)},
		{name: "webhook, by clientCA", baseline: created, send: create(certified, domain)},
		{name: "policy, ConfigMap table", baseline: created, send: create(table, domain)},
		{name: "policy, namespace annotation", baseline: created, send: create(annotated, domain)},
		updated,
		{name: "a second stock server", baseline: updated, send: update(control)},
		{name: "plugin, update", baseline: updated, send: update(plugin)},
		routed,
		{name: "a second stock server", baseline: routed, send: route(control)},
		{name: "plugin, route", baseline: routed, send: route(plugin)},
		served,
		{name: "a second stock server", baseline: served, send: service(control)},
		{name: "plugin, Service", baseline: served, send: service(plugin)},
	}

	settle(b, plugin)
	settle(b, claiming)
	for _, s := range servers[3:] {
		fixture.Eventually(b, func() error {
			if s.Create(b.Context(), fixture.Ingress("a", "probe", fixture.Hosts("*.example.net")), metav1.DryRunAll).Err == nil {
				return fmt.Errorf("%s enforces nothing", s.Log)
			}
			return s.Create(b.Context(), fixture.Ingress("a", "probe", fixture.Hosts("www."+domain)), metav1.DryRunAll).Err
		})
	}

	awaitRest(b, claiming, 5*time.Minute) // The controllers write the statuses.
	awaitRest(b, plugin, 5*time.Minute)
	defer profile(b, map[string]*cluster.Server{"stock": stock, "plugin": plugin, "claiming": claiming, "hooked": hooked})()
	var serial atomic.Int64
	measure(b, variants, func() string { return fmt.Sprint("m", serial.Add(1)) })
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, "\nvariant\tp50\tp99\tthroughput")
	for _, v := range variants {
		p50, p99 := percentile(v.latencies, 50), percentile(v.latencies, 99)
		if base := v.baseline; base == nil {
			fmt.Fprintf(out, "%s\t%.2f ms\t%.2f ms\t%.0f/s\n", v.name, p50.Seconds()*1e3, p99.Seconds()*1e3, bursts*burstSize/v.busy.Seconds())
		} else {
			fmt.Fprintf(out, "%s\t%.2f\t%.2f\t%.2f\n", v.name,
				p50.Seconds()/percentile(base.latencies, 50).Seconds(), p99.Seconds()/percentile(base.latencies, 99).Seconds(), base.busy.Seconds()/v.busy.Seconds())
		}
	}
	fixture.Must(b, out.Flush())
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

func measure(b *testing.B, variants []*variant, nextName func() string) {
	const warmUp = 50
	order := slices.Clone(variants)
	shuffled := func() []*variant {
		rand.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		return order
	}
	for i := range warmUp + samples {
		for _, v := range shuffled() {
			begin := time.Now()
			fixture.Must(b, v.send(b.Context(), nextName()))
			if i >= warmUp {
				v.latencies = append(v.latencies, time.Since(begin))
			}
		}
	}
	for range bursts {
		for _, v := range shuffled() {
			var requests errgroup.Group
			requests.SetLimit(clients)
			begin := time.Now()
			for range burstSize {
				requests.Go(func() error { return v.send(b.Context(), nextName()) })
			}
			fixture.Must(b, requests.Wait())
			v.busy += time.Since(begin)
		}
	}
}
