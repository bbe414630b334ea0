package ingressdomain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/initializer"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/warning"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/core/verdict"
	"github.com/ingressdomain/admission/internal/fixture"
)

const admin = "admin"

// harness is the plugin on fake clients. Only the user admin passes the authorizer.
type harness struct {
	plugin     *ingressDomain
	dispatcher *dispatcher
	client     *fake.Clientset
	dynamic    *dynamicfake.FakeDynamicClient
	user       string
	dryRun     bool
}

// newHarness returns a plugin that has not started, over namespaces a and b. Unless the objects have a
// DomainAdoption, every kind has been adopted, so what is in violation stays so.
func newHarness(t testing.TB, configuration string, objects ...runtime.Object) *harness {
	cfg, err := config.Load(strings.NewReader(configuration))
	fixture.Must(t, err)
	typed, custom := []runtime.Object{fixture.Namespace("a", nil), fixture.Namespace("b", nil)}, []runtime.Object{}
	for _, object := range objects {
		if _, isCustom := object.(*unstructured.Unstructured); isCustom {
			custom = append(custom, object)
		} else {
			typed = append(typed, object)
		}
	}
	if !slices.ContainsFunc(custom, func(object runtime.Object) bool {
		return object.GetObjectKind().GroupVersionKind().Kind == "DomainAdoption"
	}) {
		var all []string
		for _, kind := range cfg.AllKinds() {
			all = append(all, kind.String())
		}
		custom = append(custom, fixture.Adoption(all...))
	}
	return &harness{plugin: newPlugin(cfg), client: fixture.Client(t, typed...), dynamic: fixture.DynamicClient(t, custom...), user: "tenant"}
}

func (h *harness) start(t testing.TB) *harness {
	factory := informers.NewSharedInformerFactory(h.client, 0)
	onlyAdmin := authorizer.AuthorizerFunc(func(_ context.Context, a authorizer.Attributes) (authorizer.Decision, string, error) {
		if a.GetUser().GetName() == admin {
			return authorizer.DecisionAllow, "", nil
		}
		return authorizer.DecisionNoOpinion, "", nil
	})
	initializer.New(h.client, h.dynamic, factory, onlyAdmin, nil, nil, t.Context().Done(), meta.NewDefaultRESTMapper(nil)).Initialize(h.plugin)
	fixture.Must(t, h.plugin.ValidateInitialization())
	h.dispatcher = h.plugin.dispatcher
	factory.Start(t.Context().Done())
	t.Cleanup(factory.Shutdown)
	return h
}

func started(t testing.TB, configuration string, objects ...runtime.Object) *harness {
	h := newHarness(t, configuration, objects...).start(t)
	fixture.Eventually(t, h.dispatcher.caches.Health.Complete)
	return h
}

func (h *harness) evaluator() *verdict.Evaluator {
	caches := h.dispatcher.caches
	return verdict.New(h.plugin.config, caches.Policies.Index, verdict.State{Namespaces: caches.Namespaces, Claims: caches.Claims, Objects: caches.Objects.Inventory, Setup: h.dispatcher.setup.Inventory})
}

// response is all that a request gets back.
type response struct {
	admission.Attributes
	err      error
	warnings []string
	audit    map[string]string
}

func (r *response) AddWarning(_, text string) { r.warnings = append(r.warnings, text) }

func (r *response) AddAnnotation(key, value string) error {
	r.audit[key] = value
	return r.Attributes.AddAnnotation(key, value)
}

// verdict is "admitted", the reasons of a 403, or any other status code.
func (r *response) verdict() string {
	var status *apierrors.StatusError
	switch {
	case r.err == nil:
		return "admitted"
	case !errors.As(r.err, &status):
		return r.err.Error()
	case !apierrors.IsForbidden(status):
		return fmt.Sprint(status.ErrStatus.Code)
	}
	var reasons []string
	for _, cause := range status.ErrStatus.Details.Causes {
		reasons = append(reasons, string(cause.Type))
	}
	return strings.Join(reasons, " ")
}

func (h *harness) attributes(resource schema.GroupVersionResource, operation admission.Operation, before, after runtime.Object) admission.Attributes {
	object, _ := meta.Accessor(after)
	if after == nil {
		object, _ = meta.Accessor(before)
	}
	return admission.NewAttributesRecord(after, before, schema.GroupVersionKind{}, object.GetNamespace(), object.GetName(),
		resource, "", operation, nil, h.dryRun, &user.DefaultInfo{Name: h.user})
}

func (h *harness) send(resource schema.GroupVersionResource, operation admission.Operation, before, after runtime.Object) *response {
	r := &response{Attributes: h.attributes(resource, operation, before, after), audit: map[string]string{}}
	ctx := warning.WithWarningRecorder(context.Background(), r)
	if r.err = h.plugin.Admit(ctx, r, nil); r.err == nil {
		r.err = h.plugin.Validate(ctx, r, nil)
	}
	return r
}

var ingressResource = networkingv1.SchemeGroupVersion.WithResource("ingresses")

func (h *harness) create(namespace string, parts ...fixture.Part) *response {
	return h.send(ingressResource, admission.Create, nil, fixture.Ingress(namespace, "web", parts...))
}

func (h *harness) update(before *networkingv1.Ingress, parts ...fixture.Part) *response {
	return h.send(ingressResource, admission.Update, before, fixture.With(before, parts...))
}

// expect checks the verdict, and that there is one warning for each text, holding it.
func (r *response) expect(t *testing.T, verdict string, warnings ...string) *response {
	t.Helper()
	if r.verdict() != verdict || len(r.warnings) != len(warnings) {
		t.Fatalf("got %v with warnings %q; want %s with %q", r.err, r.warnings, verdict, warnings)
	}
	for i, want := range warnings {
		if !strings.Contains(r.warnings[i], want) {
			t.Errorf("warning %q lacks %q", r.warnings[i], want)
		}
	}
	return r
}

func owns(namespace string, more ...string) *unstructured.Unstructured {
	return fixture.RawPolicy(namespace, strings.Join(append(more, fmt.Sprintf(`hosts: [%[1]s.test, "*.%[1]s.test"], namespaces: [%[1]s]`, namespace)), ", "))
}
