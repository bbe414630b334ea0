package claims

import (
	"slices"
	"time"

	"github.com/ingressdomain/admission/internal/core/config"
)

func (c *Cache) markProvisional(claim *Claim) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.provisional[claim.Host] = claim.Namespace
}

// provisionalFor returns the namespace for which a name is provisional, or "".
func (c *Cache) provisionalFor(name string) string {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.provisional[name]
}

// forgetProvisional gives every claim the whole hold, for when a use may have gone unseen.
func (c *Cache) forgetProvisional() {
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.provisional)
}

// startHold notes that a claim is unused, unless that is known already.
func (c *Cache) startHold(claim *Claim) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, started := c.idleSince[claim.Host]; !started && claim.sameTaking(c.claims[claim.Host]) {
		c.idleSince[claim.Host] = c.clock.Now()
	}
}

// stopHold notes that a name is in use, or may be.
func (c *Cache) stopHold(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.idleSince, name)
	delete(c.provisional, name)
}

// noteDelay keeps the moment between a claim and its object, or a quick delete and create, from costing a write.
const noteDelay = 10 * time.Second

// holdOf returns when this process first saw a claim unused, and the length of its hold. That is zero if it has not started.
func (c *Cache) holdOf(claim *Claim) (seen time.Time, hold time.Duration) {
	c.mu.RLock()
	seen, started := c.idleSince[claim.Host]
	started = started && claim.sameTaking(c.claims[claim.Host])
	provisional := c.provisional[claim.Host] == claim.Namespace
	c.mu.RUnlock()
	switch {
	case !started:
		return seen, 0
	case provisional:
		return seen, config.MinHold
	default:
		return seen, c.hold(claim.Host, !c.exists(claim.Namespace))
	}
}

// holdLeft returns what remains of the hold of a claim, if it has started. It counts from the time in
// the claim, but for rule 2 it lasts a minute by this process's own clock.
func (c *Cache) holdLeft(claim *Claim) (left time.Duration, started bool) {
	seen, hold := c.holdOf(claim)
	left = hold - c.clock.Since(seen)
	if claim.unusedSince != 0 {
		left = min(left, max(hold-c.clock.Since(time.Unix(claim.unusedSince, 0)), config.MinHold-c.clock.Since(seen)))
	}
	return left, hold > 0
}

// unnoted returns the start of a hold that the claim should record and does not, or zero. A hold of
// a minute needs no record, since a restart takes that long anyway.
func (c *Cache) unnoted(claim *Claim) int64 {
	if claim.unusedSince == 0 {
		if seen, hold := c.holdOf(claim); hold > config.MinHold && c.clock.Since(seen) >= noteDelay {
			return seen.Unix() + 1 // It is rounded up, so that no hold is cut short.
		}
	}
	return 0
}

func (c *Cache) hasExpired(claim *Claim) bool {
	left, started := c.holdLeft(claim)
	return started && left <= 0
}

// due returns the claims whose hold has run out, or has yet to be recorded.
func (c *Cache) due() []*Claim {
	c.mu.RLock()
	idle := make([]*Claim, 0, len(c.idleSince))
	for name := range c.idleSince {
		idle = append(idle, c.claims[name])
	}
	c.mu.RUnlock()
	return slices.DeleteFunc(idle, func(claim *Claim) bool { return !c.hasExpired(claim) && c.unnoted(claim) == 0 })
}
