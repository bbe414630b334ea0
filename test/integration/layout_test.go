package integration

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
)

func goList(t *testing.T, args ...string) string {
	cmd := exec.Command("go", append([]string{"list"}, args...)...)
	cmd.Dir = fixture.Root()
	out, err := cmd.Output()
	fixture.Must(t, err)
	return string(out)
}

func TestOnlyTheServerLinksKubernetesAndEtcd(t *testing.T) {
	t.Parallel()
	deps := goList(t, "-deps", "./cmd/ingressdomain", "./api/...", "./plugin/...", "./initializer", "./webhook")
	contains(t, deps, "k8s.io/apiserver/pkg/admission\n")
	fixture.Must(t, equal(cluster.Grep(deps, "k8s.io/kubernetes/")+cluster.Grep(deps, "go.etcd.io/etcd/server"), ""))
}

func TestOthersCanImportOnlyWhatTheManualShows(t *testing.T) {
	t.Parallel()
	var importable []string
	for _, path := range strings.Fields(goList(t, "-find", "-f", `{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}`, "./...")) {
		if !strings.Contains(path, "/internal/") {
			importable = append(importable, strings.TrimPrefix(path, "github.com/ingressdomain/admission/"))
		}
	}
	fixture.Must(t, equal(strings.Join(importable, " "), "api/v1alpha1 initializer plugin plugin/ingressdomain webhook"))
}
