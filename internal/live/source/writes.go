package source

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"

	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// writeWait bounds the wait for a write that was admitted but may never be stored.
const writeWait = 3 * time.Second

// write is a policy write that has passed admission and is not in the index yet.
type write struct {
	name     string
	version  Version
	deletion bool
	reach    *policy.Reach
	done     chan struct{}
}

// Expect notes that a write of a policy is about to be stored. For a deletion,
// object is the stored one.
func (s *Policies) Expect(operation admission.Operation, object metav1.Object, reach *policy.Reach) {
	w := &write{
		name:     object.GetName(),
		version:  VersionOf(object),
		deletion: operation == admission.Delete,
		reach:    reach,
		done:     make(chan struct{}),
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	expected := *s.expected.Load()
	_, exists := s.stored[w.name]
	beingDeleted := slices.ContainsFunc(expected, func(other *write) bool { return other.deletion && other.name == w.name })
	switch {
	case s.has(w): // The spec stays as it is.
	case operation == admission.Create && exists && !beingDeleted: // It will fail.
	case w.deletion && len(object.GetFinalizers()) > 0: // The policy stays in force.
	default:
		expected = append(slices.Clone(expected), w)
		s.expected.Store(&expected)
		time.AfterFunc(writeWait, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.endWaits(func(other *write) bool { return other == w })
		})
	}
}

// AwaitWrites waits briefly for the expected writes that could alter the verdict on
// uses. So one client's policy and object take effect in the order it sent them.
func (s *Policies) AwaitWrites(ctx context.Context, uses []hosts.Use) {
	for _, w := range *s.expected.Load() {
		if w.reach.Touches(uses) {
			select {
			case <-w.done:
			case <-ctx.Done():
				return
			}
		}
	}
}

// has reports whether the index holds the spec that w writes, or a later one.
func (s *Policies) has(w *write) bool {
	current := s.versionOf(w.name)
	return !w.deletion && current.UID == w.version.UID && current.Generation >= w.version.Generation
}

// endWaits ends the wait for the writes that over picks. The lock must be held.
func (s *Policies) endWaits(over func(*write) bool) {
	var remaining []*write
	for _, w := range *s.expected.Load() {
		if over(w) {
			close(w.done)
		} else {
			remaining = append(remaining, w)
		}
	}
	s.expected.Store(&remaining)
}
