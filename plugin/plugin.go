package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/initializer"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
)

var errUninitialized = errors.New("the plugin is not initialized")

// Plugin is an admission plugin made of a Source and a Dispatcher.
type Plugin[P any] struct {
	*admission.Handler

	newSource     SourceFactory[P]
	newDispatcher DispatcherFactory[P]

	deps     Dependencies
	drained  <-chan struct{}
	excluded []schema.GroupResource

	policy     Provider[P]
	dispatcher Dispatcher[P]
	mutator    Mutator[P]
}

var (
	_ admission.MutationInterface                  = &Plugin[struct{}]{}
	_ admission.ValidationInterface                = &Plugin[struct{}]{}
	_ initializer.WantsExternalKubeInformerFactory = &Plugin[struct{}]{}
	_ initializer.WantsExternalKubeClientSet       = &Plugin[struct{}]{}
	_ initializer.WantsDynamicClient               = &Plugin[struct{}]{}
	_ initializer.WantsRESTMapper                  = &Plugin[struct{}]{}
	_ initializer.WantsUnconditionalAuthorizer     = &Plugin[struct{}]{}
	_ initializer.WantsDrainedNotification         = &Plugin[struct{}]{}
	_ initializer.WantsExcludedAdmissionResources  = &Plugin[struct{}]{}
)

// New returns a plugin for the operations of handler. It does nothing until
// ValidateInitialization succeeds.
func New[P any](handler *admission.Handler, source SourceFactory[P], dispatcher DispatcherFactory[P]) *Plugin[P] {
	return &Plugin[P]{Handler: handler, newSource: source, newDispatcher: dispatcher}
}

// SetExternalKubeInformerFactory implements initializer.WantsExternalKubeInformerFactory.
func (p *Plugin[P]) SetExternalKubeInformerFactory(factory informers.SharedInformerFactory) {
	p.deps.Informers = factory
}

// SetExternalKubeClientSet implements initializer.WantsExternalKubeClientSet.
func (p *Plugin[P]) SetExternalKubeClientSet(client kubernetes.Interface) {
	p.deps.Client = client
}

// SetDynamicClient implements initializer.WantsDynamicClient.
func (p *Plugin[P]) SetDynamicClient(client dynamic.Interface) {
	p.deps.DynamicClient = client
}

// SetRESTMapper implements initializer.WantsRESTMapper.
func (p *Plugin[P]) SetRESTMapper(mapper meta.RESTMapper) {
	p.deps.RESTMapper = mapper
}

// SetUnconditionalAuthorizer implements initializer.WantsUnconditionalAuthorizer.
func (p *Plugin[P]) SetUnconditionalAuthorizer(authz authorizer.UnconditionalAuthorizer) {
	p.deps.Authorizer = authz
}

// SetDrainedNotification implements initializer.WantsDrainedNotification.
func (p *Plugin[P]) SetDrainedNotification(drained <-chan struct{}) {
	p.drained = drained
}

// SetExcludedAdmissionResources implements initializer.WantsExcludedAdmissionResources.
// It is optional, because only kube-apiserver has such a list.
func (p *Plugin[P]) SetExcludedAdmissionResources(resources []schema.GroupResource) {
	p.excluded = slices.Clone(resources)
}

// ValidateInitialization names every missing dependency. If there is none, it builds
// the source and the dispatcher, and runs the source until the server has drained.
// After one success, further calls do nothing.
func (p *Plugin[P]) ValidateInitialization() error {
	if p.dispatcher != nil {
		return nil
	}
	if missing := p.missing(); len(missing) > 0 {
		return fmt.Errorf("missing %s", strings.Join(missing, ", "))
	}
	source, err := p.newSource(p.deps)
	if err != nil {
		return fmt.Errorf("building the source: %w", err)
	}
	dispatcher, err := p.newDispatcher(p.deps)
	if err != nil {
		return fmt.Errorf("building the dispatcher: %w", err)
	}

	p.policy, p.dispatcher = provider[P]{source}, dispatcher
	p.mutator, _ = dispatcher.(Mutator[P])
	p.SetReadyFunc(func() bool { return p.Ready() == nil })
	go source.Run(wait.ContextForChannel(p.drained))
	return nil
}

func (p *Plugin[P]) missing() []string {
	var names []string
	need := func(name string, present bool) {
		if !present {
			names = append(names, name)
		}
	}
	need("handler", p.Handler != nil)
	need("source factory", p.newSource != nil)
	need("dispatcher factory", p.newDispatcher != nil)
	need("informer factory", p.deps.Informers != nil)
	need("kubernetes client", p.deps.Client != nil)
	need("dynamic client", p.deps.DynamicClient != nil)
	need("REST mapper", p.deps.RESTMapper != nil)
	need("authorizer", p.deps.Authorizer != nil)
	need("drained notification", p.drained != nil)
	return names
}

// Ready returns nil if the source can be relied on, and otherwise the reason.
func (p *Plugin[P]) Ready() error {
	if p.policy == nil {
		return errUninitialized
	}
	_, err := p.policy.Current()
	return err
}

// Admit implements admission.MutationInterface.
func (p *Plugin[P]) Admit(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	if p.mutator == nil || !p.matches(a) {
		return nil
	}
	return p.mutator.Admit(ctx, a, o, p.policy)
}

// Validate implements admission.ValidationInterface.
func (p *Plugin[P]) Validate(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	if p.dispatcher == nil {
		return Unavailable(errUninitialized)
	}
	if !p.matches(a) {
		return nil
	}
	return p.dispatcher.Validate(ctx, a, o, p.policy)
}

func (p *Plugin[P]) matches(a admission.Attributes) bool {
	resource := a.GetResource().GroupResource()
	return p.dispatcher.Matches(resource) && !slices.Contains(p.excluded, resource)
}
