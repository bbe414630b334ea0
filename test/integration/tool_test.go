package integration

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/request"
)

func TestTheToolReadsACluster(t *testing.T) {
	t.Parallel()
	s := inTree(t).first
	s.AddTenants(t, "shop", "pay")
	s.Apply(t, fixture.RawPolicy("tool-shop", `hosts: ["*.tool.test"], namespaces: [shop]`),
		fixture.RawPolicy("tool-pool", `hosts: ["*.pool.tool.test"], namespaceSelector: {}, sharing: FirstCome`))
	stored := fixture.Ingress("shop", "web", fixture.Hosts("pay.tool.test", "x.pool.tool.test"))
	withClass := fixture.With(stored, func(ing *networkingv1.Ingress) { ing.Spec.IngressClassName = new("defaulted") })
	fixture.Must(t, s.Create(t.Context(), withClass).Is(admitted))
	s.Apply(t, fixture.RawPolicy("tool-pay", `hosts: [pay.tool.test], namespaces: [pay]`))
	kubeconfig := s.Kubeconfig(t)
	tool := func(code int, args ...string) string {
		return cluster.Tool(t, code, append(args, "--kubeconfig", kubeconfig)...)
	}

	fixture.Must(t, equal(tool(0, "explain", "Pay.tool.test.", "-n", "pay"), `Host:      pay.tool.test
Pattern:   pay.tool.test
Policy:    DomainPolicy "tool-pay" for pay
Owners:    pay
Outranks:  *.tool.test (from the right, "pay" beats "*")
Claim:     none
Used by:   shop/web at spec.rules[0].host, in violation (HostNotOwned)
Verdict:   pay may use it
Chain:     DomainPolicy "tool-pay" for pay
`))
	contains(t, tool(1, "explain", "x.pool.tool.test", "-n", "pay"), "Claim:     shop\n", "pay is refused: HostClaimed")
	contains(t, tool(0, "explain", "configured.test", "-o", "json"), `"configured": true`)
	contains(t, tool(0, "explain", "configured.test", "--config", s.Cluster.WriteFile(t, "deny.yaml", "unlistedHosts: Deny")), "unlistedHosts: Deny decides")

	fixture.Must(t, equal(tool(1, "tree", "tool.test"), `tool.test
├── *.tool.test  DomainPolicy "tool-shop" for shop
├── pay.tool.test  DomainPolicy "tool-pay" for pay; used by shop; VIOLATION by shop
└── pool.tool.test
    ├── *.pool.tool.test  DomainPolicy "tool-pool" for all namespaces, as a first-come pool
    └── x.pool.tool.test  claimed by shop; used by shop
`))

	var audit struct {
		Results []struct {
			Name    string
			Allowed bool
		}
	}
	fixture.Must(t, json.Unmarshal([]byte(tool(1, "audit", "-n", "shop", "-o", "json")), &audit))
	if len(audit.Results) != 1 || audit.Results[0].Name != "web" || audit.Results[0].Allowed {
		t.Errorf("audit gave %+v", audit)
	}
	tool(0, "audit", "-n", "pay")
	tool(2, "audit", "-n", "misspelt")

	check := func(code int, parts ...fixture.Part) string {
		text, err := yaml.Marshal(fixture.With(stored, parts...))
		fixture.Must(t, err)
		return tool(code, "check", "--cluster", s.Cluster.WriteFile(t, "ingress.yaml", string(text)))
	}
	contains(t, check(0, fixture.Label("x", "y")), "warning: Ingress shop/web: spec.rules[0].host: HostNotOwned")
	contains(t, check(1, fixture.Hosts("www.tool.test")), "error: Ingress shop/web: spec.rules[0].host: HostNotOwned")
	contains(t, check(1, func(ing *networkingv1.Ingress) { ing.Namespace = "pay" }), `HostClaimed: "x.pool.tool.test" is held by namespace "shop"`)
}

func TestTheToolReadsOtherKinds(t *testing.T) {
	t.Parallel()
	s := inTree(t).first
	s.AddTenants(t, "front", "router", "squatter")
	s.Apply(t, fixture.RawPolicy("front", "namespaces: [front], privileges: [Edge]"), fixture.Gateway("front", "shared", "x.kinds.test"),
		fixture.Route("router", "web", "x.kinds.test"),
		fixture.GatewayAPI("TLSRoute", "squatter", "web", fixture.OnEdge+", hostnames: [x.kinds.test], "+toBackend))
	kubeconfig := "--kubeconfig=" + s.Kubeconfig(t)

	contains(t, cluster.Tool(t, 0, "explain", "x.kinds.test", kubeconfig), "Claim:    router\nSince:    20", `Used by:  Gateway front/shared at spec.listeners[0].hostname, by the Edge privilege
          HTTPRoute router/web at spec.hostnames[0]
          TLSRoute squatter/web at spec.hostnames[0], with a warning (HostClaimed)
`)
	contains(t, cluster.Tool(t, 0, "tree", "kinds.test", kubeconfig), "claimed by router; used by front, router, squatter; warning for squatter")
	contains(t, cluster.Tool(t, 0, "audit", "-n", "squatter", kubeconfig), "TLSRoute squatter/web: warning: spec.hostnames[0]: HostClaimed")
	contains(t, cluster.Tool(t, 1, "audit", "-n", "squatter", "--other-kinds=Deny", kubeconfig), "TLSRoute squatter/web: error: ", "refused: squatter")

	// A user with the rights that Ingresses alone need can still audit, unless a kind is enforced.
	s.Apply(t, cluster.Objects(t, `
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: auditor},
  rules: [{apiGroups: ["", networking.k8s.io, ingressdomain.dev], resources: ["*"], verbs: [get, list]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: auditor},
  roleRef: {kind: ClusterRole, name: auditor}, subjects: [{kind: User, name: auditor}]}`)...)
	fixture.Eventually(t, func() error {
		_, err := s.As(t, "auditor").Policies().List(t.Context(), metav1.ListOptions{Limit: 1})
		return err
	})
	cluster.Tool(t, 0, "audit", "-n", "squatter", "--as=auditor", "--other-kinds=Warn", kubeconfig)
	cluster.Tool(t, 2, "audit", "--as=auditor", kubeconfig)
}

func TestAPreviewSeesNamespacesAndExemptionsGo(t *testing.T) {
	t.Parallel()
	s := inTree(t).first
	const bare = "{apiVersion: v1, kind: Namespace, metadata: {name: %s}}"
	labelled := func(name string) *unstructured.Unstructured {
		namespace := cluster.Objects(t, fmt.Sprintf(bare, name))[0]
		namespace.SetLabels(map[string]string{"preview.test/team": "a"})
		return namespace
	}
	byClient, byServer, byHand := labelled("by-client"), labelled("by-server"), labelled("by-hand")
	last, _ := byClient.MarshalJSON()
	byClient.SetAnnotations(map[string]string{corev1.LastAppliedConfigAnnotation: string(last)})
	_, err := s.Dynamic.Resource(fixture.ResourceOf(byServer)).Apply(t.Context(), "by-server", byServer, metav1.ApplyOptions{FieldManager: "kubectl"})
	fixture.Must(t, err)
	s.Apply(t, byClient, byHand, fixture.RawPolicy("preview", `hosts: ["{namespace}.preview.test"], namespaceSelector: {matchLabels: {preview.test/team: a}}`))

	kubeconfig := "--kubeconfig=" + s.Kubeconfig(t)
	for name, code := range map[string]int{"by-client": 1, "by-server": 1, "by-hand": 0} {
		s.Apply(t, fixture.Unstructured(fixture.Ingress(name, "web", fixture.Hosts(name+".preview.test"))))
		cluster.Tool(t, code, "audit", "-n", name, "-f", s.Cluster.WriteFile(t, "namespace.yaml", fmt.Sprintf(bare, name)), kubeconfig)
	}

	exemption := fixture.Exemption("preview", time.Hour, "namespaces: [by-hand]")
	s.Apply(t, exemption, fixture.Unstructured(fixture.Ingress("by-hand", "squat", fixture.Hosts("by-client.preview.test"))))
	t.Cleanup(func() { _ = request.Delete(context.Background(), s.Client, exemption) })
	contains(t, cluster.Tool(t, 0, "audit", "-n", "by-hand", "--delete-file", s.Cluster.WriteFile(t, "gone.yaml", fmt.Sprintf(bare, "by-hand")), kubeconfig), "These would end:\n  by-hand/squat")
	text, _ := exemption.MarshalJSON()
	if out := cluster.Tool(t, 1, "audit", "-n", "by-hand", "-o=json", "--delete-file", s.Cluster.WriteFile(t, "exemption.json", string(text)), kubeconfig); strings.Contains(out, `"exemptions"`) {
		t.Errorf("the exemption stays: %s", out)
	}
}

func TestAnEmptiedSelectorIsRefused(t *testing.T) {
	t.Parallel()
	s := inTree(t).first
	s.AddTenants(t, "selectors")
	for _, with := range []func(string) *unstructured.Unstructured{
		func(spec string) *unstructured.Unstructured { return fixture.RawPolicy("selectors", spec) },
		func(spec string) *unstructured.Unstructured {
			return fixture.Object(fixture.Grant, "selectors", "a", "hosts: [selectors.test], "+spec)
		},
		func(spec string) *unstructured.Unstructured { return fixture.Exemption("selectors", time.Hour, spec) },
	} {
		refused := func(err error) error {
			if !strings.Contains(fmt.Sprint(err), "with nothing in it") {
				return errors.Join(fmt.Errorf("the %s is not refused", with("namespaces: [a]").GetKind()), err)
			}
			return nil
		}
		fixture.Must(t, request.Create(t.Context(), s.Client, with("namespaceSelector: {}"), metav1.DryRunAll).Err)
		stored := with("namespaceSelector: {matchLabels: {selectors.test/team: a}}")
		for _, selector := range []string{"{matchLabels: null}", "{matchLabels: {}}", "{matchExpressions: null}", "{matchLabels: {a: b}, matchExpressions: []}"} {
			fixture.Eventually(t, func() error {
				return refused(request.Create(t.Context(), s.Client, with("namespaceSelector: "+selector), metav1.DryRunAll).Err)
			})
		}
		s.Apply(t, stored)
		// The server's own apply, and then what kubectl's sends.
		if err := s.ApplyOne(t.Context(), with("namespaceSelector: {matchLabels: null}"), metav1.DryRunAll); !apierrors.IsInvalid(err) {
			t.Errorf("an apply gets %v", err)
		}
		patch := fmt.Sprintf(`{"metadata": {"annotations": {%q: %q}}, "spec": {"namespaceSelector": {"matchLabels": null}}}`, corev1.LastAppliedConfigAnnotation, `{"spec":{"namespaceSelector":{"matchLabels":null}}}`)
		_, err := s.Dynamic.Resource(fixture.ResourceOf(stored)).Namespace(stored.GetNamespace()).Patch(t.Context(), stored.GetName(), types.MergePatchType, []byte(patch), metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
		fixture.Must(t, errors.Join(refused(err), request.Delete(t.Context(), s.Client, stored)))
	}
}
