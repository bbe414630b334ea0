package kinds

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/ingressdomain/admission/internal/core/hosts"
)

// A Service names hosts only in its annotations, and nearly all have none.
var (
	service = declare(Kind{
		name: "Service", role: RoleDNS, read: readService, example: &corev1.Service{}, onlyAnnotations: serviceAnnotations,
	}, corev1.GroupName, "services", "v1")

	serviceAnnotations = &hosts.Place{Path: "metadata.annotations[]", Noun: "Service", AtEdge: true, Bearer: hosts.OnService}
)

func readService(r hosts.Reader, object, stored runtime.Object) Footprint {
	after := object.(*corev1.Service)
	uses := usesOfService(r, after)
	if stored == nil {
		return Footprint{Uses: uses, Widens: true}
	}
	before := stored.(*corev1.Service)
	had := usesOfService(r, before)
	if publishesMore(before.Spec.Type, after.Spec.Type) || r.AnnotationsWiden(before.Annotations, after.Annotations) || hosts.Gained(had, uses) {
		return Footprint{Uses: uses, Widens: true, Stored: had}
	}
	return Footprint{Uses: uses, Stored: uses}
}

// usesOfService counts the names that external-dns publishes for a headless Service's Pods,
// each of which chooses a label below the Service's name. As wildcards they would need a policy.
func usesOfService(r hosts.Reader, service *corev1.Service) []hosts.Use {
	uses := r.AppendAnnotations(nil, serviceAnnotations, service.Annotations)
	if service.Spec.ClusterIP != corev1.ClusterIPNone && !slices.Contains(service.Spec.ClusterIPs, corev1.ClusterIPNone) {
		return uses
	}
	for _, use := range uses {
		if use.Kind == hosts.Name && use.Role == hosts.RoleDNS {
			use.Kind, use.Role, use.Value = hosts.Wildcard, hosts.RoleMention, "*."+use.Value
			uses = append(uses, use)
		}
	}
	return uses
}

// publishesMore reports whether a change of type can make external-dns publish a name that
// it passed over. A file may leave out the default, ClusterIP, which is published least.
func publishesMore(before, after corev1.ServiceType) bool {
	return after != before && after != corev1.ServiceTypeClusterIP && after != ""
}
