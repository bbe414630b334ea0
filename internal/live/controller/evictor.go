package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/klog/v2"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/core/verdict"
	"github.com/ingressdomain/admission/internal/live/claims"
	"github.com/ingressdomain/admission/internal/live/feed"
	"github.com/ingressdomain/admission/internal/live/source"
)

const (
	// evictionsPerMinute is how many objects the evictions of one namespace may change.
	evictionsPerMinute = 10
	// A round judges a few objects on one reading of the cluster, which is never older than its timeout.
	roundObjects = 10
	roundTimeout = 30 * time.Second
	roundRest    = 2 * time.Second
	// doubtRest is how long an object is left alone after an error, or after the reads did not bear the caches out.
	doubtRest = 15 * time.Second
)

// evictor is the leader's part in evictions. Each pass has it review the notices, and it acts on those that are due.
// verdict.Notice has their states.
type evictor struct {
	*Controller
	books *books
	// surprises calls for a pass.
	surprises *atomic.Uint64

	// These are for the goroutine of run.
	paces   map[string]*rate.Limiter
	resting map[target]time.Time
}

// target is an object, and the namespace that evicts it.
type target struct {
	by   string
	kind *kinds.Kind
	key
}

func (c *Controller) newEvictor(surprises *atomic.Uint64) *evictor {
	return &evictor{c, &books{client: c.client.CoreV1().ConfigMaps(c.caches.Config.Home())}, surprises, map[string]*rate.Limiter{}, map[target]time.Time{}}
}

// run acts until ctx ends.
func (e *evictor) run(ctx context.Context) {
	defer countNotices(nil)
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, roundTimeout)
		defer cancel()
		books := e.books.loaded()
		if len(books) == 0 || e.caches.Health.Complete() != nil || e.caches.Adoption.Err() != nil {
			return
		}
		if err := errors.Join(e.round(ctx, e.due(books)), e.expireCopies(ctx, books)); err != nil {
			klog.FromContext(ctx).Error(err, "IngressDomain could not go on with an eviction, and will retry")
		}
	}, roundRest)
}

// due returns the notices of the next few objects. Namespaces take turns by the order of the map.
func (e *evictor) due(books map[string]book) map[target][]verdict.Notice {
	now, due := time.Now(), map[target][]verdict.Notice{}
	maps.DeleteFunc(e.resting, func(_ target, until time.Time) bool { return now.After(until) })
	maps.DeleteFunc(e.paces, func(_ string, pace *rate.Limiter) bool { return pace.Tokens() >= evictionsPerMinute })
	for namespace, b := range books {
		for _, n := range slices.SortedFunc(slices.Values(b.Notices), byUrgency) {
			t := target{namespace, e.kinds[n.Resource], key{Namespace: n.Namespace, Name: n.Name}}
			if _, rests := e.resting[t]; rests || !n.IsDue(now) || t.kind == nil || !e.enforces(t.kind) {
				continue
			}
			e.paces[namespace] = cmp.Or(e.paces[namespace], rate.NewLimiter(rate.Every(time.Minute/evictionsPerMinute), evictionsPerMinute))
			if due[t] != nil || len(due) < roundObjects && e.paces[namespace].Allow() {
				due[t] = append(due[t], n)
			}
		}
	}
	return due
}

func (e *evictor) round(ctx context.Context, due map[target][]verdict.Notice) error {
	if len(due) == 0 {
		return nil
	}
	defer e.surprises.Add(1)
	fresh, readErr := e.readFresh(ctx, slices.Concat(slices.Collect(maps.Values(due))...))
	errs := []error{readErr}
	for t, notices := range due {
		err := readErr
		if err == nil {
			err = (&removal{evictor: e, target: t, notices: notices}).carryOut(ctx, fresh)
		}
		if err != nil {
			e.resting[t] = time.Now().Add(doubtRest)
		}
		if err != nil && readErr == nil && !errors.Is(err, errNotReached) {
			errs = append(errs, fmt.Errorf("%s %s: %w", t.kind.Name(), t.key, err))
		}
	}
	return errors.Join(errs...)
}

// freshRules are what an eviction rests on, by consistent reads.
type freshRules struct {
	*verdict.Evaluator
	exemptions []*policy.Exemption
}

func (e *evictor) readFresh(ctx context.Context, notices []verdict.Notice) (*freshRules, error) {
	state, fresh, due := verdict.NewSnapshot(), &freshRules{}, sets.New[string]()
	for _, n := range notices {
		due.Insert(slices.Collect(hosts.Covering(n.Host))...)
	}
	var index *policy.Index
	var reads errgroup.Group
	reads.Go(func() (err error) {
		index, err = e.caches.Policies.Live(ctx)
		return err
	})
	reads.Go(func() (err error) {
		fresh.exemptions, err = source.LiveExemptions(ctx, e.dynamic)
		return err
	})
	reads.Go(func() error {
		return feed.Each(ctx, e.client.CoreV1().Namespaces(), func(namespace *corev1.Namespace) { state.AddNamespace(namespace.Name, namespace.Labels) })
	})
	reads.Go(func() error {
		return e.caches.Objects.Each(ctx, kinds.Grant(), func(grant *kinds.Object) {
			if slices.ContainsFunc(grant.Uses, func(use hosts.Use) bool { return due.Has(use.Value) }) {
				state.SetObject(grant)
			}
		})
	})
	reads.Go(func() error {
		for host := range due {
			if hosts.KindOf(host) != hosts.Name {
				continue
			}
			claim, err := e.dynamic.Resource(v1alpha1.HostClaims).Get(ctx, host, metav1.GetOptions{})
			if err == nil {
				state.LoadClaim(host, claims.DigestClaim(claim).Described())
			} else if !apierrors.IsNotFound(err) {
				return err
			}
		}
		return nil
	})
	if err := reads.Wait(); err != nil {
		return nil, fmt.Errorf("reading what evictions rest on: %w", err)
	}
	fresh.Evaluator = verdict.New(e.caches.Config, index, state.State())
	return fresh, nil
}

// resourceOf returns the client of a kind in a namespace.
func (e *evictor) resourceOf(kind *kinds.Kind, namespace string) (dynamic.ResourceInterface, error) {
	resource, served := e.caches.Objects.ResourceOf(kind)
	if !served {
		return nil, fmt.Errorf("%s are not served", kind)
	}
	return e.dynamic.Resource(resource).Namespace(namespace), nil
}

// read returns nil if there is no such object. It makes a list, which needs no further right.
func (e *evictor) read(ctx context.Context, kind *kinds.Kind, name key) (*unstructured.Unstructured, error) {
	client, err := e.resourceOf(kind, name.Namespace)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	list, err := client.List(ctx, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, name.Name).String()})
	if err != nil || len(list.Items) == 0 {
		return nil, err
	}
	return &list.Items[0], nil
}
