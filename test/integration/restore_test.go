package integration

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/etcdutl/v3/snapshot"
	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/request"
)

// TestBothRestores follows the runbook. The cluster has a stored violator that is older than the
// holder's object, so only its claim tells who holds the name.
func TestBothRestores(t *testing.T) {
	t.Parallel()
	c := cluster.New(t)
	c.Start(t, c.Plugin(t, "")...).Synced(t).Kill() // Nothing later is adopted.
	s := c.Start(t, c.Plugin(t, "enforcement: Warn")...).Synced(t)
	s.AddTenants(t, "owner", "early")
	s.Apply(t, fixture.RawPolicy("owner", "hosts: [owned.test], namespaces: [owner]"), fixture.Unstructured(fixture.Ingress("early", "web", fixture.Hosts("early.test"))),
		fixture.Unstructured(fixture.Ingress("owner", "web", fixture.Hosts("held.test", "owned.test"))), fixture.Unstructured(fixture.Ingress("early", "web", fixture.Hosts("held.test"))))
	want := cluster.Tool(t, 1, "audit", "--kubeconfig", s.Kubeconfig(t))
	contains(t, want, "early/web: error: spec.rules[0].host: HostClaimed")
	check := func(s *cluster.Server) {
		fixture.Must(t, equal(cluster.Tool(t, 1, "audit", "--kubeconfig", s.Kubeconfig(t)), want))
		for host, verdict := range map[string]string{"owned.test": "HostNotOwned", "held.test": "HostClaimed", "later.test": admitted} {
			fixture.Must(t, s.Create(t.Context(), fixture.Ingress("early", "new", fixture.Hosts(host)), metav1.DryRunAll).Is(verdict))
		}
	}

	var backup []unstructured.Unstructured
	for _, resource := range []schema.GroupVersionResource{corev1.SchemeGroupVersion.WithResource("namespaces"), v1alpha1.DomainPolicies, v1alpha1.HostClaims, fixture.ResourceOf(fixture.Unstructured(fixture.Ingress("", "")))} {
		list, err := s.Dynamic.Resource(resource).List(t.Context(), metav1.ListOptions{})
		fixture.Must(t, err)
		backup = append(backup, list.Items...)
	}
	tls, err := c.Etcd.TLS().ClientConfig()
	fixture.Must(t, err)
	manager, saved := snapshot.NewV3(zap.NewNop()), filepath.Join(c.Dir, "snapshot.db")
	_, err = manager.Save(t.Context(), clientv3.Config{Endpoints: []string{c.Etcd.URL().String()}, TLS: tls, Logger: zap.NewNop()}, saved)
	fixture.Must(t, err)
	s.Apply(t, fixture.Unstructured(fixture.Ingress("owner", "later", fixture.Hosts("later.test"))))

	// This is what etcdutl snapshot restore does.
	s.Kill()
	c.EtcdProcess.Kill()
	data, member := filepath.Join(c.Dir, "etcd"), embed.NewConfig()
	fixture.Must(t, os.RemoveAll(data))
	fixture.Must(t, manager.Restore(snapshot.RestoreConfig{
		SnapshotPath: saved, OutputDataDir: data, Name: member.Name, PeerURLs: []string{embed.DefaultInitialAdvertisePeerURLs},
		InitialCluster: member.InitialCluster, InitialClusterToken: member.InitialClusterToken, RevisionBump: 1e9, MarkCompacted: true,
	}))
	c.StartEtcd(t)
	s = c.Start(t, c.Plugin(t, "")...).Synced(t)
	check(s)
	s.Kill()

	// This is what a tool does that restores objects into a new cluster.
	c = cluster.New(t)
	s = c.Start(t, c.Plugin(t, "")...).Synced(t)
	exemption := fixture.Exemption("restore", time.Hour, "namespaceSelector: {}")
	s.Apply(t, exemption)
	for _, object := range backup {
		object.SetResourceVersion("")
		if err := request.Create(t.Context(), s.Client, &object).Err; !apierrors.IsAlreadyExists(err) {
			fixture.Must(t, err)
		}
	}
	fixture.Must(t, request.Delete(t.Context(), s.Client, exemption))
	check(s)
}
