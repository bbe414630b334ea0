package integration

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/request"
)

var evictionScenes = map[string]func(*scene){
	"an owner is told of an intruder, and an eviction tells that": func(s *scene) {
		evict := func(tenant, hosts string, dryRun ...string) cluster.Answer {
			return request.Create(s.Context(), s.server.As(s, tenant), fixture.Object(fixture.Eviction, tenant, "mine", s.expand("hosts: "+hosts)), dryRun...)
		}
		s.expect(admitted, s.create(s.b, "web", fixture.Path(s.host("jobs"), "/login")))
		s.expect("HostClaimed", evict(s.a, "[jobs.$D]"))
		s.expect("WildcardNotOwned", evict(s.a, `["*.$D"]`))
		s.policy("jobs", "hosts: [jobs.$D], namespaces: [$A]")
		s.says(s.settle(warned, func() cluster.Answer { return s.try(s.a, s.hosts("jobs")) }), "another namespace's Ingress uses "+s.host("jobs")+" at /login")
		s.says(s.expect(warned, evict(s.a, "[jobs.$D]", metav1.DryRunAll)), "reaches 1 stored object(s)")

		admin := s.server.Kubeconfig(s)
		_, _, notes := cluster.RunTool(s, strings.NewReader(s.expand("{apiVersion: ingressdomain.dev/v1alpha1, kind: DomainEviction, metadata: {name: mine}, spec: {hosts: [jobs.$D]}}")),
			"check", "--cluster", "--kubeconfig", admin, "-n", s.a, "-")
		contains(s.T, notes, "reaches 1 stored object(s)")
		s.expect(warned, evict(s.a, "[jobs.$D]"))
		for _, tc := range [][]string{
			{"INTRUDER: Ingress at /login", "tree", "-n", s.a}, {"INTRUDER: Ingress at /login", "tree", "-n", s.a, "--as", s.a},
			{"is evicted from " + s.host("jobs") + " at 2", "audit", "-n", s.b, "--as", s.b},
		} {
			fixture.Eventually(s, func() error {
				if _, out, notes := cluster.RunTool(s, nil, append(tc[1:], "--kubeconfig", admin)...); !strings.Contains(out+notes, tc[0]) || strings.Contains(out, "claimed by") {
					return fmt.Errorf("%q prints %s%s", tc[1:], out, notes)
				}
				return nil
			})
		}
		for namespace, reason := range map[string]string{s.a: "Intruder", s.b: "Evicting"} {
			fixture.Eventually(s, func() error {
				events, err := s.server.As(s, namespace).Kube.CoreV1().Events(namespace).List(s.Context(), metav1.ListOptions{FieldSelector: "reason=" + reason})
				if err == nil && (len(events.Items) != 1 || events.Items[0].InvolvedObject.UID == "") {
					err = fmt.Errorf("%s has the Events %v", namespace, events.Items)
				}
				return err
			})
		}
	},
}

// TestTheWebhookCanOnlyTakeAway writes as its service account, in a namespace that the plugin does not judge.
func TestTheWebhookCanOnlyTakeAway(t *testing.T) {
	t.Parallel()
	s, ctx := hooked(t).Server, t.Context()
	s.AddTenants(t, "exempt")
	webhook := s.As(t, "system:serviceaccount:"+cluster.WebhookNamespace+":ingressdomain")
	ingress := fixture.Unstructured(fixture.Ingress("exempt", "confined", fixture.Hosts("one.confined.test", "two.confined.test"), fixture.TLS("one.confined.test", "two.confined.test"),
		fixture.Annotation(alias, "a.confined.test,b.confined.test"), fixture.Annotation("example.com/auth", "on")))
	route := fixture.GatewayAPI("HTTPRoute", "exempt", "confined", fixture.OnEdge+", hostnames: [route.confined.test], rules: [{matches: [{path: {value: /a}}, {path: {value: /b}}], backendRefs: [{name: web, port: 80}]}]")
	rule := fixture.Object(fixture.IngressRoute, "exempt", "confined", "routes: [{match: 'Host(`x.confined.test`) || Host(`y.confined.test`)', services: [{name: web}]}], tls: {domains: [{main: x.confined.test}]}")
	service := fixture.Object(fixture.Service, "exempt", "confined", port, fixture.DNSKey, "dns.confined.test")
	s.Apply(t, ingress, route, rule, service)

	const aliasPath = "/metadata/annotations/nginx.ingress.kubernetes.io~1server-alias"
	for _, tc := range []struct {
		object          *unstructured.Unstructured
		op, path, value string
		allowed         bool
	}{
		{ingress, "remove", "/spec/rules/0", "", true},
		{ingress, "remove", "/spec/tls/0/hosts/0", "", true},
		{ingress, "remove", "/spec/tls/0", "", true},
		{ingress, "replace", aliasPath, `"b.confined.test"`, true},
		{ingress, "replace", aliasPath, `"c.confined.test"`, false},
		{ingress, "remove", "/metadata/annotations/example.com~1auth", "", false},
		{ingress, "add", "/metadata/labels", `{"a": "b"}`, false},
		{ingress, "replace", "/spec/rules/0/host", `"three.confined.test"`, false},
		{ingress, "remove", "/spec/rules/0/host", "", false},
		{ingress, "replace", "/spec/rules/0/http/paths/0/backend/service/name", `"other"`, false},
		{ingress, "add", "/spec/ingressClassName", `"other"`, false},
		{route, "remove", "/spec/rules/0/matches/0", "", true},
		{route, "replace", "/spec/hostnames", "[]", false},
		{route, "replace", "/spec/rules/0/backendRefs/0/name", `"other"`, false},
		{rule, "replace", "/spec/routes/0/match", `"Host(` + "`y.confined.test`" + `)"`, true},
		{rule, "replace", "/spec/tls/domains", "[]", true},
		{rule, "replace", "/spec/routes/0/match", `"Host(` + "`z.confined.test`" + `)"`, false},
		{rule, "add", "/spec/tls/secretName", `"other"`, false},
		{service, "replace", "/metadata/annotations", "{}", true},
		{service, "replace", "/spec/ports/0/port", "81", false},
	} {
		patch := fmt.Sprintf(`[{"op": %q, "path": %q, "value": %s}]`, tc.op, tc.path, cmp.Or(tc.value, "null"))
		_, err := webhook.Dynamic.Resource(fixture.ResourceOf(tc.object)).Namespace("exempt").Patch(ctx, "confined", types.JSONPatchType, []byte(patch), metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
		if (err == nil) != tc.allowed || err != nil && !strings.Contains(err.Error(), "The webhook may") {
			t.Errorf("%s %s: got %v", tc.object.GetKind(), patch, err)
		}
	}

	secrets, configMaps := webhook.Kube.CoreV1().Secrets(cluster.WebhookNamespace), webhook.Kube.CoreV1().ConfigMaps(cluster.WebhookNamespace)
	_, err := s.Kube.CoreV1().Secrets(cluster.WebhookNamespace).Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "others"}}, metav1.CreateOptions{})
	fixture.Must(t, err)
	for what, write := range map[string]func(context.Context) error{
		"delete a Service":        func(ctx context.Context) error { return request.Delete(ctx, webhook, service) },
		"delete another's Secret": func(ctx context.Context) error { return secrets.Delete(ctx, "others", metav1.DeleteOptions{}) },
		"delete its ConfigMap": func(ctx context.Context) error {
			return configMaps.Delete(ctx, "ingressdomain", metav1.DeleteOptions{})
		},
		"list the copies": func(ctx context.Context) error {
			_, err := secrets.List(ctx, metav1.ListOptions{})
			return err
		},
		"make a token": func(ctx context.Context) error {
			_, err := secrets.Create(ctx, &corev1.Secret{Type: corev1.SecretTypeServiceAccountToken,
				ObjectMeta: metav1.ObjectMeta{Name: "ingressdomain-evicted-a", Annotations: map[string]string{corev1.ServiceAccountNameKey: "default"}}}, metav1.CreateOptions{})
			return err
		},
	} {
		if err := write(ctx); !apierrors.IsForbidden(err) && !strings.Contains(fmt.Sprint(err), "The webhook may") {
			t.Errorf("to %s gives %v", what, err)
		}
	}
}

func TestAChartThatOnlyTellsGivesNoRightToEvict(t *testing.T) {
	t.Parallel()
	for configuration, want := range map[string]bool{"evictions: {onlyTell: true}": false, "": true} {
		if got := slices.ContainsFunc(cluster.RenderChart(t, configuration), func(object *unstructured.Unstructured) bool {
			return object.GetKind() == "ClusterRole" && regexp.MustCompile(`resources:\[ingresses\] verbs:\[[^\]]*(patch|delete)`).MatchString(fmt.Sprint(object))
		}); got != want {
			t.Errorf("with %q, it may change Ingresses: %t", configuration, got)
		}
	}
}
