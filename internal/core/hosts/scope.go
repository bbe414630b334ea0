package hosts

import (
	"cmp"
	"slices"
)

// Scope is what an object says of the requests that its routes get. The zero Scope takes every
// path, by no entrance that a policy could list.
type Scope struct {
	// Paths are sorted by Rule. A host that has none is taken whole.
	Paths     []Path
	Entrances []Entrance
	// EntryPoints are Traefik's. With none, it takes all.
	EntryPoints []string
	Settings
}

// Path is one match of a host's requests.
type Path struct {
	Value string
	Match Match
	// Rule is the index of the rule, listener or record that has the path, or AllRules.
	Rule int32
	// Port is zero if it states none.
	Port int32
	// Priority is zero if it states none.
	Priority int64
	// Rank is what else tells its requests from the rest, after Brief.
	Rank string
}

// AllRules is the Rule of a path that goes with every host in the object's rules.
const AllRules = -1

// Match says how far the proxies let a path reach.
type Match uint8

// The values of Match.
const (
	// MatchElements is a prefix of whole elements, which yields to a longer prefix.
	MatchElements Match = iota
	// MatchExact is the path alone.
	MatchExact
	// MatchConditional is MatchElements with a method, header or query, by which some proxies
	// rank it above a longer prefix.
	MatchConditional
	// MatchLoose should be MatchElements, but some proxies match it character by character.
	MatchLoose
	// MatchText is a prefix of characters.
	MatchText
	// MatchAnywhere is a regular expression.
	MatchAnywhere
	// MatchOpaque has no path that can be read. Only its Rank says what it takes.
	MatchOpaque
	// MatchNone is a rule with no paths.
	MatchNone
	// MatchChallenge is the path of an ACME challenge, which every owner of a path may answer.
	MatchChallenge
)

// PathsOf returns the paths of a use, as those of all rules and those of its own.
func (s Scope) PathsOf(use Use) (shared, own []Path) {
	if at := use.Place(); !at.HasPaths && !at.Ranked {
		return nil, nil
	}
	from := func(rule int32) int {
		i, _ := slices.BinarySearchFunc(s.Paths, rule, func(p Path, rule int32) int { return cmp.Compare(p.Rule, rule) })
		return i
	}
	return s.Paths[:from(0)], s.Paths[from(use.outer):from(use.outer+1)]
}

// Equal reports whether two scopes are the same.
func (s Scope) Equal(other Scope) bool {
	return slices.Equal(s.Paths, other.Paths) && slices.Equal(s.Entrances, other.Entrances) &&
		slices.Equal(s.EntryPoints, other.EntryPoints) && s.Settings == other.Settings
}

// Entrance is a way by which requests reach an object.
type Entrance struct {
	Kind EntranceKind
	Name string
}

// EntranceKind is the list of a policy in which an entrance must be.
type EntranceKind uint8

// The values of EntranceKind.
const (
	// EntranceUnlistable is one that no policy can list, such as the default Gateways. Its
	// name describes it.
	EntranceUnlistable EntranceKind = iota
	EntranceClass
	// EntranceGateway has the name "namespace/name".
	EntranceGateway
	EntranceALBGroup
	// EntranceAny is a grant's, whose entrances are judged when it is used.
	EntranceAny
	// EntranceSelector has the labels of an Istio Gateway's pods, as "a=b,c=d".
	EntranceSelector
)
