package feed

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	queueLength      = 1024
	startKnockPeriod = 250 * time.Millisecond
)

// change is a step that the reader of a session has taken, for the sink to take too.
type change struct {
	// apply, if set, tells the sink.
	apply func()
	// removes is set if the change may be part of the deletion of the CRD.
	removes bool
	// to is where the sink stands afterwards.
	to position
	// listedAt is set if the change is a whole list, which is a check as of then.
	listedAt time.Time
}

// runSession returns why the sink could not be kept fresh.
func runSession[O Object, D any](ctx context.Context, f *Feed, options Options[O, D]) error {
	if err := options.Served(ctx); err != nil {
		return err
	}
	if !f.pace.relaxed && errors.Is(f.Err(), ErrStarting) {
		// A starting server tells a request for what it does not serve yet to retry in 5 seconds.
		f.api.knock(ctx, startKnockPeriod)
	}
	if err := f.recheckSuspect(ctx); err != nil {
		return err
	}
	var running sync.WaitGroup
	defer running.Wait()
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)

	changes := make(chan *change, queueLength) // Pointers keep it small, and there is one for each kind.
	r := &reader[O, D]{
		Feed: f, options: options, changes: changes,
		at: position{witness: types.NamespacedName{Namespace: metav1.NamespaceDefault, Name: cmp.Or(options.Only, "none")}},
	}
	running.Go(func() { end(r.read(ctx)) })
	return f.deliver(ctx, changes, options.Served)
}

// deliver applies changes in batches, so that one read of the CRD vouches for all
// the deletions that arrived before it.
func (f *Feed) deliver(ctx context.Context, changes <-chan *change, served func(context.Context) error) error {
	for {
		var batch []*change
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case first := <-changes:
			batch = append(batch, first)
			for range len(changes) {
				batch = append(batch, <-changes)
			}
		}
		if slices.ContainsFunc(batch, func(c *change) bool { return c.removes }) {
			if err := persist(ctx, served); err != nil {
				return cmp.Or(context.Cause(ctx), err)
			}
		}
		for _, c := range batch {
			if c.apply != nil {
				c.apply()
			}
			if !c.listedAt.IsZero() {
				f.setFresh(f.noteFresh(c.listedAt, 0))
			}
			f.move(c.to)
		}
	}
}

// persist repeats a read that may pass, which is cheaper than a new list. The checks that would keep the sink
// fresh wait behind it.
func persist(ctx context.Context, read func(context.Context) error) error {
	for backoff := retry; ; {
		err := read(ctx)
		if err == nil || errors.Is(err, ErrGone) || !mayPass(err) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(backoff.Step()):
		}
	}
}
