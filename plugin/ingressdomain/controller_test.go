package ingressdomain

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	clienttesting "k8s.io/client-go/testing"
	"sigs.k8s.io/yaml"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/fixture"
)

// settled is long enough for an election and a pass.
const settled = 5 * time.Second

func statusOf[T any](t *testing.T, h *harness, resource schema.GroupVersionResource, namespace, name string) (status T, exists bool) {
	object, err := h.dynamic.Tracker().Get(resource, namespace, name)
	if apierrors.IsNotFound(err) {
		return status, false
	}
	fixture.Must(t, err)
	fields, _, _ := unstructured.NestedMap(object.(*unstructured.Unstructured).Object, "status")
	fixture.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &status))
	return status, true
}

func (h *harness) report(t *testing.T, namespace string) (v1alpha1.DomainReportStatus, bool) {
	return statusOf[v1alpha1.DomainReportStatus](t, h, v1alpha1.DomainReports, namespace, v1alpha1.ReportName)
}

// writes counts those of the controller since the last call.
func (h *harness) writes() (n int) {
	synctest.Wait()
	for _, action := range h.dynamic.Actions() {
		if action.GetResource().Group == v1alpha1.GroupName && slices.Contains([]string{"create", "update", "delete"}, action.GetVerb()) {
			n++
		}
	}
	h.dynamic.ClearActions()
	return n
}

func TestStatus(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := started(t, "", owns("a"),
			fixture.RawPolicy("pool", `hosts: ["*.pool.test"], namespaceSelector: {}, sharing: FirstCome`), fixture.Claim("x.pool.test", "a"),
			fixture.RawPolicy("rehearsal", "hosts: [www.a.test], namespaces: [b, misspelt], enforcement: Warn"),
			fixture.RawPolicy("malformed", "hosts: [Bad.test], namespaces: [a]"),
			fixture.Object(fixture.Grant, "a", "loan", `hosts: ["*.lent.a.test"], namespaces: [b], paths: [/b]`),
			fixture.Object(fixture.Grant, "b", "lapsed", "hosts: [a.test], namespaces: [a]"),
			fixture.Ingress("a", "web", fixture.Hosts("www.a.test", "x.pool.test"), fixture.TLS("www.a.test")),
			fixture.Ingress("b", "web", fixture.Hosts("x.pool.test", "y.lent.a.test"), fixture.Path("x.lent.a.test", "/b")))
		time.Sleep(settled)
		for name, want := range map[string]string{
			"a":         "a: 2 hosts, 3 used, 2 violations, Ready=InForce OwnersExist=NoneMissing",
			"pool":      "<all>: 1 hosts, 1 used, 1 violations, Ready=InForce OwnersExist=NoneMissing",
			"rehearsal": "b,misspelt: 1 hosts, 0 used, 2 violations, Ready=Rehearsed !OwnersExist=NamespaceMissing",
			"malformed": "a: 1 hosts, 0 used, 0 violations, !Ready=Invalid OwnersExist=NoneMissing Stalled=Invalid",
			"a/loan":    "b: 1 hosts, 1 used, 1 violations, Ready=InForce OwnersExist=NoneMissing",
			"b/lapsed":  "a: 1 hosts, 0 used, 0 violations, !Ready=HostNotOwned OwnersExist=NoneMissing Stalled=HostNotOwned",
		} {
			status, _ := statusOf[v1alpha1.Status](t, h, v1alpha1.DomainPolicies, "", name)
			if namespace, grant, isGrant := strings.Cut(name, "/"); isGrant {
				if status, _ = statusOf[v1alpha1.Status](t, h, v1alpha1.DomainGrants, namespace, grant); strings.Contains(fmt.Sprint(status), `DomainPolicy "`) {
					t.Errorf("%s names a policy: %v", name, status)
				}
			}
			got := fmt.Sprintf("%s: %d hosts, %d used, %d violations,", status.Owners, status.Hosts, status.NamesInUse, status.Violations)
			for _, c := range status.Conditions {
				got += map[metav1.ConditionStatus]string{metav1.ConditionTrue: " ", metav1.ConditionFalse: " !"}[c.Status] + c.Type + "=" + c.Reason
			}
			if got != want {
				t.Errorf("%s has\n%s, want\n%s", name, got, want)
			}
		}
	})
}

func TestAReportTellsOfOneTenant(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const other = "the-other-tenant"
		terminating := fixture.Namespace("leaving", nil)
		terminating.DeletionTimestamp = new(metav1.Now())
		h := started(t, "policies: [{metadata: {name: c}, spec: {hosts: [configured.test], namespaces: [b, leaving], paths: [/b]}}]",
			fixture.Namespace(other, nil), terminating, owns(other), owns("b", "enforcement: Warn"),
			fixture.RawPolicy(other+"-and-b", `hosts: ["{namespace}.apps.test"], namespaces: [b, `+other+`], privileges: [CatchAll], through: {classes: [own]}`),
			fixture.Claim("held.test", other), fixture.Claim("mine.test", "b"), fixture.Claim("lent.test", other),
			fixture.Object(fixture.Grant, other, "loan", "hosts: [lent.test, mine.test], namespaces: [b]"),
			fixture.Exemption("e", time.Hour, "namespaces: [b, "+other+"]"),
			fixture.Ingress("b", "web", fixture.Hosts("held.test")))
		time.Sleep(settled)

		var want v1alpha1.DomainReportStatus
		fixture.Must(t, yaml.UnmarshalStrict([]byte(`
unlistedHosts: FirstCome
patterns:
- {pattern: configured.test, sharing: Shared, wildcards: Exclusive, paths: [/b]}
- {pattern: b.apps.test, sharing: Shared, wildcards: Exclusive, through: {classes: [own]}}
privileges: [{privilege: CatchAll, through: {classes: [own]}}]
grants: [{host: lent.test}]
claims: [{host: mine.test}]
exemptions: [{name: e, expires: "2000-01-01T01:00:00Z"}]
violations:
- {group: networking.k8s.io, kind: Ingress, name: web, field: "spec.rules[0].host", value: held.test, reason: HostClaimed,
   message: '"held.test" is held by another namespace; choose another host, ask its owner for a DomainGrant, or ask a cluster administrator to hand it over with a DomainPolicy'}
totals: {patterns: 2, privileges: 1, grants: 1, claims: 1, exemptions: 1, violations: 1}`), &want))
		got, _ := h.report(t, "b")
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
		for _, namespace := range []string{"a", "leaving"} {
			if _, exists := h.report(t, namespace); exists {
				t.Errorf("%s has a report", namespace)
			}
		}
	})
}

func TestReportsFollowAndThenRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := started(t, "", owns("a"), fixture.Exemption("e", time.Minute, "namespaces: [b]"), fixture.Claim("unused.test", "default"),
			fixture.Ingress("a", "web", fixture.Hosts("unused.test")))
		expect := func(why, namespace string, want bool) {
			t.Helper()
			time.Sleep(settled)
			if _, exists := h.report(t, namespace); exists != want {
				t.Errorf("%s: %s has a report: %t", why, namespace, exists)
			}
		}
		expect("at first", "b", true)
		h.writes()
		if time.Sleep(30 * time.Second); h.writes() > 0 {
			t.Error("an idle cluster is written to")
		}
		fixture.Must(t, h.dynamic.Tracker().Delete(v1alpha1.DomainReports, "a", v1alpha1.ReportName))
		expect("after a deletion", "a", true)
		time.Sleep(30 * time.Second)
		expect("after the expiry", "b", false)
	})
}

func TestAReportIsSmallWhateverATenantStores(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		long := func(i int) string {
			return fmt.Sprintf("%s.h%d.test", strings.Repeat(strings.Repeat("x", 59)+".", 3)+"x", i)
		}
		names := func(from int) (all []string) {
			for i := range 100 {
				all = append(all, long(from+i))
			}
			return all
		}
		objects := []runtime.Object{
			fixture.RawPolicy("huge", "hosts: [huge.test], namespaces: [b], paths: [/"+strings.Join(names(0), ", /")+"]"),
			fixture.RawPolicy("many", "namespaces: [b], hosts: ["+strings.Join(names(100), ", ")+"]"),
			fixture.Object(fixture.Grant, "a", "loan", "namespaceSelector: {}, hosts: ["+strings.Join(names(200), ", ")+"]"),
		}
		for i, name := range names(300) {
			objects = append(objects, fixture.Claim(name, "b"), fixture.Exemption(name, time.Hour, "namespaces: [b]"),
				fixture.Ingress("b", long(i), fixture.Annotation(snippet, strings.Repeat("<\x01é", 50000))))
		}
		h := started(t, "", objects...)
		time.Sleep(settled)
		report, _ := h.report(t, "b")
		text, err := yaml.Marshal(report)
		fixture.Must(t, err)
		if want := (v1alpha1.ReportTotals{Patterns: 101, Grants: 100, Claims: 100, Exemptions: 100, Violations: 100}); len(text) > 90_000 || report.Totals != want {
			t.Errorf("it has %d bytes, and the totals %+v", len(text), report.Totals)
		}
		if min(len(report.Patterns), len(report.Grants), len(report.Claims), len(report.Exemptions), len(report.Violations)) < 10 {
			t.Errorf("one list crowds out another:\n%.2000s", text)
		}
	})
}

func TestNoGranterCrowdsOutAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		objects := []runtime.Object{owns("a"), owns("zoo"), fixture.Namespace("zoo", nil), fixture.Object(fixture.Grant, "zoo", "loan", "hosts: [zoo.test], namespaces: [b]"),
			fixture.Ingress("b", "web", fixture.Hosts("x.a.test", "y.a.test"))}
		for i := range 50 {
			many := []string{`"*.a.test"`, "x.a.test"}
			for j := range 50 {
				many = append(many, fmt.Sprintf("h%d-%d.a.test", i, j))
			}
			objects = append(objects, fixture.Object(fixture.Grant, "a", fmt.Sprint("g", i), "namespaces: [b], hosts: ["+strings.Join(many, ", ")+"]"))
		}
		h := started(t, "", objects...)
		time.Sleep(settled)
		report, _ := h.report(t, "b")
		if text := fmt.Sprint(report.Grants); !strings.Contains(text, "zoo.test") || strings.Count(text, "*.a.test") != 1 {
			t.Errorf("got %.500s", text)
		}
		if status, _ := statusOf[v1alpha1.Status](t, h, v1alpha1.DomainGrants, "a", "g7"); status.NamesInUse != 2 {
			t.Errorf("got %+v", status)
		}
	})
}

func TestOneTenantsGrantsCannotFloodTheReports(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		objects := []runtime.Object{owns("a")}
		for i := range 80 {
			objects = append(objects, fixture.Namespace(fmt.Sprint("n", i), nil))
		}
		h := started(t, "", objects...)
		// A fake's watch has room for 100 events, so the writes must not come all at once.
		toggle := func(rounds int) {
			for i := range rounds {
				grant := fixture.Object(fixture.Grant, "a", "loan", fmt.Sprintf("namespaceSelector: {}, hosts: [h%d.a.test]", i))
				_ = h.dynamic.Tracker().Delete(v1alpha1.DomainGrants, "a", "loan") // There is none at first.
				h.store(t, grant)
				time.Sleep(2 * time.Second)
			}
		}
		toggle(20)
		h.writes()
		if toggle(10); h.writes() > 150 {
			t.Error("the reports are written at the tenant's pace")
		}
		h.store(t, owns("b"))
		time.Sleep(2 * time.Second)
		if report, _ := h.report(t, "b"); report.Totals.Patterns == 0 {
			t.Error("a change of a policy waits behind them")
		}
	})
}

func TestNoVerdictNeedsTheController(t *testing.T) {
	for _, broken := range []string{"leases", "events", "domainreports"} {
		synctest.Test(t, func(t *testing.T) {
			h := newHarness(t, "", owns("a"))
			for _, client := range []*clienttesting.Fake{&h.client.Fake, &h.dynamic.Fake} {
				client.PrependReactor("*", broken, fail)
			}
			h.start(t)
			time.Sleep(time.Minute)
			h.create("a", fixture.Hosts("a.test", "free.test")).expect(t, admitted)
			synctest.Wait()
			h.create("b", fixture.Hosts("a.test", "free.test")).expect(t, "HostNotOwned HostClaimed")
			if status, _ := statusOf[v1alpha1.Status](t, h, v1alpha1.DomainPolicies, "", "a"); (status.Hosts > 0) == (broken == "leases") {
				t.Errorf("without %s, the status is %+v", broken, status)
			}
		})
	}
}

func TestTheHistoryOfAName(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, version := newHarness(t, "", fixture.Claim("older.test", "a"), fixture.Ingress("a", "web", fixture.Hosts("older.test"))), 0
		h.dynamic.PrependReactor("patch", "hostclaims", func(action clienttesting.Action) (bool, runtime.Object, error) {
			patch := action.(clienttesting.PatchActionImpl)
			version++ // A fake gives its objects none.
			patch.Patch = regexp.MustCompile(`"resourceVersion":"\d*"`).ReplaceAll(patch.Patch, fmt.Appendf(nil, `"resourceVersion":"%d"`, version))
			return clienttesting.ObjectReaction(h.dynamic.Tracker())(patch)
		})
		fixture.Eventually(t, h.start(t).dispatcher.caches.Health.Complete)
		since := func() string {
			claim, err := h.dynamic.Tracker().Get(v1alpha1.HostClaims, "", "x.test")
			fixture.Must(t, err)
			text, _, _ := unstructured.NestedString(claim.(*unstructured.Unstructured).Object, "spec", "since")
			return text
		}
		synctest.Wait()
		h.send(ingressResource, admission.Create, nil, fixture.Ingress("a", "x", fixture.Hosts("x.test"))).expect(t, admitted) // Nobody leads yet.
		taken := since()
		time.Sleep(settled)
		if h.send(ingressResource, admission.Create, nil, fixture.Ingress("a", "x", fixture.Hosts("x.test"))).expect(t, admitted); since() != taken || taken == "" {
			t.Errorf("a renewal moves it from %q to %q", taken, since())
		}
		h.store(t, fixture.RawPolicy("pool", "hosts: [x.test], namespaces: [b], sharing: FirstCome"))
		if h.create("b", fixture.Hosts("x.test")).expect(t, admitted); since() <= taken {
			t.Errorf("after a move it is %q", since())
		}
		time.Sleep(time.Second)
		fixture.Must(t, h.dynamic.Tracker().Delete(v1alpha1.HostClaims, "", "x.test"))

		want := []string{"x.test moved from the namespace a to b", "x.test was released from the namespace b", "x.test was taken by the namespace a"}
		time.Sleep(time.Second)
		if got := h.events(t, "HostClaim"); !slices.Equal(got, want) {
			t.Errorf("got %q", got)
		}
	})
}
