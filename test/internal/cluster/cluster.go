package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ingressdomain/admission/internal/controlplane"
	"github.com/ingressdomain/admission/internal/fixture"
)

// Cluster is one etcd, and whatever is started on it.
type Cluster struct {
	*controlplane.ControlPlane
	EtcdProcess *controlplane.Process
	serial      atomic.Int32
}

// New starts etcd without fsync, which only a crash of the machine would show.
func New(t testing.TB) *Cluster { return newCluster(t, true) }

// NewDurable starts etcd as in production.
func NewDurable(t testing.TB) *Cluster { return newCluster(t, false) }

func newCluster(t testing.TB, noSync bool) *Cluster {
	dir, err := os.MkdirTemp(workDir, strings.ReplaceAll(t.Name(), "/", "-")+"-")
	fixture.Must(t, err)
	plane, err := controlplane.New(dir)
	fixture.Must(t, err)
	plane.Etcd.NoSync = noSync
	c := &Cluster{ControlPlane: plane}
	c.StartEtcd(t)
	return c
}

// StartEtcd starts etcd again after a test has killed it.
func (c *Cluster) StartEtcd(t testing.TB) {
	self, err := os.Executable()
	fixture.Must(t, err)
	spec, err := json.Marshal(c.Etcd)
	fixture.Must(t, err)
	cmd := exec.Command(self)
	cmd.Env = append(os.Environ(), etcdVariable+"="+string(spec))
	c.EtcdProcess, err = controlplane.StartProcess(context.Background(), cmd, c.path("etcd.out"), func(context.Context) bool {
		conn, err := net.Dial("tcp", c.Etcd.URL().Host)
		return err == nil && conn.Close() == nil
	})
	fixture.Must(t, err)
	t.Cleanup(c.EtcdProcess.Kill)
}

func (c *Cluster) path(name string) string {
	return filepath.Join(c.Dir, fmt.Sprintf("%d-%s", c.serial.Add(1), name))
}

// WriteFile returns the path of a new file.
func (c *Cluster) WriteFile(t testing.TB, name, content string) string {
	path := c.path(name)
	fixture.Must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// Plugin returns the flags that switch the plugin on. configuration is the inside of
// a YAML flow mapping.
func (c *Cluster) Plugin(t testing.TB, configuration string) []string {
	return []string{"--enable-admission-plugins=IngressDomain", "--admission-control-config-file=" + c.WriteFile(t, "admission.yaml", `
apiVersion: apiserver.config.k8s.io/v1
kind: AdmissionConfiguration
plugins:
- name: IngressDomain
  configuration: {apiVersion: config.ingressdomain.dev/v1alpha1, kind: IngressDomainConfiguration, `+configuration+`}
`)}
}

// Aggregation returns the flags with which an API server calls an APIService, as kubeadm sets them.
func (c *Cluster) Aggregation(t testing.TB) []string {
	const client = "front-proxy-client"
	authority, err := controlplane.NewAuthority("front-proxy")
	fixture.Must(t, err)
	base := c.path(client)
	fixture.Must(t, authority.WriteFiles(base, client))
	return []string{
		"--proxy-client-cert-file=" + base + ".crt", "--proxy-client-key-file=" + base + ".key", "--requestheader-client-ca-file=" + base + "-ca.crt",
		"--requestheader-allowed-names=" + client, "--requestheader-username-headers=X-Remote-User", "--requestheader-group-headers=X-Remote-Group",
		"--requestheader-extra-headers-prefix=X-Remote-Extra-",
	}
}

// Server is an API server, and its administrator's client.
type Server struct {
	*controlplane.Server
	*Client
	Cluster *Cluster
	binary  string
	args    []string
}

// Start starts an API server, and returns as soon as /readyz passes.
func (c *Cluster) Start(t testing.TB, args ...string) *Server {
	return c.StartBinary(t, Binary(t, "custom-apiserver"), args...)
}

// StartBinary is Start for another build of the server.
func (c *Cluster) StartBinary(t testing.TB, binary string, args ...string) *Server {
	s := &Server{Cluster: c, binary: binary, args: args}
	s.Restart(t)
	s.Client = NewClient(t, s.Admin)
	return s
}

// Restart kills the server if it runs, and starts it again on the same port.
func (s *Server) Restart(t testing.TB) {
	options := controlplane.ServerOptions{Binary: s.binary, Name: filepath.Base(s.Cluster.path("apiserver")), Args: s.args}
	if s.Server != nil {
		s.Kill()
		options.Port = s.Port
	}
	server, err := s.Cluster.StartServer(context.Background(), options)
	fixture.Must(t, err)
	t.Cleanup(server.Kill)
	s.Server = server
}

// RestartWith is Restart with further flags.
func (s *Server) RestartWith(t testing.TB, args ...string) {
	s.args = append(s.args, args...)
	s.Restart(t)
}

// Synced waits until the plugin has all its caches and has adopted, and new claims are not delayed by
// the two seconds for which a server holds back the first writes to a new CRD.
func (s *Server) Synced(t testing.TB) *Server {
	fixture.Eventually(t, func() error {
		if metrics := s.Metrics(t); !allSynced(metrics) {
			return fmt.Errorf("not synced: %s", Grep(metrics, "ingressdomain_synced{"))
		}
		return nil
	})
	_, err := s.Claims().Create(context.Background(), fixture.Claim("warm-up.test", "default"), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	fixture.Must(t, err)
	return s
}

func allSynced(metrics string) bool {
	return strings.Count(Grep(metrics, "ingressdomain_synced{"), "} 1\n") == 4 && strings.Contains(metrics, "ingressdomain_adopting 0\n")
}

// Metrics returns the text of /metrics.
func (s *Server) Metrics(t testing.TB) string {
	text, err := s.Kube.Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(context.Background())
	fixture.Must(t, err)
	return string(text)
}

// As returns the client of a user, who is the tenant of the namespace of that name.
func (s *Server) As(t testing.TB, user string) *Client {
	config, err := s.Config(user)
	fixture.Must(t, err)
	return NewClient(t, config)
}

// Kubeconfig returns the path of the administrator's kubeconfig.
func (s *Server) Kubeconfig(t testing.TB) string {
	path := s.Cluster.path("admin.kubeconfig")
	fixture.Must(t, controlplane.WriteKubeconfig(path, s.Admin, metav1.NamespaceDefault))
	return path
}

// Grep returns the lines of text that contain part.
func Grep(text, part string) string {
	var found strings.Builder
	for line := range strings.Lines(text) {
		if strings.Contains(line, part) {
			found.WriteString(line)
		}
	}
	return found.String()
}
