package controlplane

import (
	"context"
	"errors"
	"fmt"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	gatewayx "sigs.k8s.io/gateway-api/apisx/v1alpha1"

	"github.com/ingressdomain/admission/api/v1alpha1"
)

// AddTenant creates a namespace, and lets the user of the same name manage its
// Ingresses, Gateway API objects, Services and grants, and read its report. It returns once that
// is in effect.
func AddTenant(ctx context.Context, client kubernetes.Interface, name string) error {
	// A terminating namespace refuses new objects, so it is left as it is.
	if existing, err := client.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{}); err == nil && existing.DeletionTimestamp != nil {
		return nil
	}
	if err := UnlessExists(client.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})); err != nil {
		return err
	}
	// These are separate roles because an existing role is never updated, and a kept sandbox may
	// have only the first.
	all, reading := []string{rbacv1.VerbAll}, []string{"get", "list", "watch"}
	return errors.Join(
		Grant(ctx, client, name, "tenant",
			rbacv1.PolicyRule{APIGroups: []string{networkingv1.GroupName}, Resources: []string{"ingresses", "ingresses/status"}, Verbs: all},
			rbacv1.PolicyRule{APIGroups: []string{corev1.GroupName}, Resources: []string{"services"}, Verbs: all}),
		Grant(ctx, client, name, "tenant-gateway-api",
			rbacv1.PolicyRule{APIGroups: []string{gatewayv1.GroupName, gatewayx.GroupName}, Resources: []string{rbacv1.ResourceAll}, Verbs: all}),
		Grant(ctx, client, name, "tenant-grants",
			rbacv1.PolicyRule{APIGroups: []string{v1alpha1.GroupName}, Resources: []string{v1alpha1.DomainGrants.Resource}, Verbs: all}),
		Grant(ctx, client, name, "tenant-ownership",
			rbacv1.PolicyRule{APIGroups: []string{v1alpha1.GroupName}, Resources: []string{v1alpha1.DomainEvictions.Resource, v1alpha1.DomainProofs.Resource}, Verbs: all}),
		Grant(ctx, client, name, "tenant-report",
			rbacv1.PolicyRule{APIGroups: []string{v1alpha1.GroupName}, Resources: []string{v1alpha1.DomainReports.Resource}, Verbs: reading},
			rbacv1.PolicyRule{APIGroups: []string{corev1.GroupName}, Resources: []string{"events"}, Verbs: reading}),
	)
}

// Grant gives a tenant a role in its namespace, and waits until the first rule is in effect.
func Grant(ctx context.Context, client kubernetes.Interface, tenant, role string, rules ...rbacv1.PolicyRule) error {
	meta := metav1.ObjectMeta{Name: role}
	err := errors.Join(
		UnlessExists(client.RbacV1().Roles(tenant).Create(ctx, &rbacv1.Role{ObjectMeta: meta, Rules: rules}, metav1.CreateOptions{})),
		UnlessExists(client.RbacV1().RoleBindings(tenant).Create(ctx, &rbacv1.RoleBinding{
			ObjectMeta: meta,
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: role},
			Subjects:   []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: tenant}},
		}, metav1.CreateOptions{})),
	)
	if err != nil {
		return err
	}

	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User:               tenant,
		ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: tenant, Verb: rules[0].Verbs[0], Group: rules[0].APIGroups[0], Resource: rules[0].Resources[0]},
	}}
	return wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		answer, err := client.AuthorizationV1().SubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
		return err == nil && answer.Status.Allowed, err
	})
}

// AwaitCRD returns once a CRD of any project is established, or fails after a minute.
func AwaitCRD(ctx context.Context, admin *rest.Config, name string) error {
	client, err := apiextensionsclient.NewForConfig(admin)
	if err != nil {
		return err
	}
	var last error
	if wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		var crd *apiextensionsv1.CustomResourceDefinition
		crd, last = client.CustomResourceDefinitions().Get(ctx, name, metav1.GetOptions{})
		return last == nil && apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established), nil
	}) != nil {
		return errors.Join(fmt.Errorf("the CustomResourceDefinition %s is not established", name), last)
	}
	return nil
}

// UnlessExists takes the result of a create, and drops the error that says that the object exists.
func UnlessExists[T runtime.Object](_ T, err error) error {
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}
