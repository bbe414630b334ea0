package snapshot

import (
	"cmp"
	"math"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/manifest"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/core/verdict"
)

// unstamped is later than any real creation time. An object from a file that has none gets a
// time from here on, so that it is newer than every stored object.
const unstamped = math.MaxInt64 / 2

// Result is the verdict on one object.
type Result struct {
	Key
	// Violations refuse the object.
	Violations []policy.Violation
	// Tolerated are violations that do not: those of a kind in Warn, of an update that
	// widens nothing, or that an exemption covers.
	Tolerated []policy.Violation
	// Rehearsed come from Warn policies.
	Rehearsed []policy.Violation
	// LacksLabels is set if the verdict rests on the labels of an unknown namespace.
	LacksLabels bool
	// Owned are a few patterns that the namespace could use instead.
	Owned []string
	// AsksVerifier is set if a server would, and so might judge otherwise.
	AsksVerifier bool
	// Permitted are the uses that permits allow, and Adopted those of them that pass by an adopted one.
	Permitted []policy.Permitted
	Adopted   []hosts.Use
	// Grant is the first DomainGrant that allows one of its uses.
	Grant *kinds.Object
	// Exemption is the first without which it would be refused.
	Exemption *policy.Exemption
	// Object is what would be stored. Only Admit sets it.
	Object *kinds.Object
}

// Warnings returns what the cluster would warn of.
func (r *Result) Warnings() []policy.Violation { return slices.Concat(r.Tolerated, r.Rehearsed) }

func (s *Snapshot) result(key Key, v *verdict.Verdict) Result {
	_, known := s.Labels(key.Namespace)
	result := Result{Key: key, Tolerated: v.Violations, Rehearsed: v.Rehearsed, Grant: v.Grant, LacksLabels: v.LabelsMatter && !known && !v.Exempt}
	result.Permitted, result.Adopted, result.Owned = v.Permitted, v.Adopted(), v.Owned
	if v.Refused() {
		result.Violations, result.Tolerated = v.Violations, nil
	} else if v.Excused != nil {
		result.Tolerated, result.Exemption = v.Excused.Violations, v.Excused.By[0]
	}
	return result
}

// Audit judges a stored object.
func (s *Snapshot) Audit(object *kinds.Object) Result {
	return s.result(KeyOf(object), new(s.Evaluator.Audit(object)))
}

// Remarks returns what a server would tell the writer of an admitted object about intruders.
func (s *Snapshot) Remarks(object *kinds.Object) (remarks []string) {
	if object.Kind == kinds.Eviction() {
		return []string{s.Evaluator.Forecast(verdict.EvictionOf(object.Namespace, object.Uses), s.exemptionsInForce()).String()}
	}
	for _, in := range s.Evaluator.IntrudersOn(&verdict.Request{Namespace: object.Namespace, Footprint: object.Footprint()}) {
		remarks = append(remarks, verdict.DescribeIntruder(in))
	}
	return remarks
}

// IntrudersOn returns those that a namespace's report would list.
func (s *Snapshot) IntrudersOn(namespace string) []v1alpha1.ReportedIntruder {
	var found []*verdict.Intrusion
	for _, object := range s.Objects() {
		for _, in := range s.Evaluator.Intrusions(object, s.Evaluator.Audit(object).Violations) {
			if in.Namespace != namespace && s.Evaluator.TitleOf(s.Evaluator.Namespace(namespace), in.Use.Value, &in.Path) != verdict.NoTitle {
				found = append(found, &in)
			}
		}
	}
	return verdict.Report(slices.Values(found))
}

// JudgeHost judges the objects that TryHost would send, and returns the first refusal if there is one.
func (s *Snapshot) JudgeHost(namespace, host string, scope hosts.Scope) (result Result, err error) {
	all, err := probes(namespace, host, scope)
	for i := 0; i < len(all) && len(result.Violations) == 0; i++ {
		result = s.write(&verdict.Request{Kind: all[i].kind, Namespace: namespace, Footprint: s.reader.Read(all[i].kind, all[i].object, nil)}, nil)
	}
	return result, err
}

// write gives the verdict on a write. If that is admitted and has an object, it is stored.
func (s *Snapshot) write(req *verdict.Request, object *kinds.Object) Result {
	req.Exemptions = s.Evaluator.ExemptionsFor(req, s.exemptionsInForce())
	v := s.Evaluator.Evaluate(req)
	var exempt verdict.Verdict
	v.Excuse(func(part *verdict.Request) verdict.Verdict {
		exempt = s.Evaluator.Evaluate(part)
		return exempt
	})
	result := s.result(Key{req.Kind, types.NamespacedName{Namespace: req.Namespace, Name: req.Name}}, &v)
	result.AsksVerifier = v.Plan != nil && v.Plan.AsksVerifier(s.Claim)
	if object != nil && !v.Refused() {
		s.Store(object, &v)
		s.Store(object, &exempt)
	}
	return result
}

// Admit judges objects as if they were applied one after another, so that each
// first-come name goes to the first that is admitted to it. Those with a creation
// time, from a dump of a cluster, go first by age, and among the rest grants go first. The
// results are in the given order.
func (s *Snapshot) Admit(objects []manifest.Object) []Result {
	order, created := make([]int, len(objects)), s.creationTimes(objects)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(created[i], created[j]) })
	results := make([]Result, len(objects))
	for _, i := range order {
		results[i] = s.admit(objects[i], created[i])
	}
	return results
}

// creationTimes makes up a time for each object that has none: first for the grants, and last for
// the evictions. Each is later than all that were made up before.
func (s *Snapshot) creationTimes(objects []manifest.Object) []int64 {
	count := int64(len(objects))
	ofGrants, ofOthers := unstamped+s.stamped, unstamped+s.stamped+count
	s.stamped += 3 * count
	created := make([]int64, count)
	for i, found := range objects {
		switch {
		case found.Digest.Created != (time.Time{}).Unix():
			created[i] = found.Digest.Created
		case found.Digest.Kind == kinds.Grant():
			created[i] = ofGrants + int64(i)
		case found.Digest.Kind == kinds.Eviction():
			created[i] = ofOthers + count + int64(i)
		default:
			created[i] = ofOthers + int64(i)
		}
	}
	return created
}

func (s *Snapshot) admit(found manifest.Object, created int64) Result {
	key, object := KeyOf(found.Digest), found.Digest
	footprint := object.Footprint()
	if found.Whole == nil {
		object.Created = created
	} else {
		var stored runtime.Object
		if whole := s.updated[key]; whole != nil {
			found.ApplyOver(whole)
			stored, created = whole, whole.GetCreationTimestamp().Unix()
		}
		footprint = s.reader.Read(key.Kind, s.withDefaultHost(found, stored), stored)
		object = footprint.Object(key.Kind, key.NamespacedName, created)
	}
	result := s.write(&verdict.Request{Kind: key.Kind, Namespace: key.Namespace, Name: key.Name, Footprint: footprint}, object)
	result.Name, result.Object = cmp.Or(key.Name, found.GenerateName), object
	return result
}

func (s *Snapshot) withDefaultHost(found manifest.Object, stored runtime.Object) kinds.APIObject {
	namespace := found.Digest.Namespace
	if s.Config.Exempts(namespace) || !kinds.WantsDefaultHost(found.Whole, stored) {
		return found.Whole
	}
	filled := found.Whole.DeepCopyObject().(kinds.APIObject)
	kinds.FillDefaultHost(filled, s.Index.Enforced().DefaultHost(s.Evaluator.Namespace(namespace), found.Digest.Name).Host)
	return filled
}
