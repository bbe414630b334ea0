package plugin

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	// syncWait is short because a waiting request holds one of the server's seats,
	// and clients retry a 503 by themselves.
	syncWait = 3 * time.Second
	syncPoll = 10 * time.Millisecond
)

// provider adds waiting to a source. Handler.WaitForReady does not serve: it
// ignores the request's deadline, and allocates a timer even when ready.
type provider[P any] struct {
	Source[P]
}

func (p provider[P]) Wait(ctx context.Context) (P, error) {
	if policy, err := p.Current(); !errors.Is(err, ErrNotSynced) {
		return policy, err
	}
	// On a timeout, the source's own error says more than the poll's.
	_ = wait.PollUntilContextTimeout(ctx, syncPoll, syncWait, false, func(context.Context) (bool, error) {
		_, err := p.Current()
		return !errors.Is(err, ErrNotSynced), nil
	})
	return p.Current()
}

// Unavailable is the answer of a plugin that cannot tell: 503 with Retry-After.
// Return it as it is, because the API server turns a wrapped status into a 500.
func Unavailable(cause error) *apierrors.StatusError {
	err := apierrors.NewServiceUnavailable(cause.Error())
	err.ErrStatus.Details = &metav1.StatusDetails{RetryAfterSeconds: 1}
	return err
}
