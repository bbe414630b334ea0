package claims

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/core/verdict"
)

// repair is what the caches say that a name needs.
type repair struct {
	name  string
	claim *Claim // Nil if it has none.
	// expired is set if the claim has been unused for its hold.
	expired bool
	// heir, if set, holds the name by a stored object, and should have its claim.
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
	if r.claim != nil && k.rules.InUse(r.claim.Namespace, name) {
		cached.stopHold(name)
		r.unverified = r.claim.Unverified && k.verifier != nil
	} else if r.claim != nil {
		cached.startHold(r.claim)
		r.expired = cached.hasExpired(r.claim)
	}
	if holder := k.rules.Holder(name, cached.describe(r.claim)); holder.Basis == verdict.ByObject {
		if standing := k.rules.Standing(holder.Namespace, name); standing == policy.InPool || standing == policy.Unowned {
			r.heir = holder.Namespace
		}
	}
	return r
}

// sweep repairs these states of some names, all by writes that are safe for any number
// of servers to race for:
//
//   - A first-come name is in use but has no claim, or has the claim of a namespace
//     outside its pool: the holder gets the claim.
//   - A claim is unused, because its object was deleted or never stored: it is
//     released after the hold.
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
		if r.expired {
			expired[r.claim.Namespace] = append(expired[r.claim.Namespace], r.claim)
		}
		if r.heir != "" || r.unverified {
			missing = append(missing, r)
		}
	}
	for _, namespace := range slices.Sorted(maps.Keys(expired)) {
		k.release(ctx, namespace, expired[namespace], result)
	}
	k.backfill(ctx, missing, result)
	return result
}

// release follows rule 2 for the expired claims of one namespace.
func (k *Keeper) release(ctx context.Context, namespace string, expired []*Claim, result *sweepResult) {
	inUse, err := k.namesInUse(ctx, namespace)
	for _, claim := range expired {
		switch {
		case err != nil:
			result.fail(claim.Host, "releasing", err)
		case inUse.Has(claim.Host): // The cache has missed a use.
			k.cache.stopHold(claim.Host)
			k.review(claim.Host)
		case claim.sameVersion(k.cache.get(claim.Host)):
			result.writes++
			result.fail(claim.Host, "releasing", countWrite("release", k.store.delete(ctx, claim)))
		}
	}
}

func (k *Keeper) namesInUse(ctx context.Context, namespace string) (sets.Set[string], error) {
	if namespace == metav1.NamespaceAll {
		return nil, nil // The claim is malformed.
	}
	uses, err := k.objects.UsesIn(ctx, namespace)
	return sets.New(slices.Collect(k.rules.Claimable(namespace, uses))...), err
}

// backfill writes a claim whatever the verifier says, since the name is in use and no
// other namespace may have it meanwhile. Without a yes, it marks the claim.
func (k *Keeper) backfill(ctx context.Context, missing []repair, result *sweepResult) {
	verified := k.verified(ctx, missing)
	exclusions := &exclusions{source: k.ruleSource}
	for _, r := range missing {
		next := &Claim{Host: r.name, Namespace: r.namespace(), Unverified: !verified(r.name)}
		switch {
		case !r.claim.sameVersion(k.cache.get(r.name)):
			continue // Another server got there first.
		case r.heir == "" && next.Unverified:
			k.queue.AddAfter(r.name, reverifyPeriod)
			continue
		case r.heir != "" && r.claim != nil:
			if excluded, err := exclusions.confirm(ctx, r.claim); !excluded {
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

// verified asks the verifier about some repairs. With no verifier, every name passes.
func (k *Keeper) verified(ctx context.Context, repairs []repair) func(name string) bool {
	if k.verifier == nil {
		return func(string) bool { return true }
	}
	ctx, cancel := context.WithTimeout(ctx, verifyTimeout)
	defer cancel()
	questions := make([]question, len(repairs))
	for i, r := range repairs {
		questions[i] = question{Namespace: r.namespace(), Host: r.name}
	}
	answers, _ := k.verifier.askAll(ctx, questions, false) // A failure is logged, and is no yes.
	return func(name string) bool { return answers[name].allowed }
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
