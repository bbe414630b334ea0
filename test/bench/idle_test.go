package bench

import (
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/crds"
)

var resourceLabel = regexp.MustCompile(`[{,]resource="([^"]*)"`)

// requestsOf returns how many requests a server has answered, by their resource.
func requestsOf(b *testing.B, s *cluster.Server) map[string]float64 {
	counts := map[string]float64{}
	for line := range strings.Lines(cluster.Grep(s.Metrics(b), "apiserver_request_total{")) {
		count, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64)
		fixture.Must(b, err)
		counts[resourceLabel.FindStringSubmatch(line)[1]] += count
	}
	return counts
}

// BenchmarkIdle counts the requests that two replicas of the chart add to those of an idle API server with Gateway API.
func BenchmarkIdle(b *testing.B) {
	const period = 4 * time.Minute
	stock, hooked := start(b, false), startHooked(b, 2, "")
	for _, s := range []*cluster.Server{stock, hooked} {
		crds.Install(b, s, crds.GatewayAPI(b, "standard", "gateways", "httproutes", "grpcroutes")...)
	}
	givePolicy(b, hooked)
	time.Sleep(150 * time.Second) // A feed looks for a restore for two minutes after a write.
	added := map[string]float64{}
	note := func(s *cluster.Server, sign float64) {
		for resource, count := range requestsOf(b, s) {
			added[resource] += sign * count
			added["all"] += sign * count
		}
	}
	note(hooked, -1)
	note(stock, 1)
	time.Sleep(period)
	note(hooked, 1)
	note(stock, -1)
	for resource, count := range added {
		if count >= 10 {
			b.ReportMetric(count/period.Seconds(), resource+"/s")
		}
	}
	b.ReportMetric(0, "ns/op")
}
