package kinds

import (
	"cmp"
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
	// RoleAnnotations is for a map that a controller copies to the annotations of another object.
	RoleAnnotations Role = "Annotations"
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

// Form says how a field spells its host.
type Form string

// The values of Form.
const (
	// FormHost is the default.
	FormHost Form = "Host"
	// FormURL is a URL, whose scheme may be left out.
	FormURL Form = "URL"
	// FormRelative is a name within a zone, unless it ends in a dot. With no name, it is the zone itself.
	FormRelative Form = "Relative"
)

// header are the fields at the top of an object that are not what it asks for.
var header = []string{"apiVersion", "kind", "metadata", "status"}

// Field says where a kind names hosts.
type Field struct {
	// Path is `metadata.name`, or lies outside the metadata and the status. It has `[]` after each list.
	Path string `json:"path"`
	// Role is `Route`, `Listener`, `Certificate`, `DNS`, `Mention`, `RawConfig`, or `Annotations` for a map that is copied.
	Role Role `json:"role"`
	// WhenEmpty is `Nothing`, or `CatchAll` for each item of the last list on the path. Default: `Nothing`.
	WhenEmpty WhenEmpty `json:"whenEmpty,omitempty"`
	// Form is `Host`, `URL`, or `Relative` to each of the zones. Default: `Host`.
	Form Form `json:"form,omitempty"`
	// Zones are all those that a relative name may be in. With none, it is raw config.
	Zones []string `json:"zones,omitempty"`
	// RecordType is the name of the field beside this one that has the type of a DNS record.
	RecordType string `json:"recordType,omitempty"`
}

func (f Field) top() string { return parsePath(f.Path)[0].key }

func (f Field) isBeyondSpec() bool { return f.top() != "spec" && f.top() != "metadata" }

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
	seen := sets.New[[2]string]()
	for i, f := range fields {
		key := [2]string{f.Path, string(f.Role)}
		errs = append(errs, f.validate(at.Child("hosts").Index(i))...)
		if seen.Has(key) {
			errs = append(errs, field.Duplicate(at.Child("hosts").Index(i).Child("path"), f.Path))
		}
		seen.Insert(key)
	}
	if len(errs) > 0 {
		return nil, errs
	}
	return withoutCRD((&description{Resource: resource, Kind: name, Hosts: fields}).declare()), nil
}

func (f Field) validate(at *field.Path) field.ErrorList {
	errs := slices.Concat(
		policy.OneOf(at.Child("role"), f.Role, RoleRoute, RoleListener, RoleCertificate, RoleDNS, RoleMention, RoleRawConfig, RoleAnnotations),
		policy.OneOf(at.Child("form"), cmp.Or(f.Form, FormHost), FormHost, FormURL, FormRelative),
		policy.OneOf(at.Child("whenEmpty"), cmp.Or(f.WhenEmpty, EmptyIsNothing), EmptyIsNothing, EmptyIsCatchAll),
	)
	switch {
	case !pathSyntax.MatchString(f.Path):
		errs = append(errs, field.Invalid(at.Child("path"), f.Path, `must be field names with a dot between them and "[]" after each list, such as "spec.rules[].host"`))
	case f.Path != "metadata.name" && slices.Contains(header, f.top()):
		errs = append(errs, field.Invalid(at.Child("path"), f.Path, `must be "metadata.name" or lie outside the metadata and the status; an annotation belongs under annotations.hosts`))
	}
	if _, namesHosts := useRoles[f.Role]; !namesHosts && f.WhenEmpty == EmptyIsCatchAll {
		errs = append(errs, field.Invalid(at.Child("whenEmpty"), f.WhenEmpty, "cannot be combined with the role "+string(f.Role)))
	} else if !namesHosts && f.Form != "" {
		errs = append(errs, field.Invalid(at.Child("form"), f.Form, "cannot be combined with the role "+string(f.Role)))
	}
	if f.RecordType != "" && (f.Role != RoleDNS || !pathSyntax.MatchString(f.RecordType) || strings.ContainsAny(f.RecordType, ".[")) {
		errs = append(errs, field.Invalid(at.Child("recordType"), f.RecordType, "must be the name of one field, beside a field with the role DNS"))
	}
	for i, zone := range f.Zones {
		if f.Form != FormRelative || len(validation.IsDNS1123Subdomain(zone)) > 0 {
			errs = append(errs, field.Invalid(at.Child("zones").Index(i), zone, "must be a lower-case domain with no final dot, in a field with the form Relative"))
		}
	}
	return errs
}
