//go:build e2e

package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/request"
)

const guest = "guest"

// TestAnOwnerTakesItsNamesBack has squatters that were there first. The process that evicts is killed once it has
// saved its first copy.
func TestAnOwnerTakesItsNamesBack(t *testing.T) {
	const settings = "evictions: {grace: 1m}"
	t.Run("in-tree", func(t *testing.T) {
		t.Parallel()
		c := cluster.New(t)
		w := newWorld(t, c.Start(t)).squat(t)
		s := c.Start(t, c.Plugin(t, settings)...).Synced(t)
		w.evict(t, s, metav1.NamespaceSystem, func() { s.Restart(t) })
	})
	t.Run("webhook", func(t *testing.T) {
		t.Parallel()
		w := newWorld(t, cluster.New(t).Start(t)).squat(t)
		in := cluster.InstallWebhook(t, w.Server, settings)
		replica := in.StartReplica(t)
		in.Route(t, "ingressdomain", replica, "true")
		in.Enforcing(t, metav1.NamespaceDefault)
		w.evict(t, in.Server, cluster.WebhookNamespace, func() {
			replica.Kill()
			in.Route(t, "ingressdomain", in.StartReplica(t), "true")
		})
	})
}

var evictedKinds = []string{"ingress", "route", "rule"}

// squat has the stranger serve /login on a host for each kind, and a host of its own by the same object.
func (w *world) squat(t *testing.T) *world {
	addTenant(t, w.Server, guest)
	held := routeTo(stranger, "held", "held.taken.test", "web")
	held.SetFinalizers([]string{"example.com/keep"})
	w.As(t, stranger).Apply(t, held, routeTo(stranger, "busy", "busy.taken.test", "web"),
		fixture.Unstructured(fixture.Ingress(stranger, "squat", fixture.Path("ingress.taken.test", "/login"), fixture.Path("ingress.stranger.test", "/login"), fixture.TLS("ingress.taken.test"),
			fixture.Annotation(fixture.DNSKey, "ingress.taken.test,ingress.stranger.test"))),
		fixture.GatewayAPI("HTTPRoute", stranger, "squat", onShared+"hostnames: [route.taken.test, route.stranger.test], rules: [{matches: [{path: {value: /login}}], backendRefs: [{name: web, port: 80}]}]"),
		fixture.Object(fixture.IngressRoute, stranger, "squat", routeBy("(Host(`rule.taken.test`) || Host(`rule.stranger.test`)) && PathPrefix(`/login`)", 80, "")))
	w.As(t, guest).Apply(t, fixture.Unstructured(fixture.Ingress(guest, "docs", fixture.Path("ingress.taken.test", "/docs/"), fixture.Path("ingress.taken.test", "/admin/"))))
	return w
}

func (w *world) evict(t *testing.T, s *cluster.Server, home string, kill func()) {
	ctx, owners := t.Context(), s.As(t, owner)
	s.Apply(t, fixture.RawPolicy("taken", `namespaces: [owner], hosts: ["*.taken.test"]`))
	owners.Apply(t, fixture.Object(fixture.Grant, owner, "docs", "hosts: [ingress.taken.test], namespaces: [guest], paths: [/docs]"))
	for _, kind := range evictedKinds {
		if answer := owners.Create(ctx, fixture.Ingress(owner, "taken-"+kind, fixture.Path(kind+".taken.test", "/"))); answer.Err != nil || !strings.Contains(fmt.Sprint(answer.Warnings), "a DomainEviction takes it back") {
			t.Fatalf("the owner's create gets %v and %q", answer.Err, answer.Warnings)
		}
		w.await(t, "http", kind+".taken.test", "/", owner)
		w.await(t, "http", kind+".taken.test", "/login", stranger)
	}
	eviction := fixture.Object(fixture.Eviction, owner, "mine", `hosts: ["*.taken.test"]`)
	if answer := request.Create(ctx, owners, eviction, metav1.DryRunAll); !strings.Contains(fmt.Sprint(answer.Warnings), "reaches 6 stored object(s)") {
		t.Fatalf("a dry run gets %v and %q", answer.Err, answer.Warnings)
	}

	busy, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() { w.watchBystanders(busy, t) })
	running.Go(func() { keepChanging(busy, s.As(t, stranger), routeTo(stranger, "busy", "", "")) })
	began := time.Now()
	owners.Apply(t, eviction)
	fixture.Within(t, 2*time.Minute, func() error {
		if copies, err := w.Kube.CoreV1().Secrets(home).List(ctx, metav1.ListOptions{}); err != nil || !strings.Contains(fmt.Sprint(copies), "ingressdomain-evicted-") {
			return errors.Join(err, errors.New("there is no copy"))
		}
		return nil
	})
	if kill(); time.Since(began) < time.Minute {
		t.Errorf("it began after %s", time.Since(began))
	}

	var status v1alpha1.DomainEvictionStatus
	fixture.Within(t, 3*time.Minute, func() error {
		stored, err := w.Dynamic.Resource(v1alpha1.DomainEvictions).Namespace(owner).Get(ctx, "mine", metav1.GetOptions{})
		if err != nil {
			return err
		}
		fields, _, _ := unstructured.NestedMap(stored.Object, "status")
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &status); err != nil || status.Evicted != 5 || status.Stuck != 1 || status.Intruders[0].State != v1alpha1.EvictionHeldByFinalizer {
			return errors.Join(err, fmt.Errorf("the status is %v", fields))
		}
		return nil
	})
	for _, kind := range evictedKinds {
		w.await(t, "http", kind+".taken.test", "/login", owner)
	}
	w.await(t, "http", "ingress.taken.test", "/admin/", owner)
	w.await(t, "http", "busy.taken.test", "/", nobody)
	if text := fmt.Sprint(status); strings.Contains(text, stranger) || strings.Contains(text, "squat") {
		t.Errorf("the owner learns who it was: %s", text)
	}

	s.Apply(t, fixture.Exemption("back", time.Hour, "namespaces: [stranger]"))
	w.restoreCopies(t, s, home)
	for _, kind := range evictedKinds {
		w.await(t, "http", kind+".taken.test", "/login", stranger)
	}
	w.await(t, "http", "busy.taken.test", "/", stranger)
}

// watchBystanders fails the test if a request is missed that no eviction is about.
func (w *world) watchBystanders(ctx context.Context, t *testing.T) {
	for range time.Tick(50 * time.Millisecond) {
		for url, want := range map[string]string{"ingress.stranger.test/login": stranger, "route.stranger.test/login": stranger, "rule.stranger.test/login": stranger, "ingress.taken.test/docs/": guest} {
			if got := w.get(ctx, "http", url, ""); ctx.Err() != nil {
				return
			} else if got != want {
				t.Errorf("%s is answered by %s", url, got)
			}
		}
	}
}

// keepChanging writes an object as fast as it can, from shortly before its deadline.
func keepChanging(ctx context.Context, client *cluster.Client, object *unstructured.Unstructured) {
	select {
	case <-ctx.Done():
	case <-time.After(55 * time.Second):
	}
	for i := 0; ctx.Err() == nil; i++ {
		patch := fmt.Appendf(nil, `{"metadata": {"annotations": {"example.com/round": "%d"}}}`, i)
		if _, err := client.Dynamic.Resource(fixture.ResourceOf(object)).Namespace(object.GetNamespace()).Patch(cluster.Once(ctx), object.GetName(), types.MergePatchType, patch, metav1.PatchOptions{}); apierrors.IsNotFound(err) {
			return
		} else if err != nil {
			time.Sleep(20 * time.Millisecond)
		}
	}
}

// restoreCopies runs the manual's command for each of the stranger's.
func (w *world) restoreCopies(t *testing.T, s *cluster.Server, home string) {
	manual, err := os.ReadFile(fixture.Root("docs", "evictions.md"))
	fixture.Must(t, err)
	command := regexp.MustCompile(`(?m)^kubectl .* get secret .*$`).Find(manual)
	copies, err := w.Kube.CoreV1().Secrets(home).List(t.Context(), metav1.ListOptions{LabelSelector: "ingressdomain.dev/evicted-from=" + stranger})
	fixture.Must(t, err)
	kubectl, err := exec.CommandContext(t.Context(), fixture.Root("hack", "conda.sh"), "kubectl").Output()
	fixture.Must(t, err)
	for _, saved := range copies.Items {
		cmd := exec.CommandContext(t.Context(), "bash", "-o", "pipefail", "-c", strings.NewReplacer("HOME", home, "COPY", saved.Name).Replace(string(command)))
		cmd.Env = []string{"KUBECONFIG=" + s.Kubeconfig(t), "HOME=" + t.TempDir(), "PATH=" + filepath.Dir(string(kubectl)) + ":" + os.Getenv("PATH")}
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("restoring %v: %v: %s", saved.Annotations, err, out)
		}
	}
}
