package policy

import "strings"

// node is a node of the pattern trie, which reads labels from right to left. "{namespace}" is
// stored as an ordinary label, since no host can have braces.
//
// Labels that follow each other with no branch and no pattern between them share one node, so a
// pattern adds two nodes at most. These are the nodes of a.b.example.com and *.shop.example.com:
//
//	root
//	└─ children["com"]: tail "example"
//	   ├─ children["b"]: tail "a", with a policy in exact
//	   └─ children["shop"]: no tail, with a policy in below
type node struct {
	// tail is the further labels that lead to this node, after its key in its parent.
	tail     string
	children map[string]*node
	exact    roster // The policies of the name that ends here.
	below    roster // Those of "*." and that name.
}

// add follows the pattern's labels as far as the trie has them, and puts the rest in one new node.
func (n *node) add(pat pattern, p *Policy) {
	rest, wildcard := pat.split()
	at := position{node: n}
	for rest != "" {
		further, label := cutLast(rest)
		next := at.step(label)
		if next.node == nil {
			at = position{node: at.split().adopt(label, &node{tail: further})}
			break
		}
		at, rest = next, further
	}
	listed := at.split().roster(wildcard)
	listed.add(p)
	listed[p.tier].pattern = pat
}

func (n *node) adopt(label string, child *node) *node {
	if n.children == nil {
		n.children = map[string]*node{}
	}
	n.children[label] = child
	return child
}

// remove undoes add. rest is the part of the pattern that lies below n.
func (n *node) remove(rest string, wildcard bool, p *Policy) {
	if rest == "" {
		n.roster(wildcard).remove(p)
		return
	}
	rest, label := cutLast(rest)
	child := n.children[label]
	child.remove(strings.TrimSuffix(strings.TrimSuffix(rest, child.tail), "."), wildcard, p)
	if len(child.children) > 1 || !child.exact.empty() || !child.below.empty() {
		return
	}
	// The child has no pattern left and is no branch. It goes, and its one child, if it has one,
	// takes over its labels.
	delete(n.children, label)
	for between, only := range child.children {
		only.tail = strings.Trim(only.tail+"."+between+"."+child.tail, ".")
		n.children[label] = only
	}
}

func (n *node) roster(wildcard bool) *roster {
	if wildcard {
		return &n.below
	}
	return &n.exact
}

// position is how far a walk through the trie has come: to a node, or partway along its tail.
// The zero position means that the walk has left the trie.
type position struct {
	node *node
	// ahead is the part of the node's tail that the walk has yet to pass.
	ahead string
}

// step goes one label further.
func (at position) step(label string) position {
	if at.ahead != "" {
		if ahead, next := cutLast(at.ahead); next == label {
			return position{at.node, ahead}
		}
	} else if at.node != nil {
		if child := at.node.children[label]; child != nil {
			return position{child, child.tail}
		}
	}
	return position{}
}

// eachLabel visits the labels with which step leads somewhere.
func (at position) eachLabel(visit func(label string)) {
	if at.ahead != "" {
		_, label := cutLast(at.ahead)
		visit(label)
	} else if at.node != nil {
		for label := range at.node.children {
			visit(label)
		}
	}
}

// split returns the node that ends at this position. Partway along a tail there is none, so it
// splits the node in two: the upper half stays in its parent, and the lower takes the contents.
func (at position) split() *node {
	if at.ahead != "" {
		lower := *at.node
		*at.node = node{tail: strings.TrimPrefix(lower.tail[len(at.ahead):], ".")}
		var label string
		lower.tail, label = cutLast(at.ahead)
		at.node.adopt(label, &lower)
	}
	return at.node
}

// roster returns nil outside the trie and partway along a tail, where no pattern ends.
func (at position) roster(wildcard bool) *roster {
	if at.node == nil || at.ahead != "" {
		return nil
	}
	return at.node.roster(wildcard)
}
