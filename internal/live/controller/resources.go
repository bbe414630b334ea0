package controller

import (
	"context"
	"encoding/json"
	"hash/maphash"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/live/feed"
	"github.com/ingressdomain/admission/internal/live/install"
	"github.com/ingressdomain/admission/internal/live/source"
)

var conditionTypes = [...]string{v1alpha1.ConditionReady, v1alpha1.ConditionOwnersExist, v1alpha1.ConditionStalled}

// ledgers are all that a leader writes.
type ledgers struct {
	policies  *ledger[*source.StoredPolicy, status]
	grants    *ledger[grantSpec, status]
	reports   *ledger[struct{}, v1alpha1.DomainReportStatus]
	surprises atomic.Uint64
}

// grantSpec has what the inventory lacks of a grant. It is small, since no budget bounds the ledger.
type grantSpec struct {
	hosts  int
	owners string
}

// status is for one object, and not for a later one of its name. Its conditions have no times.
type status struct {
	v1alpha1.Status
	uid types.UID
}

func newLedgers(client dynamic.Interface, raw rest.Interface, policies *source.Policies) *ledgers {
	l := &ledgers{}
	l.policies = newLedger(resource[*source.StoredPolicy, status]{
		client: client.Resource(v1alpha1.DomainPolicies), name: v1alpha1.DomainPolicies.Resource, perSecond: 50, sumOf: sumOfStatus, write: writeStatus,
		follow: mirroring(policies),
	}, &l.surprises)
	l.grants = newLedger(resource[grantSpec, status]{
		client: client.Resource(v1alpha1.DomainGrants), name: v1alpha1.DomainGrants.Resource, perSecond: 10, sumOf: sumOfStatus, write: writeStatus,
		follow: watching(client, feed.Address{REST: raw, Resource: v1alpha1.DomainGrants}, "", func(object *unstructured.Unstructured) (sum, grantSpec) {
			spec := part[v1alpha1.DomainGrantSpec](object, "spec")
			return sum{own: StatusSum(object)}, grantSpec{len(spec.Hosts), strings.Clone(sumUp(spec.Namespaces, spec.NamespaceSelector))}
		}),
	}, &l.surprises)
	l.reports = newLedger(resource[struct{}, v1alpha1.DomainReportStatus]{
		client: client.Resource(v1alpha1.DomainReports), name: v1alpha1.DomainReports.Resource, owned: true,
		perSecond: 50, sumOf: sumOfReport, write: writeReport,
		follow: watching(client, feed.Address{REST: raw, Resource: v1alpha1.DomainReports}, v1alpha1.ReportName, func(object *unstructured.Unstructured) (sum, struct{}) {
			return sumOfReport(new(part[v1alpha1.DomainReportStatus](object, "status"))), struct{}{}
		}),
	}, &l.surprises)
	return l
}

func (l *ledgers) run(ctx context.Context) {
	var running sync.WaitGroup
	running.Go(func() { l.policies.run(ctx) })
	running.Go(func() { l.grants.run(ctx) })
	running.Go(func() { l.reports.run(ctx) })
	running.Wait()
}

// part decodes one field of an object, as far as it fits. A status that does not is rewritten.
func part[T any](object *unstructured.Unstructured, name string) (decoded T) {
	fields, _ := object.Object[name].(map[string]any)
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &decoded)
	return decoded
}

var seed = maphash.MakeSeed()

func encode[T any](value T) []byte {
	data, _ := json.Marshal(value) // API types always encode.
	return data
}

// StatusSum is a hash of what the controller writes to the status of a policy or grant.
func StatusSum(object *unstructured.Unstructured) uint64 {
	return sumOfStatus(&status{Status: part[v1alpha1.Status](object, "status")}).own
}

// sumOfStatus leaves out the times, and the conditions of others.
func sumOfStatus(s *status) sum {
	ours := struct {
		generation                    int64
		owners                        string
		hosts, namesInUse, violations int32
		conditions                    [len(conditionTypes)]metav1.Condition
	}{generation: s.ObservedGeneration, owners: s.Owners, hosts: s.Hosts, namesInUse: s.NamesInUse, violations: s.Violations}
	for i, conditionType := range conditionTypes {
		if found := meta.FindStatusCondition(s.Conditions, conditionType); found != nil {
			ours.conditions[i] = *found
			ours.conditions[i].LastTransitionTime = metav1.Time{}
		}
	}
	return sum{own: maphash.Comparable(seed, ours)}
}

// sumOfReport has no own part if a report has nothing but grants to tell of.
func sumOfReport(report *v1alpha1.DomainReportStatus) sum {
	own, lent := *report, v1alpha1.DomainReportStatus{Grants: report.Grants, UnlistedHosts: report.UnlistedHosts}
	own.Grants, own.Totals.Grants, lent.Totals.Grants = nil, 0, report.Totals.Grants
	if own.Totals == (v1alpha1.ReportTotals{}) {
		return sum{lent: maphash.Bytes(seed, encode(report))}
	}
	return sum{maphash.Bytes(seed, encode(&own)), maphash.Bytes(seed, encode(&lent))}
}

func writeStatus(ctx context.Context, client dynamic.ResourceInterface, name string, wanted *status) error {
	object, err := client.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return err
	}
	stored := part[v1alpha1.Status](object, "status")
	if object.GetUID() != wanted.uid || object.GetGeneration() != wanted.ObservedGeneration || sumOfStatus(&status{Status: stored}) == sumOfStatus(wanted) {
		return nil // A new spec is followed by another pass.
	}

	next := wanted.Status
	next.Conditions = slices.DeleteFunc(stored.Conditions, func(c metav1.Condition) bool {
		return slices.Contains(conditionTypes[:], c.Type) && meta.FindStatusCondition(wanted.Conditions, c.Type) == nil
	})
	for _, condition := range wanted.Conditions {
		meta.SetStatusCondition(&next.Conditions, condition)
	}
	if object.Object["status"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&next); err != nil {
		return err
	}
	_, err = client.UpdateStatus(ctx, object, metav1.UpdateOptions{FieldManager: install.FieldManager})
	return err
}

func writeReport(ctx context.Context, client dynamic.ResourceInterface, name string, wanted *v1alpha1.DomainReportStatus) error {
	if wanted == nil {
		if err := client.Delete(ctx, name, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
			return err
		}
		return nil
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(wanted)
	if err != nil {
		return err
	}
	object, err := client.Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		object = &unstructured.Unstructured{Object: map[string]any{"status": fields}}
		object.SetGroupVersionKind(v1alpha1.SchemeGroupVersion.WithKind("DomainReport"))
		object.SetName(name)
		if _, err = client.Create(ctx, object, metav1.CreateOptions{FieldManager: install.FieldManager}); apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
			return nil
		}
	case err == nil && sumOfReport(new(part[v1alpha1.DomainReportStatus](object, "status"))) != sumOfReport(wanted):
		object.Object["status"] = fields
		_, err = client.Update(ctx, object, metav1.UpdateOptions{FieldManager: install.FieldManager})
	}
	return err
}
