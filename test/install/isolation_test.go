//go:build e2e

package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/ingressdomain/admission/internal/fixture"
)

const (
	// insideVariable is set in the process that a test runs again as.
	insideVariable = "INGRESSDOMAIN_TEST_INSIDE"
	// source is where that process finds the repository, whose own path it may have no right to follow.
	source = "/opt/source"
	// firstID is the machine's user that is root in there. It owns nothing outside.
	firstID = 200000
)

// versions are those of the programs of one cluster.
type versions struct{ kubernetes, helm string }

var oldest, newest = versions{"1.31.4", "3.19.0"}, versions{"1.34.3", "4.2.0"}

// onANode runs a test again as the first process of new namespaces. The kernel then keeps the node from the
// machine's cgroups, mounts, routes and firewall, and ends all of it with that process.
func onANode(t *testing.T, v versions, test func(*stock)) {
	t.Parallel()
	if programs := os.Getenv(insideVariable); programs != "" {
		enter(t, programs)
		test(newStock(t))
		return
	}
	var programs []string
	for _, program := range [][]string{{"kube-apiserver", v.kubernetes}, {"kubelet", v.kubernetes}, {"helm", v.helm}, {"kubectl"}} {
		programs = append(programs, strings.Replace(filepath.Dir(conda(t, program...)), fixture.Root(), source, 1))
	}
	dir, err := os.MkdirTemp("", "ingressdomain-node-")
	fixture.Must(t, err)
	fixture.Must(t, os.Chown(dir, firstID, firstID))
	self, err := os.Executable()
	fixture.Must(t, err)
	_, err = output(exec.Command("install", self, dir))
	fixture.Must(t, err)

	cmd := exec.CommandContext(t.Context(), filepath.Join(dir, filepath.Base(self)), "-test.v", "-test.timeout=15m", "-test.run=^"+regexp.QuoteMeta(t.Name())+"$")
	cmd.Env = []string{insideVariable + "=" + strings.Join(programs, ":"), "PATH=/usr/sbin:/usr/bin:/sbin:/bin", "TMPDIR=" + dir, "HOME=" + dir}
	ids := []syscall.SysProcIDMap{{HostID: firstID, Size: 65536}}
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC,
		UidMappings: ids, GidMappings: ids, GidMappingsEnableSetgroups: true, Credential: &syscall.Credential{}, Pdeathsig: syscall.SIGKILL,
	}
	out, err := cmd.CombinedOutput()
	t.Logf("%s", out)
	fixture.Must(t, err)
	fixture.Must(t, os.RemoveAll(dir))
}

// enter gives the new namespaces their mounts and their network.
func enter(t *testing.T, programs string) {
	fixture.Must(t, os.Setenv("PATH", programs+":"+os.Getenv("PATH")))
	_, err := output(exec.Command("sh", "-euc", `
		mount --make-rprivate /
		mount -t proc proc /proc
		mount -t tmpfs tmpfs /mnt && mkdir /mnt/source && mount --no-canonicalize --rbind ../.. /mnt/source
		for dir in /run /var/lib /var/log /opt; do mount -t tmpfs tmpfs $dir; done
		mkdir `+source+` && mount --rbind /mnt/source `+source+`
		mount --make-rshared /
		hostname `+nodeName+`
		ip link set lo up
		ip link add pods type bridge && ip address add `+nodeAddress+`/24 dev pods && ip link set pods up
		ip route add default dev pods
		echo 1 >/proc/sys/net/ipv4/ip_forward`))
	fixture.Must(t, err)
	fixture.Must(t, os.Chdir(source))
}
