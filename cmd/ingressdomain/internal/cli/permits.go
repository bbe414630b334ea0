package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/snapshot"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/text"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// permitJSON is one permit. A tenant is not told its policy or its index there.
type permitJSON struct {
	v1alpha1.ReportedPermit
	Policy *policyJSON `json:"policy,omitempty"`
	Index  *int        `json:"index,omitempty"`
}

func describePermit(state *snapshot.Snapshot, ref policy.Ref, index int) permitJSON {
	p := state.Policies[ref]
	return permitJSON{policy.ReportPermit(&p.Spec.Permits[index], p.Spec.Adopted), new(describePolicy(ref, p)), &index}
}

// firstPermit returns nil if no permit has a part in a result.
func firstPermit(state *snapshot.Snapshot, result snapshot.Result) *permitJSON {
	if len(result.Permitted) == 0 {
		return nil
	}
	return new(describePermit(state, result.Permitted[0].Policy, result.Permitted[0].Index))
}

func (p permitJSON) String() string {
	if p.Policy == nil {
		return p.verb() + ": " + p.Description
	}
	return fmt.Sprintf("%s, permits[%d]: %s", p.Policy, *p.Index, p.Description)
}

func (p permitJSON) verb() string {
	if p.Adopted {
		return "adopted"
	}
	return "permitted"
}

// brief is for a line that shows the host already.
func (p permitJSON) brief() string {
	line := string(p.Use) + " " + p.verb()
	if p.Policy != nil {
		line += " for " + describeOwners(p.Policy.Namespaces, p.Policy.NamespaceSelector)
	}
	return line
}

// isFor reports whether a permit is for a name or wildcard.
func (p permitJSON) isFor(host string) bool {
	return p.Host == host || p.Below != "" && hosts.KindOf(host) == hosts.Name && strings.HasSuffix(host, "."+p.Below)
}

// domain is where a tree shows the permit, or "".
func (p permitJSON) domain() string {
	if p.Below != "" {
		return "*." + p.Below
	}
	return p.Host
}

// permitsOf returns the permits of some policies, in order.
func permitsOf(state *snapshot.Snapshot, policies []policy.Ref) (permits []permitJSON) {
	for _, ref := range policies {
		for i := range state.Policies[ref].Spec.Permits {
			permits = append(permits, describePermit(state, ref, i))
		}
	}
	return permits
}

// policiesOf returns the policies of a namespace, or all of them for "", sorted.
func policiesOf(state *snapshot.Snapshot, namespace string) []policy.Ref {
	if namespace != "" {
		return state.Index.Directory().Of(state.Evaluator.Namespace(namespace))
	}
	return slices.SortedFunc(maps.Keys(state.Policies), func(a, b policy.Ref) int { return cmp.Compare(a.String(), b.String()) })
}

// unusedPermits returns those of a namespace, or of all, that no stored object passes by.
func unusedPermits(state *snapshot.Snapshot, results []snapshot.Result, namespace string) []permitJSON {
	type id struct {
		policy policy.Ref
		index  int
	}
	used := sets.New[id]()
	for _, result := range results {
		for _, p := range result.Permitted {
			used.Insert(id{p.Policy, p.Index})
		}
	}
	return slices.DeleteFunc(permitsOf(state, policiesOf(state, namespace)), func(p permitJSON) bool {
		return p.Policy.Enforcement == v1alpha1.EnforcementWarn || used.Has(id{policy.Ref{Name: p.Policy.Name, Configured: p.Policy.Configured}, *p.Index})
	})
}

// adoptedJSON is a use that passes because it was adopted.
type adoptedJSON struct {
	Namespace string `json:"namespace"`
	v1alpha1.ReportedUse
	// Holder is the other namespace that holds the host, if there is one. A tenant is not told.
	Holder string `json:"holder,omitempty"`
}

// adoptedUses returns the contested ones first, by host.
func adoptedUses(state *snapshot.Snapshot, results []snapshot.Result) []adoptedJSON {
	var contested, others []adoptedJSON
	for _, result := range results {
		for _, use := range result.Adopted {
			found := adoptedJSON{Namespace: result.Namespace, ReportedUse: v1alpha1.ReportedUse{
				Group: result.Kind.Resource().Group, Kind: result.Kind.Name(), Name: result.Name, Field: use.Field(), Value: use.Value,
				Contested: state.Evaluator.IsContested(result.Namespace, use),
			}}
			if !found.Contested {
				others = append(others, found)
				continue
			}
			if holder := state.Evaluator.Holder(use.Value); use.Kind == hosts.Name && holder.Excludes(result.Namespace) {
				found.Holder = holder.Namespace
			}
			contested = append(contested, found)
		}
	}
	slices.SortStableFunc(contested, func(a, b adoptedJSON) int { return cmp.Compare(a.Value, b.Value) })
	return append(contested, others...)
}

func (s streams) printAdopted(all []adoptedJSON) {
	for i, use := range all {
		if use.Contested && i == 0 {
			s.printf("\nAdopted, on contested hosts:\n")
		} else if !use.Contested && (i == 0 || all[i-1].Contested) {
			s.printf("\nAdopted:\n")
		}
		line := fmt.Sprintf("%s: %s", objectName(use.Kind, use.Namespace, use.Name), use.Field)
		if use.Value != "" {
			line += ": " + hosts.Quote(use.Value)
		}
		if use.Holder != "" {
			line += ", which " + use.Holder + " holds"
		}
		s.printf("  %s\n", text.Line(line))
	}
}

// objectName leaves out the kind of an Ingress, as snapshot.Key does.
func objectName(kind, namespace, name string) string {
	return strings.TrimPrefix(kind+" ", kinds.Ingress().Name()+" ") + namespace + "/" + name
}

func (s streams) printPermits(title string, permits []permitJSON) {
	if len(permits) > 0 {
		s.printf("\n%s\n", title)
	}
	for _, p := range permits {
		s.printf("  %s\n", text.Line(p.String()))
	}
}

// notePermits says how to get a permit for what is refused.
func (s streams) notePermits(results []snapshot.Result, command string) {
	if slices.ContainsFunc(results, func(r snapshot.Result) bool { return slices.ContainsFunc(r.Violations, policy.Violation.Permissible) }) {
		s.notef("note: %q prints the narrowest permits for these, which an administrator can apply", command)
	}
}
