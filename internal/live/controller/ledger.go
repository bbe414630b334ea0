package controller

import (
	"context"
	"iter"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"

	"github.com/ingressdomain/admission/internal/live/feed"
	"github.com/ingressdomain/admission/internal/live/metrics"
	"github.com/ingressdomain/admission/internal/live/source"
)

const (
	// A burst has room for a change that concerns every namespace of a large cluster.
	burst = 1000
	// lentOnlyPerSecond is the pace of the writes that are for nothing but what other
	// namespaces lend. One grant can concern every report, and any tenant can edit one.
	lentOnlyPerSecond, lentOnlyBurst = 2, 30
	// plainWrite is about how long the write of a small object takes, and weighedBurst how many of those may come at once.
	plainWrite, weighedBurst = 5 * time.Millisecond, 200
	writeTimeout             = 10 * time.Second
	// Most of a write is waiting for the store. One worker makes about perWorker a second on a busy server.
	workers, perWorker = 3, 30
)

type key = types.NamespacedName

// sum is a hash of what the controller writes to an object. A report has what others lend its
// namespace in lent, and all else is in own. The zero sum is for no object.
type sum struct{ own, lent uint64 }

// subject is what is kept of a stored object. S is what else a pass needs of it.
type subject[S any] struct {
	key
	version source.Version
	sum     sum
	spec    S
}

// resource is how to read and write the objects of a ledger. W is what is written.
type resource[S, W any] struct {
	client    dynamic.NamespaceableResourceInterface
	name      string
	perSecond rate.Limit
	// weighed is set if tenants can make the writes large and endless. A slow one then counts as several.
	weighed bool
	// follow keeps a ledger told of the stored objects until ctx ends.
	follow func(ctx context.Context, sink feed.Sink[*subject[S]])
	sumOf  func(*W) sum
	// write makes an object right, unless it is. With nil, the object must go.
	write func(ctx context.Context, client dynamic.ResourceInterface, name string, content *W) error
	// owned is set if an object that is not wanted must go.
	owned bool
}

// ledger compares the objects of one resource with what they should be, and corrects them.
// Each has a queue and a pace of its own, so that tenants' grants cannot hold up the rest.
type ledger[S, W any] struct {
	resource[S, W]
	queue workqueue.TypedRateLimitingInterface[key]
	// surprises counts the stored changes that the controller did not make. Each calls for a pass.
	surprises *atomic.Uint64
	// lentOnly has the reports that differ only in what others lend. They join the queue slowly.
	lentOnly workqueue.TypedInterface[key]

	mu      sync.Mutex
	stored  map[key]*subject[S]
	wanted  map[key]sum
	pending map[key]*W
}

func newLedger[S, W any](r resource[S, W], surprises *atomic.Uint64) *ledger[S, W] {
	l := &ledger[S, W]{resource: r, surprises: surprises, lentOnly: workqueue.NewTyped[key](), pending: map[key]*W{}}
	l.queue = newQueue("ingressdomain_" + r.name)
	return l
}

func (l *ledger[S, W]) replace(all []*subject[S]) {
	stored := make(map[key]*subject[S], len(all))
	for _, s := range all {
		stored[s.key] = s
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stored = stored
	l.surprises.Add(1)
}

func (l *ledger[S, W]) set(s *subject[S]) {
	l.mu.Lock()
	defer l.mu.Unlock()
	old := l.stored[s.key]
	l.stored[s.key] = s
	if s.sum != l.wanted[s.key] || !l.owned && (old == nil || old.version != s.version) {
		l.surprises.Add(1)
	}
}

func (l *ledger[S, W]) delete(s *subject[S]) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.stored, s.key)
	if l.wanted[s.key] != (sum{}) {
		l.surprises.Add(1)
	}
}

func (l *ledger[S, W]) subjects() map[key]*subject[S] {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.stored)
}

// want queues the objects that differ from all. Of the rest it keeps only the sums.
func (l *ledger[S, W]) want(all iter.Seq2[key, *W]) {
	stored := l.subjects()
	if stored == nil { // The first list has yet to come.
		return
	}
	wanted, pending := make(map[key]sum, len(stored)), map[key]*W{}
	for name, content := range all {
		wanted[name] = l.sumOf(content)
		if stored[name] == nil || stored[name].sum != wanted[name] {
			pending[name] = content
		}
	}
	for name := range stored {
		if _, isWanted := wanted[name]; !isWanted && l.owned {
			pending[name] = nil
		}
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	for name := range pending {
		_, queued := l.pending[name]
		switch was := stored[name]; {
		case queued && l.wanted[name].own == wanted[name].own: // It is in the right queue already.
		case was == nil && wanted[name].own == 0, was != nil && was.sum.own == wanted[name].own:
			l.lentOnly.Add(name)
		default:
			l.queue.Add(name)
		}
	}
	if !maps.Equal(stored, l.stored) { // Those changes were compared with the old sums.
		l.surprises.Add(1)
	}
	l.wanted, l.pending = wanted, pending
}

// run watches and writes until ctx ends.
func (l *ledger[S, W]) run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { l.follow(ctx, feed.Sink[*subject[S]]{Replace: l.replace, Set: l.set, Delete: l.delete}) })
	running.Go(func() { l.queueLentOnly(ctx) })
	context.AfterFunc(ctx, l.queue.ShutDown)
	context.AfterFunc(ctx, l.lentOnly.ShutDown)
	pace := rate.NewLimiter(l.perSecond, burst)
	if l.weighed {
		pace = rate.NewLimiter(l.perSecond, weighedBurst)
	}
	for range max(workers, int(l.perSecond/perWorker)) {
		running.Go(func() { l.work(ctx, pace) })
	}
}

func (l *ledger[S, W]) work(ctx context.Context, pace *rate.Limiter) {
	for {
		name, shutDown := l.queue.Get()
		if shutDown || ctx.Err() != nil {
			return
		}
		if err := l.correct(ctx, name, pace); err == nil {
			l.queue.Forget(name)
		} else if ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "IngressDomain could not write a status or report, and will retry", "resource", l.name, "object", name)
			l.queue.AddRateLimited(name)
		}
		l.queue.Done(name)
	}
}

func (l *ledger[S, W]) queueLentOnly(ctx context.Context) {
	for pace := rate.NewLimiter(lentOnlyPerSecond, lentOnlyBurst); pace.Wait(ctx) == nil; {
		name, shutDown := l.lentOnly.Get()
		if shutDown {
			return
		}
		l.queue.Add(name)
		l.lentOnly.Done(name)
	}
}

func (l *ledger[S, W]) correct(ctx context.Context, name key, pace *rate.Limiter) error {
	l.mu.Lock()
	content, due := l.pending[name]
	l.mu.Unlock()
	if !due {
		return nil
	}
	if err := pace.Wait(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	if began := time.Now(); l.weighed {
		defer func() { pace.ReserveN(time.Now(), min(int(time.Since(began)/plainWrite), int(l.perSecond))) }()
	}
	if err := l.write(ctx, l.client.Namespace(name.Namespace), name.Name, content); err != nil {
		metrics.ControllerWrites.WithLabelValues(l.name, "error").Inc()
		return err
	}
	metrics.ControllerWrites.WithLabelValues(l.name, "success").Inc()

	l.mu.Lock()
	defer l.mu.Unlock()
	if latest, due := l.pending[name]; due && latest != content {
		l.queue.Add(name)
	} else {
		delete(l.pending, name)
	}
	return nil
}
