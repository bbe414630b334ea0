//go:build e2e

package e2e

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/internal/controlplane"
	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/crds"
)

// nobody is the answer to a request that no route matches.
const nobody = "404"

// proxy is a Traefik that listens on loopback.
type proxy struct {
	ports map[string]int // By entry point.
}

// startProxy serves the objects of a cluster, on an entry point for each scheme.
func startProxy(t *testing.T, s *cluster.Server) *proxy {
	crds.Install(t, s, crds.GatewayAPI(t, "experimental",
		"gatewayclasses", "gateways", "httproutes", "grpcroutes", "tlsroutes", "tcproutes", "referencegrants", "backendtlspolicies")...)
	s.Apply(t, cluster.Objects(t, `{apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass,
		metadata: {name: traefik}, spec: {controllerName: traefik.io/gateway-controller}}`)...)

	var own []*unstructured.Unstructured
	for _, kind := range []string{"IngressRoute", "IngressRouteTCP", "IngressRouteUDP", "Middleware", "MiddlewareTCP",
		"ServersTransport", "ServersTransportTCP", "TLSOption", "TLSStore", "TraefikService"} {
		own = append(own, crds.Schemaless(t, "traefik.io/v1alpha1 "+kind))
	}
	crds.Install(t, s, own...)
	return runProxy(t, s.Cluster.Dir, []string{"KUBECONFIG=" + s.Kubeconfig(t)}, []string{"http", "https", "traefik"},
		"--log.level=INFO", "--api.insecure", "--providers.kubernetesingress", "--providers.kubernetesgateway.experimentalchannel", "--providers.kubernetescrd")
}

// runProxy needs "http" among the entry points.
func runProxy(t *testing.T, dir string, env, entryPoints []string, args ...string) *proxy {
	p := &proxy{ports: map[string]int{}}
	cmd := exec.Command(*traefik, append(args, "--global.checknewversion=false", "--global.sendanonymoususage=false", "--log.nocolor", "--providers.providersthrottleduration=10ms")...)
	free := sets.New[int]() // The same port can come up twice.
	for free.Len() < len(entryPoints) {
		port, err := controlplane.FreePort()
		fixture.Must(t, err)
		free.Insert(port)
	}
	for _, name := range entryPoints {
		port, _ := free.PopAny()
		p.ports[name] = port
		cmd.Args = append(cmd.Args, fmt.Sprintf("--entrypoints.%s.address=127.0.0.1:%d", name, port))
	}
	// With nothing else in its environment, it cannot find another cluster or configuration.
	cmd.Env, cmd.Dir = append([]string{}, env...), dir
	process, err := controlplane.StartProcess(t.Context(), cmd, filepath.Join(dir, "traefik.log"), func(ctx context.Context) bool {
		return p.get(ctx, "http", "unused.test", "/") == nobody
	})
	fixture.Must(t, err)
	t.Cleanup(process.Kill)
	return p
}

// get returns the tenant whose backend answers a request, or else the status or the error.
func (p *proxy) get(ctx context.Context, scheme, host, path string) string {
	return p.getAt(ctx, scheme, scheme, host, path)
}

func (p *proxy) getAt(ctx context.Context, entryPoint, scheme, host, path string) string {
	return p.getBy(ctx, entryPoint, "", scheme+"://"+host+path)
}

// getBy makes the connection for the name sni, unless that is empty.
func (p *proxy) getBy(ctx context.Context, entryPoint, sni, url string) string {
	client := http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{
		DisableKeepAlives: true, // A connection stays with the route that it was made for.
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, fmt.Sprint("127.0.0.1:", p.ports[entryPoint]))
		},
		TLSClientConfig: &tls.Config{ServerName: sni, InsecureSkipVerify: true}, // The question is who answers.
	}}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err.Error()
	}
	response, err := client.Do(request)
	if err != nil {
		return err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return fmt.Sprint(response.StatusCode)
	}
	return string(body)
}

// await fails the test unless a request soon gets this answer.
func (p *proxy) await(t *testing.T, scheme, host, path, want string) {
	t.Helper()
	fixture.Eventually(t, func() error {
		if got := p.get(t.Context(), scheme, host, path); got != want {
			return fmt.Errorf("%s://%s%s is answered by %s, want %s", scheme, host, path, got, want)
		}
		return nil
	})
}

// addTenant creates a namespace with the Service "web".
func addTenant(t *testing.T, s *cluster.Server, name string) {
	s.AddTenants(t, name)
	fixture.Must(t, controlplane.Grant(t.Context(), s.Kube, name, "traefik", rbacv1.PolicyRule{APIGroups: []string{"traefik.io"}, Resources: []string{"*"}, Verbs: []string{"*"}}))
	addService(t, s, name, "web")
}

// addService adds one that answers with its namespace's name: in HTTP/1 and HTTP/2 on port 80, and in TLS on port 443.
func addService(t *testing.T, s *cluster.Server, name, service string) {
	answer := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, name) })
	plain, secure := httptest.NewUnstartedServer(answer), httptest.NewTLSServer(answer)
	plain.Config.Protocols = &http.Protocols{}
	plain.Config.Protocols.SetHTTP1(true)
	plain.Config.Protocols.SetUnencryptedHTTP2(true)
	plain.Start()
	t.Cleanup(plain.Close)
	t.Cleanup(secure.Close)

	// The API server refuses a loopback endpoint, unless it is called a name.
	s.Apply(t, cluster.Objects(t, fmt.Sprintf(`
{apiVersion: v1, kind: Service, metadata: {name: %[2]s, namespace: %[1]s}, spec: {ports: [{name: plain, port: 80}, {name: secure, port: 443}]}}
---
{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: %[2]s, namespace: %[1]s, labels: {kubernetes.io/service-name: %[2]s}},
  addressType: FQDN, endpoints: [{addresses: [127.0.0.1], conditions: {ready: true, serving: true}}], ports: [{name: plain, port: %d}, {name: secure, port: %d}]}`,
		name, service, plain.Listener.Addr().(*net.TCPAddr).Port, secure.Listener.Addr().(*net.TCPAddr).Port))...)
}
