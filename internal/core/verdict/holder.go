package verdict

import (
	"iter"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/publicsuffix"

	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/inventory"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// FirstCome has the rules of first-come names.
type FirstCome struct {
	Config  *config.Configuration
	Claims  Claims
	Objects *inventory.Inventory
	// Standing and IsEdge are what the policies say of any namespace.
	Standing func(namespace, name string) policy.Standing
	IsEdge   func(namespace string) bool
}

// Basis is what a namespace holds a name by.
type Basis uint8

// The bases, strongest first after Free.
const (
	Free Basis = iota
	// ByClaim means that a HostClaim says so.
	ByClaim
	// ByObject means that it has the stored object that ranks first for the name.
	ByObject
	// ByWildcard means that it has a stored wildcard over the unlisted name.
	ByWildcard
)

// Holder says who holds a first-come name.
type Holder struct {
	Basis     Basis
	Namespace string
	// Object is set for ByObject and ByWildcard.
	Object  *kinds.Object
	FreesIn time.Duration
	// Unverified is set for a claim that a configured verifier has not said yes to.
	Unverified bool
}

// Holder returns the holder of a name that has this claim, or none if that is nil. The
// claims and objects of namespaces that the policies exclude count as absent.
func (r *FirstCome) Holder(name string, claim *Claim) Holder {
	if claim != nil && (r.awaitsRestore(claim) || r.Standing(claim.Namespace, name) != policy.Excluded) {
		holder := Holder{Basis: ByClaim, Namespace: claim.Namespace, Unverified: claim.Unverified && r.Config.Claims.Verifier != nil}
		// Once the claim is gone, a name that an object holds is still not free.
		if claim.FreesIn > 0 && r.firstUser(name) == nil {
			holder.FreesIn = claim.FreesIn
		}
		return holder
	}
	if object := r.firstUser(name); object != nil {
		return Holder{Basis: ByObject, Namespace: object.Namespace, Object: object}
	}
	// A wildcard over a public suffix would hold every registrant's names, and so would
	// a platform's in an exempt namespace.
	public, _ := publicsuffix.PublicSuffix(name)
	for _, parent, _ := strings.Cut(name, "."); len(parent) > len(public); _, parent, _ = strings.Cut(parent, ".") {
		object := r.first("*."+parent, func(namespace string) bool { return !r.Config.Exempts(namespace) })
		if object != nil && r.Standing(object.Namespace, name) == policy.Unowned {
			return Holder{Basis: ByWildcard, Namespace: object.Namespace, Object: object}
		}
	}
	return Holder{}
}

// awaitsRestore reports whether a claim is kept for a deleted namespace. That has no labels, so
// it would otherwise drop out of a pool that selects by label.
func (r *FirstCome) awaitsRestore(claim *Claim) bool {
	return claim.NamespaceGone && r.Config.Claims.DeletedNamespaceHold != nil
}

func (r *FirstCome) firstUser(name string) *kinds.Object {
	return r.first(name, func(namespace string) bool { return r.Standing(namespace, name) != policy.Excluded })
}

// first returns the object of the highest rank that can hold a host against others.
func (r *FirstCome) first(host string, eligible func(namespace string) bool) *kinds.Object {
	for user := range r.Objects.Users(host) {
		if r.Config.EnforcementOf(user.Kind) == config.KindDeny && eligible(user.Namespace) && !r.atEdge(user) {
			return user.Object
		}
	}
	return nil
}

func (r *FirstCome) atEdge(user inventory.User) bool {
	return user.EdgeOnly && r.IsEdge(user.Namespace)
}

// InUse reports whether a stored object keeps the namespace's claim of a name alive.
// One of a kind in Warn does too.
func (r *FirstCome) InUse(namespace, name string) bool {
	for user := range r.Objects.Users(name) {
		if user.Namespace == namespace && !r.atEdge(user) {
			return true
		}
	}
	return false
}

// Claimable yields the names among a namespace's uses that can be claimed for it.
func (r *FirstCome) Claimable(namespace string, uses []hosts.Use) iter.Seq[string] {
	return func(yield func(string) bool) {
		edge := slices.ContainsFunc(uses, hosts.Use.PassesAtEdge) && r.IsEdge(namespace)
		for _, use := range uses {
			if use.Kind == hosts.Name && use.CanHold() && (!edge || !use.PassesAtEdge()) && !yield(use.Value) {
				return
			}
		}
	}
}

// Excludes reports whether the name is held by some other namespace.
func (h Holder) Excludes(namespace string) bool { return h.Basis != Free && h.Namespace != namespace }

// Unrecorded reports whether taking the name makes a claim that neither exists nor is
// due from the backfill. Only those count against the quota.
func (h Holder) Unrecorded() bool { return h.Basis == Free || h.Basis == ByWildcard }

// Verified reports whether the name can be taken without asking a verifier.
func (h Holder) Verified() bool { return h.Basis == ByClaim && !h.Unverified }
