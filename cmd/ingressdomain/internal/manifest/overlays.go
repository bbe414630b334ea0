package manifest

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

// renderAll renders the kustomizations that are overlays: those that no other includes, and those
// that the user has named and that have a base. It also returns the files that they have read.
func (s *Set) renderAll(found *inputs) (overlays []*rendering, used sets.Set[string]) {
	included := sets.New[string]()
	for _, k := range found.kustomizations {
		included.Insert(k.includes...)
	}
	// reached are the folders that have been rendered or skipped, and all that those include.
	reached, used := sets.New[string](), sets.New[string]()
	render := func(k *kustomization) {
		found.reach(k.resolved, reached)
		r := s.render(k)
		for _, source := range r.sources {
			used.Insert(source.resolved)
		}
		overlays = append(overlays, r)
	}

	// A base has placeholders for hosts, so it must not be judged just because its overlays are excluded.
	couldBeBase := func(k *kustomization) bool { return k != nil && !k.named && !included.Has(k.resolved) }
	if slices.ContainsFunc(found.kustomizations, couldBeBase) {
		for _, k := range found.excludedKustomizations() {
			for _, folder := range k.includes {
				if base := found.byFolder[folder]; couldBeBase(base) {
					s.Notes = append(s.Notes, fmt.Sprintf("%s: skipped the base of the excluded %s; name it to have it judged", base.file, k.file))
					included.Insert(folder)
					found.reach(folder, reached)
				}
			}
		}
	}

	for _, k := range found.kustomizations {
		switch {
		case included.Has(k.resolved):
			if k.named && !k.component && slices.ContainsFunc(k.includes, found.isBase) {
				render(k)
			}
		case k.component:
			found.reach(k.resolved, reached)
			s.Notes = append(s.Notes, k.file+": skipped a component that no overlay here uses")
		case !reached.Has(k.resolved):
			render(k)
		}
	}
	// Those that are left include each other in a cycle. Rendering one has kustomize report that.
	for _, k := range found.kustomizations {
		if !reached.Has(k.resolved) && !used.Has(resolve(k.file)) {
			render(k)
		}
	}
	return overlays, used
}

// reach adds to reached the folder of a kustomization, and those that it includes at any depth.
func (found *inputs) reach(folder string, reached sets.Set[string]) {
	if k := found.byFolder[folder]; k != nil && !reached.Has(folder) {
		reached.Insert(folder)
		for _, next := range k.includes {
			found.reach(next, reached)
		}
	}
}

// isBase reports whether a path is a folder with a kustomization that is no component.
func (found *inputs) isBase(path string) bool {
	k := found.byFolder[path]
	if k == nil { // It may lie outside the inputs.
		k = readFolder(path)
	}
	return k != nil && !k.component
}
