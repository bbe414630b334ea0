package claims

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
)

const (
	longestRequest = 34 * time.Second
	simulatedSeeds = 300
	simulatedSteps = 1500
)

var (
	errEnded   = errors.New("the request timed out, or its server crashed")
	errTwoHave = errors.New("two namespaces have one name")
)

// actor is a request or a sweep. It runs as a coroutine that pauses before each call
// of the store, so the seed alone decides how actors interleave.
type actor struct {
	server *server
	sweeps bool
	resume func() (struct{}, bool)
	crash  func()
}

type pauseKey struct{}

type simulation struct {
	*world
	*rand.Rand
	servers  [2]*server
	actors   []*actor
	legacy   map[*kinds.Object]bool // Stored before the plugin.
	serial   int
	admitted int
}

func pick[T any](s *simulation, from ...T) T { return from[s.IntN(len(from))] }

func (s *simulation) spawn(on *server, sweeps bool, run func(context.Context)) {
	deadline := s.clock.Now().Add(longestRequest)
	resume, crash := iter.Pull(func(yield func(struct{}) bool) {
		alive := true
		run(context.WithValue(context.Background(), pauseKey{}, func() error {
			if alive = alive && yield(struct{}{}); !alive || !sweeps && s.clock.Now().After(deadline) {
				return errEnded
			}
			return nil
		}))
	})
	s.actors = append(s.actors, &actor{on, sweeps, resume, crash})
}

func pause(ctx context.Context) error {
	if pause, ok := ctx.Value(pauseKey{}).(func() error); ok {
		return pause()
	}
	return nil
}

// request creates an Ingress, or updates one to other names.
func (s *simulation) request(on *server) {
	s.serial++
	namespace, name := pick(s, "a", "b", "c"), fmt.Sprint("ing", s.serial)
	var before *kinds.Object
	var kept []hosts.Use
	if stored := s.sortedIngresses(); len(stored) > 0 && s.IntN(4) == 0 {
		if candidate := pick(s, stored...); !s.legacy[candidate] {
			before, kept, namespace, name = candidate, candidate.Uses, candidate.Namespace, candidate.Name
		}
	}
	names := []string{"x.test", "old.test", "x.pool.test"}
	after := s.ingress(namespace, name, []string{pick(s, names...), pick(s, names...)}[:1+s.IntN(2)]...)

	s.spawn(on, false, func(ctx context.Context) {
		violations, err := on.take(ctx, write{Namespace: namespace, Uses: after.Uses, Before: kept})
		if len(violations) == 0 && err == nil && pause(ctx) == nil && s.ingresses[after.NamespacedName] == before {
			s.put(after)
			s.admitted++
		}
	})
}

func (s *simulation) step() {
	i := s.IntN(len(s.servers))
	on := s.servers[i]
	switch n := s.IntN(100); {
	case n < 40 && len(s.actors) > 0:
		at := s.IntN(len(s.actors))
		if _, more := s.actors[at].resume(); !more {
			s.actors = slices.Delete(s.actors, at, at+1)
		}
	case n < 50:
		s.request(on)
	case n < 62:
		if !slices.ContainsFunc(s.actors, func(a *actor) bool { return a.sweeps && a.server == on }) {
			s.spawn(on, true, func(ctx context.Context) { _ = on.sweepOnce(ctx) }) // It fails only by a crash.
		}
	case n < 70:
		if stored := s.sortedIngresses(); len(stored) > 0 {
			s.remove(pick(s, stored...))
		}
	case n < 88:
		on.deliver(s.IntN(4), s.IntN(4))
	case n < 96:
		s.pass(time.Duration(s.IntN(30)) * time.Second)
	case n < 98:
		on.unseenOwner = pick(s, "", "a", "b")
	case n < 99:
		on.relist()
	case s.IntN(3) == 0:
		s.crash(on)
		s.servers[i] = s.newServer()
		s.servers[i].trustCaches = on.trustCaches
	}
}

func (s *simulation) crash(on *server) {
	s.actors = slices.DeleteFunc(s.actors, func(a *actor) bool {
		if a.server == on {
			a.crash()
		}
		return a.server == on
	})
}

// checkInvariant allows the duplicates of old.test that predate the plugin, but no
// stranger beside them.
func (s *simulation) checkInvariant() error {
	admitted, legacy := map[string]string{}, map[string]bool{}
	for _, ing := range s.ingresses {
		for _, use := range ing.Uses {
			if s.legacy[ing] {
				legacy[use.Value] = true
				continue
			}
			if other, taken := admitted[use.Value]; taken && other != ing.Namespace {
				return fmt.Errorf("%w: %s and %s have %s", errTwoHave, other, ing.Namespace, use.Value)
			}
			admitted[use.Value] = ing.Namespace
		}
	}
	if legacy["old.test"] && admitted["old.test"] == "c" {
		return fmt.Errorf("%w: c has old.test", errTwoHave)
	}
	return nil
}

// checkRepaired lets the sweepers finish: then claims and uses must match exactly.
func (s *simulation) checkRepaired() error {
	for range 4 {
		for _, on := range s.servers {
			on.unseenOwner = ""
			on.catchUp()
			if err := on.sweepOnce(context.Background()); err != nil {
				return err
			}
		}
		s.pass(time.Minute)
	}
	for host, claim := range s.claims {
		if !s.servers[0].rules.Among(s.sortedIngresses()).InUse(claim.Namespace, host) {
			return fmt.Errorf("the claim of %s is never released", host)
		}
	}
	for _, ing := range s.ingresses {
		for _, use := range ing.Uses {
			if s.claims[use.Value] == nil && trueStanding(ing.Namespace, use.Value) != policy.Excluded {
				return fmt.Errorf("%s is never backfilled", use.Value)
			}
		}
	}
	return nil
}

func simulate(t *testing.T, seed uint64, sabotage func(*simulation)) (admitted int, err error) {
	s := &simulation{world: newWorld(t, "claims: {hold: 1m}"), Rand: rand.New(rand.NewPCG(seed, 0))}
	s.beforeCall = pause
	s.legacy = map[*kinds.Object]bool{
		s.put(s.ingress("a", "old", "old.test")):           true,
		s.put(s.ingress("b", "old", "old.test")):           true,
		s.put(s.ingress("outsider", "old", "x.pool.test")): true,
	}
	s.putClaim("x.pool.test", "outsider")
	s.servers = [2]*server{s.newServer(), s.newServer()}
	sabotage(s)

	for step := 0; step < simulatedSteps && err == nil; step++ {
		s.step()
		if err = s.checkInvariant(); err != nil {
			err = fmt.Errorf("step %d: %w", step, err)
		}
	}
	s.crash(s.servers[0])
	s.crash(s.servers[1])
	if err != nil {
		return s.admitted, err
	}
	return s.admitted, s.checkRepaired()
}

func TestSimulationKeepsTheInvariant(t *testing.T) {
	total := 0
	for seed := range uint64(simulatedSeeds) {
		admitted, err := simulate(t, seed, func(*simulation) {})
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		total += admitted
	}
	if total < 10*simulatedSeeds {
		t.Errorf("only %d requests were admitted, which proves little", total)
	}
}

func TestSimulationNeedsEveryRule(t *testing.T) {
	for name, sabotage := range map[string]func(*simulation){
		"without the renewal write":       func(s *simulation) { s.skipRenewal = true },
		"without the delete precondition": func(s *simulation) { s.skipPrecondition = true },
		"without the live read of a pool": func(s *simulation) { s.servers[0].trustCaches, s.servers[1].trustCaches = true, true },
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(simulatedSeeds) {
				if _, err := simulate(t, seed, sabotage); errors.Is(err, errTwoHave) {
					t.Logf("seed %d: %v", seed, err)
					return
				}
			}
			t.Error("the simulation found no fault")
		})
	}
}
