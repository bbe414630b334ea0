package source

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/klog/v2"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/live/feed"
	"github.com/ingressdomain/admission/internal/live/install"
)

// Exemptions is a cache of the DomainExemptions.
type Exemptions struct {
	*feed.Feed
	// all is sorted by name, and is replaced rather than edited. It drops what has expired.
	all atomic.Pointer[[]*policy.Exemption]
	// Changed tells of each write. An expiry is none.
	Changed feed.Signal[struct{}]
}

// NewExemptions returns a cache that has not started.
func NewExemptions(client dynamic.Interface) *Exemptions {
	c := &Exemptions{}
	c.all.Store(new([]*policy.Exemption))
	c.Feed = feed.New(feed.ClusterScoped(client.Resource(v1alpha1.DomainExemptions)), feed.Options[*unstructured.Unstructured, *policy.Exemption]{
		Name:   v1alpha1.DomainExemptions.Resource,
		Pace:   feed.Steady,
		Digest: digestExemption,
		Served: install.Served(client, v1alpha1.DomainExemptions),
		Sink: feed.Sink[*policy.Exemption]{
			Replace: c.replace,
			Set:     func(e *policy.Exemption) { c.replace(append(c.without(e.Name), e)) },
			Delete:  func(e *policy.Exemption) { c.replace(c.without(e.Name)) },
		},
	})
	return c
}

// digestExemption makes of an invalid exemption one that expired long ago.
func digestExemption(object *unstructured.Unstructured) *policy.Exemption {
	var decoded v1alpha1.DomainExemption
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &decoded)
	compiled, errs := policy.CompileExemption(&decoded)
	if err = cmp.Or(err, error(errs.ToAggregate())); err != nil {
		klog.ErrorS(err, "A malformed DomainExemption exempts nobody", "name", object.GetName())
		return &policy.Exemption{Name: object.GetName()}
	}
	return compiled
}

func (c *Exemptions) without(name string) []*policy.Exemption {
	return slices.DeleteFunc(slices.Clone(*c.all.Load()), func(e *policy.Exemption) bool { return e.Name == name })
}

func (c *Exemptions) replace(all []*policy.Exemption) {
	all = unexpired(all)
	slices.SortFunc(all, func(a, b *policy.Exemption) int { return cmp.Compare(a.Name, b.Name) })
	c.all.Store(&all)
	c.Changed.Notify(struct{}{})
}

func unexpired(all []*policy.Exemption) (kept []*policy.Exemption) {
	for _, e := range all {
		if e.InForce(time.Now()) {
			kept = append(kept, e)
		}
	}
	return kept
}

// InForce returns the exemptions that have not expired, sorted. While the cache is not
// known to be fresh, there are none.
func (c *Exemptions) InForce() []*policy.Exemption {
	if all := *c.all.Load(); len(all) > 0 && c.Err() == nil {
		return unexpired(all)
	}
	return nil
}

// LiveExemptions returns those in force, by a consistent read.
func LiveExemptions(ctx context.Context, client dynamic.Interface) (all []*policy.Exemption, err error) {
	err = feed.Each(ctx, client.Resource(v1alpha1.DomainExemptions), func(object *unstructured.Unstructured) { all = append(all, digestExemption(object)) })
	return unexpired(all), err
}

// Confirm returns nil once the cache has the writes that were complete before the call,
// through whichever server. It does not wait for a feed that has failed. It goes by what was announced only
// while the cache has none in force, since an admission could rest on one.
func (c *Exemptions) Confirm(ctx context.Context, announced func() Announced) error {
	err := c.Err()
	if errors.Is(err, feed.ErrStarting) {
		err = feed.Await(ctx, c.Err)
	}
	if err != nil {
		return err
	} else if len(c.InForce()) > 0 {
		return c.CatchUp(ctx)
	}
	return announced().CatchUp(ctx, v1alpha1.DomainExemptions.GroupResource(), c)
}
