package controlplane

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"strconv"

	"k8s.io/client-go/util/keyutil"
)

const loopback = "127.0.0.1"

// ControlPlane is the directory, certificates and etcd address that servers share.
type ControlPlane struct {
	Dir string
	// Authority signs the API servers' certificates and their clients'.
	Authority *Authority
	Etcd      Etcd
}

// New prepares dir, which may hold the data of an earlier run. Certificates are
// made anew each time.
func New(dir string) (*ControlPlane, error) {
	pki := filepath.Join(dir, "pki")
	if err := os.MkdirAll(pki, 0o700); err != nil {
		return nil, err
	}
	authority, err := NewAuthority("sandbox")
	if err != nil {
		return nil, err
	}
	// etcd has an authority of its own, or it would accept a tenant's client certificate.
	etcdAuthority, err := NewAuthority("sandbox-etcd")
	if err != nil {
		return nil, err
	}
	port, err := FreePort()
	if err != nil {
		return nil, err
	}
	_, _, keyErr := keyutil.LoadOrGenerateKeyFile(filepath.Join(pki, "service-account.key"))
	return &ControlPlane{Dir: dir, Authority: authority, Etcd: Etcd{Dir: dir, Port: port}}, errors.Join(keyErr,
		authority.WriteFiles(filepath.Join(pki, "apiserver"), "kube-apiserver"),
		etcdAuthority.WriteFiles(filepath.Join(pki, "etcd"), "etcd"),
	)
}

// FreePort returns a loopback port that was free a moment ago.
func FreePort() (int, error) {
	listener, err := net.Listen("tcp", address(0))
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

func address(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }
