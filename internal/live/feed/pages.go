package feed

import (
	"context"
	"errors"
	"io"
	"math"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

// maxPageBytes bounds a page of several objects. Tenants decide how large those are.
const maxPageBytes = 2 << 20

// errPageTooLarge asks for a page of fewer objects.
var errPageTooLarge = errors.New("the page is too large")

// Address is where the objects of a resource are.
type Address struct {
	// REST is a client of the API server, for any group. A fake has none.
	REST     rest.Interface
	Resource schema.GroupVersionResource
	// Namespace is empty for all.
	Namespace string
}

// Request returns a list or a watch, whose answer has a media type.
func (a Address) Request(options metav1.ListOptions, mediaType string) *rest.Request {
	root := "/apis"
	if a.Resource.Group == "" {
		root = "/api"
	}
	return a.REST.Get().AbsPath(root, a.Resource.Group, a.Resource.Version).NamespaceIfScoped(a.Namespace, a.Namespace != "").Resource(a.Resource.Resource).
		SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion).SetHeader("Accept", mediaType)
}

// Bounded returns a client that stops reading a page which is too large, so that Each and a feed ask for a smaller one.
func Bounded[L runtime.Object](client Client[L], at Address, mediaType string, decode func([]byte) (L, error)) Client[L] {
	if at.REST == nil {
		return client
	}
	return bounded[L]{client, at, mediaType, decode}
}

type bounded[L runtime.Object] struct {
	Client[L]
	at        Address
	mediaType string
	decode    func([]byte) (L, error)
}

func (b bounded[L]) List(ctx context.Context, options metav1.ListOptions) (none L, err error) {
	stream, err := b.at.Request(options, b.mediaType).Stream(ctx)
	if err != nil {
		return none, err
	}
	defer func() { _ = stream.Close() }()
	page := &io.LimitedReader{R: stream, N: math.MaxInt64}
	if options.Limit > 1 {
		page.N = maxPageBytes
	}
	body, err := io.ReadAll(page)
	if err != nil {
		return none, err
	} else if page.N == 0 {
		return none, errPageTooLarge
	}
	return b.decode(body)
}
