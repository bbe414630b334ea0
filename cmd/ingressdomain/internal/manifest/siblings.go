package manifest

import (
	"fmt"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/internal/core/hosts"
)

// addOverlays keeps each group of siblings apart. An overlay that has none joins the set, as if
// what it renders had been in plain files.
func (s *Set) addOverlays(overlays []*rendering) {
	for _, group := range siblings(overlays) {
		if len(group) == 1 {
			s.add(group[0].set)
			continue
		}
		for _, r := range group {
			s.add(&Set{Errors: r.set.Errors, Notes: r.set.Notes})
		}
		s.Siblings = append(s.Siblings, setsOf(group))
		s.noteSharedHosts(group)
	}
}

func setsOf(overlays []*rendering) (all []*Set) {
	for _, r := range overlays {
		all = append(all, r.set)
	}
	return all
}

// siblings groups the overlays that seem to be for different clusters. Two are siblings if they
// share a trait, and so are the siblings of a sibling. The groups keep the order of the input.
func siblings(overlays []*rendering) [][]*rendering {
	_, refs := Agreed(setsOf(overlays))
	disputed := sets.New(refs...)

	// Each overlay points to an earlier one of its group, and the earliest to itself.
	earlier := make([]int, len(overlays))
	earliest := func(i int) int {
		for earlier[i] != i {
			i = earlier[i]
		}
		return i
	}
	firstWith := map[trait]int{}
	for i, r := range overlays {
		earlier[i] = i
		for _, t := range r.traits(disputed) {
			if j, seen := firstWith[t]; seen {
				a, b := earliest(i), earliest(j)
				earlier[max(a, b)] = min(a, b)
			} else {
				firstWith[t] = i
			}
		}
	}

	byEarliest := make([][]*rendering, len(overlays))
	for i, r := range overlays {
		first := earliest(i)
		byEarliest[first] = append(byEarliest[first], r)
	}
	return slices.DeleteFunc(byEarliest, func(group []*rendering) bool { return group == nil })
}

// trait is something that two overlays of one cluster are unlikely to have in common. It has one
// of its parts set.
type trait struct {
	// object is one that the overlay renders, by resource, namespace and name.
	object string
	// disputed is a definition that the overlay has, and on which some overlays differ.
	disputed Ref
	// file is one from which the overlay renders hosts or policies.
	file string
	// base is one that the overlay builds on, and parent the folder that the overlay lies in.
	base, parent string
}

// traits leaves out files and bases for an overlay that the user has named. They are only a
// guess, and naming overlays is how a user says that they are for one cluster.
func (r *rendering) traits(disputed sets.Set[Ref]) (traits []trait) {
	files := sets.New[string]()
	for _, found := range r.set.Objects {
		traits = append(traits, trait{object: found.Digest.Kind.String() + "/" + found.Digest.String()})
		files.Insert(found.File())
	}
	for _, p := range r.set.Policies {
		files.Insert(p.File())
	}
	for _, d := range r.set.definitions() {
		if disputed.Has(d.Ref) {
			traits = append(traits, trait{disputed: d.Ref})
		}
	}
	if r.named {
		return traits
	}

	for file := range files {
		traits = append(traits, trait{file: resolve(file)})
	}
	parent := filepath.Dir(resolve(r.folder))
	for _, source := range r.sources {
		if source.isBase {
			traits = append(traits, trait{base: source.resolved, parent: parent})
		}
	}
	return traits
}

// noteSharedHosts points out a clash that is not judged. Two applications of one cluster are
// taken for siblings if they share a base, and then neither is checked against the other.
func (s *Set) noteSharedHosts(group []*rendering) {
	type user struct{ folder, namespace string }
	first, noted := map[string]user{}, sets.New[string]()
	for _, r := range group {
		for _, found := range r.set.Objects {
			for _, use := range found.Digest.Uses {
				other, seen := first[use.Value]
				if !seen {
					first[use.Value] = user{r.folder, found.Digest.Namespace}
				} else if use.Kind == hosts.Name && other.folder != r.folder && other.namespace != found.Digest.Namespace && !noted.Has(r.folder) {
					noted.Insert(r.folder)
					s.Notes = append(s.Notes, fmt.Sprintf("the overlays %s and %s use %q in different namespaces, and are judged apart; if they are for one cluster, name both", other.folder, r.folder, use.Value))
				}
			}
		}
	}
}
