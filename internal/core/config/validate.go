package config

import (
	"net"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/util/webhook"
	netutils "k8s.io/utils/net"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/policy"
)

const maxVerifierTimeout = 30 * time.Second

func (c *Configuration) validate() field.ErrorList {
	annotations := field.NewPath("annotations")
	return slices.Concat(
		policy.OneOf(field.NewPath("apiVersion"), c.APIVersion, apiVersion),
		policy.OneOf(field.NewPath("kind"), c.Kind, kind),
		policy.OneOf(field.NewPath("unlistedHosts"), c.UnlistedHosts, policy.UnlistedFirstCome, policy.UnlistedAllow, policy.UnlistedDeny),
		policy.OneOf(field.NewPath("enforcement"), c.Enforcement, v1alpha1.EnforcementDeny, v1alpha1.EnforcementWarn),
		c.validateKinds(),
		each(field.NewPath("exemptNamespaces"), c.ExemptNamespaces, validation.IsDNS1123Label),
		validatePolicies(field.NewPath("policies"), c.Policies),
		each(annotations.Child("hosts"), c.Annotations.Hosts, isAnnotationKey),
		each(annotations.Child("rawConfig"), c.Annotations.RawConfig, isAnnotationKey),
		c.Claims.validate(field.NewPath("claims")),
		atLeastAMinute(field.NewPath("evictions", "grace"), c.Evictions.Grace),
		atLeastAMinute(field.NewPath("evictions", "keepCopies"), c.Evictions.KeepCopies),
		c.Proofs.validate(field.NewPath("proofs")),
		c.validateHome(),
		c.validateBudget(),
	)
}

func (c *Configuration) validateHome() field.ErrorList {
	if problems := validation.IsDNS1123Label(c.Home()); len(problems) > 0 {
		return field.ErrorList{field.Invalid(field.NewPath("homeNamespace"), c.HomeNamespace, problems[0])}
	}
	return nil
}

func (c *Configuration) validateBudget() field.ErrorList {
	if budget := c.NamespaceBudget; budget != nil && (budget.CmpInt64(minBudget) < 0 || budget.CmpInt64(maxBudget) > 0) {
		return field.ErrorList{field.Invalid(field.NewPath("namespaceBudget"), budget.String(), "must be from 1Mi to 1Ti")}
	}
	return nil
}

func validatePolicies(path *field.Path, policies []v1alpha1.DomainPolicy) field.ErrorList {
	var errs field.ErrorList
	names := sets.New[string]()
	for i := range policies {
		p, at := &policies[i], path.Index(i)
		if p.APIVersion != "" {
			errs = append(errs, policy.OneOf(at.Child("apiVersion"), p.APIVersion, v1alpha1.SchemeGroupVersion.String())...)
		}
		if p.Kind != "" {
			errs = append(errs, policy.OneOf(at.Child("kind"), p.Kind, "DomainPolicy")...)
		}
		name := at.Child("metadata", "name")
		switch {
		case p.Name == "":
			errs = append(errs, field.Required(name, ""))
		case names.Has(p.Name):
			errs = append(errs, field.Duplicate(name, p.Name))
		default:
			errs = append(errs, check(name, p.Name, validation.IsDNS1123Subdomain)...)
		}
		names.Insert(p.Name)
		errs = append(errs, policy.Validate(&p.Spec, at.Child("spec"))...)
	}
	return errs
}

func atLeastAMinute(path *field.Path, d *Duration) field.ErrorList {
	if d.Duration.Duration < MinHold {
		return field.ErrorList{field.Invalid(path, d.Duration.Duration.String(), "must be at least 1m")}
	}
	return nil
}

func (c *Claims) validate(path *field.Path) field.ErrorList {
	errs := atLeastAMinute(path.Child("hold"), c.Hold)
	if c.DeletedNamespaceHold != c.Hold {
		errs = append(errs, atLeastAMinute(path.Child("deletedNamespaceHold"), c.DeletedNamespaceHold)...)
	}
	if *c.MaxPerNamespace < 1 {
		errs = append(errs, field.Invalid(path.Child("maxPerNamespace"), *c.MaxPerNamespace, "must be at least 1"))
	}
	if c.Verifier != nil {
		errs = append(errs, c.Verifier.validate(path.Child("verifier"))...)
	}
	return errs
}

func (p *Proofs) validate(path *field.Path) (errs field.ErrorList) {
	if p == nil {
		return nil
	}
	if len(validation.IsDNS1123Subdomain(p.Cluster)) > 0 || !strings.Contains(p.Cluster, ".") {
		errs = append(errs, field.Invalid(path.Child("cluster"), p.Cluster, `must be a lower-case DNS name of yours with no final dot, such as "prod.hosting.example"`))
	}
	host, port, _ := net.SplitHostPort(p.ResolverAddress()) // After an error, both are empty.
	if _, err := netutils.ParsePort(port, false); p.Resolver != "" && (err != nil || !hosts.IsIP(host) && len(validation.IsDNS1123Subdomain(host)) > 0) {
		errs = append(errs, field.Invalid(path.Child("resolver"), p.Resolver, `must be a host and perhaps a port, such as "192.0.2.1" or "[2001:db8::1]:5353"`))
	}
	if p.Recheck.Seconds() < 1 {
		errs = append(errs, field.Invalid(path.Child("recheck"), p.Recheck.Duration.Duration.String(), "must be at least 1s"))
	}
	if p.Grace.Seconds() < 1 {
		errs = append(errs, field.Invalid(path.Child("grace"), p.Grace.Duration.Duration.String(), "must be at least 1s"))
	}
	return errs
}

// ResolverAddress returns Resolver with its port.
func (p *Proofs) ResolverAddress() string {
	if _, _, err := net.SplitHostPort(p.Resolver); err != nil {
		return net.JoinHostPort(p.Resolver, "53")
	}
	return p.Resolver
}

func (v *Verifier) validate(path *field.Path) field.ErrorList {
	var errs field.ErrorList
	switch service := v.Service; {
	case (v.URL == "") == (service == nil):
		errs = append(errs, field.Required(path, "exactly one of url and service must be set"))
	case service == nil:
		errs = webhook.ValidateWebhookURL(path.Child("url"), v.URL, true)
	default:
		errs = webhook.ValidateWebhookService(path.Child("service"), service.Namespace, service.Name, &service.Path, service.Port)
	}
	if len(v.CABundle) > 0 {
		if problems := webhook.ValidateCABundle(path.Child("caBundle"), v.CABundle); len(problems) > 0 {
			errs = append(errs, field.Invalid(path.Child("caBundle"), field.OmitValueType{}, problems[0].Detail))
		}
	}
	if timeout := v.Timeout.Duration.Duration; timeout <= 0 || timeout > maxVerifierTimeout {
		errs = append(errs, field.Invalid(path.Child("timeout"), timeout.String(), "must be above 0 and at most 30s"))
	}
	return errs
}

// isAnnotationKey follows the API server, which accepts keys in any case.
func isAnnotationKey(key string) []string {
	return validation.IsQualifiedName(strings.ToLower(key))
}

func each(path *field.Path, values []string, problems func(string) []string) field.ErrorList {
	var errs field.ErrorList
	for i, value := range values {
		errs = append(errs, check(path.Index(i), value, problems)...)
	}
	return errs
}

func check(path *field.Path, value string, problems func(string) []string) field.ErrorList {
	if found := problems(value); len(found) > 0 {
		return field.ErrorList{field.Invalid(path, value, strings.Join(found, "; "))}
	}
	return nil
}
