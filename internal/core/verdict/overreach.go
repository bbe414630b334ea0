package verdict

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/inventory"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// maxProbes bounds the questions that are asked for one object. Past it, each answer is no.
const maxProbes = 1000

// overreach finds where Traefik gives the routes of one object more than their namespace may have. It asks the
// ordinary rules about what they really take.
type overreach struct {
	*Evaluator
	view      policy.View
	namespace policy.Namespace
	kind      *kinds.Kind
	// These are copies, since pointers would put those of every audit on the heap.
	footprint kinds.Footprint
	findings

	found  policy.Verdict
	probes int
}

// guardOverreach returns the findings on a footprint, with its own added.
func (e *Evaluator) guardOverreach(view policy.View, namespace policy.Namespace, kind *kinds.Kind, footprint *kinds.Footprint, f findings) findings {
	if !kind.HasNeighbours() || slices.ContainsFunc(f.violations, func(v policy.Violation) bool { return v.Reason.IsLimit() }) {
		return f
	}
	o := overreach{Evaluator: e, view: view, namespace: namespace, kind: kind, footprint: *footprint, findings: f}
	if len(footprint.Scope.Paths) > 0 && e.HasTraefik() {
		o.byNeighbours = o.divided || o.grant != nil || len(o.permitted) > 0
		o.guardPaths()
	}
	o.guardOptions()
	if len(o.found.Violations) > 0 {
		o.permitted = append(o.permitted, view.Permit(applicantOf(namespace, kind, footprint), &o.found)...)
		o.violations = slices.Insert(o.violations, o.byPolicy, o.found.Violations...)
		o.byPolicy, o.usedLabels = o.byPolicy+len(o.found.Violations), o.usedLabels || o.found.UsedPermitLabels
	}
	return o.findings
}

func (o *overreach) add(use hosts.Use, remedy string) {
	o.found.Violations = append(o.found.Violations, policy.Violation{Reason: policy.ReasonPathNotOwned, Use: use, Remedy: remedy})
}

// refusals returns the violations of some uses, if the object had these paths.
func (o *overreach) refusals(uses []hosts.Use, paths []hosts.Path) []policy.Violation {
	if o.probes++; o.probes > maxProbes {
		return []policy.Violation{{Use: uses[0]}}
	}
	probe := kinds.Footprint{Uses: uses, Stored: uses, Scope: o.footprint.Scope}
	probe.Scope.Paths = paths
	f := o.examineUses(o.view, o.namespace, o.kind, &probe)
	o.usedLabels, o.granterLabels = o.usedLabels || f.usedLabels, o.granterLabels || f.granterLabels
	return f.violations
}

// inTraefik returns a path as Traefik may treat it.
func (o *overreach) inTraefik(p hosts.Path) hosts.Path {
	switch {
	case len(p.Value) <= 1:
	case p.Match == hosts.MatchElements:
		p.Match = hosts.MatchConditional
	case p.Match == hosts.MatchLoose && !strings.HasSuffix(p.Value, "/") && (o.kind != kinds.Ingress() || !o.config.Traefik.StrictPrefixMatching):
		p.Match = hosts.MatchText
	}
	return p
}

// guardPaths leaves out the uses that are refused already, and the permitted ones, since a permit says how its path is matched.
func (o *overreach) guardPaths() {
	paths := slices.Clone(o.footprint.Scope.Paths)
	for i := range paths {
		paths[i] = o.inTraefik(paths[i])
	}
	settled := sets.New[hosts.Use]()
	for _, v := range o.violations {
		settled.Insert(v.Use)
	}
	for _, p := range o.permitted {
		settled.Insert(p.Use)
	}
	uses := slices.DeleteFunc(slices.Clone(o.footprint.Uses), func(use hosts.Use) bool { return !kinds.MayOverreach(use) || settled.Has(use) })
	if len(uses) == 0 || slices.Equal(paths, o.footprint.Scope.Paths) {
		return
	}
	for _, v := range o.refusals(uses, paths) {
		for _, p := range slices.Concat(o.footprint.Scope.PathsOf(v.Use)) {
			switch treated := o.inTraefik(p); {
			case treated == p || len(o.found.Violations) > maxProbes || len(o.refusals([]hosts.Use{v.Use}, []hosts.Path{treated})) == 0:
			case treated.Match == hosts.MatchText:
				o.add(kinds.Spills.Of(v.Use, p.Value), "use the prefix "+hosts.Quote(p.Value+"/")+" and the exact path "+hosts.Quote(p.Value))
			default:
				o.add(kinds.Outranks.Of(v.Use, p.Value), "")
			}
		}
	}
}

// guardOptions lets only a namespace that may take a whole host decide on its TLS options. The others must repeat
// them. Options show by themselves that there is a Traefik.
func (o *overreach) guardOptions() {
	var options string
	if i := slices.IndexFunc(o.footprint.Latent, kinds.Latent.IsOptions); i >= 0 {
		options = o.footprint.Latent[i].Value
	}
	var seen sets.Set[string]
	for _, use := range o.footprint.Uses {
		if !kinds.MayOverreach(use) || seen.Has(use.Value) {
			continue
		}
		others := o.state.Objects.Bearers(kinds.OptionsOf(use.Value), o.namespace.Name)
		if options == "" && (len(others) == 0 || !o.minds() || use.PassesAtEdge() && o.view.IsEdge(o.namespace)) {
			continue
		} else if seen == nil {
			seen = sets.New[string]()
		}
		seen.Insert(use.Value)
		if o.takesWhole(use.Value) {
			continue
		}
		switch wanted := o.optionsOfOwners(use.Value, others); {
		case options == "" && wanted.Len() > 0:
			o.add(kinds.DropsOptions.Of(use, ""), "")
		case options != "" && !wanted.Has(options) && o.routedByAnother(use.Value, o.namespace.Name):
			o.add(kinds.SetsOptions.Of(use, " with "+options), "")
		}
	}
}

// minds is false only if the configuration says that there is no Traefik.
func (o *overreach) minds() bool { return ptr.Deref(o.config.Traefik.Present, true) }

// takesWhole counts a name's holder, whatever was adopted on it.
func (o *overreach) takesWhole(host string) bool {
	o.probes-- // The uses bound these.
	return !slices.ContainsFunc(o.refusals([]hosts.Use{kinds.WholeHost(host)}, nil), func(v policy.Violation) bool { return v.Reason != policy.ReasonPathAdopted })
}

// optionsOfOwners asks about each object, since a namespace may have the host through one entrance and not another.
func (o *overreach) optionsOfOwners(host string, others []inventory.Bearer) sets.Set[string] {
	wanted := sets.New[string]()
	for _, other := range others {
		if wanted.Has(other.Mark.Value) {
			continue
		}
		theirs := overreach{Evaluator: o.Evaluator, view: o.view, namespace: o.Namespace(other.Namespace), kind: other.Kind, footprint: other.Footprint()}
		if theirs.takesWhole(host) {
			wanted.Insert(other.Mark.Value)
		}
	}
	return wanted
}
