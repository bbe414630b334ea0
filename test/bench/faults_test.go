package bench

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/rig"
)

// BenchmarkOutage breaks each link for 20 seconds, several times. It reports the worst times
// from the break to the first 503, and from the link's return to the first admission.
func BenchmarkOutage(b *testing.B) {
	const outages, length = 3, 20 * time.Second
	r := rig.New(b, cluster.NewDurable(b), "")
	r.Hooked.AddTenants(b, "a")
	givePolicy(b, r.Hooked)
	for name, state := range map[string]rig.State{"closing": rig.Closing, "stalling": rig.Stalling, "dropping": rig.Dropping} {
		b.Run(name, func(b *testing.B) {
			worst := map[string]time.Duration{}
			var mu sync.Mutex
			var asking sync.WaitGroup
			timeUntil := func(unit string, ask func(context.Context) error) {
				asking.Go(func() {
					took := firstSuccess(b.Context(), ask)
					mu.Lock()
					defer mu.Unlock()
					worst[unit] = max(worst[unit], took)
				})
			}
			await := func(verdict string) {
				for mode, s := range r.Servers() {
					timeUntil(mode+"-s-to-"+verdict, func(ctx context.Context) error {
						return s.Create(cluster.Once(ctx), fixture.Ingress("a", "web", fixture.Hosts("www."+domain)), metav1.DryRunAll).Is(verdict)
					})
				}
				asking.Wait()
			}
			for range outages {
				r.InTree.Synced(b)
				r.SetLinks(state)
				over := time.After(length)
				await("503")
				<-over
				r.SetLinks(rig.Up)
				// This is how long the API server itself takes to get back to etcd.
				timeUntil("in-tree-s-to-any-read", func(ctx context.Context) error {
					_, err := r.InTree.Kube.CoreV1().Namespaces().Get(ctx, "a", metav1.GetOptions{})
					return err
				})
				await("admitted")
			}
			for unit, took := range worst {
				b.ReportMetric(took.Seconds(), unit)
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

// firstSuccess asks four times a second, without waiting for the answers, and returns when the
// first is nil. It gives up after a minute.
func firstSuccess(ctx context.Context, ask func(context.Context) error) time.Duration {
	var requests sync.WaitGroup
	defer requests.Wait()
	began := time.Now()
	ctx, found := context.WithTimeout(ctx, time.Minute)
	defer found()
	for again := time.Tick(250 * time.Millisecond); ; {
		requests.Go(func() {
			if ask(ctx) == nil {
				found()
			}
		})
		select {
		case <-ctx.Done():
			return time.Since(began)
		case <-again:
		}
	}
}

// BenchmarkFlood has one tenant send 40 creates of 1,000 new names at once, and again as each
// is answered. It reports what that does to the median first-come create of a neighbour.
func BenchmarkFlood(b *testing.B) {
	const flooders, names, length = 40, 1000, 30 * time.Second
	s := start(b, true).Synced(b)
	s.AddTenants(b, "flooder")
	neighbour, flooder := creating(b, s, "example.org"), s.As(b, "flooder")
	var serial, stored atomic.Int64
	median := func() float64 { return medianOver(b, length, 50*time.Millisecond, neighbour) }
	idle := median()

	ctx, stop := context.WithCancel(b.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	for range flooders {
		running.Go(func() {
			for ctx.Err() == nil {
				name, hosts := fmt.Sprint("f", serial.Add(1)), make([]string, names)
				for i := range hosts {
					hosts[i] = fmt.Sprintf("h%d.%s.example.org", i, name)
				}
				// This client heeds Retry-After, as client-go does. One that does not is for API
				// Priority and Fairness to slow down, since it costs as much on a stock server.
				if _, err := flooder.Ingresses("flooder").Create(ctx, fixture.Ingress("flooder", name, fixture.Hosts(hosts...)), metav1.CreateOptions{}); err == nil {
					stored.Add(1)
				}
			}
		})
	}
	flooded := median()
	claims, err := s.Claims().List(b.Context(), metav1.ListOptions{FieldSelector: "spec.namespace=flooder"})
	fixture.Must(b, err)
	b.ReportMetric(idle*1e3, "idle-ms")
	b.ReportMetric(flooded/idle, "flooded/idle")
	b.ReportMetric(float64(stored.Load()), "flood-objects")
	b.ReportMetric(float64(len(claims.Items)), "flood-claims")
	b.ReportMetric(0, "ns/op")
}
