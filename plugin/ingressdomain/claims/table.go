package claims

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	"github.com/ingressdomain/admission/plugin/ingressdomain/config"
	"github.com/ingressdomain/admission/plugin/ingressdomain/hosts"
	"github.com/ingressdomain/admission/plugin/ingressdomain/policy"
)

// Ingress is all that is kept of a stored Ingress. It is immutable.
type Ingress struct {
	types.NamespacedName
	Uses    []hosts.Use
	created int64
}

// Digest reduces an Ingress to what a Table keeps.
func Digest(reader hosts.Reader, ing *networkingv1.Ingress) *Ingress {
	return &Ingress{
		NamespacedName: types.NamespacedName{Namespace: ing.Namespace, Name: ing.Name},
		Uses:           reader.Uses(ing),
		created:        ing.CreationTimestamp.Unix(),
	}
}

func byAge(a, b *Ingress) int {
	return cmp.Or(cmp.Compare(a.created, b.created), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

// Claim is all that is kept of a HostClaim. It is immutable.
type Claim struct {
	Host      string
	Namespace string

	uid             types.UID
	resourceVersion string
	renewals        int64
}

func (c *Claim) sameVersion(other *Claim) bool {
	if c == nil || other == nil {
		return c == other
	}
	return c.uid == other.uid && c.resourceVersion == other.resourceVersion
}

// record is what is known of one name or wildcard.
type record struct {
	claim *Claim
	users []*Ingress // Oldest first.
	// idleSince is when this process first saw this version of the claim unused. It
	// is zero if the claim is in use, or has not been looked at yet.
	idleSince time.Time
}

func (r *record) usedBy(namespace string) bool {
	return slices.ContainsFunc(r.users, func(ing *Ingress) bool { return ing.Namespace == namespace })
}

// sketched keeps the sketch in the map, where a scan finds it with no further read.
type sketched struct {
	ingress *Ingress
	sketch  policy.Sketch
}

// Table holds the claims and the stored Ingresses of a cluster, and says who holds a
// name. It does no I/O, and is safe for concurrent use.
type Table struct {
	config *config.Configuration
	clock  clock.PassiveClock
	exists func(namespace string) bool

	mu        sync.RWMutex
	records   map[string]*record
	ingresses map[types.NamespacedName]sketched
	claimed   map[string]int // Claims by namespace.
}

// NewTable returns an empty table. exists reports whether a namespace does.
func NewTable(cfg *config.Configuration, exists func(namespace string) bool) *Table {
	return &Table{
		config:    cfg,
		clock:     clock.RealClock{},
		exists:    exists,
		records:   map[string]*record{},
		ingresses: map[types.NamespacedName]sketched{},
		claimed:   map[string]int{},
	}
}

// Ingresses returns the stored Ingresses, in no order.
func (t *Table) Ingresses() []*Ingress {
	t.mu.RLock()
	defer t.mu.RUnlock()
	all := make([]*Ingress, 0, len(t.ingresses))
	for _, stored := range t.ingresses {
		all = append(all, stored.ingress)
	}
	return all
}

// Near returns the stored Ingresses that reach may touch, and the number of all.
func (t *Table) Near(reach *policy.Reach) (near []*Ingress, total int) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	for _, stored := range t.ingresses {
		if reach.MayTouch(stored.sketch) {
			near = append(near, stored.ingress)
		}
	}
	return near, len(t.ingresses)
}

// Len counts the claims.
func (t *Table) Len() int {
	t.mu.RLock()
	defer t.mu.RUnlock()
	total := 0
	for _, n := range t.claimed {
		total += n
	}
	return total
}

// SetIngress adds an Ingress, or replaces the one of its name.
func (t *Table) SetIngress(ing *Ingress) {
	sketch := policy.SketchOf(ing.Uses)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unlink(ing.NamespacedName)
	t.ingresses[ing.NamespacedName] = sketched{ing, sketch}
	for _, use := range ing.Uses {
		if !t.holds(ing, use) {
			continue
		}
		r := t.record(use.Value)
		if at, listed := slices.BinarySearchFunc(r.users, ing, byAge); !listed {
			r.users = slices.Insert(r.users, at, ing)
		}
		if r.claim != nil && r.claim.Namespace == ing.Namespace {
			r.idleSince = time.Time{}
		}
	}
}

// holds reports whether a stored use can keep other namespaces from a name. A
// top-level wildcard, or a platform's in an exempt namespace, would keep them from all.
func (t *Table) holds(ing *Ingress, use hosts.Use) bool {
	return use.Kind == hosts.Name ||
		use.Kind == hosts.Wildcard && strings.Count(use.Value, ".") > 1 && !t.config.Exempts(ing.Namespace)
}

func (t *Table) deleteIngress(ing *Ingress) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unlink(ing.NamespacedName)
}

func (t *Table) unlink(name types.NamespacedName) {
	ing := t.ingresses[name].ingress
	if ing == nil {
		return
	}
	delete(t.ingresses, name)
	for _, use := range ing.Uses {
		r := t.records[use.Value]
		if r == nil || !t.holds(ing, use) {
			continue
		}
		if at, listed := slices.BinarySearchFunc(r.users, ing, byAge); listed {
			r.users = slices.Delete(r.users, at, at+1)
			if r.claim != nil && r.claim.Namespace == ing.Namespace && !r.usedBy(ing.Namespace) {
				r.idleSince = t.clock.Now()
			}
			t.prune(use.Value, r)
		}
	}
}

// replaceIngresses, like replaceClaims, takes the lock once for each object, so that
// a large list does not stall requests. The feed is not synced in the meantime.
func (t *Table) replaceIngresses(all []*Ingress) {
	for _, ing := range all {
		t.SetIngress(ing)
	}
	current := make(map[*Ingress]bool, len(all))
	for _, ing := range all {
		current[ing] = true
	}
	for _, ing := range t.Ingresses() {
		if !current[ing] {
			t.deleteIngress(ing)
		}
	}
}

// SetClaim adds a claim, or replaces the one of its host.
func (t *Table) SetClaim(claim *Claim) { t.putClaim(claim.Host, claim) }

func (t *Table) deleteClaim(claim *Claim) { t.putClaim(claim.Host, nil) }

func (t *Table) putClaim(host string, claim *Claim) {
	t.mu.Lock()
	defer t.mu.Unlock()
	r := t.record(host)
	if old := r.claim; old != nil {
		if t.claimed[old.Namespace]--; t.claimed[old.Namespace] == 0 {
			delete(t.claimed, old.Namespace)
		}
	}
	if claim != nil {
		t.claimed[claim.Namespace]++
	}
	if !claim.sameVersion(r.claim) {
		r.idleSince = time.Time{}
	}
	r.claim = claim
	t.prune(host, r)
}

func (t *Table) replaceClaims(all []*Claim) {
	current := make(map[*Claim]bool, len(all))
	for _, claim := range all {
		t.SetClaim(claim)
		current[claim] = true
	}
	var gone []*Claim
	t.mu.RLock()
	for _, r := range t.records {
		if r.claim != nil && !current[r.claim] {
			gone = append(gone, r.claim)
		}
	}
	t.mu.RUnlock()
	for _, claim := range gone {
		t.deleteClaim(claim)
	}
}

func (t *Table) record(host string) *record {
	r := t.records[host]
	if r == nil {
		r = &record{}
		t.records[host] = r
	}
	return r
}

func (t *Table) prune(host string, r *record) {
	if r.claim == nil && len(r.users) == 0 {
		delete(t.records, host)
	}
}

// claim returns the cached claim of a host, or nil.
func (t *Table) claim(host string) *Claim {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if r := t.records[host]; r != nil {
		return r.claim
	}
	return nil
}

func (t *Table) claimsOf(namespace string) int {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.claimed[namespace]
}

// hold is how long a claim of the namespace must be idle before it is released.
func (t *Table) hold(namespace string) time.Duration {
	if !t.exists(namespace) {
		return config.MinHold
	}
	return t.config.Claims.Hold.Duration.Duration
}
