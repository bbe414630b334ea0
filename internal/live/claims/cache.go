package claims

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
	"k8s.io/utils/clock"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/verdict"
	"github.com/ingressdomain/admission/internal/live/feed"
	"github.com/ingressdomain/admission/internal/live/install"
	"github.com/ingressdomain/admission/internal/live/source"
)

// headStart is how long the claims let the objects load. It is less than a request waits for a
// starting cache, so that a kind which never loads fails no request that needs only the claims.
const headStart = 12 * time.Second

// Change is a claim as it was and as it is. One of the two may be nil.
type Change struct{ Old, New *Claim }

// watch is a feed.Feed.
type watch interface {
	Run(context.Context)
	Err() error
	CatchUp(context.Context) error
}

// Cache holds the claims of a cluster, and times how long each has been unused. It is
// safe for concurrent use.
type Cache struct {
	// Moved tells of each change since the first list, other than a renewal.
	Moved feed.Signal[Change]
	// written tells of every change, and listed of the end of each list.
	written feed.Signal[Change]
	listed  feed.Signal[struct{}]

	watch   watch
	objects source.Cache
	// served is set once a list has shown that the CRD of claims is installed.
	served atomic.Bool

	config *config.Configuration
	clock  clock.PassiveClock
	exists func(namespace string) bool
	// hold is FirstCome.Hold, and is set by the keeper.
	hold func(name string, namespaceGone bool) time.Duration

	mu       sync.RWMutex
	claims   map[string]*Claim
	claimed  map[string]int // Claims by namespace.
	siblings hosts.Siblings
	// idleSince has, for an unused claim, when this process first saw it unused since its last
	// renewal.
	idleSince map[string]time.Time
	// provisional has the namespaces of the claims that this process made for requests,
	// until it sees them in use. If it never does, the request stored nothing, and
	// there is no former use to hold the name for.
	provisional map[string]string
}

// NewCache returns a cache that has not started.
func NewCache(cfg *config.Configuration, client dynamic.Interface, namespaces *source.Namespaces, objects source.Cache) *Cache {
	c := newCache(cfg, namespaces.Exists)
	c.objects = objects
	c.watch = feed.New(feed.ClusterScoped(client.Resource(v1alpha1.HostClaims)), feed.Options[*unstructured.Unstructured, *Claim]{
		Name: v1alpha1.HostClaims.Resource,
		Digest: func(object *unstructured.Unstructured) *Claim {
			c.served.Store(true)
			return DigestClaim(object)
		},
		Sink:   feed.Sink[*Claim]{Replace: c.replace, Set: c.set, Delete: c.delete},
		Served: install.Served(client, v1alpha1.HostClaims),
	})
	return c
}

func newCache(cfg *config.Configuration, exists func(namespace string) bool) *Cache {
	return &Cache{
		config: cfg, clock: clock.RealClock{}, exists: exists,
		claims: map[string]*Claim{}, claimed: map[string]int{}, idleSince: map[string]time.Time{}, provisional: map[string]string{},
	}
}

// Run watches until ctx ends. It lets the objects load first, because loading the claims keeps an
// API server busy. A new name must wait for every stored object, but the claims that it needs can
// be read one by one.
func (c *Cache) Run(ctx context.Context) {
	loading, cancel := context.WithTimeout(ctx, headStart)
	_ = feed.Await(loading, c.objects.Err)
	cancel()
	c.watch.Run(ctx)
}

// Err returns nil while the cache can be relied on.
func (c *Cache) Err() error { return c.watch.Err() }

// CatchUp returns once the cache has the writes that were complete before the call.
func (c *Cache) CatchUp(ctx context.Context) error { return c.watch.CatchUp(ctx) }

// readable returns nil if the claims are cached, or can be read one by one meanwhile.
func (c *Cache) readable() error {
	if err := c.Err(); err != nil && (!errors.Is(err, feed.ErrNotSynced) || !c.served.Load()) {
		return err
	}
	return nil
}

func (c *Cache) set(claim *Claim)    { c.put(claim.Host, claim) }
func (c *Cache) delete(claim *Claim) { c.put(claim.Host, nil) }

// replace takes the lock once for each claim, so that a large list does not stall requests.
func (c *Cache) replace(all []*Claim) {
	c.served.Store(true)
	current := make(sets.Set[string], len(all))
	for _, claim := range all {
		c.set(claim)
		current.Insert(claim.Host)
	}
	for _, name := range c.names() {
		if !current.Has(name) {
			c.put(name, nil)
		}
	}
	c.mu.Lock()
	maps.DeleteFunc(c.provisional, func(name, _ string) bool { return !current.Has(name) })
	c.mu.Unlock()
	c.listed.Notify(struct{}{})
}

func (c *Cache) put(name string, claim *Claim) {
	c.mu.Lock()
	old := c.claims[name]
	if old != nil {
		c.claimed[old.Namespace]--
		if c.claimed[old.Namespace] == 0 {
			delete(c.claimed, old.Namespace)
		}
		delete(c.claims, name)
	}
	if claim != nil {
		c.claimed[claim.Namespace]++
		c.claims[name] = claim
	} else {
		delete(c.provisional, name)
	}
	if old == nil && claim != nil {
		c.siblings.Add(name)
	} else if old != nil && claim == nil {
		c.siblings.Remove(name)
	}
	changed := !claim.sameVersion(old)
	if !claim.sameTaking(old) {
		delete(c.idleSince, name)
	}
	c.mu.Unlock()
	if changed {
		c.written.Notify(Change{old, claim})
	}
	if changed && c.listed.Count() > 0 && !claim.renews(old) {
		c.Moved.Notify(Change{old, claim})
	}
}

// get returns nil if the name has no claim.
func (c *Cache) get(name string) *Claim {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.claims[name]
}

func (c *Cache) names() []string {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return slices.AppendSeq(make([]string, 0, len(c.claims)), maps.Keys(c.claims))
}

// All returns the claims, in no order.
func (c *Cache) All() []*Claim {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return slices.AppendSeq(make([]*Claim, 0, len(c.claims)), maps.Values(c.claims))
}

func (c *Cache) len() int {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return len(c.claims)
}

// holds reports whether a namespace has the claim of a name.
func (c *Cache) holds(namespace, name string) bool {
	claim := c.get(name)
	return claim != nil && claim.Namespace == namespace
}

// room returns what is left of a namespace's quota, once it also has the claims of some names.
func (c *Cache) room(namespace string, coming ...counts) int {
	c.mu.RLock()
	defer c.mu.RUnlock()
	unheld := sets.New[string]()
	for _, names := range coming {
		for name := range names {
			if claim := c.claims[name]; claim == nil || claim.Namespace != namespace {
				unheld.Insert(name)
			}
		}
	}
	return int(*c.config.Claims.MaxPerNamespace) - c.claimed[namespace] - unheld.Len()
}

// describe returns what a claim says, which may be fresher than the cached one, or nil.
func (c *Cache) describe(claim *Claim) *verdict.Claim {
	if claim == nil {
		return nil
	}
	described := claim.Described()
	described.NamespaceGone = !c.exists(claim.Namespace)
	if left, started := c.holdLeft(claim); started {
		described.FreesIn = max(left, time.Second)
	}
	return described
}

// Claim implements verdict.Claims.
func (c *Cache) Claim(name string) *verdict.Claim { return c.describe(c.get(name)) }

// ClaimsBelow implements verdict.Claims.
func (c *Cache) ClaimsBelow(domain string) []string {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.siblings.Below(domain)
}

// ClaimsOf implements verdict.Claims.
func (c *Cache) ClaimsOf(namespace string) int {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.claimed[namespace]
}
