package policy

import "github.com/ingressdomain/admission/api/v1alpha1"

// View is an Index as seen with some of its policies in force. It follows the
// index as that changes.
type View struct {
	index     *Index
	rehearsal bool
	draft     *draft
}

// draft is a policy that is not stored yet. It has an index of its own, which a view
// reads beside the real one, so that no other view can be affected by it.
type draft struct {
	policy Policy
	index  *Index
}

// Enforced returns the view that decides verdicts: the Deny policies alone.
func (x *Index) Enforced() View { return View{index: x} }

// Rehearsal returns the view in which the Warn policies are in force too.
func (x *Index) Rehearsal() View { return View{index: x, rehearsal: true} }

// Preview calls inspect with the enforced view as it would be if p were in force in
// place of the stored policy of its name. It does not change the index.
func (x *Index) Preview(p *Policy, inspect func(View)) {
	d := &draft{policy: *p, index: NewIndex(x.unlisted, nil)}
	if p.twin != nil {
		d.policy.twin = new(*p.twin)
	}
	for _, variant := range d.policy.variants() {
		variant.tier, variant.drafted = enforced, true
	}
	if x.Counts(p) {
		d.index.link(&d.policy)
	}
	inspect(View{index: x, draft: d})
}

// search is that of a cursor, over the patterns of policies and then over those of proofs. So the broadest
// policy outranks the narrowest proof.
func (v View) search(name string, subtree func(cursor, string), found func(match) bool) bool {
	policies, proofs := cursor{stored: position{node: &v.index.root}}, cursor{stored: position{node: &v.index.proved}}
	if v.draft != nil {
		policies.drafted.node, proofs.drafted.node = &v.draft.index.root, &v.draft.index.proved
	}
	return policies.search(name, "", subtree, found) || v.index.cluster != "" && proofs.search(name, "", subtree, found)
}

// giving returns the policies whose roster pick finds in an index.
func (v View) giving(pick func(*Index) *roster) match {
	if v.draft == nil {
		return match{stored: pick(v.index)}
	}
	return match{stored: pick(v.index), drafted: pick(v.draft.index)}
}

func (v View) privileged(privilege v1alpha1.Privilege) match {
	return v.giving(func(x *Index) *roster { return x.privileged[privilege] })
}

// groups returns the groups of m that the view looks at. The others are nil.
func (v View) groups(m match) (visible [tiers + 1]*group) {
	if m.stored != nil {
		visible[enforced] = m.stored[enforced]
		if v.rehearsal {
			visible[rehearsed] = m.stored[rehearsed]
		}
	}
	if m.drafted != nil {
		visible[tiers] = m.drafted[enforced]
	}
	return visible
}

// hides reports whether p is the stored policy that the draft replaces, or is in m by a flat
// pattern that does not match.
func (v View) hides(p *Policy, m match) bool {
	return v.draft != nil && !p.drafted && p.ref == v.draft.policy.ref || p.flat && !isFlat(m.bound)
}

// each visits the visible policies of m.
func (v View) each(m match, visit func(*Policy)) {
	for _, group := range v.groups(m) {
		if group == nil {
			continue
		}
		for _, p := range group.all {
			if !v.hides(p, m) {
				visit(p)
			}
		}
	}
}

// isNarrow reports whether any visible policy of m has paths or entrances.
func (v View) isNarrow(m match) bool {
	return v.firstOf(m, func(g *group) []*Policy { return g.narrow }) != nil
}

// first returns the first visible policy of m, or nil if there is none.
func (v View) first(m match) *Policy {
	return v.firstOf(m, func(g *group) []*Policy { return g.all })
}

// firstPool returns the first visible policy that makes m first-come, or nil.
func (v View) firstPool(m match) *Policy {
	return v.firstOf(m, func(g *group) []*Policy { return g.firstCome })
}

func (v View) firstOf(m match, list func(*group) []*Policy) *Policy {
	for _, group := range v.groups(m) {
		if group == nil {
			continue
		}
		for _, p := range list(group) {
			if !v.hides(p, m) {
				return p
			}
		}
	}
	return nil
}

// governing returns the most specific pattern for name, if there is one. See
// cursor.search for subtree.
func (v View) governing(name string, subtree func(cursor, string)) (best match, governed bool) {
	governed = v.search(name, subtree, func(m match) bool {
		best = m
		return v.first(m) != nil
	})
	return best, governed
}
