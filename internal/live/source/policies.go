// Package source keeps caches of what a verdict rests on: the policies, the namespaces, the
// exemptions and the stored objects of a cluster.
package source

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/live/feed"
	"github.com/ingressdomain/admission/internal/live/install"
)

// Policies keeps an index equal to the DomainPolicies of a cluster.
type Policies struct {
	*feed.Feed
	Index *policy.Index
	// Changed tells of each change of the index.
	Changed feed.Signal[struct{}]
	// Written names each policy that is written or deleted, if only its status.
	Written feed.Signal[string]

	config *config.Configuration
	client dynamic.ResourceInterface
	served func(context.Context) error

	mu        sync.Mutex
	stored    map[string]*StoredPolicy // Each is in the index by the time that it is here.
	malformed sets.Set[string]
	// expected is replaced, never edited, so that requests read it without the lock.
	expected atomic.Pointer[[]*write]
}

// Version identifies one spec of one object.
type Version struct {
	UID        types.UID
	Generation int64
}

// VersionOf returns that of an object.
func VersionOf(object metav1.Object) Version { return Version{object.GetUID(), object.GetGeneration()} }

// NewPolicies returns a cache that has not started. statusSum gives StoredPolicy.StatusSum.
func NewPolicies(client dynamic.Interface, cfg *config.Configuration, statusSum func(*unstructured.Unstructured) uint64) *Policies {
	s := &Policies{
		Index:     cfg.NewIndex(),
		config:    cfg,
		client:    client.Resource(v1alpha1.DomainPolicies),
		served:    install.Served(client, v1alpha1.DomainPolicies),
		stored:    map[string]*StoredPolicy{},
		malformed: sets.New[string](),
	}
	s.expected.Store(new([]*write))
	s.Feed = feed.New(feed.ClusterScoped(s.client), feed.Options[*unstructured.Unstructured, *StoredPolicy]{
		Name: v1alpha1.DomainPolicies.Resource,
		Digest: func(object *unstructured.Unstructured) *StoredPolicy {
			read := ReadPolicy(object)
			read.StatusSum = statusSum(object)
			return read
		},
		Sink:   feed.Sink[*StoredPolicy]{Replace: s.replace, Set: s.set, Delete: s.delete},
		Served: s.served,
	})
	return s
}

// Live builds a separate index from a consistent read of every policy. It is for the
// rare decision that the lag of a watch must not affect.
func (s *Policies) Live(ctx context.Context) (*policy.Index, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	index := s.config.NewIndex()
	err := feed.Each(ctx, s.client, func(object *unstructured.Unstructured) { index.Set(ReadPolicy(object).Policy) })
	if err == nil {
		err = s.served(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("listing policies: %w", err)
	}
	return index, nil
}

// Get returns nil if there is no such policy.
func (s *Policies) Get(name string) *StoredPolicy {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stored[name]
}

// All returns the stored policies, in no order.
func (s *Policies) All() []*StoredPolicy {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.AppendSeq(make([]*StoredPolicy, 0, len(s.stored)), maps.Values(s.stored))
}

// Len counts the stored policies.
func (s *Policies) Len() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.stored)
}

// Malformed counts the stored policies that are invalid.
func (s *Policies) Malformed() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.malformed.Len()
}

// keep needs the lock.
func (s *Policies) keep(p *StoredPolicy) {
	if s.stored[p.Name] = p; p.Invalid != nil {
		s.malformed.Insert(p.Name)
	} else {
		s.malformed.Delete(p.Name)
	}
}

func (s *Policies) replace(all []*StoredPolicy) {
	compiled := make([]*policy.Policy, len(all))
	for i, p := range all {
		compiled[i] = p.Policy
		p.logIfInvalid()
	}
	s.Index.Replace(compiled)
	s.Changed.Notify(struct{}{})

	s.mu.Lock()
	written := sets.KeySet(s.stored)
	clear(s.stored)
	clear(s.malformed)
	for _, p := range all {
		s.keep(p)
		written.Insert(p.Name)
	}
	s.endWaits(func(w *write) bool {
		if w.deletion {
			return s.versionOf(w.name).UID != w.version.UID
		}
		return s.has(w)
	})
	s.mu.Unlock()
	for name := range written {
		s.Written.Notify(name)
	}
}

func (s *Policies) set(p *StoredPolicy) {
	if old := s.Get(p.Name); old != nil && old.UID != "" && old.Version == p.Version {
		p.Policy = old.Policy // It is a write of the status or the metadata.
	} else {
		p.logIfInvalid()
		s.Index.Set(p.Policy)
		s.Changed.Notify(struct{}{})
	}

	s.mu.Lock()
	s.keep(p)
	s.endWaits(s.has)
	s.mu.Unlock()
	s.Written.Notify(p.Name)
}

func (s *Policies) delete(p *StoredPolicy) {
	s.Index.Delete(p.Name)
	s.Changed.Notify(struct{}{})

	s.mu.Lock()
	delete(s.stored, p.Name)
	s.malformed.Delete(p.Name)
	s.endWaits(func(w *write) bool { return w.version.UID == p.UID })
	s.mu.Unlock()
	s.Written.Notify(p.Name)
}

// versionOf is zero if there is no such policy. The lock must be held.
func (s *Policies) versionOf(name string) Version {
	if p := s.stored[name]; p != nil {
		return p.Version
	}
	return Version{}
}
