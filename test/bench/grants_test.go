package bench

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/crds"
)

func listOf(n int, format string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return "[" + strings.Join(items, ",") + "]"
}

var largestGrant = fmt.Sprintf("hosts: %s, namespaces: %s, paths: %s, namespaceSelector: {matchExpressions: %s}",
	listOf(100, `"*.h%d.other.test"`), listOf(100, "n%d"), listOf(1, "/p%d"), listOf(8, "{key: k%d, operator: NotIn, values: "+listOf(20, "v%d")+"}"))

// BenchmarkChurn compares a neighbour's median create while a tenant rewrites its grants with the same server's when it
// is quiet. Each is the largest grant, to all of 200 namespaces. A stock server with one watcher of each kind shows what
// the writes cost by themselves. The spells take turns, since a machine's speed drifts, and the controller gets time to end its work.
func BenchmarkChurn(b *testing.B) {
	const grants, namespaces, rounds, spell, rest = 200, 200, 7, 4 * time.Second, 7 * time.Second
	for mode, plugin := range map[string]bool{"stock": false, "in-tree": true} {
		b.Run(mode, func(b *testing.B) {
			s := start(b, plugin)
			if plugin {
				s.Synced(b)
			} else {
				crds.Install(b, s, v1alpha1.CRDs()...)
			}
			s.AddTenants(b, "other")
			for i := range namespaces {
				s.Apply(b, cluster.Objects(b, fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: n%d}}", i))...)
			}
			s.Apply(b, fixture.RawPolicy("a", `hosts: ["*.a.test"], namespaces: [a]`), fixture.RawPolicy("other", `hosts: ["*.other.test"], namespaces: [other]`))
			neighbour := creating(b, s, "a.test")
			median := func() float64 { return medianOver(b, spell, 20*time.Millisecond, neighbour) }
			defer profile(b, map[string]*cluster.Server{mode: s})()
			written := 0
			churned := func(pause time.Duration) float64 {
				ctx, stop := context.WithCancel(b.Context())
				var churning errgroup.Group
				churning.Go(func() (err error) {
					for tick := time.Tick(pause); ctx.Err() == nil && err == nil; written++ {
						<-tick
						err = s.ApplyOne(b.Context(), fixture.Object(fixture.Grant, "other", cluster.Numbered(written%grants), strings.Replace(largestGrant, "/p0", fmt.Sprint("/p", written), 1)))
					}
					return err
				})
				took := median()
				stop()
				fixture.Must(b, churning.Wait())
				return took
			}
			for written < grants {
				churned(time.Nanosecond)
			}
			if !plugin {
				drain(b, s.Ingresses("").Watch, s.Dynamic.Resource(v1alpha1.DomainGrants).Watch)
			}
			var paced, flatOut []float64
			for range rounds {
				time.Sleep(rest)
				quiet := median()
				paced, flatOut = append(paced, churned(100*time.Millisecond)/quiet), append(flatOut, churned(time.Nanosecond)/quiet)
			}
			b.ReportMetric(percentile(paced, 50), "10-a-second/quiet")
			b.ReportMetric(percentile(flatOut, 50), "flat-out/quiet")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// BenchmarkGrants compares the median dry runs of one tenant, on a server with one grant and
// on servers where others have written many. The servers take turns.
func BenchmarkGrants(b *testing.B) {
	const rounds, perNamespace = 300, 1000
	first := cluster.Numbered(0)
	servers := map[string]*cluster.Server{}
	for name, load := range map[string]struct {
		namespaces int
		spec       string
	}{"one": {}, "100000": {100, "hosts: [" + first + ".other.test], namespaces: [b]"}, "largest": {1, largestGrant}} {
		s := start(b, true).Synced(b)
		s.AddTenants(b, "lender")
		s.Apply(b, fixture.RawPolicy("a", "hosts: [a.test], namespaces: [a]"), fixture.RawPolicy("lender", "hosts: [lent.test, kept.test], namespaces: [lender]"),
			fixture.RawPolicy("others", `hosts: ["*.other.test"], namespaceSelector: {}`))
		fixture.Eventually(b, func() error {
			return s.ApplyOne(b.Context(), fixture.Object(fixture.Grant, "lender", "loan", "hosts: [lent.test], namespaces: [a]"))
		})
		for i := range load.namespaces {
			namespace := fmt.Sprint("other", i)
			s.AddTenants(b, namespace)
			s.Apply(b, fixture.Object(fixture.Grant, namespace, first, load.spec))
			s.Cluster.Clone(b, cluster.GrantKeys+namespace+"/"+first, 1, perNamespace)
		}
		// Grants arrive in order, so this one works once the plugin has them all.
		s.Apply(b, fixture.Object(fixture.Grant, "lender", "last", "hosts: [last.test], namespaces: [a]"))
		fixture.Within(b, 10*time.Minute, func() error { return tryHost(b.Context(), s, "last.test").Is("admitted") })
		servers[name] = s
	}

	for _, ask := range []struct{ name, host, verdict string }{
		{"given", "a.test", "admitted"}, {"first-come", "free.test", "admitted"}, {"lent", "lent.test", "admitted"}, {"refused", "kept.test", "HostNotOwned"},
	} {
		b.Run(ask.name, func(b *testing.B) {
			latencies := map[string][]time.Duration{}
			for range rounds {
				for name, s := range servers {
					begin := time.Now()
					fixture.Must(b, tryHost(b.Context(), s, ask.host).Is(ask.verdict))
					latencies[name] = append(latencies[name], time.Since(begin))
				}
				time.Sleep(25 * time.Millisecond) // This keeps within the tenant's share of names.
			}
			base := percentile(latencies["one"], 50).Seconds()
			b.ReportMetric(base*1e3, "one-ms")
			for _, name := range []string{"100000", "largest"} {
				b.ReportMetric(percentile(latencies[name], 50).Seconds()/base, name+"/one")
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

func tryHost(ctx context.Context, s *cluster.Server, host string) cluster.Answer {
	return s.Create(cluster.Once(ctx), fixture.Ingress("a", "web", fixture.Hosts(host)), metav1.DryRunAll)
}
