package suggest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/policyfile"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/snapshot"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// Permits adds objects to the snapshot, with the permits that they need there, and returns those permits. Each
// policy is named after its content, so that applying it takes away nothing that an earlier one gave.
func Permits(s *snapshot.Snapshot, objects []*kinds.Object) (policies []v1alpha1.DomainPolicy, refused []snapshot.Result) {
	for _, object := range objects {
		s.SetObject(object)
	}
	g := &suggester{snapshot: s, intents: []policy.View{s.Index.Enforced()}, routed: map[string][]string{}}
	for _, object := range objects {
		for _, v := range s.Evaluator.Audit(object).Violations {
			if v.Holder != "" {
				g.routed[v.Use.Value] = []string{v.Holder}
			}
		}
	}
	permits := s.Evaluator.Permits(objects, everyViolation).Of
	for _, namespace := range slices.Sorted(maps.Keys(permits)) {
		content, _ := json.Marshal(policy.Pack(permits[namespace])) // API types always encode.
		policies = append(policies, permitPolicies(fmt.Sprintf("permits-%.4x", sha256.Sum256(content)), namespace, permits[namespace], g.markOfPermits)...)
	}
	for i := range policies {
		compiled, _ := policy.Compile(&policies[i]) // Each permit has been validated.
		s.Index.Set(compiled)
	}
	return policies, failing(s.Evaluator, objects)
}

func permitPolicies(family, namespace string, permits []v1alpha1.Permit, mark func(namespace string, permits []v1alpha1.Permit) string) (policies []v1alpha1.DomainPolicy) {
	for i, list := range policy.Pack(permits) {
		name := strings.TrimSuffix(fmt.Sprintf("%s-part%d", family, i+1), "-part1")
		policies = append(policies, policyfile.New(name, namespace, v1alpha1.DomainPolicySpec{Namespaces: []string{namespace}, Permits: list}, mark(namespace, list))...)
	}
	return policies
}
