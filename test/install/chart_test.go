//go:build e2e

package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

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
		"--set=image.repository=example.test/ingressdomain", "--values", tempFile(t, values)}, args...)...))
}

func TestATagMayBeANumber(t *testing.T) {
	for want, args := range map[string][]string{
		":123": {"--set=image.tag=123"}, ":007": {"--set=image.tag=007"}, ":20261229": {"--set-json=image.tag=20261229"}, "@sha256:ab": {"--set=image.digest=sha256:ab"},
	} {
		rendered, err := render(t, "", args...)
		fixture.Must(t, err)
		expectText(t, rendered, `image: "example.test/ingressdomain`+want+`"`)
	}
}

func TestTheChartRefusesWhatIsWrong(t *testing.T) {
	for values, want := range map[string]string{
		"replica: 3":                          "replica",
		"configuration: {enforcment: Deny}":   "enforcment",
		"configuration: {claims: {hold: 7d}}": "such as 168h",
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

func TestCertManagerIssuesTheSecretThatThePodsMount(t *testing.T) {
	rendered, err := render(t, "certificate: {source: certManager}")
	fixture.Must(t, err)
	cluster.Objects(t, rendered)
	expectText(t, rendered, "dnsNames: [ingressdomain."+cluster.WebhookNamespace+".svc]\n  secretName: ingressdomain-tls\n",
		`secret: {secretName: "ingressdomain-tls"}`, "--tls-ca-file=/etc/ingressdomain/tls/ca.crt")
}

func TestAnOnlyPodIsNotRemovedBeforeItsSuccessorIsReady(t *testing.T) {
	for values, want := range map[string]string{"{hostNetwork: true, replicas: 1}": "maxUnavailable: 0, maxSurge: 1", "{hostNetwork: true}": "maxUnavailable: 1, maxSurge: 0"} {
		rendered, err := render(t, values)
		fixture.Must(t, err)
		expectText(t, rendered, want)
	}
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
