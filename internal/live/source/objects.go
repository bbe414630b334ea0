package source

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"

	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/core/inventory"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/live/feed"
)

// resource is the stored objects of one kind.
type resource interface {
	Run(context.Context)
	Checked
	Renew(context.Context) error
	Exists(context.Context, types.NamespacedName) (bool, error)
	// each visits those of a namespace, by a consistent read.
	each(ctx context.Context, namespace string, visit func(*kinds.Object)) error
}

type watched struct {
	resource
	kind     *kinds.Kind
	enforced bool
}

// Objects feeds an inventory. Each kind has a feed of its own, so one that fails does
// not stop the others.
type Objects struct {
	Inventory *inventory.Inventory
	// Changed tells of each change of the inventory, and GrantsChanged of those of DomainGrants.
	Changed       feed.Signal[inventory.Change]
	GrantsChanged feed.Signal[struct{}]

	config        *config.Configuration
	all, enforced Group
	// turns are those of all definitions.
	turns *semaphore.Weighted
}

// NewObjects returns a cache that has not started.
func NewObjects(cfg *config.Configuration, client kubernetes.Interface, dynamicClient dynamic.Interface) *Objects {
	o := &Objects{Inventory: inventory.New(), config: cfg, turns: semaphore.NewWeighted(turnsAtOnce)}
	reader := kinds.NewReader(cfg.Annotations.Hosts, cfg.Annotations.RawConfig)
	for _, kind := range cfg.JudgedKinds() {
		next := watched{kind: kind, enforced: cfg.EnforcementOf(kind) == config.KindDeny && kind.HoldsNames()}
		switch to := (destination{kind, reader, o, next.enforced, client.Discovery().RESTClient()}); {
		case kind.Typed():
			next.resource = newTyped(to, client)
		case kind.HasCRD():
			next.resource = &follower{destination: to, client: dynamicClient, locator: newDefinition(kind, dynamicClient, o.turns)}
		default:
			next.resource = &follower{destination: to, client: dynamicClient, locator: &discoverer{kind, client.Discovery(), time.Now()}}
		}
		o.all = append(o.all, next)
	}
	o.enforced = o.Among(func(*kinds.Kind) bool { return true })
	return o
}

// set returns what is kept of the object.
func (o *Objects) set(object *kinds.Object) *kinds.Object {
	kept, change := o.Inventory.SetWithin(object, o.config.BudgetOf(object.Namespace))
	o.tell(object.Kind, change)
	return kept
}

func (o *Objects) delete(object *kinds.Object) { o.tell(object.Kind, o.Inventory.Delete(object)) }

// replace swaps the objects of a kind one by one, so that a large list does not stall requests.
func (o *Objects) replace(kind *kinds.Kind, all []*kinds.Object) {
	for _, object := range all {
		o.set(object)
	}
	for _, object := range o.Inventory.Missing(kind, all) {
		o.delete(object)
	}
}

func (o *Objects) tell(kind *kinds.Kind, change inventory.Change) {
	if change == (inventory.Change{}) {
		return
	}
	if kind == kinds.Grant() {
		o.GrantsChanged.Notify(struct{}{})
	}
	o.Changed.Notify(change)
}

// Run watches until ctx ends.
func (o *Objects) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, r := range o.all {
		running.Go(func() { r.Run(ctx) })
	}
	running.Wait()
}

// Err returns nil if every kind that can hold a name is synced.
func (o *Objects) Err() error { return o.enforced.Err() }

// Enforced returns those kinds, as one cache.
func (o *Objects) Enforced() Group { return o.enforced }

// Renew comes before an admission rests on those kinds.
func (o *Objects) Renew(ctx context.Context) error { return o.enforced.Renew(ctx) }

// IsServed reports whether the cluster is known to serve a kind.
func (o *Objects) IsServed(kind *kinds.Kind) bool {
	f, mayBeAbsent := o.of(kind).(*follower)
	return !mayBeAbsent || f.objects.Load() != nil
}

// Synced yields each kind, and whether it is synced.
func (o *Objects) Synced() iter.Seq2[*kinds.Kind, bool] {
	return func(yield func(*kinds.Kind, bool) bool) {
		for _, r := range o.all {
			if !yield(r.kind, r.Err() == nil) {
				return
			}
		}
	}
}

// CatchUp returns once the inventory has the writes of a kind that were complete before the call.
func (o *Objects) CatchUp(ctx context.Context, kind *kinds.Kind) error {
	return o.of(kind).CatchUp(ctx)
}

// Among returns those of the enforced kinds that a test accepts, as one cache.
func (o *Objects) Among(wanted func(*kinds.Kind) bool) Group {
	return slices.DeleteFunc(slices.Clone(o.all), func(r watched) bool { return !r.enforced || !wanted(r.kind) })
}

// Group is the objects of some kinds.
type Group []watched

// Err returns nil if all are synced.
func (g Group) Err() error {
	for _, r := range g {
		if err := r.Err(); err != nil {
			return err
		}
	}
	return nil
}

// HasUpTo is that of each kind.
func (g Group) HasUpTo(then time.Time) bool {
	return !slices.ContainsFunc(g, func(r watched) bool { return !r.HasUpTo(then) })
}

// CatchUp is that of each kind, once all are synced.
func (g Group) CatchUp(ctx context.Context) error { return g.together(ctx, resource.CatchUp) }

// Renew is that of each kind, once all are synced.
func (g Group) Renew(ctx context.Context) error {
	if g.HasUpTo(feed.Recently()) && g.Err() == nil {
		return nil
	}
	return g.together(ctx, resource.Renew)
}

func (g Group) together(ctx context.Context, read func(resource, context.Context) error) error {
	if err := feed.Await(ctx, g.Err); err != nil {
		return err
	}
	var reads errgroup.Group
	for _, r := range g {
		reads.Go(func() error { return read(r.resource, ctx) })
	}
	return reads.Wait()
}

// Exists makes a consistent read of one object.
func (o *Objects) Exists(ctx context.Context, kind *kinds.Kind, name types.NamespacedName) (bool, error) {
	return o.of(kind).Exists(ctx, name)
}

func (o *Objects) of(kind *kinds.Kind) resource {
	return o.all[slices.IndexFunc(o.all, func(r watched) bool { return r.kind == kind })].resource
}

// Each visits all objects of a kind, by a consistent read.
func (o *Objects) Each(ctx context.Context, kind *kinds.Kind, visit func(*kinds.Object)) error {
	return o.of(kind).each(ctx, metav1.NamespaceAll, visit)
}

// ResourceOf returns where a kind is read, if it is served.
func (o *Objects) ResourceOf(kind *kinds.Kind) (resource schema.GroupVersionResource, served bool) {
	f, mayBeAbsent := o.of(kind).(*follower)
	if !mayBeAbsent {
		return kind.Resource().WithVersion(kind.Versions()[0]), true
	} else if current := f.objects.Load(); current != nil {
		return kind.Resource().WithVersion(current.version), true
	}
	return resource, false
}

// ErrPastBudget says that a namespace has more than a server will keep.
var ErrPastBudget = errors.New("its objects are past namespaceBudget")

// In returns the objects of a namespace that have uses, by consistent reads.
func (o *Objects) In(ctx context.Context, namespace string) ([]*kinds.Object, error) {
	var all []*kinds.Object
	room := inventory.Room(o.config.BudgetOf(namespace))
	for _, r := range o.all {
		if err := r.eachUnlessBroken(ctx, namespace, func(object *kinds.Object) {
			if room -= object.Weight; room >= 0 && object.Weight > 0 {
				all = append(all, object)
			}
		}); err != nil {
			return nil, fmt.Errorf("listing the %s of %s: %w", r.kind, namespace, err)
		} else if room < 0 {
			return nil, fmt.Errorf("%s: %w", namespace, ErrPastBudget)
		}
	}
	return all, nil
}

// brokenTimeout is the one chance that a kind in Warn gets while its feed is down.
const brokenTimeout = time.Second

// eachUnlessBroken skips a kind in Warn that can be neither watched nor read, which would
// otherwise keep every unused name from ever being freed.
func (r watched) eachUnlessBroken(ctx context.Context, namespace string, visit func(*kinds.Object)) error {
	if r.enforced {
		return r.each(ctx, namespace, visit)
	}
	down := r.Err() != nil
	if down {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, brokenTimeout)
		defer cancel()
	}
	if err := r.each(ctx, namespace, visit); err != nil {
		if !down && !apierrors.IsForbidden(err) {
			return err
		}
		klog.FromContext(ctx).V(2).Info("IngressDomain cannot see a kind in Warn, so its objects keep no claim alive", "resource", r.kind, "namespace", namespace, "cause", err)
	}
	return nil
}
