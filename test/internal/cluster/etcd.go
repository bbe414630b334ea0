package cluster

import (
	"bytes"
	"context"
	"fmt"
	"testing"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"github.com/ingressdomain/admission/internal/fixture"
)

// Where the API server keeps each kind.
const (
	IngressKeys = "/registry/ingress/"
	ServiceKeys = "/registry/services/specs/"
	RouteKeys   = "/registry/gateway.networking.k8s.io/httproutes/"
	GrantKeys   = "/registry/ingressdomain.dev/domaingrants/"
	PolicyKeys  = "/registry/ingressdomain.dev/domainpolicies/"
	ClaimKeys   = "/registry/ingressdomain.dev/hostclaims/"
)

// EtcdClient returns a client that bypasses the API servers.
func (c *Cluster) EtcdClient(t testing.TB) *clientv3.Client {
	config, err := c.Etcd.TLS().ClientConfig()
	fixture.Must(t, err)
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{c.Etcd.URL().String()}, TLS: config, Logger: zap.NewNop()})
	fixture.Must(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// Numbered returns the label that Clone replaces, for 0, or puts in its place.
func Numbered(i int) string { return fmt.Sprintf("n%06d", i) }

// Clone copies a stored object to the numbers in [from, to), far faster than the API
// could. Each copy differs only where the key and the object have Numbered(0).
func (c *Cluster) Clone(t testing.TB, key string, from, to int) {
	client, original := c.EtcdClient(t), []byte(Numbered(0))
	stored, err := client.Get(context.Background(), key)
	if err != nil || len(stored.Kvs) != 1 {
		t.Fatalf("reading %s: %v", key, err)
	}
	// One transaction would be faster, but watches assume one object to a revision.
	var puts errgroup.Group
	puts.SetLimit(128)
	for i := from; i < to; i++ {
		number := func(in []byte) string { return string(bytes.ReplaceAll(in, original, []byte(Numbered(i)))) }
		puts.Go(func() error {
			_, err := client.Put(context.Background(), number(stored.Kvs[0].Key), number(stored.Kvs[0].Value))
			return err
		})
	}
	fixture.Must(t, puts.Wait())
}
