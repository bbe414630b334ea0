// Package race has two tenants ask real servers for the same free names at once.
package race

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/request"
)

const concurrentRounds = 4

// Racer is a tenant, and its way of asking for hosts with a new object of some name.
type Racer struct {
	Namespace string
	Ask       func(ctx context.Context, name string, hosts []string) cluster.Answer
}

// Ingresses returns a racer that asks with Ingresses.
func Ingresses(client *cluster.Client, namespace string) Racer {
	return Racer{namespace, func(ctx context.Context, name string, hosts []string) cluster.Answer {
		return client.Create(ctx, fixture.Ingress(namespace, name, fixture.Hosts(hosts...)))
	}}
}

// Routes returns a racer that asks with HTTPRoutes.
func Routes(client *cluster.Client, namespace string) Racer {
	return Racer{namespace, func(ctx context.Context, name string, hosts []string) cluster.Answer {
		return request.Create(ctx, client, fixture.Route(namespace, name, hosts...))
	}}
}

// Run has both racers ask for the same names at the same moment, the second in the
// opposite order. Exactly one must be admitted in each round.
func Run(t *testing.T, rounds, names int, racers [2]Racer) {
	var wins [2]atomic.Int32
	var all errgroup.Group
	all.SetLimit(concurrentRounds)
	for round := range rounds {
		all.Go(func() error {
			verdicts := runOne(t.Context(), round, names, racers)
			winner := slices.Index(verdicts[:], "admitted")
			if winner < 0 || !strings.HasPrefix(verdicts[1-winner], "HostClaimed") {
				return fmt.Errorf("round %d: %q", round, verdicts)
			}
			wins[winner].Add(1)
			return nil
		})
	}
	fixture.Must(t, all.Wait())
	t.Logf("%d races for %d names: wins %d and %d", rounds, names, wins[0].Load(), wins[1].Load())
}

func runOne(ctx context.Context, round, names int, racers [2]Racer) (verdicts [2]string) {
	var hosts []string
	for i := range names {
		hosts = append(hosts, fmt.Sprintf("h%d.r%d.of%d.%s.test", i, round, names, racers[0].Namespace))
	}
	var running sync.WaitGroup
	for i, r := range racers {
		asked := slices.Clone(hosts)
		slices.Reverse(hosts)
		running.Go(func() {
			verdicts[i] = r.Ask(ctx, fmt.Sprintf("r%d-of%d", round, names), asked).Verdict()
		})
	}
	running.Wait()
	return verdicts
}
