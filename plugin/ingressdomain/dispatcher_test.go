package ingressdomain

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/admission"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/component-base/metrics/testutil"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/internal/live/metrics"
	"github.com/ingressdomain/admission/internal/live/source"
)

const (
	admitted = "admitted"
	alias    = "nginx.ingress.kubernetes.io/server-alias"
	snippet  = "nginx.org/server-snippets"
)

func fail(clienttesting.Action) (bool, runtime.Object, error) { return true, nil, errors.New("down") }

// breakLists is for a plugin that is running, since PrependReactor takes no lock.
func (h *harness) breakLists(resource string) {
	for _, client := range []*clienttesting.Fake{&h.client.Fake, &h.dynamic.Fake} {
		client.Lock()
		client.PrependReactor("list", resource, fail)
		client.Unlock()
	}
}

func (h *harness) claims(t *testing.T) (held []string) {
	list, err := h.dynamic.Resource(v1alpha1.HostClaims).List(t.Context(), metav1.ListOptions{})
	fixture.Must(t, err)
	for _, claim := range list.Items {
		held = append(held, claim.GetName())
	}
	slices.Sort(held)
	return held
}

// synctest fails the test if any goroutine is left.
func TestDrainingStopsEverything(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := started(t, "", owns("a"))
		time.Sleep(time.Minute)
		h.create("b", fixture.Hosts("a.test")).expect(t, "HostNotOwned")
	})
}

func TestAVerifierNeedsItsDependencies(t *testing.T) {
	p := newHarness(t, `claims: {verifier: {url: "https://127.0.0.1"}}`).plugin
	if _, err := p.newVerifier(); err == nil || !strings.Contains(err.Error(), "missing service resolver") {
		t.Errorf("got %v", err)
	}
}

func TestAnOutageBlocksOnlyWhatWidens(t *testing.T) {
	stored := fixture.Ingress("b", "web", fixture.Hosts("a.test", "b.test"))
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t, "exemptNamespaces: [a]")
		h.dynamic.PrependReactor("*", "*", fail)
		h.start(t)

		start := time.Now()
		h.update(stored, fixture.Label("x", "y")).expect(t, admitted)
		h.update(stored, fixture.NoRules, fixture.Hosts("b.test")).expect(t, admitted)
		h.send(ingressResource, admission.Delete, stored, nil).expect(t, admitted)
		h.send(corev1.SchemeGroupVersion.WithResource("namespaces"), admission.Create, nil, fixture.Namespace("c", nil)).expect(t, admitted)
		h.send(v1alpha1.DomainPolicies, admission.Create, nil, owns("a")).expect(t, admitted, "were not checked")
		h.create("a", fixture.Hosts("")).expect(t, admitted)
		if waited := time.Since(start); waited > 0 {
			t.Errorf("those waited for %s", waited)
		}

		h.update(stored, fixture.Path("b.test", "/new")).expect(t, "503")
		h.create("b", fixture.Hosts("")).expect(t, "503")
		r := h.create("b", fixture.Hosts("b.test")).expect(t, "503")
		if _, retry := apierrors.SuggestsClientDelay(r.err); !retry || !strings.Contains(r.audit[auditUnjudged], "domainpolicies are not synced") {
			t.Errorf("got %#v, audit %v", r.err, r.audit)
		}
	})
}

func TestStoredIngressesAddNoCallToACreate(t *testing.T) {
	for _, stored := range []int{0, 7000} {
		synctest.Test(t, func(t *testing.T) {
			objects := []runtime.Object{owns("a")}
			for i := range stored {
				objects = append(objects, fixture.Ingress("a", fmt.Sprint("i", i), fixture.Hosts(fmt.Sprintf("h%d.a.test", i))))
			}
			h := started(t, "", objects...)
			for host, want := range map[string]int{"granted.a.test": 0, "first-come.test": 1} {
				synctest.Wait()
				h.client.ClearActions()
				h.dynamic.ClearActions()
				h.create("a", fixture.Hosts(host)).expect(t, admitted)
				if calls := slices.Concat(h.client.Actions(), h.dynamic.Actions()); len(calls) != want {
					t.Errorf("%s among %d: got the calls %v, want %d", host, stored, calls, want)
				}
			}
		})
	}
}

func TestAFailingClaimStoreBlocksOnlyNewFirstComeNames(t *testing.T) {
	h := newHarness(t, "", owns("a"))
	h.dynamic.PrependReactor("create", "hostclaims", fail)
	fixture.Eventually(t, h.start(t).dispatcher.caches.Health.Complete)
	h.create("a", fixture.Hosts("a.test")).expect(t, admitted)
	h.update(fixture.Ingress("a", "web", fixture.Hosts("kept.test")), fixture.Path("kept.test", "/new")).expect(t, admitted)
	h.create("a", fixture.Hosts("free.test")).expect(t, "503")
}

func TestARefusal(t *testing.T) {
	h := started(t, "", owns("a"), fixture.Claim("held.test", "a"))
	parts := []fixture.Part{fixture.Hosts("free.test", "a.test"), fixture.TLS("held.test")}

	r := h.create("b", parts...).expect(t, "HostNotOwned HostClaimed")
	const want = `ingresses.networking.k8s.io "web" is forbidden: 2 violations:
* spec.rules[1].host: HostNotOwned: "a.test" is reserved, and this namespace is not among its owners; use a host of your own, ask its owner for a DomainGrant, or ask a cluster administrator for a DomainPolicy that gives this one to the namespace
* spec.tls[0].hosts[0]: HostClaimed: "held.test" is held by another namespace`
	if !strings.HasPrefix(r.err.Error(), want) {
		t.Errorf("a tenant reads:\n%v", r.err)
	}
	if cause, _ := apierrors.StatusCause(r.err, "HostClaimed"); cause.Field != "spec.tls[0].hosts[0]" || strings.Contains(cause.Message, `"a"`) {
		t.Errorf("the cause is %+v", cause)
	}
	if got := h.claims(t); !slices.Equal(got, []string{"held.test"}) {
		t.Errorf("a refused request left claims %v", got)
	}

	h.user = admin
	for reader, text := range map[string]string{"the audit log": r.audit[auditRefused], "an administrator": h.create("b", parts...).expect(t, "HostNotOwned HostClaimed").err.Error()} {
		if !strings.Contains(text, `(DomainPolicy "a")`) || !strings.Contains(text, `held by namespace "a"`) {
			t.Errorf("%s reads:\n%s", reader, text)
		}
	}
}

func TestAnswersAreBounded(t *testing.T) {
	names := make([]string, 30)
	for i := range names {
		names[i] = fmt.Sprintf("h%d.a.test", i)
	}
	parts := []fixture.Part{fixture.Annotation(snippet, "\x1b[2J\r\n"+strings.Repeat("x", 100000)), fixture.Hosts(names...)}

	h := started(t, "", owns("a"))
	r := h.create("b", parts...).expect(t, strings.Repeat("HostNotOwned ", 30)+"RawConfigForbidden")
	if message := r.err.Error(); strings.Count(message, "HostNotOwned") != 20 || !strings.Contains(message, "* and 11 more; ") {
		t.Errorf("got %s", message)
	}
	if message := h.create("b", parts[0]).err.Error(); !strings.Contains(message, `"\x1b[2J\r\nxxx`) || len(message) > 700 {
		t.Errorf("got %s", message)
	}

	warnings := h.update(fixture.Ingress("b", "web", parts...), fixture.Label("x", "y")).warnings
	if last := warnings[len(warnings)-1]; len(strings.Join(warnings, "")) > 4096 || !strings.HasSuffix(last, fmt.Sprintf("and %d more", 32-len(warnings))) {
		t.Errorf("got %q", warnings)
	}
}

func TestLabelsAreReadLiveBeforeTheyDecide(t *testing.T) {
	h := newHarness(t, "",
		fixture.RawPolicy("in", `hosts: [in.test], namespaceSelector: {matchLabels: {team: red}}, defaultHost: in.test`),
		fixture.RawPolicy("out", `hosts: [out.test], namespaceSelector: {matchExpressions: [{key: team, operator: DoesNotExist}]}`))
	h.client.PrependReactor("get", "namespaces", func(action clienttesting.Action) (bool, runtime.Object, error) {
		if name := action.(clienttesting.GetAction).GetName(); name != "b" {
			return true, fixture.Namespace(name, map[string]string{"team": "red"}), nil
		}
		return fail(action)
	})
	fixture.Eventually(t, h.start(t).dispatcher.caches.Health.Complete)
	h.create("a", fixture.Hosts("in.test")).expect(t, admitted)
	h.create("a", fixture.Hosts("")).expect(t, admitted)
	h.create("uncached", fixture.Hosts("out.test")).expect(t, "HostNotOwned")
	h.create("b", fixture.Hosts("in.test")).expect(t, "503")
}

// lag makes each change of a resource reach its watch a second late.
func (h *harness) lag(t *testing.T, resource schema.GroupVersionResource) *harness {
	source := h.dynamic.WatchReactionChain[0]
	h.dynamic.PrependWatchReactor(resource.Resource, func(action clienttesting.Action) (bool, watch.Interface, error) {
		_, w, err := source.React(action)
		return true, watch.Filter(w, func(event watch.Event) (watch.Event, bool) {
			select {
			case <-time.After(time.Second):
			case <-t.Context().Done():
			}
			return event, t.Context().Err() == nil
		}), err
	})
	return h
}

// elsewhere creates an object as if through another server.
func (h *harness) elsewhere(t *testing.T, resource schema.GroupVersionResource, object *unstructured.Unstructured) {
	source.NewEdits(h.client.CoordinationV1(), h.plugin.config.Home(), nil).Announce(t.Context(), resource.GroupResource())
	fixture.Must(t, h.dynamic.Tracker().Create(resource, object, object.GetNamespace()))
}

func TestNothingIsRefusedOrFilledInForWantOfAPolicyFromAnotherServer(t *testing.T) {
	for name, tc := range map[string]struct{ configuration, host string }{
		"an unlisted name": {"unlistedHosts: Deny", "a.test"},
		"a claimed name":   {"", "held.a.test"},
		"a default host":   {"", ""},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				h := newHarness(t, tc.configuration, fixture.Claim("held.a.test", "b")).lag(t, v1alpha1.DomainPolicies).start(t)
				synctest.Wait()
				h.elsewhere(t, v1alpha1.DomainPolicies, owns("a", "defaultHost: a.test"))
				h.create("a", fixture.Hosts(tc.host)).expect(t, admitted)

				start := time.Now()
				if h.create("b", fixture.Hosts("a.test")).expect(t, "HostNotOwned"); time.Since(start) > 0 {
					t.Errorf("a refusal waited for %s", time.Since(start))
				}
			})
		})
	}
}

func TestARefusalThatCannotBeConfirmedIsNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := started(t, "", owns("a"))
		synctest.Wait()
		h.breakLists("*")
		h.create("b", fixture.Hosts("a.test")).expect(t, "HostNotOwned") // No rule has been edited.
		h.client.PrependReactor("get", "leases", fail)
		h.create("b", fixture.Hosts("a.test")).expect(t, "503")
	})
}

func TestAnEditOfARuleMakesRefusalsCatchUpForAWhile(t *testing.T) {
	for resource, rule := range map[schema.GroupVersionResource]*unstructured.Unstructured{
		v1alpha1.DomainPolicies:   owns("b"),
		v1alpha1.DomainGrants:     fixture.Object(fixture.Grant, "a", "loan", "hosts: [a.test], namespaces: [b]"),
		v1alpha1.DomainExemptions: fixture.Exemption("incident", time.Hour, "namespaces: [b]"),
	} {
		synctest.Test(t, func(t *testing.T) {
			h := started(t, "", owns("a"))
			catchesUp := func(after time.Duration, want bool) {
				t.Helper()
				time.Sleep(after)
				synctest.Wait()
				h.dynamic.ClearActions()
				h.create("b", fixture.Hosts("a.test")).expect(t, "HostNotOwned")
				if got := slices.ContainsFunc(h.dynamic.Actions(), func(a clienttesting.Action) bool { return a.Matches("list", resource.Resource) }); got != want {
					t.Errorf("%s: catching up is %t", resource.Resource, got)
				}
			}
			h.dryRun = true
			h.send(resource, admission.Create, nil, rule)
			h.dryRun = false
			h.send(resource, admission.Update, rule, rule)
			catchesUp(0, false)

			h.send(resource, admission.Create, nil, rule) // It is never stored.
			catchesUp(0, true)
			catchesUp(40*time.Second, true)
			catchesUp(3*time.Minute, false)

			rule.SetDeletionTimestamp(new(metav1.Now()))
			h.send(resource, admission.Update, rule, rule)
			catchesUp(0, true)
		})
	}
}

func TestEachCacheAdmitsOnlyWhileItIsFresh(t *testing.T) {
	for resource, host := range map[string]string{"namespaces": "a.test", "domainpolicies": "a.test", "ingresses": "free.test", "httproutes": "free.test"} {
		synctest.Test(t, func(t *testing.T) {
			h := started(t, "otherKinds: Deny", owns("a"), fixture.EstablishedCRD(routes))
			time.Sleep(time.Minute)
			synctest.Wait()
			// The watches stay open and silent.
			h.breakLists(resource)
			lost := time.Now()
			for h.dryRun = true; h.create("a", fixture.Hosts(host)).err == nil && time.Since(lost) < time.Minute; {
				time.Sleep(100 * time.Millisecond)
			}
			if r := h.create("a", fixture.Hosts(host)).expect(t, "503"); time.Since(lost) > (15+3)*time.Second || !strings.Contains(r.err.Error(), resource) {
				t.Errorf("after %s, got %v", time.Since(lost), r.err)
			}
		})
	}
}

func TestARequestWaitsForASlowStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, ready := newHarness(t, ""), time.Now().Add(10*time.Second)
		h.dynamic.PrependReactor("*", "hostclaims", func(action clienttesting.Action) (bool, runtime.Object, error) {
			return time.Now().Before(ready), nil, apierrors.NewNotFound(action.GetResource().GroupResource(), "")
		})
		h.start(t).create("a", fixture.Hosts("free.test")).expect(t, admitted)
	})
}

func TestADeletedCRDIsNotPutBackEmpty(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		marker := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: config.PublishedNamespace, Name: config.PublishedName}, Data: map[string]string{"config.yaml": "{}"}}
		h, name := newHarness(t, "", marker), v1alpha1.DomainPolicies.GroupResource().String()
		fixture.Must(t, h.dynamic.Tracker().Delete(fixture.CRDs, "", name))
		installed := func() bool {
			time.Sleep(time.Minute)
			_, err := h.dynamic.Tracker().Get(fixture.CRDs, "", name)
			return err == nil
		}
		if h.start(t); installed() || !strings.Contains(h.create("a", fixture.Hosts("a.test")).expect(t, "503").err.Error(), "must restore both") {
			t.Error("it was put back, or a tenant is not told why it is missing")
		}
		if fixture.Must(t, h.client.CoreV1().ConfigMaps(marker.Namespace).Delete(t.Context(), marker.Name, metav1.DeleteOptions{})); !installed() {
			t.Error("without the marker, it is not installed")
		}
	})
}

func TestARepeatedCreateWritesNoClaim(t *testing.T) {
	apply := func(ing *networkingv1.Ingress) {
		ing.ManagedFields = []metav1.ManagedFieldsEntry{{Operation: metav1.ManagedFieldsOperationApply}}
	}
	for configuration, want := range map[string]string{"": "409", "enforcement: Warn": admitted} {
		synctest.Test(t, func(t *testing.T) {
			h := started(t, configuration, owns("a"), fixture.Ingress("a", "web", fixture.Hosts("a.test")))
			h.create("a", fixture.Hosts("free.test")).expect(t, want)
			h.create("a", fixture.Hosts("applied.test"), apply).expect(t, admitted)
			h.expectClaimsAfter(t, 0, "applied.test")
		})
	}
}

func TestANamespaceThatAsksTooMuchGets429(t *testing.T) {
	names := make([]string, 1000)
	for i := range names {
		names[i] = fmt.Sprintf("h%d.test", i)
	}
	for configuration, want := range map[string][]string{"": {"429"}, "enforcement: Warn": {admitted, "not fully judged"}} {
		synctest.Test(t, func(t *testing.T) {
			h := started(t, configuration)
			h.dryRun = true
			h.create("a", fixture.Hosts(names...)).expect(t, admitted)
			r := h.create("a", fixture.Hosts(names[:100]...)).expect(t, want[0], want[1:]...)
			if delay, _ := apierrors.SuggestsClientDelay(r.err); r.err != nil && delay != 2 {
				t.Errorf("Retry-After is %d", delay)
			}
			h.create("b", fixture.Hosts(names[:100]...)).expect(t, admitted)
		})
	}
}

func TestWarnForTheWholePlugin(t *testing.T) {
	h := started(t, "enforcement: Warn", owns("a"), owns("b", "defaultHost: b.test"), fixture.Claim("held.test", "a"))
	r := h.create("b", fixture.Hosts("a.test", "", "held.test", "free.test")).
		expect(t, admitted, "would be refused: spec.rules[0].host: HostNotOwned", "CatchAllForbidden", "HostClaimed")
	if !strings.Contains(r.audit[auditWarned], "3 violations") || !slices.Equal(h.claims(t), []string{"free.test", "held.test"}) {
		t.Errorf("audit %v, claims %v", r.audit, h.claims(t))
	}

	down := newHarness(t, "enforcement: Warn")
	down.dynamic.PrependReactor("*", "*", fail)
	down.start(t).create("b", fixture.Hosts("")).expect(t, admitted, "not fully judged")
}

func TestWarnForOnePolicy(t *testing.T) {
	h := started(t, "unlistedHosts: Deny", owns("a"), owns("b", "enforcement: Warn"),
		fixture.RawPolicy("carve", "hosts: [pay.a.test], namespaces: [b], enforcement: Warn"))
	h.create("b", fixture.Hosts("b.test")).expect(t, "HostUnlisted")
	h.create("b", fixture.Hosts("pay.a.test")).expect(t, "HostNotOwned")
	h.create("a", fixture.Hosts("a.test")).expect(t, admitted)
	if r := h.create("a", fixture.Hosts("pay.a.test")).expect(t, admitted, "by a Warn policy: spec.rules[0].host: HostNotOwned"); !strings.Contains(r.audit[auditRehearsed], `"carve"`) {
		t.Errorf("audit %v", r.audit)
	}
}

func TestAnExemptNamespaceIsNotJudgedButHoldsItsNames(t *testing.T) {
	h := started(t, "exemptNamespaces: [b]", owns("a"))
	h.create("b", fixture.Hosts("a.test", "", "free.test"), fixture.Annotation(snippet, "x")).expect(t, admitted)
	h.create("a", fixture.Hosts("free.test")).expect(t, "HostClaimed")
}

func TestDefaultHost(t *testing.T) {
	h := started(t, "", owns("a", `defaultHost: "{name}.a.test"`), owns("b", "defaultHost: a.test"))
	hostsOf := func(r *response) (all []string) {
		for _, rule := range r.GetObject().(*networkingv1.Ingress).Spec.Rules {
			all = append(all, rule.Host)
		}
		return all
	}
	for name, tc := range map[string]struct {
		got  *response
		want []string
	}{
		"on create":                        {h.create("a", fixture.Hosts("", "a.test")), []string{"web.a.test", "a.test"}},
		"on update":                        {h.update(fixture.Ingress("a", "web", fixture.Hosts("a.test")), fixture.Hosts("")), []string{"a.test", "web.a.test"}},
		"not if a stored rule has no host": {h.update(fixture.Ingress("a", "web", fixture.Hosts("")), fixture.Label("x", "y")), []string{""}},
	} {
		if tc.got.err != nil || !slices.Equal(hostsOf(tc.got), tc.want) {
			t.Errorf("%s: got %q, %v", name, hostsOf(tc.got), tc.got.err)
		}
	}

	h.create("b", fixture.Hosts("")).expect(t, "HostNotOwned")
	generated := func(ing *networkingv1.Ingress) { ing.Name, ing.GenerateName = "", "web-" }
	if err := h.create("a", fixture.Hosts(""), generated).expect(t, "CatchAllForbidden").err; !strings.Contains(err.Error(), "generateName") {
		t.Errorf("got %v", err)
	}
}

func TestDecisionsAreCounted(t *testing.T) {
	h := started(t, "exemptNamespaces: [c]", owns("a"), fixture.RawPolicy("carve", "hosts: [pay.a.test], enforcement: Warn"))
	for labels, send := range map[[3]string]func() *response{
		{"allowed", "", "Deny"}:             func() *response { return h.create("a", fixture.Hosts("a.test")) },
		{"exempt", "", "Deny"}:              func() *response { return h.create("c", fixture.Hosts("a.test")) },
		{"refused", "HostNotOwned", "Deny"}: func() *response { return h.create("b", fixture.Hosts("a.test", "")) },
		{"warned", "HostNotOwned", "Warn"}:  func() *response { return h.create("a", fixture.Hosts("pay.a.test")) },
		{"warned", "HostNotOwned", "Deny"}:  func() *response { return h.update(fixture.Ingress("b", "web", fixture.Hosts("a.test"))) },
	} {
		counter := metrics.Decisions.WithLabelValues(labels[:]...)
		before, _ := testutil.GetCounterMetricValue(counter)
		send()
		if after, err := testutil.GetCounterMetricValue(counter); after != before+1 {
			t.Errorf("%v went from %v to %v (%v)", labels, before, after, err)
		}
	}
}

// Whatever an Ingress starts as, admitted writes leave it no violation that it did
// not have all along, and none at all if it was created under the plugin.
func TestNoSequenceOfWritesGainsARefusedUse(t *testing.T) { synctest.Test(t, writeAtRandom) }

func writeAtRandom(t *testing.T) {
	h := started(t, "unlistedHosts: Deny", owns("a", "wildcards: TLSOnly", "privileges: [DefaultBackend]"), owns("b"),
		fixture.RawPolicy("carve", "hosts: [www.x.a.test, pay.a.test], namespaces: [b]"))
	g := rand.New(rand.NewPCG(1, 2))
	host := func() string {
		all := []string{"a.test", "x.a.test", "y.a.test", "www.a.test", "*.y.a.test", "*.a.test", "www.pay.a.test", "b.test", ""}
		return all[g.IntN(len(all))]
	}
	change := func() fixture.Part {
		all := []fixture.Part{
			fixture.Hosts(host()), fixture.Path(host(), "/more"), fixture.TLS(host()), fixture.DefaultBackend, fixture.NoRules,
			fixture.Annotation(alias, host()), fixture.Annotation(snippet, "x"), fixture.Label("x", "y"),
			fixture.Annotation("nginx.ingress.kubernetes.io/from-to-www-redirect", "true"),
			func(ing *networkingv1.Ingress) { ing.Annotations, ing.Spec.TLS = nil, nil },
			func(ing *networkingv1.Ingress) { slices.Reverse(ing.Spec.Rules) },
			func(ing *networkingv1.Ingress) { ing.Spec.Rules = ing.Spec.Rules[:len(ing.Spec.Rules)/2] },
			func(ing *networkingv1.Ingress) {
				ing.Spec.Rules = append(ing.Spec.Rules, networkingv1.IngressRule{Host: host()})
			},
		}
		return all[g.IntN(len(all))]
	}
	type key struct {
		kind  hosts.Kind
		value string
		inTLS bool
	}
	refused := func(ing *networkingv1.Ingress) map[key]bool {
		uses := map[key]bool{}
		for _, v := range h.evaluator().Audit(kinds.Reader{}.Digest(kinds.Ingress(), ing)).Violations {
			uses[key{v.Use.Kind, v.Use.Value, v.Use.InTLS()}] = true
		}
		if created := h.send(ingressResource, admission.Create, nil, ing.DeepCopy()); (created.err != nil) != (len(uses) > 0) {
			t.Fatalf("a create gets %v, but the violations are %v", created.err, uses)
		}
		return uses
	}

	var admittedViolators, refusals int
	for range 300 {
		stored := fixture.Ingress("a", "web", change(), change(), change())
		had := refused(stored)
		for range 15 {
			next := fixture.With(stored, []fixture.Part{change(), change()}[:1+g.IntN(2)]...)
			if h.send(ingressResource, admission.Update, stored, next).err != nil {
				refusals++
				continue
			}
			has := refused(next)
			for use := range has {
				if admittedViolators++; !had[use] {
					t.Fatalf("%v was gained by an update from\n%v\nto\n%v", use, stored, next)
				}
			}
			stored, had = next, has
		}
	}
	if admittedViolators < 100 || refusals < 100 {
		t.Errorf("only %d violators were updated and %d updates refused", admittedViolators, refusals)
	}
}
