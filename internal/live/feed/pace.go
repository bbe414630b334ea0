package feed

import "time"

// Pace is how often a feed checks that it is fresh, and so what it costs while nothing happens.
type Pace struct {
	// round is the time between two checks, and validity how long one holds.
	round, validity time.Duration
	// watch is how long one watch lasts.
	watch time.Duration
	// relaxed is set if no admission rests on the feed. It retries slowly once it has had time to start, and
	// leaves it to others to notice a restore.
	relaxed bool
}

var (
	// Strict is for a sink on which most admissions rest. A check holds for 11 seconds, and a request then waits 3 for
	// a sync. So a server that is cut off answers 503 within 15 seconds.
	Strict = Pace{round: 8 * time.Second, validity: 11 * time.Second, watch: 2 * time.Minute}
	// Steady is for a sink on which some admissions rest. Those call Renew.
	Steady = Pace{round: 2 * time.Minute, validity: 5 * time.Minute, watch: 10 * time.Minute}
	// Relaxed is for a sink on which none rests.
	Relaxed = Pace{round: Steady.round, validity: Steady.validity, watch: Steady.watch, relaxed: true}
	// Rare is for single objects, of which there are many. The client's own pings end a watch whose connection is dead.
	Rare = Pace{round: 30 * time.Minute, validity: 90 * time.Minute, watch: time.Hour, relaxed: true}
)
