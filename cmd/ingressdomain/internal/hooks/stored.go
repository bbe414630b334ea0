package hooks

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/cert"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/live/install"
)

const (
	// Name is that of both webhook configurations, and of the Service.
	Name = "ingressdomain"
	// previousName is that of the copies which the chart makes of hooks that it is about to empty.
	previousName = Name + "-previous"

	// HomeAnnotation tells the command-line tool where the configuration is published.
	HomeAnnotation = v1alpha1.GroupName + "/home"
	// revisionAnnotation is that of the pods, and of the hooks that they have written.
	revisionAnnotation = v1alpha1.GroupName + "/webhook-revision"
	faultAnnotation    = v1alpha1.GroupName + "/fault"
)

var patchOptions = metav1.PatchOptions{FieldManager: install.FieldManager}

// stored is how the API server calls the webhook. What does not exist is nil.
type stored struct {
	validating *registrationv1.ValidatingWebhookConfiguration
	mutating   *registrationv1.MutatingWebhookConfiguration
	api        *apiregistrationv1.APIService
	previous   bool
	home       string
}

func (r *Registrar) read(ctx context.Context) (*stored, error) {
	s, api := &stored{home: r.Config.Home()}, r.Client.AdmissionregistrationV1()
	var errs [4]error
	s.validating, errs[0] = ifAny(api.ValidatingWebhookConfigurations().Get(ctx, Name, metav1.GetOptions{}))
	s.mutating, errs[1] = ifAny(api.MutatingWebhookConfigurations().Get(ctx, Name, metav1.GetOptions{}))
	if r.Revision != "" {
		var previous *registrationv1.ValidatingWebhookConfiguration
		s.api, errs[2] = ifAny(r.APIServices.Get(ctx, apiServiceName, metav1.GetOptions{}))
		previous, errs[3] = ifAny(api.ValidatingWebhookConfigurations().Get(ctx, previousName, metav1.GetOptions{}))
		s.previous = previous != nil
	}
	return s, errors.Join(errs[:]...)
}

func ifAny[T any](object *T, err error) (*T, error) {
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return object, err
}

// Present reports whether a configuration, which may be nil, sends any write to the webhook.
func Present(validating *registrationv1.ValidatingWebhookConfiguration) bool {
	return validating != nil && slices.ContainsFunc(validating.Webhooks, func(hook registrationv1.ValidatingWebhook) bool { return hook.Name != probeName })
}

func (s *stored) hasHooks() bool { return Present(s.validating) }

// isProxied reports whether hooks that exist call by way of the APIService.
func (s *stored) isProxied() bool {
	service := s.validating.Webhooks[0].ClientConfig.Service
	return service != nil && service.Name == apiServerService
}

// revision is that of the pods that wrote the hooks, if there are any.
func (s *stored) revision() string {
	if !s.hasHooks() {
		return ""
	}
	return s.validating.Annotations[revisionAnnotation]
}

func (s *stored) fingerprint(bundle []byte) string {
	return fmt.Sprint(s.previous, string(bundle), encode(s.validating), encode(s.mutating), encode(s.api))
}

// bundles returns those by which the API server checks the webhook's certificate.
func (s *stored) bundles() (all []*[]byte) {
	add := func(client *registrationv1.WebhookClientConfig) {
		if service := client.Service; service != nil && service.Namespace == s.home && service.Name == Name {
			all = append(all, &client.CABundle)
		}
	}
	for i := 0; s.validating != nil && i < len(s.validating.Webhooks); i++ {
		add(&s.validating.Webhooks[i].ClientConfig)
	}
	for i := 0; s.mutating != nil && i < len(s.mutating.Webhooks); i++ {
		add(&s.mutating.Webhooks[i].ClientConfig)
	}
	if s.api != nil {
		all = append(all, &s.api.Spec.CABundle)
	}
	return all
}

func (s *stored) trusts(bundle []byte) bool {
	return !slices.ContainsFunc(s.bundles(), func(has *[]byte) bool { return !bytes.Contains(*has, bundle) })
}

// trust gives the API server a bundle. Pods of another revision may need the one that it has.
func (r *Registrar) trust(ctx context.Context, s *stored, bundle []byte) (err error) {
	if s.trusts(bundle) {
		return nil
	}
	for _, has := range s.bundles() {
		if r.Revision == "" {
			*has = bundle
		} else if !bytes.Contains(*has, bundle) {
			*has = slices.Concat(*has, []byte("\n"), bundle)
		}
	}
	if s.api != nil {
		err = r.writeAPIService(ctx, s, s.api.Spec.CABundle)
	}
	if s.mutating != nil {
		err = errors.Join(err, r.writeMutating(ctx, s, s.mutating.Webhooks))
	}
	if s.validating != nil {
		err = errors.Join(err, r.writeValidating(ctx, s, s.validating.Webhooks, nil))
	}
	return err
}

// hooksPatch replaces the hooks of a configuration, if that is still as it was read.
type hooksPatch[H registrationv1.ValidatingWebhook | registrationv1.MutatingWebhook] struct {
	Metadata patchMetadata `json:"metadata"`
	Webhooks []H           `json:"webhooks"`
}

type patchMetadata struct {
	ResourceVersion string             `json:"resourceVersion"`
	Annotations     map[string]*string `json:"annotations,omitempty"`
}

func (r *Registrar) writeValidating(ctx context.Context, s *stored, hooks []registrationv1.ValidatingWebhook, annotations map[string]*string) error {
	patch := encode(hooksPatch[registrationv1.ValidatingWebhook]{patchMetadata{s.validating.ResourceVersion, annotations}, hooks})
	written, err := r.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Patch(ctx, Name, types.MergePatchType, []byte(patch), patchOptions)
	if err == nil {
		s.validating = written
	}
	return err
}

func (r *Registrar) writeMutating(ctx context.Context, s *stored, hooks []registrationv1.MutatingWebhook) error {
	if s.mutating == nil {
		return nil
	}
	patch := encode(hooksPatch[registrationv1.MutatingWebhook]{patchMetadata{ResourceVersion: s.mutating.ResourceVersion}, hooks})
	written, err := r.Client.AdmissionregistrationV1().MutatingWebhookConfigurations().Patch(ctx, Name, types.MergePatchType, []byte(patch), patchOptions)
	if err == nil {
		s.mutating = written
	}
	return err
}

func encode[T any](value T) string {
	data, _ := json.Marshal(value) // API types always encode.
	return string(data)
}

// ReadBundle returns the certificates in a PEM file, and so no private key that is beside them.
func ReadBundle(path string) ([]byte, error) {
	certificates, err := cert.CertsFromFile(path)
	if err != nil {
		return nil, err
	}
	return cert.EncodeCertificates(certificates...)
}
