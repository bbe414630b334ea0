package source

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/plugin/ingressdomain/policy"
)

// Compile is policy.Compile for a stored object, whose fields may have any type.
func Compile(object *unstructured.Unstructured) (*policy.Policy, error) {
	decoded, decodeErr := Decode(object)
	compiled, err := policy.Compile(decoded)
	return compiled, cmp.Or(decodeErr, err)
}

// Decode returns the name and spec of a stored policy. If the spec does not fit its
// type, it returns the error, and a policy that has the hosts but no owners.
func Decode(object *unstructured.Unstructured) (*v1alpha1.DomainPolicy, error) {
	decoded := &v1alpha1.DomainPolicy{ObjectMeta: metav1.ObjectMeta{Name: object.GetName()}}
	spec, _ := object.Object["spec"].(map[string]any)
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(spec, &decoded.Spec)
	if err == nil {
		return decoded, nil
	}

	enforcement, _ := spec["enforcement"].(string)
	sharing, _ := spec["sharing"].(string)
	decoded.Spec = v1alpha1.DomainPolicySpec{Enforcement: v1alpha1.Enforcement(enforcement), Sharing: v1alpha1.Sharing(sharing)}
	hosts, isList := spec["hosts"].([]any)
	if !isList {
		hosts = []any{spec["hosts"]}
	}
	for _, host := range hosts {
		if text, ok := host.(string); ok {
			decoded.Spec.Hosts = append(decoded.Spec.Hosts, text)
		}
	}
	return decoded, err
}
