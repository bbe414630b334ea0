package webhook

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
)

// Registry is a set of webhooks, and the http.Handler that serves them. Register all
// of them before serving.
type Registry struct {
	domain string
	scheme *runtime.Scheme
	hooks  []*Webhook
}

// NewRegistry returns an empty registry whose webhooks are named under domain.
// Plugins get objects of the kinds in scheme as Go types, and others as unstructured.
func NewRegistry(domain string, scheme *runtime.Scheme) *Registry {
	return &Registry{domain: domain, scheme: scheme}
}

// Register adds a webhook, unless it is incomplete or its path or name is taken.
func (r *Registry) Register(hook Webhook) error {
	if err := hook.complete(r.domain); err != nil {
		return fmt.Errorf("registering a webhook: %w", err)
	}
	for _, other := range r.hooks {
		if other.Path == hook.Path {
			return fmt.Errorf("registering a webhook: the path %s is taken", hook.Path)
		}
		if other.Name == hook.Name {
			return fmt.Errorf("registering a webhook: the name %s is taken", hook.Name)
		}
	}
	r.hooks = append(r.hooks, &hook)
	return nil
}

func (r *Registry) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	for _, hook := range r.hooks {
		if hook.Path == req.URL.Path {
			r.serve(hook, w, req)
			return
		}
	}
	http.Error(w, "no webhook has this path", http.StatusNotFound)
}

// Configurations returns the objects that send requests to the registry's webhooks.
// Each webhook's path is appended to the URL or Service path of server. Plugins are
// declared to have no side effects in a dry run, as they must in an API server.
func (r *Registry) Configurations(name string, server registrationv1.WebhookClientConfig) (*registrationv1.ValidatingWebhookConfiguration, *registrationv1.MutatingWebhookConfiguration) {
	version := registrationv1.SchemeGroupVersion.String()
	validating := &registrationv1.ValidatingWebhookConfiguration{
		TypeMeta:   metav1.TypeMeta{APIVersion: version, Kind: "ValidatingWebhookConfiguration"},
		ObjectMeta: metav1.ObjectMeta{Name: name},
	}
	mutating := &registrationv1.MutatingWebhookConfiguration{
		TypeMeta:   metav1.TypeMeta{APIVersion: version, Kind: "MutatingWebhookConfiguration"},
		ObjectMeta: metav1.ObjectMeta{Name: name},
	}
	for _, hook := range r.hooks {
		entry := hook.entry(server)
		if len(hook.Validating) > 0 {
			validating.Webhooks = append(validating.Webhooks, *entry)
			continue
		}
		mutating.Webhooks = append(mutating.Webhooks, registrationv1.MutatingWebhook{
			Name:                    entry.Name,
			ClientConfig:            entry.ClientConfig,
			Rules:                   entry.Rules,
			FailurePolicy:           entry.FailurePolicy,
			NamespaceSelector:       entry.NamespaceSelector,
			MatchConditions:         entry.MatchConditions,
			SideEffects:             entry.SideEffects,
			TimeoutSeconds:          entry.TimeoutSeconds,
			AdmissionReviewVersions: entry.AdmissionReviewVersions,
		})
	}
	return validating, mutating
}

func (w *Webhook) entry(server registrationv1.WebhookClientConfig) *registrationv1.ValidatingWebhook {
	entry := (&registrationv1.ValidatingWebhook{
		Name:                    w.Name,
		ClientConfig:            server,
		Rules:                   w.Rules,
		FailurePolicy:           &w.FailurePolicy,
		NamespaceSelector:       w.NamespaceSelector,
		MatchConditions:         w.MatchConditions,
		SideEffects:             new(registrationv1.SideEffectClassNoneOnDryRun),
		TimeoutSeconds:          new(int32(w.Timeout / time.Second)),
		AdmissionReviewVersions: []string{"v1", "v1beta1"},
	}).DeepCopy()

	extended := func(base *string) *string { return new(strings.TrimSuffix(ptr.Deref(base, ""), "/") + w.Path) }
	if client := &entry.ClientConfig; client.Service != nil {
		client.Service.Path = extended(client.Service.Path)
	} else {
		client.URL = extended(client.URL)
	}
	return entry
}
