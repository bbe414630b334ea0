package source

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/ingressdomain/admission/internal/core/kinds"
)

// ServedVersion asks discovery, which any user may read, for the version in which to read a
// kind. It returns "" if the cluster serves it in none that can be read, or in no namespace.
// A server that is registered and down is an error.
func ServedVersion(ctx context.Context, client discovery.DiscoveryInterfaces, kind *kinds.Kind) (string, error) {
	resource := kind.Resource()
	versions, err := candidates(ctx, client, kind)
	if err != nil {
		return "", fmt.Errorf("discovering %s: %w", resource.Group, err)
	}
	for _, version := range versions {
		at := schema.GroupVersion{Group: resource.Group, Version: version}
		list, err := client.ServerResourcesForGroupVersionWithContext(ctx, at.String())
		switch {
		case apierrors.IsNotFound(err):
		case err != nil:
			return "", fmt.Errorf("discovering %s: %w", at, err)
		case slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool {
			return r.Name == resource.Resource && r.Namespaced == kind.Namespaced()
		}):
			return version, nil
		}
	}
	return "", nil
}

// candidates returns the versions to look in, the preferred one first.
func candidates(ctx context.Context, client discovery.DiscoveryInterfaces, kind *kinds.Kind) ([]string, error) {
	if versions := kind.Versions(); len(versions) > 0 {
		return versions, nil
	} else if kind.Resource().Group == "" {
		return []string{"v1"}, nil
	}
	// The client's own list of groups leaves out those whose server is down.
	var group metav1.APIGroup
	if err := client.RESTClient().Get().AbsPath("/apis", kind.Resource().Group).Do(ctx).Into(&group); err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	var versions []string
	for _, version := range group.Versions {
		versions = append(versions, version.Version)
	}
	return versions, nil
}
