package manifest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/kubernetes/scheme"
	kjson "sigs.k8s.io/json"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/kinds"
)

var (
	ingressKind   = networkingv1.SchemeGroupVersion.WithKind("Ingress")
	policyKind    = v1alpha1.SchemeGroupVersion.WithKind("DomainPolicy")
	exemptionKind = v1alpha1.SchemeGroupVersion.WithKind("DomainExemption")
	namespaceKind = corev1.SchemeGroupVersion.WithKind("Namespace")
)

// uncounted are the plugin's own kinds that count for nothing in a file, each with what to do instead.
var uncounted = map[schema.GroupKind]string{
	{Group: v1alpha1.GroupName, Kind: "DomainReport"}:                           "--cluster asks the server, also with a tenant's rights",
	{Group: v1alpha1.GroupName, Kind: "HostClaim"}:                              "--cluster reads the claims",
	{Group: v1alpha1.GroupName, Kind: "DomainAdoption"}:                         "the adopted policies are what counts",
	{Group: "config." + v1alpha1.GroupName, Kind: "IngressDomainConfiguration"}: "--config takes it",
}

// isCoreKind reports whether a kind is read whatever the configuration says. The items of a
// plain List have the empty kind.
func isCoreKind(kind string) bool {
	return slices.Contains([]string{"", ingressKind.Kind, policyKind.Kind, exemptionKind.Kind, namespaceKind.Kind}, kind)
}

// reads reports whether a kind, of whatever group, has the name of one that we read.
func (s *Set) reads(kind string) bool {
	for ours := range uncounted {
		if ours.Kind == kind {
			return true
		}
	}
	return isCoreKind(kind) || slices.ContainsFunc(s.kinds, func(ours *kinds.Kind) bool { return ours.Name() == kind })
}

// needsItems reports whether a list of this kind is an error if it has no items.
func (s *Set) needsItems(item schema.GroupKind) bool {
	other := s.otherKind(item)
	return isCoreKind(item.Kind) || other != nil && !other.Typed()
}

// parseObject skips what is no Kubernetes object, such as a chart's values.
func (s *Set) parseObject(raw json.RawMessage, header metav1.TypeMeta, at Position) {
	kind := header.GroupVersionKind()
	item, isList := strings.CutSuffix(kind.Kind, "List")
	if isList && s.needsItems(schema.GroupKind{Group: kind.Group, Kind: item}) {
		s.fail(at, fmt.Errorf("the %s has no items", kind.Kind))
		return
	}
	switch other := s.otherKind(kind.GroupKind()); {
	case kind == ingressKind:
		for _, ing := range decode(s, raw, at, validateIngress) {
			s.addObject(kinds.Ingress(), ing.Object, at)
		}
	case kind == policyKind:
		s.Policies = append(s.Policies, decode(s, raw, at, validatePolicy)...)
	case kind == exemptionKind:
		s.Exemptions = append(s.Exemptions, decode(s, raw, at, validateExemption)...)
	case kind == namespaceKind:
		s.Namespaces = append(s.Namespaces, decode(s, raw, at, validateNamespace)...)
	case other != nil:
		s.parseOther(other, kind, raw, at)
	case uncounted[kind.GroupKind()] != "":
		s.notef(at, "skipped the %s, which counts for nothing here; %s", kind.Kind, uncounted[kind.GroupKind()])
	default:
		if err := checkSkippable(header, kind); err != nil {
			s.fail(at, err)
		} else if kind.Kind == ingressKind.Kind || kind.Kind == policyKind.Kind {
			s.notef(at, "skipped the %s, as apiVersion %.100q is another project's", kind.Kind, header.APIVersion)
		} else if meant := s.resembledKind(kind.GroupKind()); meant != nil {
			s.notef(at, "skipped the %.100q of apiVersion %.100q; the kind %s is in the group %s", kind.Kind, header.APIVersion, meant.Name(), meant.Resource().Group)
		}
	}
}

// checkSkippable refuses to pass over what was probably meant as one of our kinds.
func checkSkippable(meta metav1.TypeMeta, kind schema.GroupVersionKind) error {
	for _, ours := range []schema.GroupVersionKind{ingressKind, policyKind, exemptionKind} {
		otherProject := strings.Contains(kind.Group, ".") && kind.Group != ours.Group && !strings.HasSuffix(kind.Group, "k8s.io")
		switch {
		case kind.Kind == "Ingress" && kind.Version == "v1beta1" && (kind.Group == "extensions" || kind.Group == ingressKind.Group):
			return fmt.Errorf("the Ingress has apiVersion %s, which Kubernetes 1.22 removed; convert it to %s", meta.APIVersion, ingressKind.GroupVersion())
		case kind.Kind == ours.Kind && !otherProject:
			return fmt.Errorf("the %s has apiVersion %.100q; it must be %s", ours.Kind, meta.APIVersion, ours.GroupVersion())
		case kind.GroupVersion() == ours.GroupVersion() && !scheme.Scheme.Recognizes(kind):
			return fmt.Errorf("%s has no kind %.100q", meta.APIVersion, kind.Kind)
		}
	}
	return nil
}

// decode returns the object, or nothing if it has an error.
func decode[T any](s *Set, raw json.RawMessage, at Position, validate func(*T) field.ErrorList) []Located[*T] {
	object := new(T)
	unknown, err := kjson.UnmarshalStrict(raw, object, kjson.DisallowUnknownFields)
	if err != nil {
		s.fail(at, err)
		return nil
	}
	if len(unknown) > 0 {
		s.fail(at.ofField(unknown[0]), utilerrors.NewAggregate(unknown))
		return nil
	}
	errs := append(validate(object), emptiedSelector(raw)...)
	for _, err := range errs {
		s.fail(at.child(err.Field), err)
	}
	if len(errs) > 0 {
		return nil
	}
	return []Located[*T]{{object, at}}
}

// ApplyOver gives an object what an apply would leave of the stored one, where that
// bears on a verdict: the class, which the server may have filled in.
func (o Object) ApplyOver(stored kinds.APIObject) {
	if ing, ok := o.Whole.(*networkingv1.Ingress); ok {
		ing.Spec.IngressClassName = cmp.Or(ing.Spec.IngressClassName, stored.(*networkingv1.Ingress).Spec.IngressClassName)
	}
}
