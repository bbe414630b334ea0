package controller

import (
	"cmp"
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"

	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/live/feed"
	"github.com/ingressdomain/admission/internal/live/metrics"
)

const (
	// A lookup waits for no other, so these rates and its timeout are what bounds those under way.
	lookupsPerSecond, lookupBurst      = 200, 200
	namespacePerSecond, namespaceBurst = 5, 100
	// The back-off is for a lookup that does not name the namespace.
	firstBackoff, maxBackoff = 2 * time.Second, 5 * time.Minute
	recordsPerSecond         = 50
	// unaskedWait is how long a policy lasts whose proofs were never seen. It is looked at each unaskedPeriod.
	unaskedWait, unaskedPeriod = 5 * time.Minute, time.Minute
)

// proofSpec is what is kept of a DomainProof.
type proofSpec struct {
	// domain is empty if the proof is invalid, which problem then explains.
	domain, problem string
	// ready and proved are what its status said, which is trusted for nothing but to put off a lookup or a pass.
	ready, proved bool
}

// prover is the leader's part in proofs. It looks up each domain for each namespace that asks, and records the
// owners in a policy, which no tenant can write. verdict.Proved.After has the states.
type prover struct {
	*Controller
	config *config.Proofs
	// surprises calls for a pass, which writes the statuses.
	surprises *atomic.Uint64
	// lookups has a namespace and a domain in each key, and records a domain alone.
	lookups, records workqueue.TypedRateLimitingInterface[key]

	mu sync.Mutex
	// proofs is nil until the first list.
	proofs  map[key]*subject[proofSpec]
	domains map[string]*domainState
	paces   map[string]*rate.Limiter
}

// domainState is there while a domain has a proof or a policy.
type domainState struct {
	askers map[string]*asker // By namespace.
	last   sighting
	// lookedUp is when the lookup of last began. It is zero before the first.
	lookedUp time.Time
	// askersDue is set for a policy whose proofs this leader has never seen, since a restore brings them later.
	askersDue time.Time
	// withdrawn is set from when a proof goes until a hold begins.
	withdrawn bool
	// unasked are the owners that only the DNS has named. They get no hold, or a tenant could pile up policies by naming
	// namespaces that do not exist.
	unasked []string
	// warned is when its owners were last told that the record is missing.
	warned time.Time
}

// asker is the proofs that one namespace has of a domain.
type asker struct {
	names   map[string]*subject[proofSpec]
	backoff time.Duration
	// answered is set once a lookup has ended for it.
	answered bool
}

// isProved reports whether each status says so.
func (a *asker) isProved() bool {
	for _, proof := range a.names {
		if !proof.spec.proved {
			return false
		}
	}
	return true
}

func (c *Controller) newProver(surprises *atomic.Uint64) *prover {
	return &prover{
		Controller: c, config: c.caches.Config.Proofs, surprises: surprises,
		lookups: newQueue("ingressdomain_lookups"), records: newQueue("ingressdomain_proved"), domains: map[string]*domainState{}, paces: map[string]*rate.Limiter{},
	}
}

// beside returns a sink that tells the prover before another.
func (p *prover) beside(sink feed.Sink[*subject[proofSpec]]) feed.Sink[*subject[proofSpec]] {
	return feed.Sink[*subject[proofSpec]]{
		Replace: func(all []*subject[proofSpec]) { p.replace(all); sink.Replace(all) },
		Set:     func(proof *subject[proofSpec]) { p.put(proof.key, proof); sink.Set(proof) },
		Delete:  func(proof *subject[proofSpec]) { p.put(proof.key, nil); sink.Delete(proof) },
	}
}

func (p *prover) replace(all []*subject[proofSpec]) {
	p.mu.Lock()
	defer p.mu.Unlock()
	gone, first := maps.Clone(p.proofs), p.proofs == nil
	if first {
		p.proofs = map[key]*subject[proofSpec]{}
	}
	for _, proof := range all {
		delete(gone, proof.key)
		p.swap(proof.key, proof, first)
	}
	for name := range gone {
		p.swap(name, nil, false)
	}
}

func (p *prover) put(name key, proof *subject[proofSpec]) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.swap(name, proof, false)
}

// swap needs the lock. A new leader spreads out the lookups of what is proved, so that they hold up no new proof.
func (p *prover) swap(name key, proof *subject[proofSpec], spread bool) {
	old := p.proofs[name]
	delete(p.proofs, name)
	if old != nil && (proof == nil || old.spec.domain != proof.spec.domain) {
		askers := p.domains[old.spec.domain].askers
		if delete(askers[name.Namespace].names, name.Name); len(askers[name.Namespace].names) == 0 {
			delete(askers, name.Namespace)
			p.domains[old.spec.domain].withdrawn = true
			p.records.Add(key{Name: old.spec.domain})
		}
	}
	if proof == nil || proof.spec.domain == "" || p.config == nil {
		return
	}
	domain := p.stateOf(proof.spec.domain)
	p.proofs[name], domain.askersDue = proof, time.Time{}
	domain.unasked = slices.DeleteFunc(domain.unasked, func(owner string) bool { return owner == name.Namespace })
	domain.askers[name.Namespace] = cmp.Or(domain.askers[name.Namespace], &asker{names: map[string]*subject[proofSpec]{}})
	domain.askers[name.Namespace].names[name.Name] = proof
	if old == nil || old.version != proof.version {
		var delay time.Duration
		if spread && proof.spec.ready && slices.Contains(p.recorded(proof.spec.domain).Owners, name.Namespace) {
			delay = rand.N(min(p.config.Recheck.Duration.Duration, maxBackoff))
		}
		domain.askers[name.Namespace].backoff = 0
		p.lookups.AddAfter(key{Namespace: name.Namespace, Name: proof.spec.domain}, delay)
	}
}

// stateOf needs the lock.
func (p *prover) stateOf(domain string) *domainState {
	if p.domains[domain] == nil {
		p.domains[domain] = &domainState{askers: map[string]*asker{}, askersDue: time.Now().Add(unaskedWait)}
	}
	return p.domains[domain]
}

// run works until ctx ends.
func (p *prover) run(ctx context.Context) {
	context.AfterFunc(ctx, p.lookups.ShutDown)
	context.AfterFunc(ctx, p.records.ShutDown)
	if p.config == nil {
		return
	}
	defer p.caches.Policies.Written.Subscribe(func(name string) {
		if domain, ours := strings.CutPrefix(name, policy.ProvedPrefix); ours {
			p.records.Add(key{Name: domain})
		}
	})()
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { wait.UntilWithContext(ctx, func(context.Context) { p.queueUnasked() }, unaskedPeriod) })
	writes := rate.NewLimiter(recordsPerSecond, burst)
	for range workers {
		running.Go(func() { p.keepRecords(ctx, writes) })
	}
	for pace := rate.NewLimiter(lookupsPerSecond, lookupBurst); ; {
		next, shutDown := p.lookups.Get()
		if shutDown || ctx.Err() != nil {
			return
		}
		if !p.hasTurn(next) || pace.Wait(ctx) != nil {
			p.lookups.Done(next)
			continue
		}
		running.Go(func() {
			defer p.lookups.Done(next)
			began := time.Now()
			if found := lookUp(ctx, p.config, next.Name); ctx.Err() == nil {
				p.note(next, found, began)
			}
		})
	}
}

// queueUnasked finds the policies that no lookup leads to.
func (p *prover) queueUnasked() {
	all := p.caches.Policies.All()
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.paces, func(_ string, pace *rate.Limiter) bool { return pace.Tokens() >= namespaceBurst })
	for _, stored := range all {
		if domain, ours := strings.CutPrefix(stored.Name, policy.ProvedPrefix); ours && (p.domains[domain] == nil || len(p.domains[domain].askers) == 0) {
			p.records.Add(key{Name: domain})
		}
	}
}

// askerOf needs the lock. It returns nil if the namespace no longer asks.
func (p *prover) askerOf(lookup key) *asker {
	if domain := p.domains[lookup.Name]; domain != nil {
		return domain.askers[lookup.Namespace]
	}
	return nil
}

// hasTurn queues a lookup again if its namespace has had too many.
func (p *prover) hasTurn(lookup key) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	by := p.askerOf(lookup)
	if by == nil {
		return false
	}
	p.paces[lookup.Namespace] = cmp.Or(p.paces[lookup.Namespace], rate.NewLimiter(namespacePerSecond, namespaceBurst))
	if pace := p.paces[lookup.Namespace]; !pace.Allow() {
		p.lookups.AddAfter(lookup, time.Second+rand.N(time.Second))
		return false
	}
	return true
}

// note takes the result of a lookup, and queues the next.
func (p *prover) note(lookup key, found sighting, began time.Time) {
	metrics.Lookups.WithLabelValues(map[bool]string{true: "success", false: "error"}[found.failure == ""]).Inc()
	p.mu.Lock()
	defer p.mu.Unlock()
	by := p.askerOf(lookup)
	if by == nil {
		return
	}
	domain, named := p.domains[lookup.Name], slices.Contains(found.named, lookup.Namespace)
	// A new leader's first lookups go on for minutes, and nearly all confirm a status.
	expected := by.answered || named && by.isProved()
	if !expected || !domain.lookedUp.IsZero() && !found.equal(domain.last) {
		p.surprises.Add(1)
	}
	if by.answered = true; !began.Before(domain.lookedUp) {
		domain.last, domain.lookedUp = found, began
	}
	p.records.Add(key{Name: lookup.Name})

	next := p.config.Recheck.Duration.Duration
	if named {
		by.backoff = 0
	} else {
		by.backoff = min(max(2*by.backoff, firstBackoff), maxBackoff, next)
		next = by.backoff
	}
	p.lookups.AddAfter(lookup, next-rand.N(next/10))
}

func (s sighting) equal(other sighting) bool {
	return s.failure == other.failure && s.shown == other.shown && s.wildcard == other.wildcard && slices.Equal(s.named, other.named)
}
