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

// churner is a tenant that rewrites its grants. Each is the largest, to all of 200 namespaces.
type churner struct {
	*cluster.Server
	written int
}

const churnedGrants = 200

func startChurner(b *testing.B, plugin bool) *churner {
	const namespaces = 200
	c := &churner{Server: start(b, plugin)}
	if plugin {
		c.Synced(b)
	} else {
		crds.Install(b, c.Server, v1alpha1.CRDs()...)
	}
	c.AddTenants(b, "other")
	for i := range namespaces {
		c.Apply(b, cluster.Objects(b, fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: n%d}}", i))...)
	}
	c.Apply(b, fixture.RawPolicy("a", `hosts: ["*.a.test"], namespaces: [a]`), fixture.RawPolicy("other", `hosts: ["*.other.test"], namespaces: [other]`))
	for c.written < churnedGrants {
		fixture.Must(b, c.edit(b.Context()))
	}
	if !plugin {
		drain(b, c.Ingresses("").Watch, c.Dynamic.Resource(v1alpha1.DomainGrants).Watch)
	}
	return c
}

func (c *churner) edit(ctx context.Context) error {
	c.written++
	spec := strings.Replace(largestGrant, "/p0", fmt.Sprint("/p", c.written), 1)
	return c.ApplyOne(ctx, fixture.Object(fixture.Grant, "other", cluster.Numbered(c.written%churnedGrants), spec))
}

// spells returns a neighbour's median creates, first on a quiet server and then while edits come with a period, and the
// period that the server kept up with.
func (c *churner) spells(b *testing.B, period time.Duration) (quiet, churned float64, reached time.Duration) {
	const rest, spell, pause = 15 * time.Second, 8 * time.Second, 20 * time.Millisecond
	neighbour, before := creating(b, c.Server, "a.test"), c.written
	time.Sleep(rest) // The controller writes its statuses.
	quiet = medianOver(b, spell/2, pause, neighbour)

	ctx, stop := context.WithCancel(b.Context())
	var churning errgroup.Group
	churning.Go(func() (err error) {
		for tick := time.Tick(period); ctx.Err() == nil && err == nil; <-tick {
			err = c.edit(b.Context())
		}
		return err
	})
	churned = medianOver(b, spell, pause, neighbour)
	stop()
	fixture.Must(b, churning.Wait())
	return quiet, churned, spell / time.Duration(c.written-before)
}

// BenchmarkChurn has a tenant rewrite its grants as fast as the plugin's server allows, and then at that pace on a stock
// server with one watcher of each kind. It compares a neighbour's creates on the two, and on each with those on a quiet
// server. They take turns, since a machine's speed drifts.
func BenchmarkChurn(b *testing.B) {
	const rounds = 7
	stock, plugin := startChurner(b, false), startChurner(b, true)
	defer profile(b, map[string]*cluster.Server{"stock": stock.Server, "plugin": plugin.Server})()
	all := map[string][]float64{}
	for range rounds {
		quiet, churned, period := plugin.spells(b, time.Nanosecond)
		stockQuiet, stockChurned, stockPeriod := stock.spells(b, period)
		for unit, value := range map[string]float64{
			"plugin/stock": churned / stockChurned, "plugin/quiet": churned / quiet, "stock/quiet": stockChurned / stockQuiet,
			"plugin-edits/s": 1 / period.Seconds(), "stock-edits/s": 1 / stockPeriod.Seconds(),
		} {
			all[unit] = append(all[unit], value)
		}
	}
	for unit, values := range all {
		b.ReportMetric(percentile(values, 50), unit)
	}
	b.ReportMetric(0, "ns/op")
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
