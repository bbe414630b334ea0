package plugin_test

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/initializer"
	"k8s.io/apiserver/pkg/authorization/authorizerfactory"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/ingressdomain/admission/plugin"
)

// namespaces is a source that rides on a shared informer.
type namespaces struct {
	lister corelisters.NamespaceLister
	synced cache.InformerSynced
}

func newNamespaces(deps plugin.Dependencies) (plugin.Source[corelisters.NamespaceLister], error) {
	informer := deps.Informers.Core().V1().Namespaces()
	return namespaces{informer.Lister(), informer.Informer().HasSynced}, nil
}

func (namespaces) Run(context.Context) {}

func (s namespaces) Current() (corelisters.NamespaceLister, error) {
	if !s.synced() {
		return nil, plugin.ErrNotSynced
	}
	return s.lister, nil
}

// freeze refuses new pods in namespaces that are labelled frozen.
type freeze struct{}

func newFreeze(plugin.Dependencies) (plugin.Dispatcher[corelisters.NamespaceLister], error) {
	return freeze{}, nil
}

func (freeze) Matches(resource schema.GroupResource) bool { return resource == corev1.Resource("pods") }

func (freeze) Validate(ctx context.Context, a admission.Attributes, _ admission.ObjectInterfaces, policy plugin.Provider[corelisters.NamespaceLister]) error {
	lister, err := policy.Wait(ctx)
	if err != nil {
		return plugin.Unavailable(err)
	}
	if namespace, err := lister.Get(a.GetNamespace()); err == nil && namespace.Labels["frozen"] == "true" {
		return admission.NewForbidden(a, fmt.Errorf("namespace %s is frozen", namespace.Name))
	}
	return nil
}

// This builds a change freeze on the generic plugin.
func Example() {
	p := plugin.New(admission.NewHandler(admission.Create), newNamespaces, newFreeze)

	// An API server does this part.
	drained := make(chan struct{})
	client := fake.NewClientset(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "prod", Labels: map[string]string{"frozen": "true"}}})
	factory := informers.NewSharedInformerFactory(client, 0)
	defer factory.Shutdown()
	defer close(drained)
	initializer.New(client, dynamicfake.NewSimpleDynamicClient(runtime.NewScheme()), factory,
		authorizerfactory.NewAlwaysAllowAuthorizer(), nil, nil, drained, meta.NewDefaultRESTMapper(nil)).Initialize(p)
	if err := p.ValidateInitialization(); err != nil {
		panic(err)
	}
	factory.Start(drained)

	for _, namespace := range []string{"dev", "prod"} {
		fmt.Println(namespace+":", p.Validate(context.Background(), create("pods", namespace), nil))
	}
	// Output:
	// dev: <nil>
	// prod: pods "web" is forbidden: namespace prod is frozen
}

func create(resource, namespace string) admission.Attributes {
	return admission.NewAttributesRecord(nil, nil, schema.GroupVersionKind{}, namespace, "web",
		corev1.SchemeGroupVersion.WithResource(resource), "", admission.Create, nil, false, nil)
}
