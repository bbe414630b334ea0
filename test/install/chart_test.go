//go:build e2e

package install

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ingressdomain/admission/internal/controlplane"
	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
)

func tempFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file.yaml")
	fixture.Must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func render(t *testing.T, values string, args ...string) (string, error) {
	return output(exec.Command(conda(t, "helm"), append([]string{"template", "ingressdomain", chart, "--namespace", cluster.WebhookNamespace, "--kube-version=1.31.0",
		"--set=image.repository=example.test/ingressdomain,image.tag=v1", "--values", tempFile(t, values)}, args...)...))
}

// comparableParts returns what must be the same in the chart and in the manifests, by kind and name.
// They differ in where the configuration and the lease are, and in what keeps CRDs from deletion.
func comparableParts(t *testing.T, manifests string) map[string]*unstructured.Unstructured {
	parts := map[string]*unstructured.Unstructured{}
	replacer := strings.NewReplacer("name: ingressdomain-config", "name: ingressdomain", "imagePullPolicy: IfNotPresent", "",
		"  - apiGroups: [coordination.k8s.io]\n    resources: [leases]\n    verbs: [create]\n", "")
	for _, object := range cluster.Objects(t, replacer.Replace(manifests)) {
		if slices.Contains([]string{"Namespace", "ConfigMap", "Lease"}, object.GetKind()) {
			continue
		}
		if object.GetNamespace() == config.PublishedNamespace {
			object.SetNamespace(cluster.WebhookNamespace)
		}
		for _, key := range []string{"ingressdomain.dev/home", "helm.sh/resource-policy", "argocd.argoproj.io/sync-options", "kustomize.toolkit.fluxcd.io/prune"} {
			unstructured.RemoveNestedField(object.Object, "metadata", "annotations", key)
		}
		unstructured.RemoveNestedField(object.Object, "metadata", "labels", "app.kubernetes.io/name")
		if len(object.GetLabels()) == 0 {
			object.SetLabels(nil)
		}
		unstructured.RemoveNestedField(object.Object, "spec", "template", "metadata", "annotations")
		parts[object.GetKind()+" "+object.GetNamespace()+"/"+object.GetName()] = object
	}
	return parts
}

func TestTheChartSaysWhatTheManifestsDo(t *testing.T) {
	authority, err := controlplane.NewAuthority("test")
	fixture.Must(t, err)
	ca := tempFile(t, string(authority.PEM))
	for _, configuration := range []string{
		"enforcement: Warn, otherKinds: Deny",
		"enforcement: Deny, otherKinds: Warn",
		"enforcement: Deny, otherKinds: Ignore",
		`enforcement: Deny, otherKinds: Deny, exemptNamespaces: [a, b], annotations: {hosts: [example.com/hosts], rawConfig: [a.example.com/raw]},
			kinds: [{resource: tlsroutes.gateway.networking.k8s.io, enforcement: Warn}, {resource: serviceentries.networking.istio.io, enforcement: Ignore},
			{resource: pods, kind: Pod}, {resource: sites.example.org, kind: Site, enforcement: Warn, hosts: [{path: spec.name, role: Route}]},
			{resource: httpproxies.projectcontour.io, kind: HTTPProxy, hosts: [{path: spec.virtualhost.fqdn, role: Route}]}]`,
	} {
		for values, flags := range map[string][]string{
			"certificate: {source: certManager}": nil,
			fmt.Sprintf("certificate: {source: secret, secretName: own, caBundle: %[1]q}, clientCA: %[1]q", authority.PEM): {"--tls-secret=own", "--ca-file", ca, "--client-ca-file", ca},
		} {
			rendered, err := render(t, "{configuration: {"+configuration+"}, "+values+"}")
			fixture.Must(t, err)
			printed := cluster.Tool(t, 0, append([]string{"manifests", "--image=example.test/ingressdomain:v1", "--config", tempFile(t, "{"+configuration+"}")}, flags...)...)
			if diff := cmp.Diff(comparableParts(t, printed), comparableParts(t, rendered)); diff != "" {
				t.Fatalf("with %s, the manifests (-) and the chart (+) differ:\n%.4000s", configuration, diff)
			}
		}
	}
}

func TestTheChartRefusesWhatIsWrong(t *testing.T) {
	for values, want := range map[string]string{
		"replica: 3":                            "replica",
		"configuration: {enforcment: Deny}":     "enforcment",
		"configuration: {claims: {hold: soon}}": "hold",
		"configuration: {policies: [{metadata: {}, spec: {host: [a]}}]}":                               "host",
		"configuration: {claims: {hold: 59s}}":                                                         "hold must be at least 60s",
		"certificate: {rotateEvery: 1s}":                                                               "rotateEvery must be at least 10s",
		"configuration: {kinds: [{resource: httproute.gateway.networking.k8s.io, enforcement: Warn}]}": "is not built in",
		"certificate: {source: secret}":                                                                "needs certificate.",
		"certificate: {source: secret, secretName: s, caBundle: PRIVATE KEY}":                          "holds a private key",
	} {
		if _, err := render(t, values); err == nil || !strings.Contains(strings.SplitN(err.Error(), "\n", 2)[1], want) {
			t.Errorf("%s: got %v", values, err)
		}
	}
	if _, err := render(t, "", "--set=image.repository="); err == nil {
		t.Error("it needs no image")
	}
	if _, err := render(t, "", "--kube-version=1.30.0"); err == nil {
		t.Error("it takes an older cluster")
	}
}

const everyOption = `{serviceMonitor: {enabled: true, labels: {a: b}}, alerts: {enabled: true}, dashboard: {enabled: true}, hostNetwork: true, port: 9443, priorityClassName: high,
	networkPolicy: {enabled: true, from: [{ipBlock: {cidr: 192.0.2.0/24}}]}, imagePullSecrets: [{name: pull}], tolerations: [{operator: Exists}], nodeSelector: {a: b}}`

func TestTheChartRendersTheSameEveryTime(t *testing.T) {
	first, err := render(t, everyOption)
	fixture.Must(t, err)
	if second, _ := render(t, everyOption); first != second || strings.Contains(first, "kube-system") {
		t.Error("it differs, or writes in kube-system")
	}
	cluster.Objects(t, first)
	expectText(t, first, "kind: ServiceMonitor", "alert: IngressDomainAbsent", `"uid": "ingressdomain"`, "hostNetwork: true", "--secure-port=9443", "cidr: 192.0.2.0/24", "name: pull")
}

func TestReleasedValuesStillRender(t *testing.T) {
	values, err := os.ReadFile("testdata/19c35e3/values.yaml")
	fixture.Must(t, err)
	rendered, err := render(t, string(values))
	fixture.Must(t, err)
	expectText(t, rendered, "enforcement: Warn", "otherKinds: Deny", "replicas: 2", "--secure-port=8443")
}

func TestTheAlerts(t *testing.T) {
	_, err := output(exec.Command(script(t, "promtool.sh"), "test", "rules", "testdata/alerts_test.yaml"))
	fixture.Must(t, err)
}

func TestTheReleaseWorkflow(t *testing.T) {
	_, err := output(exec.Command(conda(t, "actionlint"), fixture.Root(".github", "workflows", "release.yaml")))
	fixture.Must(t, err)
}
