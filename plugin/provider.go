package plugin

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ingressdomain/admission/internal/live/feed"
)

// provider adds waiting to a source. Handler.WaitForReady does not serve: it
// ignores the request's deadline, and allocates a timer even when ready.
type provider[P any] struct {
	Source[P]
}

func (p provider[P]) Wait(ctx context.Context) (policy P, err error) {
	err = feed.Await(ctx, func() (err error) {
		policy, err = p.Current()
		return err
	})
	return policy, err
}

// Unavailable is the answer of a plugin that cannot tell: 503 with Retry-After.
// Return it as it is, because the API server turns a wrapped status into a 500.
func Unavailable(cause error) *apierrors.StatusError {
	err := apierrors.NewServiceUnavailable(cause.Error())
	err.ErrStatus.Details = &metav1.StatusDetails{RetryAfterSeconds: 1}
	return err
}
