package ingressdomain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/admission"

	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/core/verdict"
	"github.com/ingressdomain/admission/internal/live/claims"
	"github.com/ingressdomain/admission/internal/live/feed"
	"github.com/ingressdomain/admission/internal/live/source"
)

const (
	// admittedTimeout bounds all I/O for a request that will be admitted anyway.
	admittedTimeout = 4 * time.Second
	// claimTimeout gives a 503 before the API server gives up on the write.
	claimTimeout = 30 * time.Second
	// exemptionsTimeout is what each read for an exemption can add to a refusal or a 503.
	exemptionsTimeout = time.Second
)

// errExists is why no claim was written for a create whose object exists. Such a create
// cannot be admitted, since the object may be deleted before the server tries to store it.
var errExists = errors.New("the object exists")

// write is one request on its way to a verdict.
type write struct {
	*dispatcher
	attributes admission.Attributes
	provider   provider
	evaluator  *verdict.Evaluator
	req        *verdict.Request

	// rulesAt and namespacesAt are the revisions that the last evaluation began with.
	rulesAt, namespacesAt uint64
	// announced is read once, if at all.
	announced    source.Announced
	readingEdits sync.Once
	// exemptionsErr is the result of catching up with the exemptions, which is done once.
	exemptionsRead bool
	exemptionsErr  error
}

func (d *dispatcher) newWrite(a admission.Attributes, p provider, req *verdict.Request) *write {
	evaluator, _ := p.Current() // Whether it is synced is asked when a verdict rests on that.
	return &write{dispatcher: d, attributes: a, provider: p, evaluator: evaluator, req: req}
}

// settle evaluates on the caches, refreshes what the verdict rests on, and evaluates again if that
// changed anything. Most writes rest on nothing that takes a read.
//
// It ends, because a fact is refreshed once, unless it does not outlive the change of another. The
// exemptions change at most once, and a fact that failed is tried again only after that.
func (w *write) settle(ctx context.Context) verdict.Verdict {
	v := w.evaluate()
	if v.Takes && !v.Refuses {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, admittedTimeout)
		defer cancel()
	}

	var fresh verdict.Facts
	for stale := v.Stale(fresh); stale != 0; stale = v.Stale(fresh) {
		changed, err := w.refresh(ctx, stale, &v)
		switch {
		case err != nil:
			v.Fail(err)
		case changed:
			fresh = fresh.Outliving(stale) | stale
			v = w.evaluate()
		default:
			fresh |= stale
		}
	}
	return v
}

func (w *write) evaluate() verdict.Verdict {
	w.rulesAt, w.namespacesAt = w.rulesRevision(), w.caches.Namespaces.Changed.Count()
	return w.evaluator.Evaluate(w.req)
}

func (w *write) rulesRevision() uint64 {
	return w.caches.Policies.Changed.Count() + w.caches.Objects.GrantsChanged.Count()
}

// refresh brings one fact up to date, and reports whether the verdict may now be another.
func (w *write) refresh(ctx context.Context, fact verdict.Facts, v *verdict.Verdict) (changed bool, err error) {
	switch fact {
	case verdict.Exemptions:
		before := w.req.Exemptions
		w.req.Exemptions = w.currentExemptions(ctx)
		return !slices.Equal(before, w.req.Exemptions), nil
	case verdict.Synced:
		err = w.awaitSync(ctx, v.Terms)
		return w.rulesChanged() || w.namespacesChanged(), err
	case verdict.Labels:
		return true, w.readLabels(ctx)
	case verdict.RehearsedLabels: // A rehearsal must not fail a request, so it may stay stale.
		return w.readLabels(ctx) == nil, nil
	case verdict.Setup:
		return true, w.setup.CatchUp(ctx)
	case verdict.Neighbours:
		if err := feed.Await(ctx, w.caches.Health.Ready); err != nil {
			return false, err
		}
		return true, w.neighbours.Renew(ctx)
	case verdict.FreshNeighbours:
		return true, w.neighbours.CatchUp(ctx)
	case verdict.Namesakes:
		return true, w.caches.Objects.Among(func(kind *kinds.Kind) bool { return kind.Resource().Group == w.req.Kind.Resource().Group }).CatchUp(ctx)
	case verdict.FreshClaims:
		return true, w.caches.Claims.CatchUp(ctx)
	case verdict.Loans:
		return true, w.grants.Renew(ctx)
	case verdict.CachedClaims:
		if err := feed.Await(ctx, w.caches.Claims.Err); err != nil || w.caches.Objects.Err() != nil {
			return true, err // A kind that is broken stops only the writes that take a name.
		}
		return true, w.caches.Objects.Renew(ctx)
	case verdict.Adoption:
		return true, feed.Await(ctx, w.adoption.Err)
	case verdict.ClaimsTaken:
		if v.Refused() { // The store will most likely agree, and the refusal needs that read next.
			go w.readEdits(ctx)
		}
		w.takeClaims(ctx, v)
		return false, nil
	case verdict.Policies, verdict.Grants, verdict.Policies | verdict.Grants:
		err = w.catchUpRules(ctx, fact)
		return w.rulesChanged(), err
	case verdict.GrantersLabels:
		err = w.caches.Namespaces.CatchUp(ctx)
		return w.namespacesChanged(), err
	case verdict.Holders:
		return false, w.guardLostClaims(v.ExemptPart())
	}
	return false, fmt.Errorf("no way to refresh fact %#x", fact)
}

func (w *write) rulesChanged() bool { return w.rulesRevision() != w.rulesAt }

func (w *write) namespacesChanged() bool {
	return w.caches.Namespaces.Changed.Count() != w.namespacesAt
}

// awaitSync waits for the caches only if the write could be refused. If it takes something, it
// also waits for the writes of policies that this server has admitted and has yet to see.
func (w *write) awaitSync(ctx context.Context, terms verdict.Terms) error {
	_, err := w.provider.Current()
	if err != nil && terms.Refuses {
		_, err = w.provider.Wait(ctx)
	}
	if err == nil && terms.Takes {
		w.caches.Policies.AwaitWrites(ctx, w.req.Uses)
	}
	return err
}

func (w *write) readLabels(ctx context.Context) error {
	live, err := w.caches.Namespaces.Live(ctx, w.req.Namespace)
	if err == nil {
		w.req.Labels = labels.Merge(nil, live.Labels) // Not nil, even if there are none.
	}
	return err
}

// takeClaims replaces what the cache said of the first-come names by what the store says.
func (w *write) takeClaims(ctx context.Context, v *verdict.Verdict) {
	ctx, cancel := context.WithTimeout(ctx, claimTimeout)
	defer cancel()
	if len(v.Violations) == 0 && w.repeatsACreate(ctx) {
		if v.Refuses { // Otherwise the server will say so itself.
			v.Unknown = errExists
		}
		return
	}
	options := claims.Options{DryRun: w.attributes.IsDryRun(), AdmittedAnyway: !v.Refuses}
	if user := w.attributes.GetUserInfo(); user != nil {
		options.User = user.GetName()
	}
	v.Claimed(w.keeper.Acquire(ctx, v.Plan, options))
}

// repeatsACreate reports whether a request is bound to fail because its object exists, so
// that writing its claims would be in vain. An apply is not: it goes on as an update.
func (w *write) repeatsACreate(ctx context.Context) bool {
	object, err := meta.Accessor(w.attributes.GetObject())
	if err != nil || w.attributes.GetOperation() != admission.Create {
		return false
	}
	name := types.NamespacedName{Namespace: w.attributes.GetNamespace(), Name: object.GetName()}
	if w.caches.Objects.Inventory.Get(w.req.Kind, name) == nil || slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Operation == metav1.ManagedFieldsOperationApply
	}) {
		return false
	}
	exists, _ := w.caches.Objects.Exists(ctx, w.req.Kind, name) // If the read fails, the claims are written.
	return exists
}

// readEdits returns what has been announced, by a read that began after the request did.
func (w *write) readEdits(ctx context.Context) source.Announced {
	w.readingEdits.Do(func() { w.announced = w.edits.Read(ctx) })
	return w.announced
}

// catchUpRules has the exemptions catch up too, which a refusal will need next, since each of the three can take
// half a second.
func (w *write) catchUpRules(ctx context.Context, facts verdict.Facts) error {
	announced := w.readEdits(ctx)
	var reads errgroup.Group
	reads.Go(func() error {
		w.catchUpExemptions(ctx)
		return nil
	})
	if facts&verdict.Grants != 0 {
		reads.Go(func() error { return announced.CatchUp(ctx, grants, w.grants) })
	}
	if facts&verdict.Policies != 0 {
		reads.Go(func() error { return announced.CatchUp(ctx, policies, w.caches.Policies) })
	}
	return reads.Wait()
}

func (w *write) catchUpExemptions(ctx context.Context) {
	if !w.exemptionsRead {
		ctx, cancel := context.WithTimeout(ctx, exemptionsTimeout)
		defer cancel()
		w.exemptionsRead, w.exemptionsErr = true, w.exemptions.Confirm(ctx, func() source.Announced { return w.readEdits(ctx) })
	}
}

// currentExemptions goes by consistent reads, and leaves out what it cannot confirm by them.
func (w *write) currentExemptions(ctx context.Context) []*policy.Exemption {
	if w.catchUpExemptions(ctx); w.exemptionsErr != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, exemptionsTimeout)
	defer cancel()
	inForce := w.exemptions.InForce()
	byLabel := func(e *policy.Exemption) bool {
		_, usedLabels := e.Names(policy.Namespace{Name: w.req.Namespace})
		return usedLabels
	}
	req := *w.req
	if slices.ContainsFunc(inForce, byLabel) {
		live, err := w.caches.Namespaces.Live(ctx, req.Namespace)
		if req.Labels = labels.Merge(nil, live.Labels); err != nil {
			inForce = slices.DeleteFunc(inForce, byLabel)
		}
	}
	return w.evaluator.ExemptionsFor(&req, inForce)
}

// guardLostClaims returns an error if an exempt write could come to hold another namespace's name.
// If the claims are lost, each name goes to its oldest object, and that may be the exempt one.
func (w *write) guardLostClaims(exempt *verdict.Request) error {
	err := w.caches.Claims.Err()
	if err == nil {
		return nil
	}
	if name := w.evaluator.HeldByAnother(exempt); name != "" {
		return fmt.Errorf("an exemption lets in no name of another namespace, such as %s, while the claims cannot be read: %w", hosts.Quote(name), err)
	}
	return nil
}
