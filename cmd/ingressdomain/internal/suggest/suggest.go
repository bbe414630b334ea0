// Package suggest finds a small set of DomainPolicies under which existing objects pass, whatever
// unlistedHosts is. It reserves for each namespace what it holds, and permits the rest.
package suggest

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/snapshot"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/core/verdict"
)

// prefix begins the name of every suggestion. Stored policies with it are suggested
// anew rather than built upon, since applying the result overwrites them.
const prefix = "suggested."

type suggester struct {
	snapshot *snapshot.Snapshot
	state    verdict.State
	// written are the cluster's policies, other than earlier suggestions and adoptions.
	written, adopted []v1alpha1.DomainPolicy
	// routed has the namespaces that route each name or wildcard. users also has those that use a name which nobody routes.
	routed, users map[string][]string
	domains       *domains
	squats        map[string]squat
	// reserved are the patterns of these suggestions.
	reserved sets.Set[string]
	// intents show whom the cluster's policies mean a host for. They include the policies that
	// allow nothing here: earlier suggestions, and rehearsals.
	intents []policy.View
}

// Policies returns the suggestions in a stable order, and the objects
// that no added policy can make pass.
func Policies(s *snapshot.Snapshot, objects []*kinds.Object) ([]v1alpha1.DomainPolicy, []snapshot.Result) {
	g := &suggester{snapshot: s, state: stateWith(s, objects), reserved: sets.New[string]()}
	for ref, p := range s.Policies {
		if p.Spec.Adopted {
			g.adopted = append(g.adopted, *p)
		} else if !isSuggestion(ref) {
			g.written = append(g.written, *p)
		}
	}
	unlent := withoutLentUses(g.state, objects)
	g.survey(unlent)
	policies := g.reserve(unlent)
	for i := range policies {
		if g.reserved.Insert(policies[i].Spec.Hosts...); len(policies[i].Spec.Namespaces) == 1 {
			policies[i].Spec.Contact = s.Contact(policies[i].Spec.Namespaces[0])
		}
	}
	permits := g.evaluator(policies, g.adopted).Permits(objects, everyViolation).Of
	for _, namespace := range slices.Sorted(maps.Keys(permits)) {
		policies = append(policies, permitPolicies(prefix+"permits", namespace, permits[namespace], g.markOfPermits)...)
	}
	return policies, failing(g.evaluator(policies, g.adopted), objects)
}

func everyViolation(*kinds.Object, policy.Violation) bool { return true }

func failing(evaluator *verdict.Evaluator, objects []*kinds.Object) (results []snapshot.Result) {
	for _, object := range objects {
		if violations := evaluator.Audit(object).Violations; len(violations) > 0 {
			results = append(results, snapshot.Result{Key: snapshot.KeyOf(object), Violations: violations})
		}
	}
	return results
}

func isSuggestion(ref policy.Ref) bool { return !ref.Configured && strings.HasPrefix(ref.Name, prefix) }

// evaluator refuses every unlisted name, so that the suggestions hold whatever unlistedHosts is.
func (g *suggester) evaluator(more ...[]v1alpha1.DomainPolicy) *verdict.Evaluator {
	cfg := g.snapshot.StrictConfig()
	cfg.UnlistedHosts, cfg.Policies = policy.UnlistedDeny, slices.Concat(append(more, g.written)...)
	return verdict.New(cfg, cfg.NewIndex(), g.state)
}

// stateWith returns the cluster's namespaces and claims, with objects as the stored ones.
func stateWith(s *snapshot.Snapshot, objects []*kinds.Object) verdict.State {
	state := verdict.NewSnapshot()
	state.Setup = s.Setup
	for _, namespace := range s.Namespaces() {
		set, _ := s.Labels(namespace)
		state.AddNamespace(namespace, set)
	}
	for name, namespace := range s.Claims() {
		state.SetClaim(name, namespace)
	}
	for i, object := range objects {
		distinct := *object
		if state.State().Objects.Get(object.Kind, object.NamespacedName) != nil { // Files can repeat a name, or have none.
			distinct.Name += "/" + strconv.Itoa(i)
		}
		state.SetObject(&distinct)
	}
	return state.State()
}

// withoutLentUses returns objects without the hosts that some grant lends to their namespace, which must not
// become their owner.
func withoutLentUses(state verdict.State, objects []*kinds.Object) []*kinds.Object {
	objects = slices.Clone(objects)
	for i, object := range objects {
		labels, _ := state.Namespaces.Labels(object.Namespace)
		isLent := func(use hosts.Use) bool {
			for host := range hosts.Covering(use.Value) {
				if use.IsHost() && slices.ContainsFunc(state.Objects.Grants(host), func(grant *kinds.Object) bool {
					lends, _ := grant.Grant.LendsTo(policy.Namespace{Name: object.Namespace, Labels: labels})
					return lends && grant.Namespace != object.Namespace && isUser(state, use.Value, grant.Namespace)
				}) {
					return true
				}
			}
			return false
		}
		if object.Grant == nil && slices.ContainsFunc(object.Uses, isLent) {
			objects[i] = new(*object)
			objects[i].Uses = slices.DeleteFunc(slices.Clone(object.Uses), isLent)
		}
	}
	return objects
}

// isUser reports whether a namespace uses a name, or routes a wildcard over it. A grant of a wildcard does
// not count, since anyone can write one.
func isUser(state verdict.State, name, namespace string) bool {
	for host := range hosts.Covering(name) {
		for user := range state.Objects.Users(host) {
			if user.Namespace == namespace && (hosts.KindOf(host) == hosts.Name || user.Routes && user.Grant == nil) {
				return true
			}
		}
	}
	return false
}

// survey notes what is already somebody's, by use, policy or claim.
func (g *suggester) survey(objects []*kinds.Object) {
	routes := make([]*kinds.Object, len(objects))
	for i, object := range objects {
		routes[i] = new(*object)
		routes[i].Uses = slices.DeleteFunc(slices.Clone(object.Uses), func(use hosts.Use) bool {
			return use.Role != hosts.RoleRoute || use.Kind == hosts.Wildcard && object.Grant != nil
		})
	}
	g.users = snapshot.Users(objects)
	maps.DeleteFunc(g.users, func(host string, _ []string) bool { return hosts.KindOf(host) == hosts.Wildcard })
	g.routed = snapshot.Users(routes)
	maps.Copy(g.users, g.routed)
	g.squats = findSquats(g.users, g.holder)
	g.domains = newDomains(g.users, g.squats)
	for host, namespace := range g.snapshot.Claims() {
		if g.unverified(host) {
			g.domains.reserve(host)
		} else if !g.isSquat(host) && !g.isFronted(host, namespace) {
			g.domains.reserve(host, namespace)
		}
	}
	for ref, p := range g.snapshot.Policies {
		var owners []string
		if isSuggestion(ref) {
			owners = p.Spec.Namespaces
		}
		for _, pattern := range p.Spec.Hosts {
			if !isSuggestion(ref) || !g.isSquat(pattern) && !g.isSquat(strings.TrimPrefix(ref.Name, prefix+"contested.")) {
				g.domains.reserve(pattern, owners...)
			}
		}
	}
	written := g.snapshot.StrictConfig()
	written.Policies = g.written
	g.intents = []policy.View{written.NewIndex().Rehearsal(), g.snapshot.Index.Enforced()}
}

func (g *suggester) isSquat(host string) bool { return g.squats[host] != squat{} }

// isFronted reports whether a namespace has only a certificate, listener or record for a name that others route.
func (g *suggester) isFronted(name, namespace string) bool {
	for user := range g.state.Objects.Users(name) {
		if user.Namespace == namespace {
			return !slices.Contains(g.users[name], namespace)
		}
	}
	return false
}

// unverified reports whether a name got its claim without the verifier's yes. A policy for
// it would end that violation, so somebody has to look first.
func (g *suggester) unverified(name string) bool {
	claim := g.snapshot.Claim(name)
	return claim != nil && claim.Unverified
}

// objection returns the policy that means a host for others, if there is one.
func (g *suggester) objection(namespace, host string) (policy.Ref, bool) {
	for _, view := range g.intents {
		for _, v := range view.Judge(g.snapshot.Evaluator.Namespace(namespace), []hosts.Use{kinds.IngressRule(host)}).Violations {
			if v.Reason == policy.ReasonHostNotOwned || v.Reason == policy.ReasonWildcardNotOwned {
				return policy.Ref{Name: v.Policy.Name}, true
			}
		}
	}
	return policy.Ref{}, false
}
