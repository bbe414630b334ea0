package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/hooks"
	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/live/claims"
	"github.com/ingressdomain/admission/internal/live/feed"
	"github.com/ingressdomain/admission/internal/live/source"
)

// Cluster reads snapshots from an API server.
type Cluster struct {
	client  kubernetes.Interface
	dynamic dynamic.Interface
}

// Connect returns a reader of the cluster that config points at.
func Connect(config *rest.Config) (*Cluster, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1 // No limit is needed, since each list asks for one page at a time.
	config.WarningHandler = rest.NoWarnings{}
	dynamicClient, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	config.ContentType = runtime.ContentTypeProtobuf
	client, err := kubernetes.NewForConfig(config)
	return &Cluster{client: client, dynamic: dynamicClient}, err
}

// PublishedConfig returns the configuration that the plugin runs with, or nil if it
// has published none. It calls note if it sees that nothing is enforced.
func (c *Cluster) PublishedConfig(ctx context.Context, note func(string)) (*config.Configuration, error) {
	// The Helm chart names the namespace in an annotation of the webhook configuration. For any
	// other install, or a user who may not read that, it is kube-system.
	home := config.PublishedNamespace
	validating, hooksErr := c.client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Get(ctx, config.PublishedName, metav1.GetOptions{})
	if hooksErr == nil {
		if home = cmp.Or(validating.Annotations[hooks.HomeAnnotation], home); !hooks.Present(validating) {
			note("the webhook has not written its hooks, so nothing is enforced")
		}
	}
	where := "ConfigMap " + home + "/" + config.PublishedName
	published, err := c.client.CoreV1().ConfigMaps(home).Get(ctx, config.PublishedName, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err) && hooksErr != nil && !apierrors.IsNotFound(hooksErr):
		return nil, fmt.Errorf("looking for the configuration, which --config can give instead: %w", hooksErr)
	case apierrors.IsNotFound(err), err == nil && len(published.Data) == 0:
		return nil, nil
	case apierrors.IsForbidden(err):
		return nil, fmt.Errorf("reading the configuration, which --config can give instead: %w", err)
	case err != nil:
		return nil, fmt.Errorf("reading %s: %w", where, err)
	}
	cfg, err := config.LoadPublished(published.Data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", where, err)
	}
	return cfg, nil
}

// Load reads the cluster page by page, and calls progress for each object, from
// several goroutines. For the objects in updated, Admit will judge an update. Where
// the CRDs are not installed, there are no policies and no claims.
func (c *Cluster) Load(ctx context.Context, cfg *config.Configuration, updated sets.Set[Key], progress func()) (*Snapshot, error) {
	s := New(cfg)
	lists, listing := errgroup.WithContext(ctx)
	lists.Go(func() error {
		return each(listing, "namespaces", c.client.CoreV1().Namespaces(), progress, s.loadNamespace)
	})
	lists.Go(func() error { return c.loadObjects(listing, s, updated, progress) })
	lists.Go(func() error {
		return ifInstalled(each(listing, "HostClaims", c.dynamic.Resource(v1alpha1.HostClaims), progress, func(object *unstructured.Unstructured) {
			claim := claims.DigestClaim(object)
			s.Since[claim.Host] = claim.Since()
			s.LoadClaim(claim.Host, claim.Described())
		}))
	})
	lists.Go(func() error {
		return ifInstalled(each(listing, "DomainPolicies", c.dynamic.Resource(v1alpha1.DomainPolicies), progress, func(object *unstructured.Unstructured) {
			stored := source.ReadPolicy(object)
			p := &v1alpha1.DomainPolicy{ObjectMeta: metav1.ObjectMeta{Name: stored.Name, Annotations: object.GetAnnotations()}, Spec: stored.Spec}
			delete(p.Annotations, corev1.LastAppliedConfigAnnotation)
			if stored.Invalid != nil {
				p.Spec.Namespaces, p.Spec.NamespaceSelector = nil, nil // It gives nothing.
			}
			s.addPolicy(p, stored.Policy)
		}))
	})
	if err := lists.Wait(); err != nil {
		return nil, err
	}
	if err := c.loadExemptions(ctx, s, progress); err != nil {
		return nil, err
	}
	return s, nil
}

// loadObjects reads every kind that is not ignored. One in Warn holds no name, so if it
// cannot be listed, the verdicts on the rest still stand.
func (c *Cluster) loadObjects(ctx context.Context, s *Snapshot, updated sets.Set[Key], progress func()) error {
	judged := s.Config.JudgedKinds()
	served := c.Discover(ctx, slices.Concat(judged, kinds.SetupKinds()))
	c.loadSetup(ctx, s, served, progress)
	for _, kind := range judged {
		visit := func(object kinds.APIObject) {
			digest := s.reader.Digest(kind, object)
			s.SetObject(digest)
			if key := KeyOf(digest); updated.Has(key) {
				s.updated[key] = object.DeepCopyObject().(kinds.APIObject) // Without the copy, its whole page would stay in memory.
			}
		}
		var err error
		switch what := kind.String(); {
		case kind == kinds.Ingress():
			err = each(ctx, kind.Plural(), c.client.NetworkingV1().Ingresses(metav1.NamespaceAll), progress, visit)
		case kind.Typed():
			err = each(ctx, what, c.client.CoreV1().Services(metav1.NamespaceAll), progress, visit)
		case served[kind].Version == "":
			err = served[kind].Err
		default:
			at := feed.Address{REST: c.client.Discovery().RESTClient(), Resource: kind.Resource().WithVersion(served[kind].Version)}
			err = each(ctx, what, source.Lean{Address: at, Fields: source.Whole}, progress, visit)
		}
		if kind == kinds.Grant() && apierrors.IsForbidden(err) {
			s.Notes = append(s.Notes, fmt.Sprintf("grants are left out, so what they allow shows as a violation: %v", err))
		} else if kind.IsOwn() && apierrors.IsForbidden(err) {
			continue // No other verdict rests on them.
		} else if err != nil && s.Config.EnforcementOf(kind) == config.KindDeny {
			return err
		} else if err != nil {
			s.Notes = append(s.Notes, fmt.Sprintf("%s are in Warn, and are left out: %v", kind.Plural(), err))
		}
	}
	return nil
}

func (c *Cluster) loadSetup(ctx context.Context, s *Snapshot, served map[*kinds.Kind]Served, progress func()) {
	for kind, at := range served {
		if kind.IsTraefiks() && at.Version != "" {
			s.Setup.Set(kinds.TraefikCRDs())
		}
	}
	for _, kind := range kinds.SetupKinds() {
		err := served[kind].Err
		if version := served[kind].Version; version != "" {
			err = each(ctx, kind.String(), c.dynamic.Resource(kind.Resource().WithVersion(version)), progress, func(object kinds.APIObject) {
				s.Setup.Set(s.reader.Digest(kind, object))
			})
		}
		if err != nil {
			s.Notes = append(s.Notes, fmt.Sprintf("%s are left out, so a rule that turns on them may be misjudged: %v", kind.Plural(), err))
		}
	}
}

// Report returns a namespace's DomainReport, or nil if it has none.
func (c *Cluster) Report(ctx context.Context, namespace string) (*v1alpha1.DomainReportStatus, error) {
	// A get would say NotFound both for a missing report and for a missing CRD. A list tells them apart.
	list, err := c.dynamic.Resource(v1alpha1.DomainReports).Namespace(namespace).List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + v1alpha1.ReportName})
	if err != nil {
		return nil, fmt.Errorf("reading the DomainReport of %s: %w", namespace, err)
	} else if len(list.Items) == 0 {
		return nil, nil
	}
	var report v1alpha1.DomainReport
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(list.Items[0].Object, &report); err != nil {
		return nil, fmt.Errorf("reading the DomainReport of %s: %w", namespace, err)
	}
	return &report.Status, nil
}

// Served is the result of source.ServedVersion.
type Served struct {
	Version string
	Err     error
}

// Discover finds how the cluster serves some kinds.
func (c *Cluster) Discover(ctx context.Context, wanted []*kinds.Kind) map[*kinds.Kind]Served {
	found := make([]Served, len(wanted))
	var requests sync.WaitGroup
	for i, kind := range wanted {
		requests.Go(func() { found[i].Version, found[i].Err = source.ServedVersion(ctx, c.client.Discovery(), kind) })
	}
	requests.Wait()
	byKind := make(map[*kinds.Kind]Served, len(wanted))
	for i, kind := range wanted {
		byKind[kind] = found[i]
	}
	return byKind
}

func each[L runtime.Object, O feed.Object](ctx context.Context, what string, client feed.Client[L], progress func(), visit func(O)) error {
	if err := feed.Each(ctx, client, func(object O) {
		visit(object)
		progress()
	}); err != nil {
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
