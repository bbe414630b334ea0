package policy

import (
	"cmp"
	"sync"

	"github.com/ingressdomain/admission/api/v1alpha1"
)

// Unlisted says what happens to a name that no pattern governs.
type Unlisted string

// The values of Unlisted.
const (
	// UnlistedFirstCome gives the name to the first namespace that uses it.
	UnlistedFirstCome Unlisted = "FirstCome"
	// UnlistedAllow lets every namespace use the name.
	UnlistedAllow Unlisted = "Allow"
	// UnlistedDeny lets no namespace use the name.
	UnlistedDeny Unlisted = "Deny"
)

// Index holds a changing set of policies. A lookup costs the labels of the host,
// and a change costs the patterns of the policy. It is safe for concurrent use.
type Index struct {
	unlisted   Unlisted
	configured []*Policy
	// cluster is the name by which proofs count, or empty.
	cluster string

	mu sync.RWMutex
	// changes counts the changes of the contents.
	changes uint64
	contents
}

type contents struct {
	// proved has the patterns of proofs, and root all others.
	root, proved node
	stored       map[string]*Policy
	count        [tiers]int
	privileged   map[v1alpha1.Privilege]*roster
	permits      map[permitKey]*roster
	defaultHosts roster
	// givers have patterns.
	givers roster
}

// NewIndex returns an index that holds the policies of the plugin's configuration.
// Those stay for good; Set, Delete and Replace concern stored policies.
func NewIndex(unlisted Unlisted, configured []v1alpha1.DomainPolicy) *Index {
	x := &Index{unlisted: unlisted}
	for i := range configured {
		p, _ := Compile(&configured[i]) // Loading the configuration has reported any error.
		for _, variant := range p.variants() {
			variant.ref.Configured = true
		}
		x.configured = append(x.configured, p)
	}
	x.Replace(nil)
	return x
}

// Proving makes a new index count the proofs for a cluster, and returns it.
func (x *Index) Proving(cluster string) *Index {
	x.cluster = cluster
	x.Replace(nil)
	return x
}

// Counts is false for a policy that records the proofs for another cluster.
func (x *Index) Counts(p *Policy) bool {
	return p.proof == nil || p.proof.Cluster == x.cluster && x.cluster != ""
}

// Set adds a policy, or replaces the one of the same name.
func (x *Index) Set(p *Policy) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.changes++
	if x.delete(p.ref.Name); x.Counts(p) {
		x.set(p)
	}
}

// Delete removes the named policy, if there is one.
func (x *Index) Delete(name string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.changes++
	x.delete(name)
}

// Replace swaps all stored policies in one step. Lookups do not wait while it builds.
func (x *Index) Replace(policies []*Policy) {
	next := contents{stored: make(map[string]*Policy, len(policies)), privileged: map[v1alpha1.Privilege]*roster{}, permits: map[permitKey]*roster{}}
	for _, privilege := range privileges {
		next.privileged[privilege] = &roster{}
	}
	for _, p := range x.configured {
		if x.Counts(p) {
			next.link(p)
		}
	}
	for _, p := range policies {
		if x.Counts(p) {
			next.set(p)
		}
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.changes++
	x.contents = next
}

// Len counts the policies, stored and configured, that have this enforcement.
func (x *Index) Len(enforcement v1alpha1.Enforcement) int {
	x.mu.RLock()
	defer x.mu.RUnlock()
	if enforcement == v1alpha1.EnforcementWarn {
		return x.count[rehearsed]
	}
	return x.count[enforced]
}

func (x *contents) set(p *Policy) {
	x.delete(p.ref.Name)
	x.stored[p.ref.Name] = p
	x.link(p)
}

func (x *contents) delete(name string) {
	if old := x.stored[name]; old != nil {
		delete(x.stored, name)
		x.unlink(old)
	}
}

func (x *contents) trieOf(p *Policy) *node {
	if p.proof != nil {
		return &x.proved
	}
	return &x.root
}

func (x *contents) link(p *Policy) {
	x.count[p.tier]++
	for _, variant := range p.variants() {
		for _, pat := range variant.patterns {
			x.trieOf(p).add(pat, variant)
		}
	}
	for _, privilege := range p.privileges {
		x.privileged[privilege].add(p)
	}
	for key := range p.permits {
		x.permits[key] = cmp.Or(x.permits[key], &roster{})
		x.permits[key].add(p)
	}
	if p.defaultHost != "" {
		x.defaultHosts.add(p)
	}
	if len(p.allPatterns()) > 0 {
		x.givers.add(p)
	}
}

func (x *contents) unlink(p *Policy) {
	x.count[p.tier]--
	for _, variant := range p.variants() {
		for _, pat := range variant.patterns {
			suffix, wildcard := pat.split()
			x.trieOf(p).remove(suffix, wildcard, variant)
		}
	}
	for _, privilege := range p.privileges {
		x.privileged[privilege].remove(p)
	}
	for key := range p.permits {
		if x.permits[key].remove(p); x.permits[key].empty() {
			delete(x.permits, key)
		}
	}
	if p.defaultHost != "" {
		x.defaultHosts.remove(p)
	}
	if len(p.allPatterns()) > 0 {
		x.givers.remove(p)
	}
}
