package manifest

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"k8s.io/apimachinery/pkg/util/sets"
)

// inputs are the files and kustomizations that the paths of a command stand for.
type inputs struct {
	files          []string
	kustomizations []*kustomization
	// byFolder has the kustomizations by their resolved folder.
	byFolder map[string]*kustomization
	// excluded are the paths that a glob ruled out.
	excluded []string
	// named are the files that were given by name, and folders the rest of the paths.
	named   sets.Set[string]
	folders []string
}

func (s *Set) find(paths []string) *inputs {
	found, seen := &inputs{byFolder: map[string]*kustomization{}, named: sets.New[string]()}, sets.New[string]()
	given := sets.New[string]()
	for _, path := range paths {
		given.Insert(resolve(path))
	}
	add := func(file string) {
		if seen.Has(filepath.Clean(file)) {
			return
		}
		seen.Insert(filepath.Clean(file))
		if k := readKustomization(file); k != nil {
			k.named = given.HasAny(k.resolved, resolve(file))
			found.kustomizations = append(found.kustomizations, k)
			found.byFolder[k.resolved] = k
		} else {
			found.files = append(found.files, file)
		}
	}
	exclude := func(path string) { found.excluded = append(found.excluded, path) }
	for _, root := range paths {
		switch {
		case root != "-" && s.excludes(root, root):
			exclude(root)
		case root == "-" || !isFolder(root):
			found.named.Insert(root)
			add(root)
		default:
			s.walk(root, add, exclude)
			if !isChart(root) {
				found.folders = append(found.folders, root)
			}
		}
	}
	return found
}

// excludedKustomizations searches the excluded paths. It passes over hidden folders and
// node_modules, which can be huge and hold no overlay of the repository's own.
func (found *inputs) excludedKustomizations() (all []*kustomization) {
	for _, root := range found.excluded {
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
			if entry != nil && entry.IsDir() && (isHidden(entry) || entry.Name() == "node_modules") {
				return fs.SkipDir
			}
			if k := readKustomization(path); k != nil {
				all = append(all, k)
			}
			return nil
		})
	}
	return all
}

func isHidden(entry fs.DirEntry) bool {
	name := entry.Name()
	return strings.HasPrefix(name, ".") && name != "." && name != ".."
}

func (s *Set) walk(root string, add, exclude func(path string)) {
	_ = fs.WalkDir(os.DirFS(root), ".", func(within string, entry fs.DirEntry, err error) error {
		path := filepath.Join(root, within)
		excluded := within != "." && s.excludes(path, within)
		if excluded {
			exclude(path)
		}
		switch {
		case err != nil:
			s.Errors = append(s.Errors, fmt.Errorf("%s: %w", root, err))
		case entry.IsDir() && (excluded || within != "." && isHidden(entry)):
			return fs.SkipDir
		case entry.IsDir() && isChart(path):
			s.Notes = append(s.Notes, fmt.Sprintf("%[1]s: skipped a Helm chart; to check it, run: helm template NAME %[1]s | ingressdomain check -n NAMESPACE - POLICIES", path))
			return fs.SkipDir
		case entry.IsDir() || excluded:
		case entry.Type() == fs.ModeSymlink && isFolder(path):
			s.Notes = append(s.Notes, path+": skipped a link to a folder; name it to have it read")
		case slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))) || isKustomizationName(path):
			add(path)
		}
		return nil
	})
}

// excludes matches each glob against a path as it is shown, as it is within the folder that
// was given, and against its last element.
func (s *Set) excludes(path, within string) bool {
	return slices.ContainsFunc(s.Exclude, func(glob string) bool {
		return slices.ContainsFunc([]string{path, within, filepath.Base(path)}, func(name string) bool {
			return doublestar.MatchUnvalidated(filepath.ToSlash(filepath.Clean(glob)), filepath.ToSlash(filepath.Clean(name)))
		})
	})
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isChart(folder string) bool {
	_, err := os.Stat(filepath.Join(folder, "Chart.yaml"))
	return err == nil
}

// looseFiles returns the files to judge as they are written, and not through an overlay. used are
// the files that overlays have read.
func (s *Set) looseFiles(found *inputs, used sets.Set[string]) []string {
	if len(found.kustomizations) == 0 {
		return found.files
	}
	var loose []string
	for _, file := range found.files {
		resolved := resolve(file)
		switch k := found.enclosing(resolved); {
		case used.Has(resolved) && file != "-":
		case k == nil || found.named.Has(file):
			loose = append(loose, file)
		case k.failed || !used.Has(resolve(k.file)):
			// Without a rendering, nothing tells its resources from its patches.
		case k.resolved == filepath.Dir(resolved):
			s.Notes = append(s.Notes, fmt.Sprintf("%s: skipped, as %s does not use it; name it to have it read", file, k.file))
		default:
			loose = append(loose, file)
		}
	}
	return loose
}

// enclosing returns the kustomization in the nearest folder above a resolved path, or nil.
func (found *inputs) enclosing(path string) *kustomization {
	for path != filepath.Dir(path) {
		path = filepath.Dir(path)
		if k := found.byFolder[path]; k != nil {
			return k
		}
	}
	return nil
}

// resolve returns the absolute path with no links in it, which is how kustomize names a file.
func resolve(path string) string {
	absolute, _ := filepath.Abs(path) // A file that cannot be resolved cannot be read either.
	if resolved, err := filepath.EvalSymlinks(absolute); err == nil {
		return resolved
	}
	return absolute
}

// noteBarrenFolders tells of each given folder that yielded nothing. It was probably meant to hold
// the policies, and without them the check would pass too easily.
func (s *Set) noteBarrenFolders(folders []string) {
	fruitful := sets.New[string]()
	for _, found := range s.Objects {
		fruitful.Insert(found.File(), found.Overlay())
	}
	for _, found := range slices.Concat(positionsOf(s.Policies), positionsOf(s.Exemptions), positionsOf(s.Namespaces)) {
		fruitful.Insert(found.File(), found.Overlay())
	}
	paths := fruitful.Delete("", "-").UnsortedList()
	for _, folder := range folders {
		if !slices.ContainsFunc(paths, func(path string) bool { return isWithin(folder, path) }) {
			s.Notes = append(s.Notes, folder+": found no DomainPolicy, Namespace or object with hosts in this folder")
		}
	}
}

func positionsOf[T any](all []Located[T]) (positions []Position) {
	for _, item := range all {
		positions = append(positions, item.Position)
	}
	return positions
}

func isWithin(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}
