package source

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/klog/v2"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// StoredPolicy is what is kept of a DomainPolicy.
type StoredPolicy struct {
	Name string
	Version
	// Spec has the hosts but no owners if the stored one does not fit its type.
	Spec   v1alpha1.DomainPolicySpec
	Policy *policy.Policy
	// Invalid is why it gives nothing.
	Invalid error
	// StatusSum is a hash of its status.
	StatusSum uint64
	// OwnerMissingSince is what the status of an adopted policy says, or zero.
	OwnerMissingSince time.Time
}

// ReadPolicy decodes and compiles a DomainPolicy, whose fields may have any type.
func ReadPolicy(object *unstructured.Unstructured) *StoredPolicy {
	spec, decodeErr := decodeSpec(object)
	compiled, err := policy.Compile(&v1alpha1.DomainPolicy{ObjectMeta: metav1.ObjectMeta{Name: object.GetName()}, Spec: spec})
	stored := &StoredPolicy{Name: object.GetName(), Version: VersionOf(object), Spec: spec, Policy: compiled, Invalid: cmp.Or(decodeErr, err)}
	if fields, _ := object.Object["status"].(map[string]any); spec.Adopted {
		var status v1alpha1.Status
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &status) // One that does not fit is rewritten.
		if c := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionOwnersExist); c != nil && c.Status == metav1.ConditionFalse {
			stored.OwnerMissingSince = c.LastTransitionTime.Time
		}
	}
	return stored
}

func decodeSpec(object *unstructured.Unstructured) (decoded v1alpha1.DomainPolicySpec, err error) {
	spec, _ := object.Object["spec"].(map[string]any)
	if err = runtime.DefaultUnstructuredConverter.FromUnstructured(spec, &decoded); err == nil {
		return decoded, nil
	}

	enforcement, _ := spec["enforcement"].(string)
	sharing, _ := spec["sharing"].(string)
	decoded = v1alpha1.DomainPolicySpec{Enforcement: v1alpha1.Enforcement(enforcement), Sharing: v1alpha1.Sharing(sharing)}
	hosts, isList := spec["hosts"].([]any)
	if !isList {
		hosts = []any{spec["hosts"]}
	}
	for _, host := range hosts {
		if text, ok := host.(string); ok {
			decoded.Hosts = append(decoded.Hosts, text)
		}
	}
	return decoded, err
}

func (p *StoredPolicy) logIfInvalid() {
	if p.Invalid != nil {
		klog.ErrorS(p.Invalid, "A malformed DomainPolicy reserves its valid hosts and gives nothing", "name", p.Name)
	}
}
