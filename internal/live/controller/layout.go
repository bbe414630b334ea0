package controller

import (
	"context"
	"hash/maphash"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/live/install"
	"github.com/ingressdomain/admission/internal/live/source"
)

var conditionTypes = [...]string{v1alpha1.ConditionReady, v1alpha1.ConditionOwnersExist, v1alpha1.ConditionStalled}

// versioned is a status for one spec of one object, and not for a later one of its name.
type versioned[T any] struct {
	of     source.Version
	fields T
}

type (
	status         = versioned[v1alpha1.Status]
	evictionStatus = versioned[v1alpha1.DomainEvictionStatus]
	proofStatus    = versioned[v1alpha1.DomainProofStatus]
)

// layout finds the conditions in a status, which is all that its reading, summing and writing need to know of it.
type layout[T any] func(*T) *[]metav1.Condition

var (
	statusLayout   layout[v1alpha1.Status]               = func(s *v1alpha1.Status) *[]metav1.Condition { return &s.Conditions }
	evictionLayout layout[v1alpha1.DomainEvictionStatus] = func(s *v1alpha1.DomainEvictionStatus) *[]metav1.Condition { return &s.Conditions }
	proofLayout    layout[v1alpha1.DomainProofStatus]    = func(s *v1alpha1.DomainProofStatus) *[]metav1.Condition { return &s.Conditions }
)

func (layout[T]) read(object *unstructured.Unstructured) *versioned[T] {
	return &versioned[T]{source.VersionOf(object), part[T](object, "status")}
}

// sum leaves out the times of conditions, and the conditions of others.
func (conditionsOf layout[T]) sum(s *versioned[T]) sum {
	ours := s.fields
	conditions := ownConditions(*conditionsOf(&ours))
	*conditionsOf(&ours) = conditions[:]
	return sum{own: maphash.Bytes(seed, encode(&ours))}
}

// sumOfStatus covers the same as statusLayout.sum, and allocates nothing. Each pass sums every policy.
func sumOfStatus(s *status) sum {
	f := &s.fields
	ours := struct {
		generation                    int64
		owners                        string
		hosts, namesInUse, violations int32
		conditions                    [len(conditionTypes)]metav1.Condition
	}{generation: f.ObservedGeneration, owners: f.Owners, hosts: f.Hosts, namesInUse: f.NamesInUse, violations: f.Violations, conditions: ownConditions(f.Conditions)}
	return sum{own: maphash.Comparable(seed, ours)}
}

// StatusSum is a hash of what the controller writes to the status of a policy or grant.
func StatusSum(object *unstructured.Unstructured) uint64 {
	return sumOfStatus(statusLayout.read(object)).own
}

func ownConditions(all []metav1.Condition) (ours [len(conditionTypes)]metav1.Condition) {
	for i, conditionType := range conditionTypes {
		if found := meta.FindStatusCondition(all, conditionType); found != nil {
			ours[i] = *found
			ours[i].LastTransitionTime = metav1.Time{}
		}
	}
	return ours
}

// write stores a status with the conditions of others kept. It writes nothing if the stored one has the same sum, or if
// the object has another spec, which is followed by another pass.
func (conditionsOf layout[T]) write(ctx context.Context, client dynamic.ResourceInterface, name string, wanted *versioned[T]) error {
	object, err := client.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return err
	}
	stored := conditionsOf.read(object)
	if stored.of != wanted.of || conditionsOf.sum(stored) == conditionsOf.sum(wanted) {
		return nil
	}
	next := wanted.fields
	*conditionsOf(&next) = mergeConditions(*conditionsOf(&stored.fields), *conditionsOf(&next))
	if object.Object["status"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&next); err != nil {
		return err
	}
	_, err = client.UpdateStatus(ctx, object, metav1.UpdateOptions{FieldManager: install.FieldManager})
	return err
}

// mergeConditions keeps those of others, and the times of those that stay. The wanted ones have no times.
func mergeConditions(stored, wanted []metav1.Condition) []metav1.Condition {
	merged := slices.DeleteFunc(stored, func(c metav1.Condition) bool {
		return slices.Contains(conditionTypes[:], c.Type) && meta.FindStatusCondition(wanted, c.Type) == nil
	})
	for _, condition := range wanted {
		meta.SetStatusCondition(&merged, condition)
	}
	return merged
}
