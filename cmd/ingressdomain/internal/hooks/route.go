package hooks

import (
	"context"
	"errors"
	"fmt"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"

	"github.com/ingressdomain/admission/api/v1alpha1"
)

// An API server shows a webhook no certificate, unless its flags give it one. It does show one to an
// aggregated API server, and says for whom it calls. So the hooks call the API server itself, at a path
// that an APIService passes on to the webhook.
const (
	// GroupVersion is that of the APIService.
	GroupVersion = group + "/" + version
	// Resource is its only one. Each hook is at a name below it.
	Resource = "reviews"

	group, version   = "webhook." + v1alpha1.GroupName, "v1"
	apiServiceName   = version + "." + group
	apiServerService = "kubernetes"
)

const (
	reachTimeout = 5 * time.Second
	// An APIService that does not work keeps namespaces from being deleted. So it gets one short
	// trial, and then none for a while.
	routeTrial, routePause = 15 * time.Second, 5 * time.Minute
)

// client says how the hooks call the webhook.
func (r *Registrar) client(bundle []byte) registrationv1.WebhookClientConfig {
	if r.Direct {
		return registrationv1.WebhookClientConfig{Service: &registrationv1.ServiceReference{Namespace: r.Config.Home(), Name: Name}, CABundle: bundle}
	}
	return registrationv1.WebhookClientConfig{
		Service: &registrationv1.ServiceReference{Namespace: metav1.NamespaceDefault, Name: apiServerService, Path: new("/apis/" + GroupVersion + "/" + Resource)},
	}
}

// route registers the APIService, once the API server can connect to a pod.
func (r *Registrar) route(ctx context.Context, s *stored, bundle []byte) error {
	if s.api == nil {
		if time.Since(r.unrouted) < routePause {
			return r.routeFault
		}
		reaching, cancel := context.WithTimeout(ctx, reachTimeout)
		defer cancel()
		if _, err := r.Client.CoreV1().Services(r.Config.Home()).ProxyGet("https", Name, "https", "/livez", nil).DoRaw(reaching); err != nil {
			return fmt.Errorf("the API server cannot connect to the webhook's pods, so open their port in any firewall or NetworkPolicy between them, or use hostNetwork: %w", err)
		}
	}
	return r.writeAPIService(ctx, s, bundle)
}

// writeAPIService gives it the configurations as owners, so that deleting those leaves nothing behind.
func (r *Registrar) writeAPIService(ctx context.Context, s *stored, bundle []byte) error {
	api := &apiregistrationv1.APIService{
		TypeMeta:   metav1.TypeMeta{APIVersion: apiregistrationv1.SchemeGroupVersion.String(), Kind: "APIService"},
		ObjectMeta: metav1.ObjectMeta{Name: apiServiceName},
		Spec: apiregistrationv1.APIServiceSpec{
			Group: group, Version: version, GroupPriorityMinimum: 100, VersionPriority: 100, CABundle: bundle,
			Service: &apiregistrationv1.ServiceReference{Namespace: r.Config.Home(), Name: Name, Port: new(int32(443))},
		},
	}
	own := func(kind string, owner metav1.Object) {
		api.OwnerReferences = append(api.OwnerReferences, metav1.OwnerReference{APIVersion: registrationv1.SchemeGroupVersion.String(), Kind: kind, Name: Name, UID: owner.GetUID()})
	}
	if own("ValidatingWebhookConfiguration", s.validating); s.mutating != nil {
		own("MutatingWebhookConfiguration", s.mutating)
	}
	if s.api != nil {
		api.ResourceVersion = s.api.ResourceVersion
	}
	// Unlike a create, an apply can be allowed for one name.
	written, err := r.APIServices.Patch(ctx, apiServiceName, types.ApplyPatchType, []byte(encode(api)), metav1.PatchOptions{FieldManager: patchOptions.FieldManager, Force: new(true)})
	if err != nil {
		return fmt.Errorf("writing the APIService %s: %w", apiServiceName, err)
	}
	s.api = written
	return nil
}

// unroute takes back an APIService that no hook uses and that has failed its trial. It returns the fault.
func (r *Registrar) unroute(ctx context.Context, s *stored, fault error) error {
	if r.Direct || !errors.Is(fault, errCannotCall) || s.hasHooks() && s.isProxied() {
		return fault
	} else if time.Since(s.api.CreationTimestamp.Time) < routeTrial {
		return errNotYet
	}
	r.unrouted = time.Now()
	r.routeFault = fmt.Errorf("the APIService %s does not work, so check the certificate and the cluster's aggregation layer, or set clientCA: %w", apiServiceName, fault)
	_ = r.APIServices.Delete(ctx, apiServiceName, *metav1.NewPreconditionDeleteOptions(string(s.api.UID))) // If it stays, the next trial ends at once.
	return r.routeFault
}
