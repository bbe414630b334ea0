package integration

import (
	"context"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
)

func relabel(t *testing.T, s *cluster.Server, namespace string) cluster.Answer {
	return cluster.Ask(t.Context(), func(ctx context.Context) error {
		_, err := s.Ingresses(namespace).Patch(ctx, "web", types.MergePatchType,
			fmt.Appendf(nil, `{"metadata": {"labels": {"touched": "%d"}}}`, time.Now().UnixNano()), metav1.PatchOptions{})
		return err
	})
}

// firstVerdict is what a client gets that retries a 503, as client-go does.
func firstVerdict(t *testing.T, s *cluster.Server, namespace, host string) (answer cluster.Answer) {
	fixture.Eventually(t, func() error {
		if answer = s.Create(cluster.Once(t.Context()), fixture.Ingress(namespace, host, fixture.Hosts(host))); answer.Verdict() == "503" {
			return answer.Err
		}
		return nil
	})
	return answer
}

// TestTheLifeOfACluster takes one cluster through its stages, in order.
func TestTheLifeOfACluster(t *testing.T) {
	t.Parallel()
	c := cluster.New(t)
	s := c.Start(t)
	s.AddTenants(t, "old", "duplicate", "stranger")
	start := func(args ...string) {
		s.Kill()
		s = c.Start(t, args...)
	}
	stage := func(name string, run func(*testing.T)) {
		if !t.Run(name, run) {
			t.FailNow()
		}
	}

	stage("with the plugin off, it is the stock server", func(t *testing.T) {
		fixture.Must(t, s.Create(t.Context(), fixture.Ingress("old", "web", fixture.Hosts("old.test", "*.wild.test"))).Is(admitted))
		time.Sleep(time.Second) // Creation times are in seconds.
		fixture.Must(t, s.Create(t.Context(), fixture.Ingress("duplicate", "web", fixture.Hosts("old.test"))).Is(admitted))
		if _, err := s.Policies().List(t.Context(), metav1.ListOptions{}); !apierrors.IsNotFound(err) {
			t.Errorf("listing policies: %v", err)
		}
		fixture.Must(t, equal(cluster.Grep(s.Metrics(t), "ingressdomain_"), ""))
	})

	start("--enable-admission-plugins=IngressDomain")
	stage("the flag alone protects what is there, and breaks none of it", func(t *testing.T) {
		fixture.Must(t, firstVerdict(t, s, "stranger", "old.test").Is("HostClaimed"))
		fixture.Must(t, firstVerdict(t, s, "stranger", "x.wild.test").Is("HostClaimed"))
		fixture.Must(t, s.Create(t.Context(), fixture.Ingress("duplicate", "more", fixture.Path("old.test", "/more"))).Is("HostClaimed"))
		fixture.Must(t, relabel(t, s, "duplicate").Is(admitted))
		fixture.Must(t, relabel(t, s, "old").Err)
		fixture.Eventually(t, func() error { return equal(holder(t, s, "old.test"), "old") })
		fixture.Must(t, firstVerdict(t, s, "old", "old.test").Is(admitted))
		fixture.Eventually(t, func() error {
			return equal(cluster.Grep(s.Metrics(t), `adopted_uses{contested="true"}`), `ingressdomain_adopted_uses{contested="true"} 1`+"\n")
		})
		s.Apply(t, fixture.RawPolicy("reserved", "hosts: [reserved.test], namespaces: [old]"))
	})

	start(c.Plugin(t, "enforcement: Warn")...)
	stage("the rollout guide ends clean", func(t *testing.T) {
		fixture.Must(t, s.Synced(t).Create(t.Context(), fixture.Ingress("duplicate", "warned", fixture.Hosts(""))).Is(warned))
		kubeconfig := "--kubeconfig=" + s.Kubeconfig(t)
		if out := cluster.Tool(t, 1, "audit", kubeconfig); !strings.Contains(out, `duplicate/web: spec.rules[0].host: "old.test", which old holds`) {
			t.Errorf("audit says:\n%s", out)
		}
		suggested := cluster.Tool(t, 0, "suggest", kubeconfig)
		s.Apply(t, cluster.Objects(t, suggested)...)
		cluster.Tool(t, 0, "audit", kubeconfig)
		fixture.Must(t, equal(cluster.Tool(t, 0, "suggest", kubeconfig), suggested))
	})

	start(c.Plugin(t, "")...)
	stage("a restart forgets nothing", func(t *testing.T) {
		fixture.Must(t, firstVerdict(t, s, "stranger", "reserved.test").Is("HostNotOwned"))
	})

	stage("without etcd, a new first-come name gets 503", func(st *testing.T) {
		s.Synced(st)
		fixture.Must(st, c.EtcdProcess.Signal(syscall.SIGKILL))
		fixture.Must(st, s.Create(cluster.Once(st.Context()), fixture.Ingress("stranger", "free", fixture.Hosts("free.test"))).Is("503"))
		c.StartEtcd(t)
		fixture.Must(st, firstVerdict(st, s, "stranger", "free.test").Is(admitted))
	})

	stage("without the claims CRD, only first-come names get 503", func(t *testing.T) {
		s.Apply(t, fixture.Object(fixture.Grant, "old", "loan", "hosts: [reserved.test], namespaces: [duplicate]"))
		s.DeleteCRD(t, v1alpha1.HostClaims.GroupResource().String())
		fixture.Eventually(t, func() error {
			return s.Create(cluster.Once(t.Context()), fixture.Ingress("old", "new", fixture.Hosts("new.test")), metav1.DryRunAll).Is("503")
		})
		fixture.Must(t, firstVerdict(t, s, "old", "reserved.test").Is(admitted))
		fixture.Must(t, firstVerdict(t, s, "duplicate", "reserved.test").Is(admitted))
	})

	stage("deleting the policy CRD frees no name", func(t *testing.T) {
		crds, name := s.Dynamic.Resource(fixture.CRDs), v1alpha1.DomainPolicies.GroupResource().String()
		s.Apply(t, v1alpha1.CRDs()...)
		s.Synced(t).Apply(t, fixture.RawPolicy("unused", "hosts: [unused.test]"))
		contains(t, fmt.Sprint(crds.Delete(t.Context(), name, metav1.DeleteOptions{})), "allow-deletion")
		contains(t, fmt.Sprint(crds.DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{FieldSelector: "metadata.name=" + name})), "allow-deletion")
		s.DeleteCRD(t, name)
		for deadline := time.Now().Add(3 * time.Second); time.Now().Before(deadline); {
			if verdict := s.Create(cluster.Once(t.Context()), fixture.Ingress("stranger", "unused", fixture.Hosts("unused.test"))).Verdict(); verdict != "HostNotOwned" && verdict != "503" {
				t.Fatalf("got %s", verdict)
			}
		}
		fixture.Eventually(t, func() error {
			_, err := crds.Get(t.Context(), name, metav1.GetOptions{})
			return equal(apierrors.IsNotFound(err), true)
		})
		fixture.Must(t, s.Create(cluster.Once(t.Context()), fixture.Ingress("stranger", "unused", fixture.Hosts("unused.test"))).Is("503"))
		fixture.Must(t, relabel(t, s, "old").Is(admitted))

		s.Apply(t, v1alpha1.CRDs()...)
		fixture.Eventually(t, func() error {
			return s.Create(t.Context(), fixture.Ingress("stranger", "unused", fixture.Hosts("unused.test"))).Is(admitted)
		})
	})
}
