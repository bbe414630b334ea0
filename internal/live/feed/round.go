package feed

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
)

// pace is how often a feed proves itself, and how long a proof holds.
type pace struct{ round, validity time.Duration }

var (
	// A strict proof lasts 11 seconds, and a request then waits 3 for a sync. So a server that
	// is cut off answers 503 within 15 seconds.
	strict  = pace{4 * time.Second, 11 * time.Second}
	relaxed = pace{time.Minute, 3 * time.Minute}
	// rare is for the relaxed feeds of one object, since there is one for the CRD of each kind. The client's own
	// pings end a watch whose connection is dead.
	rare = pace{20 * time.Minute, time.Hour}
)

const (
	// prompt is less than the 3 seconds after which an API server gives up on a watch
	// cache that lags, and answers a consistent read from etcd.
	prompt = 2500 * time.Millisecond
	// quiet is how long a watch must have had nothing to send, to count as drained.
	quiet = time.Second
)

var (
	errEndedEarly = errors.New("the watch ended early")
	errUnproven   = errors.New("the API server or etcd has stopped answering")
)

// target is the version that the store had when a consistent read was asked for.
type target struct {
	version         version
	asked, answered time.Time
}

// watchOnce is one round: a short watch, and beside it one consistent read, which gives a
// target. The sink is proved to be fresh as of that read when the watch reaches the target.
// On an idle resource that takes the bookmark which a server sends shortly before a watch
// times out.
func (r *reader[O, D]) watchOnce(ctx context.Context) error {
	began, witness, seen := time.Now(), r.witness, r.at.version
	r.running.Go(func() { r.probe(ctx, witness, seen) })
	bounded, cancel := context.WithTimeoutCause(ctx, 2*r.round, errUnproven)
	defer cancel()
	w, err := r.api.watch(bounded, r.at.version, r.round)
	if err != nil {
		return err
	}
	defer w.Stop()
	r.setWatching(ctx, true)
	defer r.setWatching(ctx, false)

	for busy := time.Now(); ; {
		select {
		case <-bounded.Done():
			return context.Cause(bounded)
		case <-r.overdue.C:
			return errUnproven
		case found := <-r.targets:
			r.pending = append(slices.DeleteFunc(r.pending, func(t target) bool { return time.Since(t.asked) > r.validity }), found)
		case event, open := <-w.ResultChan():
			if !open && bounded.Err() != nil {
				return context.Cause(bounded)
			} else if !open {
				r.setWatching(ctx, false)
				return r.conclude(ctx, began, busy)
			}
			if err := r.handle(ctx, event); err != nil {
				return err
			}
			if event.Type != watch.Bookmark {
				busy = time.Now()
			}
		}
		r.prove(ctx, func(t target) bool { return r.at.version >= t.version })
	}
}

func (r *reader[O, D]) setWatching(ctx context.Context, watching bool) {
	if r.at.watching != watching {
		r.at.watching = watching
		r.push(ctx, change{apply: func() {}})
	}
}

// probe sends a target, unless its read fails. seen is a version that the feed had before
// the call.
func (r *reader[O, D]) probe(ctx context.Context, witness types.NamespacedName, seen version) {
	asked := time.Now()
	cached, err := r.api.sight(ctx, witness, 0)
	if err != nil {
		return
	}
	if cached.at < seen {
		r.end(fmt.Errorf("the store went back from resourceVersion %s to %s", seen, cached.at))
		return
	}
	select {
	case r.targets <- target{cached.at, asked, time.Now()}:
	case <-ctx.Done():
	}
	if err := r.api.confirm(ctx, witness, cached); isAhead(err) {
		r.end(err)
	}
}

// conclude looks at a watch that has ended. client-go ends one without an error when it
// loses the connection, so only the time tells that from the server's timeout.
//
// No server has to send a bookmark, and those of an old one lag. So a watch that stayed quiet
// until the server ended it is proof too, if the sink has as many objects as the store.
func (r *reader[O, D]) conclude(ctx context.Context, began, busy time.Time) error {
	if time.Since(began) < r.round-quiet/10 { // The server's clock may run faster.
		return errEndedEarly
	}
	ended := time.Now()
	drained := func(t target) bool {
		return t.answered.Sub(t.asked) < prompt && min(ended.Sub(busy), ended.Sub(t.answered)) >= quiet
	}
	if slices.ContainsFunc(r.pending, drained) {
		if store, err := r.api.count(ctx); err == nil && store.mayBe(r.at) {
			r.prove(ctx, drained)
		}
	}
	return nil
}

// prove extends freshUntil by each pending target that has been reached, and drops those.
func (r *reader[O, D]) prove(ctx context.Context, reached func(target) bool) {
	before := r.freshUntil
	r.pending = slices.DeleteFunc(r.pending, func(t target) bool {
		if until := t.asked.Add(r.validity); reached(t) && until.After(r.freshUntil) {
			r.freshUntil = until
		}
		return reached(t)
	})
	if r.freshUntil != before {
		r.overdue.Reset(time.Until(r.freshUntil))
		r.push(ctx, change{freshUntil: r.freshUntil})
	}
}
