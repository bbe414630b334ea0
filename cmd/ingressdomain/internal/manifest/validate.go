package manifest

import (
	"bytes"
	"encoding/json"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	netutils "k8s.io/utils/net"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// validateIngress applies those rules of the API server that a verdict relies on.
func validateIngress(ing *networkingv1.Ingress) field.ErrorList {
	errs := validateMeta(ing.ObjectMeta, apivalidation.NameIsDNSSubdomain)
	spec := field.NewPath("spec")
	if len(ing.Spec.Rules) == 0 && ing.Spec.DefaultBackend == nil {
		errs = append(errs, field.Required(spec, "an Ingress needs rules or a defaultBackend"))
	}
	if class := ing.Spec.IngressClassName; class != nil {
		for _, problem := range apivalidation.NameIsDNSSubdomain(*class, false) {
			errs = append(errs, field.Invalid(spec.Child("ingressClassName"), *class, problem))
		}
	}
	for i, rule := range ing.Spec.Rules {
		at := spec.Child("rules").Index(i).Child("host")
		if netutils.ParseIPSloppy(rule.Host) != nil {
			errs = append(errs, field.Invalid(at, rule.Host, "must be a hostname, not an IP address"))
		} else if rule.Host != "" {
			errs = append(errs, validateHost(rule.Host, at)...)
		}
	}
	for i, tls := range ing.Spec.TLS {
		for j, host := range tls.Hosts {
			errs = append(errs, validateHost(host, spec.Child("tls").Index(i).Child("hosts").Index(j))...)
		}
	}
	return errs
}

// IsHost reports whether the API server accepts host in an Ingress.
func IsHost(host string) bool {
	return len(host) <= validation.DNS1123SubdomainMaxLength && len(validation.IsDNS1123Subdomain(strings.TrimPrefix(host, "*."))) == 0
}

func validateHost(host string, at *field.Path) field.ErrorList {
	if IsHost(host) {
		return nil
	}
	return field.ErrorList{field.Invalid(at, host, `the API server accepts only a lower-case hostname, optionally after "*.", with no port or trailing dot`)}
}

func validatePolicy(p *v1alpha1.DomainPolicy) field.ErrorList {
	return append(validateMeta(p.ObjectMeta, apivalidation.NameIsDNSSubdomain), policy.Validate(&p.Spec, field.NewPath("spec"))...)
}

func validateExemption(e *v1alpha1.DomainExemption) field.ErrorList {
	_, errs := policy.CompileExemption(e)
	return append(validateMeta(e.ObjectMeta, apivalidation.NameIsDNSSubdomain), errs...)
}

func emptiedSelector(raw json.RawMessage) field.ErrorList {
	var written policy.WrittenSpec
	if !bytes.Contains(raw, []byte(`"namespaceSelector"`)) || json.Unmarshal(raw, &written) != nil { // That is reported where it is decoded in full.
		return nil
	}
	return written.Validate(field.NewPath("spec"))
}

func validateNamespace(namespace *corev1.Namespace) field.ErrorList {
	return validateMeta(namespace.ObjectMeta, apivalidation.ValidateNamespaceName)
}

func validateMeta(meta metav1.ObjectMeta, name apivalidation.ValidateNameFunc) field.ErrorList {
	if meta.Name == "" && meta.GenerateName != "" {
		meta.Name = meta.GenerateName + "x"
	}
	meta.ManagedFields = nil // They say nothing of the object, and are slow to check.
	return apivalidation.ValidateObjectMeta(&meta, meta.Namespace != "", name, field.NewPath("metadata"))
}
