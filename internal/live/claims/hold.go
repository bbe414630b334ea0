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

// startHold notes that this version of a claim is unused, unless that is known already.
func (c *Cache) startHold(claim *Claim) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, started := c.idleSince[claim.Host]; !started && claim.sameVersion(c.claims[claim.Host]) {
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

// holdLeft returns what remains of the hold of this version of a claim, if it has started.
func (c *Cache) holdLeft(claim *Claim) (left time.Duration, started bool) {
	c.mu.RLock()
	since, started := c.idleSince[claim.Host]
	started = started && claim.sameVersion(c.claims[claim.Host])
	provisional := c.provisional[claim.Host] == claim.Namespace
	c.mu.RUnlock()
	if !started {
		return 0, false
	}
	hold := c.config.Claims.Hold.Duration.Duration
	switch gone, ownHold := !c.exists(claim.Namespace), c.config.Claims.DeletedNamespaceHold; {
	case gone && !provisional && ownHold != nil:
		hold = ownHold.Duration.Duration
	case gone || provisional:
		hold = config.MinHold
	}
	return hold - c.clock.Since(since), true
}

func (c *Cache) hasExpired(claim *Claim) bool {
	left, started := c.holdLeft(claim)
	return started && left <= 0
}

// expired returns the claims whose hold has run out.
func (c *Cache) expired() []*Claim {
	c.mu.RLock()
	idle := make([]*Claim, 0, len(c.idleSince))
	for name := range c.idleSince {
		idle = append(idle, c.claims[name])
	}
	c.mu.RUnlock()
	return slices.DeleteFunc(idle, func(claim *Claim) bool { return !c.hasExpired(claim) })
}
