//go:build e2e

package install

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/request"
)

// populate stores what runs before the install. Only an adoption allows the fallback.
func (s *stock) populate() {
	s.kubectl("create", "namespace", home)
	s.kubectl("label", "namespace", home, "pod-security.kubernetes.io/enforce=restricted")
	s.AddTenants(s, "shop", "blog", "intruder")
	s.Apply(s, fixture.Unstructured(fixture.Ingress("shop", "running", fixture.Hosts("shop.test"))), fallback("fallback"))
}

func fallback(name string) *unstructured.Unstructured {
	return fixture.Unstructured(fixture.Ingress("shop", name, fixture.DefaultBackend))
}

// underWrites fails the test if a rightful write is refused while change runs, or if a hijack is admitted
// after one was refused. With ending, enforcement may end. Like kubectl, it retries a 503 that says to.
func (s *stock) underWrites(ending bool, change func()) {
	s.Helper()
	ctx, stop := context.WithTimeout(s.Context(), 8*time.Minute)
	var streams sync.WaitGroup
	defer streams.Wait()
	defer stop()
	stream := func(write func(round int) error) {
		streams.Go(func() {
			for round := 0; ctx.Err() == nil; round++ {
				if err := write(round); err != nil {
					s.Errorf("at %s: %v", time.Now().Format(time.StampMilli), err)
					return
				}
				time.Sleep(100 * time.Millisecond)
			}
		})
	}
	stream(func(round int) error {
		host := "shop.test"
		if round%10 == 0 {
			host = fmt.Sprintf("n%d.shop.example", time.Now().UnixNano())
		}
		var errs []error
		for _, object := range []*unstructured.Unstructured{
			fixture.Unstructured(fixture.Ingress("shop", "stream", fixture.Hosts(host))),
			fixture.Object(fixture.Service, "shop", "stream", "clusterIP: None", fixture.DNSKey, host),
			s.adopted,
		} {
			errs = append(errs, request.Create(s.Context(), s.Client, object).Err, request.Delete(s.Context(), s.Client, object))
		}
		return errors.Join(errs...)
	})
	stream(func(int) error {
		answer := s.Create(s.Context(), fixture.Ingress("intruder", "hijack", fixture.Hosts("shop.test")), metav1.DryRunAll)
		switch refused := len(answer.Causes()) > 0; {
		case !refused && answer.Err != nil:
			return answer.Err
		case !refused && s.enforcing && !ending:
			return errors.New("a hijack was admitted")
		default:
			s.enforcing = refused
			return nil
		}
	})
	change()
	time.Sleep(time.Second)
}
