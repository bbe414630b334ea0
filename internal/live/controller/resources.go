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
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/verdict"
	"github.com/ingressdomain/admission/internal/live/feed"
	"github.com/ingressdomain/admission/internal/live/install"
	"github.com/ingressdomain/admission/internal/live/source"
)

// ledgers are all that a leader writes.
type ledgers struct {
	policies  *ledger[*source.StoredPolicy, status]
	grants    *ledger[grantSpec, status]
	evictions *ledger[evictionSpec, evictionStatus]
	reports   *ledger[struct{}, v1alpha1.DomainReportStatus]
	proofs    *ledger[proofSpec, proofStatus]
	prover    *prover
	surprises atomic.Uint64
}

// grantSpec has what the inventory lacks of a grant. It is small, since no budget bounds the ledger.
type grantSpec struct {
	hosts  int
	owners string
}

func (c *Controller) newLedgers() *ledgers {
	l, client := &ledgers{}, c.dynamic
	l.policies = newLedger(resource[*source.StoredPolicy, status]{
		client: client.Resource(v1alpha1.DomainPolicies), name: v1alpha1.DomainPolicies.Resource, perSecond: 250, sumOf: sumOfStatus, write: statusLayout.write,
		follow: mirroring(c.caches.Policies),
	}, &l.surprises)
	l.grants = newLedger(resource[grantSpec, status]{
		client: client.Resource(v1alpha1.DomainGrants), name: v1alpha1.DomainGrants.Resource, perSecond: 10, weighed: true, sumOf: sumOfStatus, write: statusLayout.write,
		follow: watching(c, v1alpha1.DomainGrants, "", func(object *unstructured.Unstructured) (sum, grantSpec) {
			spec := part[v1alpha1.DomainGrantSpec](object, "spec")
			return sum{own: StatusSum(object)}, grantSpec{len(spec.Hosts), strings.Clone(sumUp(spec.Namespaces, spec.NamespaceSelector))}
		}),
	}, &l.surprises)
	l.evictions = newLedger(resource[evictionSpec, evictionStatus]{
		client: client.Resource(v1alpha1.DomainEvictions), name: v1alpha1.DomainEvictions.Resource, perSecond: 10, sumOf: evictionLayout.sum, write: evictionLayout.write,
		follow: watching(c, v1alpha1.DomainEvictions, "", func(object *unstructured.Unstructured) (sum, evictionSpec) {
			return evictionLayout.sum(evictionLayout.read(object)), evictionSpec{c.reader.Digest(kinds.Eviction(), object), object.GetDeletionTimestamp() != nil}
		}),
	}, &l.surprises)
	l.prover = c.newProver(&l.surprises)
	l.proofs = newLedger(resource[proofSpec, proofStatus]{
		client: client.Resource(v1alpha1.DomainProofs), name: v1alpha1.DomainProofs.Resource, perSecond: 50, sumOf: proofLayout.sum, write: proofLayout.write,
		follow: func(ctx context.Context, sink feed.Sink[*subject[proofSpec]]) {
			watching(c, v1alpha1.DomainProofs, "", digestProof)(ctx, l.prover.beside(sink))
		},
	}, &l.surprises)
	l.reports = newLedger(resource[struct{}, v1alpha1.DomainReportStatus]{
		client: client.Resource(v1alpha1.DomainReports), name: v1alpha1.DomainReports.Resource, owned: true,
		perSecond: 50, sumOf: sumOfReport, write: c.writeReport,
		follow: watching(c, v1alpha1.DomainReports, v1alpha1.ReportName, func(object *unstructured.Unstructured) (sum, struct{}) {
			return sumOfReport(new(part[v1alpha1.DomainReportStatus](object, "status"))), struct{}{}
		}),
	}, &l.surprises)
	return l
}

func (l *ledgers) run(ctx context.Context) {
	var running sync.WaitGroup
	running.Go(func() { l.policies.run(ctx) })
	running.Go(func() { l.grants.run(ctx) })
	running.Go(func() { l.evictions.run(ctx) })
	running.Go(func() { l.proofs.run(ctx) })
	running.Go(func() { l.prover.run(ctx) })
	running.Go(func() { l.reports.run(ctx) })
	running.Wait()
	countProofs(nil)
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

// sumOfReport has no own part if a report has nothing but grants to tell of.
func sumOfReport(report *v1alpha1.DomainReportStatus) sum {
	own, lent := *report, v1alpha1.DomainReportStatus{Grants: report.Grants, UnlistedHosts: report.UnlistedHosts}
	own.Grants, own.Totals.Grants, lent.Totals.Grants = nil, 0, report.Totals.Grants
	if own.Totals == (v1alpha1.ReportTotals{}) {
		return sum{lent: maphash.Bytes(seed, encode(report))}
	}
	return sum{maphash.Bytes(seed, encode(&own)), maphash.Bytes(seed, encode(&lent))}
}

func (c *Controller) writeReport(ctx context.Context, client dynamic.ResourceInterface, name string, wanted *v1alpha1.DomainReportStatus) error {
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
	var stored v1alpha1.DomainReportStatus
	object, err := client.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		object = &unstructured.Unstructured{Object: map[string]any{"status": fields}}
		object.SetGroupVersionKind(v1alpha1.SchemeGroupVersion.WithKind("DomainReport"))
		object.SetName(name)
		if object, err = client.Create(ctx, object, metav1.CreateOptions{FieldManager: install.FieldManager}); apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
			return nil
		}
	} else if err == nil {
		if stored = part[v1alpha1.DomainReportStatus](object, "status"); sumOfReport(&stored) != sumOfReport(wanted) {
			object.Object["status"] = fields
			object, err = client.Update(ctx, object, metav1.UpdateOptions{FieldManager: install.FieldManager})
		}
	}
	if err == nil {
		c.tellOfIntruders(object, stored.Intruders, wanted.Intruders)
	}
	return err
}

// tellOfIntruders records an Event on a report for the first few that are new in it.
func (c *Controller) tellOfIntruders(report metav1.Object, before, after []v1alpha1.ReportedIntruder) {
	const most = 5
	added := slices.DeleteFunc(slices.Clone(after), func(in v1alpha1.ReportedIntruder) bool { return slices.Contains(before, in) })
	for _, in := range added[:min(len(added), most)] {
		c.reportEvents.record(c.reportEvents.own(report.GetNamespace(), report.GetName(), report.GetUID()), corev1.EventTypeWarning, "Intruder", verdict.DescribeIntruder(in))
	}
}
