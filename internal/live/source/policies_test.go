package source

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/admission"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/internal/live/feed"
)

// These tests run under synctest, so their clock is fake.

func noSum(*unstructured.Unstructured) uint64 { return 0 }

func start(t *testing.T, client *dynamicfake.FakeDynamicClient) *Policies {
	cfg, err := config.Load(nil)
	fixture.Must(t, err)
	s := NewPolicies(client, cfg, noSum)
	go s.Run(t.Context())
	synctest.Wait()
	return s
}

func stored(uid types.UID, generation int64, spec string) *unstructured.Unstructured {
	object := fixture.RawPolicy("p", spec)
	object.SetUID(uid)
	object.SetGeneration(generation)
	return object
}

func expectStanding(t *testing.T, s *Policies, want policy.Standing, wantErr error) {
	t.Helper()
	synctest.Wait()
	err := s.Err()
	if got := s.Index.Enforced().Standing(policy.Namespace{Name: "a"}, "x.test"); got != want || !errors.Is(err, wantErr) {
		t.Fatalf("got standing %d and %v, want %d and %v", got, err, want, wantErr)
	}
}

func TestTheIndexFollowsTheWatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := fixture.DynamicClient(t, stored("1", 1, `hosts: [x.test]`))
		s := start(t, client)
		expectStanding(t, s, policy.Excluded, nil)
		fixture.Must(t, client.Tracker().Update(v1alpha1.DomainPolicies, stored("1", 2, `hosts: [x.test], namespaces: [a]`), ""))
		expectStanding(t, s, policy.Given, nil)
		fixture.Must(t, client.Tracker().Delete(v1alpha1.DomainPolicies, "", "p"))
		expectStanding(t, s, policy.Unowned, nil)
	})
}

func TestAPolicyOfTheWrongShapeReservesItsHosts(t *testing.T) {
	for _, spec := range []string{`hosts: [x.test], namespaces: a`, `hosts: [7, x.test], namespaces: [a]`, `hosts: x.test, namespaces: [a]`} {
		synctest.Test(t, func(t *testing.T) {
			s := start(t, fixture.DynamicClient(t, stored("1", 1, spec)))
			if expectStanding(t, s, policy.Excluded, nil); s.Malformed() != 1 {
				t.Errorf("%s is not counted as malformed", spec)
			}
		})
	}
}

func TestAPolicyIsMalformedUntilItIsMendedOrDeleted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const valid, invalid = `hosts: [x.test]`, `hosts: x.test`
		client := fixture.DynamicClient(t, stored("1", 1, invalid))
		s := start(t, client)
		expect := func(want int, written error) {
			t.Helper()
			fixture.Must(t, written)
			if synctest.Wait(); s.Malformed() != want {
				t.Errorf("%d are malformed, want %d", s.Malformed(), want)
			}
		}
		expect(1, nil)
		expect(0, client.Tracker().Update(v1alpha1.DomainPolicies, stored("1", 2, valid), ""))
		expect(1, client.Tracker().Update(v1alpha1.DomainPolicies, stored("1", 3, invalid), ""))
		expect(0, client.Tracker().Delete(v1alpha1.DomainPolicies, "", "p"))
	})
}

func TestDeletingTheCRDFreesNoName(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := fixture.DynamicClient(t, stored("1", 1, `hosts: [x.test]`))
		s := start(t, client)

		crd := fixture.EstablishedCRD(v1alpha1.DomainPolicies)
		crd.SetDeletionTimestamp(new(metav1.Now()))
		fixture.Must(t, client.Tracker().Update(fixture.CRDs, crd, ""))
		fixture.Must(t, client.Tracker().Delete(v1alpha1.DomainPolicies, "", "p"))
		expectStanding(t, s, policy.Excluded, feed.ErrGone)

		fixture.Must(t, client.Tracker().Delete(fixture.CRDs, "", crd.GetName()))
		time.Sleep(time.Minute)
		expectStanding(t, s, policy.Excluded, feed.ErrGone)

		fixture.Must(t, client.Tracker().Add(fixture.EstablishedCRD(v1alpha1.DomainPolicies)))
		time.Sleep(2 * time.Second)
		expectStanding(t, s, policy.Unowned, nil)
	})
}

func TestALostWatchIsReportedAndRepaired(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := fixture.DynamicClient(t, stored("1", 1, `hosts: [x.test]`))
		watches := make(chan watch.Interface, 1)
		client.PrependWatchReactor("*", func(clienttesting.Action) (bool, watch.Interface, error) {
			select {
			case w := <-watches:
				return true, w, nil
			default:
				return true, nil, errors.New("down")
			}
		})
		first := watch.NewRaceFreeFake()
		watches <- first
		s := start(t, client)
		expectStanding(t, s, policy.Excluded, nil)

		first.Stop()
		time.Sleep(time.Minute)
		expectStanding(t, s, policy.Excluded, feed.ErrNotSynced)

		fixture.Must(t, client.Tracker().Delete(v1alpha1.DomainPolicies, "", "p"))
		watches <- watch.NewRaceFreeFake()
		time.Sleep(2 * time.Second)
		expectStanding(t, s, policy.Unowned, nil)
	})
}

func TestAwaitWrites(t *testing.T) {
	const spec = `hosts: [x.test]`
	changed := stored("1", 2, `hosts: [z.test]`)
	update := func(tracker clienttesting.ObjectTracker) error {
		return tracker.Update(v1alpha1.DomainPolicies, changed, "")
	}
	remove := func(tracker clienttesting.ObjectTracker) error {
		return tracker.Delete(v1alpha1.DomainPolicies, "", "p")
	}
	never := func(clienttesting.ObjectTracker) error { return nil }

	for name, tc := range map[string]struct {
		operation   admission.Operation
		object      *unstructured.Unstructured
		afterSecond func(clienttesting.ObjectTracker) error
		host        string
		want        time.Duration
	}{
		"a host that the write adds waits for it": {admission.Update, changed, update, "z.test", time.Second},
		"so does one that it removes":             {admission.Update, changed, update, "x.test", time.Second},
		"so does one of a deleted policy":         {admission.Delete, stored("1", 1, spec), remove, "x.test", time.Second},
		"any other host does not":                 {admission.Update, changed, update, "other.test", 0},
		"a write that is never stored is dropped": {admission.Update, changed, never, "x.test", writeWait},
		"a write of the same spec is no change":   {admission.Update, stored("1", 1, spec), never, "x.test", 0},
		"a create that must fail is no change":    {admission.Create, stored("2", 1, spec), never, "x.test", 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client := fixture.DynamicClient(t, stored("1", 1, spec))
				s := start(t, client)
				draft := ReadPolicy(tc.object).Policy
				s.Expect(tc.operation, tc.object, s.Index.Reach(draft))
				time.AfterFunc(time.Second, func() {
					if err := tc.afterSecond(client.Tracker()); err != nil {
						t.Error(err)
					}
				})

				begin := time.Now()
				s.AwaitWrites(t.Context(), []hosts.Use{{Value: tc.host}})
				if waited := time.Since(begin); waited != tc.want {
					t.Errorf("waited %s, want %s", waited, tc.want)
				}
			})
		})
	}
}

func TestAWriteOfTheStatusLeavesTheIndexAlone(t *testing.T) {
	cfg, err := config.Load(nil)
	fixture.Must(t, err)
	s := NewPolicies(fixture.DynamicClient(t), cfg, noSum)
	compiled := ReadPolicy(fixture.RawPolicy("p", "hosts: [a.test]")).Policy
	for _, tc := range []struct {
		version Version
		wakes   bool
	}{{Version{"x", 1}, true}, {Version{"x", 1}, false}, {Version{"x", 2}, true}, {Version{"y", 2}, true}} {
		before := s.Changed.Count()
		if s.set(&StoredPolicy{Name: "p", Version: tc.version, Policy: compiled}); (s.Changed.Count() != before) != tc.wakes {
			t.Errorf("%v wakes the index: %t", tc.version, !tc.wakes)
		}
	}
}
