package claims

import (
	"context"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/verdict"

	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/live/source"
)

// ruleSource is what the keeper needs of the policies and namespaces, beyond their cached content.
type ruleSource interface {
	// Ready returns an error if the caches cannot be relied on.
	Ready() error
	// Revision changes with the caches.
	Revision() uint64
	ConfirmNamespace(ctx context.Context, name string) error
	CatchUpRules(context.Context) error
	// Live answers from consistent reads that start no earlier than this call.
	Live(context.Context) (liveStandings, error)
}

// liveStandings says how the policies place a namespace toward a name, by reads that can fail.
type liveStandings func(ctx context.Context, namespace, host string) (policy.Standing, error)

// clusterRules is the ruleSource of a real cluster.
type clusterRules struct {
	*source.Health
	policies   *source.Policies
	namespaces *source.Namespaces
}

func (r clusterRules) Revision() uint64 {
	return r.policies.Changed.Count() + r.namespaces.Changed.Count()
}

func (r clusterRules) ConfirmNamespace(ctx context.Context, name string) error {
	return r.namespaces.Confirm(ctx, name)
}

func (r clusterRules) CatchUpRules(ctx context.Context) error {
	var reads errgroup.Group
	reads.Go(func() error { return r.policies.CatchUp(ctx) })
	reads.Go(func() error { return r.namespaces.CatchUp(ctx) })
	return reads.Wait()
}

func (r clusterRules) Live(ctx context.Context) (liveStandings, error) {
	index, err := r.policies.Live(ctx)
	if err != nil {
		return nil, err
	}
	read := map[string]policy.Namespace{}
	return func(ctx context.Context, name, host string) (policy.Standing, error) {
		namespace, known := read[name]
		if !known {
			if namespace, err = r.namespaces.Live(ctx, name); err != nil {
				return policy.Excluded, err
			}
			read[name] = namespace
		}
		return index.Enforced().Standing(namespace, host), nil
	}, nil
}

// vacancies confirms by consistent reads that a claim no longer keeps its name. Rule 3 wants those
// reads to come after the claim was seen, so one of each serves for all the claims that were seen before it.
type vacancies struct {
	keeper *Keeper
	live   liveStandings
	within map[string]*verdict.FirstCome // By namespace.
}

// confirm reports whether a claim may pass to a namespace.
func (v *vacancies) confirm(ctx context.Context, claim *Claim, to string) (vacant bool, err error) {
	if described := v.keeper.cache.describe(claim); v.keeper.rules.Yields(claim.Host, described, to) {
		rules, err := v.rulesWithin(ctx, claim.Namespace)
		return err == nil && rules.Yields(claim.Host, described, to), err
	}
	if v.live == nil {
		if v.live, err = v.keeper.ruleSource.Live(ctx); err != nil {
			return false, err
		}
	}
	standing, err := v.live(ctx, claim.Namespace, claim.Host)
	return err == nil && standing == policy.Excluded, err
}

// rulesWithin returns the rules as they are now, on a consistent read of one namespace's objects.
func (v *vacancies) rulesWithin(ctx context.Context, namespace string) (*verdict.FirstCome, error) {
	if v.within[namespace] == nil {
		if err := v.keeper.ruleSource.CatchUpRules(ctx); err != nil {
			return nil, err
		}
		var objects []*kinds.Object
		if namespace != metav1.NamespaceAll { // Otherwise the claim is malformed.
			var err error
			if objects, err = v.keeper.objects.In(ctx, namespace); err != nil {
				return nil, err
			}
		}
		if v.within == nil {
			v.within = map[string]*verdict.FirstCome{}
		}
		v.within[namespace] = v.keeper.rules.Among(objects)
	}
	return v.within[namespace], nil
}

// forget must be called after a claim is read again, because the reads are then older than the claim.
func (v *vacancies) forget() { v.live, v.within = nil, nil }
