package source

import (
	"context"
	"encoding/json"
	"io"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	kjson "sigs.k8s.io/json"

	"github.com/ingressdomain/admission/internal/live/feed"
)

// Lean is a client of one custom resource, on a server that is not a fake. It decodes the spec and some metadata once, where the dynamic client decodes
// all of an object three times.
type Lean struct {
	feed.Address
	// Status adds the status, and the metadata that says which object and spec it is for.
	Status bool
}

// leanObject has the fields that are decoded. The annotations and the spec are kept as in an unstructured object.
type leanObject struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Namespace         string         `json:"namespace"`
		Name              string         `json:"name"`
		ResourceVersion   string         `json:"resourceVersion"`
		CreationTimestamp string         `json:"creationTimestamp"`
		Annotations       map[string]any `json:"annotations"`
		UID               string         `json:"uid"`
		Generation        int64          `json:"generation"`
		DeletionTimestamp string         `json:"deletionTimestamp"`
	} `json:"metadata"`
	Spec   any             `json:"spec"`
	Status json.RawMessage `json:"status"`
}

func (l Lean) unstructured(o *leanObject) unstructured.Unstructured {
	m := &o.Metadata
	metadata := map[string]any{"namespace": m.Namespace, "name": m.Name, "resourceVersion": m.ResourceVersion, "creationTimestamp": m.CreationTimestamp}
	if m.Annotations != nil {
		metadata["annotations"] = m.Annotations
	}
	fields := map[string]any{"apiVersion": o.APIVersion, "kind": o.Kind, "metadata": metadata}
	if o.Spec != nil {
		fields["spec"] = o.Spec
	}
	if l.Status {
		var status any
		_ = kjson.UnmarshalCaseSensitivePreserveInts(o.Status, &status) // It is valid JSON, or absent.
		fields["status"], metadata["uid"], metadata["generation"], metadata["deletionTimestamp"] = status, m.UID, m.Generation, m.DeletionTimestamp
	}
	return unstructured.Unstructured{Object: fields}
}

// List stops reading a page that is too large, as feed.Bounded does.
func (l Lean) List(ctx context.Context, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	return feed.Bounded(l, l.Address, runtime.ContentTypeJSON, l.decodePage).List(ctx, options)
}

func (l Lean) decodePage(body []byte) (*unstructured.UnstructuredList, error) {
	var page struct {
		Metadata metav1.ListMeta `json:"metadata"`
		Items    []leanObject    `json:"items"`
	}
	if err := kjson.UnmarshalCaseSensitivePreserveInts(body, &page); err != nil {
		return nil, err
	}
	list := &unstructured.UnstructuredList{Items: make([]unstructured.Unstructured, len(page.Items))}
	list.SetResourceVersion(page.Metadata.ResourceVersion)
	list.SetContinue(page.Metadata.Continue)
	list.SetRemainingItemCount(page.Metadata.RemainingItemCount)
	for i := range page.Items {
		list.Items[i] = l.unstructured(&page.Items[i])
	}
	return list, nil
}

// Watch starts a watch.
func (l Lean) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	options.Watch = true
	body, err := l.Request(options, runtime.ContentTypeJSON).Stream(ctx)
	if err != nil {
		return nil, err
	}
	return watch.NewStreamWatcher(&eventDecoder{l, body, kjson.NewDecoderCaseSensitivePreserveInts(body)},
		apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "ClientWatchDecoding")), nil
}

// eventDecoder is the watch.Decoder of a response.
type eventDecoder struct {
	lean    Lean
	body    io.Closer
	decoder kjson.Decoder
}

func (e *eventDecoder) Decode() (watch.EventType, runtime.Object, error) {
	var event struct {
		Type   watch.EventType `json:"type"`
		Object json.RawMessage `json:"object"`
	}
	if err := e.decoder.Decode(&event); err != nil {
		return "", nil, err
	}
	if event.Type == watch.Error {
		status := &metav1.Status{}
		return event.Type, status, kjson.UnmarshalCaseSensitivePreserveInts(event.Object, status)
	}
	var decoded leanObject
	err := kjson.UnmarshalCaseSensitivePreserveInts(event.Object, &decoded)
	return event.Type, new(e.lean.unstructured(&decoded)), err
}

func (e *eventDecoder) Close() { _ = e.body.Close() }
