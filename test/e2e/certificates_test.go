//go:build e2e

package e2e

import (
	"context"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/ingressdomain/admission/internal/controlplane"
	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/crds"
	"github.com/ingressdomain/admission/test/internal/request"
)

var (
	certificates = schema.GroupVersionResource{Group: "cert-manager.io", Version: "v1", Resource: "certificates"}
	challenges   = schema.GroupVersionResource{Group: "acme.cert-manager.io", Version: "v1", Resource: "challenges"}
)

// issuing is cert-manager and an ACME server, whose challenges go through a proxy.
type issuing struct {
	*cluster.Server
	*testing.T
	mu sync.Mutex
	// solved has the tokens that each namespace has answered for.
	solved map[string]map[string]bool
}

func startIssuing(t *testing.T, s *cluster.Server, namespaces ...string) *issuing {
	proxy, i := startProxy(t, s), &issuing{Server: s, T: t, solved: map[string]map[string]bool{}}
	module, err := exec.Command("go", "-C", fixture.Root("test", "acme"), "list", "-m", "-f", "{{.Dir}}", "github.com/cert-manager/cert-manager").Output()
	fixture.Must(t, err)
	files, err := filepath.Glob(strings.TrimSpace(string(module)) + "/deploy/crds/*.yaml")
	fixture.Must(t, err)
	for _, file := range files {
		text, err := os.ReadFile(file)
		fixture.Must(t, err)
		crds.Install(t, s, cluster.Objects(t, string(text))...)
	}
	for _, namespace := range namespaces {
		addTenant(t, s, namespace)
		_, err := s.Kube.CoreV1().ServiceAccounts(namespace).Create(t.Context(), &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default"}}, metav1.CreateOptions{})
		fixture.Must(t, err)
		i.runSolvers(namespace)
	}

	port, err := controlplane.FreePort()
	fixture.Must(t, err)
	address, certificate := fmt.Sprint("127.0.0.1:", port), filepath.Join(s.Cluster.Dir, "pebble")
	fixture.Must(t, s.Cluster.Authority.WriteFiles(certificate, "pebble"))
	cmd := exec.Command(fixture.Root("bin", "acme"), "-cluster", s.Kubeconfig(t), "-address", address, "-certificate", certificate, "-proxy-port", fmt.Sprint(proxy.ports["http"]))
	// cert-manager tries each challenge itself first, on port 80 unless it has a proxy.
	cmd.Env = []string{fmt.Sprint("HTTP_PROXY=http://127.0.0.1:", proxy.ports["http"]), "PEBBLE_VA_NOSLEEP=1", "PEBBLE_WFE_NONCEREJECT=0"}
	process, err := controlplane.StartProcess(t.Context(), cmd, filepath.Join(s.Cluster.Dir, "acme.log"), func(context.Context) bool {
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil
	})
	fixture.Must(t, err)
	t.Cleanup(process.Kill)
	s.Apply(t, fixture.Object("cert-manager.io/v1 ClusterIssuer", "", "acme", fmt.Sprintf(`acme: {server: "https://%s/dir", caBundle: %s, privateKeySecretRef: {name: account}, solvers: [{http01: {ingress: {}}}]}`,
		address, base64.StdEncoding.EncodeToString(s.Cluster.Authority.PEM))))
	return i
}

// runSolvers stands in for the solvers' pods, which have no node. It knows only the challenges of its own namespace.
func (i *issuing) runSolvers(namespace string) {
	i.solved[namespace] = map[string]bool{}
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		list, err := i.Dynamic.Resource(challenges).Namespace(namespace).List(req.Context(), metav1.ListOptions{})
		for j := 0; err == nil && j < len(list.Items); j++ {
			if spec, _ := list.Items[j].Object["spec"].(map[string]any); spec["token"] == path.Base(req.URL.Path) {
				i.mu.Lock()
				i.solved[namespace][path.Base(req.URL.Path)] = true
				i.mu.Unlock()
				fmt.Fprint(w, spec["key"])
			}
		}
	}))
	var running sync.WaitGroup
	i.Cleanup(func() { running.Wait(); backend.Close() })
	known := map[string]bool{}
	running.Go(func() {
		wait.UntilWithContext(i.Context(), func(ctx context.Context) {
			services, err := i.Kube.CoreV1().Services(namespace).List(ctx, metav1.ListOptions{LabelSelector: "acme.cert-manager.io/http01-solver"})
			for j := 0; err == nil && j < len(services.Items); j++ {
				if name := services.Items[j].Name; !known[name] {
					known[name] = i.ApplyOne(ctx, cluster.Objects(i, fmt.Sprintf(`{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: %s, namespace: %s, labels: {kubernetes.io/service-name: %[1]s}},
						addressType: FQDN, endpoints: [{addresses: [127.0.0.1], conditions: {ready: true, serving: true}}], ports: [{name: http, port: %[3]d}]}`, name, namespace, backend.Listener.Addr().(*net.TCPAddr).Port))[0]) == nil
				}
			}
		}, 250*time.Millisecond)
	})
}

// serve has cert-manager derive the Certificate from an Ingress.
func (i *issuing) serve(namespace, host, path string) {
	ing := fixture.Ingress(namespace, "web", fixture.Path(host, path), fixture.TLS(host))
	ing.Annotations, ing.Spec.TLS[0].SecretName = map[string]string{"cert-manager.io/cluster-issuer": "acme"}, "web"
	fixture.Must(i, i.Create(i.Context(), ing).Err)
}

// await returns once each namespace has a revision of its certificate, for each of which it has answered a challenge.
func (i *issuing) await(revision int64, namespaces ...string) {
	i.Helper()
	for _, namespace := range namespaces {
		fixture.Within(i, 2*time.Minute, func() error {
			certificate, err := i.Dynamic.Resource(certificates).Namespace(namespace).Get(i.Context(), "web", metav1.GetOptions{})
			if err != nil {
				return err
			}
			i.mu.Lock()
			defer i.mu.Unlock()
			if got, _, _ := unstructured.NestedInt64(certificate.Object, "status", "revision"); got != revision || int64(len(i.solved[namespace])) < revision {
				return fmt.Errorf("%s has answered %d challenges, and has %v", namespace, len(i.solved[namespace]), certificate.Object["status"])
			}
			return nil
		})
	}
}

// renew sets the condition that cert-manager sets when the time has come.
func (i *issuing) renew(namespaces ...string) {
	for _, namespace := range namespaces {
		_, err := i.Dynamic.Resource(certificates).Namespace(namespace).Patch(i.Context(), "web", types.JSONPatchType, fmt.Appendf(nil,
			`[{"op": "add", "path": "/status/conditions/-", "value": {"type": "Issuing", "status": "True", "reason": "Renewing", "lastTransitionTime": %q}}]`, time.Now().Format(time.RFC3339)), metav1.PatchOptions{}, "status")
		fixture.Must(i, err)
	}
}

func TestCertificatesAreIssuedAndRenewed(t *testing.T) {
	for mode, switchOn := range map[string]func(*testing.T, *cluster.Server){
		"in-tree": func(t *testing.T, s *cluster.Server) {
			s.RestartWith(t, "--enable-admission-plugins=IngressDomain")
			s.Synced(t)
		},
		"webhook": func(t *testing.T, s *cluster.Server) {
			in := cluster.InstallWebhook(t, s, "")
			in.Route(t, "ingressdomain", in.StartReplica(t), "true")
			in.Enforcing(t, metav1.NamespaceDefault)
		},
	} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			before, after := []string{"holder", "adopted"}, []string{"owner", "path-owner", "grantee", "edge"}
			i := startIssuing(t, cluster.New(t).Start(t), append(before, append(after, "stranger")...)...)
			i.serve("holder", "shared.example.com", "/")
			time.Sleep(time.Second) // Creation times are in seconds.
			i.serve("adopted", "shared.example.com", "/blog/")
			i.await(1, before...)

			switchOn(t, i.Server)
			i.Apply(t, fixture.RawPolicy("owner", `hosts: ["*.shop.example.com"], namespaces: [owner]`), fixture.RawPolicy("edge", "namespaces: [edge], privileges: [Edge]"),
				fixture.RawPolicy("root", "hosts: [api.example.com], namespaces: [owner]"), fixture.RawPolicy("pay", "hosts: [api.example.com], paths: [/pay], namespaces: [path-owner]"),
				fixture.Object(fixture.Grant, "owner", "loan", "hosts: [lent.shop.example.com], namespaces: [grantee]"))
			i.serve("owner", "www.shop.example.com", "/")
			i.serve("path-owner", "api.example.com", "/pay/")
			i.serve("grantee", "lent.shop.example.com", "/")
			const direct = "dnsNames: [front.shop.example.com], secretName: web, issuerRef: {kind: ClusterIssuer, name: acme}"
			i.Apply(t, fixture.Object(fixture.Certificate, "edge", "web", direct))
			fixture.Must(t, request.Create(t.Context(), i.Client, fixture.Object(fixture.Certificate, "stranger", "web", direct)).Is("HostNotOwned"))
			i.await(1, after...)

			i.renew(append(before, after...)...)
			i.await(2, append(before, after...)...)
		})
	}
}
