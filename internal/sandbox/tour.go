package sandbox

import (
	"context"
	"fmt"
	"io"
	"path/filepath"

	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/ingressdomain/admission/internal/sandbox/controlplane"
)

const (
	shop     = "shop"
	blog     = "blog"
	shopHost = "shop.example.com"
)

var steps = []struct {
	tenant, story, name, host, alias string
}{
	{shop, "uses its own host", "store", shopHost, ""},
	{blog, "tries to take it", "hijack", shopHost, ""},
	{blog, "tries again, through an nginx alias", "alias", "blog.example.org", shopHost},
	{blog, "takes a name that no policy lists", "news", "news.example.org", ""},
	{shop, "asks for that name too late", "news", "news.example.org", ""},
}

// tour prints what the server really answers, which other flags may change.
func tour(ctx context.Context, server *controlplane.Server, dir string, out io.Writer) error {
	if err := seed(ctx, server.Admin); err != nil {
		return fmt.Errorf("creating the tenants and their policy: %w", err)
	}
	fmt.Fprintf(out, "\nThe tenants are %s and %s. DomainPolicy %q gives %s to %s.\n", shop, blog, shop, shopHost, shop)

	kubeconfig := func(user string) string { return filepath.Join(dir, user+".kubeconfig") }
	if err := controlplane.WriteKubeconfig(kubeconfig("admin"), server.Admin, metav1.NamespaceDefault); err != nil {
		return err
	}
	clients := map[string]kubernetes.Interface{}
	for _, tenant := range []string{shop, blog} {
		config, err := server.Config(tenant)
		if err != nil {
			return err
		}
		if err := controlplane.WriteKubeconfig(kubeconfig(tenant), config, tenant); err != nil {
			return err
		}
		config.WarningHandler = rest.NewWarningWriter(out, rest.WarningWriterOptions{})
		if clients[tenant], err = kubernetes.NewForConfig(config); err != nil {
			return err
		}
	}

	for i, step := range steps {
		fmt.Fprintf(out, "\n%d. %s %s (Ingress %q, host %s)\n", i+1, step.tenant, step.story, step.name, step.host)
		_, err := clients[step.tenant].NetworkingV1().Ingresses(step.tenant).Create(ctx, ingress(step.name, step.host, step.alias), metav1.CreateOptions{})
		switch {
		case err == nil:
			fmt.Fprintln(out, "   admitted")
		case apierrors.IsAlreadyExists(err): // Admission comes before storage.
			fmt.Fprintln(out, "   admitted, and stored by an earlier run")
		case apierrors.IsForbidden(err):
			fmt.Fprintln(out, "   refused:", err)
		default:
			fmt.Fprintln(out, "   failed:", err)
		}
	}

	fmt.Fprintln(out, "\nTo go on with kubectl, pick one:")
	for _, user := range []string{"admin", shop, blog} {
		fmt.Fprintf(out, "  export KUBECONFIG=%q\n", kubeconfig(user))
	}
	return nil
}

func ingress(name, host, alias string) *networkingv1.Ingress {
	ing := &networkingv1.Ingress{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: networkingv1.IngressSpec{Rules: []networkingv1.IngressRule{{
			Host: host,
			IngressRuleValue: networkingv1.IngressRuleValue{HTTP: &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{{
				Path:     "/",
				PathType: new(networkingv1.PathTypePrefix),
				Backend:  networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: "web", Port: networkingv1.ServiceBackendPort{Number: 80}}},
			}}}},
		}}},
	}
	if alias != "" {
		ing.Annotations = map[string]string{"nginx.ingress.kubernetes.io/server-alias": alias}
	}
	return ing
}
