package policy

// node is a node of the pattern trie, whose edges are labels from right to left. A
// "{namespace}" label is an edge like any other: no host can spell it.
type node struct {
	children map[string]*node
	exact    grants // For the name that ends here.
	below    grants // For "*." and that name.
}

func (n *node) add(pat pattern, p *Policy) {
	rest, wildcard := pat.split()
	for rest != "" {
		var label string
		rest, label = cutLast(rest)
		if n.children[label] == nil {
			if n.children == nil {
				n.children = map[string]*node{}
			}
			n.children[label] = &node{}
		}
		n = n.children[label]
	}
	grants := n.grants(wildcard)
	grants.add(p)
	grants[p.tier].pattern = pat
}

// remove undoes add, and prunes the nodes that this leaves empty.
func (n *node) remove(rest string, wildcard bool, p *Policy) {
	if rest == "" {
		n.grants(wildcard).remove(p)
		return
	}
	rest, label := cutLast(rest)
	child := n.children[label]
	child.remove(rest, wildcard, p)
	if len(child.children) == 0 && child.exact.empty() && child.below.empty() {
		delete(n.children, label)
	}
}

func (n *node) grants(wildcard bool) *grants {
	if wildcard {
		return &n.below
	}
	return &n.exact
}

// match is a pattern that was found for a host.
type match struct {
	grants *grants
	// bound is the label that "{namespace}" matched, and empty if the pattern has
	// none. Only the namespace called that can own the host.
	bound string
}

// search visits the patterns that may govern a name, most specific first, until
// found returns true. rest is the part of the name that lies below n.
//
// With subtree set, the search is for the names below that name instead. Each node
// that stands for the name itself is passed to subtree, and then its "*." pattern
// to found.
func (n *node) search(rest, bound string, subtree func(*node, string), found func(match) bool) bool {
	if rest == "" {
		if subtree == nil {
			return found(match{&n.exact, bound})
		}
		subtree(n, bound)
		return found(match{&n.below, bound})
	}
	rest, label := cutLast(rest)
	if child := n.children[label]; child != nil && child.search(rest, bound, subtree, found) {
		return true
	}
	if child := n.children[namespacePlaceholder]; child != nil && child.search(rest, label, subtree, found) {
		return true
	}
	return found(match{&n.below, bound})
}

// descendants visits every pattern that has more labels than n. A "{namespace}"
// among those labels stands for all namespaces at once, so it is bound to itself,
// which is the name of none.
func (n *node) descendants(bound string, visit func(match)) {
	for label, child := range n.children {
		childBound := bound
		if label == namespacePlaceholder {
			childBound = label
		}
		visit(match{&child.exact, childBound})
		visit(match{&child.below, childBound})
		child.descendants(childBound, visit)
	}
}
