package policy

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/hosts"
)

// route is one way in which a use takes requests, as a permit sees it. A listener or a DNS record
// has one too, with nothing but a port and a text.
type route struct {
	// at is the prefix where it begins to match.
	at    string
	match v1alpha1.PermitMatch
	port  int32
	// bounded is set if it gets nothing outside at, and whole if it also asks for everything there.
	bounded, whole bool
	// outranks is set if it may get requests for which another route has a longer path.
	outranks bool
	// idle is set if it serves none of the host's own paths.
	idle bool
	// solves is set for an ACME challenge.
	solves bool
	// expression is set if it is a regular expression.
	expression string
	// settings are those of its object that may bear on the whole host.
	settings string
	// text describes all that sets its rank. primary does so without the canary annotations, and path
	// without any.
	text, primary, path string
}

var plainPrefix = regexp.MustCompile(`^(/\.?[A-Za-z0-9_~-][A-Za-z0-9._~-]*)*/?`)

// routesOf returns at least one.
func routesOf(use hosts.Use, scope *hosts.Scope) []route {
	paths := slices.Concat(scope.PathsOf(use))
	switch asked := permitUseOf(use); {
	case asked == v1alpha1.UseListener || asked == v1alpha1.UseDNS || asked == v1alpha1.UseRawConfig:
		routes := make([]route, max(len(paths), 1))
		for i, p := range paths {
			routes[i] = route{port: p.Port, text: describePath(p)}
		}
		return routes
	case asked != v1alpha1.UseRoute && asked != v1alpha1.UseCatchAll:
		return make([]route, 1)
	case use.InAnnotation(): // An alias gets the routes of all rules.
		paths = scope.Paths
	}
	if at := use.Place(); len(paths) == 0 && (at.HasPaths || at.Ranked) {
		paths = []hosts.Path{{Value: "/"}}
	} else if len(paths) == 0 {
		paths = []hosts.Path{{Match: hosts.MatchOpaque}}
	}
	routes := make([]route, len(paths))
	for i, p := range paths {
		if routes[i] = routeOf(p, &scope.Settings); use.InAnnotation() { // Proxies differ on which paths those are.
			routes[i].at, routes[i].bounded, routes[i].whole, routes[i].outranks = "/", false, false, true
		}
	}
	return routes
}

func routeOf(p hosts.Path, settings *hosts.Settings) route {
	p = normalized(p)
	r := route{at: plainPrefix.FindString(p.Value), match: v1alpha1.MatchPrefix, port: p.Port, settings: settings.Rank, path: describePath(p)}
	if p.Priority != 0 {
		r.settings = fmt.Sprint("priority ", p.Priority)
	}
	r.bounded = r.at == p.Value && len(r.at) <= maxPrefixLength && p.Match < hosts.MatchAnywhere
	switch p.Match {
	case hosts.MatchExact:
		r.match = v1alpha1.MatchExact
	case hosts.MatchText:
		r.match = v1alpha1.MatchText
	case hosts.MatchAnywhere:
		r.expression = p.Value
	case hosts.MatchNone:
		r.idle = true
	case hosts.MatchChallenge:
		r.at, r.bounded, r.idle, r.solves = "/.well-known/acme-challenge/", true, true, true
	}
	switch {
	case settings.Passthrough:
		r.at, r.bounded, r.idle, r.expression = "/", false, false, ""
	case !r.bounded || !r.solves && settings.Expressions && strings.Contains(r.at, "."):
		cleaned, _ := literal(p.Value)
		head, _, _ := strings.Cut(cleaned.String(), ".") // In an expression, that is any character.
		r.at, r.bounded = plainPrefix.FindString(head[:min(len(head), maxPrefixLength)]), false
	}
	r.whole = r.bounded && !r.idle && p.Rank == "" && !settings.Partial && settings.Canary == ""
	r.outranks = !r.bounded || p.Rank != "" || p.Priority != 0 || settings.Priority
	r.primary = hosts.Brief(r.path + clause(withSettings, r.settings))
	r.text = hosts.Brief(r.primary + clause(" as a canary with ", settings.Canary))
	return r
}

// beginsWith reports whether all that an expression matches begins with a folder. One with a bare alternative is raw
// config as well, and is judged for that.
func (r *route) beginsWith(folder string) bool {
	rest, found := strings.CutPrefix(strings.TrimPrefix(r.expression, "^"), regexp.QuoteMeta(folder))
	return found && !mayRepeatLast.MatchString(rest)
}

// mayRepeatLast matches a repetition, or what is no term and so lets one that follows apply to the last character.
var mayRepeatLast = regexp.MustCompile(`^([?*{]|\\[QE]|\(\?[^:])`)

const withSettings = " with "

// copies reports whether a route is a canary of the one that a text describes. Some controllers leave
// the other annotations off a canary, which inherits them, but for a priority.
func (r *route) copies(text string) bool {
	settings, samePath := strings.CutPrefix(text, r.path+withSettings)
	return text == r.primary || samePath && r.text != r.primary && r.settings == "" && !hosts.NamesPriority(settings)
}

// normalized gives one form to the spellings of a prefix.
func normalized(p hosts.Path) hosts.Path {
	if folder, glob := strings.CutSuffix(p.Value, "/*"); glob && p.Match == hosts.MatchText {
		p.Value = folder + "/" // That is how GKE and ALB spell a prefix.
	}
	switch p.Match {
	case hosts.MatchElements, hosts.MatchConditional:
		p.Value = cmp.Or(strings.TrimSuffix(p.Value, "/"), "/")
	case hosts.MatchLoose, hosts.MatchText:
		if p.Value = cmp.Or(p.Value, "/"); strings.HasSuffix(p.Value, "/") {
			p.Match = hosts.MatchLoose
		}
	}
	return p
}

func describePath(p hosts.Path) string {
	var how string
	switch p = normalized(p); p.Match {
	case hosts.MatchOpaque:
		return cmp.Or(p.Rank, "all")
	case hosts.MatchNone:
		return "no paths"
	case hosts.MatchChallenge:
		return "ACME challenges"
	case hosts.MatchExact:
		how = "Exact "
	case hosts.MatchText:
		how = "Text "
	case hosts.MatchAnywhere:
		how = "Expression "
	default:
		how = "Prefix "
	}
	return hosts.Brief(how + strconv.Quote(p.Value) + clause(" and ", p.Rank))
}

func clause(lead, text string) string {
	if text == "" {
		return ""
	}
	return lead + text
}

// PathWithin reports whether a path is a prefix, or lies below it by whole elements.
func PathWithin(path, prefix string) bool {
	return path == prefix || strings.HasPrefix(path, strings.TrimSuffix(prefix, "/")+"/")
}

// place is a path as two routes are compared by. Some proxies ignore case.
func place(path string) string { return strings.ToLower(strings.TrimSuffix(path, "/")) }

// toForward ends an entrance by which requests are only sent on to the host that they name.
const toForward = " to forward"

// entrancesOf spells the entrances of an object as a permit lists them.
func entrancesOf(scope *hosts.Scope) []string {
	var spelt []string
	for _, e := range scope.Entrances {
		lead := [...]string{hosts.EntranceClass: "class:", hosts.EntranceGateway: "gateway:", hosts.EntranceALBGroup: "albGroup:", hosts.EntranceAny: "", hosts.EntranceSelector: "selector:"}[e.Kind]
		entrance := hosts.Brief(lead+e.Name) + clause(" by ", scope.Via)
		if scope.Forwards {
			entrance += toForward
		}
		spelt = append(spelt, entrance)
	}
	if len(spelt) == 0 {
		return []string{"none" + clause(" by ", scope.Via)}
	}
	slices.Sort(spelt)
	return slices.Compact(spelt)
}
