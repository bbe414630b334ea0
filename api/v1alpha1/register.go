package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupName is the API group of these kinds.
const GroupName = "ingressdomain.dev"

var (
	// SchemeGroupVersion is the group and version of this package.
	SchemeGroupVersion = schema.GroupVersion{Group: GroupName, Version: "v1alpha1"}

	// DomainPolicies is the resource that serves DomainPolicy.
	DomainPolicies = SchemeGroupVersion.WithResource("domainpolicies")

	// DomainGrants is the resource that serves DomainGrant.
	DomainGrants = SchemeGroupVersion.WithResource("domaingrants")

	// DomainExemptions is the resource that serves DomainExemption.
	DomainExemptions = SchemeGroupVersion.WithResource("domainexemptions")

	// DomainReports is the resource that serves DomainReport.
	DomainReports = SchemeGroupVersion.WithResource("domainreports")

	// DomainAdoptions is the resource that serves DomainAdoption.
	DomainAdoptions = SchemeGroupVersion.WithResource("domainadoptions")

	// DomainEvictions is the resource that serves DomainEviction.
	DomainEvictions = SchemeGroupVersion.WithResource("domainevictions")

	// DomainProofs is the resource that serves DomainProof.
	DomainProofs = SchemeGroupVersion.WithResource("domainproofs")

	// HostClaims is the resource that serves HostClaim.
	HostClaims = SchemeGroupVersion.WithResource("hostclaims")
)

// AddToScheme registers the kinds of this package.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(SchemeGroupVersion, &DomainPolicy{}, &DomainPolicyList{}, &DomainGrant{}, &DomainGrantList{}, &HostClaim{}, &HostClaimList{},
		&DomainExemption{}, &DomainExemptionList{}, &DomainReport{}, &DomainReportList{}, &DomainAdoption{}, &DomainAdoptionList{},
		&DomainEviction{}, &DomainEvictionList{}, &DomainProof{}, &DomainProofList{})
	metav1.AddToGroupVersion(scheme, SchemeGroupVersion)
	return nil
}
