package controller

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/live/feed"
	"github.com/ingressdomain/admission/internal/live/install"
	"github.com/ingressdomain/admission/internal/live/metrics"
	"github.com/ingressdomain/admission/internal/live/source"
)

const (
	// adoptionLease is not the controller's, which a server that adopts nothing may hold.
	adoptionLease = config.PublishedName + "-adoption"
	// maxAdoptedPolicies bounds what one namespace can make every server keep.
	maxAdoptedPolicies = 20
	maxIncomplete      = 100
	adoptionWorkers    = 8
)

// Adopter permits what already runs, once for each kind that is enforced, and for each rule that a release adds. Enforcement does not wait
// for it. Until it is done, a write that it may come to allow is put off.
//
// It can be stopped at any point. What it has permitted is no violation on the next try, and the
// record is written last.
type Adopter struct {
	installer *install.Installer
	caches    Caches
	*Adoption
}

// NewAdopter returns one whose Run must be called.
func NewAdopter(adoption *Adoption, installer *install.Installer, caches Caches) *Adopter {
	return &Adopter{installer, caches, adoption}
}

// Adoption is how far an Adopter has come.
type Adoption struct {
	began time.Time
	hooks *source.Hooks
	// pending is nil until the record has been read.
	pending atomic.Pointer[unadopted]
	done    atomic.Bool
}

// NewAdoption returns one that is under way.
func NewAdoption(hooks *source.Hooks) *Adoption { return &Adoption{began: time.Now(), hooks: hooks} }

// UnderWay reports whether this process has yet to see every enforced kind adopted, with the policies in its
// cache. Until a webhook has its hooks, no adoption can begin, and the kinds that need none do not wait.
func (a *Adoption) UnderWay(kind *kinds.Kind) bool {
	pending := a.pending.Load()
	return !a.done.Load() && (pending == nil || pending.isEmpty() || a.hooks.Current() || slices.Contains(pending.kinds, kind))
}

// Postpones reports whether a write is of a kind whose enforcement has yet to begin. It has come by the hook
// of an earlier configuration, which did not enforce the kind.
func (a *Adoption) Postpones(ctx context.Context, kind *kinds.Kind) bool {
	pending := a.pending.Load()
	return !a.done.Load() && pending != nil && !a.hooks.Current() && slices.Contains(pending.kinds, kind) && source.ByOpenHook(ctx)
}

// Rules returns those that are new, and have yet to be adopted.
func (a *Adoption) Rules() []hosts.Rule {
	if pending := a.pending.Load(); pending != nil && !a.done.Load() {
		return pending.rules
	}
	return nil
}

// Loaded returns nil once it is known what is left to adopt.
func (a *Adoption) Loaded() error {
	if pending := a.pending.Load(); pending == nil || pending.isEmpty() {
		return a.Err()
	}
	return nil
}

// Err returns nil once it has. Why it takes long goes only to the log, since that can name another namespace.
func (a *Adoption) Err() error {
	cause := feed.ErrNotSynced
	if a.done.Load() {
		return nil
	} else if min(time.Since(a.began), a.hooks.CurrentFor()) < feed.StartPeriod {
		cause = feed.ErrStarting
	}
	return fmt.Errorf("the objects that already run are being adopted, and their permits are %w", cause)
}

// Run returns when every enforced kind is adopted, by whichever process, or when ctx ends.
func (a *Adopter) Run(ctx context.Context) {
	metrics.Adopting.WithLabelValues().Set(1)
	defer metrics.Adopting.WithLabelValues().Set(0)
	var running wait.Group
	defer running.Wait()
	ctx, finish := context.WithCancel(ctx)
	defer finish()
	campaigning := false
	a.persist(ctx, func() (bool, error) {
		record, err := a.installer.Record(ctx)
		if err != nil {
			return false, err
		}
		pending := a.unadopted(record)
		if a.pending.Store(&pending); pending.isEmpty() {
			if err = a.caches.Policies.Err(); err == nil {
				err = a.caches.Policies.CatchUp(ctx)
			}
			a.done.Store(err == nil)
			return err == nil, err
		}
		if err = a.caches.Health.Complete(); err == nil && !campaigning && a.hooks.Settled() {
			campaigning = true
			running.Start(func() {
				for ctx.Err() == nil {
					campaign(ctx, a.installer.Client, a.caches.Config.Home(), adoptionLease, urgent, a.lead)
				}
			})
		}
		return false, err
	})
}

func (a *Adopter) lead(ctx context.Context, _ time.Time) {
	a.persist(ctx, func() (bool, error) {
		err := a.adopt(ctx)
		return err == nil, err
	})
	<-ctx.Done()
}

// persist calls step until it is done, often at first.
func (a *Adopter) persist(ctx context.Context, step func() (done bool, err error)) {
	var logged string
	backoff := wait.Backoff{Duration: 20 * time.Millisecond, Factor: 1.1, Steps: 100, Cap: time.Second}
	_ = backoff.DelayFunc().Until(ctx, true, true, func(context.Context) (bool, error) {
		done, err := step()
		if err != nil && ctx.Err() == nil && time.Since(a.began) > feed.StartPeriod && err.Error() != logged {
			logged = err.Error()
			klog.FromContext(ctx).Error(err, "IngressDomain could not finish adopting, and will retry")
		}
		return done, nil
	})
}

// unadopted is what is enforced, and not in the record.
type unadopted struct {
	kinds []*kinds.Kind
	rules []hosts.Rule
}

func (u *unadopted) isEmpty() bool { return len(u.kinds)+len(u.rules) == 0 }

func (a *Adopter) unadopted(record *v1alpha1.DomainAdoption) (u unadopted) {
	if u.kinds = a.caches.Config.EnforcedKinds(); len(u.kinds) > 0 {
		u.rules = slices.DeleteFunc(policy.LaterRules(), func(rule hosts.Rule) bool { return slices.Contains(record.Spec.Rules, string(rule)) })
	}
	u.kinds = slices.DeleteFunc(u.kinds, func(kind *kinds.Kind) bool { return slices.Contains(record.Spec.Kinds, kind.String()) })
	return u
}

func (a *Adopter) adopt(ctx context.Context) error {
	record, err := a.installer.Record(ctx)
	if err != nil {
		return err
	}
	pending := a.unadopted(record)
	if pending.isEmpty() {
		return nil
	}
	if record.Spec.Finished != nil {
		record.Spec.Finished = nil
		if err := a.installer.UpdateRecord(ctx, record); err != nil {
			return err
		}
	}
	if err := a.catchUp(ctx); err != nil {
		return err
	}
	found := a.caches.Evaluator.Adopt(pending.kinds, pending.rules...)
	policies := a.policiesFor(found.Of, found.Incomplete)
	if err := a.create(ctx, policies); err != nil {
		return err
	}
	for _, kind := range pending.kinds {
		record.Spec.Kinds = append(record.Spec.Kinds, kind.String())
	}
	for _, rule := range pending.rules {
		record.Spec.Rules = append(record.Spec.Rules, string(rule))
	}
	incomplete := sets.List(found.Incomplete.Insert(record.Spec.Incomplete...))
	record.Spec.Finished, record.Spec.Incomplete = new(metav1.Now()), incomplete[:min(len(incomplete), maxIncomplete)]
	if err := a.installer.UpdateRecord(ctx, record); err != nil {
		return err
	}
	klog.FromContext(ctx).Info("IngressDomain has adopted what already runs", "kinds", len(pending.kinds), "rules", pending.rules, "policies", len(policies), "incomplete", record.Spec.Incomplete)
	return nil
}

// catchUp returns once the caches have all that was stored before enforcement began.
func (a *Adopter) catchUp(ctx context.Context) error {
	if err := a.caches.Health.Complete(); err != nil {
		return err
	}
	var reads errgroup.Group
	for _, catchUp := range []func(context.Context) error{a.caches.Policies.CatchUp, a.caches.Namespaces.CatchUp, a.caches.Claims.CatchUp} {
		reads.Go(func() error { return catchUp(ctx) })
	}
	reads.Go(func() error { return a.caches.Objects.Enforced().CatchUp(ctx) })
	return reads.Wait()
}

// policiesFor adds to incomplete the namespaces that need too many.
func (a *Adopter) policiesFor(permits map[string][]v1alpha1.Permit, incomplete sets.Set[string]) (all []*v1alpha1.DomainPolicy) {
	for _, namespace := range slices.Sorted(maps.Keys(permits)) {
		lists := policy.Pack(permits[namespace])
		for n := 1; n <= maxAdoptedPolicies && len(lists) > 0; n++ {
			name := strings.TrimSuffix(fmt.Sprintf("adopted-%s.%d", namespace, n), ".1")
			if a.caches.Policies.Get(name) != nil {
				continue
			}
			all = append(all, &v1alpha1.DomainPolicy{
				TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.SchemeGroupVersion.String(), Kind: "DomainPolicy"},
				ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{v1alpha1.AdoptedLabel: "true"}},
				Spec:       v1alpha1.DomainPolicySpec{Adopted: true, Namespaces: []string{namespace}, Permits: lists[0]},
			})
			lists = lists[1:]
		}
		if len(lists) > 0 {
			incomplete.Insert(namespace)
		}
	}
	return all
}

func (a *Adopter) create(ctx context.Context, policies []*v1alpha1.DomainPolicy) error {
	var writes errgroup.Group
	writes.SetLimit(adoptionWorkers)
	for _, p := range policies {
		writes.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, writeTimeout)
			defer cancel()
			fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(p)
			if err == nil {
				// With a CRD that is older than this build, the permits would be dropped in silence.
				_, err = a.installer.DynamicClient.Resource(v1alpha1.DomainPolicies).Create(ctx, &unstructured.Unstructured{Object: fields},
					metav1.CreateOptions{FieldManager: install.FieldManager, FieldValidation: metav1.FieldValidationStrict})
			}
			if err != nil {
				return fmt.Errorf("creating an adopted DomainPolicy: %w", err)
			}
			return nil
		})
	}
	return writes.Wait()
}
