package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/snapshot"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/suggest"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/text"
	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
)

type auditJSON struct {
	Results       []resultJSON         `json:"results"`
	Contested     []contest            `json:"contested"`
	Exemptions    []exemptionJSON      `json:"exemptions,omitempty"`
	Adopted       []adoptedJSON        `json:"adopted,omitempty"`
	UnusedPermits []permitJSON         `json:"unusedPermits,omitempty"`
	Overruled     []suggest.Overruling `json:"overruled,omitempty"`
}

// contest is a host that several namespaces use, although not all of them may.
type contest struct {
	Host    string   `json:"host"`
	Allowed []string `json:"allowed"`
	Refused []string `json:"refused"`
}

func newAudit(s streams) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Judge every stored object as if it were created now",
		Long: `Judge every stored object as if it were created now.

With -f or --delete, judge the cluster as it would be after those changes, and show how
that differs from today. Nothing is written.`,
		Example: "  ingressdomain audit\n  ingressdomain audit -f policies.yaml --delete domainpolicy/old",
	}
	output := addOutput(cmd)
	t := addTarget(cmd, s, "report only on this namespace (default: all)")
	var planned plan
	planned.addFlags(cmd)
	t.addFileFlags(cmd)
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(planned.paths) > 0 { // So that -f can take what a shell's glob gives.
			return nil
		}
		return takes(cobra.NoArgs)(cmd, args)
	}

	cmd.RunE = func(cmd *cobra.Command, more []string) error {
		planned.paths = append(planned.paths, more...)
		if !planned.isEmpty() {
			return t.forecast(cmd.Context(), &planned, output.value)
		}
		state, err := t.onlineWithin(cmd.Context())
		if apierrors.IsForbidden(err) {
			return t.asTenant(cmd.Context(), err, func(own *tenant) error { return own.audit(output.value) })
		} else if err != nil {
			return err
		}
		found := t.audit(state)
		if err := s.printAudit(output.value, found); err != nil {
			return err
		}
		if len(state.Lapsed) > 0 {
			s.notef("note: these DomainExemptions have expired or are invalid, and can be deleted: %s", text.Some(state.Lapsed))
		}
		return s.concludeAudit(state.Config, found)
	}
	return cmd
}

// audited is what an audit finds.
type audited struct {
	results    []snapshot.Result
	contests   []contest
	exemptions []exemptionJSON
	adopted    []adoptedJSON
	unused     []permitJSON
	overruled  []suggest.Overruling
}

func (t *target) audit(state *snapshot.Snapshot) *audited {
	objects := state.Objects()
	results := auditAll(state, objects)
	enforced := slices.DeleteFunc(objects, func(o *kinds.Object) bool { return state.Config.EnforcementOf(o.Kind) != config.KindDeny })
	contests, unused := findContests(enforced, results), unusedPermits(state, results, t.namespace)
	overruled := slices.DeleteFunc(suggest.Overruled(state), func(o suggest.Overruling) bool { return t.namespace != "" && o.Namespace != t.namespace })
	if t.namespace != "" {
		results = slices.DeleteFunc(results, func(r snapshot.Result) bool { return r.Namespace != t.namespace })
		contests = slices.DeleteFunc(contests, func(c contest) bool { return !slices.Contains(slices.Concat(c.Allowed, c.Refused), t.namespace) })
	}
	return &audited{results, contests, describeExemptions(state, results, t.namespace), adoptedUses(state, results), unused, overruled}
}

func (s streams) concludeAudit(cfg *config.Configuration, found *audited) error {
	s.noteRenewals(found.results)
	s.notePermits(found.results, "ingressdomain suggest")
	s.noteIfWarn(cfg)
	if len(found.overruled) == 0 {
		return s.conclude(cfg, found.results, "")
	}
	return cmp.Or(s.conclude(cfg, found.results, ", and "+count(len(found.overruled), "host has", "hosts have")+" a suggestion that goes against a policy"), error(errViolations))
}

func (s streams) printOverruled(all []suggest.Overruling) {
	if len(all) > 0 {
		s.printf("\nSuggestions that go against a policy:\n")
	}
	for _, o := range all {
		s.printf("  %s\n", text.Line(fmt.Sprintf("%s: %q leaves out %s, which %q still lets in; take the host out of that", o.Host, o.Policy, o.Namespace, o.Suggestion)))
	}
}

// noteRenewals warns of violations in certificates. Other stored objects go on working while in
// violation, but the renewal of a certificate is a new write, which is refused.
func (s streams) noteRenewals(results []snapshot.Result) {
	var affected []string
	for _, result := range results {
		if slices.ContainsFunc(slices.Concat(result.Violations, result.Tolerated), func(v policy.Violation) bool {
			return v.Use.InTLS() || v.Use.Role == hosts.RoleCertificate
		}) {
			affected = append(affected, result.String())
		}
	}
	if len(affected) > 0 {
		s.notef("note: these have a violation in a certificate: %s. cert-manager renews one by a new CertificateRequest, "+
			"and over HTTP by a new solver. Each is refused if its kind is in Deny, and the certificate then expires", text.Some(affected))
	}
}

func auditAll(state *snapshot.Snapshot, objects []*kinds.Object) []snapshot.Result {
	results := make([]snapshot.Result, len(objects))
	for i, object := range objects {
		results[i] = state.Audit(object)
	}
	return results
}

func refusals(result snapshot.Result) []policy.Violation { return result.Violations }

// violators maps each host to the namespaces that have a violation on it, among those
// that pick gives.
func violators(results []snapshot.Result, pick func(snapshot.Result) []policy.Violation) map[string]sets.Set[string] {
	refused := map[string]sets.Set[string]{}
	for _, result := range results {
		for _, v := range pick(result) {
			if !v.Use.IsHost() {
				continue
			}
			if refused[v.Use.Value] == nil {
				refused[v.Use.Value] = sets.New[string]()
			}
			refused[v.Use.Value].Insert(result.Namespace)
		}
	}
	return refused
}

func findContests(objects []*kinds.Object, results []snapshot.Result) []contest {
	users, refused := snapshot.Users(objects), violators(results, refusals)
	contests := []contest{}
	for _, host := range slices.Sorted(maps.Keys(refused)) {
		if len(users[host]) > 1 {
			contests = append(contests, contest{host, slices.DeleteFunc(users[host], refused[host].Has), sets.List(refused[host])})
		}
	}
	return contests
}

func allToJSON(results []snapshot.Result) []resultJSON {
	converted := make([]resultJSON, len(results))
	for i, result := range results {
		converted[i] = toJSON("", result)
	}
	return converted
}

func (a *audited) toJSON() auditJSON {
	return auditJSON{allToJSON(a.results), a.contests, a.exemptions, a.adopted, a.unused, a.overruled}
}

func (s streams) printAudit(format string, found *audited) error {
	if format == "json" {
		return writeJSON(s, found.toJSON())
	}
	s.printResults("", found.results)
	if len(found.contests) > 0 {
		s.printf("\nContested hosts:\n")
	}
	for _, c := range found.contests {
		s.printf("  %s\n    allowed: %s\n    refused: %s\n", text.Line(c.Host), someOrNone(c.Allowed), text.Some(c.Refused))
	}
	s.printOverruled(found.overruled)
	s.printAdopted(found.adopted)
	s.printPermits("Permits that nothing uses:", found.unused)
	s.printExemptions(found.exemptions)
	return nil
}

func (s streams) printResults(indent string, results []snapshot.Result) {
	for _, result := range results {
		eachFinding(result, func(level string, v policy.Violation) {
			s.printf("%s%s\n", indent, text.Line(fmt.Sprintf("%s: %s: %s", result.Key, level, v)))
		})
	}
}

func someOrNone(items []string) string {
	if len(items) == 0 {
		return "none"
	}
	return text.Some(items)
}
