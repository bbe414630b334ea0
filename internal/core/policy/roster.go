package policy

import "slices"

// scanLimit is the number of policies up to which a scan is as fast as a map, and
// much smaller. Nearly every pattern has one policy.
const scanLimit = 8

// roster is the policies that give one thing: a pattern, a privilege, a default
// host. The zero value is empty.
type roster [tiers]*group

// group holds the policies of one tier, arranged so that finding a namespace's
// policies costs only those with selectors. Every list is sorted.
type group struct {
	pattern   pattern // Empty unless the group is in the trie.
	all       []*Policy
	firstCome []*Policy
	selecting []*Policy
	narrow    []*Policy            // With paths or entrances.
	listing   map[string][]*Policy // By namespace. Nil until all outgrows scanLimit.
}

func (g *roster) add(p *Policy) {
	if g[p.tier] == nil {
		g[p.tier] = &group{}
	}
	group := g[p.tier]
	group.edit(p, inserted)
	if group.listing == nil && len(group.all) > scanLimit {
		group.listing = map[string][]*Policy{}
		for _, member := range group.all {
			group.editListing(member, inserted)
		}
	}
}

func (g *roster) remove(p *Policy) {
	g[p.tier].edit(p, removed)
	if len(g[p.tier].all) == 0 {
		g[p.tier] = nil
	}
}

type listEdit func([]*Policy, *Policy) []*Policy

func (g *group) edit(p *Policy, edit listEdit) {
	g.all = edit(g.all, p)
	if p.firstCome {
		g.firstCome = edit(g.firstCome, p)
	}
	if p.selector != nil {
		g.selecting = edit(g.selecting, p)
	}
	if p.isNarrow() {
		g.narrow = edit(g.narrow, p)
	}
	if g.listing != nil {
		g.editListing(p, edit)
	}
}

func (g *group) editListing(p *Policy, edit listEdit) {
	for _, namespace := range p.namespaces {
		if list := edit(g.listing[namespace], p); len(list) > 0 {
			g.listing[namespace] = list
		} else {
			delete(g.listing, namespace)
		}
	}
}

func inserted(list []*Policy, p *Policy) []*Policy {
	at, _ := slices.BinarySearchFunc(list, p, (*Policy).compare)
	return slices.Insert(list, at, p)
}

func removed(list []*Policy, p *Policy) []*Policy {
	// Policies can share a name, so the search only finds where to start.
	at, _ := slices.BinarySearchFunc(list, p, (*Policy).compare)
	at += slices.Index(list[at:], p)
	return slices.Delete(list, at, at+1)
}

func (g *roster) empty() bool { return *g == roster{} }
