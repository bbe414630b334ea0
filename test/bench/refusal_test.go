package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
)

// BenchmarkRefusal compares refusals, and writes that get a default host, with a stock create, among 10,000 policies.
// Each follows a write of another tenant's.
func BenchmarkRefusal(b *testing.B) {
	stock := start(b, false)
	drain(b, stock.Ingresses("").Watch)
	servers := map[string]*cluster.Server{"in-tree": start(b, true), "APIService": startHooked(b, 1, ""), "clientCA": startCertified(b, "")}
	edit := func(s *cluster.Server, contact string) {
		s.Apply(b, fixture.RawPolicy("b", `hosts: ["*.b.test"], namespaces: [b], defaultHost: "{name}.b.test", contact: `+contact))
	}
	for _, s := range servers {
		s.AddTenants(b, "b")
		givePolicy(b, s)
		edit(s, "first")
		clonePolicies(b, s, stored)
	}
	time.Sleep(time.Minute) // For those edits to be long over.

	serial := 0
	send := func(client *cluster.Client, namespace, host, verdict string) time.Duration {
		serial++
		ing, begin := fixture.Ingress(namespace, fmt.Sprint("n", serial), fixture.Hosts(host)), time.Now()
		fixture.Must(b, client.Create(cluster.Once(b.Context()), ing).Is(verdict))
		return time.Since(begin)
	}
	baseline := stock.As(b, "a")
	for mode, s := range servers {
		owner, stranger := s.As(b, "a"), s.As(b, "b")
		send(owner, "a", "taken.example.org", "admitted")
		for _, tc := range []struct {
			name, host, verdict string
			rounds              int
		}{
			{"HostNotOwned", "www." + domain, "HostNotOwned", 300}, {"HostClaimed", "taken.example.org", "HostClaimed", 300},
			{"default-host", "", "admitted", 300}, {"after-an-edit", "www." + domain, "HostNotOwned", 15},
		} {
			b.Run(mode+"/"+tc.name, func(b *testing.B) {
				if tc.name == "after-an-edit" {
					edit(s, "second")
				}
				var created, answered []time.Duration
				for range tc.rounds {
					send(owner, "a", "www."+domain, "admitted")
					created = append(created, send(baseline, "a", "www."+domain, "admitted"))
					answered = append(answered, send(stranger, "b", tc.host, tc.verdict))
				}
				b.ReportMetric(percentile(answered, 50).Seconds()*1e3, "p50-ms")
				b.ReportMetric(percentile(answered, 50).Seconds()/percentile(created, 50).Seconds(), "p50/stock")
				b.ReportMetric(0, "ns/op")
			})
		}
	}
}
