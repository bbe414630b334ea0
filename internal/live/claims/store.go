package claims

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/live/install"
)

const (
	// unverifiedLabel is on a claim for which the verifier has not said yes.
	unverifiedLabel = v1alpha1.GroupName + "/unverified"
	// callTimeout turns an etcd that hangs into a 503 while the client still listens.
	callTimeout = 5 * time.Second
)

// errStale means that a write lost to another.
var errStale = errors.New("the claim changed in the meantime")

// store is the consistent state of the claims. Its writes are atomic, and return
// errStale if the claim is not as the caller saw it.
type store interface {
	// get returns nil if there is no claim.
	get(ctx context.Context, host string) (*Claim, error)
	create(ctx context.Context, next *Claim) error
	// swap makes a claim say what next does. It always counts as a renewal.
	swap(ctx context.Context, current, next *Claim) error
	// note records how a claim is used, and is no renewal.
	note(ctx context.Context, current *Claim, unusedSince int64, unrouted bool) error
	delete(ctx context.Context, current *Claim) error
}

type apiStore struct {
	claims dynamic.ResourceInterface
}

func (s *apiStore) get(ctx context.Context, host string) (*Claim, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	object, err := s.claims.Get(ctx, host, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return DigestClaim(object), nil
}

func (s *apiStore) create(ctx context.Context, next *Claim) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	claim := &v1alpha1.HostClaim{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.SchemeGroupVersion.String(), Kind: "HostClaim"},
		ObjectMeta: metav1.ObjectMeta{Name: next.Host},
		Spec:       v1alpha1.HostClaimSpec{Namespace: next.Namespace, Since: new(metav1.Now()), Unrouted: next.Unrouted},
	}
	if next.Unverified {
		claim.Labels = map[string]string{unverifiedLabel: "true"}
	}
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(claim)
	if err != nil {
		return err
	}
	_, err = s.claims.Create(ctx, &unstructured.Unstructured{Object: object}, metav1.CreateOptions{FieldManager: install.FieldManager})
	if apierrors.IsAlreadyExists(err) {
		return errStale
	}
	return err
}

// claimPatch is a merge patch, which keeps the labels and annotations that the cache does not have.
// Its resourceVersion makes it a compare-and-swap. A null removes a field.
type claimPatch struct {
	Metadata struct {
		ResourceVersion string             `json:"resourceVersion"`
		Labels          map[string]*string `json:"labels,omitempty"`
	} `json:"metadata"`
	Spec struct {
		Namespace   string       `json:"namespace,omitempty"`
		Renewals    int64        `json:"renewals,omitempty"`
		Since       *metav1.Time `json:"since,omitempty"`
		UnusedSince *metav1.Time `json:"unusedSince"`
		Unrouted    *bool        `json:"unrouted"`
	} `json:"spec"`
}

func (s *apiStore) swap(ctx context.Context, current, next *Claim) error {
	var change claimPatch
	change.Spec.Namespace, change.Spec.Renewals = next.Namespace, cmp.Or(current.renewals+1, 1) // Zero would be left out.
	if next.Namespace != current.Namespace {
		change.Spec.Since = cmp.Or(next.Since(), new(metav1.Now()))
	}
	if next.Unverified {
		change.Metadata.Labels = map[string]*string{unverifiedLabel: new("true")}
	} else if current.Unverified {
		change.Metadata.Labels = map[string]*string{unverifiedLabel: nil}
	}
	return s.patch(ctx, current, &change, next.Unrouted)
}

func (s *apiStore) note(ctx context.Context, current *Claim, unusedSince int64, unrouted bool) error {
	var change claimPatch
	change.Spec.UnusedSince = timeOf(unusedSince)
	return s.patch(ctx, current, &change, unrouted)
}

func (s *apiStore) patch(ctx context.Context, current *Claim, change *claimPatch, unrouted bool) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if change.Metadata.ResourceVersion = current.resourceVersion; unrouted {
		change.Spec.Unrouted = &unrouted
	}
	patch, err := json.Marshal(change)
	if err != nil {
		return err
	}
	_, err = s.claims.Patch(ctx, current.Host, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: install.FieldManager})
	return staleIfChanged(err)
}

func (s *apiStore) delete(ctx context.Context, current *Claim) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return staleIfChanged(s.claims.Delete(ctx, current.Host, metav1.DeleteOptions{
		Preconditions: &metav1.Preconditions{UID: &current.uid, ResourceVersion: &current.resourceVersion},
	}))
}

func staleIfChanged(err error) error {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return errStale
	}
	return err
}
