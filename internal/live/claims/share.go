package claims

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/ingressdomain/admission/internal/core/verdict"
	"github.com/ingressdomain/admission/internal/live/feed"
)

const (
	// namesPerSecond is how fast a namespace earns the right to add names, of which it can
	// save up enough for the largest request. It is below the sweeper's pace, so one
	// namespace's failed requests leave claims more slowly than they are released.
	namesPerSecond = 50
	// patience is how long a request waits for its share, rather than get a 429. With it a
	// client that sends one small object after another is slowed, and not turned away.
	patience = 100 * time.Millisecond
	// maxUnseen bounds the claims that this process has made for a namespace and not yet
	// seen in its cache. The watch is ordered, so once it has shown one of them it has
	// shown all earlier claims, by whichever server. Only unseen claims can therefore
	// be past the quota.
	maxUnseen = 20
)

var (
	errPastQuota = errors.New("the namespace is at its quota")
	errUnseen    = fmt.Errorf("the latest claims of this namespace are %w", feed.ErrNotSynced)
)

// shares bounds what each namespace can make this process write.
type shares struct {
	claims *Cache

	mu          sync.Mutex
	byNamespace map[string]*share
}

type share struct {
	// A dry run reads a claim for each name, and must not use up the real run's share.
	writes, dryRuns *rate.Limiter
	// promised are the new claims of the requests under way, and unseen those that have
	// been sent to the store. Each name has the number of its requests.
	promised, unseen counts
}

type counts map[string]int

func (c counts) drop(name string) {
	c[name]--
	if c[name] <= 0 {
		delete(c, name)
	}
}

// with calls use under the lock.
func (s *shares) with(namespace string, use func(*share)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byNamespace[namespace] == nil {
		s.byNamespace[namespace] = &share{
			rate.NewLimiter(namesPerSecond, verdict.MaxAdded), rate.NewLimiter(namesPerSecond, verdict.MaxAdded), counts{}, counts{},
		}
	}
	use(s.byNamespace[namespace])
}

// pay takes some names from a namespace's share, or returns a *verdict.Throttled.
func (s *shares) pay(ctx context.Context, namespace string, names int, dryRun bool) error {
	var delay time.Duration
	s.with(namespace, func(own *share) {
		limiter, now := own.writes, s.claims.clock.Now()
		if dryRun {
			limiter = own.dryRuns
		}
		reservation := limiter.ReserveN(now, min(names, verdict.MaxAdded))
		delay = reservation.DelayFrom(now)
		if delay > patience {
			reservation.CancelAt(now)
		}
	})
	if delay > patience {
		return &verdict.Throttled{PerSecond: namesPerSecond, RetryAfter: delay}
	} else if delay > 0 {
		select {
		case <-time.After(delay):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// promise sets aside room in the quota for new claims, so that requests which run at the
// same time do not each get a part and all fail. It returns the names that had room,
// which are the first so many. The caller must withdraw those.
func (s *shares) promise(namespace string, names []string) (promised []string) {
	s.with(namespace, func(own *share) {
		room := s.claims.room(namespace, own.promised, own.unseen)
		for _, name := range names {
			if own.promised[name]+own.unseen[name] == 0 {
				room--
				if room < 0 {
					return
				}
			}
			own.promised[name]++
			promised = append(promised, name)
		}
	})
	return promised
}

func (s *shares) withdraw(namespace string, names []string) {
	s.with(namespace, func(own *share) {
		for _, name := range names {
			own.promised.drop(name)
		}
	})
}

// send calls write, which makes a new claim, once the cache is near enough to tell that
// the quota still has room. Other servers may have used it up since the promise.
func (s *shares) send(ctx context.Context, namespace, name string, write func() error) error {
	err := feed.Await(ctx, func() (err error) {
		s.with(namespace, func(own *share) {
			switch {
			case own.unseen[name] == 0 && len(own.unseen) >= maxUnseen:
				err = errUnseen
			case own.unseen[name] == 0 && !s.claims.holds(namespace, name) && s.claims.room(namespace, own.unseen) <= 0:
				err = errPastQuota
			default:
				own.unseen[name]++
			}
		})
		return err
	})
	if err != nil {
		return err
	}
	if err = write(); err != nil {
		s.with(namespace, func(own *share) { own.unseen.drop(name) })
	}
	return err
}

// saw is told of each claim that the watch brings.
func (s *shares) saw(claim *Claim) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if own := s.byNamespace[claim.Namespace]; own != nil {
		delete(own.unseen, claim.Host)
	}
}

// sawAll forgets all unseen claims after a new list. One that came and went in the meantime
// would never get its event.
func (s *shares) sawAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, own := range s.byNamespace {
		clear(own.unseen)
	}
}

// forgetIdle drops the shares that are as good as new.
func (s *shares) forgetIdle() {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.claims.clock.Now()
	maps.DeleteFunc(s.byNamespace, func(_ string, own *share) bool {
		return len(own.promised)+len(own.unseen) == 0 && min(own.writes.TokensAt(now), own.dryRuns.TokensAt(now)) >= verdict.MaxAdded
	})
}
