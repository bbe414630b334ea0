//go:build linux

package bench

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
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
	policies := s.Cluster.WriteFile(b, "policies.yaml", suggested)
	run("check", dir, policies)
	b.ReportMetric(0, "ns/op")
}

// BenchmarkCheck reads one file of Ingresses in each form, at two sizes.
func BenchmarkCheck(b *testing.B) {
	const item = `apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: app%[1]d
  namespace: team%[2]d
spec:
  rules:
  - host: app%[1]d.team%[2]d.example.com
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: web
            port:
              number: 80`
	asJSON, err := yaml.YAMLToJSON([]byte(strings.NewReplacer("%[1]d", "ONE", "%[2]d", "TWO").Replace(item)))
	fixture.Must(b, err)
	for form, parts := range map[string][3]string{
		"documents": {"", item + "\n---\n", ""},
		"list":      {"apiVersion: v1\nitems:\n", "- " + strings.ReplaceAll(item, "\n", "\n  ") + "\n", "kind: List\n"},
		"json":      {`{"kind": "List", "items": [`, strings.NewReplacer("ONE", "%[1]d", "TWO", "%[2]d").Replace(string(asJSON)) + ",\n", "{}]}"},
	} {
		for _, megabytes := range []int{10, 100} {
			b.Run(fmt.Sprintf("%s/MB=%d", form, megabytes), func(b *testing.B) {
				path := filepath.Join(b.TempDir(), "all.yaml")
				file, err := os.Create(path)
				fixture.Must(b, err)
				out := bufio.NewWriter(file) // A child's peak counts this process's memory too.
				size, _ := out.WriteString(parts[0])
				for i := 0; size < megabytes*1e6; i++ {
					n, _ := fmt.Fprintf(out, parts[1], i, i/100)
					size += n
				}
				_, _ = out.WriteString(parts[2])
				fixture.Must(b, errors.Join(out.Flush(), file.Close()))
				cmd := exec.Command(cluster.Binary(b, "ingressdomain"), "check", path)
				begin := time.Now()
				fixture.Must(b, cmd.Run())
				b.ReportMetric(time.Since(begin).Seconds(), "s")
				b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, "MiB")
				b.ReportMetric(0, "ns/op")
			})
		}
	}
}
