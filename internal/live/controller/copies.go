package controller

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/verdict"
	"github.com/ingressdomain/admission/internal/live/install"
)

const (
	copyPrefix                   = "ingressdomain-evicted-"
	copyType   corev1.SecretType = v1alpha1.GroupName + "/evicted"
	copyKey                      = "object"

	// maxCopies bounds those that the evictions of one namespace have made, and that have not expired. Their
	// bytes are not bounded, or one intruder could use up the room of all.
	maxCopies = 300
	// A copy past maxPlainCopy is compressed, since JSON can spell one byte in six.
	maxPlainCopy = 64 << 10
)

var errNoRoom = errors.New("there is no room for a copy")

// restorable returns an object without what the API server sets, so that it can be applied.
func restorable(object *unstructured.Unstructured) []byte {
	kept := object.DeepCopy()
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "managedFields"} {
		unstructured.RemoveNestedField(kept.Object, "metadata", field)
	}
	plain := encode(kept.Object)
	if len(plain) <= maxPlainCopy {
		return plain
	}
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, _ = writer.Write(plain) // A buffer never fails.
	_ = writer.Close()
	return compressed.Bytes()
}

// save puts the copy in the book first, so that none is ever there that would not expire.
func (r *removal) save(ctx context.Context) error {
	data, version := restorable(r.object), sha256.Sum256(fmt.Append(nil, r.by, r.object.GetUID(), r.object.GetResourceVersion(), r.key))
	next := savedCopy{fmt.Sprintf("%s%.10x", copyPrefix, version), time.Now().UTC().Add(r.caches.Config.Evictions.KeepCopies.Duration.Duration)}
	if err := r.books.edit(ctx, r.by, func(b *book) error {
		b.Copies = append(withoutCopy(b.Copies, next.Name), next)
		if len(b.Copies) > maxCopies || len(data) > corev1.MaxSecretSize {
			return errNoRoom
		} else if !r.eachIn(b, func(n *verdict.Notice) { n.Copy, n.Acted = next.Name, time.Now().UTC() }) {
			return errNotReached
		}
		return nil
	}); err != nil {
		return err
	}
	r.saved = next.Name
	_, err := r.client.CoreV1().Secrets(r.caches.Config.Home()).Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Name:   next.Name,
			Labels: map[string]string{v1alpha1.GroupName + "/evicted-from": r.Namespace, v1alpha1.GroupName + "/evicted-by": r.by},
			Annotations: map[string]string{
				v1alpha1.GroupName + "/object":  r.kind.String() + "/" + r.Name,
				v1alpha1.GroupName + "/expires": next.Expires.Format(time.RFC3339),
			},
		},
		Type: copyType, Immutable: new(true), Data: map[string][]byte{copyKey: data},
	}, metav1.CreateOptions{FieldManager: install.FieldManager})
	if apierrors.IsAlreadyExists(err) { // It is of this very version.
		return nil
	}
	return err
}

func withoutCopy(copies []savedCopy, name string) []savedCopy {
	return slices.DeleteFunc(copies, func(saved savedCopy) bool { return saved.Name == name })
}

// discard takes back a copy, for a change that is known not to have been made. One that an earlier try has left
// stays, since that try may have made it.
func (r *removal) discard(ctx context.Context) error {
	if r.saved == "" || slices.ContainsFunc(r.notices, func(n verdict.Notice) bool { return n.Copy == r.saved }) {
		return nil
	}
	return r.deleteCopy(ctx, r.by, r.saved, func(b *book) {
		r.eachIn(b, func(n *verdict.Notice) {
			n.Copy = r.notices[slices.IndexFunc(r.notices, func(old verdict.Notice) bool { return old.NoticeKey == n.NoticeKey })].Copy
		})
	})
}

func (e *evictor) deleteCopy(ctx context.Context, namespace, name string, also func(*book)) error {
	if err := e.client.CoreV1().Secrets(e.caches.Config.Home()).Delete(ctx, name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("deleting the copy %s: %w", name, err)
	}
	return e.books.edit(ctx, namespace, func(b *book) error {
		b.Copies = withoutCopy(b.Copies, name)
		also(b)
		return nil
	})
}

// expireCopies has no right to, if evictions only tell.
func (e *evictor) expireCopies(ctx context.Context, books map[string]book) error {
	for namespace, b := range books {
		for _, saved := range b.Copies {
			if time.Now().Before(saved.Expires) || e.caches.Config.Evictions.OnlyTell {
				continue
			}
			if err := e.deleteCopy(ctx, namespace, saved.Name, func(*book) {}); err != nil {
				return err
			}
		}
	}
	return nil
}
