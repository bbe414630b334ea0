package policy

// View is an Index as seen with some of its policies in force. It follows the
// index as that changes.
type View struct {
	index     *Index
	rehearsal bool
	draft     *Policy
}

// Enforced returns the view that decides verdicts: the Deny policies alone.
func (x *Index) Enforced() View { return View{index: x} }

// Rehearsal returns the view in which the Warn policies are in force too.
func (x *Index) Rehearsal() View { return View{index: x, rehearsal: true} }

// Preview calls inspect with the enforced view as it would be if p were in force in
// place of the stored policy of its name. No other view sees p.
func (x *Index) Preview(p *Policy, inspect func(View)) {
	draft := *p
	draft.tier = drafted

	x.mu.Lock()
	x.link(&draft)
	x.mu.Unlock()
	defer func() {
		x.mu.Lock()
		defer x.mu.Unlock()
		x.unlink(&draft)
	}()
	inspect(View{index: x, draft: &draft})
}

// groups returns the tiers of g that the view looks at. The others are nil.
func (v View) groups(g *grants) grants {
	visible := *g
	if !v.rehearsal {
		visible[rehearsed] = nil
	}
	if v.draft == nil {
		visible[drafted] = nil
	}
	return visible
}

// hides reports whether p, of a tier that the view looks at, is the policy that the
// draft replaces, or the draft of another preview.
func (v View) hides(p *Policy) bool {
	return v.draft != nil && p != v.draft && (p.tier == drafted || p.ref == v.draft.ref)
}

// first returns the first visible policy of g, or nil if there is none.
func (v View) first(g *grants) *Policy {
	return v.firstOf(g, func(g *group) []*Policy { return g.all })
}

// firstPool returns the first visible policy that makes g first-come, or nil.
func (v View) firstPool(g *grants) *Policy {
	return v.firstOf(g, func(g *group) []*Policy { return g.firstCome })
}

func (v View) firstOf(g *grants, list func(*group) []*Policy) *Policy {
	for _, group := range v.groups(g) {
		if group == nil {
			continue
		}
		for _, p := range list(group) {
			if !v.hides(p) {
				return p
			}
		}
	}
	return nil
}

// governing returns the most specific pattern for name, with nil grants if there is
// none. See node.search for subtree.
func (v View) governing(name string, subtree func(*node, string)) (best match) {
	v.index.root.search(name, "", subtree, func(m match) bool {
		if m.grants.empty() || v.first(m.grants) == nil {
			return false
		}
		best = m
		return true
	})
	return best
}
