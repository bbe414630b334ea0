package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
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
)

var (
	ingressKind   = networkingv1.SchemeGroupVersion.WithKind("Ingress")
	policyKind    = v1alpha1.SchemeGroupVersion.WithKind("DomainPolicy")
	claimKind     = v1alpha1.SchemeGroupVersion.WithKind("HostClaim")
	namespaceKind = corev1.SchemeGroupVersion.WithKind("Namespace")
)

// parseValue skips what is no Kubernetes object, such as a chart's values. The items
// of a typed list may leave out their kind, and then it is implied.
func (s *Set) parseValue(raw json.RawMessage, at Position, implied metav1.TypeMeta) {
	var header struct {
		metav1.TypeMeta
		Items json.RawMessage `json:"items"`
	}
	if bytes.HasPrefix(raw, []byte("[")) {
		s.parseItems(raw, at, implied)
		return
	}
	if !bytes.HasPrefix(raw, []byte("{")) {
		return
	}
	if err := kjson.UnmarshalCaseSensitivePreserveInts(raw, &header); err != nil {
		s.fail(at, err)
		return
	}

	header.TypeMeta = cmp.Or(header.TypeMeta, implied)
	kind := header.GroupVersionKind()
	// To kubectl, an object of any kind is a list if it has items.
	item, isList := strings.CutSuffix(kind.Kind, "List")
	if header.Items != nil && (isList || kind.Kind != "" && header.Items[0] == '[') {
		s.parseItems(header.Items, at.child("items"), metav1.TypeMeta{APIVersion: header.APIVersion, Kind: item})
		return
	}
	if isList && isOurs(kind.Kind) {
		s.fail(at, fmt.Errorf("the %s has no items", kind.Kind))
		return
	}
	switch kind {
	case ingressKind:
		keep(s, &s.Ingresses, raw, at, validateIngress)
	case policyKind:
		keep(s, &s.Policies, raw, at, validatePolicy)
	case namespaceKind:
		keep(s, &s.Namespaces, raw, at, validateNamespace)
	default:
		if err := checkSkippable(header.TypeMeta, kind); err != nil {
			s.fail(at, err)
		} else if kind.Kind == ingressKind.Kind || kind.Kind == policyKind.Kind {
			s.Notes = append(s.Notes, fmt.Sprintf("%s:%d: skipped the %s, as apiVersion %.100q is another project's", at.File(), at.Line(""), kind.Kind, header.APIVersion))
		}
	}
}

// isOurs reports whether kind is one that we read, or a list that may hold one.
func isOurs(kind string) bool {
	return kind == "List" || slices.Contains([]string{ingressKind.Kind, policyKind.Kind, namespaceKind.Kind}, strings.TrimSuffix(kind, "List"))
}

func (s *Set) parseItems(raw json.RawMessage, at Position, implied metav1.TypeMeta) {
	var items []json.RawMessage
	if err := json.Unmarshal(raw, &items); err != nil {
		s.fail(at, errors.New("items must be a list"))
	}
	for i, item := range items {
		s.parseValue(item, at.child(fmt.Sprintf("[%d]", i)), implied)
	}
}

// checkSkippable refuses to pass over what was probably meant as one of our kinds.
func checkSkippable(meta metav1.TypeMeta, kind schema.GroupVersionKind) error {
	for _, ours := range []schema.GroupVersionKind{ingressKind, policyKind} {
		otherProject := strings.Contains(kind.Group, ".") && kind.Group != ours.Group && !strings.HasSuffix(kind.Group, "k8s.io")
		switch {
		case kind.Kind == "Ingress" && kind.Version == "v1beta1" && (kind.Group == "extensions" || kind.Group == ingressKind.Group):
			return fmt.Errorf("the Ingress has apiVersion %s, which Kubernetes 1.22 removed; convert it to %s", meta.APIVersion, ingressKind.GroupVersion())
		case kind.Kind == ours.Kind && !otherProject:
			return fmt.Errorf("the %s has apiVersion %.100q; it must be %s", ours.Kind, meta.APIVersion, ours.GroupVersion())
		case kind.GroupVersion() == ours.GroupVersion() && kind != claimKind && !scheme.Scheme.Recognizes(kind):
			return fmt.Errorf("%s has no kind %.100q", meta.APIVersion, kind.Kind)
		}
	}
	return nil
}

func keep[T any](s *Set, into *[]Located[*T], raw json.RawMessage, at Position, validate func(*T) field.ErrorList) {
	object := new(T)
	unknown, err := kjson.UnmarshalStrict(raw, object, kjson.DisallowUnknownFields)
	if err != nil {
		s.fail(at, err)
		return
	}
	if len(unknown) > 0 {
		if first, ok := errors.AsType[kjson.FieldError](unknown[0]); ok {
			at = at.child(first.FieldPath())
		}
		s.fail(at, utilerrors.NewAggregate(unknown))
		return
	}
	errs := validate(object)
	for _, err := range errs {
		s.fail(at.child(err.Field), err)
	}
	if len(errs) == 0 {
		*into = append(*into, Located[*T]{object, at})
	}
}
