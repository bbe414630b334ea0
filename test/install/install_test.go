//go:build e2e

package install

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/cert"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/request"
)

const (
	home      = cluster.WebhookNamespace
	serviceAt = "ingressdomain." + home + ".svc"
)

func (s *stock) upgrade(args ...string) string {
	s.Helper()
	out := s.run(s.helm, append([]string{"upgrade", "--install", "ingressdomain", chart, "--namespace", home, "--reuse-values", "--wait", "--timeout=3m"}, args...)...)
	s.run(s.kubectl, "-n", home, "rollout", "status", "deployment/ingressdomain", "--timeout=3m")
	return out
}

func (s *stock) ask(namespace, host string) cluster.Answer {
	return s.Create(cluster.Once(s.Context()), fixture.Ingress(namespace, "try", fixture.Hosts(host)), metav1.DryRunAll)
}

// await allows for the API server's connection to a pod that is leaving.
func (s *stock) await(namespace, host, verdict string) {
	s.Helper()
	fixture.Eventually(s, func() error { return s.ask(namespace, host).Is(verdict) })
}

// underLoad fails the test if an owner is not admitted, or a stranger is, while change runs.
func (s *stock) underLoad(change func()) {
	var load sync.WaitGroup
	ctx, stop := context.WithTimeout(s.Context(), 5*time.Minute)
	load.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
			if err := errors.Join(s.ask("shop", "shop.test").Is("admitted"), s.ask("blog", "shop.test").Is("HostNotOwned")); err != nil {
				s.Error(err)
				return
			}
		}
	})
	defer load.Wait()
	defer stop()
	change()
}

func TestTheLifeOfAnInstall(t *testing.T) {
	for kubernetes, helm := range map[string]string{"1.31.4": "3.19.0", "1.34.3": "4.2.0"} {
		t.Run(fmt.Sprintf("kubernetes-%s-helm-%s", kubernetes, helm), func(t *testing.T) {
			t.Parallel()
			s := newStock(t, kubernetes, helm)
			s.install()
			s.enforce()
			s.rotate()
			s.repairItself()
			s.leaveNoDrift()
			s.orderAPolicyAndItsIngress()
			s.workWithTheControllerManager()
			s.uninstall()
		})
	}
}

func (s *stock) install() {
	s.run(s.kubectl, "create", "namespace", home)
	s.run(s.kubectl, "label", "namespace", home, "pod-security.kubernetes.io/enforce=restricted")
	s.AddTenants(s, "shop", "blog")
	running := fixture.Ingress("shop", "running", fixture.DefaultBackend)
	fixture.Must(s, s.Create(s.Context(), running).Err)
	expectText(s, s.upgrade("--set=image.repository=example.test/ingressdomain"), "ingressdomain audit")
	s.run(s.kubectl, "wait", "domainadoption/cluster", "--for=create", "--for=jsonpath={.spec.finished}", "--timeout=1m")
	fixture.Must(s, s.Ingresses("shop").Delete(s.Context(), running.Name, metav1.DeleteOptions{}))
	fixture.Eventually(s, func() error { return s.Create(s.Context(), running).Is("admitted") })
	s.Apply(s, fixture.RawPolicy("shop", "hosts: [shop.test], namespaces: [shop]"), fixture.RawPolicy("all", `hosts: ["*.{namespace}.test"], namespaceSelector: {}, defaultHost: "{name}.{namespace}.test"`))
	s.run(s.kubectl, "wait", "--for=condition=Ready", "domainpolicy/shop", "--timeout=1m")
	s.await("blog", "shop.test", "HostNotOwned")
	for spec, path := range fixture.MalformedPolicies {
		if err := request.Create(s.Context(), s.Client, fixture.RawPolicy("malformed", spec), metav1.DryRunAll).Err; !apierrors.IsInvalid(err) {
			s.Errorf("%.80s: got %v, want an error at %s", spec, err, path)
		}
	}

	if _, _, notes := cluster.RunTool(s, nil, "kinds", "--kubeconfig", s.kubeconfig); strings.Contains(notes, "published no configuration") {
		s.Error(notes)
	}
	s.run(s.kubectl, "-n", "shop", "wait", "--for=create", "domainreport/hosts", "--timeout=1m")
	if found := s.run(s.kubectl, "-n", "kube-system", "get", "configmaps,leases,roles,rolebindings,secrets,domainreports", "-o=name"); strings.Contains(found, "ingressdomain") {
		s.Errorf("kube-system has:\n%s", found)
	}
}

func (s *stock) enforce() {
	// This is a CRD as an earlier chart would have left it.
	s.run(s.kubectl, "patch", "crd", "hostclaims.ingressdomain.dev", "--field-manager=helm", "--type=json", `--patch=[{"op": "remove", "path": "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/since"}]`)
	s.upgrade(append(s.forceConflicts(), "--set=configuration.claims.deletedNamespaceHold=1h")...)
	s.await("blog", "shop.test", "HostNotOwned")
	fixture.Eventually(s, func() error {
		return s.Create(s.Context(), fixture.Ingress("blog", "web", fixture.Hosts("first.example"))).Is("admitted")
	})
	expectText(s, s.run(s.kubectl, "get", "hostclaim", "first.example", "-o=jsonpath={.spec}"), `"namespace":"blog"`, `"since":"20`)
	fixture.Must(s, s.ask("shop", "first.example").Is("HostClaimed"))
	fixture.Must(s, request.Create(s.Context(), s.Client, fixture.Object(fixture.Service, "blog", "web", "ports: [{port: 80}]", fixture.DNSKey, "shop.test")).Is("HostNotOwned"))
}

// forceConflicts is for Helm 4, which applies on the server.
func (s *stock) forceConflicts() []string {
	if strings.HasPrefix(s.run(s.helm, "version", "--short"), "v3") {
		return nil
	}
	return []string{"--force-conflicts"}
}

// rotate makes new connections as an API server would, since a real one keeps its old ones.
func (s *stock) rotate() {
	s.underLoad(func() {
		s.upgrade("--set=certificate.rotateEvery=10s")
		served := sets.New[string]()
		fixture.Within(s, 3*time.Minute, func() error {
			hooks, err := s.Kube.AdmissionregistrationV1().ValidatingWebhookConfigurations().Get(s.Context(), "ingressdomain", metav1.GetOptions{})
			fixture.Must(s, err)
			roots := x509.NewCertPool()
			roots.AppendCertsFromPEM(hooks.Webhooks[0].ClientConfig.CABundle)
			for _, address := range s.node.ready() {
				connection, err := tls.Dial("tcp", address, &tls.Config{ServerName: serviceAt, RootCAs: roots})
				fixture.Must(s, err)
				served.Insert(connection.ConnectionState().PeerCertificates[0].SerialNumber.String())
				fixture.Must(s, connection.Close())
			}
			if served.Len() < 4 {
				return fmt.Errorf("%d certificates have been served", served.Len())
			}
			return nil
		})
		s.upgrade("--set=certificate.rotateEvery=2160h")
	})
}

func (s *stock) repairItself() {
	for _, patch := range []string{`"/webhooks/0/rules/0/resources", "value": ["secrets"]`, `"/webhooks/0/clientConfig", "value": {"url": "https://127.0.0.1:1"}`} {
		_, err := s.try(s.kubectl, "patch", "mutatingwebhookconfiguration", "ingressdomain", "--as=system:serviceaccount:"+home+":ingressdomain", "--dry-run=server",
			"--type=json", `--patch=[{"op": "replace", "path": `+patch+`}]`)
		expectText(s, fmt.Sprint(err), "may change only the CA bundles")
	}

	s.run(s.kubectl, "-n", home, "delete", "secret", "ingressdomain-self-tls")
	s.run(s.kubectl, "-n", home, "patch", "configmap", "ingressdomain", "--type=json", `--patch=[{"op": "remove", "path": "/data"}]`)
	s.run(s.kubectl, "-n", home, "wait", "--for=create", "secret/ingressdomain-self-tls")
	s.run(s.kubectl, "-n", home, "wait", `--for=jsonpath={.data.config\.yaml}`, "configmap/ingressdomain")
	s.run(s.kubectl, "-n", home, "rollout", "restart", "deployment/ingressdomain")
	s.run(s.kubectl, "-n", home, "rollout", "status", "deployment/ingressdomain", "--timeout=3m")
	s.await("blog", "shop.test", "HostNotOwned")
}

// leaveNoDrift asks as Flux does, and as Argo CD does with a diff on the server.
func (s *stock) leaveNoDrift() {
	diff := func(namespace, manifests string) {
		s.Helper()
		s.run(s.kubectl, "diff", "--server-side", "--force-conflicts", "--field-manager=gitops", "-f", s.Cluster.WriteFile(s, namespace+".yaml", manifests))
	}
	diff(home, s.run(s.helm, "get", "manifest", "ingressdomain", "--namespace", home))

	const hostless = "apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata: {name: app, namespace: shop}\nspec: {rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: a, port: {number: 80}}}}]}}]}"
	s.run(s.kubectl, "apply", "--server-side", "--field-manager=gitops", "-f", s.Cluster.WriteFile(s, "app.yaml", hostless))
	expectText(s, s.run(s.kubectl, "-n", "shop", "get", "ingress", "app"), "app.shop.test")
	diff("shop", hostless)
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
		_, err := s.try(s.helm, "install", name, dir, "--namespace=shop")
		return err
	}
	expectText(s, fmt.Sprint(installChart("plain", "")), "WildcardUnlisted")
	fixture.Must(s, installChart("hooked", `helm.sh/hook: "pre-install,pre-upgrade"`))

	// Flux makes a dry run of a whole set before it applies any of it.
	reconcile := func(manifests string) error {
		args := []string{"apply", "--server-side", "-f", s.Cluster.WriteFile(s, "set.yaml", manifests)}
		if _, err := s.try(s.kubectl, append(args, "--dry-run=server")...); err != nil {
			return err
		}
		_, err := s.try(s.kubectl, args...)
		return err
	}
	expectText(s, fmt.Sprint(reconcile(policy("flux", "")+ingress("flux"))), "WildcardUnlisted")
	fixture.Must(s, reconcile(policy("flux", "")))
	fixture.Must(s, reconcile(ingress("flux")))
}

func (s *stock) workWithTheControllerManager() {
	s.run(s.kubectl, "-n", "blog", "create", "rolebinding", "editor", "--clusterrole=edit", "--user=editor")
	s.run(s.kubectl, "-n", "blog", "create", "rolebinding", "boss", "--clusterrole=admin", "--user=boss")
	for question, want := range map[string]string{"get domainreports --as=editor": "yes", "create domaingrants --as=editor": "no", "create domaingrants --as=boss": "yes"} {
		fixture.Eventually(s, func() error {
			if got, _ := s.try(s.kubectl, append([]string{"-n", "blog", "auth", "can-i"}, strings.Fields(question)...)...); strings.TrimSpace(got) != want {
				return fmt.Errorf("can-i %s: %s", question, got)
			}
			return nil
		})
	}

	fixture.Eventually(s, s.node.settled) // Only the replica that takes a claim can free it early.
	s.run(s.kubectl, "-n", "blog", "create", "quota", "few", "--hard=count/ingresses.networking.k8s.io=1")
	s.run(s.kubectl, "-n", "blog", "wait", "quota/few", `--for=jsonpath={.status.used.count/ingresses\.networking\.k8s\.io}=1`)
	fixture.Eventually(s, func() error {
		if err := s.Create(s.Context(), fixture.Ingress("blog", "more", fixture.Hosts("past-quota.example"))).Err; !strings.Contains(fmt.Sprint(err), "exceeded quota") {
			return fmt.Errorf("got %w", err)
		}
		return nil
	})

	// The name that was never stored frees in a minute. The other is kept for a restore.
	s.run(s.kubectl, "delete", "namespace", "blog", "--timeout=2m")
	fixture.Within(s, 3*time.Minute, func() error { return s.ask("shop", "past-quota.example").Is("admitted") })
	time.Sleep(20 * time.Second) // By now it would have gone too.
	fixture.Must(s, s.ask("shop", "first.example").Is("HostClaimed"))
	s.AddTenants(s, "blog")
	fixture.Must(s, s.Create(s.Context(), fixture.Ingress("blog", "web", fixture.Hosts("first.example"))).Is("admitted"))
}

func (s *stock) uninstall() {
	s.run(s.helm, "uninstall", "ingressdomain", "--namespace", home, "--wait")
	s.await("blog", "shop.test", "admitted")
	expectText(s, s.run(s.kubectl, "get", "domainpolicies,hostclaims", "-o=name"), "/shop\n", "/first.example\n")
	if left := s.run(s.kubectl, "get", "validatingwebhookconfigurations,mutatingwebhookconfigurations,clusterroles,validatingadmissionpolicies,secrets,configmaps,roles", "-A", "-o=name"); strings.Contains(left, "ingressdomain") {
		s.Errorf("it leaves:\n%s", cluster.Grep(left, "ingressdomain"))
	}

	// A second install adopts nothing.
	fixture.Must(s, s.Create(s.Context(), fixture.Ingress("blog", "meanwhile", fixture.DefaultBackend)).Err)
	s.upgrade("--set=image.repository=example.test/ingressdomain")
	s.await("shop", "first.example", "HostClaimed")
	fixture.Must(s, s.Create(s.Context(), fixture.Ingress("blog", "again", fixture.DefaultBackend)).Is("CatchAllForbidden"))
}

// TestAdoptingTheReleasedManifests has the new image run under the old manifests at first, since
// the release has none.
func TestAdoptingTheReleasedManifests(t *testing.T) {
	t.Parallel()
	s := newStock(t, "1.34.3", "4.2.0")
	certificate, key, err := cert.GenerateSelfSignedCertKey(serviceAt, nil, nil)
	fixture.Must(t, err)
	ca := s.Cluster.WriteFile(t, "tls.crt", string(certificate))
	manifests, err := os.ReadFile("testdata/a601b76/manifests.yaml")
	fixture.Must(t, err)
	released := strings.ReplaceAll(string(manifests), "$CA_BUNDLE", base64.StdEncoding.EncodeToString(certificate))
	s.run(s.kubectl, "apply", "-f", s.Cluster.WriteFile(t, "released.yaml", released))
	s.run(s.kubectl, "-n", home, "create", "secret", "tls", "own", "--cert", ca, "--key", s.Cluster.WriteFile(t, "tls.key", string(key)))
	s.run(s.kubectl, "-n", home, "rollout", "status", "deployment/ingressdomain", "--timeout=3m")
	s.AddTenants(t, "shop", "blog")
	s.Apply(t, fixture.RawPolicy("shop", "hosts: [shop.test], namespaces: [shop]"))
	s.await("shop", "shop.test", "admitted")

	s.upgrade("--take-ownership", "--server-side=false", "--set=image.repository=example.test/ingressdomain,configuration.enforcement=Deny,configuration.otherKinds=Warn",
		"--set=certificate.source=secret,certificate.secretName=own", "--set-file=certificate.caBundle="+ca)
	s.run(s.kubectl, "-n", "kube-system", "delete", "--ignore-not-found", "configmap,lease,role,rolebinding", "ingressdomain")
	s.await("blog", "shop.test", "HostNotOwned")
	s.run(s.kubectl, "wait", "--for=condition=Ready", "domainpolicy/shop", "--timeout=1m")
	expectText(t, cluster.Tool(t, 1, "explain", "shop.test", "-n", "blog", "--kubeconfig", s.kubeconfig), "HostNotOwned")

	s.upgrade("--set=certificate.source=self,port=9443")
	s.await("blog", "shop.test", "HostNotOwned")

	everything, err := render(t, strings.NewReplacer("serviceMonitor: {enabled: true", "serviceMonitor: {enabled: false", "alerts: {enabled: true", "alerts: {enabled: false").Replace(everyOption))
	fixture.Must(t, err)
	s.run(s.kubectl, "apply", "--dry-run=server", "-f", s.Cluster.WriteFile(t, "everything.yaml", everything))
}
