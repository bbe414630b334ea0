//go:build outages

package integration

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/request"
	"github.com/ingressdomain/admission/test/internal/rig"
)

// distrustedAfter is when a request must no longer be admitted on a cache that has lost
// its feed. It leaves the request 3 of the 15 seconds to wait in. A slow machine only makes
// a cache give up sooner.
const distrustedAfter = 12 * time.Second

// outage is a rig in which the tenant "old" owns one name by a list and one by a label.
type outage struct {
	*testing.T
	*rig.Rig
}

func (o outage) giveTo(namespace string) {
	o.Hooked.Apply(o, fixture.RawPolicy("listed", "hosts: [listed.test], namespaces: ["+namespace+"]"),
		fixture.RawPolicy("labelled", "hosts: [labelled.test], namespaceSelector: {matchLabels: {owner: old}}"))
	_, err := o.Hooked.Kube.CoreV1().Namespaces().Patch(o.Context(), "old", types.MergePatchType,
		fmt.Appendf(nil, `{"metadata": {"labels": {"owner": %q}}}`, namespace), metav1.PatchOptions{})
	fixture.Must(o, err)
}

// check asks for both names at once, with both kinds and through both servers.
func (o outage) check(verdict, text string) error {
	var asking sync.WaitGroup
	failures := make(chan error, 8)
	for mode, s := range o.Servers() {
		for _, host := range []string{"listed.test", "labelled.test"} {
			for _, object := range []*unstructured.Unstructured{fixture.Unstructured(fixture.Ingress("old", "web", fixture.Hosts(host))), fixture.Route("old", "web", host)} {
				asking.Go(func() {
					if answer := request.Create(cluster.Once(o.Context()), s.Client, object, metav1.DryRunAll); answer.Verdict() != verdict || !strings.Contains(fmt.Sprint(answer.Err), text) {
						failures <- fmt.Errorf("%s, %s for %s: got %s (%w), want %s %s", mode, object.GetKind(), host, answer.Verdict(), answer.Err, verdict, text)
					}
				})
			}
		}
	}
	asking.Wait()
	close(failures)
	return <-failures
}

func (o outage) settle(verdict, text string) {
	o.Helper()
	fixture.Eventually(o, func() error { return o.check(verdict, text) })
}

// written returns the keys of etcd that changed after a revision, and the current revision.
func (o outage) written(after int64) (keys []string, revision int64) {
	changed, err := o.EtcdClient(o).Get(o.Context(), "/registry/", clientv3.WithPrefix(), clientv3.WithKeysOnly(), clientv3.WithMinModRev(after+1))
	fixture.Must(o, err)
	for _, kv := range changed.Kvs {
		if key := string(kv.Key); !strings.Contains(key, "leases/") { // An API server renews its own, and so does the controller.
			keys = append(keys, key)
		}
	}
	return keys, changed.Header.Revision
}

// TestOutagesMakeNoCacheLie takes one cluster through each way of losing a feed.
func TestOutagesMakeNoCacheLie(t *testing.T) {
	t.Parallel()
	r := rig.New(t, cluster.New(t), "otherKinds: Deny")
	r.Hooked.AddTenants(t, "old", "new")
	stage := func(name string, run func(outage)) {
		if !t.Run(name, func(t *testing.T) {
			o := outage{t, r}
			o.giveTo("old")
			o.settle(admitted, "")
			run(o)
		}) {
			t.FailNow()
		}
	}
	restart := func() {
		r.Hooked.Restart(t)
		r.InTree.Restart(t)
	}

	for name, state := range map[string]rig.State{"a link that closes every connection": rig.Closing, "a link that drops packets": rig.Dropping} {
		stage(name, func(o outage) {
			o.SetLinks(state)
			lost := time.After(distrustedAfter)
			o.giveTo("new")
			<-lost
			fixture.Must(o, o.check("503", "not synced"))
			for _, resource := range []string{"domainpolicies", "namespaces", "hostclaims"} {
				series := `ingressdomain_synced{resource="` + resource + `"}`
				fixture.Must(o, equal(cluster.Grep(o.InTree.Metrics(o), series), series+" 0\n"))
			}
			o.SetLinks(rig.Up)
			o.settle("HostNotOwned", "")
		})
	}

	stage("an idle cluster stays fresh with no write", func(o outage) {
		fixture.Within(o, 2*time.Minute, func() error { // The controller first has the last stage to catch up with.
			_, before := o.written(0)
			time.Sleep(distrustedAfter)
			fixture.Must(o, o.check(admitted, ""))
			keys, _ := o.written(before)
			return equal(strings.Join(keys, " "), "")
		})
	})

	stage("etcd goes back under running servers", func(o outage) {
		o.giveTo("new")
		restore := r.Backup(t)
		o.giveTo("old")
		o.settle(admitted, "")
		restore()
		time.Sleep(distrustedAfter + 5*time.Second) // An etcd that is back this soon can take two rounds to notice.
		fixture.Must(o, o.check("503", ""))
		o.settle("503", "must restart every API server")

		// Once etcd has passed its old revision, the servers' caches only look sound.
		for etcd, i := o.EtcdClient(o), 0; i < 100; i++ {
			_, err := etcd.Put(o.Context(), "/padding", "")
			fixture.Must(o, err)
		}
		time.Sleep(5 * time.Second)
		fixture.Must(o, o.check("503", "must restart every API server"))
		restart()
		o.settle("HostNotOwned", "")
	})

	stage("a restart does not put a deleted CRD back empty", func(o outage) {
		crds, name := o.Hooked.Dynamic.Resource(fixture.CRDs), v1alpha1.DomainPolicies.GroupResource().String()
		absent := func() bool {
			_, err := crds.Get(o.Context(), name, metav1.GetOptions{})
			return apierrors.IsNotFound(err)
		}
		o.Hooked.DeleteCRD(o, name)
		fixture.Eventually(o, func() error { return equal(absent(), true) })
		r.InTree.Restart(t)
		o.settle("503", "must restore")
		fixture.Must(o, equal(absent(), true))

		// An exemption is the way to let one tenant write meanwhile. A server that has only
		// just started may take some seconds to serve exemptions, even to its own plugin.
		exemption := fixture.Exemption("incident", time.Hour, "namespaces: [old]")
		o.Hooked.Apply(o, exemption)
		o.settle(warned, "")
		fixture.Must(o, request.Delete(o.Context(), o.Hooked.Client, exemption))
		fixture.Must(o, o.check("503", "must restore"))

		// This is the way to start again with no policies.
		fixture.Must(o, o.Hooked.Kube.CoreV1().ConfigMaps(config.PublishedNamespace).Delete(o.Context(), config.PublishedName, metav1.DeleteOptions{}))
		o.settle(admitted, "")
	})
}
