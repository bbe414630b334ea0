package ingressdomain

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/fixture"
)

const letThrough = `is let through by DomainExemption "e" until`

func (h *harness) events(t *testing.T, kind string) []string {
	return h.eventsIn(t, metav1.NamespaceSystem, kind)
}

func (h *harness) eventsIn(t *testing.T, namespace, kind string) (messages []string) {
	time.Sleep(time.Second)
	list, err := h.client.CoreV1().Events(namespace).List(t.Context(), metav1.ListOptions{})
	fixture.Must(t, err)
	for _, event := range slices.DeleteFunc(list.Items, func(e corev1.Event) bool { return e.InvolvedObject.Kind != kind }) {
		messages = append(messages, event.Message)
	}
	slices.Sort(messages)
	return messages
}

func TestWhatAnExemptionCovers(t *testing.T) {
	for name, tc := range map[string]struct {
		spec  string
		write fixture.Part
		want  []string
	}{
		"a reserved name":               {"namespaces: [b]", fixture.Hosts("a.test"), []string{admitted, letThrough, "HostNotOwned"}},
		"a held name":                   {"namespaces: [b]", fixture.Hosts("held.test"), []string{admitted, letThrough, "HostClaimed"}},
		"a privilege":                   {"namespaces: [b]", fixture.Hosts(""), []string{admitted, letThrough, "CatchAllForbidden"}},
		"the whole cluster":             {"namespaceSelector: {}", fixture.Hosts("a.test"), []string{admitted, letThrough, "HostNotOwned"}},
		"a name below its wildcard":     {`namespaces: [b], hosts: ["*.a.test"]`, fixture.Hosts("x.y.a.test", "b.test"), []string{admitted, letThrough, "HostNotOwned"}},
		"a good write is no use of it":  {"namespaces: [b]", fixture.Hosts("b.test"), []string{admitted}},
		"no other namespace":            {"namespaces: [c]", fixture.Hosts("a.test"), []string{"HostNotOwned"}},
		"no namespace it fails to pick": {"namespaceSelector: {matchLabels: {team: red}}", fixture.Hosts("a.test"), []string{"HostNotOwned"}},
		"no name beside its hosts":      {"namespaces: [b], hosts: [a.test]", fixture.Hosts("a.test", "held.test"), []string{"HostClaimed"}},
		"no wildcard over its hosts":    {"namespaces: [b], hosts: [x.a.test]", fixture.Hosts("*.a.test"), []string{"WildcardNotOwned"}},
		"no privilege, if it has hosts": {"namespaces: [b], hosts: [a.test]", fixture.Hosts("a.test", ""), []string{"CatchAllForbidden"}},
		"nothing, if it is malformed":   {"namespaces: [b], hosts: []", fixture.Hosts("a.test"), []string{"HostNotOwned"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				h := started(t, "", owns("a"), owns("b"), fixture.Claim("held.test", "a"), fixture.Exemption("e", time.Hour, tc.spec))
				r, used := h.create("b", tc.write).expect(t, tc.want[0], tc.want[1:]...), len(tc.want) > 1
				if events := h.events(t, "DomainExemption"); (len(events) == 1) != used || strings.Contains(r.audit[auditExcused], `"e"`) != used {
					t.Errorf("got the events %q and the annotations %v", events, r.audit)
				}
			})
		})
	}
}

func TestAnExemptionCountsAtOnceAndEndsByItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := started(t, "", owns("a"))
		synctest.Wait()
		h.lag(t, v1alpha1.DomainExemptions)
		time.Sleep(10 * time.Second)
		h.store(t, fixture.Exemption("e", time.Minute, "namespaces: [b]"))
		time.Sleep(time.Millisecond) // The watch takes one second, and a request waits for no more.
		h.create("b", fixture.Hosts("a.test")).expect(t, admitted, letThrough, "HostNotOwned")

		time.Sleep(time.Minute)
		h.create("b", fixture.Hosts("a.test")).expect(t, "HostNotOwned")
	})
}

func TestAnExemptionWorksWhileNothingElseDoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t, "", fixture.Exemption("e", time.Hour, "namespaces: [b]"), fixture.Exemption("narrow", time.Hour, "namespaces: [a], hosts: [a.test]"),
			fixture.Ingress("a", "web", fixture.Hosts("held.test")))
		for _, resource := range []string{"domainpolicies", "hostclaims", "domaingrants"} {
			h.dynamic.PrependReactor("*", resource, fail)
		}
		h.client.PrependReactor("*", "namespaces", fail)
		h.start(t)
		time.Sleep(time.Minute)

		began := time.Now()
		if h.create("b", fixture.Hosts("a.test")).expect(t, admitted, letThrough, "not fully judged"); time.Since(began) > 0 {
			t.Errorf("it waited for %s", time.Since(began))
		}
		h.create("b", fixture.Hosts("")).expect(t, admitted, letThrough, "not fully judged")
		h.create("b", fixture.Hosts("held.test")).expect(t, "503") // No claim would keep it for its owner.
		h.create("a", fixture.Hosts("a.test")).expect(t, admitted, "narrow", "not fully judged")
		h.create("a", fixture.Hosts("a.test", "other.test")).expect(t, "503")
		h.create("a", fixture.Hosts("")).expect(t, "503")
	})
}

func TestAnExemptionThatCannotBeConfirmedIsAbsent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := started(t, "", owns("a"), fixture.Exemption("e", time.Hour, "namespaces: [b]"))
		synctest.Wait()
		h.breakLists("domainexemptions")
		h.create("b", fixture.Hosts("a.test")).expect(t, "HostNotOwned")
	})
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t, "", owns("a"), fixture.Exemption("e", time.Hour, "namespaceSelector: {matchExpressions: [{key: strict, operator: DoesNotExist}]}"))
		h.client.PrependReactor("get", "namespaces", fail)
		h.start(t).create("b", fixture.Hosts("a.test")).expect(t, "HostNotOwned")
	})
}

func TestAnExemptionDisplacesNobodyAndFillsInTheDefaultHost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := started(t, "", owns("b", "defaultHost: b.test"), fixture.Claim("held.test", "a"), fixture.Ingress("a", "web", fixture.Hosts("held.test")),
			fixture.Exemption("e", time.Hour, "namespaces: [b]"))
		h.create("b", fixture.Hosts("")).expect(t, admitted)

		h.dryRun = true
		h.create("b", fixture.Hosts("held.test")).expect(t, admitted, letThrough, "HostClaimed")
		h.dryRun = false
		intruder := fixture.Ingress("b", "web", fixture.Hosts("held.test", "free.test"))
		h.create("b", fixture.Hosts("held.test", "free.test")).expect(t, admitted, letThrough, "HostClaimed")
		fixture.Must(t, h.client.Tracker().Add(intruder))
		h.expectClaimsAfter(t, time.Minute, "free.test", "held.test")
		if got := h.events(t, "DomainExemption"); !slices.Equal(got, []string{`Ingress b/web, written by "tenant", was let through despite spec.rules[0].host: HostClaimed "held.test"`}) {
			t.Errorf("got the events %q", got)
		}
		if v := h.evaluator().Audit(kinds.Reader{}.Digest(kinds.Ingress(), intruder)); len(v.Violations) != 1 || v.Violations[0].Holder != "a" {
			t.Errorf("afterwards it has the violations %v", v.Violations)
		}
	})
}
