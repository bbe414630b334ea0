//go:build e2e

package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ingressdomain/admission/internal/fixture"
)

// TestTheRunbookForKubeadm gives the manual's own patch and configuration to a dry run.
func TestTheRunbookForKubeadm(t *testing.T) {
	manual, err := os.ReadFile(fixture.Root("docs", "in-tree.md"))
	fixture.Must(t, err)
	patches, out := t.TempDir(), t.TempDir()
	fill := strings.NewReplacer("IMAGE", "example.test/kube-apiserver:v1.37.2_1", "NODE_ADDRESS", "192.0.2.7", "/etc/kubernetes/patches", patches)
	excerpt := func(pattern string) string { return fill.Replace(string(regexp.MustCompile(pattern).Find(manual))) }
	fixture.Must(t, os.WriteFile(filepath.Join(patches, "kube-apiserver+json.yaml"), []byte(excerpt("- {op: replace[^`]*")), 0o600))
	configuration := "apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\nkubernetesVersion: v1.34.3\n" + excerpt(`(?s)---\napiVersion: kubeadm.*?patches}\n`)

	kubeadm := filepath.Join(filepath.Dir(conda(t, "kube-apiserver", "1.34.3")), "kubeadm")
	cmd := exec.Command(kubeadm, "init", "phase", "control-plane", "apiserver", "--dry-run", "--config", tempFile(t, configuration))
	cmd.Env = append(os.Environ(), "KUBEADM_INIT_DRYRUN_DIR="+out)
	_, err = output(cmd)
	fixture.Must(t, err)
	pod, err := os.ReadFile(filepath.Join(out, "kube-apiserver.yaml"))
	fixture.Must(t, err)
	expectText(t, string(pod), "--enable-admission-plugins=NodeRestriction", "--enable-admission-plugins=IngressDomain", "--advertise-address=192.0.2.7",
		"image: example.test/kube-apiserver:v1.37.2_1", "mountPath: /etc/kubernetes/ingressdomain")
}
