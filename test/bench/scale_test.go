package bench

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/internal/live/feed"
	"github.com/ingressdomain/admission/test/internal/cluster"
)

// BenchmarkScale measures the start of a server and the heap of the plugin, at the
// usual size and at ten times that. Every Ingress has a first-come name and a claim. At the end, a stock server
// starts on the same etcd, and a client reads one claim and lists the Ingresses, as any verdict on a new name needs.
// That read has the server begin to cache all claims.
func BenchmarkScale(b *testing.B) {
	for _, ingresses := range []int{10000, 100000} {
		b.Run(fmt.Sprint("ingresses=", ingresses), func(b *testing.B) {
			policies, first := ingresses/10, cluster.Numbered(0)
			s := start(b, true)
			givePolicy(b, s)
			host := first + ".example.org"
			fixture.Must(b, s.Create(b.Context(), fixture.Ingress("a", first, fixture.Hosts(host), fixture.TLS(host))).Err)

			clonePolicies(b, s, policies)
			withPolicies := heapOfPlugin(b, s)

			s.Kill()
			s.Cluster.Clone(b, cluster.ClaimKeys+host, 1, ingresses)
			s.Cluster.Clone(b, cluster.IngressKeys+"a/"+first, 1, ingresses)
			began := time.Now()
			s.Restart(b)
			ready := time.Now()
			b.ReportMetric(ready.Sub(began).Seconds(), "s-to-readyz")
			for _, name := range [][2]string{{"given", "www." + domain}, {"first-come", "new.example.org"}} {
				fixture.Within(b, 5*time.Minute, func() error {
					return s.Create(cluster.Once(b.Context()), fixture.Ingress("a", name[0], fixture.Hosts(name[1]))).Err
				})
				b.ReportMetric(time.Since(ready).Seconds(), "s-to-"+name[0])
			}
			s.Synced(b)
			b.ReportMetric(time.Since(ready).Seconds(), "s-to-all-synced")
			b.ReportMetric((heapOfPlugin(b, s)-withPolicies)/float64(ingresses), "heap-B/ingress")

			s.Kill()
			stock := s.Cluster.Start(b)
			ready = time.Now()
			fixture.Eventually(b, func() error {
				_, err := stock.Claims().Get(b.Context(), host, metav1.GetOptions{})
				return err
			})
			fixture.Must(b, feed.Each(b.Context(), stock.Ingresses(""), func(*networkingv1.Ingress) {}))
			b.ReportMetric(time.Since(ready).Seconds(), "s-to-list-on-stock")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// writesIn counts the plugin's objects that are written in some time, other than its lease.
func writesIn(b *testing.B, s *cluster.Server, d time.Duration) (writes float64) {
	ctx, cancel := context.WithTimeout(b.Context(), d)
	defer cancel()
	for response := range s.Cluster.EtcdClient(b).Watch(ctx, "/registry/", clientv3.WithPrefix()) {
		for _, event := range response.Events {
			if key := string(event.Kv.Key); strings.Contains(key, "ingressdomain") && !strings.Contains(key, "/leases/") {
				writes++
			}
		}
	}
	return writes
}

// awaitRest waits for ten seconds in which the plugin's objects get no write.
func awaitRest(b *testing.B, s *cluster.Server, timeout time.Duration) {
	fixture.Within(b, timeout, func() error {
		if writes := writesIn(b, s, 10*time.Second); writes > 0 {
			return fmt.Errorf("%v writes in ten seconds", writes)
		}
		return nil
	})
}

// BenchmarkPolicyChange measures from the return of a policy write on one server to
// the return of a dry run that depends on it on another, among 10,000 policies.
func BenchmarkPolicyChange(b *testing.B) {
	const policies, changes = stored, 500
	writer := start(b, true)
	givePolicy(b, writer)
	clonePolicies(b, writer, policies)
	reader := writer.Cluster.Start(b, "--enable-admission-plugins=IngressDomain").Synced(b)
	settle(b, writer)

	var delays []time.Duration
	for i := range changes {
		wildcard := fmt.Sprintf("*.change%d.example.com", i)
		writer.Apply(b, fixture.RawPolicy("changing", fmt.Sprintf("hosts: [%q], namespaces: [a]", wildcard)))
		written := time.Now()
		fixture.Eventually(b, func() error {
			return reader.Create(cluster.Once(b.Context()), fixture.Ingress("a", "web", fixture.Hosts(wildcard)), metav1.DryRunAll).Err
		})
		delays = append(delays, time.Since(written))
	}
	b.ReportMetric(percentile(delays, 50).Seconds()*1e3, "p50-ms")
	b.ReportMetric(percentile(delays, 99).Seconds()*1e3, "p99-ms")
	b.ReportMetric(0, "ns/op")
}
