package verdict

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// Intrusion is a part of a stored object that is on a host, or a path of one, which its namespace may not use.
type Intrusion struct {
	*kinds.Object
	kinds.Part
	Path hosts.Path
	// Unclear is set if the namespace has some of the host, and nobody can tell which paths this takes.
	Unclear bool
}

// maxPathShown keeps what is stored of an intrusion small.
const maxPathShown = 50

// Where returns the path for the owner to read. It is "/" for what has none.
func (in *Intrusion) Where() string {
	switch {
	case in.Path.Match == hosts.MatchChallenge:
		return "/.well-known/acme-challenge/"
	case in.Path.Value == "":
		return "/"
	}
	shown := strings.Map(func(r rune) rune {
		if r <= ' ' || r > '~' || strings.ContainsRune(`"\<>&`, r) {
			return '?'
		}
		return r
	}, in.Path.Value[:min(len(in.Path.Value), maxPathShown)])
	if len(in.Path.Value) > maxPathShown {
		shown += "..."
	}
	return shown
}

// ID tells the parts of an object on one host apart, wherever in the object each is.
func (in *Intrusion) ID() string {
	return fmt.Sprintf("%.4x", sha256.Sum256(fmt.Append(nil, in.Use.Role, " ", in.Path.Value)))
}

// Reported returns all that the owner may learn.
func (in *Intrusion) Reported() v1alpha1.ReportedIntruder {
	return v1alpha1.ReportedIntruder{Host: in.Use.Value, Path: in.Where(), Group: in.Kind.Resource().Group, Kind: in.Kind.Name()}
}

// Report returns that of each intrusion, sorted and without repeats.
func Report(intrusions iter.Seq[*Intrusion]) []v1alpha1.ReportedIntruder {
	all := sets.New[v1alpha1.ReportedIntruder]()
	for in := range intrusions {
		all.Insert(in.Reported())
	}
	return slices.SortedFunc(maps.Keys(all), func(a, b v1alpha1.ReportedIntruder) int {
		return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Group, b.Group))
	})
}

// DescribeIntruder tells an owner of one.
func DescribeIntruder(in v1alpha1.ReportedIntruder) string {
	return fmt.Sprintf("another namespace's %s uses %s at %s in violation; a DomainEviction takes it back", in.Kind, in.Host, in.Path)
}

var intruding = sets.New(policy.ReasonHostNotOwned, policy.ReasonHostClaimed, policy.ReasonPathNotOwned, policy.ReasonWildcardNotOwned, policy.ReasonServiceNotOwned)

// anyEntrance is for asking about a host or path alone.
var anyEntrance = []hosts.Entrance{{Kind: hosts.EntranceAny}}

// Intrusions returns those of a stored object, given its violations. A path is none if the object could have it alone,
// or if its namespace could have it in a plain Ingress.
func (e *Evaluator) Intrusions(object *kinds.Object, violations []policy.Violation) (found []Intrusion) {
	if len(violations) == 0 || object.Kind.IsOwn() {
		return nil
	}
	view, namespace, scope := e.index.Enforced(), e.Namespace(object.Namespace), object.Scope()
	passes := func(kind *kinds.Kind, use hosts.Use, scope hosts.Scope, paths ...hosts.Path) bool {
		scope.Paths = paths
		uses := []hosts.Use{use}
		return len(e.examineUses(view, namespace, kind, &kinds.Footprint{Uses: uses, Stored: uses, Scope: scope}).violations) == 0
	}
	lawful := kinds.PartsByHost(object.Uses, scope)
	for _, v := range violations {
		if !v.Use.IsHost() || !intruding.Has(v.Reason) {
			continue
		}
		plain, paths := kinds.IngressRule(v.Use.Value), kinds.PathsOf(v.Use, scope)
		shares := passes(kinds.Ingress(), plain, hosts.Scope{Entrances: anyEntrance}, hosts.Path{Match: hosts.MatchChallenge})
		for i, p := range paths {
			unclear := p.Match == hosts.MatchAnywhere || p.Match == hosts.MatchOpaque
			prefix := hosts.Path{Value: "/"}
			if p.Match < hosts.MatchAnywhere {
				prefix.Value = strings.TrimSuffix(p.Value, "*")
			}
			if len(paths) > 1 && passes(object.Kind, v.Use, scope, p) || shares && (p.Match == hosts.MatchChallenge || passes(kinds.Ingress(), plain, hosts.Scope{Entrances: anyEntrance}, prefix)) {
				continue
			}
			found = append(found, Intrusion{object, kinds.Part{Use: v.Use, Index: i}, p, shares && unclear})
			if !shares {
				lawful[v.Use.Value]--
			}
		}
	}
	for i := range found {
		found[i].Whole = lawful[found[i].Use.Value] == 0
	}
	return found
}

// Title is what a namespace owns a name by.
type Title uint8

// The titles.
const (
	NoTitle Title = iota
	// ByPolicy also stands for a namespace's own Service names.
	ByPolicy
	// ByHolding is that of the holder of a first-come name.
	ByHolding
)

// TitleOf returns what a namespace owns a name or wildcard by, at a path or with nil at any.
func (e *Evaluator) TitleOf(namespace policy.Namespace, host string, path *hosts.Path) Title {
	if e.index.Enforced().Gives(namespace, host, path) {
		return ByPolicy
	} else if owner, title := e.soleOwner(host); owner == namespace.Name {
		return title
	}
	return NoTitle
}

// soleOwner returns that of a host which no policy gives.
func (e *Evaluator) soleOwner(host string) (string, Title) {
	view := e.index.Enforced()
	if service := hosts.ServiceNamespace(host); service != "" && !view.Governs(host) {
		return service, ByPolicy
	} else if hosts.KindOf(host) != hosts.Name || !view.IsFirstCome(host) {
		return "", NoTitle
	}
	if holder := e.Holder(host); holder.Basis != Free && !holder.Unverified {
		return holder.Namespace, ByHolding
	}
	return "", NoTitle
}

// Owners finds the owners of many hosts, in one pass over a cluster.
type Owners struct {
	evaluator *Evaluator
	given     policy.Owners
}

// Owners returns one for a cluster that has these namespaces.
func (e *Evaluator) Owners(namespaces []policy.Namespace) *Owners {
	return &Owners{e, policy.Owners{View: e.index.Enforced(), Namespaces: namespaces}}
}

// Given is policy.Owners.Of for any path.
func (o *Owners) Given(host string) (owners []string, given bool) { return o.given.Of(host, nil) }

// Of returns the namespaces that an intrusion is on. The list must not be changed.
func (o *Owners) Of(in *Intrusion) []string {
	if owners, given := o.given.Of(in.Use.Value, &in.Path); given {
		return owners
	} else if owner, title := o.evaluator.soleOwner(in.Use.Value); title != NoTitle && owner != in.Namespace {
		return []string{owner}
	}
	return nil
}

// These bound the work for the warnings on one write. The report has the rest.
const (
	// maxSuspects is for the objects that are audited, and for the names that other namespaces use too.
	maxSuspects = 20
	// maxUsers is for the users of one name, of which the oldest come first.
	maxUsers = 200
)

// suspects returns some objects of other namespaces on the names that a write's namespace owns.
func (e *Evaluator) suspects(req *Request) (found []*kinds.Object) {
	var shared []string
	for _, use := range req.Uses {
		if !use.CanHold() || len(shared) == maxSuspects || slices.Contains(shared, use.Value) {
			continue
		}
		others := e.othersOn(use.Value, req.Namespace)
		if len(others) == 0 {
			continue
		}
		shared = append(shared, use.Value)
		if namespace, _ := e.namespaceOf(req); e.TitleOf(namespace, use.Value, nil) != NoTitle {
			found = append(found, slices.DeleteFunc(others, func(other *kinds.Object) bool { return slices.Contains(found, other) })...)
		}
	}
	return found[:min(len(found), maxSuspects)]
}

func (e *Evaluator) othersOn(host, namespace string) (others []*kinds.Object) {
	seen := 0
	for user := range e.state.Objects.Users(host) {
		if user.Namespace != namespace {
			others = append(others, user.Object)
		}
		if seen++; seen == maxUsers || len(others) == maxSuspects {
			break
		}
	}
	return others
}

// IntrudersOn returns intrusions on the names of a write, where its namespace is their owner.
func (e *Evaluator) IntrudersOn(req *Request) []v1alpha1.ReportedIntruder {
	suspects := e.suspects(req)
	if len(suspects) == 0 {
		return nil
	}
	namespace, _ := e.namespaceOf(req)
	written := sets.New[string]()
	for _, use := range req.Uses {
		written.Insert(use.Value)
	}
	var found []*Intrusion
	for _, object := range suspects {
		for _, in := range e.Intrusions(object, e.Audit(object).Violations) {
			if written.Has(in.Use.Value) && e.TitleOf(namespace, in.Use.Value, &in.Path) != NoTitle {
				found = append(found, &in)
			}
		}
	}
	return Report(slices.Values(found))
}
