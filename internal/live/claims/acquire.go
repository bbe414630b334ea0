package claims

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/core/verdict"
	"github.com/ingressdomain/admission/internal/live/feed"
	"github.com/ingressdomain/admission/internal/live/metrics"
)

// Options say how to take the names of a plan.
type Options struct {
	// User is passed to the verifier.
	User string
	// DryRun asks for the verdict without the writes.
	DryRun bool
	// AdmittedAnyway says that the object will be stored whatever the verdict, so its
	// free names are taken even if others are refused.
	AdmittedAnyway bool
}

// taking is the state of one call of Acquire.
type taking struct {
	*Keeper
	Options
	plan      *verdict.Plan
	sightings map[string]sighting
	vacancies vacancies
	// answers are those of the verifier for the request's own namespace, by name.
	answers map[string]answer

	toTake     []verdict.Takeable
	violations []policy.Violation
	// paid is set once the request has been charged to its namespace's rate limit.
	paid bool
	// promised are the names for which room in the quota is set aside until the request ends.
	promised []string
}

// sighting is the latest that a request has seen of a name's claim.
type sighting struct {
	claim *Claim // Nil if there was none.
	// live is set if it was read from the store during this request.
	live bool
}

// Acquire returns the violations on the first-come names of a write. With none, the
// names that it adds are now claimed for its namespace. An error means that there is
// no verdict.
func (k *Keeper) Acquire(ctx context.Context, plan *verdict.Plan, options Options) ([]policy.Violation, error) {
	t := &taking{Keeper: k, Options: options, plan: plan, sightings: make(map[string]sighting, len(plan.Names)), vacancies: vacancies{keeper: k}, answers: map[string]answer{}}
	if err := t.need(ctx, k.cache.readable); err != nil {
		return nil, err
	}
	defer func() {
		countConflicts(t.violations)
		k.shares.withdraw(plan.Namespace, t.promised)
	}()
	for _, step := range []func(context.Context) error{t.look, t.checkHolders, t.reserve, t.verify, t.claimAll} {
		if err := step(ctx); err != nil || t.refused() {
			return t.violations, err
		}
	}
	return t.violations, nil
}

// need returns nil if a cache is ready. A request that can be refused waits a little for that.
func (t *taking) need(ctx context.Context, ready func() error) error {
	if t.AdmittedAnyway {
		return ready()
	}
	return feed.Await(ctx, ready)
}

// allot goes by the claims seen so far. A name with no claim in force may be held by a
// stored object of any enforced kind, so it needs all of those. No other name does, and
// so one broken kind stops only the writes that could take a name from it.
func (t *taking) allot(ctx context.Context) error {
	if slices.ContainsFunc(t.plan.Names, func(name *verdict.Name) bool {
		return name.Held && t.plan.Holder(name.Host, t.claimOf(name.Host)).Basis != verdict.ByClaim
	}) {
		if err := t.renewObjects(ctx, t.need(ctx, t.objects.Err)); err != nil {
			t.violations = nil
			return err
		}
	}
	t.toTake, t.violations = t.plan.Allot(t.claimOf)
	return nil
}

// renewObjects comes before a stored object is taken for a holder, or none is. unsynced is why they are not synced.
func (k *Keeper) renewObjects(ctx context.Context, unsynced error) error {
	if unsynced != nil {
		return unsynced
	}
	return k.objects.Renew(ctx)
}

// refused reports whether there is no point in going on.
func (t *taking) refused() bool { return len(t.violations) > 0 && !t.AdmittedAnyway }

// look finds the claim of each name. The cache usually will do, because a write that is based on
// a stale claim fails. A dry run makes no write, and the verifier is asked before the write, so
// those two read the store.
func (t *taking) look(ctx context.Context) error {
	unsynced := t.cache.Err() != nil
	var toRead []string
	added := 0
	for _, name := range t.plan.Names {
		if name.Added {
			added++
		}
		if unsynced || name.Added && (t.DryRun || t.rules.Verifies(name.Host)) {
			toRead = append(toRead, name.Host)
		} else {
			t.sightings[name.Host] = sighting{claim: t.cache.get(name.Host)}
		}
	}
	if len(toRead) == 0 {
		return nil
	}
	err := t.pay(ctx, added)
	for i := 0; i < len(toRead) && err == nil; i++ {
		err = t.read(ctx, toRead[i])
	}
	return err
}

// pay charges the request to its namespace's rate limit, once, before its first read or write.
func (t *taking) pay(ctx context.Context, names int) error {
	if t.paid || names == 0 {
		return nil
	}
	t.paid = true
	return t.shares.pay(ctx, t.plan.Namespace, names, t.DryRun)
}

func (t *taking) read(ctx context.Context, name string) error {
	claim, err := t.store.get(ctx, name)
	t.sightings[name] = sighting{claim, true}
	if err != nil {
		return fmt.Errorf("reading the claim of %s: %w", hosts.Quote(name), err)
	}
	return nil
}

func (t *taking) claimOf(name string) *verdict.Claim {
	return t.cache.describe(t.sightings[name].claim)
}

// checkHolders lets no refusal rest on a cache alone. One violation that the store confirms
// is enough to refuse, so the rest are not read.
func (t *taking) checkHolders(ctx context.Context) error {
	if err := t.allot(ctx); err != nil {
		return err
	} else if err := t.contest(ctx); err != nil {
		t.violations = nil
		return err
	} else if !t.refused() {
		return nil
	}
	for _, violation := range t.violations {
		if stands, err := t.confirm(ctx, violation); err != nil {
			t.violations = nil
			return err
		} else if stands {
			break
		}
	}
	return t.allot(ctx)
}

// confirm brings up to date what a violation rests on, and reports whether it may still stand.
func (t *taking) confirm(ctx context.Context, violation policy.Violation) (stands bool, err error) {
	if violation.Reason == policy.ReasonClaimQuotaExceeded {
		return true, t.cache.CatchUp(ctx)
	} else if violation.Reason != policy.ReasonHostClaimed {
		return true, nil
	}
	name := violation.Use.Value
	if !t.sightings[name].live {
		if err := t.read(ctx, name); err != nil {
			return false, err
		}
	}
	holder := t.plan.Holder(name, t.claimOf(name))
	if !holder.Excludes(t.plan.Namespace) {
		return false, nil
	}
	if holder.Object != nil {
		err = t.objects.CatchUp(ctx, holder.Object.Kind)
	} else if object := t.rules.Withholding(name, holder.Namespace); object != nil {
		err = t.objects.CatchUp(ctx, object.Kind)
	}
	if err == nil && t.rules.Standing(holder.Namespace, name) == policy.InPool {
		err = t.ruleSource.ConfirmNamespace(ctx, holder.Namespace) // A label may have put the holder out of the pool.
	}
	return t.plan.Holder(name, t.claimOf(name)).Excludes(t.plan.Namespace), err
}

// reserve takes the request's names from its namespace's share, and its new claims from the quota.
func (t *taking) reserve(ctx context.Context) error {
	if err := t.pay(ctx, len(t.toTake)); err != nil || t.DryRun {
		return err
	}
	var names []string
	for _, name := range t.toTake {
		if name.Holder.Unrecorded() {
			names = append(names, name.Host)
		}
	}
	if len(names) > maxUnseen { // Without the watch, it would stop halfway.
		if err := feed.Await(ctx, t.cache.Err); err != nil {
			return err
		}
	}
	t.promised = t.shares.promise(t.plan.Namespace, names)
	if len(t.promised) == len(names) {
		return nil
	}
	first := names[len(t.promised)]
	t.toTake = slices.DeleteFunc(t.toTake, func(name verdict.Takeable) bool {
		past := name.Holder.Unrecorded() && name.Host >= first // The names are sorted.
		if past {
			t.violations = append(t.violations, t.plan.PastQuota(name.Name))
		}
		return past
	})
	return nil
}

func (t *taking) claimAll(ctx context.Context) error {
	for _, name := range t.toTake {
		if t.refused() || t.DryRun {
			break
		}
		if err := t.claim(ctx, name); errors.Is(err, errPastQuota) {
			t.violations = append(t.violations, t.plan.PastQuota(name.Name))
		} else if err != nil {
			return fmt.Errorf("claiming %s: %w", hosts.Quote(name.Host), err)
		}
	}
	return nil
}

func countConflicts(violations []policy.Violation) {
	for _, violation := range violations {
		if violation.Reason == policy.ReasonHostClaimed {
			metrics.ClaimConflicts.WithLabelValues().Inc()
		}
	}
}
