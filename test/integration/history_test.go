package integration

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"

	clientv3 "go.etcd.io/etcd/client/v3"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/cluster"
)

// event is one write to etcd: of an Ingress, or else of a claim. A deletion has no
// hosts, or no namespace.
type event struct {
	revision  int64
	ingress   string
	claim     string
	namespace string
	hosts     []string
}

// history follows etcd directly, past every API server and cache.
type history struct {
	client *clientv3.Client

	mu       sync.Mutex
	recorded []event
	revision int64
	err      error
}

func recordHistory(t *testing.T, c *cluster.Cluster) *history {
	client := c.EtcdClient(t)
	h := &history{client: client}
	go func() {
		for response := range client.Watch(t.Context(), "/", clientv3.WithPrefix(), clientv3.WithRev(1)) {
			h.mu.Lock()
			if h.err == nil {
				h.err = response.Err()
			}
			for _, change := range response.Events {
				if h.revision = change.Kv.ModRevision; h.err == nil {
					h.err = h.record(string(change.Kv.Key), change.Kv.Value)
				}
			}
			h.mu.Unlock()
		}
	}()
	return h
}

func (h *history) record(key string, value []byte) error {
	e := event{revision: h.revision}
	if name, ok := strings.CutPrefix(key, cluster.IngressKeys); ok {
		var ing networkingv1.Ingress
		if len(value) > 0 {
			if err := runtime.DecodeInto(scheme.Codecs.UniversalDeserializer(), value, &ing); err != nil {
				return err
			}
			e.hosts = append(ing.Spec.TLS[0].Hosts, ing.Spec.Rules[0].Host)
		}
		e.ingress, e.namespace = name, ing.Namespace
	} else if name, ok := strings.CutPrefix(key, cluster.ClaimKeys); ok {
		var claim v1alpha1.HostClaim
		if len(value) > 0 {
			if err := json.Unmarshal(value, &claim); err != nil {
				return err
			}
		}
		e.claim, e.namespace = name, claim.Spec.Namespace
	} else {
		return nil
	}
	h.recorded = append(h.recorded, e)
	return nil
}

// events returns everything that was written before the call.
func (h *history) events(t *testing.T) []event {
	h.catchUp(t)
	h.mu.Lock()
	defer h.mu.Unlock()
	fixture.Must(t, h.err)
	return h.recorded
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
		return equal(h.revision >= marker.Header.Revision, true)
	})
	return marker.Header.Revision
}

// compact drops all that has been recorded, which breaks any watch that lags.
func (h *history) compact(t *testing.T) {
	_, err := h.client.Compact(t.Context(), h.catchUp(t))
	fixture.Must(t, err)
}

// replay checks after each write that every stored name belongs to the namespace of
// its claim. A name has one claim, so it then has one namespace.
func replay(events []event) error {
	claims, ingresses := map[string]string{soakReserved: "t0"}, map[string]event{}
	for _, e := range events {
		if e.ingress != "" {
			ingresses[e.ingress] = e
		} else if e.claim != soakReserved {
			claims[e.claim] = e.namespace
		}
		for _, ing := range ingresses {
			for _, host := range ing.hosts {
				if claims[host] != ing.namespace {
					return fmt.Errorf("at revision %d, %s uses %s, which is claimed by %q", e.revision, ing.ingress, host, claims[host])
				}
			}
		}
	}
	return nil
}

func TestTheCheckerFindsFaults(t *testing.T) {
	taken := []event{{claim: "x", namespace: "a"}, {ingress: "a/web", namespace: "a", hosts: []string{"x"}}}
	fixture.Must(t, replay(append(taken, event{ingress: "a/web"}, event{claim: "x"})))
	for name, fault := range map[string]event{
		"a second namespace":       {ingress: "b/web", namespace: "b", hosts: []string{"x"}},
		"a release of a used name": {claim: "x"},
		"a claim that is replaced": {claim: "x", namespace: "b"},
		"a reserved name":          {ingress: "b/web", namespace: "b", hosts: []string{soakReserved}},
	} {
		if replay(append(taken, fault)) == nil {
			t.Errorf("%s goes unnoticed", name)
		}
	}
}
