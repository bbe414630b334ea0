package feed

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

var errUnproven = errors.New("the API server or etcd has stopped answering")

// prover keeps a feed fresh while its reader watches.
type prover struct {
	*Feed
	// checked is where the sink stood when a restore was last looked for. The next look is due at checkAt.
	checked position
	checkAt time.Time
	// version is that of the store in the last round.
	version version
}

// run makes one proof in each round, and returns why it can make no more. The last one was as of asOf.
func (p *prover) run(ctx context.Context, asOf time.Time) error {
	// Until then, the sink may stand where an earlier session left it.
	for at, moved := p.look(); at.changes < p.checked.changes; at, moved = p.look() {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-moved:
		}
	}
	for next, backoff := asOf.Add(p.pace.round), retry; ; {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(time.Until(next)):
		}
		before, _ := p.look()
		s, err := p.prove(ctx, before)
		switch {
		case err == nil:
			// On a slow server, the next round begins that much sooner.
			asOf, next, backoff = s.asked, s.asked.Add(p.pace.round-time.Since(s.asked)), retry
			if err := p.lookForRestore(ctx, s, before); err != nil {
				return err
			}
		case !mayPass(err):
			return err
		// A sink that is busy, or is held back, is no fault of the watch.
		case time.Since(asOf) > p.pace.validity && p.received.Load() == before.changes:
			return errUnproven
		default:
			next, p.checkAt = time.Now().Add(backoff.Step()), time.Time{}
		}
	}
}

// prove makes the feed fresh as of a new read, which it returns. The sink stood at before.
func (p *prover) prove(ctx context.Context, before position) (*store, error) {
	ctx, cancel := context.WithTimeout(ctx, Strict.validity)
	defer cancel()
	s, err := p.api.readStore(ctx, before.count, false)
	if err != nil {
		return nil, err
	} else if s.version < before.version {
		return nil, fmt.Errorf("%w: it went back from resourceVersion %s to %s", errLostWrite, before.version, s.version)
	}
	asOf, err := p.reach(ctx, s, false)
	if err == nil {
		p.setFresh(asOf)
	}
	return s, err
}

// lookForRestore returns an error only if it has found one.
//
// After a restore of etcd, a watch cache stands still until etcd has passed it. If that is soon, only recent writes
// were lost, and each shows the restore until a later one takes its place as the witness. So an idle feed seldom
// has to look.
func (p *prover) lookForRestore(ctx context.Context, s *store, before position) error {
	due := s.version == p.version || time.Since(before.written) < p.pace.watch || time.Now().After(p.checkAt)
	if p.version = s.version; !due || p.pace.relaxed {
		return nil
	}
	for _, witness := range slices.Compact([]types.NamespacedName{p.checked.witness, before.witness}) {
		if err := p.api.checkHistory(ctx, witness); isAhead(err) {
			return err
		} else if err != nil {
			return nil
		}
	}
	p.checked, p.checkAt = before, time.Now().Add(p.pace.watch)
	return nil
}

func (f *Feed) setFresh(asOf time.Time) {
	f.state.Store(&state{until: asOf.Add(f.pace.validity), later: f.notSynced})
}
