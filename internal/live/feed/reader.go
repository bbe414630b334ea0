package feed

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// fewObjects can be listed in well under a second. After a fault, that is the fastest way to
// being fresh. A feed of more objects goes on from where it was.
const fewObjects = 2000

// reader lists a resource, and then follows it.
type reader[O Object, D any] struct {
	*Feed
	options Options[O, D]
	changes chan<- *change

	at position
	// witnessAt is the version of the witness, and is zero if that was deleted.
	witnessAt version
}

// read returns why it can follow the resource no longer.
func (r *reader[O, D]) read(ctx context.Context) error {
	for {
		asked := time.Now()
		if err := r.listAll(ctx, asked); err != nil {
			return err
		}
		// With no bookmarks, the version of an idle resource expires sooner or later.
		// That is no fault, so the last check stands during the new list.
		listed := time.Now()
		if err := r.follow(ctx, asked); !apierrors.IsResourceExpired(err) || time.Since(listed) < Strict.round {
			return err
		}
	}
}

func (r *reader[O, D]) listAll(ctx context.Context, asked time.Time) (err error) {
	var digests []D
	var newest sighting
	r.at.version, err = each(ctx, func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		options.FieldSelector = r.api.selector
		return r.api.list(ctx, metav1.NamespaceAll, options)
	}, func(object O) {
		digest := r.options.Digest(object)
		if r.options.Sink.Listed != nil {
			digest = r.options.Sink.Listed(digest)
		}
		digests = append(digests, digest)
		if versionOf(object) >= newest.object {
			r.at.witness, newest = nameOf(object), sighting{object: versionOf(object), exists: true}
		}
	})
	if err != nil {
		return err
	}
	r.at.count, r.witnessAt, newest.at = len(digests), newest.object, r.at.version
	if err := r.api.confirm(ctx, r.at.witness, newest); isAhead(err) {
		return err
	}
	r.push(ctx, change{removes: true, listedAt: asked, apply: func() { r.options.Sink.Replace(digests) }})
	return nil
}

// follow returns when only a new list will do. The last one was as of asOf.
func (r *reader[O, D]) follow(ctx context.Context, asOf time.Time) error {
	for ; ; asOf = (time.Time{}) {
		err := r.watchAndCheck(ctx, asOf)
		for backoff := retry; err != nil; err = r.checkWitness(ctx) {
			if r.at.count <= fewObjects || !mayPass(err) {
				return err
			}
			r.api.knockAfter(ctx, backoff.Step())
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
		}
	}
}

// watchAndCheck returns at the first fault of either.
func (r *reader[O, D]) watchAndCheck(ctx context.Context, asOf time.Time) error {
	var checking sync.WaitGroup
	defer checking.Wait()
	spell, end := context.WithCancelCause(ctx)
	c := &checker{Feed: r.Feed, began: r.at, doubts: make(chan struct{}, 1)}
	checking.Go(func() { end(c.run(spell, asOf)) })
	if !r.pace.relaxed {
		checking.Go(func() { end(c.awaitRestore(spell)) })
	}
	for {
		if err := r.watchOnce(ctx, spell); err != nil {
			end(err)
			return context.Cause(spell)
		}
	}
}

// mayPass reports whether an error is one of the link or of the server's load.
func mayPass(err error) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return !errors.Is(err, errLostWrite) && !isAhead(err)
	}
	return !isTooLarge(err) && (apierrors.IsTooManyRequests(err) || status.Status().Code >= http.StatusInternalServerError)
}

var errLostWrite = errors.New("the store has lost a write")

// checkWitness asks etcd whether it still has the history that the sink has followed. It may
// have been restored while the feed was cut off.
func (r *reader[O, D]) checkWitness(ctx context.Context) error {
	stored, err := r.api.sight(ctx, r.at.witness, r.at.version)
	if err == nil && stored.object != r.witnessAt {
		return errLostWrite
	}
	return err
}

func (r *reader[O, D]) push(ctx context.Context, c change) {
	if c.apply != nil {
		r.at.changes, r.at.changed = r.received.Add(1), time.Now()
	}
	c.to = r.at
	select {
	case r.changes <- &c:
	case <-ctx.Done():
	}
}

func nameOf(object Object) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
}
