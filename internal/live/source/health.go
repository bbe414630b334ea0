package source

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/ingressdomain/admission/internal/live/feed"
	"github.com/ingressdomain/admission/internal/live/install"
)

// Cache is anything that a feed keeps up to date.
type Cache interface {
	// Err returns nil while the cache can be relied on, and otherwise the reason.
	Err() error
}

// Health says whether the caches of a process can be relied on, taken together.
type Health struct {
	Installer            *install.Installer
	Policies, Namespaces Cache
	// Objects and Claims are needed only for first-come names.
	Objects, Claims Cache
	// Setup is needed only to refuse what may be harmless.
	Setup Cache
	Hooks *Hooks

	// wentBack is set while any feed knows of a restore that the API server does not.
	wentBack atomic.Bool
}

// Ready returns nil if the caches are synced on which every verdict rests.
func (h *Health) Ready() error {
	if err := h.Policies.Err(); err != nil {
		return cmp.Or(h.Installer.Err(), err)
	}
	if h.wentBack.Load() {
		return feed.ErrWentBack
	}
	return h.Namespaces.Err()
}

// Complete returns nil if all are synced on which any verdict rests.
func (h *Health) Complete() error {
	return cmp.Or(h.Ready(), h.Objects.Err(), h.Claims.Err(), h.Setup.Err())
}

// Run distrusts every cache while one has seen etcd go back, until ctx ends. Only a resource that
// lost a write can show that, once etcd has caught up with its old revision.
func (h *Health) Run(ctx context.Context) {
	wait.UntilWithContext(ctx, func(context.Context) {
		h.wentBack.Store(errors.Is(errors.Join(h.Policies.Err(), h.Namespaces.Err(), h.Objects.Err(), h.Claims.Err()), feed.ErrWentBack))
	}, time.Second)
}
