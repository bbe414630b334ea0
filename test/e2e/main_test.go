//go:build e2e

// Package e2e sends real requests through a real proxy that a real API server configures.
// "make e2e" installs the proxy and runs it.
package e2e

import (
	"flag"
	"testing"

	"github.com/ingressdomain/admission/test/internal/cluster"
)

var (
	traefik = flag.String("traefik", "traefik", "the Traefik program")
	knot    = flag.String("knot", "/usr/sbin/knotd", "the Knot DNS server")
)

func TestMain(m *testing.M) { cluster.Main(m) }
