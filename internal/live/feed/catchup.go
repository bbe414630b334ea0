package feed

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// A watch that has been silent for quiet is drained. A catch-up counts that time in naps, so that one pause of the whole
// process cannot use it up.
const nap, quiet = 100 * time.Millisecond, 4 * nap

// CatchUp returns once the sink has the writes that were complete before the call.
func (f *Feed) CatchUp(ctx context.Context) error { return f.catchUp(ctx, true) }

// Renew returns once the sink is as fresh as that of a strict feed. That takes one read, if it takes any. While calls
// keep coming, the read is made ahead of them.
func (f *Feed) Renew(ctx context.Context) error {
	if !f.HasUpTo(time.Now().Add(-Strict.validity)) {
		return f.catchUp(ctx, false)
	}
	if !f.HasUpTo(Recently()) && f.renewing.CompareAndSwap(false, true) {
		go func() {
			defer f.renewing.Store(false)
			_ = f.catchUp(context.WithoutCancel(ctx), false) // A later call will find that it has failed.
		}()
	}
	return nil
}

// Recently returns the time as of which a sink must be fresh for Renew to do nothing.
func Recently() time.Time { return time.Now().Add(-Strict.round) }

// HasUpTo reports whether the sink is known to have the writes that were complete at a time.
func (f *Feed) HasUpTo(then time.Time) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.freshAt.After(then)
}

// Exists makes a consistent read of one object.
func (f *Feed) Exists(ctx context.Context, name types.NamespacedName) (bool, error) {
	seen, err := f.api.sight(ctx, name, 0)
	return seen.exists, err
}

func (f *Feed) catchUp(ctx context.Context, whole bool) error {
	s, err := f.shareRead(ctx, whole)
	if err == nil {
		_, err = f.reach(ctx, s, whole)
	}
	if err != nil {
		return fmt.Errorf("catching up with the %s: %w", f.name, err)
	}
	return nil
}

// reach waits until the sink has what the store had, and returns the time as of which it is fresh. Unless whole is
// set, it may lack the writes of the last moment before the read.
//
// The count shows most creations and deletions that the sink lacks. Nothing short of a whole list shows an edit, or
// a deletion beside a creation. But the server had those before it answered, so they are on their way, and a watch
// that stays silent has none to bring. The silence counts only if the watch is alive: it shares the connection of
// the read, or was opened since.
func (f *Feed) reach(ctx context.Context, s *store, whole bool) (time.Time, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	var silence time.Duration
	at, moved := f.look()
	if !whole {
		silence = time.Since(at.changed)
	}
	for !s.isIn(at) && !f.hasReached(s.version) {
		var napped <-chan time.Time
		switch {
		case at.opened.IsZero() || at.changes < f.received.Load():
		case at.link != s.link && at.opened.Before(s.asked):
			nudge(f.rewatch)
		case s.listed || s.count >= 0 && s.count != at.count:
		case silence < quiet:
			napped = time.After(nap)
		case whole:
			return f.noteFresh(s.asked, s.version), nil
		default:
			return f.noteFresh(s.asked.Add(-quiet), 0), nil
		}
		select {
		case <-ctx.Done():
			if time.Since(at.changed) > readTimeout-quiet {
				nudge(f.rewatch) // It may be the watch that is stuck.
			}
			return time.Time{}, f.notSynced
		case <-napped:
			silence += nap
		case <-moved:
		}
		before := at.changes
		if at, moved = f.look(); at.changes != before {
			silence = 0
		}
	}
	return f.noteFresh(s.asked, s.version), nil
}

// nudge asks for something on a channel that has room for one request, unless that is asked for already.
func nudge(requests chan<- struct{}) {
	select {
	case requests <- struct{}{}:
	default:
	}
}

// hasReached reports whether nothing at all has been stored since the last catching up.
func (f *Feed) hasReached(v version) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.reached == v
}

// noteFresh records that the sink is fresh as of a time, which it returns. reached may be zero.
func (f *Feed) noteFresh(asOf time.Time, reached version) time.Time {
	f.mu.Lock()
	defer f.mu.Unlock()
	if asOf.After(f.freshAt) {
		f.freshAt, f.reached = asOf, reached
	}
	return asOf
}
