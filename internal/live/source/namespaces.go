package source

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/live/feed"
)

// readTimeout turns an etcd that hangs into a 503 while the client still listens.
const readTimeout = 10 * time.Second

// Namespaces is a cache of their labels.
type Namespaces struct {
	*feed.Feed
	// Changed tells whenever an answer of Labels or Active may have changed.
	Changed feed.Signal[struct{}]
	client  typedcorev1.NamespaceInterface

	mu     sync.RWMutex
	byName map[string]namespaceEntry
}

type namespaceEntry struct {
	policy.Namespace
	terminating bool
}

// NewNamespaces returns a cache that has not started.
func NewNamespaces(client kubernetes.Interface) *Namespaces {
	c := &Namespaces{client: client.CoreV1().Namespaces()}
	c.Feed = feed.New(feed.ClusterScoped(c.client), feed.Options[*corev1.Namespace, namespaceEntry]{
		Name: "namespaces",
		Digest: func(namespace *corev1.Namespace) namespaceEntry {
			return namespaceEntry{policy.Namespace{Name: namespace.Name, Labels: namespace.Labels}, namespace.DeletionTimestamp != nil}
		},
		Sink: feed.Sink[namespaceEntry]{Replace: c.replace, Set: c.set, Delete: c.delete},
	})
	return c
}

// Labels returns those of a namespace, which must not be changed, and whether it exists.
func (c *Namespaces) Labels(name string) (labels.Set, bool) {
	found, exists := c.get(name)
	return found.Labels, exists
}

// Exists reports whether the cache has a namespace.
func (c *Namespaces) Exists(name string) bool {
	_, exists := c.get(name)
	return exists
}

// Live makes a consistent read of a namespace. One that does not exist has no labels.
func (c *Namespaces) Live(ctx context.Context, name string) (policy.Namespace, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	namespace, err := c.client.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return policy.Namespace{Name: name}, nil
	} else if err != nil {
		return policy.Namespace{}, fmt.Errorf("reading namespace %s: %w", name, err)
	}
	return policy.Namespace{Name: name, Labels: namespace.Labels}, nil
}

// Confirm returns once the cache has what was stored of one namespace before the call.
func (c *Namespaces) Confirm(ctx context.Context, name string) error {
	live, err := c.Live(ctx, name)
	// Every namespace has a label with its name.
	if cached, _ := c.Labels(name); err != nil || maps.Equal(cached, live.Labels) {
		return err
	}
	return c.CatchUp(ctx)
}

func (c *Namespaces) get(name string) (namespaceEntry, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	found, exists := c.byName[name]
	return found, exists
}

// Active returns the namespaces that are not being deleted, in no order.
func (c *Namespaces) Active() []policy.Namespace {
	c.mu.RLock()
	defer c.mu.RUnlock()
	active := make([]policy.Namespace, 0, len(c.byName))
	for _, found := range c.byName {
		if !found.terminating {
			active = append(active, found.Namespace)
		}
	}
	return active
}

func (c *Namespaces) replace(all []namespaceEntry) {
	next := make(map[string]namespaceEntry, len(all))
	for _, namespace := range all {
		next[namespace.Name] = namespace
	}
	c.edit(func() { c.byName = next })
}

func (c *Namespaces) set(namespace namespaceEntry) {
	if old, exists := c.get(namespace.Name); !exists || old.terminating != namespace.terminating || !maps.Equal(old.Labels, namespace.Labels) {
		c.edit(func() { c.byName[namespace.Name] = namespace })
	}
}

func (c *Namespaces) delete(namespace namespaceEntry) {
	c.edit(func() { delete(c.byName, namespace.Name) })
}

func (c *Namespaces) edit(change func()) {
	c.mu.Lock()
	change()
	c.mu.Unlock()
	c.Changed.Notify(struct{}{})
}
