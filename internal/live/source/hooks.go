package source

import (
	"context"
	"math"
	"sync/atomic"
	"time"
)

// Hooks tells a plugin that runs as a webhook which writes the API server sends it. With a nil Hooks, it gets all.
type Hooks struct{ state atomic.Pointer[hooksState] }

type hooksState struct {
	present      bool
	currentSince time.Time
}

// hooksSettle is long enough for every API server to learn of new hooks, and to store what it admitted without them.
const hooksSettle = 3 * time.Second

// Set records whether there are hooks, and whether they are those of this process's configuration. One
// goroutine may call it.
func (h *Hooks) Set(present, current bool) {
	next := &hooksState{present: present}
	if next.currentSince = h.load().currentSince; !current {
		next.currentSince = time.Time{}
	} else if next.currentSince.IsZero() {
		next.currentSince = time.Now()
	}
	h.state.Store(next)
}

func (h *Hooks) load() hooksState {
	if state := h.state.Load(); state != nil {
		return *state
	}
	return hooksState{}
}

// Present reports whether writes reach the plugin.
func (h *Hooks) Present() bool { return h == nil || h.load().present }

// Current reports whether all do that its configuration enforces.
func (h *Hooks) Current() bool { return h == nil || !h.load().currentSince.IsZero() }

// CurrentFor returns how long that has been so.
func (h *Hooks) CurrentFor() time.Duration {
	if h == nil {
		return math.MaxInt64
	} else if since := h.load().currentSince; !since.IsZero() {
		return time.Since(since)
	}
	return 0
}

// Settled reports whether every API server goes by the current hooks.
func (h *Hooks) Settled() bool { return h.CurrentFor() > hooksSettle }

type openHookKey struct{}

// WithOpenHook returns the context of a write that has come by a hook which fails open.
func WithOpenHook(ctx context.Context) context.Context {
	return context.WithValue(ctx, openHookKey{}, true)
}

// ByOpenHook reports whether a context is such a one.
func ByOpenHook(ctx context.Context) bool { return ctx.Value(openHookKey{}) != nil }
