//go:build soak

package soak

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	clientv3 "go.etcd.io/etcd/client/v3"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
)

const (
	routeKeys   = "/registry/gateway.networking.k8s.io/httproutes/"
	claimCRDKey = "/registry/apiextensions.k8s.io/customresourcedefinitions/hostclaims.ingressdomain.dev"
)

// history follows etcd directly, past every API server and cache. It lasts until a restore.
type history struct {
	client *clientv3.Client
	stop   context.CancelFunc
	// checked is the number of events at the last check.
	checked int

	mu       sync.Mutex
	recorded []event
	revision int64
	// claimsDying is set while the CRD of claims is being deleted.
	claimsDying bool
	err         error
}

// recordHistory begins with what is stored now.
func recordHistory(t *testing.T, c *cluster.Cluster) *history {
	ctx, stop := context.WithCancel(t.Context())
	h := &history{client: c.EtcdClient(t), stop: stop}
	stored, err := h.client.Get(ctx, "/", clientv3.WithPrefix())
	fixture.Must(t, err)
	h.revision = stored.Header.Revision
	for _, kv := range stored.Kvs {
		fixture.Must(t, h.record(string(kv.Key), kv.Value, true))
	}
	changes := h.client.Watch(ctx, "/", clientv3.WithPrefix(), clientv3.WithRev(h.revision+1))
	go func() {
		for response := range changes {
			h.mu.Lock()
			if h.err == nil {
				h.err = response.Err()
			}
			for _, change := range response.Events {
				if h.revision = change.Kv.ModRevision; h.err == nil {
					h.err = h.record(string(change.Kv.Key), change.Kv.Value, false)
				}
			}
			h.mu.Unlock()
		}
	}()
	return h
}

// record takes an empty value for a deletion.
func (h *history) record(key string, value []byte, excused bool) (err error) {
	e := event{revision: h.revision, excused: excused}
	decode := func(into runtime.Object) {
		if len(value) > 0 && value[0] == '{' {
			err = json.Unmarshal(value, into)
		} else if len(value) > 0 {
			err = runtime.DecodeInto(scheme.Codecs.UniversalDeserializer(), value, into)
		}
	}
	switch {
	case strings.HasPrefix(key, cluster.IngressKeys):
		var ing networkingv1.Ingress
		decode(&ing)
		e.object, e.namespace = key, ing.Namespace
		for _, rule := range ing.Spec.Rules {
			e.hosts = append(e.hosts, rule.Host)
		}
		for _, tls := range ing.Spec.TLS {
			e.hosts = append(e.hosts, tls.Hosts...)
		}
	case strings.HasPrefix(key, routeKeys):
		var route gatewayv1.HTTPRoute
		decode(&route)
		e.object, e.namespace = key, route.Namespace
		for _, host := range route.Spec.Hostnames {
			e.hosts = append(e.hosts, string(host))
		}
	case strings.HasPrefix(key, cluster.ClaimKeys):
		var claim v1alpha1.HostClaim
		decode(&claim)
		e.claim, e.namespace = strings.TrimPrefix(key, cluster.ClaimKeys), claim.Spec.Namespace
		e.excused = excused || h.claimsDying && len(value) == 0
	case key == claimCRDKey:
		var crd metav1.PartialObjectMetadata
		decode(&crd)
		h.claimsDying = crd.DeletionTimestamp != nil
		return err
	default:
		return nil
	}
	h.recorded = append(h.recorded, e)
	return err
}

// events returns everything that was written before the call.
func (h *history) events(t *testing.T) []event {
	h.catchUp(t)
	h.mu.Lock()
	defer h.mu.Unlock()
	fixture.Must(t, h.err)
	return slices.Clone(h.recorded)
}

func (h *history) catchUp(t *testing.T) int64 {
	var marker *clientv3.PutResponse
	fixture.Eventually(t, func() (err error) {
		if marker == nil {
			if marker, err = h.client.Put(context.Background(), "/marker", ""); err != nil {
				return err
			}
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.revision < marker.Header.Revision {
			return fmt.Errorf("the history is at revision %d of %d", h.revision, marker.Header.Revision)
		}
		return nil
	})
	return marker.Header.Revision
}

// compact drops all that has been recorded, which breaks any watch that lags.
func (h *history) compact(t *testing.T) {
	_, err := h.client.Compact(t.Context(), h.catchUp(t))
	fixture.Must(t, err)
}
