// Package rig runs the plugin in-tree and as a webhook on one etcd, in such a way that a
// test can cut each off, or take etcd back to a backup.
package rig

import (
	"context"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/ingressdomain/admission/internal/controlplane"
	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/crds"
)

// Rig is a cluster that has the CRD of HTTPRoutes.
type Rig struct {
	*cluster.Cluster
	// Hooked lacks the plugin, and calls the webhook. It reaches etcd directly, so it is
	// the server for an administrator's writes.
	Hooked *cluster.Server
	// InTree has the plugin, and calls no webhook.
	InTree *cluster.Server

	inTreeArgs       []string
	toEtcd, toHooked *Link
}

// New returns once both servers enforce the configuration.
func New(t testing.TB, c *cluster.Cluster, configuration string) *Rig {
	r := &Rig{Cluster: c, Hooked: c.Start(t)}
	r.inTreeArgs = append(c.Plugin(t, configuration), "--disable-admission-plugins=MutatingAdmissionWebhook,ValidatingAdmissionWebhook")
	r.toEtcd, r.toHooked = newLink(t, c.Etcd.URL().Host), newLink(t, r.Hooked.Admin.Host[len("https://"):])

	in := cluster.InstallWebhook(t, r.Hooked, configuration)
	crds.Install(t, r.Hooked, crds.GatewayAPI(t, "standard", "httproutes")...)
	in.Route(t, "ingressdomain", in.StartReplica(t, "--kubeconfig="+r.linkedKubeconfig(t)), "true")
	r.InTree = r.behindLink(t).Start(t, r.inTreeArgs...).Synced(t)
	r.Hooked.Enforcing(t, metav1.NamespaceDefault)
	return r
}

func (r *Rig) linkedKubeconfig(t testing.TB) string {
	token, err := r.Hooked.Kube.CoreV1().ServiceAccounts(cluster.WebhookNamespace).
		CreateToken(context.Background(), "ingressdomain", &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(7 * 24 * 3600))}}, metav1.CreateOptions{})
	fixture.Must(t, err)
	account, path := rest.AnonymousClientConfig(r.Hooked.Admin), filepath.Join(r.Dir, "linked.kubeconfig")
	account.Host, account.BearerToken = "https://"+r.toHooked.address().String(), token.Status.Token
	fixture.Must(t, controlplane.WriteKubeconfig(path, account, cluster.WebhookNamespace))
	return path
}

// behindLink returns the cluster as it is for a server that reaches etcd over the link.
func (r *Rig) behindLink(t testing.TB) *cluster.Cluster {
	plane := *r.ControlPlane
	plane.Dir, plane.Etcd.Port = filepath.Join(r.Dir, "linked"), r.toEtcd.address().Port
	fixture.Must(t, os.Mkdir(plane.Dir, 0o700))
	fixture.Must(t, os.Symlink(filepath.Join(r.Dir, "pki"), filepath.Join(plane.Dir, "pki")))
	return &cluster.Cluster{ControlPlane: &plane}
}

// Servers returns both, by the way in which they run the plugin.
func (r *Rig) Servers() map[string]*cluster.Server {
	return map[string]*cluster.Server{"in-tree": r.InTree, "webhook": r.Hooked}
}

// StartDirect starts another server like InTree, whose way to etcd cannot be broken.
func (r *Rig) StartDirect(t testing.TB) *cluster.Server { return r.Start(t, r.inTreeArgs...).Synced(t) }

// SetLinks changes the link from InTree to etcd, and that from the webhook to Hooked.
func (r *Rig) SetLinks(state State) {
	r.toHooked.Set(state)
	if state == Dropping {
		state = Stalling // An API server takes 40 seconds to give up on a connection to etcd.
	}
	r.toEtcd.Set(state)
}

// Backup copies etcd's data. The function that it returns puts the copy in its place, and
// restarts etcd alone.
func (r *Rig) Backup(t testing.TB) (restore func()) {
	data, backup := filepath.Join(r.Dir, "etcd"), filepath.Join(r.Dir, "backup")
	fixture.Must(t, r.EtcdProcess.Signal(syscall.SIGSTOP))
	fixture.Must(t, os.CopyFS(backup, os.DirFS(data)))
	fixture.Must(t, r.EtcdProcess.Signal(syscall.SIGCONT))
	return func() {
		r.EtcdProcess.Kill()
		fixture.Must(t, os.RemoveAll(data))
		fixture.Must(t, os.Rename(backup, data))
		r.StartEtcd(t)
	}
}
