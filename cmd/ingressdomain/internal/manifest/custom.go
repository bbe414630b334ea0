package manifest

import (
	"encoding/json"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	kjson "sigs.k8s.io/json"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/kinds"
)

// fullTypes has the Go types of Gateway API, against which a misspelt field shows.
var fullTypes = func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(gatewayv1.Install(scheme))
	return scheme
}()

// otherKind returns the kind, other than Ingress, that has this name.
func (s *Set) otherKind(found schema.GroupKind) *kinds.Kind {
	for _, kind := range s.kinds {
		if kind != kinds.Ingress() && found == (schema.GroupKind{Group: kind.Resource().Group, Kind: kind.Name()}) {
			return kind
		}
	}
	return nil
}

// resembledKind returns the custom kind that was probably meant by one that does not
// exist. Other projects have a Gateway of their own, in groups outside k8s.io.
func (s *Set) resembledKind(found schema.GroupKind) *kinds.Kind {
	otherProject := strings.Contains(found.Group, ".") && !strings.HasSuffix(found.Group, "k8s.io")
	for _, kind := range s.kinds {
		if kind.HasCRD() && !otherProject && strings.EqualFold(found.Kind, kind.Name()) {
			return kind
		}
	}
	return nil
}

// parseOther leaves the spec to the evaluator, which reports what it cannot read as a
// violation. An unknown field is only noted, since the cluster's CRD may be newer.
func (s *Set) parseOther(kind *kinds.Kind, version schema.GroupVersionKind, raw json.RawMessage, at Position) {
	object := &unstructured.Unstructured{}
	if err := kjson.UnmarshalCaseSensitivePreserveInts(raw, &object.Object); err != nil {
		s.fail(at, err)
		return
	}
	object.SetGroupVersionKind(version) // An item of a list may leave it out.
	var found kinds.APIObject = object
	var invalid []error

	var header metav1.PartialObjectMetadata
	if err := kjson.UnmarshalCaseSensitivePreserveInts(raw, &header); err != nil {
		invalid = append(invalid, at.child("metadata").fault(err))
	} else {
		for _, err := range validateMeta(header.ObjectMeta, apivalidation.NameIsDNSSubdomain) {
			invalid = append(invalid, at.child(err.Field).fault(err))
		}
	}
	// With "paths" misspelt, a grant would lend the whole host.
	if own := map[*kinds.Kind]runtime.Object{kinds.Grant(): &v1alpha1.DomainGrant{}, kinds.Eviction(): &v1alpha1.DomainEviction{}, kinds.Proof(): &v1alpha1.DomainProof{}}[kind]; own != nil {
		unknown, _ := kjson.UnmarshalStrict(raw, own, kjson.DisallowUnknownFields)
		for _, err := range unknown {
			invalid = append(invalid, at.ofField(err).fault(err))
		}
		for _, err := range emptiedSelector(raw) {
			invalid = append(invalid, at.child(err.Field).fault(err))
		}
	}
	if kind.Typed() { // Besides Ingress, only Service is.
		service := &corev1.Service{}
		if err := kjson.UnmarshalCaseSensitivePreserveInts(raw, service); err != nil && len(invalid) == 0 {
			invalid = append(invalid, at.fault(err))
		}
		service.ObjectMeta, found = header.ObjectMeta, service
	}
	s.addObject(kind, found, at, invalid...)

	if full, err := fullTypes.New(version.GroupKind().WithVersion(gatewayv1.GroupVersion.Version)); err == nil {
		unknown, _ := kjson.UnmarshalStrict(raw, full, kjson.DisallowUnknownFields) // The evaluator reports a field of the wrong type.
		for _, err := range unknown {
			s.notef(at.ofField(err), "the %s has an %.200v, which counts for nothing here", kind.Name(), err)
		}
	}
}
