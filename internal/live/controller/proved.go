package controller

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/core/verdict"
	"github.com/ingressdomain/admission/internal/live/install"
	"github.com/ingressdomain/admission/internal/live/metrics"
	"github.com/ingressdomain/admission/internal/live/source"
)

// warningPeriod is how long an API server keeps an Event by default.
const warningPeriod = time.Hour

var errNameTaken = errors.New("an administrator's DomainPolicy has the name under which its owners would be recorded")

// provedBy reads a policy, which may be nil or be for another cluster.
func (p *prover) provedBy(stored *source.StoredPolicy) (proved verdict.Proved) {
	if stored == nil || stored.Spec.Proof == nil || stored.Spec.Proof.Cluster != p.config.Cluster {
		return proved
	}
	if since := stored.Spec.Proof.MissingSince; since != nil {
		proved.MissingSince = since.Time
	}
	proved.Owners = slices.Sorted(slices.Values(stored.Spec.Namespaces))
	return proved
}

// recorded returns what the evaluator knows of a domain.
func (p *prover) recorded(domain string) verdict.Proved {
	return p.provedBy(p.caches.Policies.Get(policy.ProvedPrefix + domain))
}

// keepRecords works until the queue shuts down.
func (p *prover) keepRecords(ctx context.Context, pace *rate.Limiter) {
	for {
		next, shutDown := p.records.Get()
		if shutDown || ctx.Err() != nil {
			return
		}
		if err := p.record(ctx, next.Name, pace); err == nil {
			p.records.Forget(next)
		} else if p.records.AddRateLimited(next); ctx.Err() == nil && !apierrors.IsConflict(err) {
			p.surprises.Add(1)
			klog.FromContext(ctx).Error(err, "IngressDomain could not record who has proved a domain, and will retry", "domain", next.Name)
		}
		p.records.Done(next)
	}
}

// evidence reports whether there is any yet.
func (p *prover) evidence(domain string) (verdict.Evidence, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	stored := p.caches.Policies.Get(policy.ProvedPrefix + domain)
	if state := p.domains[domain]; (stored == nil || stored.Spec.Proof == nil) && (state == nil || len(state.askers) == 0) {
		delete(p.domains, domain)
		return verdict.Evidence{}, false
	}
	state := p.stateOf(domain)
	e := verdict.Evidence{
		Askers: sets.KeySet(state.askers), Answered: !state.lookedUp.IsZero() && state.last.failure == "", Named: state.last.named, At: state.lookedUp, Withdrawn: state.withdrawn,
		Grace: p.config.Grace.Duration.Duration, Hold: p.caches.Config.Claims.DeletedNamespaceHold.Duration.Duration,
	}
	if len(e.Askers) == 0 { // No lookup keeps the last one fresh.
		e.At, state.last, state.lookedUp = time.Now(), sighting{}, time.Time{}
	}
	return e, p.proofs != nil && time.Now().After(state.askersDue)
}

// record makes the policy of a domain right. It makes no request if the cache says that it is.
func (p *prover) record(ctx context.Context, domain string, pace *rate.Limiter) error {
	e, known := p.evidence(domain)
	if cached := p.recorded(domain); !known || cached.After(e).Equal(cached) && (len(cached.Owners) > 0 || len(e.Askers) > 0) {
		p.tellOwners(domain, cached, cached)
		return nil
	} else if err := pace.Wait(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()

	var was verdict.Proved
	object, err := p.dynamic.Resource(v1alpha1.DomainPolicies).Get(ctx, policy.ProvedPrefix+domain, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		object = nil
	} else if err != nil {
		return err
	} else if stored := source.ReadPolicy(object); stored.Spec.Proof == nil {
		return errNameTaken
	} else {
		was = p.provedBy(stored)
	}
	if e, known = p.evidence(domain); !known { // The wait for the pace can be long.
		return nil
	}
	if len(e.Askers) == 0 {
		if e.OwnersLeft, err = p.beginsHold(ctx, domain, was.Owners); err != nil {
			return err
		}
	}
	next := was.After(e)
	if len(next.Owners) > 0 && next.Equal(was) || len(next.Owners) == 0 && object == nil {
		return nil
	}
	p.noteUnasked(domain, was, next)
	err = p.store(ctx, domain, object, next)
	metrics.ControllerWrites.WithLabelValues(v1alpha1.DomainPolicies.Resource, map[bool]string{true: "success", false: "error"}[err == nil]).Inc()
	if err == nil {
		p.tellOwners(domain, was, next)
	}
	return err
}

// beginsHold reports whether the namespace of an owner that has asked is deleted.
func (p *prover) beginsHold(ctx context.Context, domain string, owners []string) (bool, error) {
	p.mu.Lock()
	state := p.stateOf(domain)
	asked := sets.New(owners...).Delete(state.unasked...)
	p.mu.Unlock()
	for owner := range asked {
		// The cache may learn that a namespace is being deleted after its proofs have gone.
		namespace, err := p.client.CoreV1().Namespaces().Get(ctx, owner, metav1.GetOptions{})
		if gone := apierrors.IsNotFound(err); err != nil && !gone {
			return false, err
		} else if gone || namespace.DeletionTimestamp != nil {
			p.mu.Lock()
			state.withdrawn = false
			p.mu.Unlock()
			return true, nil
		}
	}
	return false, nil
}

func (p *prover) noteUnasked(domain string, was, next verdict.Proved) {
	p.mu.Lock()
	defer p.mu.Unlock()
	state := p.stateOf(domain)
	state.unasked = slices.DeleteFunc(slices.Clone(next.Owners), func(owner string) bool {
		return state.askers[owner] != nil || slices.Contains(was.Owners, owner) && !slices.Contains(state.unasked, owner)
	})
}

// store writes only over the version that was read, which is nil if there was none.
func (p *prover) store(ctx context.Context, domain string, stored *unstructured.Unstructured, next verdict.Proved) error {
	client := p.dynamic.Resource(v1alpha1.DomainPolicies)
	if len(next.Owners) == 0 {
		return client.Delete(ctx, stored.GetName(), *metav1.NewRVDeletionPrecondition(stored.GetResourceVersion()))
	}
	proof := v1alpha1.ProvedBy{Cluster: p.config.Cluster}
	if !next.MissingSince.IsZero() {
		proof.MissingSince = &metav1.Time{Time: next.MissingSince}
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(policy.ProvedPolicy(domain, next.Owners, proof))
	switch {
	case err != nil:
	case stored == nil:
		_, err = client.Create(ctx, &unstructured.Unstructured{Object: fields}, metav1.CreateOptions{FieldManager: install.FieldManager})
	default:
		stored.Object["spec"] = fields["spec"]
		_, err = client.Update(ctx, stored, metav1.UpdateOptions{FieldManager: install.FieldManager})
	}
	return err
}

// tellOwners records Events on the proofs of those who gain or lose a domain, and warns those who are about to.
func (p *prover) tellOwners(domain string, was, is verdict.Proved) {
	p.mu.Lock()
	defer p.mu.Unlock()
	state := p.domains[domain]
	if state == nil {
		return
	}
	warn := !is.MissingSince.IsZero() && (was.MissingSince.IsZero() || time.Since(state.warned) > warningPeriod)
	if warn {
		state.warned = time.Now()
	}
	for namespace, by := range state.askers {
		proof := by.names[slices.Min(slices.Collect(maps.Keys(by.names)))]
		about := p.proofEvents.own(namespace, proof.Name, proof.version.UID)
		switch had, has := slices.Contains(was.Owners, namespace), slices.Contains(is.Owners, namespace); {
		case has && !had:
			p.proofEvents.record(about, corev1.EventTypeNormal, reasonProved, fmt.Sprintf("The namespace now owns %s.", domain))
		case had && !has && len(is.Owners) > 0:
			p.proofEvents.record(about, corev1.EventTypeWarning, "Replaced", fmt.Sprintf("The DNS of %s names another owner, who now has it.", domain))
		case had && !has:
			p.proofEvents.record(about, corev1.EventTypeWarning, "Lapsed", fmt.Sprintf("The record of %s stayed missing, so the namespace no longer owns it.", domain))
		case has && warn:
			p.proofEvents.record(about, corev1.EventTypeWarning, reasonRecordMissing, fmt.Sprintf("The namespace loses %s at %s, unless you publish %s again.",
				domain, p.endOf(is).Format(time.RFC3339), policy.DescribeRecord(policy.RecordOf(p.config.Cluster, namespace, domain))))
		}
	}
}

func (p *prover) endOf(proved verdict.Proved) time.Time {
	return proved.MissingSince.Add(p.config.Grace.Duration.Duration).UTC().Truncate(time.Second)
}
