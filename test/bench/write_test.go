package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/storage/cacher/consistency"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/crds"
	"github.com/ingressdomain/admission/test/internal/request"
)

// enoughForTail makes a run last for some rechecks. Each API server decodes all that it stores every five to eight
// minutes, to compare its caches with etcd, and the slowest writes are those that meet this.
const enoughForTail = 4500

type namedWrite struct {
	name string
	send send
}

// plainWrites are those that need nothing but a verdict.
func plainWrites(b *testing.B, s *cluster.Server) []namedWrite {
	tenant := s.As(b, "a")
	return []namedWrite{
		{"a policy's name", creating(b, s, domain)},
		{"a proved name", creating(b, s, provedDomain("a", 0))},
		{"a permitted name", creating(b, s, "shared.example.com")},
		{"a lent name", creating(b, s, "lent.example.com")},
		{"one name for all", func(ctx context.Context, name string) error {
			return tenant.Create(ctx, fixture.Ingress("a", name, fixture.Hosts("shared.example.com"))).Err
		}},
		{"an update", func(ctx context.Context, name string) error {
			patch := fmt.Appendf(nil, `{"metadata": {"labels": {"touched": %q}}}`, name)
			_, err := tenant.Ingresses("a").Patch(ctx, cluster.Numbered(rand.IntN(stored)), types.MergePatchType, patch, metav1.PatchOptions{})
			return err
		}},
		{"a route", func(ctx context.Context, name string) error {
			return request.Create(ctx, s.Client, fixture.Route("a", name, name+"."+domain)).Err
		}},
		{"a Service", func(ctx context.Context, name string) error {
			return request.Create(ctx, s.Client, fixture.Object(fixture.Service, "a", name, "clusterIP: None")).Err
		}},
		{"a kind that is not judged", func(ctx context.Context, name string) error { return createNetworkPolicy(ctx, s, name) }},
	}
}

func createNetworkPolicy(ctx context.Context, s *cluster.Server, name string) error {
	_, err := s.Kube.NetworkingV1().NetworkPolicies("a").Create(ctx, &networkingv1.NetworkPolicy{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	return err
}

// BenchmarkWrite sends the same writes to four servers. A second stock server shows the noise. A third has
// the plugin's objects and no plugin, and shows what it costs merely to store them.
func BenchmarkWrite(b *testing.B) {
	stock, second, storing, plugin := startStock(b), startStock(b), startStock(b), startFull(b)
	crds.Install(b, storing, v1alpha1.CRDs()...)
	storing.Cluster.CopyFrom(b, plugin.Cluster, cluster.OwnKeys)
	for _, resource := range []schema.GroupVersionResource{v1alpha1.DomainPolicies, v1alpha1.DomainProofs} {
		fixture.Eventually(b, func() error { // The first request starts the server's cache, and only that answers a watch.
			w, err := storing.Dynamic.Resource(resource).Watch(b.Context(), metav1.ListOptions{FieldSelector: "metadata.name=none"})
			if err == nil {
				w.Stop()
			}
			return err
		})
	}
	if *recheck { // A cache that has just started would be spared one.
		time.Sleep(consistency.CheckPeriod / 2)
	}
	defer profile(b, map[string]*cluster.Server{"stock": stock, "storing": storing, "plugin": plugin})()
	const verdicts = "ingressdomain_verdict_duration_seconds"
	took, count := metric(b, plugin, verdicts+"_sum"), metric(b, plugin, verdicts+"_count")
	compareWrites(b, namedServer{"stock", stock}, namedServer{"second stock", second}, namedServer{"storing", storing}, namedServer{"plugin", plugin})
	b.ReportMetric((metric(b, plugin, verdicts+"_sum")-took)/(metric(b, plugin, verdicts+"_count")-count)*1e6, "mean-verdict-µs")
	b.ReportMetric(0, "ns/op")
}

type namedServer struct {
	name string
	*cluster.Server
}

// compareWrites takes the first server for the baseline.
func compareWrites(b *testing.B, servers ...namedServer) {
	var byServer [][]*variant
	for _, s := range servers {
		var writes []*variant
		for i, w := range plainWrites(b, s.Server) {
			if writes = append(writes, &variant{name: s.name + ", " + w.name, send: w.send}); len(byServer) > 0 {
				writes[i].baseline = byServer[0][i]
			}
		}
		byServer = append(byServer, writes)
	}
	measure(b, enoughForTail, slices.Concat(byServer...))

	// A p99 of one write rests on few requests. That of all is steadier.
	var totals []*variant
	for i, writes := range byServer {
		all := &variant{name: servers[i].name + ", all"}
		for _, v := range writes {
			all.latencies = append(all.latencies, v.latencies...)
		}
		if totals = append(totals, all); i > 0 {
			all.baseline = totals[0]
		}
	}
	printRatios(b, slices.Concat(append(byServer, totals)...))
}
