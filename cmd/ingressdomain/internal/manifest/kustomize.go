package manifest

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"
)

// kustomization is a kustomization file among the inputs.
type kustomization struct {
	file string
	// resolved is its folder, and includes are the paths that it lists.
	resolved  string
	includes  []string
	component bool
	// named is set if it, or its folder, was one of the paths.
	named bool
	// failed is set if it was rendered, and that failed.
	failed bool
}

func isKustomizationName(file string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(file))
}

// readKustomization returns nil for any other file, such as Flux's kind of the same name. What
// is wrong with a kustomization is found when it is rendered.
func readKustomization(file string) *kustomization {
	if !isKustomizationName(file) {
		return nil
	}
	var parsed types.Kustomization
	if text, err := ReadFile(file, nil); err == nil && checkSize(text) == nil {
		_ = yaml.Unmarshal(text, &parsed)
	}
	if parsed.APIVersion != "" && !strings.HasPrefix(parsed.APIVersion, "kustomize.config.k8s.io/") {
		return nil
	}
	k := &kustomization{file: file, resolved: resolve(filepath.Dir(file)), component: parsed.Kind == types.ComponentKind}
	for _, entry := range entriesOf(&parsed) {
		k.includes = append(k.includes, resolve(filepath.Join(k.resolved, entry)))
	}
	return k
}

// readFolder returns nil if the path is no folder with a kustomization.
func readFolder(path string) *kustomization {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if _, err := os.Stat(filepath.Join(path, name)); err == nil {
			return readKustomization(filepath.Join(path, name))
		}
	}
	return nil
}

// entriesOf returns the entries of a kustomization that can name another one.
func entriesOf(k *types.Kustomization) []string {
	return slices.Concat(k.Resources, k.Bases, k.Components, k.Generators, k.Transformers, k.Validators) //nolint:staticcheck // Users still write bases.
}

// overlay is what is known of the files that an overlay was rendered from.
type overlay struct {
	folder string
	// sources are in the order of their reading, so the overlay's own kustomization is first.
	sources []*source
}

type source struct {
	// file is the path to show, and resolved the one that kustomize uses.
	file, resolved string
	text           []byte
	// hasResources is set if an object that we read came from it.
	hasResources bool
}

// rendering is an overlay and what it renders.
type rendering struct {
	*overlay
	set *Set
}

// render gives what kubectl kustomize would, without the network and without plugins. After an
// error, the set has nothing but that error.
func (s *Set) render(k *kustomization) *rendering {
	r := &rendering{&overlay{folder: filepath.Dir(k.file)}, s.part()}
	disk := &guardedDisk{FileSystem: filesys.MakeFsOnDisk(), overlay: r.overlay, root: k.resolved}
	resources, err := disk.build()
	if err != nil {
		k.failed = true
		r.set.Errors = append(r.set.Errors, &Error{k.file, 1, fmt.Errorf("cannot render the overlay, which --exclude can pass over: %w", err)})
		return r
	}
	origins := origins{}
	for _, rendered := range resources.Resources() {
		if !s.reads(rendered.GetKind()) {
			continue
		}
		doc := origins.of(rendered, disk)
		raw, err := withoutOrigin(rendered)
		if err != nil {
			r.set.fail(Position{doc: doc}, err)
			continue
		}
		r.set.parseValue(raw, Position{doc: doc}, metav1.TypeMeta{}, 0)
	}
	return r
}

func withoutOrigin(rendered *resource.Resource) ([]byte, error) {
	if err := rendered.SetOrigin(nil); err != nil {
		return nil, err
	}
	return rendered.MarshalJSON()
}

// guardedDisk is all that kustomize gets to read. It refuses a kustomization that lists a
// remote base, since kustomize would run git for that, and keeps what was read.
type guardedDisk struct {
	filesys.FileSystem
	*overlay
	root string
	// refusal is the first reason for which a read was refused. It is kept because kustomize
	// reports any such error as a missing file.
	refusal error
}

// remote matches what kustomize takes for a URL or a git repository.
var remote = regexp.MustCompile(`(?i)^(git::|[a-z]+://|[a-z][a-z0-9-]*@.*[:/]|github\.com[:/])`)

func (d *guardedDisk) build() (resources resmap.ResMap, err error) {
	// Kustomize fetches any path that is a URL, such as that of a patch, and has no option against it.
	// Replacing the default transport is safe because nothing else runs while overlays are rendered.
	online := http.DefaultTransport
	http.DefaultTransport = d
	defer func() {
		http.DefaultTransport = online
		if cause := recover(); cause != nil {
			err = fmt.Errorf("kustomize failed: %v", cause)
		}
		if d.refusal != nil {
			err = d.refusal
		}
	}()
	return krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(d, d.root)
}

func (d *guardedDisk) RoundTrip(req *http.Request) (*http.Response, error) {
	return nil, d.refuse(errRemote(req.URL.Redacted()))
}

func errRemote(entry string) error {
	return fmt.Errorf("%.200q is remote, and nothing is fetched; keep a copy in the repository, or pipe in the output of kubectl kustomize", entry)
}

func (d *guardedDisk) refuse(err error) error {
	if d.refusal == nil {
		d.refusal = err
	}
	return err
}

func (d *guardedDisk) ReadFile(path string) ([]byte, error) {
	text, err := ReadFile(path, nil)
	if err != nil {
		return nil, err
	}
	read := &source{file: path, resolved: path, text: text}
	if within, err := filepath.Rel(d.root, path); err == nil {
		read.file = filepath.Join(d.folder, within)
	}
	d.sources = append(d.sources, read)
	for doc, err := range documents(read.file, text) {
		if err == nil && errors.Is(checkSize(doc.text), errAliases) {
			return nil, d.refuse(fmt.Errorf("%s: %w", read.file, errAliases))
		}
	}
	if !isKustomizationName(path) {
		return text, nil
	}

	var k types.Kustomization
	if err := k.Unmarshal(text); err != nil {
		return nil, d.refuse(fmt.Errorf("%s: %w", read.file, err))
	}
	if i := slices.IndexFunc(entriesOf(&k), remote.MatchString); i >= 0 {
		return nil, d.refuse(fmt.Errorf("%s: %w", read.file, errRemote(entriesOf(&k)[i])))
	}
	if filepath.Dir(path) != d.root {
		return text, nil
	}
	// This has kustomize tell which file each object came from.
	k.BuildMetadata = append(k.BuildMetadata, types.OriginAnnotations)
	return yaml.Marshal(&k)
}
