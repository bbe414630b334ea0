//go:build e2e

package install

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ingressdomain/admission/internal/controlplane"
	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
)

// These addresses exist only in the test's network namespace.
const (
	nodeName, nodeAddress = "node", "10.244.0.1"
	podNetwork            = "10.244.0.0/24"
	apiServerService      = "10.96.0.1"
	// apiServerGroup lets a firewall tell the API server's packets from the kubelet's.
	apiServerGroup = "4242"

	repository, released = "example.test/ingressdomain", "19c35e3"
	images               = source + "/bin/node/"
)

// stock is a stock cluster of one node.
type stock struct {
	*cluster.Server
	*testing.T
	kubeconfig string
	// clientCA has signed the certificate that the API server shows the webhook's Service.
	clientCA string
	// adopted is what the stream of writes creates again and again, and enforcing is set once it has seen a refusal.
	adopted   *unstructured.Unstructured
	enforcing bool
}

func newStock(t *testing.T) *stock {
	c := cluster.New(t)
	pki := filepath.Join(c.Dir, "pki")
	fixture.Must(t, c.Authority.WriteFiles(pki+"/apiserver", apiServerService))
	inGroup := c.WriteFile(t, "kube-apiserver", "#!/bin/sh\nexec setpriv --regid="+apiServerGroup+" --keep-groups kube-apiserver \"$@\"")
	fixture.Must(t, os.Chmod(inGroup, 0o700))
	clientCA, admission := c.ClientCertificate(t, serviceAt)
	server := c.StartBinary(t, inGroup, append(c.Aggregation(t), "--bind-address=0.0.0.0", "--advertise-address="+nodeAddress, "--endpoint-reconciler-type=lease",
		"--kubelet-preferred-address-types=InternalIP", admission)...)
	s := &stock{Server: server, T: t, clientCA: clientCA, kubeconfig: server.Kubeconfig(t), adopted: fallback("copy")}
	t.Cleanup(s.keepLogs)

	kubeconfig := "--kubeconfig=" + s.kubeconfig
	s.start("kube-controller-manager", kubeconfig, "--leader-elect=false", "--secure-port=0", "--root-ca-file="+pki+"/apiserver-ca.crt")
	s.start("kube-scheduler", kubeconfig, "--leader-elect=false", "--secure-port=0")
	s.startContainerd()
	s.start("kubelet", kubeconfig, "--node-ip="+nodeAddress, "--config="+c.WriteFile(t, "kubelet.yaml", `
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
featureGates: {KubeletInUserNamespace: true}
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
localStorageCapacityIsolation: false
makeIPTablesUtilChains: false
evictionHard: {memory.available: 1Mi}
resolvConf: ""`))
	s.start("kube-proxy", "--config="+c.WriteFile(t, "kube-proxy.yaml", fmt.Sprintf(`
apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
clientConnection: {kubeconfig: %q}
mode: nftables
conntrack: {maxPerCore: 0, tcpEstablishedTimeout: 0s, tcpCloseWaitTimeout: 0s}`, s.kubeconfig)))
	s.kubectl("wait", "node/"+nodeName, "--for=create", "--timeout=2m")
	s.kubectl("wait", "node/"+nodeName, "--for=condition=Ready", "--timeout=2m")
	return s
}

func (s *stock) startContainerd() {
	networks := s.TempDir()
	fixture.Must(s, os.WriteFile(filepath.Join(networks, "pods.conflist"), fmt.Appendf(nil, `{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "bridge", "bridge": "pods",
		"hairpinMode": true, "ipam": {"type": "host-local", "subnet": %q, "gateway": %q, "routes": [{"dst": "0.0.0.0/0"}]}}]}`, podNetwork, nodeAddress), 0o600))
	s.start("containerd", "--config", s.Cluster.WriteFile(s, "containerd.toml", fmt.Sprintf(`
version = 2
[plugins."io.containerd.grpc.v1.cri"]
disable_cgroup = true
disable_apparmor = true
restrict_oom_score_adj = true
disable_hugetlb_controller = true
sandbox_image = "example.test/pause:1"
containerd = {snapshotter = "native"}
cni = {bin_dir = "/usr/lib/cni", conf_dir = %q}`, networks)))
	load := func(archive string, args ...string) error {
		_, err := s.try("ctr", append(append([]string{"-n", "k8s.io", "images", "import", "--snapshotter=native"}, args...), images+archive+".tar")...)
		return err
	}
	fixture.Eventually(s, func() error { return load("pause") })
	for _, tag := range []string{"new", released} {
		fixture.Must(s, load(tag, "--index-name", repository+":"+tag))
	}
}

func (s *stock) start(program string, args ...string) {
	process, err := controlplane.StartProcess(s.Context(), exec.Command(program, args...), filepath.Join(s.Cluster.Dir, program+".log"), func(context.Context) bool { return true })
	fixture.Must(s, err)
	s.Cleanup(process.Kill)
}

// keepLogs saves those of the pods, which end with the mount.
func (s *stock) keepLogs() {
	if s.Failed() {
		_, _ = s.try("cp", "-r", "/var/log/pods", s.Cluster.Dir) // There may be none.
		state, _ := s.try("kubectl", "get", "pods", "-n", home)
		s.Log(state)
	}
}

func (s *stock) try(program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+s.kubeconfig)
	return output(cmd)
}

func (s *stock) run(program string, args ...string) string {
	s.Helper()
	out, err := s.try(program, args...)
	fixture.Must(s, err)
	return out
}

func (s *stock) kubectl(args ...string) string {
	s.Helper()
	return s.run("kubectl", args...)
}

// refused runs a command that must fail, and checks its error.
func (s *stock) refused(command string, says ...string) {
	s.Helper()
	words := strings.Fields(command)
	_, err := s.try(words[0], words[1:]...)
	_, printed, _ := strings.Cut(fmt.Sprint(err), "\n")
	expectText(s, printed, says...)
}
