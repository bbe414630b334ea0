package sandbox

import (
	"context"
	"fmt"
	"io"
	"path/filepath"

	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/ingressdomain/admission/internal/controlplane"
	"github.com/ingressdomain/admission/internal/core/kinds"
)

const (
	shop       = "shop"
	blog       = "blog"
	shopHost   = "shop.example.com"
	sharedHost = "www.example.com"
)

// adoptionSteps is how many of the steps are about what was adopted.
const adoptionSteps = 2

var steps = []struct {
	tenant, story, host string
	object              func(host string) kinds.APIObject
}{
	{blog, "adds a path below /blog, which was adopted", sharedHost, ingress("feed", "/blog/feed", "")},
	{blog, "tries to add /checkout there", sharedHost, ingress("checkout", "/checkout", "")},
	{shop, "uses its own host", shopHost, ingress("store", "/", "")},
	{blog, "tries to take it", shopHost, ingress("hijack", "/", "")},
	{blog, "tries again, through an nginx alias", "blog.example.org", ingress("alias", "/", shopHost)},
	{blog, "tries again, with Gateway API", shopHost, route("hijack")},
	{blog, "takes a name that no policy lists", "news.example.org", ingress("news", "/", "")},
	{shop, "asks for that name too late", "news.example.org", ingress("news", "/", "")},
}

// tour prints what the server really answers, which other flags may change.
func tour(ctx context.Context, server *controlplane.Server, dir string, out io.Writer) error {
	if err := seed(ctx, server.Admin); err != nil {
		return fmt.Errorf("creating the tenants and their policy: %w", err)
	}
	fmt.Fprintf(out, "\nThe tenants are %s and %s. DomainPolicy %q gives %s to %s.\n", shop, blog, shop, shopHost, shop)

	if err := controlplane.WriteKubeconfig(kubeconfigIn(dir, "admin"), server.Admin, metav1.NamespaceDefault); err != nil {
		return err
	}
	clients := map[string]dynamic.Interface{}
	for _, tenant := range []string{shop, blog} {
		config, err := server.Config(tenant)
		if err != nil {
			return err
		}
		if err := controlplane.WriteKubeconfig(kubeconfigIn(dir, tenant), config, tenant); err != nil {
			return err
		}
		config.WarningHandler = rest.NewWarningWriter(out, rest.WarningWriterOptions{})
		if clients[tenant], err = dynamic.NewForConfig(config); err != nil {
			return err
		}
	}

	shown := steps
	if _, err := clients[shop].Resource(networkingv1.SchemeGroupVersion.WithResource("ingresses")).Namespace(shop).Get(ctx, "www", metav1.GetOptions{}); apierrors.IsNotFound(err) {
		shown = steps[adoptionSteps:] // Nothing ran before the plugin in this folder.
	}
	for i, step := range shown {
		sent := step.object(step.host)
		fmt.Fprintf(out, "\n%d. %s %s (%s %q, host %s)\n", i+1, step.tenant, step.story, sent.GetObjectKind().GroupVersionKind().Kind, sent.GetName(), step.host)
		err := create(ctx, clients[step.tenant], step.tenant, sent)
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

	return nil
}

func printKubeconfigs(dir string, out io.Writer) {
	fmt.Fprintln(out, "\nTo go on with kubectl, pick one:")
	for _, user := range []string{"admin", shop, blog} {
		fmt.Fprintf(out, "  export KUBECONFIG=%q\n", kubeconfigIn(dir, user))
	}
	fmt.Fprintln(out, "As a tenant, see where you stand with:\n  kubectl get domainreport hosts -o yaml")
}

func kubeconfigIn(dir, user string) string { return filepath.Join(dir, user+".kubeconfig") }

func create(ctx context.Context, client dynamic.Interface, namespace string, sent kinds.APIObject) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(sent)
	if err != nil {
		return err
	}
	delete(fields, "status")
	resource, _ := meta.UnsafeGuessKindToResource(sent.GetObjectKind().GroupVersionKind())
	_, err = client.Resource(resource).Namespace(namespace).Create(ctx, &unstructured.Unstructured{Object: fields}, metav1.CreateOptions{})
	return err
}

func ingress(name, path, alias string) func(host string) kinds.APIObject {
	return func(host string) kinds.APIObject {
		ing := &networkingv1.Ingress{
			TypeMeta:   metav1.TypeMeta{APIVersion: networkingv1.SchemeGroupVersion.String(), Kind: "Ingress"},
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec: networkingv1.IngressSpec{Rules: []networkingv1.IngressRule{{
				Host: host,
				IngressRuleValue: networkingv1.IngressRuleValue{HTTP: &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{{
					Path:     path,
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
}

func route(name string) func(host string) kinds.APIObject {
	return func(host string) kinds.APIObject {
		return &gatewayv1.HTTPRoute{
			TypeMeta:   metav1.TypeMeta{APIVersion: gatewayv1.GroupVersion.String(), Kind: "HTTPRoute"},
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec: gatewayv1.HTTPRouteSpec{
				CommonRouteSpec: gatewayv1.CommonRouteSpec{ParentRefs: []gatewayv1.ParentReference{{Name: "shared", Namespace: new(gatewayv1.Namespace("edge"))}}},
				Hostnames:       []gatewayv1.Hostname{gatewayv1.Hostname(host)},
			},
		}
	}
}
