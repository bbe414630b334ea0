package claims

import (
	"context"
	"errors"

	"github.com/ingressdomain/admission/internal/core/verdict"
	"github.com/ingressdomain/admission/internal/live/metrics"
)

// maxAttempts bounds the writes for one name, when each of them loses to another write.
const maxAttempts = 4

// claim gives the claim of a name to the request's namespace, or adds a violation. This is the
// write that must come before an admission: see rule 1 in the package comment.
//
// The write succeeds only if the claim is still as the request last saw it. If it is not, the
// request reads it again and decides afresh.
func (t *taking) claim(ctx context.Context, name verdict.Takeable) error {
	namespace, holder := t.plan.Namespace, name.Holder
	for range maxAttempts {
		before := t.sightings[name.Host]
		operation := "create"
		if before.claim != nil && before.claim.Namespace == namespace {
			operation = "renew"
		} else if before.claim != nil && t.plan.Outranks(name.Host, before.claim.Namespace) {
			operation = "replace"
		} else if before.claim != nil && !holder.Excludes(namespace) {
			// The caches say that the claim no longer keeps the name. Rule 3 wants proof.
			operation = "replace"
			if vacant, err := t.vacancies.confirm(ctx, before.claim, namespace); err != nil {
				return err
			} else if !vacant {
				holder = verdict.Holder{Basis: verdict.ByClaim, Namespace: before.claim.Namespace}
			}
		}
		if holder.Excludes(namespace) {
			t.violations = append(t.violations, name.HeldBy(holder)...)
			return nil
		}
		if !holder.Verified() && !t.answers[name.Host].allowed && t.rules.Verifies(name.Host) {
			break // The verified claim was released just now. The client's retry will ask the verifier.
		}

		if err := t.send(ctx, operation, before.claim, name.Name, holder); !errors.Is(err, errStale) {
			return err
		}
		if err := t.read(ctx, name.Host); err != nil {
			return err
		}
		if now := t.sightings[name.Host].claim; before.live && now != nil && now.Namespace == namespace && !now.sameTaking(before.claim) && (!now.Unrouted || !name.Routed) {
			// This request has read the claim twice, and in between somebody wrote it for the
			// same namespace. That write came after the request began, which is all that rule 1
			// asks. Without this, many requests of one namespace could use up each other's attempts.
			return nil
		}
		// If the claim is gone, a stored object may hold the name, and only a synced cache can tell.
		if holder = t.plan.Holder(name.Host, t.claimOf(name.Host)); holder.Basis != verdict.ByClaim {
			if err := t.renewObjects(ctx, t.objects.Err()); err != nil {
				return err
			}
			holder = t.plan.Holder(name.Host, t.claimOf(name.Host))
		}
		t.vacancies.forget()
	}
	return errStale
}

// send writes a claim for the request's namespace. If no claim and no stored object had the name
// before, the claim counts against the quota, and is provisional until an object uses it.
func (t *taking) send(ctx context.Context, operation string, current *Claim, name *verdict.Name, holder verdict.Holder) error {
	_, routed := t.rules.Usage(t.plan.Namespace, name.Host)
	next := &Claim{Host: name.Host, Namespace: t.plan.Namespace, Unrouted: !name.Routed && !routed && (operation != "renew" || current.Unrouted)}
	if !t.rules.Verifies(name.Host) && operation == "renew" {
		next.Unverified = current.Unverified // Only a verifier's yes may remove the mark.
	}
	if !holder.Unrecorded() {
		return t.write(ctx, operation, current, next)
	}
	err := t.shares.send(ctx, next.Namespace, name.Host, func() error { return t.write(ctx, operation, current, next) })
	if err == nil {
		t.cache.markProvisional(next)
	}
	return err
}

// write creates next if current is nil, and otherwise swaps it in.
func (k *Keeper) write(ctx context.Context, operation string, current, next *Claim) error {
	if current == nil {
		return countWrite(operation, k.store.create(ctx, next))
	}
	return countWrite(operation, k.store.swap(ctx, current, next))
}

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
