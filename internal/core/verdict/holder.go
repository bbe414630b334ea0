package verdict

import (
	"cmp"
	"strings"
	"time"

	"golang.org/x/net/publicsuffix"

	"github.com/ingressdomain/admission/internal/core/config"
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

	view       policy.View
	namespaces Namespaces
	// writer is the namespace that asks, if the rules are those of a Plan.
	writer string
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
	// ByWildcard means that it routes a wildcard over the unlisted name.
	ByWildcard
	// ByHandOver means that a grant passes it the claim.
	ByHandOver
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
	// A deleted namespace has no labels, and must not drop out of a pool that selects by label.
	if claim != nil && (claim.NamespaceGone || r.Standing(claim.Namespace, name) != policy.Excluded) && !r.Dropped(name, claim) {
		if r.writer != "" && r.handsOver(claim.Namespace, name, r.writer) {
			return Holder{Basis: ByHandOver, Namespace: r.writer}
		}
		holder := Holder{Basis: ByClaim, Namespace: claim.Namespace, Unverified: claim.Unverified && r.Verifies(name)}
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
		wildcard := "*." + parent
		object := r.first(wildcard, func(user inventory.User) bool {
			return user.Routes && user.Grant == nil && !r.Config.Exempts(user.Namespace)
		})
		if object != nil && r.Standing(object.Namespace, name) == policy.Unowned && !r.view.IsOpenTo(object.Namespace, wildcard, r.writer) {
			return Holder{Basis: ByWildcard, Namespace: object.Namespace, Object: object}
		}
	}
	return Holder{}
}

// Applies reports whether a name is first-come.
func (r *FirstCome) Applies(name string) bool { return r.view.IsFirstCome(name) }

// Verifies reports whether a verifier has a say on a first-come name. The names of a pool are the operator's own.
func (r *FirstCome) Verifies(name string) bool {
	return r.Config.Claims.Verifier != nil && !r.view.Governs(name)
}

// Dropped reports whether a claim has ended because its namespace has got the Edge privilege.
func (r *FirstCome) Dropped(name string, claim *Claim) bool {
	return claim.Unrouted && r.IsEdge(claim.Namespace) && !r.InUse(claim.Namespace, name)
}

func (r *FirstCome) firstUser(name string) *kinds.Object {
	return r.first(name, func(user inventory.User) bool { return r.Standing(user.Namespace, name) != policy.Excluded })
}

// first returns the object of the highest rank that can hold a host against others.
func (r *FirstCome) first(host string, eligible func(inventory.User) bool) *kinds.Object {
	for user := range r.Objects.Users(host) {
		if r.Config.EnforcementOf(user.Kind) == config.KindDeny && eligible(user) && r.holds(user, host) {
			return user.Object
		}
	}
	return nil
}

// holds is false for an object that has a host only by the Edge privilege, or by permits that an
// administrator wrote. An adopted object keeps its place in the line for the name.
func (r *FirstCome) holds(user inventory.User, host string) bool {
	if !user.Routes && r.IsEdge(user.Namespace) {
		return false
	}
	return user.Grant != nil || !r.view.MayPermit(host) || !r.view.PermitsAll(applicant(r.namespace(user.Namespace), user.Object), host)
}

func (r *FirstCome) namespace(name string) policy.Namespace {
	set, _ := r.namespaces.Labels(name)
	return policy.Namespace{Name: name, Labels: set}
}

func applicant(namespace policy.Namespace, object *kinds.Object) *policy.Applicant {
	return applicantOf(namespace, object.Kind, new(object.Footprint()))
}

// InUse reports whether a stored object keeps the namespace's claim of a name alive.
// One of a kind in Warn does too.
func (r *FirstCome) InUse(namespace, name string) bool {
	used, _ := r.Usage(namespace, name)
	return used
}

// Usage is InUse, and also reports whether such an object routes the name.
func (r *FirstCome) Usage(namespace, name string) (used, routed bool) {
	for user := range r.Objects.Users(name) { // The routes come first.
		if user.Namespace == namespace && r.holds(user, name) {
			return true, user.Routes
		}
	}
	return false, false
}

// Among returns the rules with some objects as the only stored ones.
func (r FirstCome) Among(objects []*kinds.Object) *FirstCome {
	r.Objects = inventory.New()
	for _, object := range objects {
		r.Objects.Set(object)
	}
	return &r
}

// Hold returns how long a claim is kept once its name is unused.
func (r *FirstCome) Hold(name string, namespaceGone bool) time.Duration {
	hold := r.Config.Claims.Hold.Duration.Duration
	if namespaceGone {
		hold = r.Config.Claims.DeletedNamespaceHold.Duration.Duration
	}
	return min(hold, cmp.Or(r.view.Hold(name), hold))
}

// Excludes reports whether the name is held by some other namespace.
func (h Holder) Excludes(namespace string) bool { return h.Basis != Free && h.Namespace != namespace }

// Unrecorded reports whether taking the name gives the namespace a claim that it neither has nor is
// due from the backfill. Only those count against the quota.
func (h Holder) Unrecorded() bool { return h.Basis != ByClaim && h.Basis != ByObject }

// Verified reports whether the name can be taken without asking a verifier.
func (h Holder) Verified() bool { return h.Basis == ByClaim && !h.Unverified }
