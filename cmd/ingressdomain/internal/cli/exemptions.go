package cli

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/snapshot"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/text"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// exemptionJSON is a DomainExemption in force. A tenant learns only its name and its end.
type exemptionJSON struct {
	Name              string                      `json:"name"`
	Expires           metav1.Time                 `json:"expires"`
	Reason            string                      `json:"reason,omitempty"`
	Namespaces        []string                    `json:"namespaces,omitempty"`
	NamespaceSelector *v1alpha1.NamespaceSelector `json:"namespaceSelector,omitempty"`
	Hosts             []string                    `json:"hosts,omitempty"`
	// Covers are the stored objects with a violation that it lets through.
	Covers []objectJSON `json:"covers,omitempty"`
}

type objectJSON struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Kind      string `json:"kind"`
	Group     string `json:"group"`

	key snapshot.Key
}

// describeExemptions returns those for the namespace only, or all if only is empty.
func describeExemptions(state *snapshot.Snapshot, results []snapshot.Result, only string) (described []exemptionJSON) {
	for _, e := range state.Exemptions {
		isFor := func(namespace string) bool {
			named, _ := e.Names(state.Evaluator.Namespace(namespace))
			return named
		}
		if only != "" && !isFor(only) {
			continue
		}
		next := exemptionJSON{Name: e.Name, Expires: e.Spec.Expires, Reason: e.Spec.Reason, Namespaces: e.Spec.Namespaces, NamespaceSelector: e.Spec.NamespaceSelector, Hosts: e.Spec.Hosts}
		for _, r := range results {
			if slices.ContainsFunc(r.Violations, func(v policy.Violation) bool { return e.Covers(v.Use) }) && isFor(r.Namespace) {
				next.Covers = append(next.Covers, objectJSON{r.Namespace, r.Name, r.Kind.Name(), r.Kind.Resource().Group, r.Key})
			}
		}
		described = append(described, next)
	}
	return described
}

func (s streams) printExemptions(exemptions []exemptionJSON) {
	if len(exemptions) > 0 {
		s.printf("\nExemptions in force:\n")
	}
	for _, e := range exemptions {
		s.printf("  %s, until %s\n", text.Line(e.Name), e.Expires.UTC().Format(time.RFC3339))
		if e.Reason == "" { // It is from a tenant's report, which has no more.
			continue
		}
		scope := describeOwners(e.Namespaces, e.NamespaceSelector)
		if len(e.Hosts) > 0 {
			scope += ", on " + text.Some(e.Hosts)
		}
		var covers []string
		for _, object := range e.Covers {
			covers = append(covers, object.key.String())
		}
		s.printf("    for: %s\n    reason: %s\n    lets through: %s\n", scope, strconv.Quote(e.Reason), cmp.Or(strings.Join(covers, ", "), "nothing that is stored"))
	}
}
