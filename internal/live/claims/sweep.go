package claims

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/core/verdict"
	"github.com/ingressdomain/admission/internal/live/source"
)

// repair is what the caches say that a name needs.
type repair struct {
	name  string
	claim *Claim // Nil if it has none.
	// expired is set if the claim has been unused for its hold.
	expired bool
	// dropped is set if it has ended because its namespace has the Edge privilege.
	dropped bool
	// misnoted is set if the claim is in use, and says that it is not or that no route keeps it.
	misnoted bool
	// heir, if set, has the name by a stored object, and should have its claim.
	heir string
	// unverified is set if the claim is in use, and the verifier has yet to say yes.
	unverified bool
}

// review starts or stops the hold of a name's claim, and returns what the name needs.
func (k *Keeper) review(name string) repair {
	k.reviewing.Lock()
	defer k.reviewing.Unlock()
	cached := k.cache
	r := repair{name: name, claim: cached.get(name)}
	if namespace := cached.provisionalFor(name); namespace != "" && k.rules.InUse(namespace, name) {
		cached.stopHold(name) // The object may come and go before its claim arrives.
	}
	described := cached.describe(r.claim)
	if r.claim != nil {
		if used, routed := k.rules.Usage(r.claim.Namespace, name); used {
			cached.stopHold(name)
			r.unverified, r.misnoted = r.claim.Unverified && k.verifier != nil, r.claim.unusedSince != 0 || r.claim.Unrouted && routed
		} else {
			cached.startHold(r.claim)
			r.expired, r.dropped, r.heir = cached.hasExpired(r.claim), k.rules.Dropped(name, described), k.rules.Heir(name, described)
		}
	}
	if !k.rules.Applies(name) { // Looking for a holder would judge each of its users.
		return r
	}
	if holder := k.rules.Holder(name, described); holder.Basis == verdict.ByObject {
		if standing := k.rules.Standing(holder.Namespace, name); standing == policy.InPool || standing == policy.Unowned {
			r.heir = holder.Namespace
		}
	}
	return r
}

// sweep repairs these states of some names, all by writes that are safe for any number
// of servers to race for:
//
//   - A first-come name is in use but has no claim in force, or is handed over: its user
//     gets the claim.
//   - A claim is unused, because its object was deleted or never stored: the time is
//     noted, and it is released after the hold. One that is dropped goes at once.
//   - A claim is unverified, and the verifier now says yes: the mark is removed.
func (k *Keeper) sweep(ctx context.Context, names []string) *sweepResult {
	result := &sweepResult{failed: map[string]error{}}
	if !k.canSweep() {
		return result
	}
	expired := map[string][]*Claim{} // By namespace.
	var missing []repair
	for _, name := range slices.Sorted(slices.Values(names)) {
		r := k.review(name)
		switch {
		case r.heir != "":
			missing = append(missing, r)
		case r.expired || r.dropped:
			expired[r.claim.Namespace] = append(expired[r.claim.Namespace], r.claim)
		case r.misnoted:
			_, routed := k.rules.Usage(r.claim.Namespace, name)
			k.note(ctx, r.claim, 0, r.claim.Unrouted && !routed, result)
		case r.unverified:
			missing = append(missing, r)
		case r.claim != nil && k.cache.unnoted(r.claim) != 0:
			k.note(ctx, r.claim, k.cache.unnoted(r.claim), r.claim.Unrouted, result)
		}
	}
	for _, namespace := range slices.Sorted(maps.Keys(expired)) {
		k.release(ctx, namespace, expired[namespace], result)
	}
	k.backfill(ctx, missing, result)
	return result
}

func (k *Keeper) note(ctx context.Context, claim *Claim, unusedSince int64, unrouted bool, result *sweepResult) {
	result.writes++
	result.fail(claim.Host, "noting the use of", countWrite("note", k.store.note(ctx, claim, unusedSince, unrouted)))
}

// release follows rule 2 for the expired claims of one namespace.
func (k *Keeper) release(ctx context.Context, namespace string, expired []*Claim, result *sweepResult) {
	rules, err := (&vacancies{keeper: k}).rulesWithin(ctx, namespace)
	for _, claim := range expired {
		switch {
		case errors.Is(err, source.ErrPastBudget): // Only the tenant can end that, and each look takes a long list.
			k.queue.AddAfter(claim.Host, time.Hour)
		case err != nil:
			result.fail(claim.Host, "releasing", err)
		case rules.InUse(namespace, claim.Host): // The cache has missed a use.
			k.cache.stopHold(claim.Host)
			if k.review(claim.Host); claim.unusedSince != 0 {
				k.note(ctx, claim, 0, claim.Unrouted, result)
			}
		case claim.sameVersion(k.cache.get(claim.Host)) && (k.cache.hasExpired(claim) || rules.Dropped(claim.Host, k.cache.describe(claim))):
			result.writes++
			result.fail(claim.Host, "releasing", countWrite("release", k.store.delete(ctx, claim)))
		}
	}
}

// backfill writes a claim whatever the verifier says, since the name is in use and no
// other namespace may have it meanwhile. Without a yes, it marks the claim.
func (k *Keeper) backfill(ctx context.Context, missing []repair, result *sweepResult) {
	verified := k.verified(ctx, missing)
	vacancies := &vacancies{keeper: k}
	for _, r := range missing {
		_, routed := k.rules.Usage(r.namespace(), r.name)
		next := &Claim{Host: r.name, Namespace: r.namespace(), Unverified: !verified(r.name), Unrouted: !routed && (r.heir != "" || r.claim.Unrouted)}
		switch err := k.renewObjects(ctx, k.objects.Err()); {
		case err != nil:
			result.fail(r.name, "backfilling", err)
			continue
		case !r.claim.sameVersion(k.cache.get(r.name)) || k.review(r.name).heir != r.heir:
			continue // Another server got there first, or the name is queued again for its new state.
		case r.heir == "" && next.Unverified:
			k.queue.AddAfter(r.name, reverifyPeriod)
			continue
		case r.heir != "" && r.claim != nil:
			if vacant, err := vacancies.confirm(ctx, r.claim, r.heir); !vacant {
				result.fail(r.name, "backfilling", err)
				continue
			}
		}
		result.writes++
		result.fail(r.name, "backfilling", k.write(ctx, "backfill", r.claim, next))
	}
}

// namespace is the one that should have the claim.
func (r repair) namespace() string {
	if r.heir != "" {
		return r.heir
	}
	return r.claim.Namespace
}

// verified asks the verifier about some repairs. A name that it has no say on passes.
func (k *Keeper) verified(ctx context.Context, repairs []repair) func(name string) bool {
	ctx, cancel := context.WithTimeout(ctx, verifyTimeout)
	defer cancel()
	var questions []question
	for _, r := range repairs {
		if k.rules.Verifies(r.name) {
			questions = append(questions, question{Namespace: r.namespace(), Host: r.name})
		}
	}
	answers, _ := k.verifier.askAll(ctx, questions, false) // A failure is logged, and is no yes.
	return func(name string) bool {
		a, asked := answers[name]
		return a.allowed || !asked
	}
}

// sweepResult lets a sweep go on past one bad claim, and report many in one line.
type sweepResult struct {
	writes int
	failed map[string]error // By name.
}

// fail notes err, if there is one. A write that lost to another needs no retry, because
// the winner's event has the name reviewed again.
func (r *sweepResult) fail(name, doing string, err error) {
	if err != nil && !errors.Is(err, errStale) {
		r.failed[name] = fmt.Errorf("%s %s: %w", doing, name, err)
	}
}

func (r *sweepResult) err() error {
	if len(r.failed) == 0 {
		return nil
	}
	first := r.failed[slices.Min(slices.Collect(maps.Keys(r.failed)))]
	if len(r.failed) > 1 {
		return fmt.Errorf("%w (and %d more)", first, len(r.failed)-1)
	}
	return first
}
