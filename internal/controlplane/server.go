package controlplane

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"

	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Server is a running API server.
type Server struct {
	*Process
	Port int
	// Admin is a member of system:masters.
	Admin     *rest.Config
	authority *Authority
}

// ServerOptions say how to run an API server.
type ServerOptions struct {
	Binary string
	// Name is the base name of the log file.
	Name string
	// Port is a free one if zero.
	Port int
	// Args come last, so they override the defaults.
	Args []string
}

// StartServer runs an API server with RBAC on the control plane's etcd, and returns
// once it is ready.
func (c *ControlPlane) StartServer(ctx context.Context, opts ServerOptions) (s *Server, err error) {
	s = &Server{Port: opts.Port, authority: c.Authority}
	if s.Port == 0 {
		if s.Port, err = FreePort(); err != nil {
			return nil, err
		}
	}
	if s.Admin, err = s.Config("admin", user.SystemPrivilegedGroup); err != nil {
		return nil, err
	}
	client, err := kubernetes.NewForConfig(s.Admin)
	if err != nil {
		return nil, err
	}

	pki, etcd := filepath.Join(c.Dir, "pki"), c.Etcd.TLS()
	cmd := exec.Command(opts.Binary, append([]string{
		"--bind-address=" + loopback,
		"--secure-port=" + strconv.Itoa(s.Port),
		"--advertise-address=" + loopback,
		"--endpoint-reconciler-type=none", // A loopback address is no valid endpoint.
		"--service-cluster-ip-range=10.96.0.0/16",
		"--authorization-mode=RBAC",
		"--client-ca-file=" + filepath.Join(pki, "apiserver-ca.crt"),
		"--tls-cert-file=" + filepath.Join(pki, "apiserver.crt"),
		"--tls-private-key-file=" + filepath.Join(pki, "apiserver.key"),
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + filepath.Join(pki, "service-account.key"),
		"--service-account-signing-key-file=" + filepath.Join(pki, "service-account.key"),
		"--etcd-servers=" + c.Etcd.URL().String(),
		"--etcd-cafile=" + etcd.TrustedCAFile,
		"--etcd-certfile=" + etcd.CertFile,
		"--etcd-keyfile=" + etcd.KeyFile,
		"--shutdown-watch-termination-grace-period=1s", // Or a client's watch delays the exit.
	}, opts.Args...)...)
	s.Process, err = StartProcess(ctx, cmd, filepath.Join(c.Dir, opts.Name+".log"), func(ctx context.Context) bool {
		return client.RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error() == nil
	})
	if err != nil {
		return nil, fmt.Errorf("starting the API server: %w", err)
	}
	return s, nil
}

// Config returns the client configuration of a user, with no rate limit.
func (s *Server) Config(name string, groups ...string) (*rest.Config, error) {
	pair, err := s.authority.Issue(name, groups...)
	return &rest.Config{
		Host:            "https://" + address(s.Port),
		TLSClientConfig: rest.TLSClientConfig{CAData: s.authority.PEM, CertData: pair.Cert, KeyData: pair.Key},
		QPS:             -1,
	}, err
}

// WriteKubeconfig saves a client configuration that has a certificate or a token.
func WriteKubeconfig(path string, config *rest.Config, namespace string) error {
	const name = "sandbox"
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {ClientCertificateData: config.CertData, ClientKeyData: config.KeyData, Token: config.BearerToken}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}},
		CurrentContext: name,
	}, path)
}
