package v1alpha1

import (
	_ "embed"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/yaml"
)

var (
	//go:embed crds/ingressdomain.dev_hostclaims.yaml
	hostClaimsCRD []byte
	//go:embed crds/ingressdomain.dev_domaingrants.yaml
	domainGrantsCRD []byte
	//go:embed crds/ingressdomain.dev_domainpolicies.yaml
	domainPoliciesCRD []byte
	//go:embed crds/ingressdomain.dev_domainexemptions.yaml
	domainExemptionsCRD []byte
	//go:embed crds/ingressdomain.dev_domainreports.yaml
	domainReportsCRD []byte
	//go:embed crds/ingressdomain.dev_domainadoptions.yaml
	domainAdoptionsCRD []byte
	//go:embed crds/ingressdomain.dev_domainevictions.yaml
	domainEvictionsCRD []byte
	//go:embed crds/ingressdomain.dev_domainproofs.yaml
	domainProofsCRD []byte

	//go:embed roles/view.yaml
	viewRole []byte
	//go:embed roles/admin.yaml
	adminRole []byte

	//go:embed guard/policy.yaml
	guardPolicy []byte
	//go:embed guard/binding.yaml
	guardBinding []byte
	//go:embed guard/selectors-policy.yaml
	selectorsPolicy []byte
	//go:embed guard/selectors-binding.yaml
	selectorsBinding []byte
)

// CRDs returns the CustomResourceDefinitions of this package, in the order in which to
// install them. Claims come first, so that they are served by the time policies are.
func CRDs() []*unstructured.Unstructured {
	return decode(hostClaimsCRD, domainPoliciesCRD, domainGrantsCRD, domainExemptionsCRD, domainReportsCRD, domainAdoptionsCRD, domainEvictionsCRD, domainProofsCRD)
}

// TenantRoles returns the ClusterRoles that add these kinds to the roles view, edit and admin.
func TenantRoles() []*unstructured.Unstructured { return decode(viewRole, adminRole) }

// Guard returns the admission policies that keep the CRDs from being deleted or downgraded, and that refuse
// a selector which was emptied by accident. Each has its binding.
func Guard() []*unstructured.Unstructured {
	return decode(guardPolicy, guardBinding, selectorsPolicy, selectorsBinding)
}

func decode(manifests ...[]byte) []*unstructured.Unstructured {
	var objects []*unstructured.Unstructured
	for _, data := range manifests {
		object := &unstructured.Unstructured{}
		utilruntime.Must(yaml.Unmarshal(data, object))
		objects = append(objects, object)
	}
	return objects
}
