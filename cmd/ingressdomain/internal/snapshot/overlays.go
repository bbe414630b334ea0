package snapshot

import (
	"fmt"
	"slices"

	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/manifest"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// group is some overlays that are alternatives to each other.
type group struct {
	overlays []*manifest.Set
	// agreed and disputed are the result of manifest.Agreed.
	agreed   *manifest.Set
	disputed []manifest.Ref
	// withdraw undoes applyAgreed.
	withdraw func()
}

// Check applies files and judges their objects, in the order of manifest.Set.AllObjects. An
// overlay is judged with everything but its siblings. The notes tell where that took a guess.
func (s *Snapshot) Check(files *manifest.Set) (results []Result, notes []string) {
	s.Apply(files)
	var groups, divided []*group
	for _, overlays := range files.Siblings {
		g := &group{overlays: overlays}
		g.agreed, g.disputed = manifest.Agreed(overlays)
		g.withdraw = s.applyAgreed(g)
		groups = append(groups, g)
		if len(g.disputed) > 0 {
			divided = append(divided, g)
		}
	}
	if len(files.Objects) > 0 || len(groups) > 1 { // Otherwise no object lies outside the overlays.
		notes = describeDisputes(divided)
	}

	if len(divided) == 0 {
		results = s.Admit(files.Objects)
	} else {
		results = s.admitWithAny(divided, &manifest.Set{Objects: files.Objects})
		s.storeAdmitted(results)
	}
	for _, g := range groups {
		g.withdraw() // An overlay must not pass by what only its siblings have.
		others := slices.DeleteFunc(slices.Clone(divided), func(other *group) bool { return other == g })
		var own []Result
		for _, overlay := range g.overlays {
			own = append(own, s.admitWithAny(others, overlay)...)
		}
		s.Apply(g.agreed)
		s.storeAdmitted(own)
		results = append(results, own...)
	}
	return results, notes
}

func describeDisputes(groups []*group) (notes []string) {
	for _, g := range groups {
		for _, ref := range g.disputed {
			notes = append(notes, fmt.Sprintf("overlays differ on the %s, so an object outside them passes if it does with one of them; name one to have it decide", ref))
		}
	}
	return notes
}

// admitWithAny judges files when it is not known which overlay of each group is for their cluster.
// It tries the first overlay of each group, then the second, and so on. An object gets its first
// result that has no violation, or else its first result. The snapshot is left as it was.
func (s *Snapshot) admitWithAny(groups []*group, files *manifest.Set) []Result {
	turns := 1
	for _, g := range groups {
		turns = max(turns, len(g.overlays))
	}
	best := s.tryTurn(groups, 0, files)
	for turn := 1; turn < turns; turn++ {
		for i, result := range s.tryTurn(groups, turn, files) {
			if len(best[i].Violations) > 0 && len(result.Violations) == 0 {
				best[i] = result
			}
		}
	}
	return best
}

func (s *Snapshot) tryTurn(groups []*group, turn int, files *manifest.Set) (results []Result) {
	s.Try(func() {
		for _, g := range groups {
			restore := s.applyForNow(g.overlays[turn%len(g.overlays)])
			defer restore()
		}
		restore := s.applyForNow(files)
		defer restore()
		results = s.Admit(files.Objects)
	})
	return results
}

func (s *Snapshot) storeAdmitted(results []Result) {
	for _, result := range results {
		if len(result.Violations) == 0 {
			s.SetObject(result.Object)
		}
	}
}

// applyAgreed puts in force what a group's overlays agree on, and their new DomainGrants, for the
// objects that are judged before the group is. withdraw takes back all but the labels of namespaces.
func (s *Snapshot) applyAgreed(g *group) (withdraw func()) {
	restore := s.applyForNow(g.agreed)
	var grants []Key
	for _, overlay := range g.overlays {
		for _, found := range overlay.Objects {
			if key := KeyOf(found.Digest); found.Digest.Grant != nil && s.updated[key] == nil {
				grant := *found.Digest
				grant.Created = unstamped
				s.SetObject(&grant)
				grants = append(grants, key)
			}
		}
	}
	return func() {
		restore()
		for _, key := range grants {
			s.Delete(key)
		}
	}
}

// applyForNow is Apply with a way back: restore makes the policies and exemptions that files name
// what they were before. It leaves the labels of namespaces, which only Try takes back.
func (s *Snapshot) applyForNow(files *manifest.Set) (restore func()) {
	var steps []func()
	for _, p := range files.Policies {
		name := p.Object.Name
		if old, compiled := s.Policies[policy.Ref{Name: name}], s.compiled[name]; old != nil {
			steps = append(steps, func() { s.addPolicy(old, compiled) })
		} else {
			steps = append(steps, func() { s.DeletePolicy(name) })
		}
	}
	for _, e := range files.Exemptions {
		name := e.Object.Name
		if i, exists := s.findExemption(name); exists {
			old := s.Exemptions[i]
			steps = append(steps, func() { s.setExemption(old) })
		} else {
			steps = append(steps, func() { s.deleteExemption(name) })
		}
	}
	s.Apply(files)
	return func() {
		for _, step := range steps {
			step()
		}
	}
}
