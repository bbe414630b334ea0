// Package feed streams one resource into an in-memory sink, and knows how fresh that is.
//
// An informer cannot tell a quiet watch from a dead one, so a feed does not use one. It
// checks again and again, by reads alone, that its sink has everything that was stored
// a while ago, and reports an error as soon as the last check is too old. It also
// keeps digests rather than objects, and withholds the deletions that come of deleting
// the resource's CRD.
package feed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/klog/v2"
)

var (
	// ErrGone is what a Served function wraps when the resource is certainly not served.
	ErrGone = errors.New("absent or being deleted")
	// ErrWentBack means that no list or watch of this API server can be trusted.
	ErrWentBack = errors.New("etcd went back to an earlier state and the API server's caches did not, so a cluster administrator must restart every API server")
)

// StartPeriod is how long a feed that has never synced is taken to be starting.
const StartPeriod = 30 * time.Second

// retry is short, because requests wait for it.
var retry = wait.Backoff{Duration: 50 * time.Millisecond, Factor: 1.5, Jitter: 0.2, Steps: 10, Cap: 500 * time.Millisecond}

// retrySlowly goes on to longer pauses. It is for an error that only a person can end, and
// for a relaxed feed.
var retrySlowly = wait.Backoff{Duration: 50 * time.Millisecond, Factor: 1.5, Jitter: 0.2, Steps: 20, Cap: 15 * time.Second}

// Client lists and watches one resource. Typed and dynamic clients both fit.
type Client[L runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (L, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

// ClusterScoped returns the clients of a resource that has no namespaces.
func ClusterScoped[L runtime.Object](client Client[L]) func(namespace string) Client[L] {
	return func(string) Client[L] { return client }
}

// Sink receives digests, in order and from one goroutine.
type Sink[D any] struct {
	Replace func([]D)
	Set     func(D)
	Delete  func(D)
	// Listed, if set, gets each digest of a list at once and from another goroutine, and returns what
	// is to be kept of it for Replace. So a sink can bound a list as it bounds itself.
	Listed func(D) D
}

// Options describe a feed of objects O, of which the sink gets digests D.
type Options[O Object, D any] struct {
	// Name is the plural of the resource, for messages.
	Name string
	// Only, if set, is the name of the one object to follow.
	Only string
	// Pace is Strict by default.
	Pace   Pace
	Digest func(O) D
	Sink   Sink[D]
	// Served, if set, makes a consistent read to confirm that the resource is not
	// being removed as a whole.
	Served func(context.Context) error
}

// Object is an API object.
type Object interface {
	runtime.Object
	metav1.Object
}

// Feed keeps a sink up to date.
type Feed struct {
	name string
	pace Pace
	api  api
	// session lists once, and then watches for as long as it can.
	session func(context.Context) error

	state atomic.Pointer[state]
	// notSynced and starting are made once, since every request may ask for them.
	notSynced, starting error
	// suspect is what last showed a restore of etcd, or nil.
	suspect *aheadOfStore
	// received counts the changes that have been queued for the sink.
	received atomic.Int64
	// renewing is set while a read is made ahead of need.
	renewing atomic.Bool
	// rewatch asks the reader for a new watch.
	rewatch chan struct{}

	mu       sync.Mutex
	position position
	moved    chan struct{} // Nil until somebody waits for the position to change.
	reading  bool
	nextRead *sharedRead
	// freshAt is the time as of which the sink is known to be fresh. The store then had the version reached,
	// unless that is zero.
	freshAt time.Time
	reached version
}

// state is what Err returns: one answer until some time, and another from then on.
type state struct {
	err   error
	until time.Time
	later error
}

func always(err error) *state { return &state{err: err, later: err} }

// New returns a feed that has not started.
func New[L runtime.Object, O Object, D any](clients func(namespace string) Client[L], options Options[O, D]) *Feed {
	f := &Feed{
		name:      options.Name,
		pace:      cmp.Or(options.Pace, Strict),
		rewatch:   make(chan struct{}, 1),
		api:       newAPI(clients, options.Only),
		notSynced: fmt.Errorf("%s are %w", options.Name, ErrNotSynced),
		starting:  fmt.Errorf("%s are %w", options.Name, ErrStarting),
	}
	f.state.Store(&state{f.starting, time.Now().Add(StartPeriod), f.notSynced})
	if options.Served == nil {
		options.Served = func(context.Context) error { return nil }
	}
	f.session = func(ctx context.Context) error { return runSession(ctx, f, options) }
	return f
}

// Err returns nil while the sink is known to be fresh. An error wraps ErrNotSynced,
// unless only an administrator can end it.
func (f *Feed) Err() error {
	s := f.state.Load()
	if time.Until(s.until) > 0 {
		return s.err
	}
	return s.later
}

// Run feeds the sink until ctx ends.
func (f *Feed) Run(ctx context.Context) {
	var logged string
	for backoff, slowly := retry, retrySlowly; ; {
		err := f.session(ctx)
		before := f.state.Load()
		f.state.Store(f.stateAfter(before, err))
		if ctx.Err() != nil {
			return
		}
		if before.err == nil { // The session was fresh, so this is a new fault.
			backoff, slowly, logged = retry, retrySlowly, ""
		}
		if err.Error() != logged {
			logged = err.Error()
			klog.FromContext(ctx).Info("IngressDomain is waiting to sync", "resource", f.name, "cause", err)
		}
		if ahead, ok := errors.AsType[*aheadOfStore](err); ok {
			f.suspect = ahead
			f.api.awaitRebuild(ctx, ahead.version)
		}

		pause := backoff.Step()
		if apierrors.IsForbidden(err) || f.pace.relaxed && time.Now().After(before.until) {
			pause = slowly.Step()
		}
		f.api.knockAfter(ctx, pause)
	}
}

// stateAfter returns the state that follows a session which ended with err.
func (f *Feed) stateAfter(before *state, err error) *state {
	neverSynced, gone := errors.Is(before.err, ErrStarting), errors.Is(err, ErrGone)
	switch {
	case isAhead(err), errors.Is(before.err, ErrWentBack) && !gone:
		return always(ErrWentBack)
	case neverSynced && gone: // At a first start, the CRD is about to be installed.
		return &state{f.starting, before.until, fmt.Errorf("%w: %w", f.notSynced, err)}
	case neverSynced:
		return &state{f.starting, before.until, f.notSynced}
	case gone:
		return always(fmt.Errorf("%w, and a cluster administrator must restore it and its objects", err))
	default:
		return always(f.notSynced)
	}
}
