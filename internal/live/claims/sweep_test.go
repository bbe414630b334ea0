package claims

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/ingressdomain/admission/internal/fixture"
)

func (s *server) expectAfter(t *testing.T, d time.Duration, holders string) {
	t.Helper()
	s.world.pass(d)
	s.catchUp()
	fixture.Must(t, s.sweepOnce(t.Context()))
	s.catchUp()
	if got := s.world.holders(); got != holders {
		t.Fatalf("claims are %q, want %q", got, holders)
	}
}

func TestBackfillGivesFirstComeNamesToTheirHolders(t *testing.T) {
	w := newWorld(t, "")
	w.put(w.ingress("outsider", "oldest", "x.pool.test", "y.pool.test"))
	w.putClaim("x.pool.test", "outsider")
	w.pass(time.Second)
	w.put(w.ingress("b", "older", "x.test", "*.y.test", "x.shared.test"))
	w.pass(time.Second)
	w.put(w.ingress("a", "newer", "x.test", "x.pool.test"))
	s := w.newServer()
	s.expectAfter(t, 0, "x.pool.test=a x.test=b")

	w.writes = 0
	if s.expectAfter(t, 24*time.Hour, "x.pool.test=a x.test=b"); w.writes > 0 {
		t.Errorf("an idle cluster got %d writes", w.writes)
	}
}

func TestANameFreesAfterTheHold(t *testing.T) {
	w := newWorld(t, "claims: {hold: 1h}")
	ing := w.put(w.ingress("a", "web", "x.test"))
	s := w.newServer()
	refusal := func() string {
		_, violations := s.plan(w.request("b", "x.test")).Allot(s.cache.Claim)
		return violations[0].Message()
	}
	s.expectAfter(t, 0, "x.test=a")
	if s.expectAfter(t, 2*time.Hour, "x.test=a"); strings.Contains(refusal(), "unused") {
		t.Errorf("in use: %s", refusal())
	}

	w.remove(ing)
	s.catchUp()
	if s.expectAfter(t, 20*time.Minute, "x.test=a"); !strings.Contains(refusal(), `held by namespace "a" but unused, and frees in about 40m;`) {
		t.Errorf("unused: %s", refusal())
	}

	w.putClaim("x.test", "a") // A renewal starts the hold again.
	s.expectAfter(t, 0, "x.test=a")
	s.relist() // A new list does not.
	s.expectAfter(t, 59*time.Minute, "x.test=a")
	s.expectAfter(t, time.Minute, "")
	if c := s.cache; len(c.claims)+len(c.claimed)+len(c.idleSince)+len(s.rules.Objects.Names()) > 0 {
		t.Errorf("the caches keep %v, %v, %v, %v", c.claims, c.claimed, c.idleSince, s.rules.Objects.Names())
	}
}

func TestTheHoldOutlastsRestarts(t *testing.T) {
	const day = 24 * time.Hour
	for _, gone := range []bool{false, true} {
		w := newWorld(t, "")
		if w.putClaim("x.test", "a"); gone {
			w.gone.Insert("a")
		}
		for range 7 {
			s := w.newServer()
			s.expectAfter(t, 0, "x.test=a")
			s.expectAfter(t, day-time.Second, "x.test=a")
		}
		w.pass(day)
		s := w.newServer() // However long ago the hold ended, it must see the claim unused for a minute.
		s.expectAfter(t, 0, "x.test=a")
		s.expectAfter(t, 59*time.Second, "x.test=a")
		s.expectAfter(t, time.Second, "")
	}
}

func TestAUseEndsTheRecordedHold(t *testing.T) {
	w := newWorld(t, "claims: {hold: 1h}")
	w.putClaim("x.test", "a")
	s := w.newServer()
	s.expectAfter(t, 0, "x.test=a")
	s.expectAfter(t, 50*time.Minute, "x.test=a")
	ing := w.put(w.ingress("a", "web", "x.test"))
	s.expectAfter(t, 0, "x.test=a")
	w.remove(ing)
	s.expectAfter(t, 0, "x.test=a")
	s.expectAfter(t, 59*time.Minute, "x.test=a")
	s.expectAfter(t, time.Minute, "")
}

func TestADeletedNamespaceCanHaveAHoldOfItsOwn(t *testing.T) {
	w := newWorld(t, "claims: {deletedNamespaceHold: 1m}")
	w.putClaim("x.test", "a")
	w.gone.Insert("a")
	w.pass(24 * time.Hour) // The age of a claim counts for nothing.
	s := w.newServer()
	s.expectAfter(t, 0, "x.test=a")
	s.expectAfter(t, 59*time.Second, "x.test=a")
	s.expectAfter(t, time.Second, "")
}

func TestAUseThatTheCacheMissesPreventsTheRelease(t *testing.T) {
	w := newWorld(t, "claims: {hold: 1h}")
	w.putClaim("x.test", "a")
	s := w.newServer()
	s.expectAfter(t, 0, "x.test=a")
	w.put(w.ingress("a", "web", "x.test"))
	w.pass(2 * time.Hour)
	if fixture.Must(t, s.sweepOnce(t.Context())); w.holders() != "x.test=a" {
		t.Error("the claim was released")
	}
}

func TestOneFailureDoesNotEndASweep(t *testing.T) {
	w := newWorld(t, "")
	w.put(w.ingress("a", "web", "x.test", "y.test"))
	failure := errors.New("refused by a webhook")
	w.beforeCall = func(context.Context) (err error) {
		err, failure = failure, nil
		return err
	}
	if err := w.newServer().sweepOnce(t.Context()); err == nil || w.holders() != "y.test=a" {
		t.Errorf("got %v and claims %q", err, w.holders())
	}
}
