package controller

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ingressdomain/admission/internal/live/feed"
	"github.com/ingressdomain/admission/internal/live/source"
)

// watching follows a resource by a feed of its own. With only, it follows the objects of that name.
func watching[S any](c *Controller, resource schema.GroupVersionResource, only string, digest func(*unstructured.Unstructured) (sum, S)) func(context.Context, feed.Sink[*subject[S]]) {
	return func(ctx context.Context, sink feed.Sink[*subject[S]]) {
		in := func(namespace string) feed.Client[*unstructured.UnstructuredList] {
			at := feed.Address{REST: c.client.Discovery().RESTClient(), Resource: resource, Namespace: namespace}
			return source.Lean{Address: at, Fields: source.SpecAndStatus}.Or(c.dynamic)
		}
		feed.New(in, feed.Options[*unstructured.Unstructured, *subject[S]]{
			Name: resource.Resource, Only: only, Pace: feed.Relaxed, Sink: sink,
			Digest: func(object *unstructured.Unstructured) *subject[S] {
				s := &subject[S]{key: key{Namespace: object.GetNamespace(), Name: object.GetName()}, version: source.VersionOf(object)}
				s.sum, s.spec = digest(object)
				return s
			},
		}).Run(ctx)
	}
}

// mirroring follows the plugin's own cache of policies. So no status is written of a generation
// that the evaluator lacks.
func mirroring(policies *source.Policies) func(context.Context, feed.Sink[*subject[*source.StoredPolicy]]) {
	type entry = subject[*source.StoredPolicy]
	entryOf := func(p *source.StoredPolicy) *entry {
		return &entry{key{Name: p.Name}, p.Version, sum{own: p.StatusSum}, p}
	}
	return func(ctx context.Context, sink feed.Sink[*entry]) {
		var inOrder sync.Mutex // It holds the writes back until the sink has the list.
		inOrder.Lock()
		cancel := policies.Written.Subscribe(func(name string) {
			inOrder.Lock()
			defer inOrder.Unlock()
			if p := policies.Get(name); p != nil {
				sink.Set(entryOf(p))
			} else {
				sink.Delete(&entry{key: key{Name: name}})
			}
		})
		defer cancel()
		var all []*entry
		for _, p := range policies.All() {
			all = append(all, entryOf(p))
		}
		sink.Replace(all)
		inOrder.Unlock()
		<-ctx.Done()
	}
}
