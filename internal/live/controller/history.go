package controller

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/core/verdict"
	"github.com/ingressdomain/admission/internal/live/claims"
)

// A process that does not lead keeps the latest changes, in case it is elected and nobody
// has told of them.
const (
	keptFor  = 5 * time.Minute
	keptMost = 10000
)

// history tells of each change of a name's owner. It hears of those that a write of a claim makes, and finds
// the rest by comparing each audit with the last.
type history struct {
	caches *Caches
	events *recorder

	mu      sync.Mutex
	leading bool
	untold  []change
	// known has the names that a policy gives or that have a claim. It is nil until the first audit.
	known map[string]unique.Handle[ownership]
}

// ownership is who owns a name.
type ownership struct {
	// owners are joined by commas. claimant has the name's claim, whether or not that counts.
	owners, claimant  string
	byPolicy, byProof bool
}

// change has no from if a name is taken, and no to if it is released.
type change struct {
	host, from, to string
	// claim is nil unless a write of that made the change.
	claim   *claims.Claim
	at      time.Time
	byProof bool
}

// holder returns the namespace of a claim, or "" if that counts for nothing.
func (h *history) holder(claim *claims.Claim) string {
	view := h.caches.Policies.Index.Enforced()
	if claim == nil || !view.IsFirstCome(claim.Host) ||
		h.caches.Namespaces.Exists(claim.Namespace) && view.Standing(h.caches.Evaluator.Namespace(claim.Namespace), claim.Host) == policy.Excluded {
		return ""
	}
	return claim.Namespace
}

func (h *history) note(moved claims.Change) {
	claim := cmp.Or(moved.New, moved.Old)
	if !h.caches.Policies.Index.Enforced().IsFirstCome(claim.Host) {
		return
	}
	c := change{host: claim.Host, from: h.holder(moved.Old), to: h.holder(moved.New), claim: claim, at: time.Now()}
	h.mu.Lock()
	defer h.mu.Unlock()
	if was, known := h.known[c.host]; known && c.from == "" && (was.Value().byPolicy || moved.Old != nil) {
		c.from = was.Value().owners // A policy has just ended that, and no audit has seen it yet.
	}
	if delete(h.known, c.host); h.known != nil && moved.New != nil {
		h.known[c.host] = unique.Make(ownership{owners: c.to, claimant: moved.New.Namespace})
	}
	h.add(c)
}

// observe looks at the names that policies list, that objects use, and that have claims.
func (h *history) observe(owners *verdict.Owners) {
	claimed := map[string]*claims.Claim{}
	for _, claim := range h.caches.Claims.All() {
		claimed[claim.Host] = claim
	}
	ownershipOf := func(name string) (o ownership) {
		if claim := claimed[name]; claim != nil {
			o.claimant, o.owners = claim.Namespace, h.holder(claim)
		}
		if given, byPolicy := owners.Given(name); byPolicy {
			o.owners, o.byPolicy, o.byProof = joinOwners(given), true, h.caches.Policies.Index.Enforced().IsProved(name)
		}
		return o
	}
	listed, used := h.listed(), h.caches.Objects.Inventory.Names()
	now := make(map[string]unique.Handle[ownership], len(listed)+len(used))
	for _, names := range []iter.Seq[string]{maps.Keys(listed), maps.Keys(claimed), slices.Values(used)} {
		for name := range names {
			if o := ownershipOf(name); o != (ownership{}) {
				now[name] = unique.Make(o)
			}
		}
	}

	h.mu.Lock()
	defer h.mu.Unlock()
	var changes []change
	compare := func(name string, was, is ownership) {
		if was.owners != is.owners && (was.byPolicy || is.byPolicy || was.claimant == is.claimant) {
			changes = append(changes, change{host: name, from: was.owners, to: is.owners, at: time.Now(), byProof: is.byProof || was.byProof && !is.byPolicy})
		}
	}
	for name, was := range h.known {
		if is, still := now[name]; !still {
			compare(name, was.Value(), ownershipOf(name))
		} else if is != was {
			compare(name, was.Value(), is.Value())
		}
	}
	for name := range listed {
		if is, given := now[name]; given && h.known != nil && h.known[name] == (unique.Handle[ownership]{}) {
			compare(name, h.covering(name), is.Value())
		}
	}
	slices.SortFunc(changes, func(a, b change) int { return cmp.Compare(a.host, b.host) })
	for _, c := range changes {
		h.add(c)
	}
	h.known = now
}

// listed returns the names and wildcards of the enforced policies, but for those that differ by namespace.
func (h *history) listed() sets.Set[string] {
	listed := make(sets.Set[string], h.caches.Policies.Len())
	add := func(spec *v1alpha1.DomainPolicySpec) {
		for _, pattern := range spec.Hosts {
			if spec.Enforcement != v1alpha1.EnforcementWarn && !strings.Contains(pattern, "{") {
				listed.Insert(pattern)
			}
		}
	}
	for _, p := range h.caches.Policies.All() {
		add(&p.Spec)
	}
	for i := range h.caches.Config.Policies {
		add(&h.caches.Config.Policies[i].Spec)
	}
	return listed
}

// covering returns who owned a name by a wildcard.
func (h *history) covering(name string) ownership {
	for host := range hosts.Covering(name) {
		if was, known := h.known[host]; known {
			return was.Value()
		}
	}
	return ownership{}
}

// joinOwners bounds what a selector can put in a line.
func joinOwners(owners []string) string {
	const most = 10
	if len(owners) <= most {
		return strings.Join(owners, ",")
	}
	return fmt.Sprintf("%s,+%d", strings.Join(owners[:most], ","), len(owners)-most)
}

// add needs the lock.
func (h *history) add(c change) {
	switch {
	case c.from == c.to:
	case h.leading:
		h.tell(c)
	default:
		h.untold = append(h.untold, c)
		for len(h.untold) > keptMost || time.Since(h.untold[0].at) > keptFor {
			h.untold = h.untold[1:]
		}
	}
}

// resume begins with what has changed since the last leader was heard of.
func (h *history) resume(since time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, c := range h.untold {
		if c.at.After(since) {
			h.tell(c)
		}
	}
	h.leading, h.untold = true, nil
}

func (h *history) pause() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.leading = false
}

func (h *history) tell(c change) {
	reason, message := "Moved", fmt.Sprintf("%s moved from the namespace %s to %s", c.host, c.from, c.to)
	if c.from == "" {
		reason, message = "Taken", fmt.Sprintf("%s was taken by the namespace %s", c.host, c.to)
	} else if c.to == "" {
		reason, message = "Released", fmt.Sprintf("%s was released from the namespace %s", c.host, c.from)
	}
	by, uid := "policy", types.UID("")
	if c.byProof {
		by = "proof"
	}
	if c.claim != nil {
		by, uid = "claim", c.claim.UID()
	} else {
		message += ", by a " + by
	}
	klog.InfoS("IngressDomain claim changed", "change", reason, "host", c.host, "from", c.from, "to", c.to, "by", by, "at", c.at.UTC().Format(time.RFC3339Nano))
	h.events.record(h.events.own(h.caches.Config.Home(), c.host, uid), corev1.EventTypeNormal, reason, message)
}
