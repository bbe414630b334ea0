// Package suggest finds a small set of DomainPolicies under which existing objects
// pass, whatever unlistedHosts is.
package suggest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/snapshot"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/core/verdict"
)

// prefix begins the name of every suggestion. Stored policies with it are suggested
// anew rather than built upon, since applying the result overwrites them.
const prefix = "suggested."

// wildcardNeed is a wildcard that some namespaces use, and the mode that a policy needs to allow it.
type wildcardNeed struct {
	pattern string
	mode    v1alpha1.WildcardMode
}

func (n wildcardNeed) compare(other wildcardNeed) int {
	return cmp.Or(cmp.Compare(n.pattern, other.pattern), cmp.Compare(n.mode, other.mode))
}

// suggester judges the objects, notes a remedy for each violation, and judges them again under the
// policies that those remedies make. Remedies are only ever added, so this comes to an end.
type suggester struct {
	snapshot *snapshot.Snapshot
	// written are the cluster's policies, other than earlier suggestions.
	written []v1alpha1.DomainPolicy
	domains *domains
	squats  map[string]squat
	// intents show whom the cluster's policies mean a host for. They include the policies that
	// allow nothing here: earlier suggestions, and rehearsals.
	intents []policy.View
	// users are the objects that use each name or wildcard.
	users map[string][]*kinds.Object

	// These five are the remedies. Each becomes a family of policies.
	own        setsBy[string, string]             // Patterns by namespace.
	contested  setsBy[string, string]             // Namespaces by host.
	wildcards  setsBy[wildcardNeed, string]       // Namespaces by wildcard.
	privileges setsBy[string, v1alpha1.Privilege] // By namespace.
	parked     setsBy[string, string]             // Unrouted names by namespace.

	// edges are the namespaces that need the Edge privilege.
	edges sets.Set[string]
	// fronted has, by namespace, the hosts of others that Edge would let it name.
	fronted setsBy[string, string]
	// unrouted are the names that only a shared Gateway has. They may be meant for a
	// tenant whose route has no hostnames, so they are parked with the platform.
	unrouted sets.Set[string]
	// overrides has, for a name or wildcard, the policy that gives it to others.
	overrides map[string]policy.Ref
	// privileged are the objects that need a privilege, by namespace.
	privileged map[string][]*kinds.Object
	// undivided are the contested hosts that turned out not to be divisible by path.
	undivided sets.Set[string]
}

// setsBy has a set for each key.
type setsBy[K comparable, V cmp.Ordered] map[K]sets.Set[V]

// add reports whether anything was new.
func (s setsBy[K, V]) add(key K, values ...V) bool {
	if s[key] == nil {
		s[key] = sets.New[V]()
	}
	before := s[key].Len()
	return s[key].Insert(values...).Len() > before
}

// appendOnce is for a loop over the uses of an object, which must list the object only once.
func appendOnce(objects []*kinds.Object, object *kinds.Object) []*kinds.Object {
	if len(objects) > 0 && objects[len(objects)-1] == object {
		return objects
	}
	return append(objects, object)
}

// Policies returns the suggestions in a stable order, and the objects
// that no added policy can make pass.
func Policies(s *snapshot.Snapshot, objects []*kinds.Object) ([]v1alpha1.DomainPolicy, []snapshot.Result) {
	g := &suggester{
		snapshot: s,
		own:      setsBy[string, string]{}, contested: setsBy[string, string]{},
		wildcards: setsBy[wildcardNeed, string]{}, privileges: setsBy[string, v1alpha1.Privilege]{},
		edges: sets.New[string](), fronted: setsBy[string, string]{}, unrouted: sets.New[string](), parked: setsBy[string, string]{},
		overrides: map[string]policy.Ref{}, users: map[string][]*kinds.Object{}, privileged: map[string][]*kinds.Object{},
		undivided: sets.New[string](),
	}
	for ref, p := range s.Policies {
		if !isSuggestion(ref) {
			g.written = append(g.written, *p)
		}
	}
	objects = g.withoutEdgeUses(objects)
	// A namespace that borrows a host by a DomainGrant must not become its owner. So the borrowed
	// uses are judged last, and get a policy only if the grant turns out not to allow them.
	state := stateWith(g.snapshot, objects)
	unlent := withoutLentUses(state, objects)
	g.survey(unlent)
	g.remedyAll(state, unlent)
	failing := g.remedyAll(state, objects)
	return g.policies(g.edges), failing
}

// remedyAll adds the remedies that objects need, and returns those that still fail. A new policy can
// take a name from under another's pattern, so it repeats until a round adds nothing.
func (g *suggester) remedyAll(state verdict.State, objects []*kinds.Object) []snapshot.Result {
	for {
		evaluator := g.evaluator(state, g.policies(nil))
		var failing []snapshot.Result
		progress := false
		for _, object := range objects {
			violations := evaluator.Audit(object).Violations
			for _, violation := range violations {
				progress = g.remedy(object, violation) || progress
			}
			if len(violations) > 0 {
				failing = append(failing, snapshot.Result{Key: snapshot.KeyOf(object), Violations: violations})
			}
		}
		if !progress {
			return failing
		}
	}
}

func isSuggestion(ref policy.Ref) bool { return !ref.Configured && strings.HasPrefix(ref.Name, prefix) }

// evaluator refuses every unlisted name, so that the suggestions hold whatever unlistedHosts is.
func (g *suggester) evaluator(state verdict.State, suggested []v1alpha1.DomainPolicy) *verdict.Evaluator {
	return verdict.New(g.snapshot.StrictConfig(), policy.NewIndex(policy.UnlistedDeny, slices.Concat(g.written, suggested)), state)
}

// stateWith returns the cluster's namespaces and claims, with objects as the stored ones.
func stateWith(s *snapshot.Snapshot, objects []*kinds.Object) verdict.State {
	state := verdict.NewSnapshot()
	for _, namespace := range s.Namespaces() {
		set, _ := s.Labels(namespace)
		state.AddNamespace(namespace, set)
	}
	for name, namespace := range s.Claims() {
		state.SetClaim(name, namespace)
	}
	for i, object := range objects {
		distinct := *object
		distinct.Name = strconv.Itoa(i) // Files can repeat a name, or have none.
		state.SetObject(&distinct)
	}
	return state.State()
}

// survey notes what is already somebody's, by use, policy or claim.
func (g *suggester) survey(objects []*kinds.Object) {
	users := snapshot.Users(objects)
	g.squats = findSquats(users)
	g.domains = newDomains(users, g.squats)
	for _, object := range objects {
		for _, use := range object.Uses {
			if use.CanHold() {
				g.users[use.Value] = appendOnce(g.users[use.Value], object)
			}
		}
	}
	for host, namespace := range g.snapshot.Claims() {
		if g.unverified(host) {
			g.domains.reserve(host)
		} else if !g.isSquat(host) {
			g.domains.reserve(host, namespace)
		}
	}
	for host := range g.unrouted {
		g.domains.reserve(host)
	}
	for ref, p := range g.snapshot.Policies {
		var owners []string
		if isSuggestion(ref) {
			owners = p.Spec.Namespaces
		}
		for _, pattern := range p.Spec.Hosts {
			if !isSuggestion(ref) || !g.isSquat(pattern) {
				g.domains.reserve(pattern, owners...)
			}
		}
	}
	g.intents = []policy.View{policy.NewIndex(policy.UnlistedDeny, g.written).Rehearsal(), g.snapshot.Index.Enforced()}
}
