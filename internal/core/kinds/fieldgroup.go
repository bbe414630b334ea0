package kinds

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ingressdomain/admission/internal/core/hosts"
)

// fieldGroup is the fields of the items of one list, or of the object as a whole.
type fieldGroup struct {
	holder path
	fields []groupedField
	// hostless, if set, is the place of the catch-all of an item that has none of them.
	hostless *hosts.Place
	// port, if set, leads from an item to the port that its catch-all takes.
	port path
}

type groupedField struct {
	Field
	rest path
	at   *hosts.Place
	// delegation is the place of what lies below a name that the field delegates.
	delegation *hosts.Place
}

func groupFields(noun string, fields []Field) []*fieldGroup {
	var groups []*fieldGroup
	for _, f := range fields {
		holder, rest := parsePath(f.Path).split()
		required := f.WhenEmpty == EmptyIsCatchAll
		i := slices.IndexFunc(groups, func(g *fieldGroup) bool { return slices.Equal(g.holder, holder) && (g.hostless != nil) == required })
		if i < 0 {
			i, groups = len(groups), append(groups, &fieldGroup{holder: holder})
			if required {
				groups[i].hostless = &hosts.Place{Path: strings.TrimSuffix(f.Path, "[]"), Noun: noun, CatchAll: "with no host", Remedy: "give it a host"}
			}
		}
		at := namesAt(noun, f.Path)
		switch f.Role {
		case RoleCertificate:
			at = certifiedAt(noun, f.Path)
		case RoleAnnotations:
			at = &hosts.Place{Path: f.Path + "[]", Noun: noun, AtEdge: true, Bearer: hosts.OnAny}
		}
		if f.Form == FormRelative {
			at.Escape = "a name that does not end in a dot could be in any zone"
		}
		groups[i].fields = append(groups[i].fields, groupedField{f, rest, at, &hosts.Place{Path: f.Path, Noun: noun, Delegates: true}})
	}
	// A scope tells the items of only one list apart.
	if required := slices.DeleteFunc(slices.Clone(groups), func(g *fieldGroup) bool { return g.hostless == nil }); len(required) == 1 {
		g, beside := required[0], required[0].fields[0].rest
		if g.hostless.Ranked = true; strings.HasPrefix(noun, "TCP") { // Any other kind might store a port, and ignore it.
			g.port = append(slices.Clone(beside[:len(beside)-1]), step{key: "port"})
		}
	}
	return groups
}

func (g *fieldGroup) read(s *survey, item any, indexes []int) {
	found := false
	for _, f := range g.fields {
		switch f.Role {
		case RoleRawConfig:
			s.walk(f.rest, item, indexes, func(value any, indexes []int) { s.rawIfSet(f.at, value, indexes) })
			continue
		case RoleAnnotations:
			s.walk(f.rest, item, indexes, func(value any, indexes []int) { s.copiedAnnotations(&f, value, indexes) })
			continue
		}
		stated := false
		s.walkText(f.rest, item, indexes, func(text string, indexes []int) {
			found, stated = true, true
			if g.hostless != nil && strings.TrimSpace(text) == "" {
				s.catchAll(f.at, indexes...)
			}
			f.read(s, strings.TrimSpace(text), indexes)
			f.readDelegation(s, item, strings.TrimSpace(text), indexes)
		})
		if !stated && f.Form == FormRelative {
			f.read(s, "", indexes)
			f.readDelegation(s, item, "", indexes)
		}
	}
	if g.hostless != nil && !found {
		s.catchAll(g.hostless, indexes...)
		if g.hostless.Ranked {
			s.opaquePath(append(indexes, 0)[0], portAt(g.port, item), "")
		}
	}
}

func (f *groupedField) read(s *survey, text string, indexes []int) {
	switch role := useRoles[f.Role]; {
	case f.Form == FormURL:
		whole := text
		if !strings.Contains(text, "://") {
			whole = "//" + text
		}
		if parsed, err := url.Parse(whole); err != nil {
			s.raw(f.at, text, indexes...)
		} else {
			s.host(f.at, role, parsed.Hostname(), indexes...)
		}
	case f.Form != FormRelative || strings.HasSuffix(text, "."):
		s.host(f.at, role, text, indexes...)
	case len(f.Zones) == 0:
		s.raw(f.at, cmp.Or(text, apex), indexes...)
	default:
		for _, zone := range f.Zones {
			s.host(f.at, role, strings.TrimPrefix(cmp.Or(text, apex)+"."+zone, apex+"."), indexes...)
		}
	}
}

func (f *groupedField) readDelegation(s *survey, item any, name string, indexes []int) {
	if f.RecordType == "" || len(f.rest) == 0 {
		return
	}
	if f.Form == FormRelative {
		name = cmp.Or(name, apex)
	}
	s.walkText(append(slices.Clone(f.rest[:len(f.rest)-1]), step{key: f.RecordType}), item, indexes, func(recordType string, _ []int) {
		if delegates(recordType, name) {
			(&groupedField{Field: f.Field, at: f.delegation}).read(s, strings.TrimSuffix("*."+name, "."+apex), indexes)
		}
	})
}

// apex is how a zone file spells the zone itself.
const apex = "@"

func (s *survey) copiedAnnotations(f *groupedField, value any, indexes []int) {
	annotations, _, err := unstructured.NestedNullCoercingStringMap(map[string]any{"": value}, "")
	if err != nil {
		s.unreadable(f.Path, "", "give each annotation a string for its value", indexes...)
	}
	s.annotate(f.at, annotations)
	expose(s, f.Path, annotations)
}

// portAt returns zero if there is no number at the end of p.
func portAt(p path, from any) int64 {
	for _, next := range p {
		fields, _ := from.(map[string]any)
		from = fields[next.key]
	}
	port, _ := from.(int64)
	return port
}

func (s *survey) rawIfSet(at *hosts.Place, value any, indexes []int) {
	text, isText := value.(string)
	if !isText {
		encoded, _ := json.Marshal(value) // It was decoded from JSON.
		text = string(encoded)
		if slices.Contains([]string{"null", "false", "[]", "{}"}, text) {
			return
		}
	}
	if strings.TrimSpace(text) != "" {
		s.raw(at, text, indexes...)
	}
}
