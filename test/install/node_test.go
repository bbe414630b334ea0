//go:build e2e

package install

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/ingressdomain/admission/internal/controlplane"
	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
)

// node stands in for the scheduler, the kubelet and the Service's proxy, as far as the webhook's pods
// need them. It runs each under runc, and probes it as its spec says.
type node struct {
	t      *testing.T
	server *cluster.Server
	image  image
	runc   string

	mu   sync.Mutex
	pods map[types.UID]*runningPod
}

type runningPod struct {
	*controlplane.Process
	address string
	// ready is set while the pod is behind the Service, and leaving once it is deleted.
	ready, leaving bool
}

// route answers the API server's requests for a tunnel into the cluster's network, with one to a
// ready pod.
func (n *node) route(listener net.Listener) {
	for {
		from, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer func() { _ = from.Close() }()
			if _, err := http.ReadRequest(bufio.NewReader(from)); err != nil {
				return
			}
			to, err := net.Dial("tcp", n.pick())
			if err != nil {
				return
			}
			defer func() { _ = to.Close() }()
			fmt.Fprint(from, "HTTP/1.1 200 OK\r\n\r\n")
			go func() { _, _ = io.Copy(from, to); _ = from.Close() }()
			_, _ = io.Copy(to, from)
		}()
	}
}

// pick returns "" if no pod is ready.
func (n *node) pick() string {
	addresses := n.ready()
	if len(addresses) == 0 {
		return ""
	}
	return addresses[rand.IntN(len(addresses))]
}

func (n *node) ready() (addresses []string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, pod := range n.pods {
		if pod.ready {
			addresses = append(addresses, pod.address)
		}
	}
	return addresses
}

// settled returns an error while a pod is starting or leaving.
func (n *node) settled() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, pod := range n.pods {
		if !pod.ready && pod.Err() == nil {
			return fmt.Errorf("the pod at %s runs, and is not ready", pod.address)
		}
	}
	return nil
}

// run follows the pods until the test ends.
func (n *node) run() {
	var running sync.WaitGroup
	running.Go(func() { wait.UntilWithContext(n.t.Context(), n.sync, 250*time.Millisecond) })
	n.t.Cleanup(func() {
		running.Wait()
		for uid, pod := range n.pods {
			_, _ = output(n.command("delete", "--force", string(uid))) // It may have ended.
			pod.Kill()
		}
	})
}

func (n *node) command(args ...string) *exec.Cmd {
	return exec.Command(n.runc, append([]string{"--root", filepath.Join(n.server.Cluster.Dir, "runc")}, args...)...)
}

func (n *node) sync(ctx context.Context) {
	list, err := n.server.Kube.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil {
		return
	}
	listed := map[types.UID]bool{}
	for i := range list.Items {
		pod := &list.Items[i]
		if listed[pod.UID] = true; n.pods[pod.UID] == nil && n.start(ctx, pod) != nil {
			continue // A volume's object may have yet to come.
		}
		running, container := n.pods[pod.UID], pod.Spec.Containers[0]
		if err := running.Err(); err != nil && !running.leaving {
			n.t.Errorf("%s: %v", pod.Name, err)
			running.leaving = true
		}
		ready := probe(running.address, container.ReadinessProbe) && probe(running.address, container.LivenessProbe)
		n.setReady(running, ready)
		if wasReady := len(pod.Status.Conditions) > 0 && pod.Status.Conditions[0].Status == corev1.ConditionTrue; ready != wasReady {
			status := map[bool]corev1.ConditionStatus{false: corev1.ConditionFalse, true: corev1.ConditionTrue}[ready]
			pod.Status.Phase, pod.Status.Conditions = corev1.PodRunning, []corev1.PodCondition{{Type: corev1.PodReady, Status: status, LastTransitionTime: metav1.Now()}}
			_, _ = n.server.Kube.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{}) // The next round tries again.
		}
	}
	for uid, running := range n.pods {
		if !listed[uid] && !running.leaving {
			n.setReady(running, false)
			running.leaving = true
			_, _ = output(n.command("kill", string(uid), "TERM")) // It may have ended.
		}
	}
}

func (n *node) setReady(pod *runningPod, ready bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	pod.ready = ready
}

func (n *node) start(ctx context.Context, pod *corev1.Pod) error {
	dir := filepath.Join(n.server.Cluster.Dir, pod.Name)
	port, err := controlplane.FreePort()
	if err == nil {
		err = n.writeBundle(ctx, dir, pod, port)
	}
	if err != nil {
		return err
	}
	process, err := controlplane.StartProcess(ctx, n.command("run", "--bundle", dir, string(pod.UID)), dir+".log", func(context.Context) bool { return true })
	if err != nil {
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.pods[pod.UID] = &runningPod{Process: process, address: fmt.Sprint("127.0.0.1:", port)}
	return nil
}

// probe, like a kubelet, does not check the certificate.
func probe(address string, spec *corev1.Probe) bool {
	client := http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}}
	response, err := client.Get(strings.ToLower(string(spec.HTTPGet.Scheme)) + "://" + address + spec.HTTPGet.Path)
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

// stock is a stock API server with its controller manager, and a node.
type stock struct {
	*cluster.Server
	*testing.T
	node                      *node
	kubeconfig, helm, kubectl string
}

func newStock(t *testing.T, kubernetes, helm string) *stock {
	binary, c := conda(t, "kube-apiserver", kubernetes), cluster.New(t)
	sockets, err := os.MkdirTemp("", "tunnel") // The path of a socket must be short.
	fixture.Must(t, err)
	listener, err := net.Listen("unix", filepath.Join(sockets, "s"))
	fixture.Must(t, err)
	t.Cleanup(func() { _, _ = listener.Close(), os.RemoveAll(sockets) })
	server := c.StartBinary(t, binary, "--egress-selector-config-file="+c.WriteFile(t, "egress.yaml", fmt.Sprintf(`
apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections: [{name: cluster, connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: %q}}}}]`, listener.Addr())))

	s := &stock{server, t, &node{t: t, server: server, image: unpackImage(t), runc: conda(t, "runc"), pods: map[types.UID]*runningPod{}}, server.Kubeconfig(t), conda(t, "helm", helm), conda(t, "kubectl")}
	manager, err := controlplane.StartProcess(t.Context(), exec.Command(filepath.Join(filepath.Dir(binary), "kube-controller-manager"), "--kubeconfig", s.kubeconfig, "--leader-elect=false", "--secure-port=0",
		"--controllers=namespace,resourcequota,clusterrole-aggregation,serviceaccount,deployment,replicaset,garbagecollector,disruption"), filepath.Join(c.Dir, "controller-manager.log"), func(context.Context) bool { return true })
	fixture.Must(t, err)
	t.Cleanup(manager.Kill)
	go s.node.route(listener)
	s.node.run()
	return s
}

func (s *stock) try(program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+s.kubeconfig, "HOME="+s.Cluster.Dir)
	return output(cmd)
}

func (s *stock) run(program string, args ...string) string {
	s.Helper()
	out, err := s.try(program, args...)
	fixture.Must(s, err)
	return out
}
