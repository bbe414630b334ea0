// Package plugin is the lifecycle of an admission plugin that judges requests
// against state which it keeps up to date in the background.
//
// A [Source] keeps the state, of any type P. A [Dispatcher] judges requests. A
// [Plugin] collects their [Dependencies] from the API server's initializers, builds
// both, and runs the source until the server has drained.
package plugin

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"

	"github.com/ingressdomain/admission/internal/live/feed"
)

// ErrNotSynced is what a Source wraps when it expects to be ready soon. Requests
// wait briefly on this error and on no other.
var ErrNotSynced = feed.ErrNotSynced

// Dependencies are what the initializers gave the plugin. None is nil.
type Dependencies struct {
	// Informers is started by the server after the factories have run, so a
	// factory must ask for its informers before it returns.
	Informers     informers.SharedInformerFactory
	Client        kubernetes.Interface
	DynamicClient dynamic.Interface
	RESTMapper    meta.RESTMapper
	Authorizer    authorizer.UnconditionalAuthorizer
}

// Source keeps a policy of type P up to date.
type Source[P any] interface {
	// Run works until ctx ends, and returns once its goroutines have. It starts
	// before the API server serves, so it must retry what fails.
	Run(ctx context.Context)

	// Current returns the policy, or the reason why it cannot be relied on. It
	// does not block.
	Current() (P, error)
}

// Provider gives a Dispatcher the policy. A request for which the dispatcher does
// not call Wait never depends on the source.
type Provider[P any] interface {
	// Current is Source.Current.
	Current() (P, error)

	// Wait is Current, but gives a source that is syncing a few seconds.
	Wait(ctx context.Context) (P, error)
}

// Dispatcher judges requests.
type Dispatcher[P any] interface {
	// Matches reports whether the dispatcher judges this resource. It runs for
	// every write in the cluster.
	Matches(resource schema.GroupResource) bool

	// Validate returns nil to admit the request.
	Validate(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces, policy Provider[P]) error
}

// Mutator is implemented by a Dispatcher that also changes objects.
type Mutator[P any] interface {
	// Admit may change the object of a request that the dispatcher matches.
	Admit(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces, policy Provider[P]) error
}

// SourceFactory builds a Source. It runs before the API server serves.
type SourceFactory[P any] func(Dependencies) (Source[P], error)

// DispatcherFactory builds a Dispatcher. It runs after the SourceFactory.
type DispatcherFactory[P any] func(Dependencies) (Dispatcher[P], error)
