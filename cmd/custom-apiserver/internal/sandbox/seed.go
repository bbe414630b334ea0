package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/controlplane"
)

// runThings stores, with the plugin off, what it will find and adopt.
func runThings(ctx context.Context, admin *rest.Config, out io.Writer) error {
	client, err := kubernetes.NewForConfig(admin)
	if err != nil {
		return err
	}
	dynamicClient, err := dynamic.NewForConfig(admin)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "\nWith the plugin off, %s serves %s, and %s serves /blog on that host.\nThe server now restarts with the plugin on, and no settings.\n", shop, sharedHost, blog)
	for _, running := range []struct{ tenant, path string }{{shop, "/"}, {blog, "/blog"}} {
		if err := controlplane.AddTenant(ctx, client, running.tenant); err != nil {
			return err
		}
		if err := create(ctx, dynamicClient, running.tenant, ingress("www", running.path, "")(sharedHost)); err != nil && !apierrors.IsAlreadyExists(err) {
			return err
		}
		if running.tenant == shop {
			time.Sleep(time.Second) // The older object holds the name, and ages are in whole seconds.
		}
	}
	return nil
}

// seed creates what is missing, and leaves what an earlier run's user has changed.
func seed(ctx context.Context, admin *rest.Config) error {
	admin = rest.CopyConfig(admin)
	admin.WarningHandler = rest.NoWarnings{} // Or the plugin would warn that it cannot preview the policy yet.
	client, err := kubernetes.NewForConfig(admin)
	if err != nil {
		return err
	}
	dynamicClient, err := dynamic.NewForConfig(admin)
	if err != nil {
		return err
	}
	for _, tenant := range []string{shop, blog} {
		if err := controlplane.AddTenant(ctx, client, tenant); err != nil {
			return err
		}
	}

	if err := installGatewayAPI(ctx, admin); err != nil {
		return err
	}
	for _, crd := range v1alpha1.CRDs() {
		if err := controlplane.AwaitCRD(ctx, admin, crd.GetName()); err != nil {
			return err
		}
	}
	if err := showOwnPolicy(ctx, client, shop); err != nil {
		return err
	}
	policy, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&v1alpha1.DomainPolicy{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.SchemeGroupVersion.String(), Kind: "DomainPolicy"},
		ObjectMeta: metav1.ObjectMeta{Name: shop},
		Spec:       v1alpha1.DomainPolicySpec{Hosts: []string{shopHost, "*." + shopHost}, Namespaces: []string{shop}},
	})
	if err != nil {
		return err
	}
	return controlplane.UnlessExists(dynamicClient.Resource(v1alpha1.DomainPolicies).Create(ctx, &unstructured.Unstructured{Object: policy}, metav1.CreateOptions{}))
}

// showOwnPolicy lets a tenant read the policy of its name, and wait for that to be Ready.
func showOwnPolicy(ctx context.Context, client kubernetes.Interface, tenant string) error {
	meta := metav1.ObjectMeta{Name: "tenant-policy-" + tenant}
	return errors.Join(
		controlplane.UnlessExists(client.RbacV1().ClusterRoles().Create(ctx, &rbacv1.ClusterRole{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{{
			APIGroups: []string{v1alpha1.GroupName}, Resources: []string{v1alpha1.DomainPolicies.Resource}, ResourceNames: []string{tenant}, Verbs: []string{"get", "list", "watch"},
		}}}, metav1.CreateOptions{})),
		controlplane.UnlessExists(client.RbacV1().ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{
			ObjectMeta: meta,
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: meta.Name},
			Subjects:   []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: tenant}},
		}, metav1.CreateOptions{})),
	)
}
