package manifest

import (
	"path/filepath"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/yaml"
)

// origins finds the document that a rendered object came from. It has the objects of each source
// file that it has had to look into.
type origins map[*source][]sourceObject

type sourceObject struct {
	doc        *document
	kind, name string
}

// of takes, in the file that kustomize names, the object of the same kind with the longest name
// that is part of the rendered one, because an overlay may add a prefix or a suffix. An object
// with no such file, as from a generator, is put down to the overlay's kustomization.
func (o origins) of(rendered *resource.Resource, disk *guardedDisk) *document {
	from := disk.sourceOf(rendered)
	if from == nil {
		return &document{file: disk.sources[0].file, line: 1, overlay: disk.overlay}
	}
	if !from.hasResources {
		from.hasResources = true
		o[from] = objectsIn(from, disk.overlay)
	}
	best := sourceObject{doc: &document{file: from.file, line: 1, overlay: disk.overlay}}
	for _, object := range o[from] {
		if object.kind == rendered.GetKind() && strings.Contains(rendered.GetName(), object.name) && len(object.name) > len(best.name) {
			best = object
		}
	}
	return best.doc
}

// sourceOf returns nil if kustomize names no file that it has read.
func (d *guardedDisk) sourceOf(rendered *resource.Resource) *source {
	origin, err := rendered.GetOrigin()
	if err != nil || origin == nil {
		return nil
	}
	path := resolve(filepath.Join(d.root, origin.Path))
	for _, s := range d.sources {
		if s.resolved == path {
			return s
		}
	}
	return nil
}

func objectsIn(file *source, of *overlay) (objects []sourceObject) {
	for doc, err := range documents(file.file, file.text) {
		var object metav1.PartialObjectMetadata
		if err == nil && checkSize(doc.text) == nil && yaml.Unmarshal(doc.text, &object) == nil {
			doc.overlay = of
			objects = append(objects, sourceObject{doc, object.Kind, object.Name})
		}
	}
	return objects
}
