package controlplane

import (
	"context"
	"fmt"
	"net/url"
	"path/filepath"

	"go.etcd.io/etcd/client/pkg/v3/transport"
	"go.etcd.io/etcd/server/v3/embed"
)

// Etcd describes the single etcd member of a control plane.
type Etcd struct {
	Dir  string
	Port int
	// NoSync trades durability across a crash of the machine for speed.
	NoSync bool
}

// URL is where clients reach it.
func (e Etcd) URL() *url.URL { return &url.URL{Scheme: "https", Host: address(e.Port)} }

// TLS holds the files that both etcd and its clients use.
func (e Etcd) TLS() transport.TLSInfo {
	base := filepath.Join(e.Dir, "pki", "etcd")
	return transport.TLSInfo{CertFile: base + ".crt", KeyFile: base + ".key", TrustedCAFile: base + "-ca.crt", ClientCertAuth: true}
}

// Start runs etcd in this process, and returns once it serves.
func (e Etcd) Start(ctx context.Context) (stop func(), err error) {
	cfg := embed.NewConfig()
	cfg.Dir = filepath.Join(e.Dir, "etcd")
	cfg.ListenClientUrls = []url.URL{*e.URL()}
	cfg.AdvertiseClientUrls = cfg.ListenClientUrls
	cfg.ClientTLSInfo = e.TLS()
	cfg.ListenPeerUrls = nil
	cfg.UnsafeNoFsync = e.NoSync
	cfg.LogOutputs = []string{filepath.Join(e.Dir, "etcd.log")}

	member, err := embed.StartEtcd(cfg)
	if err != nil {
		return nil, fmt.Errorf("starting etcd: %w", err)
	}
	select {
	case <-member.Server.ReadyNotify():
		return member.Close, nil
	case err = <-member.Err():
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	member.Server.Stop()
	member.Close()
	return nil, fmt.Errorf("starting etcd: %w", err)
}
