// Package initializer gives an admission plugin what an API server would, in a
// process that has only a client configuration.
package initializer

import (
	"context"
	"fmt"
	"io"
	"time"

	"go.opentelemetry.io/otel/trace/noop"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/admission"
	genericinit "k8s.io/apiserver/pkg/admission/initializer"
	webhookinit "k8s.io/apiserver/pkg/admission/plugin/webhook/initializer"
	"k8s.io/apiserver/pkg/authorization/authorizerfactory"
	"k8s.io/apiserver/pkg/util/compatibility"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/apiserver/pkg/util/webhook"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
)

const (
	authorizationTTL = 10 * time.Second
	// discoveryTTL is how soon the REST mapper learns of a new CRD, as in an API server.
	discoveryTTL = 30 * time.Second
)

// Initializer provides the informers, clients, REST mapper, authorizer, feature gates,
// drained notification, service resolver and authentication-info wrapper.
//
// The authorizer sends SubjectAccessReviews, and Services resolve through cluster DNS.
type Initializer struct {
	admission.PluginInitializer

	informers informers.SharedInformerFactory
	drained   <-chan struct{}
}

// New returns an initializer whose plugins are drained when ctx ends. Unless config
// sets a rate limit, there is none, because admission waits for these clients.
func New(ctx context.Context, config *rest.Config) (*Initializer, error) {
	config = rest.CopyConfig(config)
	if config.QPS == 0 {
		config.QPS = -1
	}
	dynamicClient, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	binary := rest.CopyConfig(config)
	binary.ContentType = runtime.ContentTypeProtobuf
	client, err := kubernetes.NewForConfig(binary)
	if err != nil {
		return nil, err
	}
	authorizer, err := authorizerfactory.DelegatingAuthorizerConfig{
		SubjectAccessReviewClient: client.AuthorizationV1(),
		AllowCacheTTL:             authorizationTTL,
		DenyCacheTTL:              authorizationTTL,
		WebhookRetryBackoff:       &wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Steps: 3},
	}.New()
	if err != nil {
		return nil, err
	}
	mapper := restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(client.Discovery()))
	go wait.Until(mapper.Reset, discoveryTTL, ctx.Done())

	factory := informers.NewSharedInformerFactory(client, 0)
	credentials := webhook.NewDefaultAuthenticationInfoResolverWrapper(nil, nil, config, noop.NewTracerProvider())
	return &Initializer{
		PluginInitializer: admission.PluginInitializers{
			genericinit.New(client, dynamicClient, factory, authorizer, utilfeature.DefaultFeatureGate,
				compatibility.DefaultBuildEffectiveVersion(), ctx.Done(), mapper),
			webhookinit.NewPluginInitializer(credentials, webhook.NewDefaultServiceResolver()),
		},
		informers: factory,
		drained:   ctx.Done(),
	}, nil
}

// Start builds the named plugin from its configuration, which may be nil. It then
// initializes and validates it, and starts the informers that it asked for.
func (i *Initializer) Start(register func(*admission.Plugins), name string, config io.Reader) (admission.Interface, error) {
	plugins := admission.NewPlugins()
	register(plugins)
	plugin, err := plugins.InitPlugin(name, config, i)
	if err != nil {
		return nil, err
	}
	if plugin == nil {
		return nil, fmt.Errorf("admission plugin %q is not enabled", name)
	}
	i.informers.Start(i.drained)
	return plugin, nil
}
