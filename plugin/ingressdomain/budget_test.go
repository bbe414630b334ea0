package ingressdomain

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/fixture"
)

// heavy weighs about 200 KB.
func heavy(i int) fixture.Part {
	names := make([]string, 550)
	for j := range names {
		names[j] = fmt.Sprintf("%d-%d.a.test", i, j)
	}
	return fixture.TLS(names...)
}

func heavies(n int) []runtime.Object {
	objects := []runtime.Object{fixture.RawPolicy("a", `hosts: ["*.a.test"], namespaces: [a]`)}
	for i := range n {
		objects = append(objects, fixture.Ingress("a", fmt.Sprint("i", i), heavy(i)))
	}
	return objects
}

func TestANamespaceIsRefusedPastItsBudget(t *testing.T) {
	h := started(t, "namespaceBudget: 1Mi", heavies(5)...)
	h.create("a", heavy(5)).expect(t, "NamespaceTooLarge")
	h.create("a", fixture.Hosts("small.a.test")).expect(t, admitted)
	h.create("b", fixture.Hosts("free.test")).expect(t, admitted)
	stored := fixture.Ingress("a", "i0", heavy(0))
	h.update(stored).expect(t, admitted)
	h.update(stored, fixture.Hosts("small.a.test")).expect(t, admitted)
	h.update(stored, fixture.TLS(slices.Repeat([]string{"0-0.a.test"}, 2000)...)).expect(t, "NamespaceTooLarge")
}

func TestAnObjectThatIsNotKeptCanStillBeUpdated(t *testing.T) {
	h := started(t, "namespaceBudget: 1Mi", heavies(8)...)
	for i := range 8 {
		h.update(fixture.Ingress("a", fmt.Sprint("i", i), heavy(i))).expect(t, admitted)
	}
}

func TestWhatGetsPastTheBudgetIsNotKept(t *testing.T) {
	h := started(t, "{namespaceBudget: 1Mi, enforcement: Warn}", append(heavies(20), fixture.Ingress("b", "web", fixture.Hosts("b.test")))...)
	h.create("a", fixture.Hosts("small.a.test")).expect(t, admitted, "NamespaceTooLarge")
	var uses, stubs int
	for _, object := range h.dispatcher.caches.Objects.Inventory.Objects() {
		uses += len(object.Uses)
		if slices.ContainsFunc(h.evaluator().Audit(object).Violations, func(v policy.Violation) bool { return v.Reason == policy.ReasonNamespaceTooLarge }) {
			stubs++
		}
	}
	if stubs != 14 || uses != 6*550+14+1 {
		t.Errorf("it keeps %d uses, and %d stubs", uses, stubs)
	}
}

func TestARepeatedNameIsKeptOnce(t *testing.T) {
	ing := fixture.Ingress("a", "web")
	ing.Annotations = map[string]string{"nginx.ingress.kubernetes.io/server-alias": strings.Repeat("a.io,", 49999)}
	if uses := started(t, "", ing).dispatcher.caches.Objects.Inventory.Objects()[0].Uses; len(uses) != 1 || uses[0].Kind != hosts.Name {
		t.Errorf("it keeps %d uses", len(uses))
	}
}
