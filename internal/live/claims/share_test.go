package claims

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ingressdomain/admission/internal/core/verdict"
	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/internal/live/feed"
)

func numbered(n int, domain string) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf("h%04d.%s.test", i, domain)
	}
	return names
}

func TestANamespaceHasAShareOfItsOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, "")
		s := w.newServer()
		w.beforeCall = func(context.Context) error { s.catchUp(); return nil }
		take := func(req write) error {
			violations, err := s.take(t.Context(), req)
			if len(violations) > 0 {
				t.Fatal(violations)
			}
			return err
		}
		full := w.request("a", numbered(verdict.MaxAdded, "a")...)
		full.DryRun = true
		fixture.Must(t, take(full))
		full.DryRun = false
		fixture.Must(t, take(full))

		w.writes = 0
		for _, full.DryRun = range []bool{true, false} {
			if throttled, ok := errors.AsType[*verdict.Throttled](take(full)); !ok || throttled.RetryAfter != 20*time.Second || w.writes > 0 {
				t.Errorf("a repeat gets %v and %d writes", throttled, w.writes)
			}
		}
		fixture.Must(t, take(w.request("a", "one.test"))) // It waits for a moment instead.
		fixture.Must(t, take(w.request("b", numbered(verdict.MaxAdded, "b")...)))
		w.pass(21 * time.Second)
		fixture.Must(t, take(full))

		s.catchUp()
		w.pass(time.Minute)
		if s.shares.forgetIdle(); len(s.shares.byNamespace) > 0 {
			t.Errorf("it keeps %v", s.shares.byNamespace)
		}
	})
}

func TestRequestsUnderWayCountAgainstTheQuota(t *testing.T) {
	w := newWorld(t, "claims: {maxPerNamespace: 10}")
	s := w.newServer()
	var second string
	w.beforeCall = func(ctx context.Context) error {
		w.beforeCall = func(context.Context) error { return nil }
		violations, err := s.take(ctx, w.request("a", numbered(3, "second")...))
		second = summarize(violations)
		return err
	}
	violations, err := s.take(t.Context(), w.request("a", numbered(8, "first")...))
	if len(violations) > 0 || err != nil || second != "ClaimQuotaExceeded h0002.second.test" || strings.Contains(w.holders(), "second") {
		t.Errorf("the first gets %v, %v, the second %q, and the claims are %s", violations, err, second, w.holders())
	}
}

func TestServersThatLagPassTheQuotaByABoundedAmount(t *testing.T) {
	const quota = 100
	for _, lag := range []int{1, 7, 30, 1000} {
		synctest.Test(t, func(t *testing.T) {
			w := newWorld(t, fmt.Sprintf("claims: {maxPerNamespace: %d}", quota))
			servers := []*server{w.newServer(), w.newServer(), w.newServer()}
			for i, name := range numbered(600, "a") {
				s := servers[i%len(servers)]
				s.deliver(len(w.claimEvents)-s.claimsSeen-lag, 0)
				if _, err := s.take(t.Context(), w.request("a", name)); err != nil && !errors.Is(err, feed.ErrNotSynced) {
					t.Fatal(err)
				}
			}
			if got := len(w.claims); got > quota+len(servers)*maxUnseen || got < min(quota, len(servers)*maxUnseen) {
				t.Errorf("with a lag of %d claims, it has %d", lag, got)
			}
		})
	}
}

func TestALongRequestWritesNothingWithoutTheWatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, "")
		s := w.newServer()
		s.failFeeds(feed.ErrNotSynced, nil)
		if _, err := s.take(t.Context(), w.request("a", numbered(maxUnseen+1, "a")...)); !errors.Is(err, feed.ErrNotSynced) || w.writes > 0 {
			t.Errorf("got %v after %d writes", err, w.writes)
		}
		_, err := s.take(t.Context(), w.request("a", numbered(maxUnseen, "a")...))
		fixture.Must(t, err)
	})
}

func TestALongRequestStopsAtAQuotaThatAnotherServerFills(t *testing.T) {
	w := newWorld(t, "claims: {maxPerNamespace: 100}")
	s := w.newServer()
	w.beforeCall = func(context.Context) error {
		w.putClaim(fmt.Sprintf("other%d.test", w.writes), "a")
		s.catchUp()
		return nil
	}
	if violations, _ := s.take(t.Context(), w.request("a", numbered(100, "a")...)); len(violations) != 1 || len(w.claims) != 100 {
		t.Errorf("got %v and %d claims", violations, len(w.claims))
	}
}

func TestTheClaimsOfARequestThatStoredNothingFreeAfterAMinute(t *testing.T) {
	w := newWorld(t, "claims: {hold: 1h}")
	w.putClaim("idle.test", "a")
	s := w.newServer()
	for range 2 {
		_, err := s.take(t.Context(), w.request("a", "failed.test", "idle.test", "used.test"))
		fixture.Must(t, err)
	}
	w.remove(w.put(w.ingress("a", "brief", "used.test")))
	s.deliver(0, 2) // It comes and goes before its claim arrives.
	s.expectAfter(t, 0, "failed.test=a idle.test=a used.test=a")
	s.expectAfter(t, 59*time.Second, "failed.test=a idle.test=a used.test=a")
	s.expectAfter(t, time.Second, "idle.test=a used.test=a")
	if s.expectAfter(t, time.Hour, ""); len(s.cache.provisional) > 0 {
		t.Errorf("it keeps %v", s.cache.provisional)
	}
}

func TestAUseThatMayHaveGoneUnseenEarnsTheWholeHold(t *testing.T) {
	w := newWorld(t, "")
	s := w.newServer()
	s.expectAfter(t, 0, "")
	_, err := s.take(t.Context(), w.request("a", "x.test"))
	fixture.Must(t, err)
	s.catchUp()
	s.failFeeds(nil, feed.ErrNotSynced)
	s.canSweep()
	s.failFeeds(nil, nil)
	s.expectAfter(t, 59*time.Minute, "x.test=a")
}
