package feed

import (
	"context"
	"strconv"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
)

// readTimeout bounds a read of one object.
const readTimeout = 5 * time.Second

// version is a resourceVersion. Those of one resource are ordered.
type version uint64

func versionOf(object interface{ GetResourceVersion() string }) version {
	v, _ := strconv.ParseUint(object.GetResourceVersion(), 10, 64) // Only a fake has none.
	return version(v)
}

func (v version) String() string { return strconv.FormatUint(uint64(v), 10) }

// api makes the requests of a feed.
type api struct {
	list  func(ctx context.Context, namespace string, options metav1.ListOptions) (runtime.Object, error)
	watch func(ctx context.Context, from version, duration time.Duration) (watch.Interface, error)
	// selector picks the objects that the feed follows.
	selector string
}

func newAPI[L runtime.Object](clients func(namespace string) Client[L], only string) api {
	var a api
	if only != "" {
		a.selector = named(only)
	}
	a.list = func(ctx context.Context, namespace string, options metav1.ListOptions) (runtime.Object, error) {
		return clients(namespace).List(ctx, options)
	}
	a.watch = func(ctx context.Context, from version, duration time.Duration) (watch.Interface, error) {
		return clients(metav1.NamespaceAll).Watch(ctx, metav1.ListOptions{
			FieldSelector: a.selector, ResourceVersion: from.String(), AllowWatchBookmarks: true, TimeoutSeconds: new(int64(duration.Seconds())),
		})
	}
	return a
}

func named(name string) string {
	return fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()
}

// sighting is one object as of one version of its resource.
type sighting struct {
	at version
	// object is the object's own version, if it exists.
	object version
	exists bool
}

// sight reads one object by a list, which also tells the version of the resource. With
// no version given, the read is consistent, and an API server answers it from its watch
// cache. It sends a read of one object at an exact version to etcd.
func (a api) sight(ctx context.Context, name types.NamespacedName, exactly version) (sighting, error) {
	options := metav1.ListOptions{FieldSelector: named(name.Name)}
	if exactly != 0 {
		options.ResourceVersion, options.ResourceVersionMatch = exactly.String(), metav1.ResourceVersionMatchExact
	}
	list, err := a.read(ctx, name.Namespace, options)
	if err != nil {
		return sighting{}, err
	}
	seen := sighting{at: versionOf(list.(metav1.ListInterface))}
	err = meta.EachListItem(list, func(item runtime.Object) error {
		if object := item.(Object); object.GetName() == name.Name {
			seen.object, seen.exists = versionOf(object), true
		}
		return nil
	})
	return seen, err
}

// read is a list that is expected to be small.
func (a api) read(ctx context.Context, namespace string, options metav1.ListOptions) (runtime.Object, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	return a.list(ctx, namespace, options)
}

// knockAfter pauses and then knocks, once a second.
func (a api) knockAfter(ctx context.Context, pause time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(pause):
		a.knock(ctx, time.Second)
	}
}

// knock returns as soon as a small request gets an answer or an error. It keeps sending more,
// because one that was lost while the link was down stays lost, and one that was told to retry
// sleeps for as long as the server said.
func (a api) knock(ctx context.Context, period time.Duration) {
	var requests sync.WaitGroup
	defer requests.Wait()
	ctx, answered := context.WithCancel(ctx)
	defer answered()
	for again := time.Tick(period); ; {
		requests.Go(func() {
			bounded, cancel := context.WithTimeout(ctx, readTimeout)
			defer cancel()
			_, _ = a.list(bounded, metav1.NamespaceAll, metav1.ListOptions{FieldSelector: a.selector, Limit: 1})
			if bounded.Err() == nil {
				answered()
			}
		})
		select {
		case <-ctx.Done():
			return
		case <-again:
		}
	}
}
