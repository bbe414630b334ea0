package ingressdomain

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/admission"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/component-base/metrics/testutil"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/internal/live/metrics"
)

var (
	routes   = fixture.ResourceOf(fixture.Route("", ""))
	gateways = fixture.ResourceOf(fixture.Gateway("", ""))
)

func (h *harness) write(object *unstructured.Unstructured) *response {
	return h.send(fixture.ResourceOf(object), admission.Create, nil, object)
}

// store puts an object into the cluster without admission, and lets the caches see it.
func (h *harness) store(t *testing.T, object *unstructured.Unstructured) {
	fixture.Must(t, h.dynamic.Tracker().Create(fixture.ResourceOf(object), object, object.GetNamespace()))
	synctest.Wait()
}

func (h *harness) expectClaimsAfter(t *testing.T, d time.Duration, want ...string) {
	t.Helper()
	time.Sleep(d)
	if got := h.claims(t); !slices.Equal(got, want) {
		t.Fatalf("the claims are %v, want %v", got, want)
	}
}

func forbid(action clienttesting.Action) (bool, runtime.Object, error) {
	return true, nil, apierrors.NewForbidden(action.GetResource().GroupResource(), "", errors.New("no role"))
}

func TestAKindInWarnNeverWaitsOrFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		down := newHarness(t, "otherKinds: Warn")
		down.dynamic.PrependReactor("*", "*", fail)
		down.start(t)
		h := started(t, "otherKinds: Warn", owns("a"), fixture.RawPolicy("red", "hosts: [red.test], namespaceSelector: {matchLabels: {team: red}}"))
		h.send(v1alpha1.DomainPolicies, admission.Create, nil, owns("b")) // It is never stored, so others would wait for it.
		synctest.Wait()
		h.client.ClearActions()
		h.dynamic.ClearActions()

		start := time.Now()
		down.write(fixture.Route("b", "web", "a.test")).expect(t, admitted, "this HTTPRoute was not fully judged")
		h.user = admin
		r := h.write(fixture.Route("b", "web", "a.test", "red.test", "b.test")).
			expect(t, admitted, "this HTTPRoute would be refused: spec.hostnames[0]: HostNotOwned", "spec.hostnames[1]")
		stored := fixture.Route("b", "web", "a.test")
		h.send(routes, admission.Update, stored, stored).expect(t, admitted, "this HTTPRoute is in violation, though")
		if calls := slices.Concat(h.client.Actions(), h.dynamic.Actions()); time.Since(start) > 0 || len(calls) > 0 || strings.Contains(r.warnings[0], `DomainPolicy "a"`) {
			t.Errorf("it waited for %s, made the calls %v, and said %s", time.Since(start), calls, r.warnings[0])
		}
	})
}

func TestAnOutageBlocksOnlyRoutesThatTakeSomething(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t, "otherKinds: Deny")
		h.dynamic.PrependReactor("*", "*", fail)
		h.start(t)
		stored := fixture.Route("b", "web", "a.test", "b.test")

		start := time.Now()
		h.send(routes, admission.Update, stored, fixture.Route("b", "web", "b.test")).expect(t, admitted)
		h.send(routes, admission.Delete, stored, nil).expect(t, admitted)
		h.write(fixture.GatewayAPI("HTTPRoute", "b", "mesh", `parentRefs: [{group: "", kind: Service, name: web}]`)).expect(t, admitted)
		if waited := time.Since(start); waited > 0 {
			t.Errorf("those waited for %s", waited)
		}
		h.write(stored).expect(t, "503")
		h.write(fixture.Gateway("b", "hostless", "")).expect(t, "503")
		h.write(fixture.Object(fixture.Middleware, "b", "gate", "")).expect(t, "503")
	})
}

func TestAKindThatCannotBeListed(t *testing.T) {
	for enforcement, firstCome := range map[string]string{"Warn": admitted, "Ignore": admitted, "Deny": "503"} {
		synctest.Test(t, func(t *testing.T) {
			h := newHarness(t, "{claims: {hold: 1h}, otherKinds: "+enforcement+"}", owns("a"), fixture.EstablishedCRD(routes), fixture.Claim("unused.test", "a"))
			h.dynamic.PrependReactor("list", routes.Resource, forbid)
			h.start(t).create("a", fixture.Hosts("a.test")).expect(t, admitted)
			h.dryRun = true
			h.create("a", fixture.Hosts("unused.test")).expect(t, admitted)
			h.write(fixture.Object(fixture.Certificate, "a", "web", "dnsNames: [db]")).expect(t, admitted)
			r := h.create("a", fixture.Hosts("free.test")).expect(t, firstCome)
			if enforcement != "Deny" {
				h.expectClaimsAfter(t, 61*time.Minute)
				return
			}
			if h.expectClaimsAfter(t, 61*time.Minute, "unused.test"); !strings.Contains(r.err.Error(), "httproutes.gateway.networking.k8s.io are not synced") {
				t.Errorf("got %v", r.err)
			}
		})
	}
}

func TestAPlainServiceCostsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		plain := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "web", Annotations: map[string]string{"external-dns.kubernetes.io/ttl": "60"}}}
		if h := started(t, "otherKinds: Deny", plain); len(h.dispatcher.caches.Objects.Inventory.Objects()) > 0 {
			t.Error("it is in the inventory")
		}
		down := newHarness(t, "otherKinds: Deny")
		down.dynamic.PrependReactor("*", "*", fail)
		down.start(t)
		a, start := down.attributes(corev1.SchemeGroupVersion.WithResource("services"), admission.Create, nil, plain), time.Now()
		synctest.Wait()
		allocations := testing.AllocsPerRun(100, func() {
			fixture.Must(t, errors.Join(down.plugin.Admit(t.Context(), a, nil), down.plugin.Validate(t.Context(), a, nil)))
		})
		if allocations > 0 || time.Since(start) > 0 {
			t.Errorf("it made %v allocations, and waited for %s", allocations, time.Since(start))
		}
	})
}

func TestAKindWithNoCRDIsDiscovered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		route := fixture.Object(fixture.OpenShiftRoute, "a", "web", "host: x.test")
		h := newHarness(t, "otherKinds: Deny", route)
		var served atomic.Bool
		h.client.Resources = []*metav1.APIResourceList{{GroupVersion: route.GetAPIVersion(), APIResources: []metav1.APIResource{{Name: "routes", Namespaced: true}}}}
		h.client.PrependReactor("get", "resource", func(action clienttesting.Action) (bool, runtime.Object, error) {
			return !served.Load(), nil, apierrors.NewNotFound(action.GetResource().GroupResource(), "")
		})
		h.start(t).expectClaimsAfter(t, time.Hour)
		served.Store(true)
		h.expectClaimsAfter(t, time.Minute, "x.test")
	})
}

func TestAnIgnoredKindIsNotEvenWatched(t *testing.T) {
	h := started(t, "otherKinds: Ignore", owns("a"), fixture.EstablishedCRD(routes))
	h.write(fixture.Route("b", "web", "a.test")).expect(t, admitted)
	for _, action := range h.dynamic.Actions() {
		if action.GetResource().Group != v1alpha1.GroupName && action.GetResource().Resource != "ingressclasses" && (action.GetVerb() == "list" || action.GetVerb() == "watch") && !strings.Contains(fmt.Sprint(action), "."+v1alpha1.GroupName) {
			t.Errorf("it called %v", action)
		}
	}
}

func TestARouteKeepsItsNamespacesClaim(t *testing.T) {
	for _, enforcement := range []string{"Deny", "Warn"} {
		for _, watched := range []bool{true, false} {
			synctest.Test(t, func(t *testing.T) {
				h := newHarness(t, "{claims: {hold: 5m}, otherKinds: "+enforcement+"}", fixture.EstablishedCRD(routes), fixture.Route("a", "web"), fixture.Claim("x.test", "a"), fixture.Claim("y.test", "a"))
				edit := func(hosts ...string) {
					fixture.Must(t, h.dynamic.Tracker().Update(routes, fixture.Route("a", "web", hosts...), "a"))
				}
				if !watched { // Then only the consistent read can find the route.
					h.dynamic.PrependWatchReactor(routes.Resource, func(action clienttesting.Action) (bool, watch.Interface, error) {
						silent := watch.NewFake()
						time.AfterFunc(time.Duration(*action.(clienttesting.WatchActionImpl).ListOptions.TimeoutSeconds)*time.Second, silent.Stop)
						return true, silent, nil
					})
				}
				h.start(t)
				time.Sleep(time.Minute)
				edit("x.test")
				h.expectClaimsAfter(t, 3*time.Minute, "x.test", "y.test")
				h.expectClaimsAfter(t, 2*time.Minute, "x.test")
				h.create("b", fixture.Hosts("x.test")).expect(t, "HostClaimed")

				edit()
				h.expectClaimsAfter(t, 3*time.Minute, "x.test")
				h.expectClaimsAfter(t, 3*time.Minute)
			})
		}
	}
}

func TestADeletedNamespaceKeepsItsNamesInAPoolThatSelectsByLabel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := started(t, "claims: {hold: 1h}", fixture.Namespace("c", map[string]string{"tenant": "yes"}), fixture.Claim("x.pool.test", "deleted"),
			fixture.RawPolicy("pool", `hosts: ["*.pool.test"], sharing: FirstCome, namespaceSelector: {matchLabels: {tenant: "yes"}}`))
		h.expectClaimsAfter(t, 59*time.Minute, "x.pool.test")
		h.create("c", fixture.Hosts("x.pool.test")).expect(t, "HostClaimed")
		h.expectClaimsAfter(t, 2*time.Minute)
		h.create("c", fixture.Hosts("x.pool.test")).expect(t, admitted)
	})
}

func TestOnlyAnEnforcedKindIsBackfilled(t *testing.T) {
	for enforcement, want := range map[string][]string{"Deny": {"x.test"}, "Warn": nil} {
		synctest.Test(t, func(t *testing.T) {
			h := started(t, "otherKinds: "+enforcement, fixture.EstablishedCRD(routes), fixture.Route("a", "web", "x.test"))
			h.expectClaimsAfter(t, time.Minute, want...)
		})
	}
}

func TestTheSweeperRetriesAndFollowsPolicies(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t, "otherKinds: Deny", owns("a"), fixture.EstablishedCRD(gateways), fixture.Gateway("b", "web", "x.test"), fixture.Ingress("a", "web", fixture.Hosts("a.test")))
		failures := 3
		h.dynamic.PrependReactor("create", "hostclaims", func(action clienttesting.Action) (bool, runtime.Object, error) {
			if failures--; failures >= 0 {
				return fail(action)
			}
			return false, nil, nil
		})
		h.start(t).expectClaimsAfter(t, time.Minute, "x.test")

		fixture.Must(t, h.dynamic.Tracker().Delete(v1alpha1.DomainPolicies, "", "a"))
		h.expectClaimsAfter(t, time.Minute, "a.test", "x.test")

		h.store(t, fixture.RawPolicy("edge", "namespaces: [b], privileges: [Edge]"))
		h.expectClaimsAfter(t, 61*time.Minute, "a.test")
	})
}

func TestTheInventoryFollowsACRD(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := started(t, "otherKinds: Deny")
		h.dryRun = true
		// A wildcard holds names by the inventory alone.
		expectHeld := func(host, verdict string) {
			t.Helper()
			synctest.Wait()
			h.create("b", fixture.Hosts(host)).expect(t, verdict)
		}
		h.store(t, fixture.GatewayAPI("HTTPRoute/v1beta1", "a", "web", fixture.OnEdge+`, hostnames: ["*.old.test"]`))
		h.store(t, fixture.Route("a", "web", "*.new.test"))
		expectHeld("x.old.test", admitted)

		h.store(t, fixture.EstablishedCRD(routes.GroupResource().WithVersion("v1beta1")))
		expectHeld("x.old.test", "HostClaimed")

		fixture.Must(t, h.dynamic.Tracker().Update(fixture.CRDs, fixture.EstablishedCRD(routes), ""))
		expectHeld("x.old.test", admitted)
		expectHeld("x.new.test", "HostClaimed")

		fixture.Must(t, h.dynamic.Tracker().Delete(fixture.CRDs, "", routes.GroupResource().String()))
		expectHeld("x.new.test", admitted)
	})
}

func TestAPreviewCoversEveryKind(t *testing.T) {
	edge := fixture.RawPolicy("edge", "namespaces: [b], privileges: [Edge]")
	h := started(t, "otherKinds: Deny", edge, fixture.EstablishedCRD(routes), fixture.EstablishedCRD(gateways), owns("a"),
		fixture.Route("a", "web", "x.a.test"), fixture.Ingress("a", "web", fixture.Hosts("x.a.test")), fixture.Gateway("b", "shared", "x.a.test"))
	h.user, h.dryRun = admin, true
	h.send(v1alpha1.DomainPolicies, admission.Create, nil, fixture.RawPolicy("x", "hosts: [x.a.test]")).
		expect(t, admitted, "puts 1 stored Ingress(es), 1 stored HTTPRoute(s) in violation", "HTTPRoute a/web: spec.hostnames[0]", "Ingress a/web")
	h.send(v1alpha1.DomainPolicies, admission.Delete, edge, nil).expect(t, admitted, "puts 1 stored Gateway(s)", "Gateway b/shared")
}

func TestMetricsAreByKind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := started(t, "{otherKinds: Warn, kinds: [{resource: gateways.gateway.networking.k8s.io, enforcement: Deny}]}", owns("a"),
			fixture.EstablishedCRD(routes), fixture.EstablishedCRD(gateways), fixture.Route("b", "web", "a.test"), fixture.Gateway("b", "web", "a.test"))
		metrics.KindDecisions.Reset()
		metrics.Decisions.Reset()
		h.write(fixture.Route("b", "web", "a.test"))
		h.write(fixture.Gateway("b", "web", "a.test"))
		time.Sleep(time.Minute)
		for _, labels := range [][]string{{routes.Group, "HTTPRoute", "warned", "HostNotOwned", "Warn"}, {routes.Group, "Gateway", "refused", "HostNotOwned", "Deny"}} {
			decisions, _ := testutil.GetCounterMetricValue(metrics.KindDecisions.WithLabelValues(labels...))
			ofIngresses, _ := testutil.GetCounterMetricValue(metrics.Decisions.WithLabelValues(labels[2:]...))
			violating, _ := testutil.GetGaugeMetricValue(metrics.KindViolating.WithLabelValues(labels[0], labels[1], labels[4]))
			synced, _ := testutil.GetGaugeMetricValue(metrics.KindSynced.WithLabelValues(labels[0], labels[1], labels[4]))
			if got := [...]float64{decisions, ofIngresses, violating, synced}; got != [...]float64{1, 0, 1, 1} {
				t.Errorf("%v: got %v", labels, got)
			}
		}
	})
}

func TestTraefikIsNoticedByItsClassesAndCRDs(t *testing.T) {
	classes := fixture.ResourceOf(fixture.Object(fixture.GatewayClass, "", "", ""))
	for name, sign := range map[string]*unstructured.Unstructured{
		"an IngressClass": fixture.Object(fixture.IngressClass, "", "public", "controller: traefik.io/ingress-controller"),
		"a GatewayClass":  fixture.Object(fixture.GatewayClass, "", "public", "controllerName: traefik.io/gateway-controller"),
		"a CRD":           fixture.EstablishedCRD(fixture.ResourceOf(fixture.Object(fixture.IngressRoute, "", "", ""))),
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				h := started(t, "", owns("a", "paths: [/pay]"), fixture.RawPolicy("b", "hosts: [a.test], namespaces: [b]"), fixture.EstablishedCRD(classes),
					fixture.Object(fixture.IngressClass, "", "nginx", "controller: k8s.io/ingress-nginx"))
				h.create("a", fixture.Path("a.test", "/pay")).expect(t, admitted)
				fixture.Must(t, h.dynamic.Tracker().Create(fixture.ResourceOf(sign), sign, ""))
				time.Sleep(time.Second)
				h.create("a", fixture.Path("a.test", "/pay")).expect(t, "PathNotOwned")
			})
		})
	}
}
