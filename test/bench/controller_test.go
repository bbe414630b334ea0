package bench

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/crds"
)

// BenchmarkController has 10,000 policies and 10,000 Ingresses in 1,000 namespaces.
func BenchmarkController(b *testing.B) {
	const namespaces, each = 1000, 10
	s := start(b, true).Synced(b)
	team := func(n int) string { return fmt.Sprint("team", n) }
	host := func(n, i int) string { return fmt.Sprintf("app%d.%s.example.com", i, team(n)) }
	var creating errgroup.Group
	creating.SetLimit(clients)
	for n := range namespaces {
		creating.Go(func() error {
			_, err := s.Kube.CoreV1().Namespaces().Create(b.Context(), fixture.Namespace(team(n), map[string]string{"team": team(n)}), metav1.CreateOptions{})
			for i := 0; i < each && err == nil; i++ {
				owners := []string{"namespaces: [%s]", "namespaceSelector: {matchLabels: {team: %s}}"}[i%2]
				if err = s.ApplyOne(b.Context(), fixture.RawPolicy(host(n, i), fmt.Sprintf("hosts: [%s], "+owners, host(n, i), team(n)))); err == nil {
					err = s.Create(b.Context(), fixture.Ingress(team(n), fmt.Sprint("app", i), fixture.Hosts(host(n, i)))).Err
				}
			}
			return err
		})
	}
	fixture.Must(b, creating.Wait())
	rest := func() { awaitRest(b, s, 10*time.Minute) }
	rest()

	reports := s.Dynamic.Resource(v1alpha1.DomainReports)
	await := func(client dynamic.ResourceInterface, name, text string) (size int) {
		fixture.Eventually(b, func() error {
			object, err := client.Get(b.Context(), name, metav1.GetOptions{})
			if err != nil {
				return err
			}
			data, err := json.Marshal(object)
			if size = len(data); !strings.Contains(string(data), text) {
				return fmt.Errorf("%s lacks %s", data, text)
			}
			return err
		})
		return size
	}
	var delays []time.Duration
	for n := range 20 { // Each change follows the last at once, so it meets the controller's rest.
		s.Apply(b, fixture.RawPolicy(host(n, 0), fmt.Sprintf("hosts: [%s]", host(n, 0))))
		written := time.Now()
		await(s.Policies(), host(n, 0), `"violations":1`)
		await(reports.Namespace(team(n)), v1alpha1.ReportName, `"violations":1`)
		delays = append(delays, time.Since(written))
	}
	b.ReportMetric(percentile(delays, 50).Seconds(), "s-to-one-p50")
	b.ReportMetric(percentile(delays, 99).Seconds(), "s-to-one-worst")

	rest()
	w, err := reports.Watch(b.Context(), metav1.ListOptions{})
	fixture.Must(b, err)
	s.Apply(b, fixture.RawPolicy("everyone", `hosts: ["{namespace}.apps.example.com"], namespaceSelector: {}`))
	written := time.Now()
	for told := 0; told < namespaces; {
		object := (<-w.ResultChan()).Object.(*unstructured.Unstructured)
		if strings.HasPrefix(object.GetNamespace(), "team") && strings.Contains(fmt.Sprint(object.Object["status"]), ".apps.") {
			told++
		}
	}
	b.ReportMetric(time.Since(written).Seconds(), "s-to-all-reports")
	w.Stop()

	var hoard []string
	for i := range 5000 {
		hoard = append(hoard, fmt.Sprintf("%s.h%d.example.org", strings.Repeat("x", 60), i))
	}
	for i := range 100 {
		s.Apply(b, fixture.RawPolicy(fmt.Sprint("hoard", i), fmt.Sprintf("namespaces: [team0], hosts: [%s]", strings.Join(hoard[i*50:][:50], ", "))))
		fixture.Must(b, s.Create(b.Context(), fixture.Ingress("team0", fmt.Sprint("hoard", i), fixture.Hosts(hoard[i*50:][:50]...))).Err)
		s.Apply(b, fixture.RawPolicy(fmt.Sprint("hoard", i), fmt.Sprintf("namespaces: [team0], paths: [/x], hosts: [%s]", strings.Join(hoard[i*50:][:50], ", "))))
	}
	b.ReportMetric(float64(await(reports.Namespace("team0"), v1alpha1.ReportName, `"violations":5001`)), "report-B")

	rest()
	b.ReportMetric(writesIn(b, s, 30*time.Second), "idle-writes")
	s.Restart(b)
	b.ReportMetric(writesIn(b, s, time.Minute), "restart-writes")
	if leading := cluster.Grep(s.Metrics(b), "ingressdomain_controller_leading 1"); leading == "" {
		b.Error("after the restart, nothing leads")
	}
	b.ReportMetric(0, "ns/op")
}

// createPolicies creates 10,000, and hands each on as it was stored.
func createPolicies(b *testing.B, s *cluster.Server, then func(*unstructured.Unstructured) error) (wait func() error) {
	var creating errgroup.Group
	for client := range clients {
		creating.Go(func() error {
			for i := client; i < stored; i += clients {
				object, err := s.Policies().Create(b.Context(), fixture.RawPolicy(cluster.Numbered(i), "namespaces: [a], hosts: ["+cluster.Numbered(i)+".example.com]"), metav1.CreateOptions{})
				if err == nil {
					err = then(object)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	return creating.Wait
}

// BenchmarkReady measures from the first of 10,000 new policies until each has its status. On a stock server, the
// clients then write the same policies and statuses themselves, which no controller could do faster.
func BenchmarkReady(b *testing.B) {
	s := start(b, true).Synced(b)
	w, err := s.Policies().Watch(b.Context(), metav1.ListOptions{})
	fixture.Must(b, err)
	began := time.Now()
	created := createPolicies(b, s, func(*unstructured.Unstructured) error { return nil })
	var last *unstructured.Unstructured
	for ready := map[string]bool{}; len(ready) < stored; {
		event := <-w.ResultChan()
		if last, _ = event.Object.(*unstructured.Unstructured); last == nil {
			b.Fatalf("the watch ended with %v", event)
		} else if strings.Contains(fmt.Sprint(last.Object["status"]), "InForce") {
			ready[last.GetName()] = true
		}
	}
	fixture.Must(b, created())
	b.ReportMetric(time.Since(began).Seconds(), "s-to-ready")
	w.Stop()
	s.Kill()

	stock := start(b, false)
	crds.Install(b, stock, v1alpha1.CRDs()...)
	fixture.Eventually(b, func() error {
		_, err := stock.Policies().Create(b.Context(), fixture.RawPolicy("warm-up", "hosts: [warm-up.test]"), metav1.CreateOptions{})
		return err
	})
	drain(b, stock.Policies().Watch)
	began = time.Now()
	fixture.Must(b, createPolicies(b, stock, func(object *unstructured.Unstructured) error {
		object.Object["status"] = last.Object["status"]
		_, err := stock.Policies().UpdateStatus(b.Context(), object, metav1.UpdateOptions{})
		return err
	})())
	b.ReportMetric(time.Since(began).Seconds(), "s-on-stock")
	b.ReportMetric(0, "ns/op")
}
