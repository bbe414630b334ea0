package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"
	aggregator "k8s.io/kube-aggregator/pkg/client/clientset_generated/clientset/typed/apiregistration/v1"

	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/live/feed"
	"github.com/ingressdomain/admission/internal/live/source"
)

// LoadTimeout is how long a replica stays unready for a cache that only some verdicts need.
const LoadTimeout = time.Minute

const (
	// minPause keeps two replicas that disagree from writing without rest.
	minPause   = 250 * time.Millisecond
	retryPause = time.Second
	// linger is how long a call can still come by hooks that have been replaced.
	linger = 5 * time.Second
	// faultPeriod is how long a fault must last to be reported, and again.
	faultPeriod = 10 * time.Second
)

// errNotYet is for what will pass by itself.
var errNotYet = errors.New("not yet")

// Bundler gives the CA bundle that the API server needs in order to call the webhook. trusted reports
// whether the API server has one.
type Bundler func(ctx context.Context, trusted func(bundle []byte) bool) ([]byte, error)

// Registrar fills the two webhook configurations that the chart installs empty. It never creates
// them, so deleting them switches the webhook off. Every replica has one, and their writes fail if
// another has come first.
//
// It writes the hooks only when every pod is of its own revision, and the API server has been seen to
// reach them. So no write waits for a pod that is starting, or reaches one that cannot judge it.
type Registrar struct {
	Client      kubernetes.Interface
	Dynamic     dynamic.Interface
	APIServices aggregator.APIServiceInterface
	Config      *config.Configuration
	Bundle      Bundler
	// Poll is the longest time between two calls of Bundle.
	Poll time.Duration

	// Revision names the image and the settings of this pod. Without it, the hooks are somebody
	// else's, and only their bundle is kept.
	Revision string
	// Direct is set if the hooks call the Service, and not by way of the APIService.
	Direct bool
	// Loaded returns nil once this replica can judge.
	Loaded func() error
	// State is kept up to date.
	State *source.Hooks

	// calledUntil is when direct calls can no longer be the API server's, in Unix nanoseconds.
	calledUntil atomic.Int64
	// seeing orders what the watch and the loop have seen.
	seeing   sync.Mutex
	watched  *registrationv1.ValidatingWebhookConfiguration
	previous bool

	// settled is the fingerprint of a state that needs nothing more.
	settled           string
	began, quietUntil time.Time
	// unrouted is when the APIService was last taken back, and routeFault why.
	unrouted   time.Time
	routeFault error
}

// Start works in the background until ctx ends. The channel is closed once there is a bundle, and the
// hooks that exist have it.
func (r *Registrar) Start(ctx context.Context) <-chan struct{} {
	started, changed := make(chan struct{}), make(chan struct{}, 1)
	if r.Revision != "" {
		go r.watch(ctx, changed)
	}
	r.began = time.Now()
	r.report(ctx, nil)
	go func() {
		start := sync.OnceFunc(func() { close(started) })
		for ctx.Err() == nil {
			pause, err := r.Poll, r.reconcile(ctx, start)
			if r.report(ctx, err); err != nil {
				pause = retryPause
			}
			time.Sleep(minPause)
			select {
			case <-ctx.Done():
			case <-changed:
			case <-time.After(pause):
			}
		}
	}()
	return started
}

// watch keeps the state, which must not wait for the loop's requests.
func (r *Registrar) watch(ctx context.Context, changed chan<- struct{}) {
	type configuration = *registrationv1.ValidatingWebhookConfiguration
	wake := func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	see := func(validating configuration) {
		r.see(func() { r.watched = validating })
		wake()
	}
	go wakeOn(ctx, r.Client.AdmissionregistrationV1().MutatingWebhookConfigurations(), "mutatingwebhookconfigurations", Name, wake)
	go wakeOn(ctx, r.APIServices, "apiservices", apiServiceName, wake)
	feed.New(feed.ClusterScoped(r.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations()), feed.Options[configuration, configuration]{
		Name: "validatingwebhookconfigurations", Only: Name, Pace: feed.Rare, Digest: func(c configuration) configuration { return c },
		Sink: feed.Sink[configuration]{Replace: func(all []configuration) { see(append(all, nil)[0]) }, Set: see, Delete: func(configuration) { see(nil) }},
	}).Run(ctx)
}

func wakeOn[L runtime.Object](ctx context.Context, client feed.Client[L], resource, name string, wake func()) {
	tell := func(struct{}) { wake() }
	feed.New(feed.ClusterScoped(client), feed.Options[feed.Object, struct{}]{
		Name: resource, Only: name, Pace: feed.Rare, Digest: func(feed.Object) struct{} { return struct{}{} },
		Sink: feed.Sink[struct{}]{Replace: func([]struct{}) { wake() }, Set: tell, Delete: tell},
	}).Run(ctx)
}

func (r *Registrar) see(change func()) {
	r.seeing.Lock()
	defer r.seeing.Unlock()
	change()
	s := stored{validating: r.watched}
	r.State.Set(r.previous || s.hasHooks(), s.revision() == r.Revision)
	if r.previous || s.hasHooks() && !s.isProxied() {
		r.calledUntil.Store(math.MaxInt64)
	} else if r.calledUntil.Load() == math.MaxInt64 {
		r.calledUntil.Store(time.Now().Add(linger).UnixNano())
	}
}

// CalledDirectly reports whether the hooks of an earlier revision still send their calls straight to the Service.
func (r *Registrar) CalledDirectly() bool { return time.Now().UnixNano() < r.calledUntil.Load() }

func (r *Registrar) reconcile(ctx context.Context, started func()) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	// These are read before the bundle, so that an older bundle can never replace a newer one.
	s, err := r.read(ctx)
	if err != nil {
		return err
	}
	bundle, err := r.Bundle(ctx, s.trusts)
	if err != nil {
		return err
	}
	if r.Revision == "" {
		if err = r.trust(ctx, s, bundle); err == nil {
			started()
		}
		return err
	}
	r.see(func() {
		if r.previous = s.previous; r.watched == nil && r.settled == "" {
			r.watched = s.validating
		}
	})
	if s.trusts(bundle) {
		started()
	}
	if r.settled == s.fingerprint(bundle) {
		return nil
	}
	if err = r.register(ctx, s, bundle); err == nil {
		r.settled = s.fingerprint(bundle)
	}
	return err
}

// register takes the steps that are still to be taken.
func (r *Registrar) register(ctx context.Context, s *stored, bundle []byte) error {
	if s.validating == nil {
		return nil // It is switched off, and the APIService goes with its owners.
	}
	alone, err := r.isAlone(ctx)
	if err != nil {
		return err
	}
	// Hooks that were wiped in mid-rollout cannot wait for its end.
	if mayWrite := alone || s.api != nil && !s.hasHooks(); !mayWrite || r.Loaded() != nil {
		return cmp.Or(r.trust(ctx, s, bundle), r.overdue())
	}
	if !r.Direct {
		if err := r.route(ctx, s, bundle); err != nil {
			return err
		}
	}
	if s.revision() != r.Revision {
		if err := r.probe(ctx, s, bundle); err != nil {
			return r.unroute(ctx, s, err)
		}
		klog.FromContext(ctx).Info("The API server reaches the webhook, which now writes its hooks", "revision", r.Revision)
	}
	validating, mutating := Configurations(r.Config, r.client(bundle))
	if err := r.writeMutating(ctx, s, mutating.Webhooks); err != nil {
		return err
	}
	if err := r.writeValidating(ctx, s, validating.Webhooks, map[string]*string{revisionAnnotation: &r.Revision, faultAnnotation: nil}); err != nil {
		return err
	}
	return r.retire(ctx, s)
}

// overdue returns why a replica is not ready, once it has had the time to be.
func (r *Registrar) overdue() error {
	if err := r.Loaded(); err != nil && time.Since(r.began) > LoadTimeout {
		return fmt.Errorf("a pod does not become ready: %w", err)
	}
	return errNotYet
}

// retire deletes what earlier hooks needed, once no API server goes by those.
func (r *Registrar) retire(ctx context.Context, s *stored) error {
	unused := r.Direct && s.api != nil
	if !s.previous && !unused {
		return nil
	} else if !r.State.Settled() {
		return errNotYet
	}
	api := r.Client.AdmissionregistrationV1()
	errs := []error{
		api.MutatingWebhookConfigurations().Delete(ctx, previousName, metav1.DeleteOptions{}),
		api.ValidatingWebhookConfigurations().Delete(ctx, previousName, metav1.DeleteOptions{}),
	}
	if unused {
		errs = append(errs, r.APIServices.Delete(ctx, apiServiceName, metav1.DeleteOptions{}))
	}
	return cmp.Or(errors.Join(slices.DeleteFunc(errs, apierrors.IsNotFound)...), errNotYet)
}

// report logs a fault for as long as it lasts, and puts it where Await finds it. A healthy start has short
// ones, such as a Service with no endpoints. fault may be nil.
func (r *Registrar) report(ctx context.Context, fault error) {
	if fault == nil || errors.Is(fault, errNotYet) || ctx.Err() != nil {
		r.quietUntil = time.Now().Add(faultPeriod)
		return
	} else if apierrors.IsConflict(fault) || apierrors.IsAlreadyExists(fault) || time.Now().Before(r.quietUntil) {
		return
	}
	r.quietUntil = time.Now().Add(faultPeriod)
	klog.FromContext(ctx).Error(fault, "The webhook cannot keep its hooks, and will retry")
	if r.Revision != "" {
		text := fmt.Sprintf("%s: at %s, %v", r.Revision, time.Now().UTC().Format(time.RFC3339), fault)
		patch := fmt.Appendf(nil, `{"metadata": {"annotations": %s}}`, encode(map[string]string{faultAnnotation: text}))
		_, _ = r.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Patch(ctx, Name, types.MergePatchType, patch, patchOptions) // The log has it.
	}
}
