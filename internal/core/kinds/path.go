package kinds

import (
	"regexp"
	"strings"
)

// path leads into an unstructured object, as "spec.rules[].host" does.
type path []step

type step struct {
	key string
	// each is set if the value is a list, and the path goes on from each of its items.
	each bool
	// sofar is the path up to and with the key.
	sofar string
}

var pathSyntax = regexp.MustCompile(`^[\w:/-]+(\[\])?(\.[\w:/-]+(\[\])?)*$`)

// parsePath takes text that matches pathSyntax.
func parsePath(text string) path {
	var p path
	walked := ""
	for segment := range strings.SplitSeq(text, ".") {
		key, each := strings.CutSuffix(segment, "[]")
		p = append(p, step{key, each, walked + key})
		walked += segment + "."
	}
	return p
}

// split returns the path up to the last list that it goes on from, and the rest.
func (p path) split() (holder, rest path) {
	at := len(p) - 1
	for at > 0 && !p[at-1].each {
		at--
	}
	return p[:at], p[at:]
}

// walk visits what p leads to from value, with the indexes of the list items on the way. It
// passes over a field that is absent or null.
func (s *survey) walk(p path, from any, indexes []int, visit func(value any, indexes []int)) {
	if len(p) == 0 {
		visit(from, indexes)
		return
	}
	object, isObject := from.(map[string]any)
	value := object[p[0].key]
	items, isList := value.([]any)
	switch {
	case !isObject && from != nil:
		s.unreadable(strings.TrimSuffix(p[0].sofar, "."+p[0].key), "", "it must be an object", indexes...)
	case value == nil:
	case !p[0].each:
		s.walk(p[1:], value, indexes, visit)
	case !isList:
		s.unreadable(p[0].sofar, "", "it must be a list", indexes...)
	default:
		for i, item := range items {
			s.walk(p[1:], item, append(indexes, i), visit)
		}
	}
}

// walkText is walk for a path that ends in strings. A null item of a list is an empty one.
func (s *survey) walkText(p path, from any, indexes []int, visit func(text string, indexes []int)) {
	s.walk(p, from, indexes, func(value any, indexes []int) {
		if text, isText := value.(string); isText || value == nil {
			visit(text, indexes)
		} else {
			s.unreadable(p.String(), "", "it must be a string", indexes...)
		}
	})
}

func (p path) String() string {
	if last := p[len(p)-1]; last.each {
		return last.sofar + "[]"
	}
	return p[len(p)-1].sofar
}
