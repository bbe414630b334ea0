//go:build e2e

package install

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ingressdomain/admission/internal/fixture"
)

// noDrift asks as Flux does, and as Argo CD does with a diff on the server.
func (s *stock) noDrift(manifests string) {
	s.Helper()
	s.kubectl("diff", "--server-side", "--force-conflicts", "--field-manager=gitops", "-f", s.Cluster.WriteFile(s, "desired.yaml", manifests))
}

func (s *stock) leaveNoDriftInTheChart() {
	s.noDrift(s.run("helm", "get", "manifest", "ingressdomain", "--namespace", home))
}

func (s *stock) leaveNoDrift() {
	s.leaveNoDriftInTheChart()
	const hostless = "apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata: {name: app, namespace: shop}\nspec: {rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: a, port: {number: 80}}}}]}}]}"
	s.kubectl("apply", "--server-side", "--field-manager=gitops", "-f", s.Cluster.WriteFile(s, "app.yaml", hostless))
	expectText(s, s.kubectl("-n", "shop", "get", "ingress", "app"), "app.shop.test")
	s.noDrift(hostless)
}

// orderAPolicyAndItsIngress uses a wildcard, which needs its policy as any name does under
// unlistedHosts: Deny.
func (s *stock) orderAPolicyAndItsIngress() {
	policy := func(name, annotations string) string {
		return fmt.Sprintf("apiVersion: ingressdomain.dev/v1alpha1\nkind: DomainPolicy\nmetadata: {name: %s, annotations: {%s}}\nspec: {hosts: ['*.%[1]s.example'], namespaces: [shop]}\n", name, annotations)
	}
	ingress := func(name string) string {
		return fmt.Sprintf("---\napiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata: {name: %s, namespace: shop}\nspec: {rules: [{host: '*.%[1]s.example'}]}\n", name)
	}
	installChart := func(name, annotations string) error {
		dir := s.TempDir()
		fixture.Must(s, errors.Join(os.Mkdir(filepath.Join(dir, "templates"), 0o700), os.WriteFile(filepath.Join(dir, "Chart.yaml"), []byte("apiVersion: v2\nname: app\nversion: 1.0.0"), 0o600),
			os.WriteFile(filepath.Join(dir, "templates", "all.yaml"), []byte(policy(name, annotations)+ingress(name)), 0o600)))
		_, err := s.try("helm", "install", name, dir, "--namespace=shop")
		return err
	}
	expectText(s, fmt.Sprint(installChart("plain", "")), "WildcardUnlisted")
	fixture.Must(s, installChart("hooked", `helm.sh/hook: "pre-install,pre-upgrade"`))

	// Flux makes a dry run of a whole set before it applies any of it.
	reconcile := func(manifests string) error {
		args := []string{"apply", "--server-side", "-f", s.Cluster.WriteFile(s, "set.yaml", manifests)}
		if _, err := s.try("kubectl", append(args, "--dry-run=server")...); err != nil {
			return err
		}
		_, err := s.try("kubectl", args...)
		return err
	}
	expectText(s, fmt.Sprint(reconcile(policy("flux", "")+ingress("flux"))), "WildcardUnlisted")
	fixture.Must(s, reconcile(policy("flux", "")))
	fixture.Must(s, reconcile(ingress("flux")))
}
