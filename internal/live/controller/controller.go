// Package controller tells people where they stand. It writes the statuses, the tenants' reports, the
// history of owners, and the gauges. It also evicts, and records who has proved a domain. Every process has
// one, and the one that holds a lease does the writing. No verdict waits for it. The Adopter is apart from it,
// with a lease of its own.
//
// Any change can bear on any status, so the controller works all of them out again from the
// plugin's caches, and queues those that differ from what is stored.
package controller

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"

	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/core/verdict"
	"github.com/ingressdomain/admission/internal/live/claims"
	"github.com/ingressdomain/admission/internal/live/feed"
	"github.com/ingressdomain/admission/internal/live/metrics"
	"github.com/ingressdomain/admission/internal/live/source"
)

const (
	poll = 250 * time.Millisecond
	// patience is how long a leader keeps the lease while its caches are not synced.
	patience = 15 * time.Second
)

// Caches are those of the plugin, which runs them.
type Caches struct {
	claims.Caches
	Exemptions *source.Exemptions
	Setup      *source.Setup
	Adoption   *Adoption
	Config     *config.Configuration
	Evaluator  *verdict.Evaluator
}

// Controller is one process's candidate.
type Controller struct {
	caches  Caches
	client  kubernetes.Interface
	dynamic dynamic.Interface
	history *history
	began   time.Time

	reader kinds.Reader
	// kinds are the judged ones, by their resource.
	kinds map[string]*kinds.Kind

	exemptionEvents, reportEvents, evictionEvents, proofEvents *recorder
	// auditing keeps an older audit from ending after a newer one.
	auditing sync.Mutex
	// leading is set while this process holds the lease.
	leading atomic.Bool
}

// New returns a controller whose Run must be called.
func New(client kubernetes.Interface, dynamicClient dynamic.Interface, caches Caches) *Controller {
	c := &Controller{
		caches: caches, client: client, dynamic: dynamicClient, began: time.Now(),
		reader: kinds.NewReader(caches.Config.Annotations.Hosts, caches.Config.Annotations.RawConfig), kinds: map[string]*kinds.Kind{},
		exemptionEvents: newRecorder(client, "DomainExemption"), reportEvents: newRecorder(client, "DomainReport"), evictionEvents: newRecorder(client, "DomainEviction"),
		proofEvents: newRecorder(client, "DomainProof"),
	}
	c.history = &history{caches: &c.caches, events: newRecorder(client, "HostClaim")}
	for _, kind := range caches.Config.JudgedKinds() {
		c.kinds[kind.String()] = kind
	}
	caches.Claims.Moved.Subscribe(c.history.note)
	return c
}

// ExemptionUsed records an Event on an exemption. It needs no lease.
func (c *Controller) ExemptionUsed(exemption *policy.Exemption, message string) {
	c.exemptionEvents.record(c.exemptionEvents.own(c.caches.Config.Home(), exemption.Name, exemption.UID), corev1.EventTypeWarning, "ExemptionUsed", message)
}

// Run works until ctx ends. It stands for election only while its caches are synced.
func (c *Controller) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	for _, events := range []*recorder{c.history.events, c.exemptionEvents, c.reportEvents, c.evictionEvents, c.proofEvents} {
		running.Go(func() { events.run(ctx) })
	}
	running.Go(func() { c.reportState(ctx) })
	running.Go(func() { c.reportViolations(ctx) })
	metrics.Leading.WithLabelValues().Set(0)
	for wait.PollUntilContextCancel(ctx, poll, false, func(context.Context) (bool, error) { return c.caches.Health.Complete() == nil, nil }) == nil {
		campaign(ctx, c.client, c.caches.Config.Home(), config.PublishedName, lasting, c.lead)
	}
}

// lead returns when ctx ends, or when another process may do better. The last leader was
// heard of at vacantSince.
func (c *Controller) lead(ctx context.Context, vacantSince time.Time) {
	metrics.Leading.WithLabelValues().Set(1)
	defer metrics.Leading.WithLabelValues().Set(0)
	c.leading.Store(true)
	defer c.leading.Store(false)
	c.history.resume(vacantSince)
	defer c.history.pause()

	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	l := c.newLedgers()
	e := c.newEvictor(&l.surprises)
	running.Go(func() { l.run(ctx) })
	running.Go(func() { e.run(ctx) })
	running.Go(func() { wait.UntilWithContext(ctx, c.endAdoptions, endAdoptionsPeriod) })

	var last lastPass
	for lastSynced, tick := time.Now(), time.Tick(poll); time.Since(lastSynced) < patience; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		if c.caches.Health.Complete() != nil {
			continue
		}
		lastSynced = time.Now()
		revision, surprises := c.revision(), l.surprises.Load()
		if !last.isOutdated(revision, surprises, time.Now()) || c.starting() {
			continue
		}
		last = lastPass{}
		if took, err := c.pass(ctx, l, e); err == nil {
			last = lastPass{revision: revision, surprises: surprises, took: took, objects: c.caches.Objects.Inventory.Len()}
		}
		last.ended = time.Now()
	}
}

// starting gives the kinds in Warn some time to sync. Without them, the reports would lose their
// warnings only to get them back.
func (c *Controller) starting() bool {
	synced := c.caches.Exemptions.Err() == nil
	for _, kindSynced := range c.caches.Objects.Synced() {
		synced = synced && kindSynced
	}
	return !synced && time.Since(c.began) < feed.StartPeriod
}

// pass queues every status and report that is not right, and returns how long it took to
// find them.
func (c *Controller) pass(ctx context.Context, l *ledgers, e *evictor) (time.Duration, error) {
	policies, grants, evictions := l.policies.subjects(), l.grants.subjects(), l.evictions.subjects()
	// A grant must not be Ready before the evaluator has the generation that this is said of.
	if err := c.caches.Objects.CatchUp(ctx, kinds.Grant()); err != nil {
		return 0, err
	}
	began := time.Now()
	found := c.survey()
	l.policies.want(found.policyStatuses(policies))
	l.grants.want(found.grantStatuses(grants))
	l.proofs.want(l.prover.statuses(found, l.proofs.subjects()))
	took := time.Since(began)
	if err := e.review(ctx, found, evictions); err == nil {
		l.evictions.want(found.evictionStatuses(evictions))
	} else if l.surprises.Add(1); !errors.Is(err, errUnsettled) && ctx.Err() == nil {
		klog.FromContext(ctx).Error(err, "IngressDomain could not review the evictions, and will retry")
	}
	countNotices(found.books)
	began = time.Now()
	l.reports.want(found.reports())
	return took + time.Since(began), nil
}
