// Package install puts the plugin's CRDs, their guard, its tenants' roles and its published
// configuration into a cluster.
package install

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/live/feed"
)

// revisionAnnotation orders the versions of a CRD or role, so that during an upgrade an old
// server never undoes the schema of a new one.
const revisionAnnotation = v1alpha1.GroupName + "/revision"

// servedTimeout bounds how long a feed holds back changes without saying so.
const servedTimeout = 5 * time.Second

var crdResource = apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")

// ensureCRDs creates the DomainPolicy CRD only if firstInstall returns nil. The claims
// need no such care, since the sweeper backfills them.
func ensureCRDs(ctx context.Context, client dynamic.Interface, firstInstall func(context.Context) error) error {
	var errs []error
	for _, crd := range v1alpha1.CRDs() {
		mayCreate := always
		if crd.GetName() == v1alpha1.DomainPolicies.GroupResource().String() {
			mayCreate = firstInstall
		}
		if err := ensure(ctx, client.Resource(crdResource), crd, "spec", mayCreate); err != nil {
			errs = append(errs, fmt.Errorf("installing %s: %w", crd.GetName(), err))
		}
	}
	return errors.Join(errs...)
}

// ensureOthers passes over an API server that has no RBAC, or no admission policies.
func ensureOthers(ctx context.Context, client dynamic.Interface) error {
	var errs []error
	for content, objects := range map[string][]*unstructured.Unstructured{"rules": v1alpha1.TenantRoles(), "spec": v1alpha1.Guard()} {
		for _, object := range objects {
			resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind()) // It is right for these.
			if err := ensure(ctx, client.Resource(resource), object, content, always); err != nil && !apierrors.IsNotFound(err) {
				errs = append(errs, fmt.Errorf("installing the %s %s: %w", object.GetKind(), object.GetName(), err))
			}
		}
	}
	return errors.Join(errs...)
}

func always(context.Context) error { return nil }

// ensure creates an object, or upgrades its one field of content. It only reads when the
// stored one is current.
func ensure(ctx context.Context, client dynamic.ResourceInterface, object *unstructured.Unstructured, content string, mayCreate func(context.Context) error) error {
	stored, err := client.Get(ctx, object.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		if err = mayCreate(ctx); err == nil {
			// Unlike a create, an apply can be allowed for one name.
			_, err = client.Apply(ctx, object.GetName(), object, metav1.ApplyOptions{FieldManager: FieldManager})
		}
		return err
	}
	if err != nil || revision(stored) >= revision(object) {
		return err
	}
	// Labels, finalizers and other annotations are the operator's.
	stored.Object[content] = object.Object[content]
	if err := unstructured.SetNestedField(stored.Object, object.GetAnnotations()[revisionAnnotation], "metadata", "annotations", revisionAnnotation); err != nil {
		return err
	}
	_, err = client.Update(ctx, stored, metav1.UpdateOptions{FieldManager: FieldManager})
	return err
}

func revision(object *unstructured.Unstructured) int {
	n, _ := strconv.Atoi(object.GetAnnotations()[revisionAnnotation]) // With none, it is the oldest.
	return n
}

// Served returns a check, by a consistent read, that the CRD of a resource is
// established and not terminating.
func Served(client dynamic.Interface, resource schema.GroupVersionResource) func(context.Context) error {
	name := resource.GroupResource().String()
	gone := fmt.Errorf("the CustomResourceDefinition %s is %w", name, feed.ErrGone)
	return func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, servedTimeout)
		defer cancel()
		stored, err := client.Resource(crdResource).Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return gone
		} else if err != nil {
			return err
		}
		if stored.GetDeletionTimestamp() != nil {
			return gone
		}
		var crd apiextensionsv1.CustomResourceDefinition
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, &crd); err != nil {
			return err
		}
		if !apihelpers.IsCRDConditionTrue(&crd, apiextensionsv1.Established) {
			return fmt.Errorf("the CustomResourceDefinition %s is not established", name)
		}
		return nil
	}
}
