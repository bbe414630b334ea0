package config

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// KindEnforcement says how far the objects of a kind take part in ownership.
type KindEnforcement string

// The values of KindEnforcement.
const (
	// KindDeny objects are refused their violations, take claims and hold names.
	KindDeny KindEnforcement = "Deny"
	// KindWarn objects get warnings, and keep their namespace's claims alive. They
	// take no claim, hold no name, and never wait.
	KindWarn KindEnforcement = "Warn"
	// KindIgnore objects are neither judged nor watched.
	KindIgnore KindEnforcement = "Ignore"
)

// Kind sets the enforcement of one kind, or describes a kind, or both.
type Kind struct {
	// Resource is a plural and a group, as in "httproutes.gateway.networking.k8s.io".
	Resource string `json:"resource"`
	// Enforcement may be left out for a described kind, which then follows OtherKinds.
	Enforcement KindEnforcement `json:"enforcement,omitempty"`
	// Kind, as in an object, is set to describe a kind. The description replaces a built-in
	// one of the same resource, so that it still holds in a release that has gained one.
	Kind string `json:"kind,omitempty"`
	// Hosts are the fields of a described kind that name hosts. Its annotations count too.
	Hosts []kinds.Field `json:"hosts,omitempty"`

	// described is filled in by Load and LoadPublished.
	described *kinds.Kind
}

// EnforcementOf returns the enforcement of a kind, which the Enforcement field can
// still soften.
func (c *Configuration) EnforcementOf(kind *kinds.Kind) KindEnforcement {
	if kind.AlwaysEnforced() {
		return KindDeny
	}
	for _, exception := range c.Kinds {
		if exception.Resource == kind.String() && exception.Enforcement != "" {
			return exception.Enforcement
		}
	}
	return c.OtherKinds
}

// AllKinds returns the built-in kinds, Ingress first, and then the described ones.
func (c *Configuration) AllKinds() []*kinds.Kind {
	all := kinds.All()
	for _, entry := range c.Kinds {
		if entry.described != nil {
			all = append(slices.DeleteFunc(all, func(kind *kinds.Kind) bool { return kind.String() == entry.Resource }), entry.described)
		}
	}
	return all
}

// JudgedKinds returns the kinds that are not ignored.
func (c *Configuration) JudgedKinds() []*kinds.Kind {
	return slices.DeleteFunc(c.AllKinds(), func(kind *kinds.Kind) bool { return c.EnforcementOf(kind) == KindIgnore })
}

// describeKinds compiles the descriptions.
func (c *Configuration) describeKinds() field.ErrorList {
	var all field.ErrorList
	for i := range c.Kinds {
		if entry := &c.Kinds[i]; entry.Kind != "" {
			var errs field.ErrorList
			entry.described, errs = kinds.Describe(entry.Resource, entry.Kind, entry.Hosts, field.NewPath("kinds").Index(i))
			all = append(all, errs...)
		}
	}
	return all
}

func (c *Configuration) validateKinds() field.ErrorList {
	errs := policy.OneOf(field.NewPath("otherKinds"), c.OtherKinds, KindDeny, KindWarn, KindIgnore)
	seen := sets.New[string]()
	for i, entry := range c.Kinds {
		at, resource := field.NewPath("kinds").Index(i), entry.Resource
		switch {
		case resource == kinds.Ingress().String() || resource == kinds.Grant().String():
			errs = append(errs, field.Invalid(at.Child("resource"), resource, "Ingresses and DomainGrants follow the enforcement field, and have no setting of their own"))
		case schema.ParseGroupResource(resource).Group == v1alpha1.GroupName || resource == "namespaces":
			errs = append(errs, field.Invalid(at.Child("resource"), resource, "the plugin's decisions rest on this resource, so it cannot be judged"))
		case seen.Has(resource):
			errs = append(errs, field.Duplicate(at.Child("resource"), resource))
		case entry.Kind != "":
		case len(entry.Hosts) > 0:
			errs = append(errs, field.Required(at.Child("kind"), "an entry with hosts describes a kind, and needs its name"))
		case !slices.ContainsFunc(kinds.All(), func(kind *kinds.Kind) bool { return kind.String() == resource }):
			errs = append(errs, field.Invalid(at.Child("resource"), resource, `is not among those that "ingressdomain kinds" lists; to describe a kind of your own, set kind too`))
		}
		seen.Insert(resource)
		if entry.Kind == "" || entry.Enforcement != "" {
			errs = append(errs, policy.OneOf(at.Child("enforcement"), entry.Enforcement, KindDeny, KindWarn, KindIgnore)...)
		}
	}
	return errs
}

// ModeOf returns what a violation does to the write of a kind: Deny only if both the kind and the
// plugin are enforced.
func (c *Configuration) ModeOf(kind *kinds.Kind) v1alpha1.Enforcement {
	if c.EnforcementOf(kind) != KindDeny {
		return v1alpha1.EnforcementWarn
	}
	return c.Enforcement
}

// EnforcedKinds returns those whose violations are refused.
func (c *Configuration) EnforcedKinds() []*kinds.Kind {
	return slices.DeleteFunc(c.AllKinds(), func(kind *kinds.Kind) bool { return c.ModeOf(kind) != v1alpha1.EnforcementDeny })
}
