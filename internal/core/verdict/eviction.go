package verdict

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// maxEvictions is how many DomainEvictions one namespace may have.
const maxEvictions = 20

// judgeEviction asks only that the namespace owns each host.
func (e *Evaluator) judgeEviction(view policy.View, namespace policy.Namespace, footprint *kinds.Footprint) (f findings) {
	f.usedLabels = view.Judge(namespace, footprint.Uses).UsedLabels
	if len(footprint.Stored) == 0 && len(footprint.Uses) > 0 && e.state.Objects.Count(kinds.Eviction(), namespace.Name) >= maxEvictions {
		f.violations, f.byPolicy = []policy.Violation{{Reason: policy.ReasonTooManyEvictions, Use: footprint.Uses[0], Limit: maxEvictions}}, 1
		return f
	}
	for _, use := range footprint.Uses {
		owner, title := e.soleOwner(use.Value)
		violation := policy.Violation{Reason: policy.ReasonHostNotOwned, Use: use}
		switch {
		case !use.IsHost():
			violation = view.Judge(namespace, []hosts.Use{use}).Violations[0]
		case view.Gives(namespace, use.Value, nil) || owner == namespace.Name:
			continue
		case use.Kind == hosts.Wildcard:
			violation.Reason = policy.ReasonWildcardNotOwned
		case title == ByHolding:
			violation.Reason = policy.ReasonHostClaimed
		}
		f.violations = append(f.violations, violation)
	}
	f.byPolicy = len(f.violations)
	return f
}

// Eviction is what a DomainEviction asks for.
type Eviction struct {
	Namespace string
	Hosts     sets.Set[string]
}

// EvictionOf reads one from its uses.
func EvictionOf(namespace string, uses []hosts.Use) Eviction {
	eviction := Eviction{namespace, sets.New[string]()}
	for _, use := range uses {
		eviction.Hosts.Insert(use.Value)
	}
	return eviction
}

// Covers reports whether the eviction lists the host of a use, or a wildcard over it.
func (ev Eviction) Covers(use hosts.Use) bool {
	for host := range hosts.Covering(use.Value) {
		if use.IsHost() && ev.Hosts.Has(host) {
			return true
		}
	}
	return false
}

// Reach says what an eviction has to do with an intrusion.
type Reach uint8

// The values of Reach.
const (
	// Unrelated is an intrusion on something that the eviction does not list, or that its namespace does not own.
	Unrelated Reach = iota
	// OutOfReach is one that is exempt, or older than the claim that is the namespace's only title.
	OutOfReach
	Reached
)

// Reach applies the exemptions that are in force.
func (e *Evaluator) Reach(ev Eviction, in *Intrusion, exemptions []*policy.Exemption) Reach {
	if in.Namespace == ev.Namespace || !ev.Covers(in.Use) {
		return Unrelated
	}
	switch e.TitleOf(e.Namespace(ev.Namespace), in.Use.Value, &in.Path) {
	case NoTitle:
		return Unrelated
	case ByHolding:
		if claim := e.state.Claims.Claim(in.Use.Value); claim == nil || claim.Namespace != ev.Namespace || claim.Since == 0 || in.Created < claim.Since {
			return OutOfReach
		}
	}
	if slices.ContainsFunc(exemptions, func(exemption *policy.Exemption) bool {
		named, _ := exemption.Names(e.Namespace(in.Namespace))
		return named && exemption.Covers(in.Use)
	}) {
		return OutOfReach
	}
	return Reached
}

// Forecast counts the stored objects that an eviction would reach, and those that intrude and are out of its reach.
func (e *Evaluator) Forecast(ev Eviction, exemptions []*policy.Exemption) (counts Forecast) {
	for _, object := range e.state.Objects.Objects() {
		if object.Namespace == ev.Namespace || !slices.ContainsFunc(object.Uses, ev.Covers) {
			continue
		}
		reach := Unrelated
		for _, in := range e.Intrusions(object, e.Audit(object).Violations) {
			reach = max(reach, e.Reach(ev, &in, exemptions))
		}
		counts[reach]++
	}
	return counts
}

// Forecast has a number of objects for each Reach.
type Forecast [Reached + 1]int

func (f Forecast) String() string {
	text := fmt.Sprintf("reaches %d stored object(s) of other namespaces", f[Reached])
	if f[OutOfReach] > 0 {
		text += fmt.Sprintf(", and not %d that are exempt or older than the claim", f[OutOfReach])
	}
	return text
}
