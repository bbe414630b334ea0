package cluster

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/controlplane"
	"github.com/ingressdomain/admission/internal/fixture"
)

// WebhookNamespace is where tests install the webhook.
const WebhookNamespace = "ingressdomain-system"

// Installation is the chart on an API server that lacks the plugin.
// With no kubelet, tests run the replicas themselves, as the service account.
type Installation struct {
	*Server
	configFile, kubeconfig string
	// hooks are the chart's empty webhook configurations.
	hooks []*unstructured.Unstructured
	// env is the environment that the Deployment gives its container.
	env []string
}

// InstallWebhook applies the chart without its webhook configurations: see Route.
func InstallWebhook(t testing.TB, s *Server, configuration string) *Installation {
	c := s.Cluster
	in := &Installation{Server: s}
	s.Apply(t, append(v1alpha1.CRDs(), Objects(t, "{apiVersion: v1, kind: Namespace, metadata: {name: "+WebhookNamespace+"}}")...)...)
	for _, object := range RenderChart(t, configuration) {
		if strings.HasSuffix(object.GetKind(), "WebhookConfiguration") {
			in.hooks = append(in.hooks, object)
			continue
		}
		s.Apply(t, object)
		if text, found, _ := unstructured.NestedString(object.Object, "data", "config.yaml"); found {
			in.configFile = c.WriteFile(t, "mounted.yaml", text)
		}
		if object.GetKind() == "Deployment" {
			var deployment appsv1.Deployment
			fixture.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &deployment))
			for _, variable := range deployment.Spec.Template.Spec.Containers[0].Env {
				in.env = append(in.env, variable.Name+"="+variable.Value) // With no limit on memory, GOMEMLIMIT stays empty.
			}
		}
	}

	token, err := s.Kube.CoreV1().ServiceAccounts(WebhookNamespace).CreateToken(context.Background(), "ingressdomain", &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	fixture.Must(t, err)
	account := rest.AnonymousClientConfig(s.Admin)
	account.BearerToken, in.kubeconfig = token.Status.Token, c.path("webhook.kubeconfig")
	fixture.Must(t, controlplane.WriteKubeconfig(in.kubeconfig, account, WebhookNamespace))
	return in
}

// Replica is a running webhook.
type Replica struct {
	*controlplane.Process
	URL     string
	cluster *Cluster
	certDir string
}

// StartReplica returns once the replica is ready and has adopted. Anyone may call it, unless args say otherwise.
func (in *Installation) StartReplica(t testing.TB, args ...string) *Replica {
	return in.start(t, allSynced, args)
}

// StartUnsynced returns once the replica says that it is ready.
func (in *Installation) StartUnsynced(t testing.TB) *Replica {
	return in.start(t, func(string) bool { return true }, nil)
}

func (in *Installation) start(t testing.TB, synced func(metrics string) bool, args []string) *Replica {
	port, err := controlplane.FreePort()
	fixture.Must(t, err)
	r := &Replica{URL: fmt.Sprintf("https://127.0.0.1:%d", port), cluster: in.Cluster, certDir: in.Cluster.path("tls")}
	fixture.Must(t, os.Mkdir(r.certDir, 0o700))
	r.RotateCertificate(t, "first")
	for _, file := range []string{"tls.crt", "tls.key"} {
		fixture.Must(t, os.Symlink(filepath.Join("..data", file), filepath.Join(r.certDir, file)))
	}

	client, err := rest.HTTPClientFor(rest.AnonymousClientConfig(in.Admin))
	fixture.Must(t, err)
	get := func(path string) string {
		response, err := client.Get(r.URL + path)
		if err != nil {
			return ""
		}
		defer func() { _ = response.Body.Close() }()
		body, _ := io.ReadAll(response.Body) // A short read fails the poll.
		return string(body)
	}
	if !slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--client-ca-file") }) {
		args = append(args, "--allow-unknown-callers")
	}
	cmd := exec.Command(Binary(t, "ingressdomain"), append([]string{
		"webhook", "--bind-address=127.0.0.1", fmt.Sprint("--secure-port=", port), "--kubeconfig=" + in.kubeconfig, "--config=" + in.configFile,
		"--tls-cert-file=" + filepath.Join(r.certDir, "tls.crt"), "--tls-private-key-file=" + filepath.Join(r.certDir, "tls.key"),
	}, args...)...)
	cmd.Env = append(os.Environ(), in.env...)
	r.Process, err = controlplane.StartProcess(context.Background(), cmd, in.Cluster.path("webhook.log"), func(context.Context) bool {
		return get("/readyz") == "ok" && get("/livez") == "ok" && synced(get("/metrics"))
	})
	fixture.Must(t, err)
	t.Cleanup(r.Kill)
	return r
}

// RotateCertificate replaces the serving certificate as a kubelet updates a Secret.
func (r *Replica) RotateCertificate(t testing.TB, name string) {
	in := func(name string) string { return filepath.Join(r.certDir, name) }
	old, _ := os.Readlink(in("..data")) // There is none at first.
	fixture.Must(t, os.Mkdir(in(name), 0o700))
	fixture.Must(t, r.cluster.Authority.WriteFiles(filepath.Join(in(name), "tls"), name))
	fixture.Must(t, os.Symlink(name, in("..next")))
	fixture.Must(t, os.Rename(in("..next"), in("..data")))
	if old != "" {
		fixture.Must(t, os.RemoveAll(in(old)))
	}
}

// Route applies the hooks for a replica under a name, for the requests that meet a CEL condition. The
// tool finds those of the name ingressdomain.
func (in *Installation) Route(t testing.TB, name string, to *Replica, condition string) {
	for _, generated := range Objects(t, Tool(t, 0, "webhook", "hooks", to.URL, "--config", in.configFile, "--tls-ca-file", filepath.Join(to.certDir, "..data", "tls-ca.crt"))) {
		// Here, both kinds have the fields of the validating one.
		var configuration registrationv1.ValidatingWebhookConfiguration
		fixture.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(generated.Object, &configuration, true))
		configuration.Name = name
		for i := range configuration.Webhooks {
			hook := &configuration.Webhooks[i]
			if condition != "true" {
				hook.MatchConditions = append(hook.MatchConditions, registrationv1.MatchCondition{Name: "route", Expression: condition})
			}
		}
		object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&configuration)
		fixture.Must(t, err)
		in.Apply(t, &unstructured.Unstructured{Object: object})
	}
}

// Enforcing waits until requests in a namespace are judged.
func (s *Server) Enforcing(t testing.TB, namespace string) {
	fixture.Eventually(t, func() error {
		return s.Create(context.Background(), fixture.Ingress(namespace, "probe", fixture.DefaultBackend), metav1.DryRunAll).Is("CatchAllForbidden")
	})
}
