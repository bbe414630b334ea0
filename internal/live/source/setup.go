package source

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"k8s.io/client-go/dynamic"

	"github.com/ingressdomain/admission/internal/core/inventory"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/live/feed"
)

// Setup follows the objects of kinds.SetupKinds. They seldom change, so their feeds are relaxed, and a verdict
// that turns on them catches up.
type Setup struct {
	*Objects
	// traefik are the judged kinds of Traefik's.
	traefik []*follower
	loaded  atomic.Bool
}

// NewSetup returns a cache that has not started. It leaves out the API groups of which nothing is judged.
func NewSetup(judged *Objects, client dynamic.Interface) *Setup {
	s := &Setup{Objects: &Objects{Inventory: inventory.New(), config: judged.config}}
	for _, kind := range kinds.SetupKinds() {
		if !slices.ContainsFunc(judged.all, func(r watched) bool { return r.kind.Resource().Group == kind.Resource().Group }) {
			continue
		}
		f := &follower{destination: destination{kind: kind, into: s.Objects}, client: client, locator: builtIn(kind.Versions()[0])}
		if kind.HasCRD() {
			f.locator = newDefinition(kind, client, judged.turns)
		}
		s.all = append(s.all, watched{resource: f, kind: kind})
	}
	for _, r := range judged.all {
		if f, follows := r.resource.(*follower); follows && r.kind.IsTraefiks() {
			s.traefik = append(s.traefik, f)
		}
	}
	return s
}

// Err returns nil from the time that all has been read once.
func (s *Setup) Err() error {
	if s.loaded.Load() {
		return nil
	}
	for _, f := range s.traefik {
		if !f.located.Load() {
			return cmp.Or(f.locator.Err(), feed.ErrStarting)
		}
	}
	err := s.all.Err()
	s.loaded.Store(err == nil)
	return err
}

// CatchUp returns once the inventory has the writes that were complete before the call.
func (s *Setup) CatchUp(ctx context.Context) error {
	if err := feed.Await(ctx, s.Err); err != nil {
		return err
	}
	return s.all.CatchUp(ctx)
}

// MayHaveTraefik is for a verdict.State.
func (s *Setup) MayHaveTraefik() bool {
	return s.Err() != nil || slices.ContainsFunc(s.traefik, func(f *follower) bool { return f.objects.Load() != nil })
}

// builtIn locates a resource that is always served in one version.
type builtIn string

func (b builtIn) watch(ctx context.Context, found func(version string)) {
	found(string(b))
	<-ctx.Done()
}

func (builtIn) Err() error { return feed.ErrStarting }

func (b builtIn) locate(context.Context) (string, error) { return string(b), nil }
