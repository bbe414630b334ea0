package integration

import (
	"encoding/json"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/crds"
	"github.com/ingressdomain/admission/test/internal/request"
)

// TestTheDeepestObjectStopsNothing stores objects with as many levels as JSON decoders allow. A list or a watch event
// around one has more.
func TestTheDeepestObjectStopsNothing(t *testing.T) {
	t.Parallel()
	const levels = 10000 - 2 // The object and its spec are the first two.
	var deep any
	fixture.Must(t, json.Unmarshal([]byte(strings.Repeat("[", levels)+strings.Repeat("]", levels)), &deep))

	c := cluster.New(t)
	s := c.Start(t, c.Plugin(t, "otherKinds: Deny")...)
	crds.Install(t, s, crds.Schemaless(t, fixture.VirtualService), crds.Schemaless(t, fixture.OpenShiftRoute))
	s.Synced(t).AddTenants(t, "deep", "other")
	for _, object := range []*unstructured.Unstructured{
		fixture.Object(fixture.VirtualService, "deep", "web", "hosts: [istio.example.com], gateways: [edge]"),
		fixture.Object(fixture.OpenShiftRoute, "deep", "web", "host: route.example.com"),
	} {
		fixture.Must(t, unstructured.SetNestedField(object.Object, deep, "spec", "unknown"))
		fixture.Eventually(t, func() error { return request.Create(t.Context(), s.Client, object).Is(admitted) })
	}

	areRead := func() {
		t.Helper()
		s.Apply(t, fixture.RawPolicy("taken", "hosts: [istio.example.com, route.example.com], namespaces: [other]"))
		fixture.Eventually(t, func() error {
			return equal(strings.Count(cluster.Grep(s.Metrics(t), "ingressdomain_objects_in_violation{"), "} 1\n"), 2)
		})
		fixture.Eventually(t, func() error {
			return s.Create(t.Context(), fixture.Ingress("other", "web", fixture.Hosts("free.example.com")), metav1.DryRunAll).Is(admitted)
		})
	}
	areRead() // By the watches.
	s.Restart(t)
	areRead() // By lists.
	contains(t, cluster.Tool(t, 1, "audit", "--kubeconfig", s.Kubeconfig(t)), "istio.example.com", "route.example.com")
}
