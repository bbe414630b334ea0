package kinds

import (
	"encoding/json"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "sigs.k8s.io/json"

	"github.com/ingressdomain/admission/internal/core/hosts"
)

// custom declares a custom resource that has code of its own. S has those fields of its spec
// that read needs, so that a version which differs only in the others can be read too.
// annotations is the place of the object's own annotations.
func custom[S any](name string, role Role, annotations *hosts.Place, read func(*survey, *S), group, plural string, versions ...string) *Kind {
	return declare(Kind{name: name, role: role, hasCRD: true, read: surveying(annotations, versions, func(s *survey) {
		// A field of the wrong type is left empty, and the rest is still decoded.
		var decoded struct {
			Spec S `json:"spec"`
		}
		data, err := json.Marshal(map[string]any{"spec": s.object["spec"]})
		if err == nil {
			err = kjson.UnmarshalCaseSensitivePreserveInts(data, &decoded)
		}
		if err != nil {
			s.undecodable(err)
		}
		read(s, &decoded.Spec)
	})}, group, plural, versions...)
}

// withoutCRD marks a kind that a cluster may serve in some other way.
func withoutCRD(k *Kind) *Kind {
	k.hasCRD = false
	return k
}

// inEither joins two declarations of one resource, for versions that are read differently.
func inEither(newer, older *Kind) *Kind {
	both := *newer
	both.versions = slices.Concat(newer.versions, older.versions)
	both.read = func(r hosts.Reader, object, stored runtime.Object) Footprint {
		if slices.Contains(older.versions, object.GetObjectKind().GroupVersionKind().Version) {
			return older.read(r, object, stored)
		}
		return newer.read(r, object, stored)
	}
	return &both
}

// annotationsOf returns the place of the annotations of a kind that is neither a Service nor
// part of Gateway API.
func annotationsOf(noun string) *hosts.Place {
	return &hosts.Place{Path: "metadata.annotations[]", Noun: noun, Bearer: hosts.OnOther}
}

// onStream returns the place of such annotations on a kind that routes connections by their SNI alone.
func onStream(annotations *hosts.Place) *hosts.Place {
	at := *annotations
	at.Bearer, at.CatchAll, at.Remedy = at.Bearer|hosts.OnStream, "with an empty list in place of its hosts", "remove the annotation"
	return &at
}

// surveying returns the reader of an unstructured kind. With no versions, it reads any.
func surveying(annotations *hosts.Place, versions []string, read func(*survey)) readFunc {
	surveyOf := func(r hosts.Reader, from runtime.Object, compared bool) *survey {
		object := from.(*unstructured.Unstructured)
		s := &survey{reader: r, noun: annotations.Noun, namespace: object.GetNamespace(), name: object.GetName(), object: object.Object, body: object.Object["spec"], compared: compared}
		var err error
		if s.annotations, _, err = unstructured.NestedNullCoercingStringMap(s.object, "metadata", "annotations"); err != nil {
			s.unreadable("metadata.annotations", "", "give each annotation a string for its value")
		}
		if len(versions) == 0 || slices.Contains(versions, object.GroupVersionKind().Version) {
			read(s)
		} else {
			s.unreadable("apiVersion", object.GetAPIVersion(), "use the version "+versions[0])
		}
		s.annotate(annotations, s.annotations)
		return s
	}

	return func(r hosts.Reader, object, stored runtime.Object) Footprint {
		after := surveyOf(r, object, stored != nil)
		footprint := Footprint{Uses: after.uses, Widens: true, Stored: after.uses, Scope: after.scope, Latent: distinct(after.latent), grant: after.grant}
		if stored == nil {
			footprint.Stored = nil
			return footprint
		}
		before := surveyOf(r, stored, true)
		if footprint.StoredLatent, footprint.Widens = before.latent, after.widens(before); footprint.Widens {
			footprint.Stored = before.uses
		}
		return footprint
	}
}

func (s *survey) widens(before *survey) bool {
	if s.reader.AnnotationsWiden(before.annotations, s.annotations) || hosts.Gained(before.uses, s.uses) {
		return true
	}
	// Of a spec that is not understood, all that is known is whether it has changed.
	if s.flawed || before.flawed {
		return !reflect.DeepEqual(before.body, s.body)
	}
	return s.opaque && differsBeyondBackends(before.body, s.body) || gainsExposure(before.exposures, s.exposures) || gainsRoute(before.routes, s.routes)
}
