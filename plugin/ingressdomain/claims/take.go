package claims

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/ingressdomain/admission/internal/metrics"
	"github.com/ingressdomain/admission/internal/quote"
	"github.com/ingressdomain/admission/plugin"
	"github.com/ingressdomain/admission/plugin/ingressdomain/policy"
)

const (
	// maxAttempts is more than one namespace's own requests can use up: see take.
	maxAttempts        = 4
	verifierConcurrent = 16
)

// Ready returns nil if Take can decide. That takes the stored Ingresses but not the
// cached claims, for which reads of the store stand in.
func (k *Keeper) Ready() error {
	if err := k.claims.Err(); err != nil && !errors.Is(err, plugin.ErrNotSynced) {
		return err
	}
	return k.ingresses.Err()
}

// Take returns the violations of a request. With none, the names that it adds are
// now claimed for its namespace. An error means that there is no verdict.
func (k *Keeper) Take(ctx context.Context, req Request) ([]policy.Violation, error) {
	if err := k.Ready(); err != nil {
		return nil, err
	}
	p := k.table.newPlan(req, k.policies.Standing)
	defer func() { countConflicts(p.violations) }()

	if err := k.refresh(ctx, p); err != nil {
		return nil, err
	}
	p.checkHolders()
	p.checkQuota()
	if k.verifier != nil && !p.refused() {
		if err := k.verify(ctx, p); err != nil {
			return p.violations, err
		}
	}

	exclusions := &exclusions{policies: k.policies}
	for _, w := range p.wants {
		if p.refused() || p.DryRun {
			break
		}
		if err := k.take(ctx, p, w, exclusions); err != nil {
			return p.violations, fmt.Errorf("claiming %s: %w", quote.Text(w.host), err)
		}
	}
	return p.violations, nil
}

// refresh reads claims from the store where no write would expose a stale cache in
// time: in a dry run, and before the verifier is asked.
func (k *Keeper) refresh(ctx context.Context, p *plan) error {
	unsynced := k.claims.Err() != nil
	for _, w := range p.wants {
		if unsynced || w.added && (p.DryRun || k.verifier != nil) {
			if err := k.read(ctx, w); err != nil {
				return fmt.Errorf("reading the claim of %s: %w", quote.Text(w.host), err)
			}
		}
	}
	return nil
}

func (k *Keeper) read(ctx context.Context, w *want) (err error) {
	w.claim, err = k.store.get(ctx, w.host)
	w.live = true
	return err
}

func (k *Keeper) verify(ctx context.Context, p *plan) error {
	answers := make([]answer, len(p.wants))
	calls, ctx := errgroup.WithContext(ctx)
	calls.SetLimit(verifierConcurrent)
	for i, w := range p.wants {
		if answers[i].allowed = !w.holder.unrecorded(); !answers[i].allowed {
			calls.Go(func() (err error) {
				answers[i], err = k.verifier.ask(ctx, question{Namespace: p.Namespace, Host: w.host, User: p.User})
				return err
			})
		}
	}
	if err := calls.Wait(); err != nil {
		return err
	}
	for i, w := range p.wants {
		if answers[i].allowed {
			continue
		}
		violation := policy.Violation{Reason: policy.ReasonHostNotVerified, Use: w.uses[0]}
		if answers[i].reason != "" {
			violation.Detail = "the verifier says " + quote.Text(answers[i].reason)
		}
		p.violations = append(p.violations, violation)
		p.wants[i] = nil
	}
	p.wants = slices.DeleteFunc(p.wants, func(w *want) bool { return w == nil })
	return nil
}

// take makes the write of rule 1, or adds a violation.
func (k *Keeper) take(ctx context.Context, p *plan, w *want, exclusions *exclusions) error {
	verified := k.verifier == nil || w.holder.unrecorded()
	for range maxAttempts {
		operation := "create"
		if w.claim != nil && w.claim.Namespace == p.Namespace {
			operation = "renew"
		} else if w.claim != nil && !w.holder.excludes(p.Namespace) {
			operation = "replace"
			if excluded, err := exclusions.confirm(ctx, w.claim); err != nil {
				return err
			} else if !excluded {
				w.holder = Holder{Basis: ByClaim, Namespace: w.claim.Namespace}
			}
		}
		if w.holder.excludes(p.Namespace) {
			p.refuseHeld(w)
			return nil
		}
		if w.holder.unrecorded() && !verified {
			break // The claim was released just now. The client's retry will be verified.
		}

		if err := k.write(ctx, operation, w.host, w.claim, p.Namespace); !errors.Is(err, errStale) {
			return err
		}
		before, wasLive := w.claim, w.live
		if err := k.read(ctx, w); err != nil {
			return err
		}
		if wasLive && w.claim != nil && w.claim.Namespace == p.Namespace && !w.claim.sameVersion(before) {
			// Another request wrote it for this namespace between two reads of this
			// one. That serves rule 1, so concurrent renewals cannot starve each other.
			return nil
		}
		w.holder = k.table.holder(w.host, w.claim, p.standings)
		exclusions.forget()
	}
	return errStale
}

// write creates the claim of host if current is nil, and otherwise swaps it.
func (k *Keeper) write(ctx context.Context, operation, host string, current *Claim, namespace string) error {
	if current == nil {
		return countWrite(operation, k.store.create(ctx, host, namespace))
	}
	return countWrite(operation, k.store.swap(ctx, current, namespace))
}

// exclusions makes the reads of rule 3, once for all claims seen before the first.
type exclusions struct {
	policies Policies
	live     LiveStandings
}

func (e *exclusions) confirm(ctx context.Context, claim *Claim) (excluded bool, err error) {
	if e.live == nil {
		if e.live, err = e.policies.Live(ctx); err != nil {
			return false, err
		}
	}
	standing, err := e.live(ctx, claim.Namespace, claim.Host)
	return err == nil && standing == policy.Excluded, err
}

// forget must follow every further read of a claim.
func (e *exclusions) forget() { e.live = nil }

func countWrite(operation string, err error) error {
	result := "success"
	if errors.Is(err, errStale) {
		result = "stale"
	} else if err != nil {
		result = "error"
	}
	metrics.ClaimWrites.WithLabelValues(operation, result).Inc()
	return err
}

func countConflicts(violations []policy.Violation) {
	for _, violation := range violations {
		if violation.Reason == policy.ReasonHostClaimed {
			metrics.ClaimConflicts.WithLabelValues().Inc()
		}
	}
}
