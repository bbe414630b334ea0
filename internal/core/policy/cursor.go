package policy

import "strings"

// cursor is the same position in two tries: that of the index, and that of a view's draft.
type cursor struct {
	stored, drafted position
}

func (c cursor) child(label string) (child cursor, exists bool) {
	child.stored = c.stored.step(label)
	if c.drafted.node != nil {
		child.drafted = c.drafted.step(label)
	}
	return child, child.stored.node != nil || child.drafted.node != nil
}

func (c cursor) match(wildcard bool, bound string) match {
	return match{c.stored.roster(wildcard), c.drafted.roster(wildcard), bound}
}

// match is the policies that give one thing, such as a pattern that was found for a
// host. Those of the index are apart from a view's draft, and either may be nil.
type match struct {
	stored, drafted *roster
	// bound is the label that "{namespace}" matched, and empty if the pattern has
	// none. Only the namespace called that can own the host.
	bound string
}

// search visits the patterns that may govern a name, most specific first, until
// found returns true. rest is the part of the name that lies below c.
//
// With subtree set, the search is for the names below that name instead. Each position
// that stands for the name itself is passed to subtree, and then its "*." pattern
// to found.
func (c cursor) search(rest, bound string, subtree func(cursor, string), found func(match) bool) bool {
	if rest == "" {
		if subtree != nil {
			subtree(c, bound)
		}
		return found(c.match(subtree != nil, bound))
	}
	rest, label := cutLast(rest)
	if child, exists := c.child(label); exists && child.search(rest, bound, subtree, found) {
		return true
	}
	if child, exists := c.child(namespacePlaceholder); exists && child.search(rest, label, subtree, found) {
		return true
	}
	return found(c.match(true, bound))
}

// descendants visits every pattern that has more labels than c. A "{namespace}"
// among those labels stands for all namespaces at once, so it is bound to itself,
// which is the name of none.
func (c cursor) descendants(bound string, visit func(match)) {
	descend := func(label string) {
		child, _ := c.child(label)
		var skipped string
		if child.drafted.node == nil { // No pattern ends partway along a tail, so go to its end.
			skipped, child.stored.ahead = child.stored.ahead, ""
		}
		childBound := bound
		if label == namespacePlaceholder || strings.Contains(skipped, namespacePlaceholder) {
			childBound = namespacePlaceholder
		}
		visit(child.match(false, childBound))
		visit(child.match(true, childBound))
		child.descendants(childBound, visit)
	}
	c.stored.eachLabel(descend)
	c.drafted.eachLabel(func(label string) {
		if c.stored.step(label).node == nil {
			descend(label)
		}
	})
}
