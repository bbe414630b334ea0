package bench

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"time"

	"k8s.io/component-base/metrics/legacyregistry"

	"github.com/ingressdomain/admission/initializer"
	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/plugin/ingressdomain"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/crds"
)

// BenchmarkMemory adds 10,000 objects of one sort after another. For each it reports the heap of
// the plugin's caches, and that of a whole API server, which also has its own watch caches and
// the controller.
func BenchmarkMemory(b *testing.B) {
	first := cluster.Numbered(0)
	s := start(b, true).Synced(b)
	givePolicy(b, s)
	crds.Install(b, s, crds.GatewayAPI(b, "standard", "httproutes")...)
	fixture.Eventually(b, func() error { return s.ApplyOne(b.Context(), fixture.Route("a", first, first+".example.net")) })
	fixture.Must(b, s.Create(b.Context(), fixture.Ingress("a", first, fixture.Hosts(first+".example.org"), fixture.TLS(first+".example.org"))).Err)
	s.Apply(b, fixture.Object(fixture.Service, "a", first, "clusterIP: None"), fixture.RawPolicy("stored", `hosts: ["*.example.net"], namespaces: [a]`))

	clone := func(keys ...string) func() {
		return func() {
			s.Kill() // Or it would backfill or release claims.
			for _, key := range keys {
				s.Cluster.Clone(b, key, 1, stored)
			}
		}
	}
	server, plugin := heapOfServer(b, s), heapOfPlugin(b, s)
	for _, step := range []struct {
		name string
		add  func()
	}{
		{"policy", func() { clonePolicies(b, s, stored) }},
		{"ingress-with-claim", clone(cluster.IngressKeys+"a/"+first, cluster.ClaimKeys+first+".example.org")},
		{"route", clone(cluster.RouteKeys + "a/" + first)},
		{"service-with-no-host", clone(cluster.ServiceKeys + "a/" + first)},
	} {
		step.add()
		serverBefore, pluginBefore := server, plugin
		server, plugin = heapOfServer(b, s), heapOfPlugin(b, s)
		b.ReportMetric((plugin-pluginBefore)/stored, "plugin-B/"+step.name)
		b.ReportMetric((server-serverBefore)/stored, "server-B/"+step.name)
	}
	b.ReportMetric(0, "ns/op")
}

// heapOfServer restarts a server first, since a watch cache also keeps recent events.
func heapOfServer(b *testing.B, s *cluster.Server) float64 {
	s.Restart(b)
	s.Synced(b)
	fixture.Eventually(b, func() error {
		if metric(b, s, "ingressdomain_controller_leading") == 0 {
			return fmt.Errorf("%s does not lead", s.Log)
		}
		return nil
	})
	time.Sleep(10 * time.Second) // For the controller's first pass.
	for range 2 {                // The second collection empties the pools.
		fixture.Must(b, s.Kube.Discovery().RESTClient().Get().AbsPath("/debug/pprof/heap").Param("gc", "1").Do(b.Context()).Error())
	}
	return metric(b, s, "go_gc_heap_live_bytes")
}

// heapOfPlugin runs the plugin in this process, where its heap can be told from the
// API server's.
func heapOfPlugin(b *testing.B, s *cluster.Server) float64 {
	heap := func() float64 {
		time.Sleep(2 * time.Second) // For an earlier plugin to stop.
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	before := heap()
	legacyregistry.Reset()
	ctx, drain := context.WithCancel(b.Context())
	defer drain()
	deps, err := initializer.New(ctx, s.Admin)
	fixture.Must(b, err)
	_, err = deps.Start(ingressdomain.Register, ingressdomain.PluginName, strings.NewReader("{enforcement: Warn}"))
	fixture.Must(b, err)
	fixture.Within(b, 5*time.Minute, func() error {
		page := httptest.NewRecorder()
		legacyregistry.Handler().ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
		if synced := cluster.Grep(page.Body.String(), "ingressdomain_synced{"); strings.Count(synced, "} 1\n") != 4 {
			return fmt.Errorf("not synced: %s", synced)
		}
		return nil
	})
	return heap() - before
}
