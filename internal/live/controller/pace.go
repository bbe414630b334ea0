package controller

import "time"

// minRest is the least time between two passes.
const minRest = time.Second

// revision is equal to an earlier one if every stored object still has the same verdict.
type revision struct {
	rules rulesRevision
	// objects and claims change all the time in a busy cluster.
	objects, claims uint64
}

// rulesRevision changes when somebody edits who may use what.
type rulesRevision struct {
	policies, namespaces, exemptions, setup uint64
	exemptionsInForce                       int
	hooks, traefik                          bool
}

func (c *Controller) revision() revision {
	return revision{
		rules: rulesRevision{c.caches.Policies.Changed.Count(), c.caches.Namespaces.Changed.Count(), c.caches.Exemptions.Changed.Count(), c.caches.Setup.Changed.Count(),
			len(c.caches.Exemptions.InForce()), c.caches.Health.Hooks.Present(), c.caches.Evaluator.HasTraefik()},
		objects: c.caches.Objects.Changed.Count(), claims: c.caches.Claims.Moved.Count(),
	}
}

// lastPass decides when the next pass is due. That of a failed pass has only its end.
type lastPass struct {
	revision  revision
	surprises uint64
	took      time.Duration
	objects   int
	ended     time.Time
}

// isOutdated reports whether something has changed, and the controller has rested enough.
//
// A pass judges every stored object, so the rest is a multiple of the last pass. Somebody may be
// waiting for the status of a rule, which gets a sixteenth of one core. The churn of objects never
// ends, and gets a two-hundredth, since each pass slows the requests beside it. Both get more where
// the waits would be long for the size of the cluster.
func (p *lastPass) isOutdated(current revision, surprises uint64, now time.Time) bool {
	var rest time.Duration
	switch {
	case current.rules != p.revision.rules || surprises != p.surprises:
		rest = min(15*p.took, 4*time.Second+4*p.took)
	case current != p.revision:
		rest = min(200*p.took, 6*time.Second+4*p.took+min(time.Duration(p.objects)*2*time.Millisecond, time.Minute))
	default:
		return false
	}
	return now.Sub(p.ended) >= max(rest, minRest)
}
