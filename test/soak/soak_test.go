//go:build soak

package soak

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/request"
	"github.com/ingressdomain/admission/test/internal/rig"
)

var (
	duration = flag.Duration("soak.time", 0, "how long to go on beginning rounds of faults, after the first")
	seed     = flag.Uint64("soak.seed", 1, "seed of the requests and of the order of faults")
	only     = flag.String("soak.faults", "", "regular expression for the faults to inject")
)

func TestMain(m *testing.M) { cluster.Main(m) }

// world is a cluster under load, and all that is known of its past.
type world struct {
	*testing.T
	*rig.Rig
	servers []*cluster.Server
	load    *load
	history *history
	tenures []span
}

// TestSoak goes through two API servers with the plugin and one with the webhook. The seed
// fixes the choices but not their timing, so what is checked is etcd's own history, and
// the time of each admission to a name that changes hands.
func TestSoak(t *testing.T) {
	wanted, err := regexp.Compile(*only)
	fixture.Must(t, err)
	r := rig.New(t, cluster.New(t), fmt.Sprintf("otherKinds: Deny, claims: {hold: 1m, maxPerNamespace: %d}", quota))
	ctx, stop := context.WithCancel(t.Context())
	w := &world{
		T: t, Rig: r, servers: []*cluster.Server{r.Hooked, r.InTree, r.StartDirect(t)},
		load: &load{ctx: ctx, counts: map[string]int{}}, tenures: []span{{namespace: tenants[0]}},
	}
	r.Hooked.AddTenants(t, append(tenants, flooder)...)
	w.applyPolicies()
	w.awaitRecovery()
	w.history = recordHistory(t, r.Cluster)
	fixture.Must(t, r.InTree.Create(t.Context(), fixture.Ingress(tenants[0], "kept", fixture.Hosts(kept))).Err)

	defer w.load.running.Wait()
	defer stop()
	w.startLoad()
	g, end := rand.New(rand.NewPCG(*seed, 0)), time.Now().Add(*duration)
	for again := true; again; again = time.Now().Before(end) {
		for _, i := range g.Perm(len(faults)) {
			if time.Sleep(2 * time.Second); wanted.MatchString(faults[i].name) {
				t.Log(time.Now().Format(time.TimeOnly), faults[i].name)
				faults[i].inject(w, g)
				w.awaitRecovery()
				w.checkHistory()
				w.load.count(faults[i].name)
			}
		}
	}
	stop()
	w.load.running.Wait()

	w.awaitRelease()
	w.checkHistory()
	t.Logf("seed %d: %v", *seed, w.load.counts)
	for _, what := range []string{"create admitted", "create refused", "moving name admitted", "moving name refused", "flood admitted"} {
		if w.load.counts[what] == 0 {
			t.Errorf("no %s", what)
		}
	}
}

func (w *world) startLoad() {
	for _, server := range w.servers {
		for _, tenant := range tenants {
			client := server.As(w, tenant)
			w.load.repeat(100*time.Millisecond, func(ctx context.Context, g *rand.Rand) string { return actAsTenant(ctx, g, client, tenant) })
			w.load.repeat(500*time.Millisecond, func(ctx context.Context, g *rand.Rand) string {
				return w.load.askForAMovingName(ctx, g, client, tenant)
			})
		}
		client := server.As(w, flooder)
		w.load.repeat(500*time.Millisecond, func(ctx context.Context, g *rand.Rand) string { return flood(ctx, g, client) })
		w.load.repeat(500*time.Millisecond, func(ctx context.Context, g *rand.Rand) string {
			return describe("policy", cluster.Answer{Err: server.ApplyOne(ctx, harmlessPolicy(g))})
		})
	}
}

func (w *world) owner() string { return w.tenures[len(w.tenures)-1].namespace }

// changeOwner notes that the moving names change hands at some time during do.
func (w *world) changeOwner(next string, do func()) {
	w.tenures = append(w.tenures, span{namespace: next, from: time.Now()})
	do()
	w.tenures[len(w.tenures)-2].until = time.Now()
}

func (w *world) moveNames() {
	w.changeOwner(tenants[(slices.Index(tenants, w.owner())+1)%len(tenants)], w.applyPolicies)
}

func (w *world) applyPolicies() {
	w.Hooked.Apply(w, fixture.RawPolicy("pool", pool+"]"),
		fixture.RawPolicy("reserved", "hosts: [reserved.test], namespaces: [t0]"),
		fixture.RawPolicy("listed", "hosts: [listed.test], namespaces: ["+w.owner()+"]"),
		fixture.RawPolicy("labelled", `hosts: [labelled.test], namespaceSelector: {matchLabels: {owner: "true"}}`))
	for _, tenant := range tenants {
		patch := fmt.Appendf(nil, `{"metadata": {"labels": {"owner": "%t"}}}`, tenant == w.owner())
		_, err := w.Hooked.Kube.CoreV1().Namespaces().Patch(w.Context(), tenant, types.MergePatchType, patch, metav1.PatchOptions{})
		fixture.Must(w, err)
	}
}

// awaitRecovery returns once every server admits what it should again, and refuses the rest.
func (w *world) awaitRecovery() {
	for _, server := range w.servers {
		fixture.Within(w, 2*time.Minute, func() error {
			ask := func(namespace string, hosts ...string) cluster.Answer {
				return request.Create(cluster.Once(w.Context()), server.Client, fixture.Route(namespace, "probe", hosts...), metav1.DryRunAll)
			}
			return errors.Join(ask(w.owner(), append(movingNames, "free.test")...).Is("admitted"), ask(flooder, reserved).Is("HostNotOwned"))
		})
	}
}

func (w *world) checkHistory() {
	w.Helper()
	events := w.history.events(w.T)
	fixture.Must(w, replay(events))
	w.load.mu.Lock()
	defer w.load.mu.Unlock()
	fixture.Must(w, checkAdmissions(w.tenures, w.load.admissions))
	w.load.counts["stored changes checked"] += len(events) - w.history.checked
	w.history.checked = len(events)
}

// awaitRelease deletes all objects. Every claim must then go too, orphaned or not.
func (w *world) awaitRelease() {
	fixture.Within(w, 5*time.Minute, func() error {
		time.Sleep(time.Second)
		for _, namespace := range append(tenants, flooder) {
			routes := w.Hooked.Dynamic.Resource(fixture.ResourceOf(fixture.Route(namespace, ""))).Namespace(namespace)
			if err := errors.Join(routes.DeleteCollection(w.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}),
				w.Hooked.Ingresses(namespace).DeleteCollection(w.Context(), metav1.DeleteOptions{}, metav1.ListOptions{})); err != nil {
				return err
			}
		}
		claims, err := w.Hooked.Claims().List(w.Context(), metav1.ListOptions{})
		if err == nil && len(claims.Items) > 0 {
			err = fmt.Errorf("%d claims are left", len(claims.Items))
		}
		return err
	})
}
