// Package hosts reduces an Ingress to its uses: every way in which it can take a
// hostname's traffic, DNS record or certificate. It does no I/O.
package hosts

import "strconv"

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
)

type place uint8

const (
	inRule place = iota
	inTLS
	inAnnotation
	inDefaultBackend
)

// Use is one thing that an Ingress takes.
type Use struct {
	// Value is the folded name of a Name, "*." and a name for a Wildcard, the
	// tenant's own text for RawConfig, and otherwise empty.
	Value string
	Kind  Kind

	// The field path is kept in parts, since most are never printed.
	place        place
	outer, inner int32
	annotation   string
}

// IsHost reports whether Value is a name or a wildcard.
func (u Use) IsHost() bool { return u.Kind == Name || u.Kind == Wildcard }

// InTLS reports whether the use is a host under spec.tls.
func (u Use) InTLS() bool { return u.place == inTLS }

// IsHostlessRule reports whether the use is a rule with no host.
func (u Use) IsHostlessRule() bool { return u.Kind == CatchAll && u.place == inRule }

// Field returns the path of the field that the use comes from.
func (u Use) Field() string {
	switch u.place {
	case inRule:
		return "spec.rules[" + strconv.Itoa(int(u.outer)) + "].host"
	case inTLS:
		return "spec.tls[" + strconv.Itoa(int(u.outer)) + "].hosts[" + strconv.Itoa(int(u.inner)) + "]"
	case inAnnotation:
		return "metadata.annotations[" + u.annotation + "]"
	default:
		return "spec.defaultBackend"
	}
}
