package verdict

import (
	"slices"

	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/inventory"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// handOvers returns the grants by which a namespace hands a name over.
func (r *FirstCome) handOvers(granter, name string) (found []*policy.Grant) {
	for lent := range hosts.Covering(name) {
		for _, object := range r.Objects.GrantsBy(granter, lent) {
			if object.Grant.HandsOver() {
				found = append(found, object.Grant)
			}
		}
	}
	return found
}

// handsOver reports whether a grant passes a name on now, from the namespace that has its claim.
func (r *FirstCome) handsOver(granter, name, to string) bool {
	return to != granter && slices.ContainsFunc(r.handOvers(granter, name), func(grant *policy.Grant) bool {
		named, _ := grant.Names(r.namespace(to))
		return named
	}) && r.Standing(to, name) != policy.Excluded && !r.InUse(granter, name)
}

// Heir returns the first namespace that uses a name and that the holder of its claim hands it to, or "".
func (r *FirstCome) Heir(name string, claim *Claim) string {
	for _, user := range slices.Collect(r.Objects.Users(name)) {
		if r.Config.EnforcementOf(user.Kind) == config.KindDeny && r.handsOver(claim.Namespace, name, user.Namespace) && r.holds(user, name) {
			return user.Namespace
		}
	}
	return ""
}

// Yields reports whether a claim gives way to a namespace, although the policies leave its holder the name.
func (r *FirstCome) Yields(name string, claim *Claim, to string) bool {
	return r.Dropped(name, claim) || r.handsOver(claim.Namespace, name, to)
}

// Withholding returns an object by which a namespace still uses a name that it is to hand over, or nil.
func (r *FirstCome) Withholding(name, granter string) *kinds.Object {
	if len(r.handOvers(granter, name)) == 0 {
		return nil
	}
	return r.first(name, func(user inventory.User) bool { return user.Namespace == granter })
}
