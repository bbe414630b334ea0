package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
)

func runServer(t *testing.T, args ...string) (string, error) {
	out, err := exec.CommandContext(t.Context(), cluster.Binary(t, "custom-apiserver"), args...).CombinedOutput()
	return string(out), err
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.3000s", part, text)
		}
	}
}

func TestTheVersionIsRealAfterAPlainBuild(t *testing.T) {
	t.Parallel()
	goMod, err := os.ReadFile(fixture.Root("go.mod"))
	fixture.Must(t, err)
	want := string(regexp.MustCompile(`k8s.io/kubernetes (\S+)`).FindSubmatch(goMod)[1]) + "+ingressdomain."

	s := inTree(t).first
	served, err := s.Kube.Discovery().ServerVersion()
	fixture.Must(t, err)
	_, err = version.ParseSemantic(served.GitVersion)
	fixture.Must(t, err)
	printed, err := runServer(t, "--version")
	fixture.Must(t, err)
	for _, text := range []string{served.GitVersion, printed, cluster.Grep(s.Metrics(t), "kubernetes_build_info{")} {
		contains(t, text, want)
	}
}

func TestHelpHasTheStockSections(t *testing.T) {
	t.Parallel()
	help, err := runServer(t, "--help")
	fixture.Must(t, err)
	contains(t, help, "Etcd flags:", "Admission flags:", "Global flags:", "ImagePolicyWebhook, IngressDomain,", `"json"`, "--emulated-version")
}

func TestThePluginComesJustBeforeQuota(t *testing.T) {
	t.Parallel()
	log, err := os.ReadFile(inTree(t).first.Log)
	fixture.Must(t, err)
	contains(t, cluster.Grep(string(log), "validating admission controller"), "ValidatingAdmissionWebhook,IngressDomain,ResourceQuota")
}

func TestARefusalIsAuditedAndCounted(t *testing.T) {
	t.Parallel()
	c := inTree(t)
	c.first.AddTenants(t, "audited")
	fixture.Must(t, c.first.As(t, "audited").Create(t.Context(), fixture.Ingress("audited", "web", fixture.Hosts("configured.test"))).Is("HostNotOwned"))
	fixture.Eventually(t, func() error {
		log, err := os.ReadFile(c.auditLog)
		if err == nil && !strings.Contains(cluster.Grep(string(log), `"ingressdomain.dev/refused"`), `configured policy \"configured\"`) {
			return fmt.Errorf("the audit log has %s", log)
		}
		return err
	})
	contains(t, c.first.Metrics(t), `ingressdomain_decisions_total{enforcement="Deny",reason="HostNotOwned",result="refused"}`,
		`ingressdomain_policies{enforcement="Deny"}`, "apiserver_request_total", "rest_client_requests_total", "workqueue_depth")
}

func TestTheSandbox(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "with space")
	out, err := runServer(t, "sandbox", "--once", "--dir", dir)
	if err != nil || strings.Count(out, "   admitted\n") != 3 || strings.Count(out, "   refused: ") != 5 {
		t.Fatalf("got %v:\n%s", err, out)
	}
	contains(t, out, "HostNotOwned", "HostClaimed", `refused: httproutes.gateway.networking.k8s.io "hijack" is forbidden: spec.hostnames[0]: HostNotOwned`,
		filepath.Join(dir, "admin.kubeconfig"), filepath.Join(dir, "blog.kubeconfig"))

	out, err = runServer(t, "sandbox", "--once", "--dir", dir, "--", "--logging-format=json")
	if err != nil || strings.Count(out, "stored by an earlier run") != 3 || strings.Count(out, "   refused: ") != 5 {
		t.Fatalf("got %v:\n%s", err, out)
	}
	log, err := os.ReadFile(filepath.Join(dir, "apiserver.log"))
	if first, _, _ := strings.Cut(string(log), "\n"); err != nil || !json.Valid([]byte(first)) {
		t.Errorf("the log begins %q, %v", first, err)
	}

	if out, err = runServer(t, "sandbox", "--once"); err != nil || strings.Contains(out, "export") {
		t.Errorf("with a folder that does not last, got %v:\n%s", err, out)
	}

	bad := filepath.Join(dir, "admission.yaml")
	fixture.Must(t, os.WriteFile(bad, []byte(`
apiVersion: apiserver.config.k8s.io/v1
kind: AdmissionConfiguration
plugins: [{name: IngressDomain, configuration: {claims: {hold: 5s}}}]`), 0o600))
	if out, err = runServer(t, "sandbox", "--once", "--dir", dir, "--", "--admission-control-config-file="+bad); err == nil {
		t.Error("a bad configuration did not stop the start")
	}
	contains(t, out, "claims.hold: Invalid value")
}
