package claims

import (
	"context"

	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/live/source"
)

// ruleSource is what the keeper needs of the policies and namespaces, beyond their cached content.
type ruleSource interface {
	// Ready returns an error if the caches cannot be relied on.
	Ready() error
	// Revision changes with the caches.
	Revision() uint64
	CatchUpNamespaces(context.Context) error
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

func (r clusterRules) CatchUpNamespaces(ctx context.Context) error { return r.namespaces.CatchUp(ctx) }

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

// exclusions confirms by consistent reads that a claim's namespace is outside the pool of its
// name. Rule 3 wants those reads to come after the claim was seen, so one list of the policies
// serves for all the claims that were seen before it.
type exclusions struct {
	source ruleSource
	live   liveStandings
}

func (e *exclusions) confirm(ctx context.Context, claim *Claim) (excluded bool, err error) {
	if e.live == nil {
		if e.live, err = e.source.Live(ctx); err != nil {
			return false, err
		}
	}
	standing, err := e.live(ctx, claim.Namespace, claim.Host)
	return err == nil && standing == policy.Excluded, err
}

// forget must be called after a claim is read again, because the list is then older than the claim.
func (e *exclusions) forget() { e.live = nil }
