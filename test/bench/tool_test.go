//go:build linux

package bench

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/cluster"
)

// BenchmarkTool takes 10,000 Ingresses in 500 namespaces through suggest and audit,
// and then checks the same as files.
func BenchmarkTool(b *testing.B) {
	const namespaces, each = 500, 20
	s, dir := start(b, true).Synced(b), b.TempDir()
	var creating errgroup.Group
	creating.SetLimit(clients)
	for n := range namespaces {
		creating.Go(func() error {
			namespace := fmt.Sprint("team", n)
			if _, err := s.Kube.CoreV1().Namespaces().Create(b.Context(), fixture.Namespace(namespace, nil), metav1.CreateOptions{}); err != nil {
				return err
			}
			for i := range each {
				host := fmt.Sprintf("app%d.%s.example.com", i, namespace)
				ing := fixture.Ingress(namespace, fmt.Sprint("app", i), fixture.Hosts(host), fixture.TLS(host))
				text, err := yaml.Marshal(ing)
				if err := errors.Join(err, s.Create(b.Context(), ing).Err, os.WriteFile(filepath.Join(dir, host+".yaml"), text, 0o600)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	fixture.Must(b, creating.Wait())

	run := func(args ...string) string {
		cmd := exec.Command(cluster.Binary(b, "ingressdomain"), args...)
		cmd.Env = append(os.Environ(), "KUBECONFIG="+s.Kubeconfig(b))
		begin := time.Now()
		out, err := cmd.Output()
		fixture.Must(b, err)
		b.ReportMetric(time.Since(begin).Seconds(), args[0]+"-s")
		b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, args[0]+"-MiB")
		return string(out)
	}
	suggested := run("suggest")
	begin := time.Now()
	s.Apply(b, cluster.Objects(b, suggested)...)
	b.ReportMetric(time.Since(begin).Seconds(), "apply-s")
	run("audit")
	run("check", dir, s.Cluster.WriteFile(b, "policies.yaml", suggested))
	b.ReportMetric(0, "ns/op")
}
