package snapshot

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/core/verdict"
)

// Finding is a use in an object that is in violation.
type Finding struct {
	Key
	Use hosts.Use
}

// Steps follows a cluster while policies are applied to it one by one, as kubectl does.
type Steps struct {
	// Expected are the violations that the order of the policies is not to blame for. At first,
	// they are those that the objects have before any step.
	Expected sets.Set[Finding]

	index     *policy.Index
	evaluator *verdict.Evaluator
	objects   []*kinds.Object
	sketches  []policy.Sketch
}

// NewSteps begins with those policies of the snapshot that keep accepts. It watches objects, and
// state must have them as its stored ones.
func (s *Snapshot) NewSteps(state verdict.State, objects []*kinds.Object, keep func(policy.Ref) bool) *Steps {
	cfg := s.StrictConfig()
	steps := &Steps{Expected: sets.New[Finding](), index: cfg.NewIndex(), objects: objects}
	for name, compiled := range s.compiled {
		if keep(policy.Ref{Name: name}) {
			steps.index.Set(compiled)
		}
	}
	steps.evaluator = verdict.New(cfg, steps.index, state)
	for _, object := range objects {
		steps.sketches = append(steps.sketches, policy.SketchOf(object.Uses))
		for _, v := range steps.evaluator.Audit(object).Violations {
			steps.Expected.Insert(Finding{KeyOf(object), v.Use})
		}
	}
	return steps
}

// Harms returns the objects that would get a violation which is not expected, if p came next.
func (s *Steps) Harms(p *v1alpha1.DomainPolicy) (harmed []Key) {
	if p.Spec.Enforcement == v1alpha1.EnforcementWarn { // A rehearsal is not in force, but it replaces the policy of its name.
		p = &v1alpha1.DomainPolicy{ObjectMeta: p.ObjectMeta}
	}
	compiled, _ := policy.Compile(p) // It has been validated.
	reach := s.index.Reach(compiled)
	s.index.Preview(compiled, func(view policy.View) {
		for i, object := range s.objects {
			if reach.MayTouch(s.sketches[i]) && reach.Touches(object.Uses) && slices.ContainsFunc(s.evaluator.Preview(view, object), func(v policy.Violation) bool {
				return !s.Expected.Has(Finding{KeyOf(object), v.Use})
			}) {
				harmed = append(harmed, KeyOf(object))
			}
		}
	})
	return harmed
}

// Apply applies a policy.
func (s *Steps) Apply(p *v1alpha1.DomainPolicy) {
	compiled, _ := policy.Compile(p) // It has been validated.
	s.index.Set(compiled)
}
