package claims

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/workqueue"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/inventory"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/verdict"
	"github.com/ingressdomain/admission/internal/live/feed"
	"github.com/ingressdomain/admission/internal/live/source"
)

// objectSource is a source.Objects.
type objectSource interface {
	Err() error
	Renew(context.Context) error
	CatchUp(context.Context, *kinds.Kind) error
	In(ctx context.Context, namespace string) ([]*kinds.Object, error)
}

// Keeper takes, backfills and releases claims.
type Keeper struct {
	rules      verdict.FirstCome
	ruleSource ruleSource
	cache      *Cache
	objects    objectSource
	store      store
	shares     *shares
	verifier   *Verifier // May be nil.

	// queue has the names that the sweeper must look at.
	queue workqueue.TypedRateLimitingInterface[string]
	// behind is set if changes went unreviewed, because some cache was not synced.
	behind atomic.Bool
	// reviewed is the revision of the rules at which all names were last reviewed.
	reviewed uint64
	// reviewing makes the last review of a name the one that saw its latest state.
	reviewing sync.Mutex
}

// Caches are those that a keeper reads. It runs none of them.
type Caches struct {
	Health     *source.Health
	Policies   *source.Policies
	Namespaces *source.Namespaces
	Objects    *source.Objects
	Claims     *Cache
}

// NewKeeper returns a keeper that has not started. verifier may be nil.
func NewKeeper(rules verdict.FirstCome, caches Caches, client dynamic.Interface, verifier *Verifier) *Keeper {
	k := &Keeper{
		rules: rules, ruleSource: clusterRules{caches.Health, caches.Policies, caches.Namespaces}, cache: caches.Claims, objects: caches.Objects,
		store: &apiStore{client.Resource(v1alpha1.HostClaims)}, verifier: verifier, queue: newQueue(),
	}
	k.follow(&caches.Objects.Changed)
	return k
}

// follow has the keeper told of each change of the claims and the objects.
func (k *Keeper) follow(objects *feed.Signal[inventory.Change]) {
	k.shares = &shares{claims: k.cache, byNamespace: map[string]*share{}}
	k.cache.hold = k.rules.Hold
	k.behind.Store(true)
	k.cache.listed.Subscribe(func(struct{}) { k.shares.sawAll() })
	k.cache.written.Subscribe(func(change Change) {
		k.notice(cmp.Or(change.New, change.Old).Host)
		if change.New != nil {
			k.shares.saw(change.New)
		}
	})
	objects.Subscribe(func(change inventory.Change) {
		for name := range change.Names {
			k.notice(name)
		}
		if grant := change.New; grant != nil && grant.Grant != nil && grant.Grant.HandsOver() {
			k.behind.Store(true) // It may have a wildcard.
		}
	})
}

// Run sweeps until ctx ends.
func (k *Keeper) Run(ctx context.Context) {
	var running sync.WaitGroup
	running.Go(func() { k.work(ctx) })
	k.schedule(ctx)
	k.queue.ShutDown()
	running.Wait()
}

// canSweep reports whether every cache is synced, and notes if not that there will be
// catching up to do.
func (k *Keeper) canSweep() bool {
	synced := cmp.Or(k.ruleSource.Ready(), k.cache.Err(), k.objects.Err()) == nil
	if !synced && !k.behind.Swap(true) {
		k.cache.forgetProvisional()
	}
	return synced
}
