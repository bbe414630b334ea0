package source

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	coordinationv1apply "k8s.io/client-go/applyconfigurations/coordination/v1"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/klog/v2"

	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/live/install"
)

const (
	editsLease = config.PublishedName + "-edits"
	// announcementLasts is how long a process admits edits on one announcement.
	announcementLasts = 5 * time.Second
	// editsEnd is when those have all been stored, or have failed. An API server gives up on a write after 34 seconds,
	// and the rest is for clocks that differ.
	editsEnd = announcementLasts + 40*time.Second
	// A read that fails only leads to catching up, so it gives up sooner.
	announceTimeout, editsTimeout = 3 * time.Second, time.Second
)

// Edits spares most refusals their catching up. Before a process admits an edit of a rule, it writes the time in a
// Lease that all share. So one read of that Lease shows that a cache lacks no edit, unless there has just been one.
// That read goes straight to etcd, whereas a consistent list waits for the watch cache, often for 100 ms.
//
// An announcement can fail, and the webhook does not see every edit. An answer can then be as stale as any admission can,
// by the lag of a watch. So it never lets a cache count as fresh.
type Edits struct {
	home   string
	leases coordinationv1.LeaseInterface
	hooks  *Hooks

	announcing singleflight.Group
	announced  sync.Map // From resources to times.
}

// NewEdits keeps its Lease in the home namespace. hooks may be nil.
func NewEdits(client coordinationv1.LeasesGetter, home string, hooks *Hooks) *Edits {
	return &Edits{home: home, leases: client.Leases(home), hooks: hooks}
}

func editsKey(resource schema.GroupResource) string { return resource.Group + "/" + resource.Resource }

// Announce comes before an edit of a resource is admitted.
func (e *Edits) Announce(ctx context.Context, resource schema.GroupResource) {
	if last, found := e.announced.Load(resource); found && time.Since(last.(time.Time)) < announcementLasts {
		return
	}
	_, _, _ = e.announcing.Do(resource.Resource, func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), announceTimeout)
		defer cancel()
		now := time.Now()
		lease := coordinationv1apply.Lease(editsLease, e.home).WithAnnotations(map[string]string{editsKey(resource): now.UTC().Format(time.RFC3339)})
		if _, err := e.leases.Apply(ctx, lease, metav1.ApplyOptions{FieldManager: install.FieldManager + "-" + resource.Resource, Force: true}); err != nil {
			klog.FromContext(ctx).Error(err, "IngressDomain could not announce an edit, so a refusal in the next moment may not know of it", "resource", resource)
		} else {
			e.announced.Store(resource, now)
		}
		return nil, nil
	})
}

// Announced is what one read of the Lease has found. The zero value knows nothing.
type Announced struct {
	// since is the time from which every edit has been announced.
	since time.Time
	times map[string]string
}

// Read makes a consistent read.
func (e *Edits) Read(ctx context.Context) Announced {
	ctx, cancel := context.WithTimeout(ctx, editsTimeout)
	defer cancel()
	since := time.Now().Add(-e.hooks.CurrentFor())
	lease, err := e.leases.Get(ctx, editsLease, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return Announced{since: since}
	} else if err != nil {
		return Announced{}
	}
	return Announced{since, lease.Annotations}
}

// Checked is a cache that knows how fresh it is.
type Checked interface {
	Cache
	HasUpTo(time.Time) bool
	CatchUp(context.Context) error
}

// CatchUp returns once the cache of a resource has the edits that were complete before the read.
func (a Announced) CatchUp(ctx context.Context, resource schema.GroupResource, cache Checked) error {
	last, known := a.since, !a.since.IsZero()
	if text, found := a.times[editsKey(resource)]; found {
		announced, err := time.Parse(time.RFC3339, text)
		if known = err == nil; announced.After(last) {
			last = announced
		}
	}
	if known && cache.Err() == nil && cache.HasUpTo(last.Add(editsEnd)) {
		return nil
	}
	return cache.CatchUp(ctx)
}
