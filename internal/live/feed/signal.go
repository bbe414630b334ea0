package feed

import (
	"slices"
	"sync"
	"sync/atomic"
)

// Signal is how a cache tells of its changes, each of which is a T. Those who must act at once
// subscribe. Those who only need to know whether anything changed compare counts.
//
// The zero Signal is ready for use.
type Signal[T any] struct {
	count atomic.Uint64

	mu          sync.RWMutex
	subscribers []*func(T)
}

// Notify comes after a change can be seen in the cache, with none of its locks held.
func (s *Signal[T]) Notify(change T) {
	s.count.Add(1)
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, subscriber := range s.subscribers {
		(*subscriber)(change)
	}
}

// Count returns the number of changes so far.
func (s *Signal[T]) Count() uint64 { return s.count.Load() }

// Subscribe has told called for each change, by the goroutine that made it, until cancel returns.
func (s *Signal[T]) Subscribe(told func(T)) (cancel func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.subscribers = append(s.subscribers, &told)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.subscribers = slices.DeleteFunc(s.subscribers, func(other *func(T)) bool { return other == &told })
	}
}
