package install

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strconv"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/fixture"
)

// A server upgrades a CRD only if its revision is higher. So when this test fails,
// raise the revision in api/v1alpha1, and then record the new checksum.
func TestAChangedSchemaHasANewRevision(t *testing.T) {
	want := map[string]string{
		"hostclaims.ingressdomain.dev":       "revision 3: 3ea4fc66786916fe",
		"domainpolicies.ingressdomain.dev":   "revision 4: 824263cd73182726",
		"domaingrants.ingressdomain.dev":     "revision 3: 6aa3e32673624861",
		"domainexemptions.ingressdomain.dev": "revision 2: 828a99f682febf68",
		"domainreports.ingressdomain.dev":    "revision 2: f104183ed11b7114",
		"domainevictions.ingressdomain.dev":  "revision 1: 8388020e7e79983c",
		"domainadoptions.ingressdomain.dev":  "revision 1: be24b866b9a1f19c",
		"domainproofs.ingressdomain.dev":     "revision 1: a1b059429a8e5fa4",
	}
	for _, crd := range v1alpha1.CRDs() {
		spec, err := json.Marshal(crd.Object["spec"])
		fixture.Must(t, err)
		if got := fmt.Sprintf("revision %d: %.8x", revision(crd), sha256.Sum256(spec)); got != want[crd.GetName()] {
			t.Errorf("%s is %q, want %q", crd.GetName(), got, want[crd.GetName()])
		}
	}
}

func TestOnlyAnOlderCRDIsUpgraded(t *testing.T) {
	ours := v1alpha1.CRDs()[0]
	for stored, upgraded := range map[string]bool{
		"":                               true,
		strconv.Itoa(revision(ours) - 1): true,
		strconv.Itoa(revision(ours)):     false,
		strconv.Itoa(revision(ours) + 9): false,
	} {
		client := fixture.DynamicClient(t)
		crd := fixture.EstablishedCRD(v1alpha1.HostClaims)
		crd.SetAnnotations(map[string]string{revisionAnnotation: stored, "example.com/owner": "ops"})
		fixture.Must(t, client.Tracker().Update(fixture.CRDs, crd, ""))

		fixture.Must(t, ensureCRDs(t.Context(), client, nil))
		crd, err := client.Resource(fixture.CRDs).Get(t.Context(), crd.GetName(), metav1.GetOptions{})
		fixture.Must(t, err)
		if _, hasSpec, _ := unstructured.NestedString(crd.Object, "spec", "group"); hasSpec != upgraded || revision(crd) < revision(ours) || crd.GetAnnotations()["example.com/owner"] != "ops" {
			t.Errorf("from revision %q: got %v, and a new spec is %t", stored, crd.GetAnnotations(), hasSpec)
		}
	}
}
