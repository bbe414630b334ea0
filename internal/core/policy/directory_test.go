package policy

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/ingressdomain/admission/internal/fixture"
)

func TestADirectoryFindsWhatAScanWould(t *testing.T) {
	g := rand.New(rand.NewPCG(1, 4))
	value := func() string { return []string{"x", "w", `""`}[g.IntN(3)] }
	term := func() string {
		operator := []string{"Exists", "DoesNotExist", "In, values: [" + value() + ", " + value() + "]", "NotIn, values: [" + value() + "]"}[g.IntN(4)]
		return fmt.Sprintf("{key: k%d, operator: %s}", g.IntN(2), operator)
	}
	index, owns := NewIndex(UnlistedAllow, nil), map[Ref]func(Namespace) bool{}
	for i := range 200 {
		selector := []string{"", "namespaceSelector: {}", "namespaceSelector: {matchExpressions: [" + term() + ", " + term() + "]}"}[min(g.IntN(6), 2)]
		p := fixture.Policy(fmt.Sprintf("p%03d", i), fmt.Sprintf("namespaces: [n%d], %s", g.IntN(9), selector))
		compiled, err := Compile(p)
		fixture.Must(t, err)
		index.Set(compiled)
		matcher := labels.Nothing()
		if selector != "" {
			matcher, err = metav1.LabelSelectorAsSelector(labelSelector(p.Spec.NamespaceSelector))
			fixture.Must(t, err)
		}
		owns[Ref{Name: p.Name}] = func(n Namespace) bool { return n.Name == p.Spec.Namespaces[0] || matcher.Matches(n.Labels) }
	}
	for i, set := range []labels.Set{nil, {"k0": "x"}, {"k0": ""}, {"k1": "w"}, {"k0": "w", "k1": "x"}} {
		namespace := Namespace{fmt.Sprint("n", i), set}
		found := index.Directory().Of(namespace)
		for ref, owner := range owns {
			if slices.Contains(found, ref) != owner(namespace) {
				t.Errorf("%v and %v: got %t", namespace, ref, !owner(namespace))
			}
		}
		if len(slices.Compact(slices.Clone(found))) != len(found) {
			t.Errorf("%v has a policy twice", namespace)
		}
	}
}
