//go:build soak

package soak

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/crds"
	"github.com/ingressdomain/admission/test/internal/rig"
)

// outage is long enough for a cache that is trusted too long to show.
const outage = staleFor + 7*time.Second

type fault struct {
	name   string
	inject func(*world, *rand.Rand)
}

var faults = []fault{
	{"server killed", func(w *world, g *rand.Rand) { w.servers[g.IntN(len(w.servers))].Restart(w) }},
	{"etcd paused", func(w *world, g *rand.Rand) {
		fixture.Must(w, w.EtcdProcess.Signal(syscall.SIGSTOP))
		time.Sleep(time.Duration(1+g.IntN(6)) * time.Second)
		fixture.Must(w, w.EtcdProcess.Signal(syscall.SIGCONT))
	}},
	{"etcd compacted", func(w *world, _ *rand.Rand) { w.history.compact(w.T) }},
	{"etcd restarted", func(w *world, _ *rand.Rand) {
		w.EtcdProcess.Kill()
		w.StartEtcd(w)
	}},
	{"etcd rolled back", func(w *world, _ *rand.Rand) { w.rollBack() }},
	{"links closing", func(w *world, _ *rand.Rand) { w.breakLinks(rig.Closing) }},
	{"links dropping", func(w *world, _ *rand.Rand) { w.breakLinks(rig.Dropping) }},
	{"burst of names", func(w *world, g *rand.Rand) { w.burst(fmt.Sprint("burst", g.Uint32())) }},
	{"policy CRD deleted", func(w *world, _ *rand.Rand) {
		crd := ownCRD(v1alpha1.DomainPolicies.GroupResource().String())
		w.deleteCRD(crd)
		w.InTree.Restart(w)
		time.Sleep(10 * time.Second)
		w.checkHistory()
		// As the manual says, tenants are kept out from the CRD's return until the policies'.
		w.load.without(func() {
			crds.Install(w, w.Hooked, crd)
			w.applyPolicies()
			w.awaitRecovery()
		})
	}},
	{"claim CRD deleted", func(w *world, _ *rand.Rand) {
		crd := ownCRD(v1alpha1.HostClaims.GroupResource().String())
		w.deleteCRD(crd)
		crds.Install(w, w.Hooked, crd)
	}},
	{"route CRD deleted", func(w *world, _ *rand.Rand) {
		crd := crds.GatewayAPI(w, "standard", "httproutes")[0]
		w.deleteCRD(crd)
		crds.Install(w, w.Hooked, crd)
	}},
}

// breakLinks takes the moving names from their owner while two servers cannot learn of it.
func (w *world) breakLinks(state rig.State) {
	w.SetLinks(state)
	defer w.SetLinks(rig.Up)
	w.moveNames()
	time.Sleep(outage)
}

// burst has a new tenant ask every server at once for far more than its share and its quota.
// The steady flood cannot, since a slow machine slows it too.
func (w *world) burst(tenant string) {
	w.Hooked.AddTenants(w, tenant)
	var requests sync.WaitGroup
	var throttled atomic.Int32
	for i := range 6 * len(w.servers) {
		hosts := make([]string, quota-100)
		for j := range hosts {
			hosts[j] = fmt.Sprintf("n%d-%d.%s.test", i, j, tenant)
		}
		requests.Go(func() {
			if apierrors.IsTooManyRequests(w.servers[i%len(w.servers)].Create(cluster.Once(w.Context()), fixture.Ingress(tenant, fmt.Sprint("web", i), fixture.Hosts(hosts...))).Err) {
				throttled.Add(1)
			}
		})
	}
	requests.Wait()
	if w.checkHistory(); throttled.Load() == 0 {
		w.Errorf("no request of %s got 429", tenant)
	}
	fixture.Must(w, w.Hooked.Ingresses(tenant).DeleteCollection(w.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
}

// rollBack gives the moving names back to their former owner, with no event to say so.
func (w *world) rollBack() {
	former, restore := w.owner(), w.Backup(w)
	w.moveNames()
	time.Sleep(5 * time.Second)
	// A request that has its claim before the restore could store its object after it.
	w.load.without(func() {
		w.checkHistory()
		w.history.stop()
		w.changeOwner(former, restore)
		w.history = recordHistory(w.T, w.Cluster)
	})
	time.Sleep(outage)
	for _, server := range w.servers {
		server.Restart(w)
	}
}

func ownCRD(name string) *unstructured.Unstructured {
	for _, crd := range v1alpha1.CRDs() {
		if crd.GetName() == name {
			return crd
		}
	}
	panic(name)
}

func (w *world) deleteCRD(crd *unstructured.Unstructured) {
	client := w.Hooked.Dynamic.Resource(fixture.CRDs)
	w.Hooked.DeleteCRD(w, crd.GetName())
	fixture.Within(w, 2*time.Minute, func() error {
		if _, err := client.Get(w.Context(), crd.GetName(), metav1.GetOptions{}); !apierrors.IsNotFound(err) {
			return fmt.Errorf("%s is still there: %w", crd.GetName(), err)
		}
		return nil
	})
	time.Sleep(2 * time.Second)
}
