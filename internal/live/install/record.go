package install

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/config"
)

// Record returns the DomainAdoption, and creates it if there is none. It must exist before the
// configuration is published. What an earlier configuration enforced then counts as adopted, so that
// neither an upgrade nor the loss of the record adopts what was already refused.
func (i *Installer) Record(ctx context.Context) (*v1alpha1.DomainAdoption, error) {
	client := i.DynamicClient.Resource(v1alpha1.DomainAdoptions)
	stored, err := client.Get(ctx, v1alpha1.AdoptionName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		if stored, err = i.firstRecord(ctx); err == nil {
			stored, err = client.Create(ctx, stored, metav1.CreateOptions{FieldManager: FieldManager})
		}
	}
	if err != nil {
		return nil, fmt.Errorf("reading or creating the DomainAdoption: %w", err)
	}
	record := &v1alpha1.DomainAdoption{}
	return record, runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, record)
}

func (i *Installer) firstRecord(ctx context.Context) (*unstructured.Unstructured, error) {
	record := &v1alpha1.DomainAdoption{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.SchemeGroupVersion.String(), Kind: "DomainAdoption"},
		ObjectMeta: metav1.ObjectMeta{Name: v1alpha1.AdoptionName},
	}
	published, err := i.Client.CoreV1().ConfigMaps(i.Config.Home()).Get(ctx, config.PublishedName, metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	} else if err == nil && len(published.Data) > 0 {
		earlier, err := config.LoadPublished(published.Data)
		if err != nil {
			return nil, fmt.Errorf("the ConfigMap %s/%s does not say what was enforced, so correct or empty it: %w", published.Namespace, published.Name, err)
		}
		for _, kind := range earlier.EnforcedKinds() {
			record.Spec.Kinds, record.Spec.Finished = append(record.Spec.Kinds, kind.String()), new(metav1.Now())
		}
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(record)
	return &unstructured.Unstructured{Object: fields}, err
}

// UpdateRecord replaces the DomainAdoption, if it is still as it was read.
func (i *Installer) UpdateRecord(ctx context.Context, record *v1alpha1.DomainAdoption) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(record)
	if err != nil {
		return err
	}
	stored, err := i.DynamicClient.Resource(v1alpha1.DomainAdoptions).Update(ctx, &unstructured.Unstructured{Object: fields}, metav1.UpdateOptions{FieldManager: FieldManager, FieldValidation: metav1.FieldValidationStrict})
	if err != nil {
		return fmt.Errorf("updating the DomainAdoption: %w", err)
	}
	record.ResourceVersion = stored.GetResourceVersion()
	return nil
}
