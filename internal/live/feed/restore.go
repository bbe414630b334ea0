package feed

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
)

// aheadOfStore says that an API server remembers what its etcd does not.
type aheadOfStore struct {
	object  types.NamespacedName
	version version
}

func (e *aheadOfStore) Error() string {
	return fmt.Sprintf("at resourceVersion %s, %v", e.version, ErrWentBack)
}

func isAhead(err error) bool { return errors.As(err, new(*aheadOfStore)) }

func isTooLarge(err error) bool {
	return apierrors.HasStatusCause(err, metav1.CauseTypeResourceVersionTooLarge)
}

// confirm checks what the watch cache has said against etcd. After a restore, etcd lacks
// that version until it catches up, and from then on it may have another object there.
// Either gives an *aheadOfStore. Any other error shows nothing.
func (a api) confirm(ctx context.Context, name types.NamespacedName, cached sighting) error {
	stored, err := a.sight(ctx, name, cached.at)
	if isTooLarge(err) || err == nil && stored.at == cached.at && stored != cached {
		return &aheadOfStore{name, cached.at}
	}
	return err
}

// awaitRebuild returns when a watch ends, as all do when the API server restarts or lists
// afresh. No list can stand in for that: it would come from the same cache, which may look
// sound again once etcd has caught up, and is not.
func (a api) awaitRebuild(ctx context.Context, from version) {
	w, err := a.watch(ctx, from, 365*24*time.Hour)
	if err != nil {
		return
	}
	defer w.Stop()
	defer context.AfterFunc(ctx, w.Stop)()
	for event := range w.ResultChan() {
		if event.Type == watch.Error {
			return
		}
	}
}

// recheckSuspect asks again about the object that showed a restore. A watch also ends with
// its connection, and the next one may go to a server that has not been restarted.
func (f *Feed) recheckSuspect(ctx context.Context) error {
	if f.suspect == nil {
		return nil
	}
	return f.api.checkHistory(ctx, f.suspect.object)
}

// checkHistory reads one object from the watch cache, and confirms that.
func (a api) checkHistory(ctx context.Context, name types.NamespacedName) error {
	cached, err := a.sight(ctx, name, 0)
	if err == nil {
		err = a.confirm(ctx, name, cached)
	}
	if apierrors.IsResourceExpired(err) {
		return nil // Nothing has been written since etcd was compacted.
	}
	return err
}
