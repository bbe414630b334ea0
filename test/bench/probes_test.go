package bench

import (
	"flag"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
)

var profiles = flag.String("profiles", "", "a folder for BenchmarkWrite, BenchmarkCompare and BenchmarkChurn to write CPU profiles of their API servers to")

// profile records the next minute of each server, if -profiles asks for that.
func profile(b *testing.B, servers map[string]*cluster.Server) (wait func()) {
	if *profiles == "" {
		return func() {}
	}
	fixture.Must(b, os.MkdirAll(*profiles, 0o750))
	var recording errgroup.Group
	for name, s := range servers {
		recording.Go(func() error {
			data, err := s.Kube.Discovery().RESTClient().Get().AbsPath("/debug/pprof/profile").Param("seconds", "60").DoRaw(b.Context())
			if err != nil {
				return err
			}
			return os.WriteFile(filepath.Join(*profiles, name+".pprof"), data, 0o600)
		})
	}
	return func() { fixture.Must(b, recording.Wait()) }
}

// metric returns the value of one series, or zero if the server has none.
func metric(b *testing.B, s *cluster.Server, series string) float64 {
	for line := range strings.Lines(s.Metrics(b)) {
		if text, found := strings.CutPrefix(line, series+" "); found {
			value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
			fixture.Must(b, err)
			return value
		}
	}
	return 0
}
