package source

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/live/feed"
)

// destination is where the objects of a kind go.
type destination struct {
	kind   *kinds.Kind
	reader kinds.Reader
	into   *Objects
	// enforced is set if the objects hold names, so that admissions rest on their feed.
	enforced bool
	// rest is nil with a fake client.
	rest rest.Interface
}

// served is a resource at a known address, whose lists are L and whose objects are O.
type served[L runtime.Object, O feed.Object] struct {
	*feed.Feed
	destination
	client func(namespace string) feed.Client[L]
}

func newServed[L runtime.Object, O feed.Object](to destination, client func(namespace string) feed.Client[L]) *served[L, O] {
	pace := feed.Relaxed
	if to.enforced {
		pace = feed.Steady
	}
	return &served[L, O]{destination: to, client: client, Feed: feed.New(client, feed.Options[O, *kinds.Object]{
		Name:   to.kind.String(),
		Pace:   pace,
		Digest: func(object O) *kinds.Object { return to.reader.Digest(to.kind, object) },
		Sink: feed.Sink[*kinds.Object]{
			Replace: func(all []*kinds.Object) { to.into.replace(to.kind, all) },
			Listed:  to.into.set,
			Set:     func(object *kinds.Object) { to.into.set(object) },
			Delete:  to.into.delete,
		},
	})}
}

func (s *served[L, O]) each(ctx context.Context, namespace string, visit func(*kinds.Object)) error {
	return feed.Each(ctx, s.client(namespace), func(object O) { visit(s.reader.Digest(s.kind, object)) })
}

// newTyped uses a typed client, which speaks protobuf.
func newTyped(to destination, client kubernetes.Interface) resource {
	if to.kind == kinds.Ingress() {
		return newProtobuf[*networkingv1.Ingress](to, func(namespace string) feed.Client[*networkingv1.IngressList] {
			return client.NetworkingV1().Ingresses(namespace)
		})
	}
	return newProtobuf[*corev1.Service](to, func(namespace string) feed.Client[*corev1.ServiceList] { return client.CoreV1().Services(namespace) })
}

func newProtobuf[O feed.Object, L runtime.Object](to destination, client func(namespace string) feed.Client[L]) resource {
	return newServed[L, O](to, func(namespace string) feed.Client[L] {
		at := feed.Address{REST: to.rest, Resource: to.kind.Resource().WithVersion(to.kind.Versions()[0]), Namespace: namespace}
		return feed.Bounded(client(namespace), at, runtime.ContentTypeProtobuf, func(body []byte) (L, error) {
			decoded, err := runtime.Decode(scheme.Codecs.UniversalDeserializer(), body)
			page, isPage := decoded.(L)
			if err == nil && !isPage {
				err = fmt.Errorf("a list gave a %T", decoded)
			}
			return page, err
		})
	})
}
