package policy

import (
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/ingressdomain/admission/api/v1alpha1"
)

// The bounds of the CRD schema.
const (
	maxListItems     = 1000
	maxSelectorTerms = 64
	maxScopeItems    = 100
	maxPrefixLength  = 256
	maxContactLength = 200
	maxGatewayLength = 317
)

var privileges = []v1alpha1.Privilege{
	v1alpha1.PrivilegeCatchAll, v1alpha1.PrivilegeDefaultBackend, v1alpha1.PrivilegeRawConfig, v1alpha1.PrivilegeEdge, v1alpha1.PrivilegeOwnGateway,
}

// Validate applies the rules of the CRD schema to a policy that may not have come
// through it.
func Validate(spec *v1alpha1.DomainPolicySpec, path *field.Path) field.ErrorList {
	errs := validateSet(spec.Hosts, maxListItems, path.Child("hosts"), func(host string, at *field.Path) field.ErrorList {
		if _, err := parsePattern(host); err != nil {
			return field.ErrorList{field.Invalid(at, host, err.Error())}
		}
		return nil
	})
	errs = append(errs, validateSet(spec.Namespaces, maxListItems, path.Child("namespaces"), validateNamespace)...)
	errs = append(errs, validateSelector(spec.NamespaceSelector, maxSelectorTerms, maxListItems, path.Child("namespaceSelector"))...)
	errs = slices.Concat(errs, validateNarrowing(spec, path), validatePermits(spec.Permits, path.Child("permits")))
	errs = append(errs, validateSet(spec.Privileges, maxListItems, path.Child("privileges"), func(privilege v1alpha1.Privilege, at *field.Path) field.ErrorList {
		return OneOf(at, privilege, privileges...)
	})...)
	if spec.Proof != nil && (spec.Proof.Cluster == "" || utf8.RuneCountInString(spec.Proof.Cluster) > validation.DNS1123SubdomainMaxLength) {
		errs = append(errs, field.Invalid(path.Child("proof", "cluster"), spec.Proof.Cluster, "must have 1 to 253 characters"))
	}
	if spec.Sharing != "" {
		errs = append(errs, OneOf(path.Child("sharing"), spec.Sharing, v1alpha1.SharingShared, v1alpha1.SharingFirstCome)...)
	}
	if spec.Wildcards != "" {
		errs = append(errs, OneOf(path.Child("wildcards"), spec.Wildcards,
			v1alpha1.WildcardsExclusive, v1alpha1.WildcardsTLSOnly, v1alpha1.WildcardsOverlapping, v1alpha1.WildcardsForbidden)...)
	}
	if spec.Enforcement != "" {
		errs = append(errs, OneOf(path.Child("enforcement"), spec.Enforcement, v1alpha1.EnforcementDeny, v1alpha1.EnforcementWarn)...)
	}
	if host := spec.DefaultHost; host != "" && (len(host) > validation.DNS1123SubdomainMaxLength || !isName(expand(host, "x", "x"))) {
		errs = append(errs, field.Invalid(path.Child("defaultHost"), host,
			`must be a lower-case hostname of at most 253 characters, which may contain "{name}" and "{namespace}"`))
	}
	return errs
}

var holdSyntax = regexp.MustCompile(`^([0-9]{1,6}[hms])+$`)

func validateNarrowing(spec *v1alpha1.DomainPolicySpec, path *field.Path) field.ErrorList {
	errs := validateSet(spec.Paths, maxScopeItems, path.Child("paths"), validatePrefix)
	isPool := spec.Sharing == v1alpha1.SharingFirstCome || slices.ContainsFunc(spec.Hosts, func(host string) bool { return strings.HasPrefix(host, "*-") })
	if hold, _ := time.ParseDuration(spec.Hold); spec.Hold != "" && (hold < time.Minute || !holdSyntax.MatchString(spec.Hold)) {
		errs = append(errs, field.Invalid(path.Child("hold"), spec.Hold, "must be at least a minute, in hours, minutes and seconds, such as 10m, or 168h for 7 days"))
	} else if spec.Hold != "" && !isPool {
		errs = append(errs, field.Invalid(path.Child("hold"), spec.Hold, "needs FirstCome or a flat pattern"))
	}
	if len(spec.Paths) > 0 && isPool {
		errs = append(errs, field.Forbidden(path.Child("paths"), "cannot be combined with FirstCome or a flat pattern"))
	}
	if utf8.RuneCountInString(spec.Contact) > maxContactLength {
		errs = append(errs, field.TooLongCharacters(path.Child("contact"), spec.Contact, maxContactLength))
	}
	through, at := spec.Through, path.Child("through")
	if through == nil {
		return errs
	}
	if len(through.Classes)+len(through.Gateways)+len(through.Selectors)+len(through.EntryPoints)+len(through.Ports) == 0 {
		errs = append(errs, field.Required(at, "classes, gateways, selectors, entryPoints or ports must list an entrance"))
	}
	validateName := func(name string, at *field.Path) field.ErrorList {
		if name == "" || utf8.RuneCountInString(name) > validation.DNS1123SubdomainMaxLength {
			return field.ErrorList{field.Invalid(at, name, "must have 1 to 253 characters")}
		}
		return nil
	}
	return slices.Concat(errs,
		validateSet(through.Classes, maxScopeItems, at.Child("classes"), validateName),
		validateSet(through.Selectors, maxScopeItems, at.Child("selectors"), validateName),
		validateSet(through.EntryPoints, maxScopeItems, at.Child("entryPoints"), validateName),
		validateSet(through.Ports, maxScopeItems, at.Child("ports"), func(port int32, at *field.Path) field.ErrorList {
			if problems := validation.IsValidPortNum(int(port)); len(problems) > 0 {
				return field.ErrorList{field.Invalid(at, port, problems[0])}
			}
			return nil
		}),
		validateSet(through.ALBGroups, maxScopeItems, at.Child("albGroups"), validateName),
		validateSet(through.Gateways, maxScopeItems, at.Child("gateways"), func(gateway string, at *field.Path) field.ErrorList {
			if len(gateway) > maxGatewayLength || !gatewaySyntax.MatchString(gateway) {
				return field.ErrorList{field.Invalid(at, gateway, `must be a namespace, "/" and a name`)}
			}
			return nil
		}))
}

var gatewaySyntax = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]*[a-z0-9])?/[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`)

func validatePrefix(path v1alpha1.PathPrefix, at *field.Path) field.ErrorList {
	if len(path) > maxPrefixLength || !prefixSyntax.MatchString(string(path)) {
		return field.ErrorList{field.Invalid(at, path, `must be "/", or up to 256 characters such as "/api/v1": letters, digits and "._~-" after each "/", with none at the end`)}
	}
	return nil
}

// validateHost is for a pattern that may have no placeholder.
func validateHost(host string, at *field.Path) field.ErrorList {
	if _, err := parsePattern(host); err != nil || strings.Contains(host, namespacePlaceholder) {
		return field.ErrorList{field.Invalid(at, host, `must be a lower-case hostname, optionally after "*."`)}
	}
	return nil
}

func validateNamespace(name string, at *field.Path) field.ErrorList {
	if problems := validation.IsDNS1123Label(name); len(problems) > 0 {
		return field.ErrorList{field.Invalid(at, name, problems[0])}
	}
	return nil
}

func validateSet[T comparable](items []T, limit int, path *field.Path, check func(T, *field.Path) field.ErrorList) field.ErrorList {
	if len(items) > limit {
		return field.ErrorList{field.TooMany(path, len(items), limit)}
	}
	var errs field.ErrorList
	seen := sets.New[T]()
	for i, item := range items {
		if seen.Has(item) {
			errs = append(errs, field.Duplicate(path.Index(i), item))
		}
		seen.Insert(item)
		errs = append(errs, check(item, path.Index(i))...)
	}
	return errs
}

func validateSelector(selector *v1alpha1.NamespaceSelector, maxTerms, maxValues int, path *field.Path) field.ErrorList {
	if selector == nil {
		return nil
	}
	errs := metavalidation.ValidateLabelSelector(labelSelector(selector), metavalidation.LabelSelectorValidationOptions{}, path)
	atMost := func(limit, n int, at *field.Path) {
		if n > limit {
			errs = append(errs, field.TooMany(at, n, limit))
		}
	}
	atMost(maxTerms, len(selector.MatchLabels), path.Child("matchLabels"))
	atMost(maxTerms, len(selector.MatchExpressions), path.Child("matchExpressions"))
	for i, requirement := range selector.MatchExpressions {
		atMost(maxValues, len(requirement.Values), path.Child("matchExpressions").Index(i).Child("values"))
	}
	return errs
}

func labelSelector(in *v1alpha1.NamespaceSelector) *metav1.LabelSelector {
	out := &metav1.LabelSelector{MatchLabels: map[string]string{}}
	for key, value := range in.MatchLabels {
		out.MatchLabels[key] = string(value)
	}
	for _, requirement := range in.MatchExpressions {
		converted := metav1.LabelSelectorRequirement{Key: requirement.Key, Operator: requirement.Operator}
		for _, value := range requirement.Values {
			converted.Values = append(converted.Values, string(value))
		}
		out.MatchExpressions = append(out.MatchExpressions, converted)
	}
	return out
}

// OneOf refuses a value that is not among the valid ones.
func OneOf[T ~string](path *field.Path, value T, valid ...T) field.ErrorList {
	if slices.Contains(valid, value) {
		return nil
	}
	return field.ErrorList{field.NotSupported(path, value, valid)}
}
