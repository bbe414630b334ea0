package suggest

import (
	"iter"
	"slices"
	"strings"
	"sync"

	psl "github.com/weppos/publicsuffix-go/publicsuffix"
	"golang.org/x/net/publicsuffix"
	"k8s.io/apimachinery/pkg/util/sets"
)

// subtree is what lies at and below one name.
type subtree struct {
	// tenant is the one namespace that has anything there, unless shared is set.
	tenant string
	shared bool
	// below counts the names and wildcards that "*." and the name would cover.
	below int
	// branch is the child under which the last of those was found, and forks is set if they lie
	// under several.
	branch string
	forks  bool
}

// domains finds the subtrees that one namespace has to itself. A fold is a "*." pattern over such
// a subtree, which stands for all the names in it.
type domains struct {
	subtrees map[string]*subtree
	users    map[string][]string
	// closed are the names that follow "*" or "{namespace}" in an existing pattern. A fold
	// below one would be more specific, and so take names from that pattern.
	closed sets.Set[string]
}

// ancestors yields the proper suffixes of a name or wildcard, longest first.
func ancestors(host string) iter.Seq[string] {
	return func(yield func(string) bool) {
		_, parent, ok := strings.Cut(host, ".")
		for ok && yield(parent) {
			_, parent, ok = strings.Cut(parent, ".")
		}
	}
}

// abovePublicSuffixes has the names at or below which others can register one, as in amazonaws.com.
// Package publicsuffix cannot list its rules.
var abovePublicSuffixes = sync.OnceValue(func() sets.Set[string] {
	names := sets.New[string]()
	for _, rule := range psl.DefaultRules() {
		names.Insert(rule.Value).Insert(slices.Collect(ancestors(rule.Value))...)
	}
	return names
})

// newDomains passes over the squats. So the domain's owner gets a fold over them, and a squatted
// name falls back to that owner if a person rejects the squatter's policy.
func newDomains(users map[string][]string, squats map[string]squat) *domains {
	d := &domains{subtrees: map[string]*subtree{}, users: users, closed: sets.New[string]()}
	for host, namespaces := range users {
		if _, isSquat := squats[host]; isSquat {
			continue
		}
		d.occupy(host, namespaces)
		// Under a public suffix, each name has its own registrant. The "x" makes a
		// wildcard a name, which is what the list has rules for.
		public, _ := publicsuffix.PublicSuffix(strings.Replace(host, "*", "x", 1))
		child := host
		for parent := range ancestors(host) {
			s := d.occupy(parent, namespaces)
			s.below++
			if s.branch != "" && s.branch != child {
				s.forks = true
			}
			s.branch, child = child, parent
			s.shared = s.shared || len(parent) <= len(public) || abovePublicSuffixes().Has(parent)
		}
	}
	return d
}

// reserve keeps the folds of other namespaces off a pattern or a claimed name. With
// no owners, it keeps all folds off.
func (d *domains) reserve(pattern string, owners ...string) {
	d.occupy(pattern, owners)
	for parent := range ancestors(pattern) {
		d.occupy(parent, owners)
	}
	for _, label := range []string{"*.", "{namespace}."} {
		if _, parent, found := strings.Cut(pattern, label); found && len(owners) == 0 {
			d.closed.Insert(parent)
		}
	}
}

func (d *domains) occupy(name string, namespaces []string) *subtree {
	s := d.subtrees[name]
	if s == nil {
		s = &subtree{}
		d.subtrees[name] = s
	}
	if len(namespaces) != 1 || s.tenant != "" && s.tenant != namespaces[0] {
		s.shared = true
	} else {
		s.tenant = namespaces[0]
	}
	return s
}

// fold returns the "*." pattern that should stand for a name or wildcard, if any: the
// one that covers the most of the namespace's hosts, and of those the narrowest. Unless it uses the parent, they must
// lie under several children, or "shop.example.com" and its subdomains would earn "*.example.com".
func (d *domains) fold(host string) (string, bool) {
	for parent := range ancestors(host) {
		if d.closed.Has(parent) {
			return "", false
		}
	}
	best, most := "", 0
	for parent := range ancestors(host) {
		s := d.subtrees[parent]
		if s != nil && !s.shared && s.below > most && (d.users["*."+parent] != nil || d.users[parent] != nil || s.forks) {
			best, most = "*."+parent, s.below
		}
	}
	return best, best != ""
}
