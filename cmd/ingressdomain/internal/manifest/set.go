// Package manifest reads policies, exemptions, Namespaces and the objects that name hosts
// from files and kustomize overlays, and remembers where each came from.
package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/core/kinds"
)

// Options say how to read.
type Options struct {
	Config *config.Configuration
	Stdin  io.Reader
	// Namespace is for the objects that have none.
	Namespace string
	// Exclude are globs of files and folders to pass over.
	Exclude []string
	// SourceRoot is the folder that the "# Source:" comments on standard input are relative to.
	SourceRoot string
	// Whole keeps each object besides its digest, which is needed to judge it as an update.
	Whole bool
	// AnyAnnotation keeps a Service that has one, for a cluster whose configuration is not known.
	AnyAnnotation bool
}

// Located is an object and its place.
type Located[T any] struct {
	Object T
	Position
}

// Object is an object of a kind that can name hosts.
type Object struct {
	// Digest is the object as it is written, with no default host.
	Digest *kinds.Object
	// Whole is nil unless it was asked for, or a default host may have to be filled in.
	Whole        kinds.APIObject
	GenerateName string
	Position
}

// Set is what was found. An object with an error is left out, and all else is kept.
type Set struct {
	Objects    []Object
	Policies   []Located[*v1alpha1.DomainPolicy]
	Exemptions []Located[*v1alpha1.DomainExemption]
	Namespaces []Located[*corev1.Namespace]
	// Setup are the objects of kinds.SetupKinds.
	Setup []*kinds.Object

	Errors []error
	// Notes tell of what was skipped, and may not have been meant to be.
	Notes []string

	*reading
}

// reading is what all parts of one Read share.
type reading struct {
	Options
	kinds  []*kinds.Kind
	reader kinds.Reader
}

// errEmptyStdin keeps a check from passing when the command that is piped into it has failed.
var errEmptyStdin = errors.New("standard input is empty; did the command that should write to it fail?")

// Read reads files, the manifests and overlays below folders, and standard input for "-". It
// leaves out the objects that a server would not judge, and those that it would not store.
func Read(paths []string, options Options) *Set {
	annotations := options.Config.Annotations
	set := &Set{reading: &reading{options, append(options.Config.AllKinds(), kinds.SetupKinds()...), kinds.NewReader(annotations.Hosts, annotations.RawConfig)}}
	found := set.find(paths)
	overlays, used := set.renderAll(found)
	files := set.looseFiles(found, used)
	set.gather(func(start func(step)) {
		for _, file := range files {
			set.readFile(file, found.named.Has(file), start)
		}
	})
	for _, rendered := range overlays {
		set.add(rendered.set)
	}
	set.noteBarrenFolders(found.folders)
	set.rejectConflicts()
	return set
}

// part returns an empty set for a piece of the same input.
func (s *Set) part() *Set { return &Set{reading: s.reading} }

func (s *Set) add(part *Set) {
	s.Objects = append(s.Objects, part.Objects...)
	s.Policies = append(s.Policies, part.Policies...)
	s.Exemptions = append(s.Exemptions, part.Exemptions...)
	s.Namespaces = append(s.Namespaces, part.Namespaces...)
	s.Setup = append(s.Setup, part.Setup...)
	s.Errors = append(s.Errors, part.Errors...)
	s.Notes = append(s.Notes, part.Notes...)
}

// addObject drops an object that the plugin would not judge, such as a Service with no host
// annotation. An invalid object is an error if its kind is enforced, and otherwise gets a note.
func (s *Set) addObject(kind *kinds.Kind, object kinds.APIObject, at Position, invalid ...error) {
	if kind.IsTraefiks() {
		s.Setup = append(s.Setup, kinds.TraefikCRDs())
	}
	switch enforcement := s.Config.EnforcementOf(kind); {
	case !kind.Namespaced():
		s.Setup = append(s.Setup, s.reader.Digest(kind, object))
		s.Setup[len(s.Setup)-1].Namespace = "" // A server ignores one that is stated.
		return
	case s.reader.Skips(kind, object) && (!s.AnyAnnotation || len(object.GetAnnotations()) == 0):
		return
	case enforcement == config.KindIgnore:
		s.notef(at, "skipped the %s, as the configuration ignores its kind", kind.Name())
		return
	case len(invalid) > 0 && enforcement == config.KindDeny:
		s.Errors = append(s.Errors, invalid...)
		return
	case len(invalid) > 0:
		for _, err := range invalid {
			s.Notes = append(s.Notes, fmt.Sprintf("%v; the %s is skipped", err, kind.Name()))
		}
		return
	}
	annotations := object.GetAnnotations()
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		if strings.Contains(annotations[key], "{{") {
			s.notef(at.child("metadata.annotations["+key+"]"), "the value contains {{, so it may be an unrendered template; check the rendered output")
		}
	}

	object.SetNamespace(cmp.Or(object.GetNamespace(), s.Namespace))
	found := Object{Digest: s.reader.Digest(kind, object), GenerateName: object.GetGenerateName(), Position: at}
	if s.Whole || kinds.WantsDefaultHost(object, nil) {
		found.Whole = object
	}
	s.Objects = append(s.Objects, found)
}
