package claims

import (
	"cmp"
	"context"
	"hash/crc32"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/inventory"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/core/verdict"
	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/internal/live/feed"
)

// world is a cluster in memory: a store, and the watch events that it has sent.
// Names under pool.test are in a pool of every namespace but "outsider", names under
// shared.test are given, and the rest are unlisted.
type world struct {
	config    *config.Configuration
	clock     *clocktesting.FakePassiveClock
	version   int
	claims    map[string]*Claim
	ingresses map[types.NamespacedName]*kinds.Object
	gone      sets.Set[string] // Namespaces.
	writes    int

	claimEvents, ingressEvents []func(*server)

	// beforeCall can delay a call of the store, or fail it.
	beforeCall func(context.Context) error
	// These break the store's contract, to show that the simulation would notice.
	skipRenewal, skipPrecondition bool
}

func newWorld(t testing.TB, configuration string) *world {
	cfg, err := config.Load(strings.NewReader(configuration))
	fixture.Must(t, err)
	return &world{
		config:     cfg,
		clock:      clocktesting.NewFakePassiveClock(time.Unix(1e9, 0)),
		claims:     map[string]*Claim{},
		ingresses:  map[types.NamespacedName]*kinds.Object{},
		gone:       sets.New[string](),
		beforeCall: func(context.Context) error { return nil },
	}
}

func (w *world) pass(d time.Duration) { w.clock.SetTime(w.clock.Now().Add(d)) }

func (w *world) ingress(namespace, name string, names ...string) *kinds.Object {
	ing := fixture.Ingress(namespace, name, fixture.Hosts(names...))
	ing.CreationTimestamp = metav1.NewTime(w.clock.Now())
	return kinds.Reader{}.Digest(kinds.Ingress(), ing)
}

func (w *world) put(ing *kinds.Object) *kinds.Object {
	w.ingresses[ing.NamespacedName] = ing
	w.ingressEvents = append(w.ingressEvents, func(s *server) { s.objectsChanged.Notify(s.rules.Objects.Set(ing)) })
	return ing
}

func (w *world) remove(ing *kinds.Object) {
	delete(w.ingresses, ing.NamespacedName)
	w.ingressEvents = append(w.ingressEvents, func(s *server) { s.objectsChanged.Notify(s.rules.Objects.Delete(ing)) })
}

func (w *world) sortedIngresses() []*kinds.Object {
	return slices.SortedFunc(maps.Values(w.ingresses), (*kinds.Object).Compare)
}

func (w *world) putClaim(host, namespace string) {
	w.store(Claim{Host: host, Namespace: namespace, renewals: int64(w.version) + 1})
}

func (w *world) store(next Claim) {
	w.version++
	w.writes++
	next.resourceVersion = strconv.Itoa(w.version)
	w.claims[next.Host] = &next
	w.claimEvents = append(w.claimEvents, func(s *server) { s.cache.set(&next) })
}

func (w *world) removeClaim(claim *Claim) {
	delete(w.claims, claim.Host)
	w.claimEvents = append(w.claimEvents, func(s *server) { s.cache.delete(claim) })
}

// holders renders the claims as "host=namespace", sorted. "?" follows an unverified one.
func (w *world) holders() string {
	var all []string
	for _, host := range slices.Sorted(maps.Keys(w.claims)) {
		all = append(all, host+"="+w.claims[host].Namespace+map[bool]string{true: "?"}[w.claims[host].Unverified])
	}
	return strings.Join(all, " ")
}

func (w *world) get(ctx context.Context, host string) (*Claim, error) {
	err := w.beforeCall(ctx)
	return w.claims[host], err
}

func (w *world) create(ctx context.Context, next *Claim) error {
	return w.swap(ctx, &Claim{Host: next.Host}, next)
}

func (w *world) swap(ctx context.Context, current, next *Claim) error {
	if w.skipRenewal && current.Namespace == next.Namespace {
		return nil
	}
	if err := w.beforeCall(ctx); err != nil {
		return err
	}
	if !current.sameVersion(cmp.Or(w.claims[current.Host], &Claim{})) {
		return errStale
	}
	renewed := *next
	renewed.renewals = int64(w.version) + 1
	w.store(renewed)
	return nil
}

func (w *world) note(ctx context.Context, current *Claim, unusedSince int64, unrouted bool) error {
	if err := w.beforeCall(ctx); err != nil {
		return err
	}
	if !current.sameVersion(w.claims[current.Host]) {
		return errStale
	}
	noted := *current
	noted.unusedSince, noted.Unrouted = unusedSince, unrouted
	w.store(noted)
	return nil
}

func (w *world) delete(ctx context.Context, current *Claim) error {
	if err := w.beforeCall(ctx); err != nil {
		return err
	}
	if !w.skipPrecondition && !current.sameVersion(w.claims[current.Host]) {
		return errStale
	}
	w.writes++
	w.removeClaim(current)
	return nil
}

func (w *world) objectsIn(ctx context.Context, namespace string) ([]*kinds.Object, error) {
	err := w.beforeCall(ctx)
	return slices.DeleteFunc(w.sortedIngresses(), func(ing *kinds.Object) bool { return ing.Namespace != namespace }), err
}

func trueStanding(namespace, host string) policy.Standing {
	switch {
	case strings.HasSuffix(host, ".shared.test"):
		return policy.Given
	case !strings.HasSuffix(host, ".pool.test"):
		return policy.Unowned
	case namespace == "outsider":
		return policy.Excluded
	default:
		return policy.InPool
	}
}

// server is a keeper whose caches move only when a test says so.
type server struct {
	*Keeper
	world                     *world
	claimsSeen, ingressesSeen int
	objectsChanged            feed.Signal[inventory.Change]
	// unseenOwner is a namespace that this server does not yet know to be in the pool.
	unseenOwner string
	queued      sets.Set[string]
	// trustCaches breaks rule 3.
	trustCaches bool
}

type stubWatcher struct {
	server *server
	err    error
}

type (
	stubClaims  struct{ stubWatcher }
	stubObjects struct{ stubWatcher }
)

func (stubWatcher) Run(context.Context) {}
func (s stubWatcher) Err() error        { return s.err }

func (s stubClaims) CatchUp(context.Context) error {
	s.server.deliver(len(s.server.world.claimEvents), 0)
	return nil
}

func (stubObjects) Renew(context.Context) error { return nil }

func (s stubObjects) CatchUp(context.Context, *kinds.Kind) error {
	s.server.deliver(0, len(s.server.world.ingressEvents))
	return nil
}

func (s stubObjects) In(ctx context.Context, namespace string) ([]*kinds.Object, error) {
	return s.server.world.objectsIn(ctx, namespace)
}

// failFeeds gives the feeds of claims and of objects these errors.
func (s *server) failFeeds(claims, objects error) {
	s.cache.watch, s.objects = stubClaims{stubWatcher{s, claims}}, stubObjects{stubWatcher{s, objects}}
}

// listQueue is a queue with no delays, and no goroutine to time them.
type listQueue struct {
	workqueue.TypedRateLimitingInterface[string]
	names sets.Set[string]
}

func (q listQueue) Add(name string)                       { q.names.Insert(name) }
func (q listQueue) AddAfter(name string, _ time.Duration) { q.Add(name) }
func (listQueue) NumRequeues(string) int                  { return 0 }

func (w *world) newServer() *server {
	s := &server{world: w, queued: sets.New[string]()}
	claims := newCache(w.config, s.Exists)
	claims.clock = w.clock
	rules := verdict.New(w.config, w.config.NewIndex(), verdict.State{Namespaces: verdict.NewSnapshot(), Claims: claims, Objects: inventory.New()}).FirstCome()
	rules.Standing = s.Standing
	s.Keeper = &Keeper{rules: rules, ruleSource: s, cache: claims, store: w, queue: listQueue{names: s.queued}}
	s.failFeeds(feed.ErrNotSynced, nil)
	s.follow(&s.objectsChanged)
	s.relist()
	s.failFeeds(nil, nil)
	return s
}

// sweepOnce sweeps what events and the schedule have queued.
func (s *server) sweepOnce(ctx context.Context) error {
	s.queueDue()
	names := s.queued.UnsortedList()
	s.queued.Clear()
	result := s.sweep(ctx, names)
	s.queued.Insert(slices.Collect(maps.Keys(result.failed))...)
	return result.err()
}

func (s *server) Exists(namespace string) bool                 { return !s.world.gone.Has(namespace) }
func (*server) ConfirmNamespace(context.Context, string) error { return nil }
func (*server) CatchUpRules(context.Context) error             { return nil }

func (s *server) Revision() uint64 { return uint64(crc32.ChecksumIEEE([]byte(s.unseenOwner))) }

// write is that of an object whose first-come uses the policies allow.
type write struct {
	Namespace    string
	Uses, Before []hosts.Use
	Options
}

func (s *server) plan(w write) *verdict.Plan { return s.rules.Plan(w.Namespace, w.Uses, w.Before) }

func (s *server) take(ctx context.Context, w write) ([]policy.Violation, error) {
	return s.Acquire(ctx, s.plan(w), w.Options)
}

func (s *server) relist() {
	s.cache.replace(slices.Collect(maps.Values(s.world.claims)))
	for _, ing := range s.world.sortedIngresses() {
		s.objectsChanged.Notify(s.rules.Objects.Set(ing))
	}
	for _, ing := range s.rules.Objects.Missing(kinds.Ingress(), s.world.sortedIngresses()) {
		s.objectsChanged.Notify(s.rules.Objects.Delete(ing))
	}
	s.claimsSeen, s.ingressesSeen = len(s.world.claimEvents), len(s.world.ingressEvents)
}

func (s *server) deliver(claims, ingresses int) {
	for ; claims > 0 && s.claimsSeen < len(s.world.claimEvents); claims-- {
		s.world.claimEvents[s.claimsSeen](s)
		s.claimsSeen++
	}
	for ; ingresses > 0 && s.ingressesSeen < len(s.world.ingressEvents); ingresses-- {
		s.world.ingressEvents[s.ingressesSeen](s)
		s.ingressesSeen++
	}
}

func (s *server) catchUp() { s.deliver(len(s.world.claimEvents), len(s.world.ingressEvents)) }

func (s *server) Ready() error { return nil }

func (s *server) Standing(namespace, host string) policy.Standing {
	standing := trueStanding(namespace, host)
	if standing == policy.InPool && namespace == s.unseenOwner {
		return policy.Excluded
	}
	return standing
}

func (s *server) Live(ctx context.Context) (liveStandings, error) {
	return func(_ context.Context, namespace, host string) (policy.Standing, error) {
		if s.trustCaches {
			return s.Standing(namespace, host), nil
		}
		return trueStanding(namespace, host), nil
	}, s.world.beforeCall(ctx)
}
