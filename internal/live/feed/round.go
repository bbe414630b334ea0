package feed

import (
	"context"
	"errors"
	"fmt"
	"time"
)

var errUnanswered = errors.New("the API server or etcd has stopped answering")

// checker keeps a feed fresh while its reader watches.
type checker struct {
	*Feed
	// began is where the reader stood at the start.
	began position
	// doubts asks for a look for a restore.
	doubts chan struct{}
}

// run makes one check in each round, and returns why it can make no more. The last one was as of asOf.
func (c *checker) run(ctx context.Context, asOf time.Time) error {
	// Until then, the sink may stand where an earlier session left it.
	for at, moved := c.look(); at.changes < c.began.changes; at, moved = c.look() {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-moved:
		}
	}
	var last version
	for next, backoff := asOf.Add(c.pace.round), retry; ; {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(time.Until(next)):
		}
		before, _ := c.look()
		s, err := c.check(ctx, before)
		switch {
		case err == nil:
			// On a slow server, the next round begins that much sooner.
			asOf, next, backoff = s.asked, s.asked.Add(c.pace.round-time.Since(s.asked)), retry
			if s.version == last {
				nudge(c.doubts)
			}
			last = s.version
		case !mayPass(err):
			return err
		// A sink that is busy, or is held back, is no fault of the watch.
		case time.Since(asOf) > c.pace.validity && c.received.Load() == before.changes:
			return errUnanswered
		default:
			next, last = time.Now().Add(backoff.Step()), 0
			nudge(c.doubts)
		}
	}
}

// check makes the feed fresh as of a new read, which it returns. The sink stood at before.
func (c *checker) check(ctx context.Context, before position) (*store, error) {
	s, err := c.api.readStore(ctx, before.count, false)
	if err != nil {
		return nil, err
	} else if s.version < before.version {
		return nil, fmt.Errorf("%w: it went back from resourceVersion %s to %s", errLostWrite, before.version, s.version)
	}
	asOf, err := c.reach(ctx, s, false)
	if err == nil {
		c.setFresh(asOf)
	}
	return s, err
}

// awaitRestore returns when it has found one, or when ctx ends.
//
// After a restore of etcd, a watch cache stands still until etcd has passed it, which gives a round its doubts. If that
// is soon, only recent writes were lost, and each shows the restore until a later one takes its place as the witness.
// So an idle feed seldom has to look.
func (c *checker) awaitRestore(ctx context.Context) error {
	for checked, due, tick := c.began, time.Now().Add(c.pace.watch), time.Tick(Strict.round); ; {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-c.doubts:
			due = time.Time{}
		case <-tick:
		}
		at, _ := c.look()
		if time.Now().Before(due) && time.Since(at.written) > Strict.watch || at.changes < c.began.changes {
			continue
		}
		err := c.api.checkHistory(ctx, checked.witness)
		if err == nil && at.witness != checked.witness {
			err = c.api.checkHistory(ctx, at.witness)
		}
		if isAhead(err) {
			return err
		} else if err == nil {
			checked, due = at, time.Now().Add(c.pace.watch)
		}
	}
}

func (f *Feed) setFresh(asOf time.Time) {
	f.state.Store(&state{until: asOf.Add(f.pace.validity), later: f.notSynced})
}
