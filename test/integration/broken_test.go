//go:build outages

package integration

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/crds"
	"github.com/ingressdomain/admission/test/internal/request"
)

// TestOutageOfAKindStopsOnlyNewNames starts servers on a cluster in which two kinds cannot be
// listed: one has an aggregated server that is missing, and one a conversion webhook.
func TestOutageOfAKindStopsOnlyNewNames(t *testing.T) {
	t.Parallel()
	c := cluster.New(t)
	lenient := c.Start(t, c.Plugin(t, "")...).Synced(t) // It adopts every kind, which a broken one would hold up.
	lenient.RestartWith(t, c.Plugin(t, "otherKinds: Warn")...)
	lenient.Synced(t).AddTenants(t, "shop", "other")
	lenient.Apply(t, fixture.RawPolicy("shop", "hosts: [shop.test], namespaces: [shop]"), fixture.Unstructured(fixture.Ingress("shop", "web", fixture.Hosts("held.test"))))

	broken := cluster.Objects(t, `
{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.route.openshift.io}, spec: {group: route.openshift.io, version: v1,
  groupPriorityMinimum: 100, versionPriority: 1, insecureSkipTLSVerify: true, service: {namespace: default, name: missing}}}
---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: httpproxies.projectcontour.io},
  spec: {group: projectcontour.io, scope: Namespaced, names: {kind: HTTPProxy, plural: httpproxies},
    conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: "https://127.0.0.1:1"}}},
    versions: [{name: v1beta1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}},
      {name: v1, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}]}}`)
	lenient.Apply(t, broken[0])
	crds.Install(t, lenient, broken[1])
	fixture.Must(t, request.Create(t.Context(), lenient.Client, fixture.Object("projectcontour.io/v1beta1 HTTPProxy", "shop", "web", "")).Err)
	lenient.Restart(t)
	strict := c.Start(t, c.Plugin(t, "otherKinds: Deny")...).Synced(t)

	try := func(s *cluster.Server, object *unstructured.Unstructured) cluster.Answer {
		return request.Create(cluster.Once(t.Context()), s.Client, object, metav1.DryRunAll)
	}
	ingress := func(namespace, host string) *unstructured.Unstructured {
		return fixture.Unstructured(fixture.Ingress(namespace, "new", fixture.Hosts(host)))
	}
	fixture.Must(t, try(lenient.Synced(t), ingress("other", "free.test")).Is(admitted))
	crds.Install(t, lenient, crds.Schemaless(t, fixture.Certificate))
	for _, tc := range []struct {
		object  *unstructured.Unstructured
		verdict string
	}{
		{ingress("shop", "shop.test"), admitted},
		{ingress("other", "shop.test"), "HostNotOwned"},
		{ingress("shop", "held.test"), admitted},
		{ingress("other", "held.test"), "HostClaimed"},
		{fixture.Object(fixture.Service, "other", "web", port), admitted},
		{fixture.Object(fixture.Certificate, "shop", "web", "dnsNames: [held.test, db.shop.svc]"), admitted},
	} {
		fixture.Eventually(t, func() error { return request.Create(t.Context(), strict.Client, tc.object).Is(tc.verdict) })
		_ = request.Delete(t.Context(), strict.Client, tc.object) // It may have been refused.
	}
	contains(t, cluster.Tool(t, 0, "kinds", "--kubeconfig", strict.Kubeconfig(t)), "Deny         unknown\n", "Deny         no\n", "Deny         v1\n")

	expectWaitFor := func(resource string) {
		fixture.Eventually(t, func() error {
			answer := try(strict, ingress("other", "free.test"))
			if !strings.Contains(fmt.Sprint(answer.Err), resource+" are not synced") {
				return errors.Join(errors.New("it does not wait for "+resource), answer.Err)
			}
			return answer.Is("503")
		})
	}
	expectWaitFor("routes.route.openshift.io")
	fixture.Must(t, request.Delete(t.Context(), strict.Client, broken[0]))
	expectWaitFor("httpproxies.projectcontour.io")
	_, err := strict.Dynamic.Resource(fixture.CRDs).Patch(t.Context(), broken[1].GetName(), types.MergePatchType,
		[]byte(`{"spec": {"conversion": {"strategy": "None", "webhook": null}}}`), metav1.PatchOptions{})
	fixture.Must(t, err)
	fixture.Eventually(t, func() error { return try(strict, ingress("other", "free.test")).Is(admitted) })
}
