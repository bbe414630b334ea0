package manifest

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"
	kjson "sigs.k8s.io/json"

	"github.com/ingressdomain/admission/api/v1alpha1"
)

var (
	newline  = []byte("\n")
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

	ingressKind   = networkingv1.SchemeGroupVersion.WithKind("Ingress")
	policyKind    = v1alpha1.SchemeGroupVersion.WithKind("DomainPolicy")
	claimKind     = v1alpha1.SchemeGroupVersion.WithKind("HostClaim")
	namespaceKind = corev1.SchemeGroupVersion.WithKind("Namespace")
)

// parse uses kubectl's decoders, so that it reads a file as kubectl would.
func (s *Set) parse(file string, text []byte) {
	documents := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(lineEnds.Replace(string(text)))))
	for line := 1; ; {
		text, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return
		}
		doc := &document{file: file, line: line, text: text}
		if err != nil {
			s.fail(Position{doc: doc}, err)
			return
		}
		s.parseDocument(doc)
		line += bytes.Count(text, newline) + 1 // The reader drops the separator.
	}
}

// parseDocument reads one YAML document, or a series of JSON values.
func (s *Set) parseDocument(doc *document) {
	if bytes.Count(slices.Concat(newline, doc.text), []byte("\nkind:")) > 1 {
		s.fail(Position{doc: doc}, errors.New(`the document has two kinds, and the second would hide the first; is a "---" missing?`))
		return
	}
	values := utilyaml.NewYAMLOrJSONDecoder(bytes.NewReader(doc.text), 4096)
	for rest, line := doc.text, doc.line; ; {
		var raw json.RawMessage
		if err := values.Decode(&raw); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			s.failSyntax(doc, err)
			return
		}
		at := Position{doc: doc}
		if before, after, isJSON := bytes.Cut(rest, raw); isJSON && len(raw) > 0 {
			line += bytes.Count(before, newline)
			at.doc = &document{file: doc.file, line: line, text: raw}
			rest, line = after, line+bytes.Count(raw, newline)
		}
		s.parseValue(raw, at, metav1.TypeMeta{})
	}
}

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
	if item, isList := strings.CutSuffix(kind.Kind, "List"); isList {
		if header.Items != nil {
			s.parseItems(header.Items, at.child("items"), metav1.TypeMeta{APIVersion: header.APIVersion, Kind: item})
		}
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
		}
	}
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
		if first, ok := unknown[0].(kjson.FieldError); ok {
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
