package kinds

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// survey gathers what one unstructured object takes.
type survey struct {
	reader                hosts.Reader
	noun, namespace, name string
	object                map[string]any
	annotations           map[string]string
	// body is the spec, or what a kind has in its place.
	body any

	uses   []hosts.Use
	latent []Latent
	// compared is set for both sides of an update. Nothing else needs the exposures, so the costly ones are left out.
	compared  bool
	exposures []exposure
	// routes are the exposures of a Traefik route.
	routes   []traefikRoute
	scope    hosts.Scope
	grant    *policy.Grant
	issuance issuance
	// flawed is set if some of the object could not be read.
	flawed bool
	// opaque is set if its exposures are unknown, so that any change of its spec widens, but for one of its backends.
	opaque bool
}

// exposure is something other than a use that decides which requests an object gets,
// such as a parent or a match. An update that gains one widens.
type exposure struct {
	field, value string
	// part, if set, narrows the exposure. One with no part includes those with any.
	part string
}

func gainsExposure(before, after []exposure) bool {
	had := sets.New(before...)
	return slices.ContainsFunc(after, func(e exposure) bool {
		return !had.Has(e) && !had.Has(exposure{field: e.field, value: e.value})
	})
}

// expose notes the value of a field. Defaults must be filled in, so that an object in a
// file equals its stored form.
func expose[T any](s *survey, field string, value T) {
	if s.compared {
		s.exposures = append(s.exposures, exposureOf(field, value))
	}
}

// exposureOf keeps a hash, so that a long value costs no more for having many parts.
func exposureOf[T any](field string, value T) exposure {
	text, _ := json.Marshal(value) // It was decoded from JSON.
	sum := sha256.Sum256(text)
	return exposure{field: field, value: string(sum[:])}
}

// exposeSome notes a list that stands for everything when it is empty.
func (s *survey) exposeSome(field string, items []string) {
	if len(items) == 0 {
		s.exposures = append(s.exposures, exposure{field: field})
	}
	for _, item := range items {
		s.exposures = append(s.exposures, exposure{field: field, part: item})
	}
}

func (s *survey) enter(kind hosts.EntranceKind, name string) {
	s.scope.Entrances = append(s.scope.Entrances, hosts.Entrance{Kind: kind, Name: name})
}

// catchAll adds a use of every host.
func (s *survey) catchAll(at *hosts.Place, indexes ...int) { s.catchAllOf(at, false, indexes...) }

// catchAllOf is catchAll, where own says that only Gateways of the object's own namespace
// are affected.
func (s *survey) catchAllOf(at *hosts.Place, own bool, indexes ...int) {
	switch {
	case s.flawed: // The host may be in what could not be read, and no privilege allows that.
	case own:
		s.add(at, hosts.Use{Kind: hosts.OwnCatchAll}, indexes...)
	default:
		s.add(at, hosts.Use{Kind: hosts.CatchAll}, indexes...)
	}
}

// raw adds text that may take any host.
func (s *survey) raw(at *hosts.Place, text string, indexes ...int) {
	s.add(at, hosts.Use{Kind: hosts.RawConfig, Value: text}, indexes...)
}

func (s *survey) add(at *hosts.Place, use hosts.Use, indexes ...int) {
	s.uses = append(s.uses, use.At(at, indexes...))
}

func (s *survey) annotate(at *hosts.Place, annotations map[string]string) {
	s.uses = s.reader.AppendAnnotations(s.uses, at, annotations)
}

func (s *survey) unreadable(path, value, remedy string, indexes ...int) {
	s.flawed = true
	s.add(&hosts.Place{Path: path, Noun: s.noun, Remedy: remedy}, hosts.Use{Kind: hosts.Unreadable, Value: value}, indexes...)
}

func (s *survey) undecodable(err error) {
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		s.unreadable("spec", "", "write it as JSON or YAML")
		return
	}
	found, _, _ := strings.Cut(mismatch.Value, " ") // The rest is the tenant's number.
	s.unreadable(mismatch.Field, "", fmt.Sprintf("it has a value of type %s where %s belongs", found, describeType(mismatch.Type)))
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Slice:
		return "a list"
	case reflect.Map, reflect.Struct:
		return "an object"
	case reflect.String:
		return "a string"
	default:
		return "a value of type " + t.Kind().String()
	}
}
