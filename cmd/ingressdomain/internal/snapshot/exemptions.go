package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// Exemption is a valid DomainExemption.
type Exemption struct {
	*policy.Exemption
	Spec v1alpha1.DomainExemptionSpec
}

// addExemption replaces the one of the same name, and reports whether the new one is in force.
// One that is invalid or has expired is not kept.
func (s *Snapshot) addExemption(e *v1alpha1.DomainExemption) (inForce bool) {
	compiled, _ := policy.CompileExemption(e)
	if compiled == nil || !compiled.InForce(time.Now()) {
		s.DeleteExemption(e.Name)
		return false
	}
	s.setExemption(Exemption{compiled, e.Spec})
	return true
}

func (s *Snapshot) findExemption(name string) (index int, exists bool) {
	return slices.BinarySearchFunc(s.Exemptions, name, func(e Exemption, name string) int { return cmp.Compare(e.Name, name) })
}

func (s *Snapshot) setExemption(e Exemption) {
	if i, exists := s.findExemption(e.Name); exists {
		s.Exemptions[i] = e
	} else {
		s.Exemptions = slices.Insert(s.Exemptions, i, e)
	}
}

// DeleteExemption reports whether one of that name was in force.
func (s *Snapshot) DeleteExemption(name string) bool {
	i, exists := s.findExemption(name)
	if exists {
		s.Exemptions = slices.Delete(s.Exemptions, i, i+1)
	}
	return exists
}

func (s *Snapshot) exemptionsInForce() []*policy.Exemption {
	all := make([]*policy.Exemption, len(s.Exemptions))
	for i, e := range s.Exemptions {
		all[i] = e.Exemption
	}
	return all
}

// loadExemptions only notes that it may not list them, since no audit depends on them.
func (c *Cluster) loadExemptions(ctx context.Context, s *Snapshot, progress func()) error {
	err := each(ctx, "DomainExemptions", c.dynamic.Resource(v1alpha1.DomainExemptions), progress, func(object *unstructured.Unstructured) {
		var e v1alpha1.DomainExemption
		if runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &e) != nil || !s.addExemption(&e) {
			s.Lapsed = append(s.Lapsed, object.GetName())
		}
	})
	if apierrors.IsForbidden(err) {
		s.Notes = append(s.Notes, fmt.Sprintf("exemptions are left out: %v", err))
		return nil
	}
	return ifInstalled(err)
}
