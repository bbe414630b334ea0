package webhook

import (
	"errors"
	"fmt"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/utils/ptr"
)

// attributesOf rebuilds what the API server would have passed to a plugin.
func attributesOf(req *admissionv1.AdmissionRequest, scheme *runtime.Scheme) (admission.Attributes, error) {
	var options runtime.Object
	var needsObject, needsOld bool
	switch req.Operation {
	case admissionv1.Create:
		options, needsObject = &metav1.CreateOptions{}, true
	case admissionv1.Update:
		options, needsObject, needsOld = &metav1.UpdateOptions{}, true, true
	case admissionv1.Delete:
		options = &metav1.DeleteOptions{}
	case admissionv1.Connect:
	default:
		return nil, fmt.Errorf("request.operation is %.64q, not CREATE, UPDATE, DELETE or CONNECT", req.Operation)
	}
	if options != nil && req.Options.Raw != nil {
		if err := utiljson.Unmarshal(req.Options.Raw, options); err != nil {
			return nil, fmt.Errorf("request.options: %w", err)
		}
	}

	kind := schema.GroupVersionKind(req.Kind)
	object, err := decode(req.Object.Raw, kind, scheme, needsObject)
	if err != nil {
		return nil, fmt.Errorf("request.object: %w", err)
	}
	old, err := decode(req.OldObject.Raw, kind, scheme, needsOld)
	if err != nil {
		return nil, fmt.Errorf("request.oldObject: %w", err)
	}

	requester := &user.DefaultInfo{Name: req.UserInfo.Username, UID: req.UserInfo.UID, Groups: req.UserInfo.Groups, Extra: map[string][]string{}}
	for key, values := range req.UserInfo.Extra {
		requester.Extra[key] = values
	}
	return admission.NewAttributesRecord(object, old, kind, req.Namespace, req.Name, schema.GroupVersionResource(req.Resource),
		req.SubResource, admission.Operation(req.Operation), options, ptr.Deref(req.DryRun, false), requester), nil
}

func decode(raw []byte, kind schema.GroupVersionKind, scheme *runtime.Scheme, required bool) (runtime.Object, error) {
	if raw == nil {
		if required {
			return nil, errors.New("it is missing")
		}
		return nil, nil
	}
	object, err := scheme.New(kind)
	if err != nil {
		object = &unstructured.Unstructured{}
	}
	if err := utiljson.Unmarshal(raw, object); err != nil {
		return nil, err
	}
	if got := object.GetObjectKind().GroupVersionKind(); !got.Empty() && got != kind {
		return nil, fmt.Errorf("its kind is %.200q, but request.kind is %.200q", got, kind)
	}
	return object, nil
}
