package claims

import (
	"context"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"

	"github.com/ingressdomain/admission/internal/live/metrics"
)

const (
	// schedulePeriod is how late the sweeper can be for a hold that has run out, or for
	// a change of policies.
	schedulePeriod = 5 * time.Second
	// settleDelay lets the claim that a request wrote arrive after its object, so that
	// the name is not backfilled in vain.
	settleDelay = 2 * time.Second
	// writesPerSecond paces the backfill of a large cluster. It is also the size of a
	// batch, whose names share their consistent reads.
	writesPerSecond = 100
	// reverifyPeriod is how often the verifier is asked again about an unverified name.
	reverifyPeriod = 5 * time.Minute
	// batchTimeout keeps a request that hangs from stopping the sweeper.
	batchTimeout = time.Minute
	// verifyTimeout leaves a batch the time for its writes.
	verifyTimeout = batchTimeout / 2
)

func newQueue() workqueue.TypedRateLimitingInterface[string] {
	return workqueue.NewTypedRateLimitingQueueWithConfig(workqueue.NewTypedItemExponentialFailureRateLimiter[string](time.Second, 30*time.Second),
		workqueue.TypedRateLimitingQueueConfig[string]{Name: "ingressdomain_claims"})
}

// notice is called for each name whose claim or users have changed.
func (k *Keeper) notice(name string) {
	if !k.canSweep() {
		k.cache.stopHold(name)
	} else if r := k.review(name); r.heir != "" || r.dropped || r.misnoted {
		k.queue.AddAfter(name, settleDelay)
	} else if r.unverified {
		k.queue.AddAfter(name, reverifyPeriod)
	}
}

// schedule queues what no event announces, until ctx ends.
func (k *Keeper) schedule(ctx context.Context) {
	wait.JitterUntilWithContext(ctx, func(context.Context) {
		metrics.Claims.WithLabelValues().Set(float64(k.cache.len()))
		k.shares.forgetIdle()
		if !k.canSweep() {
			metrics.Sweeps.WithLabelValues("skipped").Inc()
			return
		}
		k.queueDue()
		metrics.Sweeps.WithLabelValues("success").Inc()
	}, schedulePeriod, 0.2, true)
}

func (k *Keeper) queueDue() {
	// A policy or a label can bear on any name, so all are reviewed.
	if behind, revision := k.behind.Swap(false), k.ruleSource.Revision(); behind || revision != k.reviewed {
		k.reviewed = revision
		for _, name := range k.cache.names() {
			k.notice(name)
		}
		for _, name := range k.rules.Objects.Names() {
			if k.cache.get(name) == nil {
				k.notice(name)
			}
		}
	}
	for _, claim := range k.cache.due() {
		if k.queue.NumRequeues(claim.Host) == 0 {
			k.queue.Add(claim.Host)
		}
	}
}

// work sweeps the queued names until the queue shuts down.
func (k *Keeper) work(ctx context.Context) {
	pace := rate.NewLimiter(writesPerSecond, writesPerSecond)
	for {
		var batch []string
		for len(batch) == 0 || len(batch) < writesPerSecond && k.queue.Len() > 0 {
			name, shutDown := k.queue.Get()
			if shutDown || ctx.Err() != nil {
				return
			}
			batch = append(batch, name)
		}

		bounded, cancel := context.WithTimeout(ctx, batchTimeout)
		done := k.sweep(bounded, batch)
		cancel()
		for _, name := range batch {
			if done.failed[name] != nil {
				k.queue.AddRateLimited(name)
			} else {
				k.queue.Forget(name)
			}
			k.queue.Done(name)
		}
		if err := done.err(); err != nil && ctx.Err() == nil {
			metrics.Sweeps.WithLabelValues("error").Inc()
			klog.FromContext(ctx).Error(err, "IngressDomain could not sweep claims, and will retry")
		}
		_ = pace.WaitN(ctx, min(done.writes, writesPerSecond)) // It fails only once ctx has ended.
	}
}
