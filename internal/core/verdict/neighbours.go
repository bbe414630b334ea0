package verdict

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// guardNeighbours refuses what the policies allow, and yet reaches another namespace by no first-come name of
// its own. It reports whether it looked at claims.
func (e *Evaluator) guardNeighbours(view policy.View, namespace policy.Namespace, footprint *kinds.Footprint, found *policy.Verdict) (byClaims bool) {
	var rules *FirstCome
	var holders map[string]string
	for _, use := range footprint.Uses {
		if !use.IsHost() {
			continue
		}
		covers := use.Kind == hosts.Wildcard && use.Role == hosts.RoleMention && (use.InTLS() || use.InAnnotation())
		service := hosts.LikelyNamespace(use.Value)
		if service != namespace.Name && use.Role == hosts.RoleMention && (!use.InTLS() || footprint.Scope.OwnIssuer) {
			service = ""
		}
		if !covers && service == "" || use.PassesAtEdge() && view.IsEdge(namespace) ||
			slices.ContainsFunc(found.Violations[:min(len(found.Violations), maxCompared)], func(v policy.Violation) bool { return v.Use == use || v.Reason.IsLimit() }) {
			continue
		}
		if byClaims = true; rules == nil {
			rules, holders = new(e.firstCome(view)), map[string]string{}
			rules.writer = namespace.Name
		}
		violation := rules.guardService(use, service)
		if covers && violation.Reason == "" {
			if _, known := holders[use.Value]; !known {
				holders[use.Value] = rules.holderBelow(use.Value)
			}
			if holder := holders[use.Value]; holder != "" {
				violation = policy.Violation{Reason: policy.ReasonWildcardCoversClaim, Use: use, Holder: holder}
			}
		}
		if violation.Reason != "" {
			found.Violations = append(found.Violations, violation)
		}
	}
	if byClaims && len(found.Violations) > 0 {
		refused := sets.New[hosts.Use]()
		for _, v := range found.Violations {
			refused.Insert(v.Use)
		}
		found.FirstCome = slices.DeleteFunc(found.FirstCome, refused.Has)
	}
	return byClaims
}

// guardService judges a use that looks like a Service name of some namespace. Whoever held the name before there
// was such a namespace keeps it.
func (r *FirstCome) guardService(use hosts.Use, service string) policy.Violation {
	if service == "" || r.view.Governs(use.Value) {
		return policy.Violation{}
	}
	claim := r.Claims.Claim(use.Value)
	if service == r.writer {
		if held := r.Holder(use.Value, claim); held.Excludes(r.writer) && r.Standing(held.Namespace, use.Value) != policy.Given {
			return policy.Violation{Reason: policy.ReasonHostClaimed, Use: use, Holder: held.Namespace, FreesIn: held.FreesIn}
		}
	} else if _, exists := r.namespaces.Labels(service); exists && (claim == nil || claim.Namespace != r.writer) {
		return policy.Violation{Reason: policy.ReasonServiceNotOwned, Use: use}
	}
	return policy.Violation{}
}

// guardFlatNames refuses a free flat name that also ends with the longer name of another of the pattern's owners.
func (e *Evaluator) guardFlatNames(view policy.View, namespace string, found *policy.Verdict) {
	found.FirstCome = slices.DeleteFunc(found.FirstCome, func(use hosts.Use) bool {
		label, _, _ := strings.Cut(use.Value, ".")
		if !use.CanHold() || !strings.HasSuffix(label, namespace) {
			return false
		}
		for other := label; len(other) > len(namespace); _, other, _ = strings.Cut(other, "-") {
			if _, exists := e.state.Namespaces.Labels(other); !exists || !view.BindsByName(use.Value) || view.Standing(e.Namespace(other), use.Value) == policy.Excluded {
				continue
			} else if rules := e.firstCome(view); rules.Holder(use.Value, e.state.Claims.Claim(use.Value)).Basis != Free {
				return false
			}
			found.Violations = append(found.Violations, policy.Violation{Reason: policy.ReasonHostNotOwned, Use: use, Detail: "its first label ends with the longer name of another namespace"})
			return true
		}
		return false
	})
}

// maxCompared keeps the search for an earlier violation of a use linear. Past it, a use may get a second.
const maxCompared = 100

// holderBelow returns another namespace that holds a first-come name which a wildcard certificate or record covers, or "".
func (r *FirstCome) holderBelow(wildcard string) string {
	domain := strings.TrimPrefix(wildcard, "*.")
	// The last stands for the free names, which a wildcard route may hold.
	for _, name := range slices.Concat(r.Claims.ClaimsBelow(domain), r.Objects.NamesBelow(domain), []string{"0." + domain}) {
		if held := r.Holder(name, r.Claims.Claim(name)); held.Excludes(r.writer) && r.Standing(held.Namespace, name) != policy.Given && r.Standing(r.writer, name) != policy.Given {
			return held.Namespace
		}
	}
	return ""
}
