package plugin_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/initializer"
	"k8s.io/apiserver/pkg/authorization/authorizerfactory"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/ingressdomain/admission/plugin"
)

var errJudged = errors.New("judged")

// stub is a source that has err until a second after it starts, and a dispatcher
// that waits for it.
type stub struct {
	err     error
	forever bool
	ready   atomic.Bool
	running atomic.Int32
}

func (s *stub) Run(ctx context.Context) {
	s.running.Add(1)
	defer s.running.Add(-1)
	timer := time.AfterFunc(time.Second, func() { s.ready.Store(!s.forever) })
	defer timer.Stop()
	<-ctx.Done()
}

func (s *stub) Current() (struct{}, error) {
	if s.ready.Load() {
		return struct{}{}, nil
	}
	return struct{}{}, s.err
}

func (*stub) Matches(resource schema.GroupResource) bool { return resource.Resource != "secrets" }

func (*stub) Validate(ctx context.Context, _ admission.Attributes, _ admission.ObjectInterfaces, policy plugin.Provider[struct{}]) error {
	if _, err := policy.Wait(ctx); err != nil {
		return err
	}
	return errJudged
}

func (s *stub) plugin() *plugin.Plugin[struct{}] {
	return plugin.New(admission.NewHandler(admission.Create),
		func(plugin.Dependencies) (plugin.Source[struct{}], error) { return s, nil },
		func(plugin.Dependencies) (plugin.Dispatcher[struct{}], error) { return s, nil })
}

func initialize(p *plugin.Plugin[struct{}], drained <-chan struct{}) error {
	client := fake.NewSimpleClientset()
	initializer.New(client, dynamicfake.NewSimpleDynamicClient(runtime.NewScheme()), informers.NewSharedInformerFactory(client, 0),
		authorizerfactory.NewAlwaysAllowAuthorizer(), nil, nil, drained, meta.NewDefaultRESTMapper(nil)).Initialize(p)
	return p.ValidateInitialization()
}

func TestEveryMissingDependencyIsNamed(t *testing.T) {
	p := (&stub{}).plugin()
	p.SetExternalKubeClientSet(fake.NewSimpleClientset())
	const want = "missing informer factory, dynamic client, REST mapper, authorizer, drained notification"
	if err := p.ValidateInitialization(); err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
	err := p.Validate(t.Context(), create("pods", "a"), nil)
	if delay, _ := apierrors.SuggestsClientDelay(err); !apierrors.IsServiceUnavailable(err) || delay != 1 {
		t.Errorf("an uninitialized plugin answered %v, want 503 with Retry-After", err)
	}
}

func TestAFailedFactoryStartsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &stub{}
		p := plugin.New(admission.NewHandler(),
			func(plugin.Dependencies) (plugin.Source[struct{}], error) { return s, nil },
			func(plugin.Dependencies) (plugin.Dispatcher[struct{}], error) { return nil, errors.New("no luck") })
		err := initialize(p, t.Context().Done())
		synctest.Wait()
		if err == nil || !strings.Contains(err.Error(), "dispatcher: no luck") || s.running.Load() != 0 {
			t.Errorf("got %v with %d sources running", err, s.running.Load())
		}
	})
}

// synctest also fails the test if a goroutine outlives it.
func TestTheSourceRunsOnceUntilDrained(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, drained := &stub{}, make(chan struct{})
		p := s.plugin()
		if err := errors.Join(initialize(p, drained), p.ValidateInitialization()); err != nil {
			t.Fatal(err)
		}
		if synctest.Wait(); s.running.Load() != 1 {
			t.Errorf("%d sources are running, want 1", s.running.Load())
		}
		close(drained)
		if synctest.Wait(); s.running.Load() != 0 {
			t.Error("the source outlived the drained notification")
		}
	})
}

func TestWaiting(t *testing.T) {
	broken := errors.New("broken")
	for name, tc := range map[string]struct {
		source   *stub
		resource string
		deadline time.Duration
		want     error
		waited   time.Duration
	}{
		"a request waits for a syncing source":  {&stub{err: plugin.ErrNotSynced}, "pods", time.Minute, errJudged, time.Second},
		"the wait is bounded":                   {&stub{err: plugin.ErrNotSynced, forever: true}, "pods", time.Minute, plugin.ErrNotSynced, 3 * time.Second},
		"the wait ends with the request":        {&stub{err: plugin.ErrNotSynced, forever: true}, "pods", 2 * time.Second, plugin.ErrNotSynced, 2 * time.Second},
		"nothing waits for a broken source":     {&stub{err: broken}, "pods", time.Minute, broken, 0},
		"an unmatched resource passes at once":  {&stub{err: plugin.ErrNotSynced}, "secrets", time.Minute, nil, 0},
		"an excluded resource is never matched": {&stub{err: plugin.ErrNotSynced}, "bindings", time.Minute, nil, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), tc.deadline)
				defer cancel()
				p := tc.source.plugin()
				p.SetExcludedAdmissionResources([]schema.GroupResource{corev1.Resource("bindings")})
				if err := initialize(p, t.Context().Done()); err != nil {
					t.Fatal(err)
				}
				start := time.Now() // The clock is fake.
				err := p.Validate(ctx, create(tc.resource, "a"), nil)
				if waited := time.Since(start).Truncate(time.Second); !errors.Is(err, tc.want) || waited != tc.waited {
					t.Errorf("got %v after %s, want %v after %s", err, waited, tc.want, tc.waited)
				}
			})
		})
	}
}
