package claims

import (
	"testing"

	clienttesting "k8s.io/client-go/testing"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/fixture"
)

// The simulation assumes these conditions of the store, and the API server enforces
// them only if they are sent.
func TestWritesAreConditional(t *testing.T) {
	client := fixture.DynamicClient(t, fixture.Claim("x.test", "a"))
	store := &apiStore{claims: client.Resource(v1alpha1.HostClaims)}
	seen := &Claim{Host: "x.test", Namespace: "a", uid: "u", resourceVersion: "7", renewals: 2}
	fixture.Must(t, store.swap(t.Context(), seen, seen))
	fixture.Must(t, store.delete(t.Context(), seen))

	const want = `{"metadata":{"resourceVersion":"7"},"spec":{"namespace":"a","renewals":3,"unusedSince":null,"unrouted":null}}`
	if got := string(client.Actions()[0].(clienttesting.PatchAction).GetPatch()); got != want {
		t.Errorf("the patch is %s, want %s", got, want)
	}
	if got := client.Actions()[1].(clienttesting.DeleteAction).GetDeleteOptions().Preconditions; got == nil || *got.UID != "u" || *got.ResourceVersion != "7" {
		t.Errorf("the preconditions are %v", got)
	}
}

func TestTheMarkOfAnUnverifiedClaimComesAndGoes(t *testing.T) {
	store := &apiStore{claims: fixture.DynamicClient(t).Resource(v1alpha1.HostClaims)}
	fixture.Must(t, store.create(t.Context(), &Claim{Host: "x.test", Namespace: "a", Unverified: true}))
	for _, want := range []bool{true, false, true} {
		current, err := store.get(t.Context(), "x.test")
		if fixture.Must(t, err); current.Unverified != want {
			t.Fatalf("got %+v", current)
		}
		fixture.Must(t, store.swap(t.Context(), current, &Claim{Namespace: "a", Unverified: !want}))
	}
}
