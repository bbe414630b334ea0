package feed

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	// limit is short because a waiting request holds one of the server's seats, and
	// clients retry a 503 by themselves.
	limit = 3 * time.Second
	// startLimit has room for a busy server to install its CRDs and list every object,
	// which it may begin only when /readyz passes.
	startLimit = 15 * time.Second
	poll       = 10 * time.Millisecond
)

var (
	// ErrNotSynced is the one error that is worth waiting on.
	ErrNotSynced = errors.New("not synced yet")
	// ErrStarting is an ErrNotSynced that is worth a longer wait, since nothing has failed.
	ErrStarting = fmt.Errorf("%w", ErrNotSynced)
)

// Await asks ready until it no longer gives ErrNotSynced, or for some seconds, and returns its last
// answer. Act on that answer and do not ask again, because a second one can differ.
func Await(ctx context.Context, ready func() error) error {
	err := ready()
	if !errors.Is(err, ErrNotSynced) {
		return err
	}
	began := time.Now()
	_ = wait.PollUntilContextTimeout(ctx, poll, startLimit, false, func(context.Context) (bool, error) { // The last answer says more than a timeout.
		err = ready()
		return !errors.Is(err, ErrNotSynced) || time.Since(began) >= limit && !errors.Is(err, ErrStarting), nil
	})
	return err
}
