package policy

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/hosts"
)

// prefix is a path of whole elements with no final "/". It is in lower case, because some
// proxies ignore case.
type prefix string

const root prefix = ""

var prefixSyntax = regexp.MustCompile(`^/$|^(/\.?[A-Za-z0-9_~-][A-Za-z0-9._~-]*)+$`)

func compilePrefixes(paths []v1alpha1.PathPrefix) []prefix {
	var compiled []prefix
	for _, p := range paths {
		compiled = append(compiled, prefix(strings.ToLower(strings.TrimSuffix(string(p), "/"))))
	}
	return compiled
}

var onlyRoot = []prefix{root}

func orRoot(prefixes []prefix) []prefix {
	if len(prefixes) == 0 {
		return onlyRoot
	}
	return prefixes
}

func (p prefix) String() string { return "/" + strings.TrimPrefix(string(p), "/") }

func (p prefix) parent() prefix { return p[:max(strings.LastIndexByte(string(p), '/'), 0)] }

// plainHead matches what no proxy takes for an expression, an escape or a parameter.
var plainHead = regexp.MustCompile(`^(/[A-Za-z0-9._~:@=,-]*)*`)

// literal returns the prefix that a path stands for, and whether it stands for nothing else.
// If not, the prefix is where a proxy that decodes and cleans the path would begin to match.
func literal(text string) (p prefix, plain bool) {
	cleaned := text
	if decoded, err := url.PathUnescape(text); err == nil {
		cleaned = decoded
	}
	head := strings.TrimSuffix(plainHead.FindString(path.Clean("/"+cleaned)), "/")
	return prefix(strings.ToLower(head[:min(len(head), maxPrefixLength+1)])), head == strings.TrimSuffix(text, "/")
}

// division is how the paths of one pattern are shared out, as one namespace sees it.
type division struct {
	shares map[prefix]share
	// foreign are the prefixes that are not the namespace's, sorted.
	foreign []prefix
}

// share is what the policies say of one prefix.
type share struct {
	// policy is the first that gives it to the namespace, or else the first of all.
	policy *Policy
	// owned is set if the namespace has it, and entered if by the object's entrances too.
	owned, entered bool
}

// divide is for a pattern that has a policy with paths or entrances.
func (s *subject) divide(m match) *division {
	return remember(&s.memo.divisions, m, func() *division {
		d := &division{shares: map[prefix]share{}}
		s.each(m, func(p *Policy) {
			owned := s.isOwner(p, m)
			next := share{p, owned, owned && s.enters(p)}
			for _, at := range orRoot(p.paths) {
				if before := d.shares[at]; before.policy == nil || next.outranks(before) {
					d.shares[at] = next
				}
			}
		})
		for at, share := range d.shares {
			if !share.owned {
				d.foreign = append(d.foreign, at)
			}
		}
		slices.Sort(d.foreign)
		return d
	})
}

func (a share) outranks(b share) bool {
	if a.owned != b.owned || a.entered != b.entered {
		return a.entered || a.owned && !b.owned
	}
	return a.policy.compare(b.policy) < 0
}

// governing returns the longest listed prefix over p, if there is one.
func (d *division) governing(p prefix) (prefix, share, bool) {
	for ; ; p = p.parent() {
		if found, listed := d.shares[p]; listed || p == root {
			return p, found, listed
		}
	}
}

const takesAll = "it takes the whole host"

// confine holds a use to the paths of a namespace that has some share.
func (d *division) confine(use hosts.Use, scope *hosts.Scope) finding {
	var shared, own []hosts.Path
	var hostWide string
	if use.Place().HasPaths {
		shared, own = scope.PathsOf(use)
		hostWide = scope.HostWide
	}
	switch {
	case use.InTLS(), use.Role == hosts.RoleSolver && !use.Place().HasPaths && !scope.BeyondSolver:
		return finding{}
	case len(shared)+len(own) == 0:
		return d.require(root, needsEntrance(use), takesAll)
	case hostWide != "":
		if found := d.confinePath(hosts.Path{Value: hostWide, Match: hosts.MatchAnywhere}); found.reason != "" {
			return found
		}
	}
	for _, paths := range [...][]hosts.Path{shared, own} {
		for _, p := range paths {
			if found := d.confinePath(p); found.reason != "" {
				return found
			}
		}
	}
	return finding{}
}

func (d *division) confinePath(p hosts.Path) finding {
	text, match := p.Value, p.Match
	switch match {
	case hosts.MatchOpaque, hosts.MatchNone:
		return d.require(root, true, takesAll)
	case hosts.MatchChallenge:
		return finding{}
	}
	if folder, glob := strings.CutSuffix(text, "/*"); glob && match == hosts.MatchText {
		text, match = folder, hosts.MatchLoose // That is how GKE and ALB spell a prefix.
	}
	at, plain := literal(text)
	if match == hosts.MatchAnywhere || !plain {
		if found := d.require(root, true, hosts.Quote(p.Value)+` can reach past a plain prefix, which takes "/"`); found.reason != "" || !strings.HasPrefix(text, "/") {
			return found
		}
	}
	if found := d.require(at, true, "the path "+hosts.Quote(p.Value)+" is not among its own"); found.reason != "" || at == root || !plain {
		return found
	}

	unended := !strings.HasSuffix(text, "/")
	switch match {
	case hosts.MatchConditional:
		if other, exists := d.foreignFrom(at+"/", at+"/"); exists && !d.shares[root].entered {
			return d.refuse(other, "with a method, header or query, the path "+hosts.Quote(p.Value)+" can outrank a longer one")
		}
	case hosts.MatchText, hosts.MatchLoose:
		// In ASCII, "0" follows "/", so this skips what lies below the prefix.
		for _, from := range [...]prefix{at + "-", at + "0"} {
			if other, exists := d.foreignFrom(from, at); unended && exists && other[len(at)] != '/' {
				return d.refuse(other, unendedDetail(p))
			}
		}
		if other, share, listed := d.governing(at.parent()); match == hosts.MatchText && unended && listed && !share.owned {
			return d.refuse(other, unendedDetail(p))
		}
	}
	return finding{}
}

func unendedDetail(p hosts.Path) string {
	return "some proxies match the path " + hosts.Quote(p.Value) + ` to longer names, unless it ends in "/" or is Exact`
}

// foreignFrom returns the first foreign prefix that sorts at or after from, if it begins with stem.
func (d *division) foreignFrom(from, stem prefix) (prefix, bool) {
	if i, _ := slices.BinarySearch(d.foreign, from); i < len(d.foreign) && strings.HasPrefix(string(d.foreign[i]), string(stem)) {
		return d.foreign[i], true
	}
	return root, false
}

func (d *division) require(p prefix, byEntrance bool, detail string) finding {
	switch at, share, _ := d.governing(p); {
	case !share.owned:
		return d.refuse(at, detail)
	case byEntrance && !share.entered:
		return finding{reason: ReasonEntranceForbidden, policy: share.policy}
	default:
		return finding{}
	}
}

func (d *division) refuse(at prefix, detail string) finding {
	return finding{reason: ReasonPathNotOwned, policy: d.shares[at].policy, detail: detail}
}
