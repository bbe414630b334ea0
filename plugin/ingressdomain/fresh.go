package ingressdomain

import (
	"context"
	"time"

	"github.com/ingressdomain/admission/plugin/ingressdomain/hosts"
	"github.com/ingressdomain/admission/plugin/ingressdomain/policy"
)

// refusalGrace is how long a refusal waits for a policy that was written a moment
// ago through another server, and so is not expected here.
const refusalGrace = 200 * time.Millisecond

// freshVerdict applies the policies, and makes sure that no refusal rests on a cache
// that lags behind what the client has just written.
func (c *cluster) freshVerdict(ctx context.Context, name string, uses []hosts.Use, lenient bool) (policy.Namespace, policy.Verdict, error) {
	c.policies.AwaitWrites(ctx, uses)
	var expired <-chan time.Time
	for {
		changed := c.policies.Changed()
		namespace, found, err := c.applyPolicies(ctx, name, uses)
		if err != nil || lenient || len(found.Violations) == 0 || found.Violations[0].Limit > 0 {
			return namespace, found, err
		}
		if expired == nil {
			expired = time.After(refusalGrace)
		}
		select {
		case <-changed:
		case <-expired:
			return namespace, found, nil
		case <-ctx.Done():
			return namespace, found, nil
		}
	}
}

// applyPolicies judges on the cached labels of the namespace. It reads them live
// instead if they are missing, or if a refusal or a warning would rest on them.
func (c *cluster) applyPolicies(ctx context.Context, name string, uses []hosts.Use) (policy.Namespace, policy.Verdict, error) {
	set, cached := c.cachedLabels(name)
	namespace := policy.Namespace{Name: name, Labels: set}
	doubtful := func(v policy.Verdict) bool { return v.UsedLabels && (!cached || len(v.Violations) > 0) }

	found := c.Index.Enforced().Judge(namespace, uses)
	if doubtful(found) {
		live, err := c.liveNamespace(ctx, name)
		return live, c.Index.Enforced().Judge(live, uses), err
	}
	if c.Rehearsing() && doubtful(c.Index.Rehearsal().Judge(namespace, uses)) {
		// A rehearsal must not fail a request, so an error only leaves it stale.
		if live, err := c.liveNamespace(ctx, name); err == nil {
			namespace = live
		}
	}
	return namespace, found, nil
}
