package ingressdomain

import (
	"context"
	"fmt"
	"slices"

	"github.com/ingressdomain/admission/internal/live/source"
)

// slipsListed is how many of each sort of slip are spelt out.
const slipsListed = 5

// slips returns what is probably a mistake in a policy that is being written.
func (d *dispatcher) slips(ctx context.Context, draft *source.StoredPolicy) []string {
	ctx, cancel := context.WithTimeout(ctx, previewTime)
	defer cancel()

	var slips []string
	if missing := missingNamespaces(ctx, d.caches.Namespaces, draft.Spec.Namespaces); len(missing) > 0 {
		slips = append(slips, fmt.Sprintf("it lists %d namespace(s) that do not exist, and whoever creates one gets its hosts: %.64q", len(missing), missing[:min(len(missing), slipsListed)]))
	}
	rivals := d.caches.Policies.Index.Rivals(draft.Policy)
	for _, rival := range rivals[:min(len(rivals), slipsListed)] {
		slips = append(slips, fmt.Sprintf("%s gives %q to other namespaces, and the owners of both will share it", rival.Policy, rival.Pattern))
	}
	if len(rivals) > slipsListed {
		slips = append(slips, fmt.Sprintf("so it is with %d more patterns", len(rivals)-slipsListed))
	}
	return slips
}

// missingNamespaces confirms those that will be spelt out, because one apply may hold a namespace and its policy.
func missingNamespaces(ctx context.Context, cache *source.Namespaces, namespaces []string) []string {
	missing := slices.DeleteFunc(slices.Clone(namespaces), cache.Exists)
	for _, name := range missing[:min(len(missing), slipsListed)] {
		if cache.Err() != nil || cache.Confirm(ctx, name) != nil {
			return nil
		}
	}
	return slices.DeleteFunc(missing, cache.Exists)
}
