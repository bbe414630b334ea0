package ingressdomain

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/warning"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/internal/live/source"
)

func TestPreview(t *testing.T) {
	stored := owns("a", "privileges: [CatchAll]")
	objects := []runtime.Object{
		stored,
		fixture.Ingress("a", "pay", fixture.Hosts("pay.a.test")),
		fixture.Ingress("a", "fallback", fixture.Hosts("")),
		fixture.Ingress("b", "violator", fixture.Hosts("pay.a.test")),
		fixture.Ingress("exempt", "web", fixture.Hosts("twice.test")),
		fixture.Ingress("a", "twice", fixture.Hosts("twice.test")),
		fixture.Ingress("b", "twice", fixture.Hosts("twice.test")),
	}
	for i := range 15 {
		objects = append(objects, fixture.Ingress("b", fmt.Sprint("many", i), fixture.Hosts("many.test")))
	}
	h := started(t, "{unlistedHosts: Allow, exemptNamespaces: [exempt]}", objects...)
	h.user, h.dryRun = admin, true
	create := func(spec string) *response {
		return h.send(v1alpha1.DomainPolicies, admission.Create, nil, fixture.RawPolicy("new", spec))
	}

	create("hosts: [unused.test]").expect(t, admitted)
	create("hosts: [pay.a.test]").expect(t, admitted, "puts 1 stored", `Ingress a/pay: spec.rules[0].host: HostNotOwned "pay.a.test"`)
	create("hosts: [pay.a.test], enforcement: Warn").expect(t, admitted, "enforcing it would put 1 stored", "a/pay")
	create("hosts: [twice.test], namespaces: [a, b], sharing: FirstCome").expect(t, admitted, "puts 1 stored", "b/twice: spec.rules[0].host: HostClaimed")
	h.send(v1alpha1.DomainPolicies, admission.Delete, stored, nil).expect(t, admitted, "puts 1 stored", "a/fallback")

	changed := owns("a")
	changed.SetGeneration(2)
	h.send(v1alpha1.DomainPolicies, admission.Update, stored, changed).expect(t, admitted, "puts 1 stored", "CatchAllForbidden")

	changed = owns("a", "privileges: [CatchAll]", "enforcement: Warn")
	changed.SetGeneration(2)
	h.send(v1alpha1.DomainPolicies, admission.Update, stored, changed).expect(t, admitted, "puts 1 stored", "CatchAllForbidden")

	if got := create("hosts: [many.test]").warnings; len(got) != 11 || !strings.HasSuffix(got[0], "puts 15 stored Ingress(es) in violation; a preview lists at most 10") {
		t.Errorf("got %q", got)
	}
	h.user = "cannot-list-ingresses"
	create("hosts: [many.test]").expect(t, admitted, "puts 15 stored")
	h.create("a", fixture.Hosts("pay.a.test", "")).expect(t, admitted, "another namespace's Ingress uses pay.a.test")
}

func TestAPreviewSaysWhenItRunsOutOfTime(t *testing.T) {
	h := started(t, "", fixture.Ingress("a", "web", fixture.Hosts("a.test")))
	draft := source.ReadPolicy(fixture.RawPolicy("b", "hosts: [a.test]")).Policy
	expired, cancel := context.WithCancel(t.Context())
	cancel()

	r := &response{Attributes: h.attributes(v1alpha1.DomainPolicies, admission.Create, nil, owns("b"))}
	h.dispatcher.warnOfPreview(warning.WithWarningRecorder(t.Context(), r), r, "", h.dispatcher.preview(expired, h.evaluator(), draft, h.dispatcher.caches.Policies.Index.Reach(draft)))
	r.expect(t, admitted, "stopped at its budget of 1s, after 0 of 1 objects")
}

func BenchmarkPreview(b *testing.B) {
	h := started(b, "unlistedHosts: Allow")
	for i := range 10000 {
		host := fmt.Sprintf("app%d.team%d.example.com", i, i%500)
		h.dispatcher.caches.Objects.Inventory.Set(kinds.Reader{}.Digest(kinds.Ingress(), fixture.Ingress("a", host, fixture.Hosts(host), fixture.TLS(host))))
	}
	h.dryRun = true
	written := fixture.RawPolicy("team7", `hosts: ["*.team7.example.com"], namespaces: [b]`)
	for b.Loop() {
		if r := h.send(v1alpha1.DomainPolicies, admission.Create, nil, written); !strings.Contains(fmt.Sprint(r.warnings), "puts 20 stored") {
			b.Fatal(r.warnings)
		}
	}
}
