package snapshot

import (
	"context"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/feed"
	"github.com/ingressdomain/admission/internal/install"
	"github.com/ingressdomain/admission/plugin/ingressdomain/claims"
	"github.com/ingressdomain/admission/plugin/ingressdomain/config"
	"github.com/ingressdomain/admission/plugin/ingressdomain/source"
)

// Cluster reads snapshots from an API server.
type Cluster struct {
	client  kubernetes.Interface
	dynamic dynamic.Interface
}

// Connect returns a reader of the cluster that config points at.
func Connect(config *rest.Config) (*Cluster, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1 // Each list has one request under way at a time.
	dynamicClient, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	config.ContentType = runtime.ContentTypeProtobuf
	client, err := kubernetes.NewForConfig(config)
	return &Cluster{client, dynamicClient}, err
}

// PublishedConfig returns the configuration that the plugin runs with, or nil if it
// has published none.
func (c *Cluster) PublishedConfig(ctx context.Context) (*config.Configuration, error) {
	const where = "ConfigMap " + install.ConfigMapNamespace + "/" + install.ConfigMapName
	published, err := c.client.CoreV1().ConfigMaps(install.ConfigMapNamespace).Get(ctx, install.ConfigMapName, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return nil, nil
	case apierrors.IsForbidden(err):
		return nil, fmt.Errorf("reading the configuration, which --config can give instead: %w", err)
	case err != nil:
		return nil, fmt.Errorf("reading %s: %w", where, err)
	}
	cfg, err := config.Load(strings.NewReader(published.Data[install.ConfigMapKey]))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", where, err)
	}
	return cfg, nil
}

// Load reads the cluster page by page, and calls progress for each object, from
// several goroutines. For the Ingresses in updated, Admit will judge an update. Where
// the CRDs are not installed, there are no policies and no claims.
func (c *Cluster) Load(ctx context.Context, cfg *config.Configuration, updated sets.Set[types.NamespacedName], progress func()) (*Snapshot, error) {
	s := New(cfg)
	lists, ctx := errgroup.WithContext(ctx)
	lists.Go(func() error {
		return each(ctx, "namespaces", c.client.CoreV1().Namespaces(), progress, s.addNamespace)
	})
	lists.Go(func() error {
		return each(ctx, "Ingresses", c.client.NetworkingV1().Ingresses(corev1.NamespaceAll), progress, func(ing *networkingv1.Ingress) {
			digest := claims.Digest(s.reader, ing)
			s.Table.SetIngress(digest)
			if updated.Has(digest.NamespacedName) {
				s.stored[digest.NamespacedName] = ing.DeepCopy() // Or it would keep its page.
			}
		})
	})
	lists.Go(func() error {
		return ifInstalled(each(ctx, "HostClaims", c.dynamic.Resource(v1alpha1.HostClaims), progress, func(object *unstructured.Unstructured) {
			s.addClaim(claims.DigestClaim(object))
		}))
	})
	lists.Go(func() error {
		return ifInstalled(each(ctx, "DomainPolicies", c.dynamic.Resource(v1alpha1.DomainPolicies), progress, func(object *unstructured.Unstructured) {
			p, _ := source.Decode(object)
			compiled, err := source.Compile(object)
			if err != nil {
				p.Spec.Namespaces, p.Spec.NamespaceSelector = nil, nil // It grants nothing.
			}
			s.addPolicy(p, compiled)
		}))
	})
	return s, lists.Wait()
}

func each[L runtime.Object, O feed.Object](ctx context.Context, what string, client feed.Client[L], progress func(), visit func(O)) error {
	err := feed.Each(ctx, client, func(object O) {
		visit(object)
		progress()
	})
	if err != nil {
		return fmt.Errorf("listing %s: %w", what, err)
	}
	return nil
}

func ifInstalled(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
