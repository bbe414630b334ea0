package policy

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/ingressdomain/admission/api/v1alpha1"
)

const maxPermitText = 512

var (
	permitPathSyntax = regexp.MustCompile(`^/$|^(/\.?([A-Za-z0-9_~-]|\{namespace\})([A-Za-z0-9._~-]|\{namespace\})*)+/?$`)
	digestSyntax     = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

func validatePermits(permits []v1alpha1.Permit, path *field.Path) (errs field.ErrorList) {
	if len(permits) > maxListItems {
		return field.ErrorList{field.TooMany(path, len(permits), maxListItems)}
	}
	for i := range permits {
		errs = append(errs, validatePermit(&permits[i], path.Index(i))...)
	}
	return errs
}

func validatePermit(p *v1alpha1.Permit, at *field.Path) field.ErrorList {
	errs := slices.Concat(
		OneOf(at.Child("use"), p.Use, v1alpha1.UseRoute, v1alpha1.UseListener, v1alpha1.UseCertificate, v1alpha1.UseDNS, v1alpha1.UseMention,
			v1alpha1.UseDefaultBackend, v1alpha1.UseCatchAll, v1alpha1.UseRawConfig),
		OneOf(at.Child("match"), cmp.Or(p.Match, v1alpha1.MatchPrefix), v1alpha1.MatchPrefix, v1alpha1.MatchExact, v1alpha1.MatchText, v1alpha1.MatchExpression),
		validateIfSet(p.Host, at.Child("host"), validateHost),
		validateIfSet(p.Path, at.Child("path"), validatePermitPath),
		validateIfSet(p.EntryPoint, at.Child("entryPoint"), validatePermitText),
		validateIfSet(p.Key, at.Child("key"), validatePermitText),
		validateIfSet(p.Kind, at.Child("kind"), validatePermitText),
		validateIfSet(p.Rank, at.Child("rank"), validatePermitText),
		validateList(p.Except, maxScopeItems, at.Child("except"), func(path string, at *field.Path) field.ErrorList {
			return validatePermitPath(strings.TrimSuffix(path, exactMark), at)
		}),
		validateList(p.Entrances, maxScopeItems, at.Child("entrances"), validatePermitText),
		validateList(p.OpenTo, maxListItems, at.Child("openTo"), validateNamespace),
	)
	hostless, named := p.Use == v1alpha1.UseCatchAll || p.Use == v1alpha1.UseRawConfig, p.Host+p.Below != ""
	for _, rule := range [...]struct {
		broken        bool
		name, problem string
	}{
		{p.Below != "" && !isName(p.Below), "below", `must be a lower-case hostname, with no "*."`},
		{hostless && named, "host", "CatchAll and RawConfig take no host"},
		{p.Host != "" && p.Below != "" || !hostless && !named && p.Use != v1alpha1.UseDefaultBackend, "host", "this use takes either host or below"},
		{p.Use == v1alpha1.UseRawConfig && p.Key == "", "key", "RawConfig needs a key"},
		{p.SHA256 != "" && (p.Use != v1alpha1.UseRawConfig || !digestSyntax.MatchString(p.SHA256)), "sha256", "only RawConfig takes it, as 64 lower-case hexadecimal digits"},
		{p.Path != "" && p.Use != v1alpha1.UseRoute && p.Use != v1alpha1.UseCatchAll, "path", "only Route and CatchAll take a path"},
		{p.Path == "" && (p.Match != "" || p.Except != nil), "path", "match and except need a path"},
		{p.Entrances != nil && len(p.Entrances) == 0, "entrances", `list an entrance, or "none"`},
		{p.Except != nil && len(p.Except) == 0, "except", "list a path, or leave the field out"},
		{p.Port < 0 || p.Port > math.MaxUint16, "port", "must be from 1 to 65535"},
	} {
		if rule.broken {
			errs = append(errs, field.Invalid(at.Child(rule.name), field.OmitValueType{}, rule.problem))
		}
	}
	return errs
}

func validateIfSet(value string, at *field.Path, check func(string, *field.Path) field.ErrorList) field.ErrorList {
	if value == "" {
		return nil
	}
	return check(value, at)
}

func validateList(items []string, limit int, path *field.Path, check func(string, *field.Path) field.ErrorList) (errs field.ErrorList) {
	if len(items) > limit {
		return field.ErrorList{field.TooMany(path, len(items), limit)}
	}
	for i, item := range items {
		errs = append(errs, check(item, path.Index(i))...)
	}
	return errs
}

func validatePermitPath(path string, at *field.Path) field.ErrorList {
	if len(path) > maxPrefixLength || !permitPathSyntax.MatchString(path) {
		return field.ErrorList{field.Invalid(at, path, `must be "/", or up to 256 characters such as "/api/{namespace}": letters, digits and "._~-" after each "/"`)}
	}
	return nil
}

func validatePermitText(text string, at *field.Path) field.ErrorList {
	if text == "" || utf8.RuneCountInString(text) > maxPermitText {
		return field.ErrorList{field.Invalid(at, field.OmitValueType{}, "must have 1 to 512 characters")}
	}
	return nil
}
