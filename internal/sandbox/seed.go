package sandbox

import (
	"context"
	"errors"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/install"
)

const (
	seedPoll    = 50 * time.Millisecond
	seedTimeout = time.Minute
)

// seed creates what is missing, and leaves what an earlier run's user has changed.
func seed(ctx context.Context, admin *rest.Config) error {
	client, err := kubernetes.NewForConfig(admin)
	if err != nil {
		return err
	}
	dynamicClient, err := dynamic.NewForConfig(admin)
	if err != nil {
		return err
	}
	for _, tenant := range []string{shop, blog} {
		if err := AddTenant(ctx, client, tenant); err != nil {
			return err
		}
	}

	served := install.Served(dynamicClient, v1alpha1.DomainPolicies)
	if wait.PollUntilContextTimeout(ctx, seedPoll, seedTimeout, true, func(ctx context.Context) (bool, error) { return served(ctx) == nil, nil }) != nil {
		return served(ctx)
	}
	policy, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&v1alpha1.DomainPolicy{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.SchemeGroupVersion.String(), Kind: "DomainPolicy"},
		ObjectMeta: metav1.ObjectMeta{Name: shop},
		Spec:       v1alpha1.DomainPolicySpec{Hosts: []string{shopHost, "*." + shopHost}, Namespaces: []string{shop}},
	})
	if err != nil {
		return err
	}
	return unlessExists(dynamicClient.Resource(v1alpha1.DomainPolicies).Create(ctx, &unstructured.Unstructured{Object: policy}, metav1.CreateOptions{}))
}

// AddTenant creates a namespace, and lets the user of the same name manage its
// Ingresses and Services and nothing else. It returns once that is in effect.
func AddTenant(ctx context.Context, client kubernetes.Interface, name string) error {
	// A terminating namespace refuses all three, so it is left as it is.
	if existing, err := client.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{}); err == nil && existing.DeletionTimestamp != nil {
		return nil
	}
	meta := metav1.ObjectMeta{Name: "tenant"}
	all := []string{rbacv1.VerbAll}
	err := errors.Join(
		unlessExists(client.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})),
		unlessExists(client.RbacV1().Roles(name).Create(ctx, &rbacv1.Role{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{networkingv1.GroupName}, Resources: []string{"ingresses", "ingresses/status"}, Verbs: all},
			{APIGroups: []string{corev1.GroupName}, Resources: []string{"services"}, Verbs: all},
		}}, metav1.CreateOptions{})),
		unlessExists(client.RbacV1().RoleBindings(name).Create(ctx, &rbacv1.RoleBinding{
			ObjectMeta: meta,
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: meta.Name},
			Subjects:   []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: name}},
		}, metav1.CreateOptions{})),
	)
	if err != nil {
		return err
	}

	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User:               name,
		ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: name, Verb: "create", Group: networkingv1.GroupName, Resource: "ingresses"},
	}}
	return wait.PollUntilContextTimeout(ctx, seedPoll, seedTimeout, true, func(ctx context.Context) (bool, error) {
		answer, err := client.AuthorizationV1().SubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
		return err == nil && answer.Status.Allowed, err
	})
}

func unlessExists[T runtime.Object](_ T, err error) error {
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}
