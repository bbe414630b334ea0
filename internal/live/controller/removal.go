package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/verdict"
	"github.com/ingressdomain/admission/internal/live/feed"
	"github.com/ingressdomain/admission/internal/live/install"
)

// freezePeriod is ample for every server to learn that an object is frozen, and for another try.
const freezePeriod = time.Minute

// errNotReached means that the reads show nothing to evict.
var errNotReached = errors.New("it is not reached")

// These messages are shown to both sides, so they name neither.
const (
	messageOnlyTell  = "The plugin is set to change no object."
	messageUncut     = "The host cannot be taken out of this object alone."
	messageRefused   = "The API server refused the change. The plugin's log says why."
	messageTooLarge  = "There is no room to save a copy of the object."
	messageFinalizer = "The object is being deleted, and a finalizer holds it."
)

// removal is one try at one object. Its steps are: judge it again, try the change as a dry run, record the name of
// the copy, save the copy, make the change, and record the outcome. A process can die between any two.
type removal struct {
	*evictor
	target
	notices []verdict.Notice

	object *unstructured.Unstructured
	left   *kinds.Remnant
	saved  string
}

func (r *removal) carryOut(ctx context.Context, fresh *freshRules) (err error) {
	if r.object, err = r.read(ctx, r.kind, r.key); err != nil || r.object == nil {
		return cmp.Or(err, errNotReached)
	}
	digest, err := r.reader.DigestWhole(r.kind, r.object)
	if err != nil {
		return err
	}
	asks, err := r.readAsks(ctx)
	if err != nil {
		return err
	}
	intrusions := r.reached(fresh, asks, digest)
	var parts []kinds.Part
	for _, in := range intrusions {
		if !in.Unclear {
			parts = append(parts, in.Part)
		}
	}
	r.notices = slices.DeleteFunc(r.notices, func(n verdict.Notice) bool { return !isOn(intrusions, n) })

	switch r.left = r.reader.Cut(r.object, digest, parts); {
	case len(intrusions) == 0:
		return errNotReached
	case r.caches.Config.Evictions.OnlyTell:
		return r.giveUp(ctx, messageOnlyTell)
	case r.left == nil:
		return r.giveUp(ctx, messageUncut)
	case r.left.Object == nil && r.object.GetDeletionTimestamp() != nil:
		return r.record(ctx, func(n *verdict.Notice) { n.State, n.Message = v1alpha1.EvictionHeldByFinalizer, messageFinalizer })
	}
	if err := r.write(ctx, metav1.DryRunAll); err != nil {
		return r.failed(ctx, err)
	}
	if err := r.save(ctx); errors.Is(err, errNoRoom) {
		return r.giveUp(ctx, messageTooLarge)
	} else if err != nil {
		return r.failed(ctx, err)
	}
	if err := r.write(ctx); err != nil {
		return r.failed(ctx, err)
	}
	return r.conclude(ctx, r.reached(fresh, asks, r.left.Digest))
}

func isOn(intrusions []verdict.Intrusion, n verdict.Notice) bool {
	return slices.ContainsFunc(intrusions, func(in verdict.Intrusion) bool { return in.Use.Value == n.Host })
}

// readAsks returns the evictions of the namespace that are not being deleted.
func (r *removal) readAsks(ctx context.Context) (map[types.UID]verdict.Eviction, error) {
	asks := map[types.UID]verdict.Eviction{}
	return asks, feed.Each(ctx, r.dynamic.Resource(v1alpha1.DomainEvictions).Namespace(r.by), func(eviction *unstructured.Unstructured) {
		if eviction.GetDeletionTimestamp() == nil {
			asks[eviction.GetUID()] = verdict.EvictionOf(r.by, r.reader.Digest(kinds.Eviction(), eviction).Uses)
		}
	})
}

// reached returns the intrusions of an object that are due, and that it was told of.
func (r *removal) reached(fresh *freshRules, asks map[types.UID]verdict.Eviction, object *kinds.Object) []verdict.Intrusion {
	return slices.DeleteFunc(fresh.Intrusions(object, fresh.Audit(object).Violations), func(in verdict.Intrusion) bool {
		return !slices.ContainsFunc(r.notices, func(n verdict.Notice) bool {
			return n.Host == in.Use.Value && n.Covers(in.ID()) && fresh.Reach(asks[n.Eviction], &in, fresh.exemptions) == verdict.Reached
		})
	})
}

func (r *removal) isFrozen() bool {
	return slices.ContainsFunc(r.notices, func(n verdict.Notice) bool { return time.Now().Before(n.FrozenUntil) })
}

// premises are the fields that must be as they were judged. A freeze does not stop the writes of a status,
// so for a frozen object they leave its version out.
func (r *removal) premises() [][]string {
	if r.isFrozen() {
		return [][]string{{"metadata", "uid"}, {"metadata", "annotations"}, {"spec"}}
	}
	return [][]string{{"metadata", "uid"}, {"metadata", "resourceVersion"}}
}

func fieldOf(object *unstructured.Unstructured, path []string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
	return value
}

// operation is one of a JSON patch.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

func (r *removal) write(ctx context.Context, dryRun ...string) error {
	client, err := r.resourceOf(r.kind, r.Namespace)
	if err != nil {
		return err
	}
	if r.left.Object == nil {
		judged := &metav1.Preconditions{UID: new(r.object.GetUID())}
		if !r.isFrozen() {
			judged.ResourceVersion = new(r.object.GetResourceVersion())
		} else if changed, err := r.hasChanged(ctx); changed || err != nil {
			return cmp.Or(err, error(apierrors.NewConflict(r.kind.Resource(), r.Name, errors.New("it has changed"))))
		}
		return client.Delete(ctx, r.Name, metav1.DeleteOptions{Preconditions: judged, DryRun: dryRun, PropagationPolicy: new(metav1.DeletePropagationBackground)})
	}
	var patch []operation
	for _, path := range r.premises() {
		if value := fieldOf(r.object, path); value != nil {
			patch = append(patch, operation{"test", "/" + strings.Join(path, "/"), value})
		}
	}
	for _, path := range [][]string{{"metadata", "annotations"}, {"spec"}} {
		if value := fieldOf(r.left.Object, path); !reflect.DeepEqual(value, fieldOf(r.object, path)) {
			patch = append(patch, operation{"replace", "/" + strings.Join(path, "/"), value})
		}
	}
	_, err = client.Patch(ctx, r.Name, types.JSONPatchType, encode(patch), metav1.PatchOptions{FieldManager: install.FieldManager, DryRun: dryRun})
	return err
}

func (r *removal) hasChanged(ctx context.Context) (bool, error) {
	now, err := r.read(ctx, r.kind, r.key)
	return err == nil && (now == nil || slices.ContainsFunc(r.premises(), func(path []string) bool {
		return !reflect.DeepEqual(fieldOf(now, path), fieldOf(r.object, path))
	})), err
}

// failed deals with an error of a write. After one that leaves open whether it was made, the copy stays.
func (r *removal) failed(ctx context.Context, cause error) error {
	var status apierrors.APIStatus
	if !errors.As(cause, &status) || status.Status().Code >= http.StatusInternalServerError || apierrors.IsTooManyRequests(cause) {
		return cause
	}
	changed, err := r.hasChanged(ctx)
	if err = cmp.Or(err, r.discard(ctx)); err != nil {
		return err
	} else if changed {
		return r.record(ctx, func(n *verdict.Notice) {
			n.State, n.FrozenUntil = v1alpha1.EvictionWaiting, time.Now().UTC().Add(freezePeriod)
			if n.Leaves = kinds.PartsByHost(r.left.Digest.Uses, r.left.Digest.Scope())[n.Host]; r.left.Object == nil {
				n.Leaves = -1
			}
		})
	}
	klog.FromContext(ctx).Error(cause, "IngressDomain was refused an eviction, which needs an administrator", "kind", r.kind, "object", r.key, "for", r.by)
	return r.giveUp(ctx, messageRefused)
}

func (r *removal) giveUp(ctx context.Context, message string) error {
	return r.record(ctx, func(n *verdict.Notice) { n.State, n.Message = v1alpha1.EvictionNeedsAdministrator, message })
}

// conclude records a change that was made, once the cache has it.
func (r *removal) conclude(ctx context.Context, remaining []verdict.Intrusion) error {
	done, held := "The host was taken out of the object.", r.left.Object == nil && len(r.object.GetFinalizers()) > 0
	if r.left.Object == nil {
		done = "The object was deleted, since it had no other use."
	}
	if held {
		done = messageFinalizer
	}
	for _, n := range r.notices {
		if isOn(remaining, n) {
			continue
		}
		klog.FromContext(ctx).Info("IngressDomain has evicted", "host", n.Host, "paths", n.Paths, "kind", r.kind, "object", r.key, "for", r.by, "copy", r.saved)
		r.tell(n.NoticeKey, "Evicted", fmt.Sprintf("The owner of %s has taken it back. %s An administrator has a copy, %s.", n.Host, done, r.saved))
	}
	if err := r.caches.Objects.CatchUp(ctx, r.kind); err != nil {
		return err
	}
	return r.record(ctx, func(n *verdict.Notice) {
		switch n.State, n.Message = v1alpha1.EvictionEvicted, done; {
		case held:
			n.State = v1alpha1.EvictionHeldByFinalizer
		case isOn(remaining, *n):
			n.State, n.Message = v1alpha1.EvictionNeedsAdministrator, messageUncut
		}
	})
}

// record changes the notices that are still in the book.
func (r *removal) record(ctx context.Context, change func(*verdict.Notice)) error {
	return r.books.edit(ctx, r.by, func(b *book) error {
		r.eachIn(b, func(n *verdict.Notice) {
			n.Acted, n.FrozenUntil, n.Leaves = time.Now().UTC(), time.Time{}, 0
			change(n)
		})
		return nil
	})
}

// eachIn visits those of the notices that a book has with the same deadline, and reports whether that is all.
func (r *removal) eachIn(b *book, visit func(*verdict.Notice)) (all bool) {
	found := 0
	for i, stored := range b.Notices {
		if slices.ContainsFunc(r.notices, func(n verdict.Notice) bool {
			return n.NoticeKey == stored.NoticeKey && n.Deadline.Equal(stored.Deadline)
		}) {
			visit(&b.Notices[i])
			found++
		}
	}
	return found == len(r.notices)
}
