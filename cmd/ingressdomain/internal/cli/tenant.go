package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/manifest"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/snapshot"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/text"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/core/verdict"
)

// tenant answers for a user who cannot read the cluster, from the DomainReport of one namespace
// and from dry runs. Its JSON has the forms that an administrator gets, with less in them.
type tenant struct {
	streams
	cluster   *snapshot.Cluster
	namespace string
	report    *v1alpha1.DomainReportStatus
}

// asTenant runs a command that was forbidden to read the cluster.
func (t *target) asTenant(ctx context.Context, forbidden error, run func(*tenant) error) error {
	if t.namespace == "" {
		return fmt.Errorf("%w\nwith -n NAMESPACE, a tenant's rights are enough", forbidden)
	}
	if t.configFile != "" || t.otherKinds.value != "" {
		return fmt.Errorf("%w\nwithout --config and --other-kinds, a tenant's rights are enough", forbidden)
	}
	cluster, err := t.cluster()
	if err != nil {
		return err
	}
	report, err := cluster.Report(ctx, t.namespace)
	if err != nil {
		return errors.Join(forbidden, err)
	}
	if report != nil {
		t.notef("note: you cannot read the whole cluster, so this is from the DomainReport of %s, which can be some seconds behind", t.namespace)
	} else {
		t.notef("note: you cannot read the whole cluster, and %s has no DomainReport: it has no names and no violations, unless the plugin is not writing reports", t.namespace)
	}
	own := &tenant{t.streams, cluster, t.namespace, cmp.Or(report, &v1alpha1.DomainReportStatus{})}
	own.noteOmissions()
	return run(own)
}

func (t *tenant) noteOmissions() {
	r, totals := t.report, t.report.Totals
	for _, list := range []struct {
		name   string
		listed int
		total  int32
	}{
		{"patterns", len(r.Patterns), totals.Patterns}, {"privileges", len(r.Privileges), totals.Privileges}, {"lent hosts", len(r.Grants), totals.Grants},
		{"permits", len(r.Permits), totals.Permits}, {"adopted uses", len(r.Adopted), totals.Adopted},
		{"intruders", len(r.Intruders), totals.Intruders}, {"evictions", len(r.Evictions), totals.Evictions},
		{"claims", len(r.Claims), totals.Claims}, {"violations and warnings", len(r.Violations), totals.Violations + totals.Warnings},
	} {
		if list.listed < int(list.total) {
			t.notef("note: the report lists only %d of the %d %s", list.listed, list.total, list.name)
		}
	}
}

func (t *tenant) audit(format string) error {
	results, at := []resultJSON{}, map[resultKey]int{}
	for _, v := range t.report.Violations {
		key := resultKey{v.Group, v.Kind, v.Name}
		if _, seen := at[key]; !seen {
			at[key] = len(results)
			results = append(results, resultJSON{Namespace: t.namespace, Name: v.Name, Kind: v.Kind, Group: v.Group, Allowed: true, Violations: []verdict.Finding{}})
		}
		result, found := &results[at[key]], verdict.Finding{Field: v.Field, Value: v.Value, Reason: policy.Reason(v.Reason), Message: v.Message}
		if v.Warning {
			result.Warnings = append(result.Warnings, found)
		} else {
			result.Violations, result.Allowed = append(result.Violations, found), false
		}
	}
	var exemptions []exemptionJSON
	for _, e := range t.report.Exemptions {
		exemptions = append(exemptions, exemptionJSON{Name: e.Name, Expires: e.Expires})
	}

	var adopted []adoptedJSON
	for _, use := range t.report.Adopted {
		adopted = append(adopted, adoptedJSON{Namespace: t.namespace, ReportedUse: use})
	}
	if format == "json" {
		if err := writeJSON(t.streams, auditJSON{Results: results, Contested: []contest{}, Exemptions: exemptions, Adopted: adopted}); err != nil {
			return err
		}
	} else {
		for _, v := range t.report.Violations {
			level := levelError
			if v.Warning {
				level = levelWarning
			}
			t.printf("%s\n", text.Line(fmt.Sprintf("%s: %s: %s: %s: %s", objectName(v.Kind, t.namespace, v.Name), level, v.Field, v.Reason, v.Message)))
		}
		t.printAdopted(adopted)
		t.printExemptions(exemptions)
	}
	for _, e := range t.report.Evictions {
		if e.State == v1alpha1.EvictionWaiting && e.Deadline != nil {
			t.notef("note: %s is evicted from %s at %s", objectName(e.Kind, t.namespace, e.Name), e.Host, e.Deadline.UTC().Format(time.RFC3339))
		}
	}
	totals := t.report.Totals
	t.notef("%s, %s", count(int(totals.Violations), "violation", "violations"), count(int(totals.Warnings), "warning", "warnings"))
	if totals.Violations > 0 {
		return errViolations
	}
	return nil
}

type resultKey struct{ group, kind, name string }

func (t *tenant) permits() (permits []permitJSON) {
	for _, permit := range t.report.Permits {
		permits = append(permits, permitJSON{ReportedPermit: permit})
	}
	return permits
}

func (t *tenant) describePattern(p v1alpha1.ReportedPattern) policyJSON {
	described := policyJSON{Namespaces: []string{t.namespace}, Sharing: p.Sharing, Wildcards: p.Wildcards, Enforcement: v1alpha1.EnforcementDeny, Through: (*v1alpha1.Entrances)(p.Through), Proved: p.Proved}
	for _, path := range p.Paths {
		described.Paths = append(described.Paths, v1alpha1.PathPrefix(path))
	}
	return described
}

func (t *tenant) describeGrant(g v1alpha1.ReportedGrant) grantJSON {
	return grantJSON{Namespaces: []string{t.namespace}, Paths: g.Paths}
}

func (t *tenant) domains() domainSet {
	all := domainSet{}
	for _, p := range t.report.Patterns {
		all.get(p.Pattern).Policies = append(all.get(p.Pattern).Policies, t.describePattern(p))
	}
	for _, g := range t.report.Grants {
		all.get(g.Host).Grants = append(all.get(g.Host).Grants, t.describeGrant(g))
	}
	for _, claim := range t.report.Claims {
		all.get(claim.Host).Claim, all.get(claim.Host).Since = t.namespace, claim.Since
	}
	all.addIntruders(t.report.Intruders)
	for _, v := range t.report.Violations {
		switch {
		case !manifest.IsHost(v.Value) || v.Reason == string(policy.ReasonRawConfigForbidden): // Raw config can look like a host.
		case v.Warning:
			all.get(v.Value).Warned = []string{t.namespace}
		default:
			all.get(v.Value).Violators = []string{t.namespace}
		}
	}
	return all
}

func (t *tenant) privileges() (privileges []privilegeJSON) {
	for _, privilege := range t.report.Privileges {
		privileges = append(privileges, privilegeJSON{ReportedPrivilege: privilege})
	}
	return privileges
}

// explain takes its verdict from the server alone. The report cannot give one, because it does
// not show the names that others have within the namespace's patterns.
func (t *tenant) explain(ctx context.Context, format, host string, scope hosts.Scope) error {
	e := t.knownOf(host)
	trial, err := t.try(ctx, host, scope)
	if err != nil {
		return err
	} else if trial != nil {
		e.Verdict = new(toJSON("", trial.Result))
	}

	if format == "json" {
		err = writeJSON(t.streams, e)
	} else {
		err = t.printExplanation(e)
	}
	if err != nil || e.Verdict == nil || e.Verdict.Allowed {
		return err
	}
	if !trial.Refused {
		t.notef("note: the cluster only warns of this violation for now")
	}
	return errViolations
}

// try returns nil if the user may make no dry run.
func (t *tenant) try(ctx context.Context, host string, scope hosts.Scope) (*snapshot.Trial, error) {
	trial, err := t.cluster.TryHost(ctx, t.namespace, host, scope)
	if errors.Is(err, snapshot.ErrMayNotTry) {
		t.notef("note: there is no verdict, as %v", err)
		return nil, nil
	}
	return trial, err
}

func (t *tenant) knownOf(host string) *explanation {
	e := newExplanation(host, policy.Unlisted(t.report.UnlistedHosts))
	e.Permits = slices.DeleteFunc(t.permits(), func(p permitJSON) bool { return !p.isFor(host) })
	covering := slices.Collect(hosts.Covering(host))
	label, parent, _ := strings.Cut(host, ".")
	if strings.HasSuffix(label, "-"+t.namespace) {
		covering = slices.Insert(covering, 1, "*-"+t.namespace+"."+parent)
	}
	for _, pattern := range covering {
		for _, p := range t.report.Patterns {
			if p.Pattern == pattern {
				e.Patterns = append(e.Patterns, patternJSON{Pattern: pattern, Policies: []policyJSON{t.describePattern(p)}})
			}
		}
		for _, g := range t.report.Grants {
			if g.Host == pattern {
				e.Grants = append(e.Grants, t.describeGrant(g))
			}
		}
	}
	if i := slices.IndexFunc(t.report.Claims, func(claim v1alpha1.ReportedClaim) bool { return claim.Host == host }); i >= 0 {
		e.Claim, e.Since = t.namespace, t.report.Claims[i].Since
	}
	return e
}

func (t *tenant) printExplanation(e *explanation) error {
	table := newRows(t.streams)
	table.add("Host:", e.Host)
	for _, p := range e.Patterns {
		table.add("Pattern:", p.Pattern+", "+p.Policies[0].String())
	}
	for _, grant := range e.Grants {
		table.add("Grant:", grant.String())
	}
	for _, permit := range e.Permits {
		table.add("Permit:", permit.String())
	}
	if e.Claim != "" {
		table.add("Claim:", e.Claim)
	}
	table.addSince(e.Since)
	if e.Verdict != nil {
		table.addVerdict(e.Verdict, nil)
	} else {
		table.add("Verdict:", "unknown")
	}
	return table.Flush()
}
