package kinds

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// Role says what a kind, or one of its fields, does with a name.
type Role string

// The roles. The first five are those of package hosts.
const (
	RoleRoute       Role = "Route"
	RoleListener    Role = "Listener"
	RoleCertificate Role = "Certificate"
	RoleDNS         Role = "DNS"
	RoleMention     Role = "Mention"
	// RoleRawConfig is for a field that can take any host, if it is set at all.
	RoleRawConfig Role = "RawConfig"
)

var useRoles = map[Role]hosts.Role{
	RoleRoute: hosts.RoleRoute, RoleListener: hosts.RoleListener, RoleCertificate: hosts.RoleCertificate, RoleDNS: hosts.RoleDNS, RoleMention: hosts.RoleMention,
}

// WhenEmpty says what it means that a field has no host.
type WhenEmpty string

// The values of WhenEmpty.
const (
	// EmptyIsNothing is the default.
	EmptyIsNothing WhenEmpty = "Nothing"
	// EmptyIsCatchAll holds for each item of the last list that the path goes through. If
	// several such fields share that list, one host in any of them will do.
	EmptyIsCatchAll WhenEmpty = "CatchAll"
)

// Field says where a kind names hosts.
type Field struct {
	// Path is "metadata.name", or begins with "spec.". It has "[]" after each list.
	Path      string    `json:"path"`
	Role      Role      `json:"role"`
	WhenEmpty WhenEmpty `json:"whenEmpty,omitempty"`
}

// Describe returns the kind that has these fields, in any version and from any server. With
// no fields, only its annotations count. at is where the errors say that resource, kind and
// hosts are.
func Describe(resource, name string, fields []Field, at *field.Path) (*Kind, field.ErrorList) {
	var errs field.ErrorList
	served := schema.ParseGroupResource(resource)
	if len(validation.IsDNS1123Subdomain(resource)) > 0 || len(validation.IsDNS1035Label(served.Resource)) > 0 {
		errs = append(errs, field.Invalid(at.Child("resource"), resource, `must be a lower-case plural and its group, such as "sites.example.org" or "pods"`))
	}
	if len(validation.IsDNS1035Label(strings.ToLower(name))) > 0 {
		errs = append(errs, field.Invalid(at.Child("kind"), name, `must be the kind as in an object, such as "Site"`))
	}
	seen := sets.New[Field]()
	for i, f := range fields {
		key := Field{Path: f.Path, Role: f.Role}
		errs = append(errs, f.validate(at.Child("hosts").Index(i))...)
		if seen.Has(key) {
			errs = append(errs, field.Duplicate(at.Child("hosts").Index(i).Child("path"), f.Path))
		}
		seen.Insert(key)
	}
	if len(errs) > 0 {
		return nil, errs
	}
	return withoutCRD(described(name, fields, served.Group, served.Resource)), nil
}

func (f Field) validate(at *field.Path) field.ErrorList {
	errs := slices.Concat(
		policy.OneOf(at.Child("role"), f.Role, RoleRoute, RoleListener, RoleCertificate, RoleDNS, RoleMention, RoleRawConfig),
		policy.OneOf(at.Child("whenEmpty"), cmp.Or(f.WhenEmpty, EmptyIsNothing), EmptyIsNothing, EmptyIsCatchAll),
	)
	switch {
	case !pathSyntax.MatchString(f.Path):
		errs = append(errs, field.Invalid(at.Child("path"), f.Path, `must be field names with a dot between them and "[]" after each list, such as "spec.rules[].host"`))
	case f.Path != "metadata.name" && !strings.HasPrefix(f.Path, "spec."):
		errs = append(errs, field.Invalid(at.Child("path"), f.Path, `must be "metadata.name" or begin with "spec."; an annotation belongs under annotations.hosts`))
	}
	if f.Role == RoleRawConfig && f.WhenEmpty == EmptyIsCatchAll {
		errs = append(errs, field.Invalid(at.Child("whenEmpty"), f.WhenEmpty, "cannot be combined with the role RawConfig"))
	}
	return errs
}

// described declares a custom resource by its fields. Any change of its spec widens, but for one of its backends.
func described(name string, fields []Field, group, plural string, versions ...string) *Kind {
	return describedWithPaths(name, fields, "", group, plural, versions...)
}

// describedWithPaths is for a kind that has the paths of its routes in one field, by which it can be a solver.
func describedWithPaths(name string, fields []Field, paths, group, plural string, versions ...string) *Kind {
	annotations, groups := annotationsOf(name), groupFields(name, fields)
	k := Kind{name: name, role: RoleDNS, hasCRD: true, read: surveying(annotations, versions, func(s *survey) {
		s.opaque = len(fields) > 0
		for _, g := range groups {
			s.walk(g.holder, s.object, nil, func(item any, indexes []int) { g.read(s, item, indexes) })
		}
		if paths != "" {
			s.solveAt(parsePath(paths))
		}
		if slices.ContainsFunc(s.uses, func(use hosts.Use) bool { return use.Role == hosts.RoleRoute }) {
			s.scope.Rank = rankOf(without(afterMatching, s.object["spec"]))
		}
	})}
	if len(fields) == 0 {
		k.onlyAnnotations = annotations
	} else {
		k.role = fields[0].Role
	}
	return declare(k, group, plural, versions...)
}

// solveAt reads the paths only to see whether the object is a solver. A rule with none takes them all.
func (s *survey) solveAt(paths path) {
	holder, rest := paths.split()
	scratch := &survey{}
	scratch.walk(holder, s.object, nil, func(item any, _ []int) {
		before := len(scratch.scope.Paths)
		scratch.walkText(rest, item, nil, func(text string, _ []int) { scratch.scope.Paths = append(scratch.scope.Paths, hosts.Path{Value: text}) })
		if len(scratch.scope.Paths) == before {
			scratch.scope.Paths = append(scratch.scope.Paths, hosts.Path{})
		}
	})
	// The hosts of another list, such as one of TCP rules, have no paths.
	if !scratch.flawed && !slices.ContainsFunc(s.uses, func(use hosts.Use) bool {
		own, _ := parsePath(use.Place().Path).split()
		return use.Role == hosts.RoleRoute && len(own) > 0 && !slices.Equal(own, holder)
	}) {
		s.solveIfSo(scratch.scope.Paths)
	}
}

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
	rest path
	role Role
	at   *hosts.Place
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
		if f.Role == RoleCertificate {
			at = certifiedAt(noun, f.Path)
		}
		groups[i].fields = append(groups[i].fields, groupedField{rest, f.Role, at})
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
		if f.role == RoleRawConfig {
			s.walk(f.rest, item, indexes, func(value any, indexes []int) { s.rawIfSet(f.at, value, indexes) })
			continue
		}
		s.walkText(f.rest, item, indexes, func(text string, indexes []int) {
			found = true
			if g.hostless != nil && strings.TrimSpace(text) == "" {
				s.catchAll(f.at, indexes...)
			}
			s.host(f.at, useRoles[f.role], text, indexes...)
		})
	}
	if g.hostless != nil && !found {
		s.catchAll(g.hostless, indexes...)
		if g.hostless.Ranked {
			s.opaquePath(append(indexes, 0)[0], portAt(g.port, item), "")
		}
	}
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
