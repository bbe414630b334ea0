//go:build outages

package integration

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/request"
)

// The shared cluster's hold is 90 seconds. Only the lower bounds on time are checked.
func TestHoldsEnd(t *testing.T) {
	t.Parallel()
	s := inTree(t).first
	s.AddTenants(t, "stays", "leaves", "next")
	// These two replace their Ingresses by a route of a kind in Deny, and of one in Warn.
	moved := map[string]string{"to-http.test": "HTTPRoute", "to-tls.test": "TLSRoute"}
	for _, s := range []*cluster.Server{s, hooked(t).Server} {
		s.AddTenants(t, "moves", "next")
		for host, kind := range moved {
			fixture.Must(t, s.Create(t.Context(), fixture.Ingress("moves", host, fixture.Hosts(host))).Is(admitted))
			fixture.Must(t, s.Ingresses("moves").Delete(t.Context(), host, metav1.DeleteOptions{}))
			s.Apply(t, fixture.GatewayAPI(kind, "moves", host, fixture.OnEdge+", hostnames: ["+host+"], "+toBackend))
		}
		fixture.Must(t, s.Create(t.Context(), fixture.Ingress("moves", "dropped", fixture.Hosts("dropped.test"))).Is(admitted))
		fixture.Must(t, s.Ingresses("moves").Delete(t.Context(), "dropped", metav1.DeleteOptions{}))
	}

	start := time.Now()
	for _, namespace := range []string{"stays", "leaves"} {
		fixture.Must(t, s.Create(t.Context(), fixture.Ingress(namespace, "web", fixture.Hosts(namespace+".test"))).Is(admitted))
		fixture.Must(t, s.Ingresses(namespace).Delete(t.Context(), "web", metav1.DeleteOptions{}))
	}
	fixture.Must(t, s.Create(t.Context(), fixture.Ingress("stays", "kept", fixture.Hosts("kept.test"))).Is(admitted))

	deleteNamespace(t, s, "leaves")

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
	}{{"leaves.test", 90 * time.Second}, {"stays.test", 90 * time.Second}} {
		fixture.Within(t, 3*time.Minute, func() error { return take(name.host).Is(admitted) })
		held := time.Since(start)
		if t.Logf("%s freed after %s", name.host, held); held < name.hold {
			t.Errorf("that is less than %s", name.hold)
		}
	}
	fixture.Must(t, equal(holder(t, s, "kept.test"), "stays"))

	for _, s := range []*cluster.Server{s, hooked(t).Server} {
		// It went unused after the others, so its release shows that their hold has passed.
		fixture.Eventually(t, func() error { return equal(holder(t, s, "dropped.test"), "") })
		for host := range moved {
			fixture.Must(t, s.Create(t.Context(), fixture.Ingress("next", host, fixture.Hosts(host))).Is("HostClaimed"))
			fixture.Must(t, equal(holder(t, s, host), "moves"))
			fixture.Must(t, s.Create(t.Context(), fixture.Ingress("moves", host, fixture.Hosts(host))).Is(admitted))
		}
	}
}

// TestHoldsEndInAHandover has an ordinary grant, so the name passes only after the hold. The name is never without an object
// that serves it, and never free.
func TestHoldsEndInAHandover(t *testing.T) {
	t.Parallel()
	var modes sync.WaitGroup
	for mode, s := range map[string]*cluster.Server{"in-tree": inTree(t).first, "webhook": hooked(t).Server} {
		modes.Go(func() { t.Run(mode, func(t *testing.T) { handOver(t, s) }) })
	}
	modes.Wait()
}

func handOver(t *testing.T, s *cluster.Server) {
	const host = "handover.test"
	s.AddTenants(t, "giver", "taker", "lurker")
	giver, taker, lurker := s.As(t, "giver"), s.As(t, "taker"), s.As(t, "lurker")
	serving, grant := fixture.Route("giver", "web", host), fixture.Object(fixture.Grant, "giver", "handover", "hosts: ["+host+"], namespaces: [taker]")
	giver.Apply(t, serving)
	fixture.Must(t, taker.Create(t.Context(), fixture.Ingress("taker", "web", fixture.Hosts(host))).Is("HostClaimed"))

	giver.Apply(t, grant)
	fixture.Must(t, taker.Create(t.Context(), fixture.Ingress("taker", "web", fixture.Hosts(host))).Is(admitted))
	fixture.Must(t, request.Delete(t.Context(), giver, serving))
	fixture.Must(t, request.Delete(t.Context(), giver, grant))

	fixture.Within(t, 5*time.Minute, func() error {
		fixture.Must(t, lurker.Create(t.Context(), fixture.Ingress("lurker", "web", fixture.Hosts(host))).Is("HostClaimed"))
		return equal(holder(t, s, host), "taker")
	})
	fixture.Must(t, taker.Create(t.Context(), fixture.Ingress("taker", "more", fixture.Hosts(host))).Is(admitted))
	fixture.Must(t, giver.Create(t.Context(), fixture.Ingress("giver", "web", fixture.Hosts(host))).Is("HostClaimed"))
}
