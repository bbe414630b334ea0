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
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/admission"
	clienttesting "k8s.io/client-go/testing"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/fixture"
)

const grace = 2 * time.Minute

func withUID(object *unstructured.Unstructured) *unstructured.Unstructured {
	object.SetUID(types.UID(object.GetName()))
	object.SetResourceVersion("1")
	return object
}

func squatter(name string, hosts ...string) *unstructured.Unstructured {
	return withUID(fixture.Route("b", name, hosts...))
}

// evicting returns a plugin that has not started, in which the namespace a evicts from a.test.
func evicting(t *testing.T, settings string, objects ...runtime.Object) *harness {
	h := newHarness(t, "{"+settings+"evictions: {grace: 2m, keepCopies: 1h, onlyTell: "+fmt.Sprint(strings.Contains(t.Name(), "OnlyTell"))+"}}",
		append(objects, owns("a"), fixture.EstablishedCRD(routes), withUID(fixture.Object(fixture.Eviction, "a", "mine", "hosts: [a.test]")))...)
	h.dynamic.PrependReactor("*", routes.Resource, func(action clienttesting.Action) (bool, runtime.Object, error) {
		return isDryRun(action), nil, nil // A fake would carry it out.
	})
	return h
}

func isDryRun(action clienttesting.Action) bool {
	switch asked := action.(type) {
	case clienttesting.PatchActionImpl:
		return len(asked.PatchOptions.DryRun) > 0
	case clienttesting.DeleteActionImpl:
		return len(asked.DeleteOptions.DryRun) > 0
	}
	return false
}

// hostnames returns "gone" if there is no such route.
func (h *harness) hostnames(name string) string {
	object, err := h.dynamic.Tracker().Get(routes, "b", name)
	if err != nil {
		return "gone"
	}
	hostnames, _, _ := unstructured.NestedStringSlice(object.(*unstructured.Unstructured).Object, "spec", "hostnames")
	return strings.Join(hostnames, " ")
}

func (h *harness) copies(t *testing.T) []corev1.Secret {
	list, err := h.client.CoreV1().Secrets(metav1.NamespaceSystem).List(t.Context(), metav1.ListOptions{})
	fixture.Must(t, err)
	return list.Items
}

func (h *harness) eviction(t *testing.T) v1alpha1.DomainEvictionStatus {
	status, _ := statusOf[v1alpha1.DomainEvictionStatus](t, h, v1alpha1.DomainEvictions, "a", "mine")
	return status
}

// expectAfter checks the route web, the state of the first intruder, and the number of copies.
func (h *harness) expectAfter(t *testing.T, wait time.Duration, hostnames string, state v1alpha1.EvictionState, copies int) {
	t.Helper()
	time.Sleep(wait)
	synctest.Wait()
	first := append(h.eviction(t).Intruders, v1alpha1.EvictionProgress{})[0]
	if got, want := fmt.Sprint(h.hostnames("web"), "; ", first.State, "; ", len(h.copies(t))), fmt.Sprint(hostnames, "; ", state, "; ", copies); got != want {
		t.Fatalf("got %q, want %q: %s", got, want, first.Message)
	}
}

func TestAnEvictionTellsWaitsSavesAndTakes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := evicting(t, "", squatter("web", "a.test", "b.test"), squatter("whole", "a.test")).start(t)
		h.expectAfter(t, settled, "a.test b.test", v1alpha1.EvictionWaiting, 0)
		deadline := h.eviction(t).NextDeadline.Time

		owners, _ := h.report(t, "a")
		theirs, _ := h.report(t, "b")
		if got := fmt.Sprint(owners.Intruders, h.eventsIn(t, "a", "DomainReport")); !strings.Contains(got, "{a.test / gateway.networking.k8s.io HTTPRoute}") || !strings.Contains(got, "HTTPRoute uses a.test at /") || strings.Contains(got, "web") {
			t.Errorf("the owner is told %s", got)
		}
		if events := h.eventsIn(t, "b", "HTTPRoute"); len(events) != 2 || !strings.Contains(events[0], deadline.UTC().Format(time.RFC3339)) || len(theirs.Evictions) != 2 || !theirs.Evictions[0].Deadline.Time.Equal(deadline) {
			t.Errorf("the intruder is told %q and %+v", events, theirs.Evictions)
		}
		h.create("a", fixture.Hosts("a.test")).expect(t, admitted, "another namespace's HTTPRoute uses a.test at /")
		h.write(fixture.Object(fixture.Eviction, "a", "more", "hosts: [a.test]")).expect(t, admitted, "reaches 2 stored object(s)")

		h.expectAfter(t, time.Until(deadline)-time.Millisecond, "a.test b.test", v1alpha1.EvictionWaiting, 0)
		h.expectAfter(t, settled, "b.test", v1alpha1.EvictionEvicted, 2)
		if status := h.eviction(t); h.hostnames("whole") != "gone" || status.Evicted != 2 || status.Waiting+status.Stuck != 0 {
			t.Errorf("the other route has %s, and the status is %+v", h.hostnames("whole"), status)
		}
		if !slices.ContainsFunc(h.copies(t), func(saved corev1.Secret) bool {
			return strings.Contains(string(saved.Data["object"]), `["a.test","b.test"]`)
		}) {
			t.Errorf("the copies are %v", h.copies(t))
		}

		fixture.Must(t, h.dynamic.Tracker().Update(routes, squatter("web", "a.test", "b.test"), "b"))
		h.expectAfter(t, 30*time.Minute, "a.test b.test", v1alpha1.EvictionWrittenBack, 2)
		h.expectAfter(t, 31*time.Minute, "a.test b.test", v1alpha1.EvictionWrittenBack, 0)
	})
}

func TestAnEvictionIsStopped(t *testing.T) {
	add := func(object *unstructured.Unstructured) func(*harness) error {
		return func(h *harness) error {
			return h.dynamic.Tracker().Create(fixture.ResourceOf(object), object, object.GetNamespace())
		}
	}
	for name, tc := range map[string]struct {
		stop func(*harness) error
		// late is the resource whose watch then fails to tell.
		late string
	}{
		"by its deletion": {func(h *harness) error { return h.dynamic.Tracker().Delete(v1alpha1.DomainEvictions, "a", "mine") }, "domainevictions"},
		"by a grant":      {add(fixture.Object(fixture.Grant, "a", "loan", "hosts: [a.test], namespaces: [b]")), "domaingrants"},
		"by a permit":     {add(fixture.RawPolicy("b", "namespaces: [b], permits: [{use: Route, host: a.test}]")), "domainpolicies"},
		"by an exemption": {add(fixture.Exemption("b", time.Hour, "namespaces: [b]")), "domainexemptions"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				h, deaf := evicting(t, "", squatter("web", "a.test")), atomic.Bool{}
				source := h.dynamic.WatchReactionChain[0]
				h.dynamic.PrependWatchReactor(tc.late, func(action clienttesting.Action) (bool, watch.Interface, error) {
					_, w, err := source.React(action)
					return true, watch.Filter(w, func(event watch.Event) (watch.Event, bool) { return event, !deaf.Load() }), err
				})
				h.start(t).expectAfter(t, settled, "a.test", v1alpha1.EvictionWaiting, 0)
				time.Sleep(time.Until(h.eviction(t).NextDeadline.Time) - time.Millisecond)
				deaf.Store(true)
				fixture.Must(t, tc.stop(h))
				if time.Sleep(10 * time.Minute); h.hostnames("web") != "a.test" || len(h.copies(t)) > 0 {
					t.Error("it went on")
				}
			})
		})
	}
}

func TestNoStatusMovesADeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := evicting(t, "", squatter("web", "a.test")).start(t)
		time.Sleep(settled)
		deadline := h.eviction(t).NextDeadline.Time
		forged := withUID(fixture.Object(fixture.Eviction, "a", "mine", "hosts: [a.test]"))
		forged.Object["status"] = map[string]any{"nextDeadline": "1999-01-01T00:00:00Z"}
		fixture.Must(t, errors.Join(h.dynamic.Tracker().Update(v1alpha1.DomainEvictions, forged, "a"), h.dynamic.Tracker().Delete(v1alpha1.DomainReports, "b", v1alpha1.ReportName)))
		if h.expectAfter(t, time.Minute, "a.test", v1alpha1.EvictionWaiting, 0); !h.eviction(t).NextDeadline.Time.Equal(deadline) {
			t.Errorf("the deadline has moved to %s", h.eviction(t).NextDeadline)
		}
		h.expectAfter(t, time.Until(deadline)+settled, "gone", v1alpha1.EvictionEvicted, 1)
	})
}

func TestTheClockOfAKindInWarnStandsStill(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		evicting(t, "otherKinds: Warn, ", squatter("web", "a.test")).start(t).expectAfter(t, time.Hour, "a.test", v1alpha1.EvictionPaused, 0)
	})
}

func TestEvictionsThatOnlyTell(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		evicting(t, "", squatter("web", "a.test")).start(t).expectAfter(t, time.Hour, "a.test", v1alpha1.EvictionNeedsAdministrator, 0)
	})
}

// TestAnEvictionOutlivesAnyFailedWrite has each of its writes fail in turn, both before it is stored and after.
func TestAnEvictionOutlivesAnyFailedWrite(t *testing.T) {
	for step := range int32(2 * 4) {
		t.Run(fmt.Sprint(step), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				h := evicting(t, "", squatter("web", "a.test", "b.test"))
				var writes atomic.Int32
				failing := func(tracker clienttesting.ObjectTracker) clienttesting.ReactionFunc {
					return func(action clienttesting.Action) (bool, runtime.Object, error) {
						resource := action.GetResource().Resource
						if resource == routes.Resource && action.GetVerb() == "patch" && !isDryRun(action) {
							if saved, _ := h.client.Tracker().List(corev1.SchemeGroupVersion.WithResource("secrets"), corev1.SchemeGroupVersion.WithKind("Secret"), ""); len(saved.(*corev1.SecretList).Items) == 0 {
								t.Error("the object is changed with no copy")
							}
						} else if !action.Matches("update", "configmaps") && !action.Matches("create", "secrets") {
							return false, nil, nil
						}
						if writes.Add(1) != step/2+1 {
							return false, nil, nil
						} else if step%2 == 1 {
							_, _, _ = clienttesting.ObjectReaction(tracker)(action) // Its answer is what is lost.
						}
						return true, nil, errors.New("the connection was lost")
					}
				}
				h.client.PrependReactor("*", "*", failing(h.client.Tracker()))
				h.dynamic.PrependReactor("*", "*", failing(h.dynamic.Tracker()))
				if h.start(t).expectAfter(t, grace+time.Minute, "b.test", v1alpha1.EvictionEvicted, 1); writes.Load() <= step/2 {
					t.Error("no write has failed")
				}
			})
		})
	}
}

func TestAnObjectThatKeepsChangingIsFrozen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stored := squatter("web", "a.test", "b.test")
		h := evicting(t, "", stored)
		var version atomic.Int32
		var refused atomic.Bool
		h.dynamic.PrependReactor("patch", routes.Resource, func(action clienttesting.Action) (bool, runtime.Object, error) {
			if isDryRun(action) {
				return false, nil, nil
			}
			changed := stored.DeepCopy()
			changed.SetResourceVersion(fmt.Sprint(version.Add(1) + 1))
			fixture.Must(t, h.dynamic.Tracker().Update(routes, changed, "b"))
			if version.Load() > 1 {
				refused.Store(h.send(routes, admission.Update, stored, stored).err != nil && h.send(routes, admission.Update, stored, squatter("web", "b.test")).err == nil)
			}
			if _, object, err := clienttesting.ObjectReaction(h.dynamic.Tracker())(action); err == nil {
				return true, object, nil
			}
			return true, nil, apierrors.NewBadRequest("a test failed")
		})
		if h.start(t).expectAfter(t, grace+3*settled, "b.test", v1alpha1.EvictionEvicted, 1); !refused.Load() || version.Load() != 2 {
			t.Errorf("after %d tries, an update was refused: %t", version.Load(), refused.Load())
		}
	})
}

func TestNoAnnotationIsTooLargeForACopy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		padded := squatter("web", "a.test")
		padded.SetAnnotations(map[string]string{"example.com/pad": strings.Repeat("<", 250_000)})
		evicting(t, "", padded).start(t).expectAfter(t, grace+2*settled, "gone", v1alpha1.EvictionEvicted, 1)
	})
}

func TestARefusedEvictionSavesNothingAndRests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, tries := evicting(t, "", squatter("web", "a.test")), atomic.Int32{}
		h.dynamic.PrependReactor("delete", routes.Resource, func(clienttesting.Action) (bool, runtime.Object, error) {
			tries.Add(1)
			return true, nil, apierrors.NewForbidden(routes.GroupResource(), "web", errors.New("another policy"))
		})
		if h.start(t).expectAfter(t, 90*time.Minute, "a.test", v1alpha1.EvictionNeedsAdministrator, 0); tries.Load() != 2 {
			t.Errorf("it tried %d times", tries.Load())
		}
	})
}

func TestEvictionsAreLimitedInRateAndNumber(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var many []runtime.Object
		for i := range 310 {
			many = append(many, squatter(fmt.Sprint("web", i), "a.test"))
		}
		h := evicting(t, "", many...).start(t)
		time.Sleep(grace + 3*time.Minute)
		if status := h.eviction(t); status.Evicted < 30 || status.Evicted > 40 || status.Evicted+status.Waiting != 300 || status.Untold != 10 || len(status.Intruders) != 100 {
			t.Errorf("%d are evicted, %d waiting and %d untold", status.Evicted, status.Waiting, status.Untold)
		}
	})
}

func TestEachChangeOfOwnerIsOneEvent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := started(t, "claims: {hold: 2m}", fixture.Claim("jobs.test", "b"), fixture.Claim("www.a.test", "a"), fixture.Ingress("b", "web", fixture.Hosts("jobs.test")), fixture.Ingress("a", "web", fixture.Hosts("www.a.test")))
		time.Sleep(settled)
		policies, told := h.dynamic.Resource(v1alpha1.DomainPolicies), h.events(t, "HostClaim")
		for _, step := range []struct{ spec, want string }{
			{"hosts: [jobs.test], namespaces: [a]", "jobs.test moved from the namespace b to a, by a policy"},
			{"hosts: [jobs.test], namespaces: [a], contact: chat", ""},
			{"hosts: [jobs.test], namespaceSelector: {}", "jobs.test moved from the namespace a to a,b, by a policy"},
			{`hosts: ["*.a.test"], namespaces: [a]`, "*.a.test was taken by the namespace a, by a policy; jobs.test moved from the namespace a,b to b, by a policy"},
			{`hosts: ["*.a.test"], namespaces: [b]`, "*.a.test moved from the namespace a to b, by a policy; www.a.test moved from the namespace a to b, by a policy"},
		} {
			p := fixture.RawPolicy("p", step.spec)
			if _, err := policies.Update(t.Context(), p, metav1.UpdateOptions{}); err != nil {
				_, err = policies.Create(t.Context(), p, metav1.CreateOptions{})
				fixture.Must(t, err)
			}
			time.Sleep(settled)
			events := h.events(t, "HostClaim")
			if got := strings.Join(slices.DeleteFunc(slices.Clone(events), func(event string) bool { return slices.Contains(told, event) }), "; "); got != step.want {
				t.Errorf("%s: got %q", step.spec, got)
			}
			told = events
		}
	})
}
