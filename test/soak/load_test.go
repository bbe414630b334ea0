//go:build soak

package soak

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/request"
)

const (
	flooder = "flooder"
	// kept is a first-come name that t0 uses throughout, so that it is at stake in every fault.
	kept = "kept.unlisted.test"
	// requestTimeout outlasts every fault.
	requestTimeout = 40 * time.Second
)

var (
	tenants = []string{"t0", "t1", "t2", "t3"}
	// movingNames have the same owner, one by a list and one by a label.
	movingNames = []string{"listed.test", "labelled.test"}
)

// load runs the clients, and counts their answers.
type load struct {
	ctx     context.Context
	running sync.WaitGroup
	workers uint64
	// gate is read-locked by each request.
	gate sync.RWMutex

	mu         sync.Mutex
	counts     map[string]int
	admissions []span
}

func (l *load) count(what string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.counts[what]++
}

// repeat starts a client. Its pause between requests bounds the load.
func (l *load) repeat(pause time.Duration, send func(context.Context, *rand.Rand) (what string)) {
	l.workers++
	g := rand.New(rand.NewPCG(*seed, l.workers))
	l.running.Go(func() {
		for ; l.ctx.Err() == nil; time.Sleep(pause) {
			l.gate.RLock()
			ctx, cancel := context.WithTimeout(l.ctx, requestTimeout)
			l.count(send(ctx, g))
			cancel()
			l.gate.RUnlock()
		}
	})
}

// without calls do while no request is under way.
func (l *load) without(do func()) {
	l.gate.Lock()
	defer l.gate.Unlock()
	do()
}

func describe(verb string, answer cluster.Answer) string {
	switch verdict := answer.Verdict(); {
	case verdict == "admitted", verdict == "503":
		return verb + " " + verdict
	case apierrors.IsTooManyRequests(answer.Err):
		return verb + " 429"
	case apierrors.IsForbidden(answer.Err) && len(answer.Causes()) > 0:
		return verb + " refused"
	default:
		return verb + " failed"
	}
}

// ingressOrRoute returns an object with two hosts.
func ingressOrRoute(g *rand.Rand, namespace, name, first, second string) *unstructured.Unstructured {
	if g.IntN(2) == 0 {
		return fixture.Route(namespace, name, first, second)
	}
	return fixture.Unstructured(fixture.Ingress(namespace, name, fixture.Hosts(first), fixture.TLS(second)))
}

// contested picks from a window that moves every two seconds. It returns to a name
// after 70, which is when the sweepers release it.
func contested(g *rand.Rand) string {
	if g.IntN(8) == 0 {
		return []string{reserved, kept}[g.IntN(2)]
	}
	window := (time.Now().Unix()/2 + g.Int64N(3)) % 35
	return fmt.Sprintf("w%d-%d.%s.test", window, g.IntN(6), []string{"pool", "unlisted"}[g.IntN(2)])
}

func actAsTenant(ctx context.Context, g *rand.Rand, client *cluster.Client, tenant string) string {
	object := ingressOrRoute(g, tenant, fmt.Sprint("web", g.IntN(5)), contested(g), contested(g))
	switch g.IntN(4) {
	case 0:
		return describe("delete", cluster.Answer{Err: request.Delete(ctx, client, object)})
	case 1:
		return describe("apply", request.Apply(ctx, client, object))
	default:
		return describe("create", request.Create(cluster.Once(ctx), client, object))
	}
}

// flood asks for the same 300 names again and again, each of which costs a write, and now and
// then for new ones, of which there are more than its quota.
func flood(ctx context.Context, g *rand.Rand, client *cluster.Client) string {
	hosts, batch := make([]string, 100), g.IntN(3)
	if g.IntN(5) == 0 {
		hosts, batch = hosts[:50], 3+g.IntN(100)
	}
	for i := range hosts {
		hosts[i] = fmt.Sprintf("f%d-%d.flood.test", batch, i)
	}
	ing := fixture.Ingress(flooder, fmt.Sprint("web", g.IntN(3)), fixture.Hosts(hosts...))
	_ = client.Ingresses(flooder).Delete(ctx, ing.Name, metav1.DeleteOptions{})
	return describe("flood", client.Create(cluster.Once(ctx), ing))
}

// askForAMovingName makes a dry run, and notes if it is admitted.
func (l *load) askForAMovingName(ctx context.Context, g *rand.Rand, client *cluster.Client, tenant string) string {
	sent, name := time.Now(), movingNames[g.IntN(len(movingNames))]
	// An answer may be slow only because the server cannot reach etcd. One that is given up
	// on here is still judged, by a goroutine that waits for it.
	answered := make(chan cluster.Answer, 1)
	object := ingressOrRoute(g, tenant, "moving", name, name)
	l.running.Go(func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
		defer cancel()
		answer := request.Create(cluster.Once(ctx), client, object, metav1.DryRunAll)
		if answered <- answer; answer.Err == nil {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.admissions = append(l.admissions, span{tenant, sent, time.Now()})
		}
	})
	select {
	case answer := <-answered:
		return describe("moving name", answer)
	case <-time.After(4 * time.Second):
		return "moving name slow"
	}
}

const pool = `hosts: ["*.pool.test"], sharing: FirstCome, namespaces: [t0, t1, t2, t3`

// harmlessPolicy changes the index, but keeps the contested names first-come, the
// tenants in the pool, and the reserved name with t0.
func harmlessPolicy(g *rand.Rand) *unstructured.Unstructured {
	guest := fmt.Sprint("guest", g.IntN(100))
	return []*unstructured.Unstructured{
		fixture.RawPolicy("pool", pool+", "+guest+"]"),
		fixture.RawPolicy("reserved", "hosts: [reserved.test], namespaces: [t0, "+guest+"]"),
		fixture.RawPolicy("twin", []string{`hosts: ["*.pool.test"], namespaces: [t1]`, `hosts: ["*.unlisted.test"], namespaceSelector: {}, sharing: FirstCome`, ""}[g.IntN(3)]),
	}[g.IntN(3)]
}
