package feed

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"
)

var errEndedEarly = errors.New("the watch ended early")

// watchOnce returns nil when the next watch is due. It ends with spell, but what it has received still goes to the
// sink until ctx ends.
func (r *reader[O, D]) watchOnce(ctx, spell context.Context) error {
	select {
	case <-r.rewatch: // This is the new one that was asked for.
	default:
	}
	began := time.Now()
	spell, cancel := context.WithTimeoutCause(spell, r.pace.watch+readTimeout, errUnanswered)
	defer cancel()
	traced, link := traceLink(spell)
	w, err := r.api.watch(traced, r.at.version, r.pace.watch)
	if err != nil {
		return err
	}
	defer w.Stop()
	r.at.opened, r.at.link = began, link()
	r.push(ctx, change{apply: func() {}})
	defer func() {
		r.at.opened, r.at.link = time.Time{}, nil
		r.push(ctx, change{apply: func() {}})
	}()

	// A watch lasts long enough for its silence to count, however often a new one is asked for.
	var rewatch <-chan struct{}
	for served := time.After(2 * quiet); ; {
		select {
		case <-spell.Done():
			return context.Cause(spell)
		case <-served:
			rewatch = r.rewatch
		case <-rewatch:
			return nil
		case event, open := <-w.ResultChan():
			switch {
			case spell.Err() != nil:
				return context.Cause(spell)
			// client-go ends a watch without an error when it loses the connection, so only the time tells that from
			// the server's timeout. The server's clock may run faster.
			case !open && time.Since(began) < r.pace.watch-time.Second:
				return errEndedEarly
			case !open:
				return nil
			}
			if err := r.handle(ctx, event); err != nil {
				return err
			}
		}
	}
}

func (r *reader[O, D]) handle(ctx context.Context, event watch.Event) error {
	if event.Type == watch.Error {
		return apierrors.FromObject(event.Object)
	}
	object, ok := event.Object.(O)
	if !ok {
		return fmt.Errorf("the watch sent a %T", event.Object)
	}
	r.at.version = max(r.at.version, versionOf(object))
	if event.Type == watch.Bookmark {
		r.push(ctx, change{})
		return nil
	}

	r.received.Add(1) // So that a slow digest is not taken for silence.
	r.at.witness, r.at.written, r.witnessAt = nameOf(object), time.Now(), versionOf(object)
	digest, tell := r.options.Digest(object), r.options.Sink.Set
	switch event.Type {
	case watch.Added:
		r.at.count++
	case watch.Deleted:
		r.at.count--
		r.witnessAt, tell = 0, r.options.Sink.Delete
	}
	r.push(ctx, change{apply: func() { tell(digest) }, removes: event.Type == watch.Deleted || object.GetDeletionTimestamp() != nil})
	return nil
}
