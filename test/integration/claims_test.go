package integration

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/cluster"
)

type racer struct {
	namespace string
	client    *cluster.Client
}

// race has two tenants ask for the same names at the same moment, the second in the
// opposite order. Exactly one must be admitted each time.
func race(t *testing.T, rounds, names int, racers [2]racer) {
	var wins [2]int
	for round := range rounds {
		var hosts []string
		for i := range names {
			hosts = append(hosts, fmt.Sprintf("h%d.r%d.of%d.%s.test", i, round, names, racers[0].namespace))
		}
		var verdicts [2]string
		var running sync.WaitGroup
		for i, r := range racers {
			ing := fixture.Ingress(r.namespace, fmt.Sprintf("r%d-of%d", round, names), fixture.Hosts(hosts...))
			slices.Reverse(hosts)
			running.Go(func() { verdicts[i] = r.client.Create(t.Context(), ing).Verdict() })
		}
		running.Wait()
		winner := slices.Index(verdicts[:], admitted)
		if winner < 0 || !strings.HasPrefix(verdicts[1-winner], "HostClaimed") {
			t.Fatalf("round %d: %q", round, verdicts)
		}
		wins[winner]++
	}
	t.Logf("%d races for %d names: wins %v", rounds, names, wins)
}

func TestTwoServersRace(t *testing.T) {
	t.Parallel()
	c := inTree(t)
	c.first.AddTenants(t, "left")
	c.second.AddTenants(t, "right")
	racers := [2]racer{{"left", c.first.As(t, "left")}, {"right", c.second.As(t, "right")}}
	race(t, 1000, 1, racers)
	race(t, 200, 2, racers)
}

func TestOneTenantNeverLosesToItself(t *testing.T) {
	t.Parallel()
	c := inTree(t)
	c.first.AddTenants(t, "busy")
	var running sync.WaitGroup
	for i := range 32 {
		server := []*cluster.Server{c.first, c.second}[i%2]
		running.Go(func() {
			if err := server.Create(t.Context(), fixture.Ingress("busy", fmt.Sprint("web", i), fixture.Hosts("busy.test"))).Is(admitted); err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
}

// The shared cluster's hold is 90 seconds. Only the lower bounds on time are checked.
func TestNamesFree(t *testing.T) {
	t.Parallel()
	s := inTree(t).first
	s.AddTenants(t, "stays", "leaves", "next")
	start := time.Now()
	for _, namespace := range []string{"stays", "leaves"} {
		fixture.Must(t, s.Create(t.Context(), fixture.Ingress(namespace, "web", fixture.Hosts(namespace+".test"))).Is(admitted))
		fixture.Must(t, s.Ingresses(namespace).Delete(t.Context(), "web", metav1.DeleteOptions{}))
	}
	fixture.Must(t, s.Create(t.Context(), fixture.Ingress("stays", "kept", fixture.Hosts("kept.test"))).Is(admitted))

	// There is no namespace controller to do this.
	namespaces := s.Kube.CoreV1().Namespaces()
	fixture.Must(t, namespaces.Delete(t.Context(), "leaves", metav1.DeleteOptions{}))
	leaving, err := namespaces.Get(t.Context(), "leaves", metav1.GetOptions{})
	fixture.Must(t, err)
	leaving.Spec.Finalizers = nil
	_, err = namespaces.Finalize(t.Context(), leaving, metav1.UpdateOptions{})
	fixture.Must(t, err)

	take := func(host string) cluster.Answer {
		return s.As(t, "next").Create(t.Context(), fixture.Ingress("next", host, fixture.Hosts(host)))
	}
	fixture.Eventually(t, func() error {
		if answer := take("stays.test"); !strings.Contains(fmt.Sprint(answer.Err), "but unused, and frees in about 1m") {
			return fmt.Errorf("got %s: %w", answer.Verdict(), answer.Err)
		}
		return nil
	})
	for _, name := range []struct {
		host string
		hold time.Duration
	}{{"leaves.test", time.Minute}, {"stays.test", 90 * time.Second}} {
		fixture.Within(t, 3*time.Minute, func() error { return take(name.host).Is(admitted) })
		held := time.Since(start)
		if t.Logf("%s freed after %s", name.host, held); held < name.hold {
			t.Errorf("that is less than %s", name.hold)
		}
	}
	fixture.Must(t, equal(holder(t, s, "kept.test"), "stays"))
}
