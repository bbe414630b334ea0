package source

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"

	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/live/feed"
)

var crds = apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")

// definition locates a custom resource by a watch of its one CRD, so a cluster without it
// pays for a few small reads an hour.
type definition struct {
	*feed.Feed
	kind   *kinds.Kind
	client dynamic.ResourceInterface
	found  func(version string)
	// turns is shared by all definitions, so that they do not besiege an API server that is starting.
	turns *semaphore.Weighted
}

// A turn ends with the first answer, or after longestTurn, so that a CRD which cannot be read holds up no other.
const turnsAtOnce, longestTurn = 6, 5 * time.Second

func newDefinition(kind *kinds.Kind, client dynamic.Interface, turns *semaphore.Weighted) *definition {
	d := &definition{kind: kind, client: client.Resource(crds), turns: turns}
	d.Feed = feed.New(feed.ClusterScoped(d.client), feed.Options[*unstructured.Unstructured, string]{
		Name:   kind.String(),
		Only:   kind.String(),
		Pace:   feed.Rare,
		Digest: d.versionIn,
		Sink: feed.Sink[string]{
			Replace: func(versions []string) { d.found(append(versions, "")[0]) },
			Set:     func(version string) { d.found(version) },
			Delete:  func(string) { d.found("") },
		},
	})
	return d
}

func (d *definition) watch(ctx context.Context, found func(version string)) {
	if d.turns.Acquire(ctx, 1) != nil {
		return
	}
	endTurn := sync.OnceFunc(func() { d.turns.Release(1) })
	defer time.AfterFunc(longestTurn, endTurn).Stop()
	d.found = func(version string) {
		endTurn()
		found(version)
	}
	d.Run(ctx)
}

func (d *definition) locate(ctx context.Context) (string, error) {
	crd, err := d.client.Get(ctx, d.kind.String(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return d.versionIn(crd), nil
}

// versionIn returns the version to read a CRD's objects in, or "" if it serves none. It
// prefers a version that the kind knows, and then the stored one, which needs no
// conversion webhook.
func (d *definition) versionIn(object *unstructured.Unstructured) string {
	var crd struct {
		Spec struct {
			Versions []struct {
				Name    string `json:"name"`
				Served  bool   `json:"served"`
				Storage bool   `json:"storage"`
			} `json:"versions"`
		} `json:"spec"`
		Status apiextensionsv1.CustomResourceDefinitionStatus `json:"status"`
	}
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &crd) // The API server has validated it.
	if !slices.ContainsFunc(crd.Status.Conditions, func(condition apiextensionsv1.CustomResourceDefinitionCondition) bool {
		return condition.Type == apiextensionsv1.Established && condition.Status == apiextensionsv1.ConditionTrue
	}) {
		return ""
	}
	best, bestKnown := "", false
	for _, version := range crd.Spec.Versions {
		known := slices.Contains(d.kind.Versions(), version.Name)
		if version.Served && (best == "" || known && (!bestKnown || version.Storage)) {
			best, bestKnown = version.Name, known
		}
	}
	return best
}
