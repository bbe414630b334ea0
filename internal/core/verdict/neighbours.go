package verdict

import (
	"slices"
	"strings"

	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// guardNeighbours refuses what the policies allow, and yet reaches another namespace by no first-come name of
// its own. It reports whether it looked at claims.
func (e *Evaluator) guardNeighbours(view policy.View, namespace policy.Namespace, uses []hosts.Use, found *policy.Verdict) (byClaims bool) {
	for _, use := range uses {
		covers := use.Kind == hosts.Wildcard && use.Role == hosts.RoleMention && (use.InTLS() || use.InAnnotation())
		other := ""
		if use.Kind == hosts.Name && use.Role != hosts.RoleMention && use.Role != hosts.RoleCertificate {
			other = hosts.LikelyNamespace(use.Value)
		}
		if !covers && other == "" || use.PassesAtEdge() && view.IsEdge(namespace) ||
			slices.ContainsFunc(found.Violations[:min(len(found.Violations), maxCompared)], func(v policy.Violation) bool { return v.Use == use || v.Reason.IsLimit() }) {
			continue
		}
		rules := e.firstCome(view)
		if rules.writer = namespace.Name; covers {
			byClaims = true
			if holder := rules.holderBelow(use.Value); holder != "" {
				found.Violations = append(found.Violations, policy.Violation{Reason: policy.ReasonWildcardCoversClaim, Use: use, Holder: holder})
			}
		} else if _, exists := e.state.Namespaces.Labels(other); exists && !view.Governs(use.Value) && !rules.hasClaim(use.Value) {
			found.FirstCome = slices.DeleteFunc(found.FirstCome, func(first hosts.Use) bool { return first == use })
			found.Violations = append(found.Violations, policy.Violation{Reason: policy.ReasonServiceNotOwned, Use: use})
		}
	}
	return byClaims
}

// maxCompared keeps the search for an earlier violation of a use linear. Past it, a use may get a second.
const maxCompared = 100

// hasClaim reports whether the writer has the claim of a name, as from before there was a namespace to go with it.
func (r *FirstCome) hasClaim(name string) bool {
	claim := r.Claims.Claim(name)
	return claim != nil && claim.Namespace == r.writer
}

// holderBelow returns another namespace that holds a first-come name which a wildcard certificate or record covers, or "".
func (r *FirstCome) holderBelow(wildcard string) string {
	domain := strings.TrimPrefix(wildcard, "*.")
	// The last stands for the free names, which a wildcard route may hold.
	for _, name := range slices.Concat(r.Claims.ClaimsBelow(domain), r.Objects.NamesBelow(domain), []string{"0." + domain}) {
		if held := r.Holder(name, r.Claims.Claim(name)); held.Excludes(r.writer) && r.Standing(held.Namespace, name) != policy.Granted && r.Standing(r.writer, name) != policy.Granted {
			return held.Namespace
		}
	}
	return ""
}
