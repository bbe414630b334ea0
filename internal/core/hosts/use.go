// Package hosts defines a use: a way in which an object can take a hostname's traffic,
// DNS record or certificate. It finds the uses in annotations, and does no I/O.
package hosts

import (
	"cmp"
	"iter"
	"strconv"
	"strings"
	"unique"
)

// Kind says what a use takes.
type Kind uint8

// The kinds of use.
const (
	// Name takes one hostname.
	Name Kind = iota
	// Wildcard takes every name below a hostname. Controllers differ on the depth,
	// so any depth is assumed.
	Wildcard
	// CatchAll takes requests for any host.
	CatchAll
	// DefaultBackend is a default backend beside rules, which some controllers
	// apply to every host.
	DefaultBackend
	// RawConfig is text that cannot be reduced to names, and so may take any.
	RawConfig
	// OwnCatchAll is a CatchAll that reaches only the Gateways of its own namespace.
	OwnCatchAll
	// Unreadable is a field that does not fit the object's kind, so that nobody can
	// tell what it takes.
	Unreadable
	// Surplus stands for all the uses of an object that is past the budget of its namespace.
	Surplus
	// Barred is what only a permit allows. Its place gives the reason.
	Barred
)

// Role says what a use does with its name.
type Role uint8

// The roles.
const (
	// RoleRoute sends the name's requests to a backend.
	RoleRoute Role = iota
	// RoleSolver routes nothing but the name's ACME challenge.
	RoleSolver
	// RoleListener accepts the name's connections.
	RoleListener
	// RoleCertificate gets or serves a certificate for the name.
	RoleCertificate
	// RoleDNS publishes a record for the name.
	RoleDNS
	// RoleMention is for a name that many namespaces may repeat, such as a vendor's host in
	// a mesh. It is refused only if the name is another's, and never claims or holds it.
	RoleMention
)

// Use is one thing that an object takes.
type Use struct {
	// Value is the folded name of a Name, "*." and a name for a Wildcard, the
	// tenant's own text for RawConfig and Unreadable, and otherwise empty.
	Value string
	Kind  Kind
	Role  Role

	// The field path is kept in parts, since most are never printed.
	outer, inner int32
	place        *Place
	key          unique.Handle[string] // Of an annotation.
}

// At returns the use as made at a place, in the list items that have these indexes,
// outermost first. It keeps two.
func (u Use) At(at *Place, indexes ...int) Use {
	var kept [2]int
	copy(kept[:], indexes)
	u.place, u.outer, u.inner = at, int32(kept[0]), int32(kept[1])
	return u
}

// Moved returns the use as made in the same list items at another place.
func (u Use) Moved(to *Place) Use {
	u.place = to
	return u
}

// Indexes returns those that At has kept.
func (u Use) Indexes() (outer, inner int) { return int(u.outer), int(u.inner) }

// Place describes the field that the use comes from.
func (u Use) Place() *Place { return cmp.Or(u.place, &nowhere) }

var nowhere Place

// IsHost reports whether Value is a name or a wildcard.
func (u Use) IsHost() bool { return u.Kind == Name || u.Kind == Wildcard }

// CanHold reports whether the use can hold its name or wildcard against other namespaces.
func (u Use) CanHold() bool { return u.IsHost() && u.Role != RoleMention }

// PassesAtEdge reports whether the Edge privilege allows the use, whatever its name.
func (u Use) PassesAtEdge() bool {
	return u.IsHost() && u.Role != RoleRoute && (u.Role != RoleMention || u.InTLS())
}

// InTLS reports whether the use is a host under spec.tls, or in a kind's equal of that,
// such as a Certificate or an annotation that asks for one.
func (u Use) InTLS() bool { return u.Place().InTLS || u.IsHost() && u.Role == RoleCertificate }

// IsHostlessRule reports whether the use is a rule with no host, which a default host could fill.
func (u Use) IsHostlessRule() bool { return u.Kind == CatchAll && u.Place().Defaulted }

// Field returns the path of the field that the use comes from.
func (u Use) Field() string {
	path := u.Place().Path
	if u.InAnnotation() {
		return strings.TrimSuffix(path, "[]") + "[" + u.key.Value() + "]"
	}
	for _, index := range [...]int32{u.outer, u.inner} {
		path = strings.Replace(path, "[]", "["+strconv.Itoa(int(index))+"]", 1)
	}
	return path
}

// InAnnotation reports whether the use comes from one.
func (u Use) InAnnotation() bool { return u.key != (unique.Handle[string]{}) }

// Key returns the annotation that the use comes from, or else its field with no indexes.
func (u Use) Key() string {
	if u.InAnnotation() {
		return u.key.Value()
	}
	return u.Place().Path
}

func (u Use) routes() bool { return u.Role == RoleRoute || u.Role == RoleSolver }

// KindOf returns the kind of the use of a folded host, which is CatchAll if that is empty.
func KindOf(host string) Kind {
	switch {
	case host == "":
		return CatchAll
	case strings.HasPrefix(host, "*."):
		return Wildcard
	default:
		return Name
	}
}

// Covering yields a name or wildcard, and then each wildcard over it, narrowest first.
func Covering(host string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := strings.TrimPrefix(host, "*."); rest != "" && yield(host); host = "*." + rest {
			_, rest, _ = strings.Cut(rest, ".")
		}
	}
}
