package controller

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/klog/v2"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/verdict"
	"github.com/ingressdomain/admission/internal/live/feed"
	"github.com/ingressdomain/admission/internal/live/install"
)

const (
	bookPrefix = "ingressdomain-evictions-"
	bookKey    = "notices.json"
	// bookLabel is on every book, and says whether it has frozen an object.
	bookLabel      = v1alpha1.GroupName + "/evictions"
	frozen, thawed = "frozen", "true"
)

// book is what the evictions of one namespace have told and saved. It is a ConfigMap in the home namespace,
// because a tenant may be able to write any status or report of its own.
type book struct {
	Notices []verdict.Notice `json:"notices,omitempty"`
	Copies  []savedCopy      `json:"copies,omitempty"`
	// version is empty if it is not stored.
	version string
}

type savedCopy struct {
	Name    string    `json:"name"`
	Expires time.Time `json:"expires"`
}

// readBook takes one that does not parse for empty, which starts every clock again.
func readBook(stored *corev1.ConfigMap) book {
	var b book
	if err := json.Unmarshal([]byte(stored.Data[bookKey]), &b); err != nil {
		klog.ErrorS(err, "IngressDomain cannot read the record of a namespace's evictions, and starts it again", "configMap", klog.KObj(stored))
		b = book{}
	}
	b.version = stored.ResourceVersion
	return b
}

// labelled reads the ConfigMaps of the home namespace that a selector picks.
type labelled struct {
	client   typedcorev1.ConfigMapInterface
	selector string
}

func (l labelled) List(ctx context.Context, options metav1.ListOptions) (*corev1.ConfigMapList, error) {
	options.LabelSelector = l.selector
	return l.client.List(ctx, options)
}

func (l labelled) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	options.LabelSelector = l.selector
	return l.client.Watch(ctx, options)
}

// books are a leader's. Each write is conditional, so one that has lost its lease changes nothing.
type books struct {
	client typedcorev1.ConfigMapInterface

	mu sync.Mutex
	// all is by namespace. It is nil until it is read, and again after a write has failed.
	all map[string]book
}

// load needs the lock.
func (b *books) load(ctx context.Context) error {
	if b.all != nil {
		return nil
	}
	all := map[string]book{}
	err := feed.Each(ctx, labelled{b.client, bookLabel}, func(stored *corev1.ConfigMap) {
		if namespace, ours := strings.CutPrefix(stored.Name, bookPrefix); ours {
			all[namespace] = readBook(stored)
		}
	})
	if err != nil {
		return fmt.Errorf("reading the records of evictions: %w", err)
	}
	b.all = all
	return nil
}

// current returns books whose lists must not be changed.
func (b *books) current(ctx context.Context) (map[string]book, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	err := b.load(ctx)
	return maps.Clone(b.all), err
}

// loaded is current, but returns none where that would make a read.
func (b *books) loaded() map[string]book {
	b.mu.Lock()
	defer b.mu.Unlock()
	return maps.Clone(b.all)
}

// edit stores what change makes of a namespace's book, unless that returns an error.
func (b *books) edit(ctx context.Context, namespace string, change func(*book) error) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	if err := b.load(ctx); err != nil {
		return err
	}
	old := b.all[namespace]
	next := book{slices.Clone(old.Notices), slices.Clone(old.Copies), old.version}
	if err := change(&next); err != nil || bytes.Equal(encode(next), encode(old)) {
		return err
	}
	stored, err := b.store(ctx, bookPrefix+namespace, next, len(old.Notices)+len(old.Copies) > 0 || old.version != "")
	switch {
	case err != nil:
		b.all = nil
		return fmt.Errorf("recording the evictions of %s: %w", namespace, err)
	case stored == nil:
		delete(b.all, namespace)
	default:
		next.version = stored.ResourceVersion
		b.all[namespace] = next
	}
	return nil
}

func (b *books) store(ctx context.Context, name string, next book, exists bool) (*corev1.ConfigMap, error) {
	stored := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: name, ResourceVersion: next.version, Labels: map[string]string{bookLabel: thawed}},
		Data:       map[string]string{bookKey: string(encode(next))},
	}
	if slices.ContainsFunc(next.Notices, func(n verdict.Notice) bool { return !n.FrozenUntil.IsZero() }) {
		stored.Labels[bookLabel] = frozen
	}
	switch {
	case len(next.Notices)+len(next.Copies) == 0:
		return nil, b.client.Delete(ctx, name, *metav1.NewRVDeletionPrecondition(next.version))
	case exists:
		return b.client.Update(ctx, stored, metav1.UpdateOptions{FieldManager: install.FieldManager})
	default:
		return b.client.Create(ctx, stored, metav1.CreateOptions{FieldManager: install.FieldManager})
	}
}

// Frozen knows the objects that kept changing while they were being evicted. Every process has one, so that a
// tenant cannot put its deadline off by a stream of writes.
type Frozen struct {
	*feed.Feed
	// books is replaced rather than edited.
	books atomic.Pointer[[]frozenBook]
}

type frozenBook struct {
	name    string
	notices []verdict.Notice
}

// NewFrozen returns a cache that has not started.
func NewFrozen(home typedcorev1.ConfigMapInterface) *Frozen {
	f := &Frozen{}
	f.books.Store(new([]frozenBook))
	without := func(gone frozenBook) []frozenBook {
		return slices.DeleteFunc(slices.Clone(*f.books.Load()), func(b frozenBook) bool { return b.name == gone.name })
	}
	f.Feed = feed.New(feed.ClusterScoped(labelled{home, bookLabel + "=" + frozen}), feed.Options[*corev1.ConfigMap, frozenBook]{
		Name: "records of evictions", Pace: feed.Relaxed,
		Digest: func(stored *corev1.ConfigMap) frozenBook {
			if stored.Labels[bookLabel] != frozen {
				return frozenBook{name: stored.Name}
			}
			return frozenBook{stored.Name, slices.DeleteFunc(readBook(stored).Notices, func(n verdict.Notice) bool { return n.FrozenUntil.IsZero() })}
		},
		Sink: feed.Sink[frozenBook]{
			Replace: func(all []frozenBook) { f.books.Store(&all) },
			Set:     func(b frozenBook) { f.books.Store(new(append(without(b), b))) },
			Delete:  func(b frozenBook) { f.books.Store(new(without(b))) },
		},
	})
	return f
}

// Notices returns those by which an object is frozen now.
func (f *Frozen) Notices(kind *kinds.Kind, name types.NamespacedName) (notices []verdict.Notice) {
	for _, b := range *f.books.Load() {
		for _, n := range b.notices {
			if n.Name == name.Name && n.Namespace == name.Namespace && n.Resource == kind.String() && time.Now().Before(n.FrozenUntil) {
				notices = append(notices, n)
			}
		}
	}
	return notices
}
