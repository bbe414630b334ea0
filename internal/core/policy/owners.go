package policy

import (
	"slices"
	"strings"

	"github.com/ingressdomain/admission/internal/core/hosts"
)

// patternOf returns the pattern that gives a name or wildcard to its owners, unless that is first-come or there is none.
func (v View) patternOf(host string) (m match, given bool) {
	m, given = v.governing(searchFor(host))
	return m, given && v.firstPool(m) == nil
}

// giversAt returns the policies of a pattern that give the prefix which governs a path. With nil, it returns all.
func (v View) giversAt(m match, path *hosts.Path) (givers []*Policy) {
	at, longest := root, -1
	if path != nil && path.Match < hosts.MatchAnywhere {
		if p, plain := literal(strings.TrimSuffix(path.Value, "*")); plain {
			at = p
		}
	}
	v.each(m, func(p *Policy) {
		length := -1
		for _, given := range orRoot(p.paths) {
			if path == nil {
				length = 0
			} else if PathWithin(string(at), string(given)) {
				length = max(length, len(given))
			}
		}
		if length > longest {
			givers, longest = nil, length
		}
		if length == longest && length >= 0 {
			givers = append(givers, p)
		}
	})
	return givers
}

// Gives reports whether policies make a namespace an owner of a name or wildcard, at a path or with nil at any.
func (v View) Gives(namespace Namespace, host string, path *hosts.Path) bool {
	v.index.mu.RLock()
	defer v.index.mu.RUnlock()
	s := subject{View: v, namespace: namespace}
	m, given := v.patternOf(host)
	return given && s.owns(m) && (path == nil || slices.ContainsFunc(v.giversAt(m, path), func(p *Policy) bool { return s.isOwner(p, m) }))
}

// Owners finds all the namespaces of which Gives is true. It remembers its answers, so it is for one pass.
type Owners struct {
	View       View
	Namespaces []Namespace

	byName   map[string]Namespace
	byLabel  map[label][]Namespace
	selected map[*Policy][]string
	whole    map[match][]string
}

// Of returns them sorted, and whether policies give the host, if only to nobody. The list must not be changed.
func (o *Owners) Of(host string, path *hosts.Path) (owners []string, given bool) {
	o.View.index.mu.RLock()
	defer o.View.index.mu.RUnlock()
	m, given := o.View.patternOf(host)
	switch {
	case !given:
		return nil, false
	case path == nil || !o.View.isNarrow(m):
		return remember(&o.whole, m, func() []string { return o.among(m, o.View.giversAt(m, nil)) }), true
	default:
		return o.among(m, o.View.giversAt(m, path)), true
	}
}

func (o *Owners) among(m match, givers []*Policy) (owners []string) {
	if o.byName == nil {
		o.byName, o.byLabel = make(map[string]Namespace, len(o.Namespaces)), map[label][]Namespace{}
		for _, namespace := range o.Namespaces {
			o.byName[namespace.Name] = namespace
			for has := range namespace.allLabels {
				o.byLabel[has] = append(o.byLabel[has], namespace)
			}
		}
	}
	for _, p := range givers {
		if bound, exists := o.byName[m.bound]; m.bound == "" {
			owners = append(append(owners, p.namespaces...), o.selectedBy(p)...)
		} else if p.lists(m.bound) || exists && p.selector != nil && p.selector.matches(bound.Labels) {
			owners = append(owners, m.bound)
		}
	}
	slices.Sort(owners)
	return slices.Compact(owners)
}

func (o *Owners) selectedBy(p *Policy) []string {
	if p.selector == nil {
		return nil
	}
	return remember(&o.selected, p, func() (selected []string) {
		for _, needed := range p.selector.needs() {
			for _, namespace := range o.byLabel[needed] {
				if p.selector.matches(namespace.Labels) {
					selected = append(selected, namespace.Name)
				}
			}
		}
		return selected
	})
}
