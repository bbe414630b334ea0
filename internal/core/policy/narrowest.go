package policy

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/hosts"
)

// Traffic is the routes that stored objects have on one name or wildcard, or on no host. The zero
// value has none.
type Traffic struct {
	// routes are by the place where they begin.
	routes map[string][]servedRoute
	places []string // Sorted, once they are needed.
}

type servedRoute struct {
	namespace       string
	outranks, exact bool
}

// Add adds the routes of a use, and returns how many there are.
func (t *Traffic) Add(namespace string, use hosts.Use, scope *hosts.Scope) int {
	if asked := permitUseOf(use); asked != v1alpha1.UseRoute && asked != v1alpha1.UseCatchAll {
		return 0
	}
	routes := routesOf(use, scope)
	for _, r := range routes {
		if !r.idle {
			t.add(place(r.at), servedRoute{namespace, r.outranks, r.bounded && r.match == v1alpha1.MatchExact})
		}
	}
	return len(routes)
}

// AddUnknown notes that a namespace may get any request.
func (t *Traffic) AddUnknown(namespace string) {
	t.add("", servedRoute{namespace: namespace, outranks: true})
}

func (t *Traffic) add(at string, served servedRoute) {
	if t.routes == nil {
		t.routes = map[string][]servedRoute{}
	}
	if !slices.Contains(t.routes[at], served) {
		t.routes[at], t.places = append(t.routes[at], served), nil
	}
}

// Narrowest returns the least permits that allow a use on the host. It returns none if that is past
// the limits of a permit.
//
// A route whose requests are sure to go to it gets its path, without what others serve below. Any
// other gets a permit for itself alone. So does each route of a wildcard or catch-all, where in some
// proxies a longer path outranks the routes that name their hosts.
func (t *Traffic) Narrowest(a *Applicant, use hosts.Use) (permits []v1alpha1.Permit) {
	base := v1alpha1.Permit{Use: permitUseOf(use), Kind: a.Kind.String()}
	if needsEntrance(use) {
		base.Entrances = entrancesOf(&a.Scope)
	}
	if base.Use == v1alpha1.UseRawConfig {
		base.SHA256 = digest(use.Value)
	}
	if use.InAnnotation() || base.Use == v1alpha1.UseRawConfig || base.Use == v1alpha1.UseCatchAll {
		base.Key = use.Key()
	}
	for _, r := range routesOf(use, &a.Scope) {
		next := base
		next.Port = r.port
		if except, sure := t.gets(a.Namespace.Name, &r); sure && use.Kind == hosts.Name {
			next.Path, next.Except, next.Rank = r.at, except, r.settings
			if r.match != v1alpha1.MatchPrefix {
				next.Match = r.match
			}
		} else {
			next.Rank = r.text
			next.Canary = use.Place().Defaulted && !r.idle && r.text != "" && r.text == r.primary && !t.othersAt(place(r.at), a.Namespace.Name, false)
		}
		for _, next.Host = range a.hostsOf(use) {
			for _, next.EntryPoint = range a.entryPointsOf(use) {
				if len(validatePermit(&next, nil)) > 0 || len(permits) == maxUses {
					return nil
				}
				permits = append(permits, next)
			}
		}
	}
	return permits
}

// gets reports whether the requests of a route go to its namespace, but for those below except.
func (t *Traffic) gets(namespace string, r *route) (except []string, sure bool) {
	at := place(r.at)
	if !r.whole || t.othersAt(at, namespace, false) {
		return nil, false
	}
	for length := range len(at) {
		if t.othersAt(at[:length], namespace, !r.outranks) {
			return nil, false
		}
	}
	if t.places == nil {
		t.places = slices.Sorted(maps.Keys(t.routes))
	}
	from, _ := slices.BinarySearch(t.places, at)
	for i := from; r.outranks && i < len(t.places) && strings.HasPrefix(t.places[i], at); i++ { // Some proxies match by characters.
		if t.othersAt(t.places[i], namespace, false) {
			return nil, false
		}
	}
	from, _ = slices.BinarySearch(t.places, at+"/")
	for _, below := range t.places[from:] {
		if r.match == v1alpha1.MatchExact || !strings.HasPrefix(below, at+"/") || len(except) > maxScopeItems {
			break
		} else if t.othersAt(below, namespace, false) && !slices.ContainsFunc(except, func(above string) bool { return PathWithin(below, above) }) {
			if !slices.ContainsFunc(t.routes[below], func(r servedRoute) bool { return r.namespace != namespace && !r.exact }) {
				below += exactMark
			}
			except = append(except, below)
		}
	}
	return except, len(except) <= maxScopeItems
}

func (t *Traffic) othersAt(at, namespace string, onlyOutranking bool) bool {
	return slices.ContainsFunc(t.routes[at], func(r servedRoute) bool { return r.namespace != namespace && (r.outranks || !onlyOutranking) })
}

// The most that Pack puts in one policy. The size leaves room for the copy that kubectl apply keeps in an annotation.
const (
	MaxPermits     = maxListItems
	maxPermitBytes = 240 << 10
)

// Pack sorts permits, drops the repeated ones, and divides the rest into lists that each fit a policy.
func Pack(permits []v1alpha1.Permit) (lists [][]v1alpha1.Permit) {
	byText := make(map[string]v1alpha1.Permit, len(permits))
	for _, p := range permits {
		text, _ := json.Marshal(p) // API types always encode.
		byText[string(text)] = p
	}
	size := 0
	for _, text := range slices.Sorted(maps.Keys(byText)) {
		if size += len(text) + len(","); len(lists) == 0 || size > maxPermitBytes || len(lists[len(lists)-1]) == MaxPermits {
			lists, size = append(lists, nil), len(text)
		}
		lists[len(lists)-1] = append(lists[len(lists)-1], byText[text])
	}
	return lists
}
