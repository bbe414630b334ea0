package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/verdict"
	"github.com/ingressdomain/admission/internal/live/metrics"
)

// listedPerEviction bounds a status.
const listedPerEviction = 100

// evictionSpec is what is kept of a DomainEviction.
type evictionSpec struct {
	*kinds.Object
	deleting bool
}

// sightings is what the evictions of one namespace have to do with the intrusions.
type sightings struct {
	asks       map[types.UID]verdict.Eviction
	reached    map[verdict.NoticeKey]*verdict.Sighting
	outOfReach sets.Set[verdict.NoticeKey]
}

// sight returns them by namespace.
func (e *evictor) sight(f *findings, evictions map[key]*subject[evictionSpec]) map[string]*sightings {
	all, exemptions := map[string]*sightings{}, e.caches.Exemptions.InForce()
	for name, stored := range evictions {
		if all[name.Namespace] == nil {
			all[name.Namespace] = &sightings{map[types.UID]verdict.Eviction{}, map[verdict.NoticeKey]*verdict.Sighting{}, sets.New[verdict.NoticeKey]()}
		}
		if !stored.spec.deleting {
			all[name.Namespace].asks[stored.version.UID] = verdict.EvictionOf(name.Namespace, stored.spec.Uses)
		}
	}
	for namespace, s := range all {
		for _, in := range f.intrusions[namespace] {
			for uid, asked := range s.asks {
				switch at := noticeKey(uid, in); e.caches.Evaluator.Reach(asked, in, exemptions) {
				case verdict.OutOfReach:
					s.outOfReach.Insert(at)
				case verdict.Reached:
					s.reached[at] = cmp.Or(s.reached[at], &verdict.Sighting{Enforced: e.enforces(in.Kind)})
					s.reached[at].Intrusions = append(s.reached[at].Intrusions, in)
				}
			}
		}
	}
	return all
}

func noticeKey(eviction types.UID, in *verdict.Intrusion) verdict.NoticeKey {
	return verdict.NoticeKey{Eviction: eviction, Resource: in.Kind.String(), Namespace: in.Namespace, Name: in.Name, Host: in.Use.Value}
}

func (e *evictor) enforces(kind *kinds.Kind) bool {
	return e.caches.Config.ModeOf(kind) == v1alpha1.EnforcementDeny && e.caches.Health.Hooks.Present()
}

// errUnsettled is why a review must wait.
var errUnsettled = errors.New("the evictions, the exemptions or the adoption are not known yet")

// review brings the books up to date with a survey, and tells the intruders. It leaves the books in the findings.
func (e *evictor) review(ctx context.Context, f *findings, evictions map[key]*subject[evictionSpec]) (err error) {
	if f.books, err = e.books.current(ctx); err != nil || len(evictions)+len(f.books) == 0 {
		return err
	} else if evictions == nil || e.caches.Exemptions.Err() != nil || e.caches.Adoption.Err() != nil {
		return errUnsettled
	}
	f.sightings = e.sight(f, evictions)
	for namespace := range sets.KeySet(f.books).Union(sets.KeySet(f.sightings)) {
		s := cmp.Or(f.sightings[namespace], &sightings{})
		review := verdict.Review{Evictions: sets.KeySet(s.asks), Sighted: s.reached, Began: f.began, Copies: sets.New[string](),
			Now: time.Now().UTC(), Grace: e.caches.Config.Evictions.Grace.Duration.Duration}
		var told []verdict.Notice
		if err := e.books.edit(ctx, namespace, func(b *book) error {
			for _, saved := range b.Copies {
				review.Copies.Insert(saved.Name)
			}
			b.Notices, told = review.Of(b.Notices)
			return nil
		}); err != nil {
			return err
		}
		for _, n := range told {
			e.tell(n.NoticeKey, "Evicting", fmt.Sprintf("The owner of %s is taking it back. %s %s, unless its owner lends it or an administrator allows it.",
				n.Host, map[bool]string{false: "It will be taken out of this object at", true: "Stop using it by"}[e.caches.Config.Evictions.OnlyTell], n.Deadline.Format(time.RFC3339)))
		}
	}
	f.books, err = e.books.current(ctx)
	return err
}

// tell records an Event on an intruder.
func (e *evictor) tell(of verdict.NoticeKey, reason, message string) {
	kind := e.kinds[of.Resource]
	e.evictionEvents.record(func(ctx context.Context) *corev1.ObjectReference {
		about := &corev1.ObjectReference{Kind: kind.Name(), Namespace: of.Namespace, Name: of.Name}
		if resource, served := e.caches.Objects.ResourceOf(kind); served {
			about.APIVersion = resource.GroupVersion().String()
		}
		if object, _ := e.read(ctx, kind, key{Namespace: of.Namespace, Name: of.Name}); object != nil { // kubectl describe goes by the UID.
			about.UID = object.GetUID()
		}
		return about
	}, corev1.EventTypeWarning, reason, message)
}

var evictionStates = []v1alpha1.EvictionState{
	v1alpha1.EvictionWaiting, v1alpha1.EvictionPaused, v1alpha1.EvictionNeedsAdministrator, v1alpha1.EvictionHeldByFinalizer, v1alpha1.EvictionWrittenBack, v1alpha1.EvictionEvicted,
}

func countNotices(books map[string]book) {
	counts := map[v1alpha1.EvictionState]int{}
	for _, b := range books {
		for _, n := range b.Notices {
			counts[n.State]++
		}
	}
	for _, state := range evictionStates {
		metrics.Evictions.WithLabelValues(string(state)).Set(float64(counts[state]))
	}
}

func byUrgency(a, b verdict.Notice) int {
	return cmp.Or(cmp.Compare(slices.Index(evictionStates, a.State), slices.Index(evictionStates, b.State)), a.Deadline.Compare(b.Deadline), a.Compare(b.NoticeKey))
}

func (f *findings) progressOf(n verdict.Notice) v1alpha1.EvictionProgress {
	progress := v1alpha1.EvictionProgress{Host: n.Host, Paths: n.Paths, State: n.State, Message: n.Message}
	if kind := f.kinds[n.Resource]; kind != nil {
		progress.Group, progress.Kind = kind.Resource().Group, kind.Name()
	}
	if !n.Deadline.IsZero() {
		progress.Deadline = &metav1.Time{Time: n.Deadline}
	}
	if n.Copy != "" {
		progress.EvictedAt = &metav1.Time{Time: n.Acted}
	}
	return progress
}

func (f *findings) evictionStatuses(evictions map[key]*subject[evictionSpec]) iter.Seq2[key, *evictionStatus] {
	return func(yield func(key, *evictionStatus) bool) {
		for name, stored := range evictions {
			s := v1alpha1.DomainEvictionStatus{ObservedGeneration: stored.version.Generation}
			s.Conditions = f.readiness(stored.version, readyUnless(f.Evaluator.Audit(stored.spec.Object).Violations))
			f.countIntruders(&s, stored.version.UID, f.books[name.Namespace].Notices, f.sightings[name.Namespace])
			if !yield(name, &evictionStatus{stored.version, s}) {
				return
			}
		}
	}
}

func (f *findings) countIntruders(s *v1alpha1.DomainEvictionStatus, eviction types.UID, notices []verdict.Notice, seen *sightings) {
	untold := sets.KeySet(seen.reached)
	for _, n := range slices.SortedFunc(slices.Values(notices), byUrgency) {
		if untold.Delete(n.NoticeKey); n.Eviction != eviction {
			continue
		}
		progress := f.progressOf(n)
		switch n.State {
		case v1alpha1.EvictionWaiting, v1alpha1.EvictionPaused:
			s.Waiting, s.NextDeadline = s.Waiting+1, cmp.Or(s.NextDeadline, progress.Deadline)
		case v1alpha1.EvictionEvicted:
			s.Evicted++
		default:
			s.Stuck++
		}
		if len(s.Intruders) < listedPerEviction {
			s.Intruders = append(s.Intruders, progress)
		}
	}
	for count, keys := range map[*int32]sets.Set[verdict.NoticeKey]{&s.Untold: untold, &s.OutOfReach: seen.outOfReach} {
		for at := range keys {
			if at.Eviction == eviction {
				*count++
			}
		}
	}
}
