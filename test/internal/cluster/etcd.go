package cluster

import (
	"bytes"
	"context"
	"fmt"
	"iter"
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
	OwnKeys     = "/registry/ingressdomain.dev/"
	GrantKeys   = OwnKeys + "domaingrants/"
	PolicyKeys  = OwnKeys + "domainpolicies/"
	ClaimKeys   = OwnKeys + "hostclaims/"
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
	stored, err := c.EtcdClient(t).Get(context.Background(), key)
	if err != nil || len(stored.Kvs) != 1 {
		t.Fatalf("reading %s: %v", key, err)
	}
	c.put(t, func(yield func(key, value []byte) bool) {
		for i := from; i < to; i++ {
			number := func(in []byte) []byte { return bytes.ReplaceAll(in, []byte(Numbered(0)), []byte(Numbered(i))) }
			yield(number(stored.Kvs[0].Key), number(stored.Kvs[0].Value))
		}
	})
}

// CopyFrom copies the objects whose keys have a prefix from another cluster.
func (c *Cluster) CopyFrom(t testing.TB, other *Cluster, prefix string) {
	stored, err := other.EtcdClient(t).Get(context.Background(), prefix, clientv3.WithPrefix())
	fixture.Must(t, err)
	c.put(t, func(yield func(key, value []byte) bool) {
		for _, object := range stored.Kvs {
			yield(object.Key, object.Value)
		}
	})
}

// put uses no transaction, which would be faster, since watches assume one object to a revision.
func (c *Cluster) put(t testing.TB, objects iter.Seq2[[]byte, []byte]) {
	client := c.EtcdClient(t)
	var puts errgroup.Group
	puts.SetLimit(128)
	for key, value := range objects {
		puts.Go(func() error {
			_, err := client.Put(context.Background(), string(key), string(value))
			return err
		})
	}
	fixture.Must(t, puts.Wait())
}
