package inventory

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/fixture"
)

var names = []string{"a.example.com", "b.example.com", "c.example.com", "*.example.com"}

// randomObject is one of a few, so that most are edits of an earlier one.
func randomObject(g *rand.Rand) *kinds.Object {
	some := func() []string {
		return slices.DeleteFunc(slices.Clone(names), func(string) bool { return g.IntN(2) == 0 })
	}
	namespace, name := fmt.Sprint("n", g.IntN(2)), fmt.Sprint("o", g.IntN(2))
	kind, object := kinds.Ingress(), kinds.APIObject(fixture.Ingress(namespace, name, fixture.Hosts(some()...), fixture.TLS(some()...)))
	if g.IntN(2) == 0 {
		spec := fmt.Sprintf(`hosts: ["%s"], namespaces: [b], handOver: %t`, strings.Join(some(), `", "`), g.IntN(2) == 0)
		kind, object = kinds.Grant(), fixture.Object(fixture.Grant, namespace, name, spec)
	}
	object.SetCreationTimestamp(metav1.NewTime(time.Unix(g.Int64N(2), 0)))
	return kinds.Reader{}.Digest(kind, object)
}

func TestEditsLeaveTheIndexesOfAFreshList(t *testing.T) {
	for seed := range uint64(50) {
		g, edited := rand.New(rand.NewPCG(seed, 0)), New()
		for step := range 40 {
			if object := randomObject(g); g.IntN(5) == 0 {
				edited.Delete(object)
			} else {
				edited.Set(object)
			}
			listed := New()
			for _, object := range edited.Objects() {
				listed.Set(object)
			}
			if !maps.EqualFunc(edited.users, listed.users, slices.Equal) || !maps.EqualFunc(edited.grants, listed.grants, slices.Equal) ||
				!slices.Equal(edited.NamesBelow("example.com"), listed.NamesBelow("example.com")) {
				t.Fatalf("seed %d, step %d: got %v and %v, want %v and %v", seed, step, edited.users, edited.grants, listed.users, listed.grants)
			}
			for _, namespace := range []string{"n", "n0", "n1"} {
				want := slices.DeleteFunc(listed.Grants(names[0]), func(o *kinds.Object) bool { return o.Namespace != namespace })
				if got := edited.GrantsBy(namespace, names[0]); !slices.Equal(got, want) {
					t.Fatalf("seed %d, step %d: got %v of %s, want %v", seed, step, got, namespace, want)
				}
			}
		}
	}
}
