package integration

import (
	"fmt"
	"testing"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
)

// TestNoAnswerIsStale makes a change through one server, and at once sends another a write
// that depends on it. The second replica of TestASecondReplica does so for the webhook.
func TestNoAnswerIsStale(t *testing.T) {
	t.Parallel()
	expectNoStaleAnswer(t, "fresh", inTree(t).first, inTree(t).second)
}

func expectNoStaleAnswer(t *testing.T, prefix string, admin, tenants *cluster.Server) {
	const workers = 4
	ctx, holder := t.Context(), prefix+"-holder"
	admin.AddTenants(t, holder)
	create := func(namespace, name, host string) error {
		return tenants.Create(ctx, fixture.Ingress(namespace, name, fixture.Hosts(host)), metav1.DryRunAll).Is(admitted)
	}
	for name, round := range map[string]func(namespace, host string) error{
		"a policy is edited": func(namespace, host string) error {
			if err := admin.ApplyOne(ctx, fixture.RawPolicy(namespace, fmt.Sprintf(`hosts: ["*.%s"], namespaces: [%s]`, host, namespace))); err != nil {
				return err
			}
			return create(namespace, "web", "*."+host)
		},
		"a default host is edited": func(namespace, host string) error {
			if err := admin.ApplyOne(ctx, fixture.RawPolicy(namespace, fmt.Sprintf("hosts: [%[1]s], defaultHost: %[1]s, namespaces: [%[2]s]", host, namespace))); err != nil {
				return err
			}
			filled, err := tenants.Ingresses(namespace).Create(ctx, fixture.Ingress(namespace, "web", fixture.Hosts("")), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
			if err != nil {
				return err
			}
			return equal(filled.Spec.Rules[0].Host, host)
		},
		"a claim is deleted": func(namespace, host string) error {
			if _, err := admin.Claims().Create(ctx, fixture.Claim(host, holder), metav1.CreateOptions{}); err != nil {
				return err
			}
			if err := admin.Claims().Delete(ctx, host, metav1.DeleteOptions{}); err != nil {
				return err
			}
			return tenants.Create(ctx, fixture.Ingress(namespace, host, fixture.Hosts(host))).Is(admitted)
		},
	} {
		t.Run(name, func(t *testing.T) {
			var running errgroup.Group
			for worker := range workers {
				namespace := fmt.Sprint(prefix, "-", len(name), "-", worker)
				admin.AddTenants(t, namespace)
				running.Go(func() error {
					for i := range rounds(20) / workers {
						if err := round(namespace, fmt.Sprintf("r%d.%s.test", i, namespace)); err != nil {
							return fmt.Errorf("round %d of %s: %w", i, namespace, err)
						}
					}
					return nil
				})
			}
			fixture.Must(t, running.Wait())
		})
	}
}
