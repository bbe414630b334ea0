package source

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	kjson "sigs.k8s.io/json"

	"github.com/ingressdomain/admission/internal/live/feed"
)

// Lean is a client of a resource that tenants write. Unlike the dynamic client, it decodes only the fields that are
// needed, and each object apart from the list or event around it. A tenant can store one that is as deep as a
// decoder allows, and with one level more, nothing of its kind could be read.
type Lean struct {
	feed.Address
	Fields Fields
}

// Fields says how much of an object is decoded.
type Fields uint8

// The values of Fields.
const (
	// Spec is the spec, and the metadata that a footprint needs.
	Spec Fields = iota
	// SpecAndStatus adds the status, and the metadata that says which object and spec it is for.
	SpecAndStatus
	// Whole is all of it.
	Whole
)

// Or returns a dynamic client in its place if it has no REST client, as with a fake.
func (l Lean) Or(client dynamic.Interface) feed.Client[*unstructured.UnstructuredList] {
	if l.REST == nil {
		return client.Resource(l.Resource).Namespace(l.Namespace)
	}
	return l
}

// leanObject has the fields that are decoded. The annotations and the spec are kept as in an unstructured object.
type leanObject struct {
	Kind     string `json:"kind"`
	Metadata struct {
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

func (o *leanObject) fields(withStatus bool) map[string]any {
	m := &o.Metadata
	metadata := map[string]any{"namespace": m.Namespace, "name": m.Name, "resourceVersion": m.ResourceVersion, "creationTimestamp": m.CreationTimestamp}
	if m.Annotations != nil {
		metadata["annotations"] = m.Annotations
	}
	fields := map[string]any{"kind": o.Kind, "metadata": metadata}
	if o.Spec != nil {
		fields["spec"] = o.Spec
	}
	if withStatus {
		var status any
		_ = kjson.UnmarshalCaseSensitivePreserveInts(o.Status, &status) // It is valid JSON, or absent.
		fields["status"], metadata["uid"], metadata["generation"], metadata["deletionTimestamp"] = status, m.UID, m.Generation, m.DeletionTimestamp
	}
	return fields
}

// object has decode fill in one.
func (l Lean) object(decode func(into any) error) (object unstructured.Unstructured, err error) {
	if l.Fields == Whole {
		err = decode(&object.Object)
	} else {
		var lean leanObject
		err = decode(&lean)
		object.Object = lean.fields(l.Fields == SpecAndStatus)
	}
	object.SetAPIVersion(l.Resource.GroupVersion().String()) // An aggregated server leaves it out of a list's items.
	return object, err
}

// within calls next until the JSON object or list that comes next has ended.
func within(d kjson.Decoder, opening json.Delim, next func() error) error {
	if first, err := d.Token(); err != nil {
		return err
	} else if first == nil && opening == '[' { // A nil slice is encoded so.
		return nil
	} else if first != opening {
		return fmt.Errorf("got %v in place of %v", first, opening)
	}
	for d.More() {
		if err := next(); err != nil {
			return err
		}
	}
	_, err := d.Token()
	return err
}

// eachField has read decode the value of each key of the JSON object that comes next.
func eachField(d kjson.Decoder, read func(key json.Token) error) error {
	return within(d, '{', func() error {
		key, err := d.Token()
		if err != nil {
			return err
		}
		return read(key)
	})
}

// List stops reading a page that is too large, as feed.Bounded does.
func (l Lean) List(ctx context.Context, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	return feed.Bounded(l, l.Address, runtime.ContentTypeJSON, l.decodePage).List(ctx, options)
}

func (l Lean) decodePage(body []byte) (*unstructured.UnstructuredList, error) {
	list, d := &unstructured.UnstructuredList{}, kjson.NewDecoderCaseSensitivePreserveInts(bytes.NewReader(body))
	var page metav1.ListMeta
	if err := eachField(d, func(key json.Token) error {
		switch key {
		case "metadata":
			return d.Decode(&page)
		case "items":
			return within(d, '[', func() error {
				item, err := l.object(d.Decode)
				list.Items = append(list.Items, item)
				return err
			})
		}
		return d.Decode(new(json.RawMessage))
	}); err != nil {
		return nil, fmt.Errorf("decoding a list: %w", err)
	}
	list.SetResourceVersion(page.ResourceVersion)
	list.SetContinue(page.Continue)
	list.SetRemainingItemCount(page.RemainingItemCount)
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

func (e *eventDecoder) Decode() (event watch.EventType, _ runtime.Object, _ error) {
	var text json.RawMessage
	if err := eachField(e.decoder, func(key json.Token) error {
		switch key {
		case "type":
			return e.decoder.Decode(&event)
		case "object":
			return e.decoder.Decode(&text)
		}
		return e.decoder.Decode(new(json.RawMessage))
	}); err != nil {
		return "", nil, err
	}
	decode := func(into any) error { return kjson.UnmarshalCaseSensitivePreserveInts(text, into) }
	if event == watch.Error {
		status := &metav1.Status{}
		return event, status, decode(status)
	}
	object, err := e.lean.object(decode)
	return event, &object, err
}

func (e *eventDecoder) Close() { _ = e.body.Close() }
