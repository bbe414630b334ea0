package bench

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
)

// BenchmarkGrants compares the median dry runs of one tenant, on a server with one grant and
// on servers where others have written many. The servers take turns.
func BenchmarkGrants(b *testing.B) {
	const rounds, perNamespace = 300, 1000
	first := cluster.Numbered(0)
	list := func(n int, format string) string {
		items := make([]string, n)
		for i := range items {
			items[i] = fmt.Sprintf(format, i)
		}
		return "[" + strings.Join(items, ",") + "]"
	}
	largest := fmt.Sprintf("hosts: %s, namespaces: %s, paths: %s, namespaceSelector: {matchExpressions: %s}",
		list(100, `"*.h%d.other.test"`), list(100, "n%d"), list(1, "/p%d"), list(8, "{key: k%d, operator: NotIn, values: "+list(20, "v%d")+"}"))

	servers := map[string]*cluster.Server{}
	for name, load := range map[string]struct {
		namespaces int
		spec       string
	}{"one": {}, "100000": {100, "hosts: [" + first + ".other.test], namespaces: [b]"}, "largest": {1, largest}} {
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
	// The controller writes the status of 1,000 grants at once, and then of ten a second.
	for _, s := range servers {
		awaitWritesAtMost(b, s, 110, 5*time.Minute)
	}

	for _, ask := range []struct{ name, host, verdict string }{
		{"granted", "a.test", "admitted"}, {"first-come", "free.test", "admitted"}, {"lent", "lent.test", "admitted"}, {"refused", "kept.test", "HostNotOwned"},
	} {
		b.Run(ask.name, func(b *testing.B) {
			latencies := map[string][]time.Duration{}
			for range rounds {
				for name, s := range servers {
					begin := time.Now()
					fixture.Must(b, tryHost(b.Context(), s, ask.host).Is(ask.verdict))
					latencies[name] = append(latencies[name], time.Since(begin))
				}
				// Beside those writes, a server answers ten consistent reads a second without a wait.
				// BenchmarkRefusal measures refusals that come faster. The pause also keeps within the
				// tenant's share of names.
				time.Sleep(100 * time.Millisecond)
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
