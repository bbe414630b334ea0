// Package ingressdomain is an admission plugin that gives every hostname one owner,
// whichever kind of object names it.
//
// Register adds it to an API server's plugins. It belongs just before ResourceQuota
// in the order: like quota it writes, so every other plugin should have had its say.
package ingressdomain

import (
	"cmp"
	"errors"
	"io"

	"k8s.io/apiserver/pkg/admission"
	webhookinit "k8s.io/apiserver/pkg/admission/plugin/webhook/initializer"
	"k8s.io/apiserver/pkg/util/webhook"

	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/core/verdict"
	"github.com/ingressdomain/admission/internal/live/claims"
	"github.com/ingressdomain/admission/internal/live/metrics"
	"github.com/ingressdomain/admission/internal/live/source"
	"github.com/ingressdomain/admission/plugin"
)

// PluginName is the name for --enable-admission-plugins.
const PluginName = "IngressDomain"

// Register registers the plugin.
func Register(plugins *admission.Plugins) {
	plugins.Register(PluginName, func(r io.Reader) (admission.Interface, error) {
		cfg, err := config.Load(r)
		if err != nil {
			return nil, err
		}
		return newPlugin(cfg), nil
	})
}

// ingressDomain adds to the generic plugin what the claim verifier and a webhook need.
type ingressDomain struct {
	*plugin.Plugin[*verdict.Evaluator]

	config      *config.Configuration
	services    webhook.ServiceResolver
	credentials webhook.AuthenticationInfoResolverWrapper
	hooks       *source.Hooks
	// These are built together.
	background *background
	dispatcher *dispatcher
}

var (
	_ webhookinit.WantsServiceResolver                   = &ingressDomain{}
	_ webhookinit.WantsAuthenticationInfoResolverWrapper = &ingressDomain{}
)

func newPlugin(cfg *config.Configuration) *ingressDomain {
	metrics.Register()
	p := &ingressDomain{config: cfg}
	// Deletes are never refused. They are handled to see policies go.
	p.Plugin = plugin.New(admission.NewHandler(admission.Create, admission.Update, admission.Delete), p.newSource, p.newDispatcher)
	return p
}

func (p *ingressDomain) SetServiceResolver(services webhook.ServiceResolver) {
	p.services = services
}

func (p *ingressDomain) SetAuthenticationInfoResolverWrapper(wrapper webhook.AuthenticationInfoResolverWrapper) {
	p.credentials = wrapper
}

// SetHooks is for a webhook that writes its own hooks.
func (p *ingressDomain) SetHooks(hooks *source.Hooks) { p.hooks = hooks }

// Loaded returns nil once no verdict would wait for a cache. Without the DomainPolicy CRD that takes only
// the exemptions, which are then the one way through.
func (p *ingressDomain) Loaded() error {
	d := p.dispatcher
	if d.caches.Health.Installer.Err() != nil {
		return d.exemptions.Err()
	}
	return cmp.Or(d.caches.Health.Complete(), d.exemptions.Err(), d.adoption.Loaded())
}

// Stopped is closed once the plugin has been drained, and has given up its leases.
func (p *ingressDomain) Stopped() <-chan struct{} { return p.background.stopped }

func (p *ingressDomain) newSource(deps plugin.Dependencies) (plugin.Source[*verdict.Evaluator], error) {
	verifier, err := p.newVerifier()
	if err != nil {
		return nil, err
	}
	p.background, p.dispatcher = wire(p.config, deps, verifier, p.hooks)
	return p.background, nil
}

func (p *ingressDomain) newVerifier() (*claims.Verifier, error) {
	switch {
	case p.config.Claims.Verifier == nil:
		return nil, nil
	case p.services == nil:
		return nil, errors.New("missing service resolver, which claims.verifier needs")
	case p.credentials == nil:
		return nil, errors.New("missing authentication info resolver wrapper, which claims.verifier needs")
	}
	return claims.NewVerifier(p.config.Claims.Verifier, p.services, p.credentials)
}

func (p *ingressDomain) newDispatcher(plugin.Dependencies) (plugin.Dispatcher[*verdict.Evaluator], error) {
	return p.dispatcher, nil
}
