package cluster

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/ingressdomain/admission/internal/controlplane"
	"github.com/ingressdomain/admission/internal/fixture"
)

// ClientCertificate returns the file of a CA, and the flag with which an API server shows the webhook at an address a
// certificate from it.
func (c *Cluster) ClientCertificate(t testing.TB, address string) (ca, flag string) {
	authority, err := controlplane.NewAuthority("webhooks")
	fixture.Must(t, err)
	base := filepath.Join(c.Dir, "webhook-client")
	fixture.Must(t, authority.WriteFiles(base, "kube-apiserver"))
	users := c.WriteFile(t, "users.yaml", fmt.Sprintf("{apiVersion: v1, kind: Config, users: [{name: %q, user: {client-certificate: %s.crt, client-key: %[2]s.key}}]}", address, base))
	return base + "-ca.crt", "--admission-control-config-file=" + c.WriteFile(t, "admission.yaml", fmt.Sprintf(`
apiVersion: apiserver.config.k8s.io/v1
kind: AdmissionConfiguration
plugins:
- {name: ValidatingAdmissionWebhook, configuration: {apiVersion: apiserver.config.k8s.io/v1, kind: WebhookAdmissionConfiguration, kubeConfigFile: %q}}
- {name: MutatingAdmissionWebhook, configuration: {apiVersion: apiserver.config.k8s.io/v1, kind: WebhookAdmissionConfiguration, kubeConfigFile: %[1]q}}`, users))
}

// StartAggregating starts an API server for StartAsInTheChart.
func (c *Cluster) StartAggregating(t testing.TB) *Server {
	return c.Start(t, append(c.Aggregation(t), "--enable-aggregator-routing")...)
}

// StartAsInTheChart starts replicas that make their own certificate, write their own hooks, and are called through
// their APIService. It stands in for the Service's endpoints, and returns before the hooks are written.
func (in *Installation) StartAsInTheChart(t testing.TB, replicas int) (started []*controlplane.Process) {
	in.Apply(t, in.hooks...)
	// With one in place, no replica looks for a pod.
	in.Apply(t, Objects(t, `{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.webhook.ingressdomain.dev}, spec: {group: webhook.ingressdomain.dev,
		version: v1, groupPriorityMinimum: 100, versionPriority: 100, service: {namespace: `+WebhookNamespace+`, name: ingressdomain}}}`)...)
	for i := range replicas {
		port, err := controlplane.FreePort()
		fixture.Must(t, err)
		// A slice of IP addresses may have none of loopback.
		in.Apply(t, Objects(t, fmt.Sprintf(`{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: replica-%d, namespace: %s, labels: {kubernetes.io/service-name: ingressdomain}},
			addressType: FQDN, endpoints: [{addresses: [127.0.0.1], conditions: {ready: true}}], ports: [{name: https, port: %d}]}`, i, WebhookNamespace, port))...)
		cmd := exec.Command(Binary(t, "ingressdomain"), "webhook", "--bind-address=127.0.0.1", fmt.Sprint("--secure-port=", port),
			"--kubeconfig="+in.kubeconfig, "--config="+in.configFile, "--revision=test", "--tls-secret=ingressdomain-self-tls", "--shutdown-delay-duration=5m")
		cmd.Env = append(os.Environ(), in.env...)
		replica, err := controlplane.StartProcess(context.Background(), cmd, in.Cluster.path("webhook.log"), func(context.Context) bool { return true })
		fixture.Must(t, err)
		t.Cleanup(replica.Kill)
		started = append(started, replica)
	}
	return started
}
