package ingressdomain

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// redactTimeout bounds the authorizer, which may be remote. The verdict is in by then.
const redactTimeout = 2 * time.Second

// redact returns violations without the names of the policies and holders that the
// requester could not look up. Only for the listed ones is the authorizer asked.
func (d *dispatcher) redact(ctx context.Context, a admission.Attributes, violations []policy.Violation, mayAsk bool) []policy.Violation {
	ctx, cancel := context.WithTimeout(ctx, redactTimeout)
	defer cancel()

	violations = slices.Clone(violations)
	for i := range violations {
		v, ask := &violations[i], mayAsk && i < maxListed
		if v.Policy.Name != "" && (!ask || !d.may(ctx, a, "get", v1alpha1.DomainPolicies, v.Policy.Name)) {
			v.Policy = policy.Ref{}
		}
		if v.Holder != "" && (!ask || !d.may(ctx, a, "get", v1alpha1.HostClaims, v.Use.Value)) {
			v.Holder = ""
		}
	}
	return violations
}

// may reports whether the requester is allowed a cluster-wide request. An error
// counts as no.
func (d *dispatcher) may(ctx context.Context, a admission.Attributes, verb string, resource schema.GroupVersionResource, name string) bool {
	if a.GetUserInfo() == nil {
		return false
	}
	decision, _, _ := d.authorizer.Authorize(ctx, authorizer.AttributesRecord{
		User:            a.GetUserInfo(),
		Verb:            verb,
		APIGroup:        resource.Group,
		APIVersion:      resource.Version,
		Resource:        resource.Resource,
		Name:            name,
		ResourceRequest: true,
	})
	return decision == authorizer.DecisionAllow
}
