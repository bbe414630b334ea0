package integration

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"sync"
	"syscall"
	"testing"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/cluster"
)

var (
	soakTime = flag.Duration("soak.time", 30*time.Second, "how long TestSoak injects faults")
	soakSeed = flag.Uint64("soak.seed", 1, "seed of TestSoak's requests and faults")
)

var soakTenants = []string{"t0", "t1", "t2", "t3"}

const (
	soakPool     = `hosts: ["*.pool.test"], sharing: FirstCome, namespaces: [t0, t1, t2, t3`
	soakReserved = "reserved.test"
	// soakPause bounds the load.
	soakPause = 20 * time.Millisecond
)

// soakHost picks from a window that moves every two seconds. It returns to a name
// after 70, which is when the sweepers release it.
func soakHost(g *rand.Rand, start time.Time) string {
	if g.IntN(20) == 0 {
		return soakReserved
	}
	window := (int(time.Since(start)/(2*time.Second)) + g.IntN(3)) % 35
	return fmt.Sprintf("w%d-%d.%s.test", window, g.IntN(6), []string{"pool", "unlisted"}[g.IntN(2)])
}

type tally struct {
	sync.Mutex
	counts map[string]int
}

func (t *tally) add(what string) {
	t.Lock()
	defer t.Unlock()
	t.counts[what]++
}

// TestSoak has tenants fight over names through three servers, while policies change,
// servers are killed, and etcd is paused, restarted and compacted. The seed fixes the
// choices but not their timing, so what is checked is etcd's own history.
func TestSoak(t *testing.T) {
	t.Parallel()
	c := cluster.New(t)
	var servers []*cluster.Server
	for range 3 {
		servers = append(servers, c.Start(t, c.Plugin(t, "claims: {hold: 1m}")...))
	}
	admin := servers[0].Synced(t)
	admin.AddTenants(t, soakTenants...)
	admin.Apply(t, fixture.RawPolicy("pool", soakPool+"]"), fixture.RawPolicy("reserved", "hosts: [reserved.test], namespaces: [t0]"))
	for _, server := range servers {
		fixture.Eventually(t, func() error {
			return server.Create(t.Context(), fixture.Ingress("t1", "probe", fixture.Hosts(soakReserved)), metav1.DryRunAll).Is("HostNotOwned")
		})
	}
	history := recordHistory(t, c)

	start, seen := time.Now(), &tally{counts: map[string]int{}}
	ctx, stop := context.WithTimeout(t.Context(), *soakTime)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	var workers uint64
	work := func(pause time.Duration, step func(context.Context, *rand.Rand)) {
		workers++
		g := rand.New(rand.NewPCG(*soakSeed, workers))
		running.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(pause) {
				step(ctx, g)
			}
		})
	}
	for _, server := range servers {
		for _, tenant := range soakTenants {
			client := server.As(t, tenant)
			work(soakPause, func(ctx context.Context, g *rand.Rand) { seen.add(actAsTenant(ctx, g, client, tenant, start)) })
		}
		work(10*soakPause, func(ctx context.Context, g *rand.Rand) {
			if server.ApplyOne(ctx, harmlessPolicy(g)) == nil {
				seen.add("policy changed")
			}
		})
	}

	faults := []struct {
		name   string
		inject func(*rand.Rand)
	}{
		{"server killed", func(g *rand.Rand) { servers[g.IntN(len(servers))].Restart(t) }},
		{"etcd paused", func(g *rand.Rand) {
			fixture.Must(t, c.EtcdProcess.Signal(syscall.SIGSTOP))
			time.Sleep(time.Duration(1+g.IntN(6)) * time.Second)
			fixture.Must(t, c.EtcdProcess.Signal(syscall.SIGCONT))
		}},
		{"etcd compacted", func(*rand.Rand) { history.compact(t) }},
		{"etcd restarted", func(*rand.Rand) {
			c.EtcdProcess.Kill()
			c.StartEtcd(t)
		}},
	}
	for g := rand.New(rand.NewPCG(*soakSeed, 0)); ctx.Err() == nil; {
		for _, i := range g.Perm(len(faults)) {
			time.Sleep(2 * time.Second)
			faults[i].inject(g)
			seen.add(faults[i].name)
		}
	}
	running.Wait()

	// With the Ingresses gone, every claim must go too, orphaned or not.
	fixture.Within(t, 5*time.Minute, func() error {
		for _, tenant := range soakTenants {
			if err := admin.Ingresses(tenant).DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}); err != nil {
				return err
			}
		}
		claims, err := admin.Claims().List(t.Context(), metav1.ListOptions{})
		if err != nil {
			return err
		}
		return equal(len(claims.Items), 0)
	})
	events := history.events(t)
	fixture.Must(t, replay(events))
	t.Logf("seed %d: %d stored changes replayed; %v", *soakSeed, len(events), maps.Clone(seen.counts))
	if seen.counts["create admitted"] == 0 || seen.counts["create refused"] == 0 {
		t.Error("no name was contested")
	}
}

func actAsTenant(ctx context.Context, g *rand.Rand, client *cluster.Client, tenant string, start time.Time) string {
	ing := fixture.Ingress(tenant, fmt.Sprint("web", g.IntN(10)), fixture.Hosts(soakHost(g, start)), fixture.TLS(soakHost(g, start)))
	verb, answer := "create", cluster.Answer{}
	switch g.IntN(4) {
	case 0:
		verb, answer.Err = "delete", client.Ingresses(tenant).Delete(ctx, ing.Name, metav1.DeleteOptions{})
	case 1:
		var stored *networkingv1.Ingress
		if stored, answer.Err = client.Ingresses(tenant).Get(ctx, ing.Name, metav1.GetOptions{}); answer.Err == nil {
			stored.Spec.Rules = ing.Spec.Rules
			_, answer.Err = client.Ingresses(tenant).Update(ctx, stored, metav1.UpdateOptions{})
		}
		verb = "update"
	default:
		answer = client.Create(ctx, ing)
	}
	switch verdict := answer.Verdict(); {
	case verdict == admitted, verdict == "503":
		return verb + " " + verdict
	case len(answer.Causes()) > 0:
		return verb + " refused"
	default:
		return verb + " failed"
	}
}

// harmlessPolicy changes the index, but keeps the contested names first-come, the
// tenants in the pool, and the reserved name with t0.
func harmlessPolicy(g *rand.Rand) *unstructured.Unstructured {
	guest := fmt.Sprint("guest", g.IntN(100))
	return []*unstructured.Unstructured{
		fixture.RawPolicy("pool", soakPool+", "+guest+"]"),
		fixture.RawPolicy("reserved", "hosts: [reserved.test], namespaces: [t0, "+guest+"]"),
		fixture.RawPolicy("twin", []string{`hosts: ["*.pool.test"], namespaces: [t1]`, `hosts: ["*.unlisted.test"], namespaceSelector: {}, sharing: FirstCome`, ""}[g.IntN(3)]),
	}[g.IntN(3)]
}
