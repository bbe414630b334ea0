package integration

import (
	"fmt"
	"sync"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/request"
	"github.com/ingressdomain/admission/test/internal/rig"
)

func manyHosts(domain string, count int) []string {
	hosts := make([]string, count)
	for i := range hosts {
		hosts[i] = fmt.Sprintf("h%d.%s.test", i, domain)
	}
	return hosts
}

func claimsOf(t *testing.T, s *cluster.Server, namespace string) []unstructured.Unstructured {
	claims, err := s.Claims().List(t.Context(), metav1.ListOptions{FieldSelector: "spec.namespace=" + namespace})
	fixture.Must(t, err)
	return claims.Items
}

func TestClaimsAreNoWeapon(t *testing.T) {
	t.Parallel()
	const quota, excessPerServer = 100, 20
	r := rig.New(t, cluster.New(t), fmt.Sprintf("otherKinds: Deny, claims: {maxPerNamespace: %d}", quota))
	r.Hooked.AddTenants(t, "greedy", "neighbour")

	// A ResourceQuota refuses after the plugin has written. There is no controller to set its status.
	for mode, s := range r.Servers() {
		namespace := "no-room-" + mode
		s.AddTenants(t, namespace)
		s.Apply(t, cluster.Objects(t, `{apiVersion: v1, kind: ResourceQuota, metadata: {name: none, namespace: `+namespace+`}, spec: {hard: {count/ingresses.networking.k8s.io: "0"}}}`)...)
		_, err := s.Kube.CoreV1().ResourceQuotas(namespace).Patch(t.Context(), "none", types.MergePatchType,
			[]byte(`{"status": {"hard": {"count/ingresses.networking.k8s.io": "0"}, "used": {"count/ingresses.networking.k8s.io": "0"}}}`), metav1.PatchOptions{}, "status")
		fixture.Must(t, err)
		doomed := fixture.Ingress(namespace, "web", fixture.Hosts(manyHosts(namespace, 10)...))
		fixture.Eventually(t, func() error {
			return equal(apierrors.IsForbidden(s.Create(t.Context(), doomed, metav1.DryRunAll).Err), true)
		})
		contains(t, fmt.Sprint(s.Create(t.Context(), doomed).Err), "exceeded quota")
		fixture.Must(t, equal(len(claimsOf(t, s, namespace)), 10))
	}

	t.Run("parallel creates pass the quota by little", func(t *testing.T) {
		var running sync.WaitGroup
		for mode, s := range r.Servers() {
			for i := range 20 {
				name := fmt.Sprint(mode, i)
				running.Go(func() { request.Create(t.Context(), s.Client, fixture.Route("greedy", name, manyHosts(name, 16)...)) })
			}
		}
		running.Wait()
		if taken := len(claimsOf(t, r.Hooked, "greedy")); taken < quota-16 || taken > quota+2*excessPerServer {
			t.Errorf("took %d claims", taken)
		} else {
			t.Logf("took %d claims", taken)
		}
	})

	for mode, s := range r.Servers() {
		s.AddTenants(t, mode)
		ing := fixture.Ingress(mode, "web", fixture.Hosts(manyHosts(mode, quota)...))

		t.Run("a repeated create writes no claim, "+mode, func(t *testing.T) {
			fixture.Must(t, s.Create(t.Context(), ing).Is(admitted))
			versions := func() (all string) {
				for _, claim := range claimsOf(t, s, mode) {
					all += claim.GetResourceVersion() + " "
				}
				return all
			}
			// The first may come before the plugin has seen the object.
			fixture.Eventually(t, func() error {
				before := versions()
				fixture.Must(t, equal(apierrors.IsAlreadyExists(s.Create(t.Context(), ing).Err), true))
				return equal(versions() == before, true)
			})
		})

		t.Run("a flood gets 429, and its neighbour does not, "+mode, func(t *testing.T) {
			answers := make([]cluster.Answer, 40)
			var running sync.WaitGroup
			for i := range answers {
				running.Go(func() {
					answers[i] = s.Create(cluster.Once(t.Context()), fixture.Ingress(mode, fmt.Sprint("web", i), fixture.Hosts(manyHosts(mode, quota)...)))
				})
			}
			fixture.Must(t, s.Create(t.Context(), fixture.Ingress("neighbour", mode, fixture.Hosts("neighbour-"+mode+".test"))).Is(admitted))
			running.Wait()
			throttled := 0
			for _, answer := range answers {
				if _, retryAfter := apierrors.SuggestsClientDelay(answer.Err); apierrors.IsTooManyRequests(answer.Err) && retryAfter {
					throttled++
				} else if answer.Verdict() != "503" { // On a busy machine, the writes may outlast their time.
					fixture.Must(t, answer.Is(admitted))
				}
			}
			if t.Logf("%d of %d got 429", throttled, len(answers)); throttled == 0 {
				t.Fail()
			}
		})
	}

	t.Run("the claims of a request that stored nothing free long before the hold of an hour", func(t *testing.T) {
		fixture.Within(t, 3*time.Minute, func() error {
			return equal(len(claimsOf(t, r.Hooked, "no-room-in-tree"))+len(claimsOf(t, r.Hooked, "no-room-webhook")), 0)
		})
		fixture.Must(t, equal(len(claimsOf(t, r.Hooked, "webhook")), quota))
	})
}
