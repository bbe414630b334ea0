package source

import (
	"context"
	"fmt"
	"time"

	"k8s.io/client-go/discovery"
	"k8s.io/klog/v2"

	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/live/feed"
)

const discoveryPeriod = 30 * time.Second

// discoverer locates a kind that may be built in, or served by an aggregated API server. Only
// discovery knows those, and it has no watch.
type discoverer struct {
	kind   *kinds.Kind
	client discovery.DiscoveryInterfaces
	began  time.Time
}

// watch asks often at first, because a server that is starting finds its kinds one by one.
func (d *discoverer) watch(ctx context.Context, found func(version string)) {
	var logged string
	for pause := 50 * time.Millisecond; ; pause = min(pause+pause/2, discoveryPeriod) {
		bounded, cancel := context.WithTimeout(ctx, time.Second+pause)
		version, err := ServedVersion(bounded, d.client, d.kind)
		cancel()
		if err == nil {
			found(version)
		} else if ctx.Err() == nil && err.Error() != logged {
			logged = err.Error()
			klog.FromContext(ctx).Info("IngressDomain is waiting to sync", "resource", d.kind, "cause", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

func (d *discoverer) Err() error {
	if time.Since(d.began) < feed.StartPeriod {
		return fmt.Errorf("%s are %w", d.kind, feed.ErrStarting)
	}
	return fmt.Errorf("%s are %w", d.kind, feed.ErrNotSynced)
}

func (d *discoverer) locate(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, discoveryPeriod)
	defer cancel()
	return ServedVersion(ctx, d.client, d.kind)
}
