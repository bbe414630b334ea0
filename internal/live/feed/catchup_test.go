package feed

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ingressdomain/admission/internal/fixture"
)

const roundTrip = 10 * time.Millisecond

// filled returns a synced feed of "a", "b" and so many more, whose watch has long been silent.
func filled(t *testing.T, pace Pace, more int) *server {
	writes := []string{"+a", "+b"}
	for i := range more {
		writes = append(writes, fmt.Sprint("+n", i))
	}
	s := startAt(t, pace, faults{}, "", writes...)
	s.with(func() { s.log, s.delay = nil, roundTrip })
	s.expect(t, Strict.validity+time.Second, nil)
	s.with(func() { s.reads = nil })
	return s
}

// lagging makes writes that reach the watch late.
func (s *server) lagging(lag time.Duration, writes ...string) {
	s.with(func() { s.held = true; s.write(writes...) })
	time.AfterFunc(lag, func() { s.with(func() { s.held = false }) })
}

func (s *server) expectToTake(t *testing.T, want time.Duration, call func(context.Context) error, log ...string) {
	t.Helper()
	began := time.Now()
	fixture.Must(t, call(t.Context()))
	if s.expect(t, 0, nil, log...); time.Since(began) != want {
		t.Errorf("it took %s, want %s", time.Since(began), want)
	}
}

func TestCatchUp(t *testing.T) {
	const late = quiet - nap
	for name, tc := range map[string]struct {
		more        int
		writes, log []string
		lag, takes  time.Duration
	}{
		"a creation among few":          {0, []string{"+c", ""}, []string{"+c"}, time.Second, time.Second},
		"a deletion among few":          {0, []string{"-a", ""}, []string{"-a"}, time.Second, time.Second},
		"both among few":                {0, []string{"+c", "-a", ""}, []string{"+c", "-a"}, time.Second, time.Second},
		"an edit among few":             {0, []string{"~b", ""}, []string{"+b"}, time.Second, time.Second},
		"another resource's among few":  {0, []string{""}, nil, time.Second, roundTrip},
		"a creation among many":         {listable, []string{"+c"}, []string{"+c"}, time.Second, time.Second},
		"a deletion among many":         {listable, []string{"-a", ""}, []string{"-a"}, time.Second, time.Second + quiet},
		"an edit among many":            {listable, []string{"~b"}, []string{"+b"}, late, late},
		"an edit among very many":       {countable, []string{"~b"}, []string{"+b"}, late, late},
		"another resource's among many": {listable, []string{""}, nil, time.Second, roundTrip + quiet},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := filled(t, Strict, tc.more)
				s.lagging(tc.lag, tc.writes...)
				s.expectToTake(t, tc.takes, s.CatchUp, tc.log...)
				s.expectToTake(t, roundTrip, s.CatchUp)
			})
		})
	}
}

func TestCatchingUpTakesNoSilenceFromAWatchThatMayBeDead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := filled(t, Strict, listable)
		s.with(func() { s.link, s.watchDelay = &net.TCPConn{}, time.Second; s.write("~a") })
		s.expectToTake(t, roundTrip+time.Second, s.CatchUp, "+a")
	})
}

func TestEndlessCatchingUpOnOtherConnectionsStarvesNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := filled(t, Strict, listable)
		var callers sync.WaitGroup
		for range 300 {
			s.with(func() { s.ownLinks = true; s.write("") })
			callers.Go(func() {
				if err := s.CatchUp(t.Context()); err != nil {
					t.Error(err)
				}
			})
			s.expect(t, nap, nil)
		}
		callers.Wait()
	})
}

func TestRenewingWorksOnASlowServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := filled(t, Steady, 0)
		s.with(func() { s.delay = fallback; s.write("") })
		s.expectToTake(t, 2*fallback, s.Renew)
	})
}

func TestAWatchThatStallsIsReplacedOnceItIsNeeded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := filled(t, Steady, 0)
		s.with(func() { clear(s.watches); s.write("+c") })
		if s.Renew(t.Context()) == nil {
			t.Error("it was renewed without the write")
		}
		s.expect(t, nap, nil, "+c")
	})
}

func TestASteadyFeedNoticesThatARecentWriteWasLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := filled(t, Steady, 0)
		s.with(func() { s.write("+ghost") })
		s.expect(t, Strict.round, nil, "+ghost")
		s.with(func() { s.etcd = slices.Clone(s.etcd[:3]); s.write("", "", "+later") })
		s.expect(t, Strict.round, ErrWentBack, "+later")
	})
}

func TestRenew(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := filled(t, Steady, listable)
		s.with(func() { s.write("") })
		s.expectToTake(t, roundTrip, s.Renew)
		for range 30 {
			s.expectToTake(t, 0, s.Renew)
			time.Sleep(time.Second)
		}

		s.with(func() { s.held, s.stuck, s.delay = true, true, fallback; s.write("~a") })
		time.Sleep(Strict.validity)
		if s.Err() != nil || s.Renew(t.Context()) == nil {
			t.Errorf("a stuck cache was renewed, or its own check gave %v", s.Err())
		}
	})
}

func TestCatchingUpIsSharedOnlyByThoseWhoCameBefore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := start(t, faults{}, "", "+a")
		s.with(func() { s.delay, s.reads = time.Second, nil })
		var callers sync.WaitGroup
		callers.Go(func() { _ = s.CatchUp(t.Context()) })
		synctest.Wait()
		s.with(func() { s.held = true; s.write("+b") })
		time.AfterFunc(2500*time.Millisecond, func() { s.with(func() { s.held = false }) })
		for range 100 {
			callers.Go(func() {
				err := s.CatchUp(t.Context())
				s.with(func() {
					if err != nil || !slices.Contains(s.log, "+b") {
						t.Errorf("got %v with %q", err, s.log)
					}
				})
			})
		}
		callers.Wait()
		if counts := slices.DeleteFunc(s.reads, func(read metav1.ListOptions) bool { return read.Limit != listable }); len(counts) != 2 {
			t.Errorf("it read %d times", len(counts))
		}
	})
}

func TestCatchingUpWaitsForADeletionThatIsHeldBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := start(t, faults{}, "", "+a")
		s.with(func() { s.delay, s.servedDelay = time.Millisecond, time.Second; s.write("-a", "+b") })
		fixture.Must(t, s.CatchUp(t.Context()))
		s.expect(t, 0, nil, "[a]", "-a", "+b")
	})
}

func TestCatchingUpFailsRatherThanGuesses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := start(t, faults{}, "", "+a")
		s.with(func() { s.held = true; s.write("+b") })
		if err := s.CatchUp(t.Context()); !errors.Is(err, ErrNotSynced) {
			t.Errorf("got %v", err)
		}
	})
}
