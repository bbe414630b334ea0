package policy

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/ingressdomain/admission/internal/fixture"
)

func TestSelectorsAgreeWithTheLibrary(t *testing.T) {
	g := generator{Rand: rand.New(rand.NewPCG(1, 2))}
	for range 2000 {
		in, set := &metav1.LabelSelector{MatchLabels: pick(g, nil, nil, map[string]string{"a": ""}, map[string]string{"a": "x"})}, labels.Set{}
		for range g.IntN(3) {
			e := metav1.LabelSelectorRequirement{Key: pick(g, "a", "b"), Operator: pick[metav1.LabelSelectorOperator](g, "In", "NotIn", "Exists", "DoesNotExist")}
			if strings.HasSuffix(string(e.Operator), "In") {
				e.Values = pick(g, []string{""}, []string{"y", "x"}, []string{"z", "", "x"})
			}
			in.MatchExpressions = append(in.MatchExpressions, e)
			set[pick(g, "a", "b", "c")] = pick(g, "", "x", "y", "z")
		}
		library, err := metav1.LabelSelectorAsSelector(in)
		if fixture.Must(t, err); compileSelector(in).matches(set) != library.Matches(set) {
			t.Fatalf("%v on %v: want %t", library, set, library.Matches(set))
		}
	}
}

func (n *node) size() int {
	nodes := 1
	for _, child := range n.children {
		nodes += child.size()
	}
	return nodes
}

func deepPatterns(format string) string {
	return "hosts: [" + strings.Join(numbered(1000, format), ",") + "], namespaces: [a]"
}

func TestAPatternCostsNodesByItsBranchesAndNotItsLabels(t *testing.T) {
	deep := strings.Repeat("a.", 115)
	index := indexOf(UnlistedDeny, deepPatterns(deep+"p%d.test"), deepPatterns("b."+deep[100:]+"p%d.test"))
	if got := index.root.size(); got != 3002 {
		t.Errorf("2,000 patterns take %d nodes", got)
	}
	if index.Delete("p1"); index.root.size() != 1002 || index.Enforced().Standing(teamA, deep+"p7.test") != Given {
		t.Errorf("the other 1,000 take %d nodes, or are lost", index.root.size())
	}
}

// A writer that waits for the lock stalls every new reader, so a long verdict must let it in.
func TestALongVerdictLetsAChangeIn(t *testing.T) {
	index := indexOf(UnlistedDeny, `hosts: ["*.test"], namespaces: [a]`)
	s := subject{View: index.Enforced(), namespace: teamA}
	index.mu.RLock()
	defer index.mu.RUnlock()
	s.breathe()
	s.memo.selected = map[*Policy]bool{nil: true}
	go index.Delete("p0")
	for index.mu.TryRLock() { // Until the writer waits.
		index.mu.RUnlock()
		runtime.Gosched()
	}
	if s.breathe(); len(index.stored) > 0 || s.memo.selected != nil {
		t.Error("the change did not get in, or the verdict remembers what was before it")
	}
}

// BenchmarkLargestSelector has 64 terms of 1,000 values judge 20,000 rules.
func BenchmarkLargestSelector(b *testing.B) {
	namespace := Namespace{Name: "a", Labels: labels.Set{}}
	var terms []string
	for _, key := range numbered(64, "k%d") {
		namespace.Labels[key] = "v999"
		terms = append(terms, fmt.Sprintf("{key: %s, operator: In, values: [%s]}", key, strings.Join(numbered(1000, "v%03d"), ",")))
	}
	view := indexOf(UnlistedDeny, `hosts: ["*.test"], namespaceSelector: {matchExpressions: [`+strings.Join(terms, ",")+"]}").Enforced()
	names := numbered(5000, "h%d.test")
	uses := usesOf(fixture.Hosts(names...), fixture.Hosts(names...), fixture.Hosts(names...), fixture.Hosts(names...))
	for b.Loop() {
		if len(view.Judge(namespace, uses).Violations) > 0 {
			b.Fatal("wrong verdict")
		}
	}
}

// BenchmarkWildcardsOverOneSubtree has 5,000 wildcards that each cover the same 1,000 patterns.
func BenchmarkWildcardsOverOneSubtree(b *testing.B) {
	view := indexOf(UnlistedAllow, deepPatterns(`"p%d.{namespace}.test"`)).Enforced()
	uses := usesOf(fixture.Hosts(numbered(5000, "*.n%d.test")...))
	for b.Loop() {
		if len(view.Judge(teamA, uses).Violations) != len(uses) {
			b.Fatal("wrong verdict")
		}
	}
}

// BenchmarkDeepestPatterns reports the memory that indexing 1,000 patterns of 117 labels takes.
func BenchmarkDeepestPatterns(b *testing.B) {
	p, err := Compile(fixture.Policy("p", deepPatterns(strings.Repeat("a.", 115)+"p%d.test")))
	fixture.Must(b, err)
	b.ReportAllocs()
	for b.Loop() {
		NewIndex(UnlistedDeny, nil).Set(p)
	}
}
