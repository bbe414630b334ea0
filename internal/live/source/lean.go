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

// leanClient reads one custom resource, and decodes only the fields that can name a host.
func leanClient(at feed.Address) feed.Client[*unstructured.UnstructuredList] {
	return feed.Bounded(leanWatcher{at: at}, at, runtime.ContentTypeJSON, decodeLeanPage)
}

// leanWatcher leaves List to feed.Bounded.
type leanWatcher struct {
	feed.Client[*unstructured.UnstructuredList]
	at feed.Address
}

// leanObject has the fields that are decoded. The last two are kept as in an unstructured object.
type leanObject struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Namespace         string         `json:"namespace"`
		Name              string         `json:"name"`
		ResourceVersion   string         `json:"resourceVersion"`
		CreationTimestamp string         `json:"creationTimestamp"`
		Annotations       map[string]any `json:"annotations"`
	} `json:"metadata"`
	Spec any `json:"spec"`
}

func (o *leanObject) unstructured() unstructured.Unstructured {
	m := &o.Metadata
	metadata := map[string]any{"namespace": m.Namespace, "name": m.Name, "resourceVersion": m.ResourceVersion, "creationTimestamp": m.CreationTimestamp}
	if m.Annotations != nil {
		metadata["annotations"] = m.Annotations
	}
	fields := map[string]any{"apiVersion": o.APIVersion, "kind": o.Kind, "metadata": metadata}
	if o.Spec != nil {
		fields["spec"] = o.Spec
	}
	return unstructured.Unstructured{Object: fields}
}

func decodeLeanPage(body []byte) (*unstructured.UnstructuredList, error) {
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
		list.Items[i] = page.Items[i].unstructured()
	}
	return list, nil
}

// Watch starts a watch.
func (c leanWatcher) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	options.Watch = true
	body, err := c.at.Request(options, runtime.ContentTypeJSON).Stream(ctx)
	if err != nil {
		return nil, err
	}
	return watch.NewStreamWatcher(&eventDecoder{body, kjson.NewDecoderCaseSensitivePreserveInts(body)},
		apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "ClientWatchDecoding")), nil
}

// eventDecoder is the watch.Decoder of a response.
type eventDecoder struct {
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
	return event.Type, new(decoded.unstructured()), err
}

func (e *eventDecoder) Close() { _ = e.body.Close() }
