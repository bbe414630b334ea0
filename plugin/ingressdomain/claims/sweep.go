package claims

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ingressdomain/admission/internal/metrics"
	"github.com/ingressdomain/admission/plugin/ingressdomain/policy"
)

const (
	sweepPeriod = 5 * time.Second
	// sweepWrites bounds the backfills, and the releases, of one sweep. A large
	// cluster is backfilled at about a hundred writes a second at most.
	sweepWrites = 500
	// sweepTimeout keeps a request that hangs from stopping the sweeper.
	sweepTimeout = time.Minute
)

// sweep repairs these states, all by writes that are safe for any number of servers
// to race for:
//
//   - A first-come name is in use but has no claim, or has the claim of a namespace
//     outside its pool: the holder gets the claim.
//   - A claim is unused, because its Ingress was deleted or never stored: it is
//     released after the hold.
func (k *Keeper) sweep(ctx context.Context) error {
	if cmp.Or(k.policies.Ready(), k.ingresses.Err(), k.claims.Err()) != nil {
		metrics.Sweeps.WithLabelValues("skipped").Inc()
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, sweepTimeout)
	defer cancel()

	var due []*Claim
	var missing []backfill
	for _, host := range k.table.unsettled() {
		claim, expired := k.table.observe(host)
		if expired {
			due = append(due, claim)
		}
		if holder := k.table.holder(host, claim, k.policies.Standing); holder.Basis == ByIngress {
			if standing := k.policies.Standing(holder.Namespace, host); standing == policy.InPool || standing == policy.Unowned {
				missing = append(missing, backfill{host, claim, holder.Namespace})
			}
		}
	}

	if err := errors.Join(k.release(ctx, due), k.backfill(ctx, missing)); err != nil {
		metrics.Sweeps.WithLabelValues("error").Inc()
		return err
	}
	metrics.Sweeps.WithLabelValues("success").Inc()
	return nil
}

// unsettled returns every name but those whose claim is for their only user.
func (t *Table) unsettled() []string {
	t.mu.RLock()
	defer t.mu.RUnlock()
	var names []string
	for host, r := range t.records {
		settled := r.claim != nil && len(r.users) == 1 && r.users[0].Namespace == r.claim.Namespace
		if !settled && !strings.HasPrefix(host, "*.") {
			names = append(names, host)
		}
	}
	return names
}

// observe returns the claim of a host, if any, and whether its hold has run out. It
// starts the hold of a claim that it finds unused.
func (t *Table) observe(host string) (claim *Claim, expired bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	r := t.records[host]
	if r == nil || r.claim == nil {
		return nil, false
	}
	if r.usedBy(r.claim.Namespace) {
		return r.claim, false
	}
	if r.idleSince.IsZero() {
		r.idleSince = t.clock.Now()
	}
	return r.claim, t.clock.Since(r.idleSince) >= t.hold(r.claim.Namespace)
}

// release follows rule 2.
func (k *Keeper) release(ctx context.Context, due []*Claim) error {
	byNamespace := map[string][]*Claim{}
	for _, claim := range due {
		byNamespace[claim.Namespace] = append(byNamespace[claim.Namespace], claim)
	}
	var failed failures
	budget := sweepWrites
	for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
		inUse, err := k.store.namesInUse(ctx, namespace)
		if err != nil {
			failed.add("listing the Ingresses of "+namespace, err)
			continue
		}
		claims := byNamespace[namespace]
		slices.SortFunc(claims, func(a, b *Claim) int { return cmp.Compare(a.Host, b.Host) })
		for _, claim := range claims {
			if inUse.Has(claim.Host) || !claim.sameVersion(k.table.claim(claim.Host)) {
				continue
			}
			failed.add("releasing "+claim.Host, countWrite("release", k.store.delete(ctx, claim)))
			if budget--; budget == 0 {
				return failed.err()
			}
		}
	}
	return failed.err()
}

type backfill struct {
	host      string
	current   *Claim // Nil, or the claim of a namespace outside the pool.
	namespace string
}

func (k *Keeper) backfill(ctx context.Context, missing []backfill) error {
	slices.SortFunc(missing, func(a, b backfill) int { return cmp.Compare(a.host, b.host) })
	exclusions := &exclusions{policies: k.policies}
	var failed failures
	budget := sweepWrites
	for _, b := range missing {
		if !b.current.sameVersion(k.table.claim(b.host)) {
			continue // Another server got there first.
		}
		if b.current != nil {
			if excluded, err := exclusions.confirm(ctx, b.current); !excluded {
				failed.add("backfilling "+b.host, err)
				continue
			}
		}
		failed.add("backfilling "+b.host, k.write(ctx, "backfill", b.host, b.current, b.namespace))
		if budget--; budget == 0 {
			break
		}
	}
	return failed.err()
}

// failures lets a sweep go on past one bad claim, and report many in one line.
type failures struct {
	first error
	count int
}

func (f *failures) add(doing string, err error) {
	if err == nil || errors.Is(err, errStale) {
		return
	}
	if f.count++; f.first == nil {
		f.first = fmt.Errorf("%s: %w", doing, err)
	}
}

func (f *failures) err() error {
	if f.count > 1 {
		return fmt.Errorf("%w (and %d more)", f.first, f.count-1)
	}
	return f.first
}
