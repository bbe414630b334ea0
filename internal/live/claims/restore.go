package claims

import (
	"context"
	"errors"
	"time"
)

// restoreWindow is the age up to which a claim gives way to a restored one. An older claim is no
// accident of the order of a restore, so an old backup must not undo it.
const restoreWindow = 24 * time.Hour

// Restore is told of a HostClaim that somebody else is about to create. If a restore has sent an
// object before its claim, the name may have gone to another namespace meanwhile, and the create
// will fail. So the stored claim is made to say what the restored one does.
func (k *Keeper) Restore(ctx context.Context, restored *Claim) error {
	if restored.since == 0 {
		return nil
	} else if err := k.ruleSource.ConfirmNamespace(ctx, restored.Namespace); err != nil || !k.cache.exists(restored.Namespace) {
		return err
	}
	for range maxAttempts {
		stored, err := k.store.get(ctx, restored.Host)
		if stored == nil || stored.Namespace == restored.Namespace || stored.since < restored.since || k.cache.clock.Since(time.Unix(stored.since, 0)) > restoreWindow {
			return err
		}
		if err := k.write(ctx, "replace", stored, restored); !errors.Is(err, errStale) {
			return err
		}
	}
	return errStale
}
