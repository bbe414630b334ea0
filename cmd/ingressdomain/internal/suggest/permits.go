package suggest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/policyfile"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/snapshot"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/text"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// Permits adds objects to the snapshot, with the permits that they need there, and returns those permits. Each
// policy is named after its content, so that applying it takes away nothing that an earlier one gave.
func Permits(s *snapshot.Snapshot, objects []*kinds.Object) (policies []v1alpha1.DomainPolicy, refused []snapshot.Result) {
	for _, object := range objects {
		s.SetObject(object)
	}
	g := &suggester{snapshot: s, intents: []policy.View{s.Index.Enforced()}}
	permits := s.Evaluator.Permits(objects, everyViolation).Of
	for _, namespace := range slices.Sorted(maps.Keys(permits)) {
		content, _ := json.Marshal(policy.Pack(permits[namespace])) // API types always encode.
		policies = append(policies, permitPolicies(fmt.Sprintf("permits-%.4x", sha256.Sum256(content)), namespace, permits[namespace], g.describeAgainst)...)
	}
	for i := range policies {
		compiled, _ := policy.Compile(&policies[i]) // Each permit has been validated.
		s.Index.Set(compiled)
	}
	return policies, failing(s.Evaluator, objects)
}

func permitPolicies(family, namespace string, permits []v1alpha1.Permit, against func(namespace, host string) string) (policies []v1alpha1.DomainPolicy) {
	for i, list := range policy.Pack(permits) {
		uses := sets.New[string]()
		for _, p := range list {
			if p.Host == "" || p.Use == v1alpha1.UseDefaultBackend {
				uses.Insert(string(p.Use))
			} else {
				uses.Insert(p.Host + against(namespace, p.Host))
			}
		}
		review := fmt.Sprintf("These let %s go on with what it does not own: %s. Remove each permit that it should not have.", namespace, text.Some(sets.List(uses)))
		name := strings.TrimSuffix(fmt.Sprintf("%s-part%d", family, i+1), "-part1")
		policies = append(policies, policyfile.New(name, namespace, v1alpha1.DomainPolicySpec{Namespaces: []string{namespace}, Permits: list}, review)...)
	}
	return policies
}

func (g *suggester) describeAgainst(namespace, host string) string {
	if ref, objected := g.objection(namespace, host); objected && !isSuggestion(ref) {
		return fmt.Sprintf(" (against %s)", ref)
	}
	return ""
}
