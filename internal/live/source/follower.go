package source

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/live/feed"
)

// locator finds the version in which to read a kind, which is "" if it is not served.
type locator interface {
	// watch calls found, from one goroutine, with the version and again when it may have
	// changed, until ctx ends.
	watch(ctx context.Context, found func(version string))
	// Err is not nil before watch has first called found, and says why.
	Err() error
	// locate asks the API server now.
	locate(context.Context) (version string, err error)
}

// follower is a resource that can come, change its version, and go. While it is not served,
// it is empty and synced.
type follower struct {
	destination
	client  dynamic.Interface
	locator locator

	located atomic.Bool
	objects atomic.Pointer[following] // Nil while the kind is not served.
}

// following is the feed of one version of the resource.
type following struct {
	resource
	version string
	stop    func()
}

func (f *follower) Run(ctx context.Context) {
	f.locator.watch(ctx, func(version string) {
		f.follow(ctx, version)
		f.located.Store(true)
	})
	if current := f.objects.Load(); current != nil {
		current.stop()
	}
}

// follow switches to a version of the resource, or to none. The objects stay in the
// inventory until the new version's list replaces them.
func (f *follower) follow(ctx context.Context, version string) {
	if current := f.objects.Load(); current != nil {
		if current.version == version {
			return
		}
		current.stop()
	}
	if version == "" {
		f.into.replace(f.kind, nil)
		f.objects.Store(nil)
		return
	}
	var running sync.WaitGroup
	next := f.at(version)
	ctx, cancel := context.WithCancel(ctx)
	running.Go(func() { next.Run(ctx) })
	f.objects.Store(&following{next, version, func() {
		cancel()
		running.Wait()
	}})
}

func (f *follower) at(version string) resource {
	resource := f.kind.Resource().WithVersion(version)
	return newServed[*unstructured.UnstructuredList, *unstructured.Unstructured](f.destination, func(namespace string) feed.Client[*unstructured.UnstructuredList] {
		if !f.kind.Namespaced() {
			namespace = metav1.NamespaceNone
		}
		client := Lean{feed.Address{REST: f.rest, Resource: resource, Namespace: namespace}, Whole}
		if f.kind.HasCRD() && !f.kind.BeyondSpec() {
			client.Fields = Spec
		}
		return client.Or(f.client)
	})
}

// Err goes on taking a kind for absent while its locator is cut off. Whatever is stored under
// it from then on has been through admission, and so has its claims.
func (f *follower) Err() error {
	if !f.located.Load() {
		// With no error, the locator has called back just now.
		if err := f.locator.Err(); err != nil {
			return err
		}
	}
	if current := f.objects.Load(); current != nil {
		return current.Err()
	}
	return nil
}

func (f *follower) CatchUp(ctx context.Context) error {
	if current := f.objects.Load(); current != nil {
		return current.CatchUp(ctx)
	}
	return nil
}

func (f *follower) Renew(ctx context.Context) error {
	if current := f.objects.Load(); current != nil {
		return current.Renew(ctx)
	}
	return nil
}

func (f *follower) HasUpTo(then time.Time) bool {
	current := f.objects.Load()
	return current == nil || current.HasUpTo(then)
}

func (f *follower) Exists(ctx context.Context, name types.NamespacedName) (bool, error) {
	if current := f.objects.Load(); current != nil {
		return current.Exists(ctx, name)
	}
	return false, nil
}

// each does not take the cache's word that the kind is absent.
func (f *follower) each(ctx context.Context, namespace string, visit func(*kinds.Object)) error {
	if current := f.objects.Load(); current != nil {
		return current.each(ctx, namespace, visit)
	}
	version, err := f.locator.locate(ctx)
	if version == "" {
		return err
	}
	return f.at(version).each(ctx, namespace, visit)
}
