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

func TestTheIndexesByLabelFindWhatAScanWould(t *testing.T) {
	g := rand.New(rand.NewPCG(1, 4))
	value := func() string { return []string{"x", "w", `""`}[g.IntN(3)] }
	term := func() string {
		operator := []string{"Exists", "DoesNotExist", "In, values: [" + value() + ", " + value() + "]", "NotIn, values: [" + value() + "]"}[g.IntN(4)]
		return fmt.Sprintf("{key: k%d, operator: %s}", g.IntN(2), operator)
	}
	index, owns := NewIndex(UnlistedAllow, nil), map[Ref]func(Namespace) bool{}
	for i := range 200 {
		selector := []string{"", "namespaceSelector: {}", "namespaceSelector: {matchExpressions: [" + term() + ", " + term() + "]}"}[min(g.IntN(6), 2)]
		p := fixture.Policy(fmt.Sprintf("p%03d", i), fmt.Sprintf("hosts: [p%03d.test], namespaces: [n%d], %s", i, g.IntN(9), selector))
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
	all := Owners{View: index.Enforced(), Namespaces: []Namespace{
		{"n0", nil}, {"n1", labels.Set{"k0": "x"}}, {"n2", labels.Set{"k0": ""}}, {"n3", labels.Set{"k1": "w"}}, {"n4", labels.Set{"k0": "w", "k1": "x"}},
	}}
	for _, namespace := range all.Namespaces {
		found := index.Directory().Of(namespace)
		for ref, owner := range owns {
			owners, _ := all.Of(ref.Name+".test", nil)
			if want := owner(namespace); slices.Contains(found, ref) != want || slices.Contains(owners, namespace.Name) != want {
				t.Errorf("%v and %v: want %t, and got the policies %v and the owners %v", namespace, ref, want, found, owners)
			}
		}
		if len(slices.Compact(slices.Clone(found))) != len(found) {
			t.Errorf("%v has a policy twice", namespace)
		}
	}
}
