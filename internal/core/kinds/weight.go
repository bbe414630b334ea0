package kinds

import (
	"slices"
	"strings"

	"github.com/ingressdomain/admission/internal/core/hosts"
)

// These are about the bytes that a server keeps for each part of an object, besides its text. A
// use's include its place in the inventory's indexes, in the sweeper's queue and in a pass of the controller.
const (
	objectWeight = 320
	useWeight    = 320
	scopeWeight  = 160
	partWeight   = 64
	latentWeight = 160
)

// Weight is about how many bytes a server keeps for the object once it is stored.
func (f *Footprint) Weight() int64 {
	if len(f.Uses)+len(f.Latent) == 0 {
		return 0
	}
	weight := objectWeight + f.grant.Weight()
	for _, use := range f.Uses {
		if weight += useWeight + len(use.Value) + len(use.Key()); use.Kind == hosts.Unreadable {
			weight += useWeight + len(use.Place().Remedy) // It has a place of its own.
		}
	}
	for _, latent := range f.Latent {
		weight += latentWeight + len(latent.Value) + len(latent.Subject)
	}
	if s := &f.Scope; !s.Equal(hosts.Scope{}) {
		weight += scopeWeight + len(s.Rank) + len(s.Canary) + len(s.Via) + partWeight*(len(s.Paths)+len(s.Entrances)+len(s.EntryPoints))
		for _, path := range s.Paths {
			weight += len(path.Value) + len(path.Rank)
		}
		for _, entrance := range s.Entrances {
			weight += len(entrance.Name)
		}
		for _, entryPoint := range s.EntryPoints {
			weight += len(entryPoint)
		}
	}
	return int64(weight)
}

// detach has the footprint share no memory with longer texts and lists, which it would keep alive.
func (f *Footprint) detach() {
	s := &f.Scope
	f.Uses, s.Paths, s.Entrances, s.EntryPoints = slices.Clone(f.Uses), slices.Clone(s.Paths), slices.Clone(s.Entrances), slices.Clone(s.EntryPoints)
	f.Latent = slices.Clone(f.Latent)
	for i := range f.Uses {
		f.Uses[i].Value = strings.Clone(f.Uses[i].Value)
	}
	for i := range s.Paths {
		s.Paths[i].Value = strings.Clone(s.Paths[i].Value)
	}
	for i := range s.Entrances {
		s.Entrances[i].Name = strings.Clone(s.Entrances[i].Name)
	}
	for i := range s.EntryPoints {
		s.EntryPoints[i] = strings.Clone(s.EntryPoints[i])
	}
}

// surplus is the one use of a stub.
var surplus = []hosts.Use{hosts.Use{Kind: hosts.Surplus}.At(&hosts.Place{Path: "metadata.namespace"})}

// SurplusUse stands for all the uses of an object for which its namespace has no room.
func SurplusUse() hosts.Use { return surplus[0] }

// Stub returns what is kept of such an object.
func (o *Object) Stub() *Object {
	return &Object{Kind: o.Kind, NamespacedName: o.NamespacedName, Uses: surplus, Created: o.Created, Weight: objectWeight + int64(len(o.Name))}
}
