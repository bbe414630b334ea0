package feed

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func TestTheSinkGetsOneConsistentListAndThenEachChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := start(t, faults{}, "", "+a", "+b")
		s.with(func() { s.write("+c", "-a", "~b") })
		s.expect(t, time.Hour, nil, "[a b]", "+c", "-a", "+b")
		if len(s.lists) != 1 || s.lists[0].ResourceVersion != "" || s.lists[0].FieldSelector != "" {
			t.Errorf("want one consistent list of everything, got %v", s.lists)
		}
	})
}

// A role may allow no more.
func TestAFeedOfOneObjectAsksOnlyForIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := start(t, faults{}, "a", "+b")
		s.with(s.endWatches)
		s.expect(t, time.Minute, nil, "[]", "[]")
		for _, options := range slices.Concat(s.lists, s.reads) {
			if options.FieldSelector != "metadata.name=a" {
				t.Fatalf("got %v", options)
			}
		}
	})
}

func TestAnIdleFeedStaysFresh(t *testing.T) {
	for name, with := range map[string]faults{"by bookmarks": {}, "with none": {noBookmarks: true}, "on a slow server": {delay: 2500 * time.Millisecond}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := start(t, with, "", "+a")
				s.expect(t, 2*with.delay, nil, "[a]")
				for range 300 {
					s.with(func() { s.write("") })
					s.expectThroughout(t, time.Second, nil)
				}
			})
		})
	}
}

func TestAnIdleFeedMakesFewRequests(t *testing.T) {
	for most, pace := range map[int]Pace{550: Strict, 50: Steady, 3: Rare} {
		synctest.Test(t, func(t *testing.T) {
			s := startAt(t, pace, faults{}, "", "+a", "+b")
			s.with(func() { s.reads = nil })
			for range time.Hour / (5 * time.Second) {
				s.with(func() { s.write("") }) // Somebody renews a lease.
				time.Sleep(5 * time.Second)
			}
			s.expect(t, -time.Second, nil, "[a b]")
			s.with(func() {
				if got := len(s.reads) + len(s.links) - 1; got > most {
					t.Errorf("at %v, it made %d in an hour", pace, got)
				}
			})
		})
	}
}

func TestAWatchOnAnotherConnectionShowsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := start(t, faults{}, "", "+a", "+b")
		s.expect(t, time.Minute, nil, "[a b]")
		s.with(func() { s.link = &net.TCPConn{}; s.write("~a") })
		s.expect(t, Strict.round, nil, "+a")
	})
}

func TestAStartingFeedDoesNotSleepOutARetryAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := start(t, faults{delay: 5 * time.Second, listDelay: 5 * time.Second}, "", "+a")
		s.with(func() { s.faults = faults{} })
		s.expect(t, startKnockPeriod, nil, "[a]")
	})
}

var losses = map[string]func(*server){
	"requests fail":          func(s *server) { s.failure = errors.New("down"); s.endWatches() },
	"packets are dropped":    func(s *server) { s.lost = true },
	"connections are closed": func(s *server) { s.failure, s.emptyWatches = errors.New("EOF"), true; s.endWatches() },
	"only the reads fail":    func(s *server) { s.delay, s.listDelay, s.held = time.Hour, time.Hour, true },
}

func TestEveryLossIsNoticedAndRepairedInTime(t *testing.T) {
	for name, lose := range losses {
		for phase := range 16 {
			synctest.Test(t, func(t *testing.T) {
				s := start(t, faults{}, "", "+a")
				s.expect(t, time.Minute+time.Duration(phase)*500*time.Millisecond, nil, "[a]")
				s.with(func() { lose(s); s.write("-a", "+b") })
				s.expect(t, Strict.validity, ErrNotSynced)
				s.expectThroughout(t, 30*time.Second+time.Duration(phase)*300*time.Millisecond, ErrNotSynced)
				s.with(func() { s.faults = faults{} })
				if s.expect(t, 1100*time.Millisecond, nil, "[b]"); t.Failed() {
					t.Logf("that is when %s", name)
				}
			})
		}
	}
}

func TestAWatchThatEndsEarlyIsALossAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := start(t, faults{}, "", "+a")
		s.with(s.endWatches)
		s.expect(t, 0, ErrNotSynced, "[a]")
	})
}

// The API server answers a consistent read from etcd once it has waited 3 seconds for its cache.
func TestAStuckWatchCacheShowsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := start(t, faults{}, "", "+a")
		s.expect(t, time.Minute, nil, "[a]")
		s.with(func() { s.held, s.stuck, s.delay, s.listDelay = true, true, fallback, time.Hour; s.write("~a") })
		s.expect(t, Strict.validity, ErrNotSynced)
		s.expectThroughout(t, 30*time.Second, ErrNotSynced)
	})
}

// Before Kubernetes 1.31, every consistent read goes to etcd.
func TestAStuckWatchCacheShowsNothingOnAnOldServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := large(t)
		s.with(func() { s.held = true; s.write("-a") })
		s.expect(t, Strict.validity, ErrNotSynced)
		s.expectThroughout(t, time.Minute, ErrNotSynced)
	})
}

// large returns a synced feed of so many objects that a list takes half a minute.
func large(t *testing.T) *server {
	writes := make([]string, fewObjects, fewObjects+2)
	for i := range writes {
		writes[i] = fmt.Sprint("+n", i)
	}
	s := start(t, faults{}, "", append(writes, "+a", "+last")...)
	s.with(func() { s.log, s.listDelay = nil, 30*time.Second })
	s.expect(t, time.Minute+time.Second, nil)
	return s
}

func TestALargeFeedRidesOutAFault(t *testing.T) {
	for name, fault := range map[string]func(*server){
		"a watch that ends early": (*server).endWatches,
		"reads of two seconds":    func(s *server) { s.delay = 2100 * time.Millisecond },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := large(t)
				s.with(func() { fault(s) })
				for range 60 {
					s.with(func() { s.write("") })
					s.expect(t, time.Second, nil)
				}
			})
		})
	}
}

func TestALargeFeedGoesOnFromWhereItWas(t *testing.T) {
	for name, lose := range losses {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := large(t)
				s.with(func() { lose(s); s.write("-a", "+b") })
				s.expect(t, Strict.validity, ErrNotSynced)
				s.expect(t, time.Minute, ErrNotSynced)
				s.with(func() { s.faults = faults{} })
				s.expect(t, Strict.round+3*time.Second, nil, "-a", "+b")
			})
		})
	}
}

func TestALargeFeedListsAfreshIfEtcdWasRestoredWhileItWasCutOff(t *testing.T) {
	for name, since := range map[string]int{"with etcd still behind": 0, "with etcd caught up": 2 * fewObjects} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := large(t)
				s.with(func() {
					s.etcd = s.etcd[:2]
					s.cache = slices.Clone(s.etcd)
					for range since {
						s.write("")
					}
					s.endWatches()
				})
				s.expect(t, time.Minute, nil, "[n0]")
			})
		})
	}
}

func TestAnExpiredWatchIsNoLoss(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := start(t, faults{noBookmarks: true}, "", "+a")
		s.expect(t, time.Minute, nil, "[a]")
		s.with(func() {
			s.listDelay = 2 * time.Second
			for w := range s.watches {
				w.Error(&apierrors.NewResourceExpired("too old").ErrStatus)
			}
		})
		s.expectThroughout(t, time.Second, nil)
		s.expect(t, time.Second, nil, "[a]")
	})
}

func TestAListThatOutlastsItsValidityIsNotRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := start(t, faults{listDelay: 20 * time.Second, noBookmarks: true}, "", "+a")
		s.with(func() { s.write("") })
		s.expect(t, 20*time.Second, nil, "[a]")
		s.expectThroughout(t, time.Minute, nil)
	})
}

func TestARestoreOfEtcd(t *testing.T) {
	restart := func(s *server) { s.cache = slices.Clone(s.etcd); s.endWatches() }
	padding := make([]string, 30)
	for name, tc := range map[string]struct {
		before, since []string
		within        time.Duration
	}{
		"with etcd still behind": {nil, nil, 2 * Strict.round},
		"with etcd caught up":    {nil, padding, Strict.watch + Strict.round},
		"soon after a write":     {[]string{"~ghost"}, padding, Strict.round},
		"with another witness":   {nil, append(padding, "+later"), Strict.round},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := start(t, faults{}, "", "+a", "-a", "+ghost", "")
				s.expect(t, time.Minute+time.Second, nil, "[ghost]")
				s.with(func() { s.write(tc.before...) })
				for range 20 {
					s.with(func() { s.write("") })
					time.Sleep(time.Second)
				}
				s.with(func() { s.etcd = slices.Clone(s.etcd[:2]); s.write(tc.since...) })
				for range tc.within / time.Second {
					time.Sleep(time.Second)
					s.with(func() {
						if s.log = nil; tc.since != nil {
							s.write("")
						}
					})
				}
				s.expect(t, 0, ErrWentBack)

				s.with(func() { s.write(append(padding, "~ghost")...) }) // Now the cache looks sound.
				s.expectThroughout(t, time.Minute, ErrWentBack)
				s.with(func() { s.write("-ghost", "-later"); restart(s) })
				s.expect(t, time.Second, nil, "[a]")
			})
		})
	}

	t.Run("and then a connection ends", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			s := start(t, faults{}, "", "+ghost")
			s.with(func() { s.etcd = s.etcd[:1:1] })
			s.expect(t, time.Minute, ErrWentBack, "[ghost]")
			s.with(func() { s.write("", "", "+later"); s.endWatches() })
			s.expectThroughout(t, time.Minute, ErrWentBack)
		})
	})
	t.Run("before the feed starts", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			s := start(t, faults{served: ErrGone}, "", "+ghost")
			s.with(func() { s.etcd, s.served = s.etcd[:1:1], nil; s.write("", "") })
			s.expect(t, time.Second, ErrWentBack)
		})
	})
	t.Run("with a restart between two watches", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			s := start(t, faults{noBookmarks: true}, "", "+a", "-a")
			s.with(func() { s.etcd, s.cache = s.etcd[:2], s.cache[:2] })
			s.expect(t, Strict.round+time.Second, nil, "[]", "[a]")
		})
	})
}

func TestTheDeletionsOfADyingCRDAreWithheld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := start(t, faults{}, "", "+a")
		s.with(func() { s.served = ErrGone; s.write("-a") })
		if s.expect(t, time.Minute, ErrGone, "[a]"); errors.Is(s.Err(), ErrNotSynced) {
			t.Error("requests would wait for a CRD that will not come back by itself")
		}
		s.with(func() { s.served = nil })
		s.expect(t, 2*time.Second, nil, "[]")

		s.with(func() { s.served = ErrGone; s.endWatches() }) // With no objects, there is no event.
		s.expect(t, time.Second, ErrGone)
	})
}

func TestAFailedReadOfTheCRDCostsNoList(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := start(t, faults{}, "", "+a", "+b")
		s.with(func() { s.served = apierrors.NewServiceUnavailable("busy"); s.write("-a") })
		s.expect(t, time.Second, nil, "[a b]")
		s.expect(t, Strict.validity, ErrNotSynced)
		s.with(func() { s.served = nil })
		s.expect(t, time.Second, nil, "-a")
	})
}

func TestACRDThatWasNeverSeenIsWaitedForLongerAtFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := start(t, faults{served: ErrGone}, "")
		s.expect(t, StartPeriod-time.Second, ErrStarting)
		if s.expect(t, time.Second, ErrNotSynced); errors.Is(s.Err(), ErrStarting) {
			t.Error("it is still starting")
		}
	})
}

func TestAForbiddenListIsRetriedSlowly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := start(t, faults{failure: apierrors.NewForbidden(corev1.Resource("things"), "", errors.New("no role"))}, "")
		s.expect(t, 10*time.Minute, ErrNotSynced)
		s.with(func() {
			if s.failure = nil; len(s.lists) > 60 {
				t.Errorf("it listed %d times", len(s.lists))
			}
		})
		s.expect(t, 20*time.Second, nil, "[]")
	})
}
