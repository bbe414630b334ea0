package kinds

import (
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// converter is the part of admission.ObjectInterfaces that turns one type into another.
type converter interface {
	GetObjectConvertor() runtime.ObjectConvertor
}

// Convert turns the internal type that an API server passes for a built-in kind into
// the one that a Reader takes. It returns nil, or an object that has the right type, as it
// is. The result shares memory with object. version is that of the request.
func (k *Kind) Convert(object runtime.Object, version schema.GroupVersion, o converter) (runtime.Object, error) {
	var example runtime.Object = (*unstructured.Unstructured)(nil)
	if k.Typed() {
		example = k.example
	}
	if object == nil || reflect.TypeOf(object) == reflect.TypeOf(example) {
		return object, nil
	}
	converted := reflect.New(reflect.TypeOf(example).Elem()).Interface().(runtime.Object)
	if err := o.GetObjectConvertor().Convert(object, converted, version); err != nil {
		return nil, fmt.Errorf("reading %T as kind %s: %w", object, k.name, err)
	}
	return converted, nil
}

// ReadRequest is Read for objects as an API server passes them to admission.
func (r Reader) ReadRequest(kind *Kind, object, stored runtime.Object, version schema.GroupVersion, o converter) (Footprint, error) {
	after, err := kind.Convert(object, version, o)
	if err != nil {
		return Footprint{}, err
	}
	before, err := kind.Convert(stored, version, o)
	if err != nil {
		return Footprint{}, err
	}
	return r.Read(kind, after, before), nil
}
