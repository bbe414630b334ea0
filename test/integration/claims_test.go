package integration

import (
	"fmt"
	"sync"
	"testing"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/race"
)

func TestTwoServersRace(t *testing.T) {
	t.Parallel()
	c := inTree(t)
	c.first.AddTenants(t, "left")
	c.second.AddTenants(t, "right")
	racers := [2]race.Racer{race.Ingresses(c.first.As(t, "left"), "left"), race.Ingresses(c.second.As(t, "right"), "right")}
	race.Run(t, rounds(100), 1, racers)
	race.Run(t, rounds(20), 2, racers)

	c.first.AddTenants(t, "ingresses")
	race.Run(t, rounds(20), 1, [2]race.Racer{race.Ingresses(c.first.As(t, "ingresses"), "ingresses"), race.Routes(c.second.As(t, "right"), "right")})
}

func TestOneTenantNeverLosesToItself(t *testing.T) {
	t.Parallel()
	c := inTree(t)
	c.first.AddTenants(t, "busy")
	var running sync.WaitGroup
	for i := range 32 {
		server := []*cluster.Server{c.first, c.second}[i%2]
		running.Go(func() {
			if err := server.Create(t.Context(), fixture.Ingress("busy", fmt.Sprint("web", i), fixture.Hosts("busy.test"))).Is(admitted); err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
}
