package policy

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/hosts"
)

// The bounds of an exemption.
const (
	maxExemptionItems = 100
	maxReasonLength   = 500
)

// Exemption is a valid DomainExemption. It is immutable.
type Exemption struct {
	Name    string
	UID     types.UID
	Expires time.Time
	audience
	hosts []string // Sorted. With none, it covers every use.
}

// CompileExemption applies the rules of the CRD schema, and returns nil with any error.
func CompileExemption(in *v1alpha1.DomainExemption) (*Exemption, field.ErrorList) {
	spec, path := &in.Spec, field.NewPath("spec")
	errs := slices.Concat(
		validateSet(spec.Namespaces, maxExemptionItems, path.Child("namespaces"), validateNamespace),
		validateSelector(spec.NamespaceSelector, maxSelectorTerms, maxListItems, path.Child("namespaceSelector")),
		validateSet(spec.Hosts, maxExemptionItems, path.Child("hosts"), validateHost),
	)
	if len(spec.Namespaces) == 0 && spec.NamespaceSelector == nil {
		errs = append(errs, field.Required(path.Child("namespaces"), "namespaces or namespaceSelector must say who is exempt"))
	}
	if spec.Hosts != nil && len(spec.Hosts) == 0 {
		errs = append(errs, field.Required(path.Child("hosts"), "list a host, or leave the field out to exempt every use"))
	}
	if spec.Reason == "" {
		errs = append(errs, field.Required(path.Child("reason"), "say why, for the record"))
	} else if utf8.RuneCountInString(spec.Reason) > maxReasonLength {
		errs = append(errs, field.TooLongCharacters(path.Child("reason"), spec.Reason, maxReasonLength))
	}
	if spec.Expires.IsZero() {
		errs = append(errs, field.Required(path.Child("expires"), "say when the exemption ends"))
	}
	if len(errs) > 0 {
		return nil, errs
	}
	return &Exemption{in.Name, in.UID, spec.Expires.UTC(), compileAudience(spec.Namespaces, spec.NamespaceSelector), slices.Sorted(slices.Values(spec.Hosts))}, nil
}

// InForce reports whether the exemption has yet to expire.
func (e *Exemption) InForce(now time.Time) bool { return now.Before(e.Expires) }

// Covers reports whether a use is exempt in the exemption's namespaces.
func (e *Exemption) Covers(use hosts.Use) bool {
	if len(e.hosts) == 0 || !use.IsHost() && !use.Place().OnHost {
		return len(e.hosts) == 0
	}
	for host := range hosts.Covering(use.Value[:strings.IndexAny(use.Value+" ", "/ ")]) {
		if _, listed := slices.BinarySearch(e.hosts, host); listed {
			return true
		}
	}
	return false
}

func (e *Exemption) String() string {
	return "DomainExemption " + strconv.Quote(e.Name) + " until " + e.Expires.Format(time.RFC3339)
}
