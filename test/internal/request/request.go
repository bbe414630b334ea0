// Package request writes objects of any kind to a real server, and records its answers.
package request

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
)

// Create sends an object.
func Create(ctx context.Context, client *cluster.Client, object *unstructured.Unstructured, dryRun ...string) cluster.Answer {
	body, err := object.MarshalJSON()
	if err != nil {
		return cluster.Answer{Err: err}
	}
	root := "/apis"
	if object.GroupVersionKind().Group == "" {
		root = "/api"
	}
	return cluster.Send(ctx, client.Kube.Discovery().RESTClient().Post().AbsPath(root, object.GetAPIVersion()).
		NamespaceIfScoped(object.GetNamespace(), object.GetNamespace() != "").Resource(fixture.ResourceOf(object).Resource).
		SetHeader("Content-Type", "application/json").Body(body), dryRun...)
}

// Apply creates or updates an object.
func Apply(ctx context.Context, client *cluster.Client, object *unstructured.Unstructured, dryRun ...string) cluster.Answer {
	return cluster.Ask(ctx, func(ctx context.Context) error { return client.ApplyOne(ctx, object, dryRun...) })
}

// Delete deletes the object of this kind and name.
func Delete(ctx context.Context, client *cluster.Client, object *unstructured.Unstructured) error {
	return client.Dynamic.Resource(fixture.ResourceOf(object)).Namespace(object.GetNamespace()).Delete(ctx, object.GetName(), metav1.DeleteOptions{})
}
