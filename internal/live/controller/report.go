package controller

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/ingressdomain/admission/internal/core/hosts"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/core/verdict"
	"github.com/ingressdomain/admission/internal/live/claims"
)

// The bytes of JSON that each list of a report may take. They add up to 80 KB, which leaves
// room for the metadata, and for the indents of YAML.
const (
	patternsRoom   = 13_000
	privilegesRoom = 3_000
	permitsRoom    = 7_000
	adoptedRoom    = 5_000
	grantsRoom     = 9_000
	claimsRoom     = 11_000
	exemptionsRoom = 3_000
	violationsRoom = 19_000
	intrudersRoom  = 4_000
	evictionsRoom  = 6_000
)

const (
	// maxValue lets the longest wildcard through whole.
	maxValue = 255
	// maxMisses ends the search for entries that fit. A few are passed over, so that one
	// huge entry does not hide the rest.
	maxMisses = 3
	// maxLooked ends the search among grants that repeat each other.
	maxLooked = 1000
)

// bounded is a list with a limit on its size.
type bounded[T any] struct {
	items        []T
	room, misses int
}

func (b *bounded[T]) full() bool { return b.misses >= maxMisses }

func (b *bounded[T]) add(item T) {
	if b.full() {
		return
	}
	if size := len(encode(&item)) + len(","); size > b.room {
		b.misses++
	} else {
		b.items, b.room = append(b.items, item), b.room-size
	}
}

// reporter has the findings by namespace.
type reporter struct {
	*findings
	directory  *policy.Directory
	specs      map[policy.Ref]*v1alpha1.DomainPolicySpec
	claims     map[string][]*claims.Claim
	exemptions []*policy.Exemption
	// lentTo has the grants that list a namespace, and selecting those with a selector.
	lentTo    map[string][]*offer
	selecting []*offer
	// notices are by the namespace of the intruder.
	notices map[string][]verdict.Notice
}

// offer is the hosts that a grant lends and that its namespace may use.
type offer struct {
	loan
	hosts []string
}

// reports yields one for each namespace that has something to be told.
func (f *findings) reports() iter.Seq2[key, *v1alpha1.DomainReportStatus] {
	return func(yield func(key, *v1alpha1.DomainReportStatus) bool) {
		r := f.newReporter()
		for _, namespace := range f.Namespaces.Active() {
			if namespace.Name == metav1.NamespaceSystem && f.Config.Home() != namespace.Name { // Some providers forbid writes there.
				continue
			}
			report := &v1alpha1.DomainReportStatus{UnlistedHosts: string(f.Config.UnlistedHosts)}
			for _, add := range []func(policy.Namespace, *v1alpha1.DomainReportStatus){r.addRights, r.addAdopted, r.addGrants, r.addClaims, r.addExemptions, r.addViolations, r.addIntruders, r.addEvictions} {
				add(namespace, report)
			}
			if report.Totals != (v1alpha1.ReportTotals{}) && !yield(key{Namespace: namespace.Name, Name: v1alpha1.ReportName}, report) {
				return
			}
		}
	}
}

func (f *findings) newReporter() *reporter {
	policies := f.Policies.All()
	r := &reporter{
		findings: f, directory: f.index.Directory(), exemptions: f.Exemptions.InForce(),
		specs: make(map[policy.Ref]*v1alpha1.DomainPolicySpec, len(policies)), claims: map[string][]*claims.Claim{}, lentTo: map[string][]*offer{},
	}
	for _, p := range policies {
		r.specs[policy.Ref{Name: p.Name}] = &p.Spec
	}
	for i, p := range f.Config.Policies {
		r.specs[policy.Ref{Name: p.Name, Configured: true}] = &f.Config.Policies[i].Spec
	}
	r.notices = map[string][]verdict.Notice{}
	for _, b := range f.books {
		for _, n := range b.Notices {
			r.notices[n.Namespace] = append(r.notices[n.Namespace], n)
		}
	}
	for _, claim := range f.Claims.All() {
		r.claims[claim.Namespace] = append(r.claims[claim.Namespace], claim)
	}
	for _, l := range slices.SortedFunc(maps.Values(f.loans), func(a, b loan) int { return a.Compare(b.Object) }) {
		if l.Grant == nil {
			continue
		}
		o := &offer{loan: l}
		for _, use := range l.Uses {
			// A wildcard is never a violation, and a grant that hands over need not hold its names.
			mayUse := f.index.Enforced().Standing(f.Evaluator.Namespace(l.Namespace), use.Value) != policy.Excluded
			if mayUse && (use.Kind == hosts.Wildcard || use.CanHold() || f.isOwner(l.Namespace, use.Value)) &&
				!slices.ContainsFunc(l.violations, func(v policy.Violation) bool { return v.Use == use }) {
				o.hosts = append(o.hosts, use.Value)
			}
		}
		listed, selects := l.Grant.Namespaces()
		for _, namespace := range listed {
			r.lentTo[namespace] = append(r.lentTo[namespace], o)
		}
		if selects && !l.Grant.HandsOver() {
			r.selecting = append(r.selecting, o)
		}
	}
	return r
}

// addRights leaves out the names of policies, which may tell of their other owners.
func (r *reporter) addRights(namespace policy.Namespace, report *v1alpha1.DomainReportStatus) {
	patterns, privileges := bounded[v1alpha1.ReportedPattern]{room: patternsRoom}, bounded[v1alpha1.ReportedPrivilege]{room: privilegesRoom}
	permits := bounded[v1alpha1.ReportedPermit]{room: permitsRoom}
	for _, ref := range r.directory.Of(namespace) {
		spec := r.specs[ref]
		if spec == nil || spec.Enforcement == v1alpha1.EnforcementWarn {
			continue
		}
		report.Totals.Patterns += int32(len(spec.Hosts))
		report.Totals.Privileges += int32(len(spec.Privileges))
		for i := 0; i < len(spec.Hosts) && !patterns.full(); i++ {
			patterns.add(reportPattern(spec.Hosts[i], namespace.Name, spec))
		}
		report.Totals.Permits += int32(len(spec.Permits))
		for i := 0; i < len(spec.Permits) && !permits.full(); i++ {
			permits.add(policy.ReportPermit(&spec.Permits[i], spec.Adopted))
		}
		for _, privilege := range spec.Privileges {
			privileges.add(v1alpha1.ReportedPrivilege{Privilege: privilege, Through: (*v1alpha1.ReportedEntrances)(spec.Through)})
		}
	}
	report.Patterns, report.Privileges, report.Permits = patterns.items, privileges.items, permits.items
}

func (r *reporter) addAdopted(namespace policy.Namespace, report *v1alpha1.DomainReportStatus) {
	all, list := r.adopted[namespace.Name], bounded[v1alpha1.ReportedUse]{room: adoptedRoom}
	for i := 0; i < len(all) && !list.full(); i++ {
		list.add(v1alpha1.ReportedUse{
			Group: all[i].Kind.Resource().Group, Kind: all[i].Kind.Name(), Name: all[i].Name, Contested: all[i].contested,
			Field: shorten(all[i].use.Field(), maxMessage), Value: shorten(all[i].use.Value, maxValue),
		})
	}
	report.Adopted, report.Totals.Adopted = list.items, int32(len(all))
}

func reportPattern(pattern, namespace string, spec *v1alpha1.DomainPolicySpec) v1alpha1.ReportedPattern {
	reported := v1alpha1.ReportedPattern{
		Pattern: strings.ReplaceAll(pattern, "{namespace}", namespace), Through: (*v1alpha1.ReportedEntrances)(spec.Through), Proved: spec.Proof != nil,
		Sharing: cmp.Or(spec.Sharing, v1alpha1.SharingShared), Wildcards: cmp.Or(spec.Wildcards, v1alpha1.WildcardsExclusive),
	}
	if strings.HasPrefix(pattern, "*-") {
		reported.Sharing = v1alpha1.SharingFirstCome
	}
	for _, path := range spec.Paths {
		reported.Paths = append(reported.Paths, string(path))
	}
	return reported
}

// addGrants takes from each granter in turn, so that none can crowd out another.
func (r *reporter) addGrants(namespace policy.Namespace, report *v1alpha1.DomainReportStatus) {
	var turns []*turn
	byGranter, listing := map[string]*turn{}, map[*offer]bool{}
	add := func(o *offer) {
		if o.Namespace == namespace.Name || len(o.hosts) == 0 {
			return
		}
		if byGranter[o.Namespace] == nil {
			byGranter[o.Namespace] = &turn{}
			turns = append(turns, byGranter[o.Namespace])
		}
		byGranter[o.Namespace].offers = append(byGranter[o.Namespace].offers, o)
		report.Totals.Grants += int32(len(o.hosts))
	}
	for _, o := range r.lentTo[namespace.Name] {
		listing[o] = true
		add(o)
	}
	for _, o := range r.selecting {
		if named, _ := o.Grant.Names(namespace); named && !listing[o] {
			add(o)
		}
	}

	grants, listed := bounded[v1alpha1.ReportedGrant]{room: grantsRoom}, sets.New[string]()
	for looked := 0; len(turns) > 0 && !grants.full() && looked < maxLooked; looked++ {
		t := turns[0]
		next := v1alpha1.ReportedGrant{Host: t.offers[0].hosts[t.at], Paths: t.offers[0].Grant.Paths()}
		if id := next.Host + strings.Join(next.Paths, " "); listed.Has(id) {
			report.Totals.Grants--
		} else {
			listed.Insert(id)
			grants.add(next)
		}
		t.at++
		if t.at == len(t.offers[0].hosts) {
			t.offers, t.at = t.offers[1:], 0
		}
		turns = turns[1:]
		if len(t.offers) > 0 {
			turns = append(turns, t)
		}
	}
	report.Grants = grants.items
}

// turn is what is left of one granter's offers. at is the next host of the first.
type turn struct {
	offers []*offer
	at     int
}

// addClaims leaves out a claim that a policy outranks.
func (r *reporter) addClaims(namespace policy.Namespace, report *v1alpha1.DomainReportStatus) {
	held := slices.DeleteFunc(r.claims[namespace.Name], func(claim *claims.Claim) bool {
		return r.index.Enforced().Standing(namespace, claim.Host) == policy.Excluded
	})
	slices.SortFunc(held, func(a, b *claims.Claim) int { return cmp.Compare(a.Host, b.Host) })
	list := bounded[v1alpha1.ReportedClaim]{room: claimsRoom}
	for i := 0; i < len(held) && !list.full(); i++ {
		list.add(v1alpha1.ReportedClaim{Host: held[i].Host, Since: held[i].Since()})
	}
	report.Claims, report.Totals.Claims = list.items, int32(len(held))
}

func (r *reporter) addExemptions(namespace policy.Namespace, report *v1alpha1.DomainReportStatus) {
	list := bounded[v1alpha1.ReportedExemption]{room: exemptionsRoom}
	for _, e := range r.exemptions {
		if named, _ := e.Names(namespace); named {
			report.Totals.Exemptions++
			list.add(v1alpha1.ReportedExemption{Name: e.Name, Expires: metav1.NewTime(e.Expires)})
		}
	}
	report.Exemptions = list.items
}

func (r *reporter) addViolations(namespace policy.Namespace, report *v1alpha1.DomainReportStatus) {
	list := bounded[v1alpha1.ReportedViolation]{room: violationsRoom}
	add := func(object violator, violations []policy.Violation, warning bool) {
		for i := 0; i < len(violations) && !list.full(); i++ {
			v := redacted(violations[i])
			list.add(v1alpha1.ReportedViolation{
				Group: object.Kind.Resource().Group, Kind: object.Kind.Name(), Name: object.Name, Warning: warning,
				Field: shorten(v.Use.Field(), maxMessage), Value: shorten(v.Use.Value, maxValue), Reason: string(v.Reason), Message: v.Message(),
			})
		}
	}
	for _, object := range r.violators[namespace.Name] {
		report.Totals.Violations += int32(object.allViolations)
		add(object, object.violations, false)
	}
	for _, object := range r.violators[namespace.Name] {
		report.Totals.Warnings += int32(object.allWarnings)
		add(object, object.warnings, true)
	}
	report.Violations = list.items
}

func (r *reporter) addIntruders(namespace policy.Namespace, report *v1alpha1.DomainReportStatus) {
	all, list := verdict.Report(slices.Values(r.intrusions[namespace.Name])), bounded[v1alpha1.ReportedIntruder]{room: intrudersRoom}
	for i := 0; i < len(all) && !list.full(); i++ {
		list.add(all[i])
	}
	report.Intruders, report.Totals.Intruders = list.items, int32(len(all))
}

func (r *reporter) addEvictions(namespace policy.Namespace, report *v1alpha1.DomainReportStatus) {
	all, list := r.notices[namespace.Name], bounded[v1alpha1.ReportedEviction]{room: evictionsRoom}
	slices.SortFunc(all, byUrgency)
	for i := 0; i < len(all) && !list.full(); i++ {
		list.add(v1alpha1.ReportedEviction{Name: all[i].Name, EvictionProgress: r.progressOf(all[i]), Copy: all[i].Copy})
	}
	report.Evictions, report.Totals.Evictions = list.items, int32(len(all))
}
