package feed

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
)

// fewObjects can be listed in well under a second. After a fault, that is the fastest way to
// a proof. A feed of more objects goes on from where it was, and waits for a bookmark.
const fewObjects = 2000

// reader lists a resource, and then follows it in rounds.
type reader[O Object, D any] struct {
	*Feed
	pace
	options Options[O, D]
	changes chan<- change
	end     context.CancelCauseFunc
	running *sync.WaitGroup

	at position
	// witness is the object that was written last, which a restore of etcd loses first.
	// Its version is zero if that write deleted it.
	witness   types.NamespacedName
	witnessAt version

	// targets brings what the probes find, and pending has what the watch has yet to reach.
	targets    chan target
	pending    []target
	freshUntil time.Time
	// overdue fires when no proof has come in time.
	overdue *time.Timer
}

// read returns why it can follow the resource no longer.
func (r *reader[O, D]) read(ctx context.Context) error {
	for {
		if err := r.listAll(ctx); err != nil {
			return err
		}
		// With no bookmarks, the version of an idle resource expires sooner or later.
		// That is no fault, so the last proof stands during the new list.
		listed := time.Now()
		if err := r.follow(ctx); !apierrors.IsResourceExpired(err) || time.Since(listed) < r.round {
			return err
		}
	}
}

func (r *reader[O, D]) listAll(ctx context.Context) (err error) {
	asked := time.Now()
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
			r.witness, newest = nameOf(object), sighting{object: versionOf(object), exists: true}
		}
	})
	if err != nil {
		return err
	}
	r.at.count, r.witnessAt, newest.at = len(digests), newest.object, r.at.version
	if err := r.api.confirm(ctx, r.witness, newest); isAhead(err) {
		return err
	}
	r.freshUntil = asked.Add(r.validity)
	// A slow list is stale on arrival, and needs rounds to catch up in.
	r.overdue = time.NewTimer(max(time.Until(r.freshUntil), 2*r.round))
	r.push(ctx, change{apply: func() { r.options.Sink.Replace(digests) }, removes: true, freshUntil: r.freshUntil})
	return nil
}

// follow returns when only a new list will do.
func (r *reader[O, D]) follow(ctx context.Context) error {
	for {
		err := r.watchOnce(ctx)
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

// mayPass reports whether an error is one of the link or of the server's load.
func mayPass(err error) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return !errors.Is(err, errLostWrite)
	}
	return !isTooLarge(err) && (apierrors.IsTooManyRequests(err) || status.Status().Code >= http.StatusInternalServerError)
}

var errLostWrite = errors.New("the store has lost a write")

// checkWitness asks etcd whether it still has the history that the sink has followed. It may
// have been restored while the feed was cut off.
func (r *reader[O, D]) checkWitness(ctx context.Context) error {
	stored, err := r.api.sight(ctx, r.witness, r.at.version)
	if err == nil && stored.object != r.witnessAt {
		return errLostWrite
	}
	return err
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

	r.witness, r.witnessAt = nameOf(object), versionOf(object)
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

func (r *reader[O, D]) push(ctx context.Context, c change) {
	if c.apply != nil {
		r.at.changes = r.received.Add(1)
	}
	c.to = r.at
	select {
	case r.changes <- c:
	case <-ctx.Done():
	}
}

func nameOf(object Object) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
}
