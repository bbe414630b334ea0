package bench

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
)

// BenchmarkIdle counts the requests that two replicas of the webhook make of an idle API server.
func BenchmarkIdle(b *testing.B) {
	const period = 40 * time.Second
	s := start(b, false)
	in := cluster.InstallWebhook(b, s, "")
	in.Route(b, "ingressdomain", in.StartReplica(b), "true")
	in.StartReplica(b)
	s.Enforcing(b, "a")
	requests := func() (total float64) {
		for line := range strings.Lines(cluster.Grep(s.Metrics(b), "apiserver_request_total{")) {
			count, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64)
			fixture.Must(b, err)
			total += count
		}
		return total
	}
	time.Sleep(period / 2) // For the pauses between the first reads of discovery to grow.
	before := requests()
	time.Sleep(period)
	b.ReportMetric((requests()-before)/period.Seconds(), "requests/s")
	b.ReportMetric(0, "ns/op")
}
