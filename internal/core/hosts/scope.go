package hosts

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Scope is what an object says of the requests that its routes get. The zero Scope takes every
// path, by no entrance that a policy could list.
type Scope struct {
	// Paths are sorted by Rule. A host that has none is taken whole.
	Paths     []Path
	Entrances []Entrance
}

// Path is one match of a host's requests.
type Path struct {
	Value string
	Match Match
	// Rule is the index of the Ingress rule that has the path, or AllRules.
	Rule int32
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
	// MatchAnywhere is a regular expression, or a setting for the whole host.
	MatchAnywhere
)

// PathsOf returns the paths of a use, as those of all rules and those of its own.
func (s Scope) PathsOf(use Use) (shared, own []Path) {
	if !use.Place().HasPaths {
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
	return slices.Equal(s.Paths, other.Paths) && slices.Equal(s.Entrances, other.Entrances)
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
)

// pathScoped are the names of the annotations that affect only the paths of their own object,
// under whichever controller's prefix. Any other may bear on the whole host: a priority, a
// rewrite that makes nginx read all its paths as expressions, or a DNS target.
var (
	pathScoped = sets.New(
		"ingress.class", "group.name", "tls-acme", "ssl-redirect", "force-ssl-redirect", "https-redirect-status-code",
		"whitelist-source-range", "allowlist-source-range", "denylist-source-range", "allow-list", "deny-list", "whitelist", "blacklist",
		"backend-protocol", "service-upstream", "upstream-vhost", "upstream-hash-by", "load-balance", "x-forwarded-prefix",
		"proxy-body-size", "client-max-body-size", "client-body-buffer-size", "proxy-request-buffering", "proxy-http-version",
		"proxy-connect-timeout", "proxy-send-timeout", "proxy-read-timeout", "connect-timeout", "read-timeout", "write-timeout",
		"timeout-server", "timeout-check", "response-timeout", "router.tls.certresolver", "certificate-arn", "enable-cors", "enable-access-log",
		"auth-type", "auth-secret", "auth-secret-type", "auth-realm", "auth-url", "auth-method", "auth-signin", "auth-response-headers",
		"router.entrypoints", "router.middlewares", "router.tls", "strip-path", "preserve-host", "protocols", "plugins",
		"target-type", "success-codes", "scheme", "listen-ports",
	)
	pathScopedStems = []string{"proxy-buffer", "proxy-next-upstream", "cors-", "limit-", "affinity", "session-cookie-", "canary", "healthcheck-"}
)

// HostWide returns the annotation, if there is one, that may bear on more than the paths of
// its own object.
func (r Reader) HostWide(annotations map[string]string) (found string) {
	for key := range annotations {
		name := key[strings.IndexByte(key, '/')+1:]
		if (found == "" || key < found) && r.isForController(key) && !pathScoped.Has(name) &&
			!strings.HasPrefix(strings.TrimPrefix(key, "acme."), certManager) &&
			!slices.ContainsFunc(pathScopedStems, func(stem string) bool { return strings.HasPrefix(name, stem) }) {
			found = key
		}
	}
	return found
}
