package ingressdomain

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	clienttesting "k8s.io/client-go/testing"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/internal/live/source"
)

func (h *harness) adopted() (names []string) {
	for _, p := range h.dispatcher.caches.Policies.All() {
		if p.Spec.Adopted {
			names = append(names, p.Name)
		}
	}
	slices.Sort(names)
	return names
}

func (h *harness) record(t *testing.T) v1alpha1.DomainAdoptionSpec {
	stored, err := h.dynamic.Resource(v1alpha1.DomainAdoptions).Get(t.Context(), v1alpha1.AdoptionName, metav1.GetOptions{})
	fixture.Must(t, err)
	var record v1alpha1.DomainAdoption
	fixture.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, &record))
	return record.Spec
}

// In each case, a has a hostless Ingress and b a hostless route.
func TestWhatAnUpgradeAdopts(t *testing.T) {
	const exception = "kinds: [{resource: httproutes.gateway.networking.k8s.io, enforcement: %s}]"
	for name, tc := range map[string]struct{ published, additions, now, want string }{
		"a first install":         {want: "adopted-a adopted-b"},
		"the old defaults":        {published: "enforcement: Deny", want: "adopted-b"},
		"the old chart":           {published: "enforcement: Warn", additions: "otherKinds: Deny", want: "adopted-a adopted-b"},
		"every kind enforced":     {published: "enforcement: Deny", additions: "otherKinds: Deny"},
		"other kinds ignored":     {published: "enforcement: Deny", additions: "otherKinds: Ignore", want: "adopted-b"},
		"one kind enforced":       {published: "enforcement: Deny", additions: fmt.Sprintf(exception, "Deny")},
		"one kind in Warn":        {published: "enforcement: Deny", additions: "otherKinds: Deny\n" + fmt.Sprintf(exception, "Warn"), want: "adopted-b"},
		"a kind that stays there": {now: fmt.Sprintf(exception, "Warn"), want: "adopted-a"},
		"nothing under Warn":      {now: "enforcement: Warn"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				published := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: config.PublishedNamespace, Name: config.PublishedName}}
				if tc.published != "" {
					published.Data = map[string]string{"config.yaml": tc.published, "additions.yaml": tc.additions}
				}
				h := newHarness(t, tc.now, published, fixture.EstablishedCRD(routes), fixture.Ingress("a", "web", fixture.Hosts("")), fixture.Route("b", "web"))
				fixture.Must(t, h.dynamic.Tracker().Delete(v1alpha1.DomainAdoptions, "", v1alpha1.AdoptionName))
				h.start(t)
				if time.Sleep(time.Minute); strings.Join(h.adopted(), " ") != tc.want {
					t.Errorf("got %v, want %s", h.adopted(), tc.want)
				}
			})
		})
	}
}

func TestAWriteThatAdoptionMayChangeIsPutOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t, "", fixture.Adoption(), owns("a"), fixture.Claim("www.test", "a"),
			fixture.Ingress("a", "www", fixture.Path("www.test", "/a/")), fixture.Ingress("b", "www", fixture.Path("www.test", "/")))
		var stuck atomic.Bool
		stuck.Store(true)
		h.dynamic.PrependReactor("create", v1alpha1.DomainPolicies.Resource, func(clienttesting.Action) (bool, runtime.Object, error) {
			return stuck.Load(), nil, errors.New("down")
		})
		h.start(t)
		time.Sleep(time.Minute)
		h.create("b", fixture.Path("www.test", "/")).expect(t, "503")
		h.create("a", fixture.Path("www.test", "/checkout")).expect(t, "503")
		h.create("b", fixture.Hosts("a.test")).expect(t, "HostNotOwned")
		h.create("b", fixture.Hosts("free.test")).expect(t, admitted)
		if h.record(t).Finished != nil {
			t.Error("the record says that it has finished")
		}

		stuck.Store(false)
		h.create("b", fixture.Path("www.test", "/")).expect(t, admitted)
		h.create("a", fixture.Path("www.test", "/checkout")).expect(t, "PathAdopted")
	})
}

// The hooks of an earlier configuration, which enforced only Ingresses, still send it the routes.
func TestAdoptionWaitsForTheHooks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t, "", fixture.Adoption("ingresses.networking.k8s.io"), owns("a"), fixture.EstablishedCRD(routes), fixture.Route("b", "web"))
		hooks := &source.Hooks{}
		h.plugin.SetHooks(hooks)
		h.start(t)
		ready := func() string {
			stored, err := h.dynamic.Resource(v1alpha1.DomainPolicies).Get(t.Context(), "a", metav1.GetOptions{})
			fixture.Must(t, err)
			return regexp.MustCompile(`InForce|NotEnforced|Stalled`).FindString(fmt.Sprint(stored.Object["status"]))
		}
		if time.Sleep(time.Minute); ready() != "NotEnforced" || h.plugin.Loaded() != nil {
			t.Errorf("with no hooks, the policy is %s and the plugin is loaded but for %v", ready(), h.plugin.Loaded())
		}
		hooks.Set(true, false)
		if time.Sleep(time.Minute); len(h.adopted()) > 0 || ready() != "InForce" {
			t.Errorf("it has adopted %v, and the policy is %s", h.adopted(), ready())
		}
		copied := h.attributes(routes, admission.Create, nil, fixture.Route("b", "copy"))
		fixture.Must(t, h.plugin.Validate(source.WithOpenHook(t.Context()), copied, admission.NewObjectInterfacesFromScheme(runtime.NewScheme())))
		h.write(fixture.Route("b", "copy")).expect(t, "503") // A hook that fails closed did enforce them.
		h.write(fixture.Route("b", "hijack", "a.test")).expect(t, "HostNotOwned")
		h.create("b", fixture.Hosts("")).expect(t, "CatchAllForbidden")

		hooks.Set(true, true)
		h.write(fixture.Route("b", "copy")).expect(t, admitted)
		h.write(fixture.Route("a", "copy")).expect(t, "CatchAllForbidden")
	})
}

// The record is that of a release which enforced Ingresses, and admitted another namespace's Service name.
func TestANewRuleIsAdoptedAndNoOldOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		record := fixture.Adoption("ingresses.networking.k8s.io")
		unstructured.RemoveNestedField(record.Object, "spec", "rules")
		h := newHarness(t, "", record, fixture.Ingress("b", "service", fixture.Hosts("web.a.svc")), fixture.Ingress("b", "hostless", fixture.Hosts("")))
		hooks := &source.Hooks{}
		h.plugin.SetHooks(hooks)
		h.start(t)
		time.Sleep(time.Minute)
		h.create("b", fixture.Hosts("other.a.svc")).expect(t, "503")
		h.create("b", fixture.Hosts("")).expect(t, "CatchAllForbidden")
		hooks.Set(true, true)
		h.create("b", fixture.Hosts("web.a.svc")).expect(t, admitted)
		h.create("b", fixture.Hosts("other.a.svc")).expect(t, "ServiceNotOwned")
		h.create("b", fixture.Hosts("")).expect(t, "CatchAllForbidden")
	})
}

func TestALargeNamespaceIsAdoptedUpToTheBound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		objects := []runtime.Object{fixture.Adoption()}
		for namespace, count := range map[string]int{"a": 3, "b": 21} {
			for i := range count {
				wildcards := make([]string, 1000)
				for j := range wildcards {
					wildcards[j] = fmt.Sprintf("*.%s%d-%d.test", namespace, i, j)
				}
				objects = append(objects, fixture.Ingress(namespace, fmt.Sprint("i", i), fixture.TLS(wildcards...)))
			}
		}
		h := started(t, "", objects...)
		time.Sleep(settled)
		whole, _ := h.report(t, "a")
		cut, _ := h.report(t, "b")
		if record := h.record(t); len(h.adopted()) != 23 || !slices.Equal(record.Incomplete, []string{"b"}) ||
			whole.Totals.Adopted != 3000 || whole.Totals.Violations != 0 || cut.Totals.Adopted != 20000 || cut.Totals.Violations != 1000 {
			t.Errorf("got %v, the record %v, and the totals %+v and %+v", h.adopted(), record.Incomplete, whole.Totals, cut.Totals)
		}
	})
}

func TestAnAdoptionGoesWithItsNamespace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		adopted := func(name, more string) *unstructured.Unstructured {
			return fixture.RawPolicy(name, "adopted: true, permits: [{use: CatchAll}], "+more)
		}
		h := started(t, "claims: {hold: 1h}", adopted("gone", "namespaces: [gone]"), adopted("here", "namespaces: [a]"), adopted("edited", "namespaces: [gone], hosts: [x.test]"))
		if time.Sleep(59 * time.Minute); len(h.adopted()) != 3 {
			t.Errorf("before the hold ends, it has %v", h.adopted())
		}
		if time.Sleep(2 * time.Minute); !slices.Equal(h.adopted(), []string{"edited", "here"}) {
			t.Errorf("after it, it has %v", h.adopted())
		}
	})
}

func TestAPoolCanHaveAShorterHold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := func(domain, hold string) *unstructured.Unstructured {
			return fixture.RawPolicy(domain, fmt.Sprintf(`hosts: ["*.%s.test"], namespaceSelector: {}, sharing: FirstCome, hold: %s`, domain, hold))
		}
		h := started(t, "claims: {hold: 20m}", pool("short", "5m"), pool("long", "1h"), fixture.Claim("a.short.test", "a"), fixture.Claim("gone.short.test", "gone"), fixture.Claim("a.long.test", "a"))
		h.expectClaimsAfter(t, 4*time.Minute, "a.long.test", "a.short.test", "gone.short.test")
		h.expectClaimsAfter(t, 2*time.Minute, "a.long.test")
		h.expectClaimsAfter(t, 15*time.Minute)
	})
}

func TestOnlyAYoungClaimGivesWayToARestoredOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		claim := func(namespace string, age time.Duration) *unstructured.Unstructured {
			object := fixture.Claim("x.test", namespace)
			if age > 0 {
				fixture.Must(t, unstructured.SetNestedField(object.Object, time.Now().Add(-age).Format(time.RFC3339), "spec", "since"))
			}
			return object
		}
		const day = 24 * time.Hour
		for name, tc := range map[string]struct {
			stored, restored time.Duration
			options          metav1.CreateOptions
			want             string
		}{
			"an older one":      {stored: time.Hour, restored: 9 * day, want: "a"},
			"a younger one":     {stored: time.Hour, restored: time.Minute, want: "b"},
			"one with no time":  {stored: time.Hour, want: "b"},
			"an old backup":     {stored: 2 * day, restored: 9 * day, want: "b"},
			"a dry run":         {time.Hour, 9 * day, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}, "b"},
			"a server's create": {time.Hour, 9 * day, metav1.CreateOptions{FieldManager: "ingressdomain"}, "b"},
		} {
			h, restored := started(t, "", claim("b", tc.stored)), claim("a", tc.restored)
			fixture.Must(t, h.plugin.Validate(t.Context(), admission.NewAttributesRecord(restored, nil, restored.GroupVersionKind(), "", "x.test",
				v1alpha1.HostClaims, "", admission.Create, &tc.options, tc.options.DryRun != nil, nil), nil))
			if synctest.Wait(); h.dispatcher.caches.Claims.Claim("x.test").Namespace != tc.want {
				t.Errorf("%s: it is not %s's", name, tc.want)
			}
		}
	})
}
