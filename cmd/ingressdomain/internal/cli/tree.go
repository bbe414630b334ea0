package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/snapshot"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/text"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/core/verdict"
)

// domain is a name, wildcard or pattern, and those below it.
type domain struct {
	Name     string       `json:"name"`
	Policies []policyJSON `json:"policies,omitempty"`
	Grants   []grantJSON  `json:"grants,omitempty"`
	Permits  []permitJSON `json:"permits,omitempty"`
	Claim    string       `json:"claim,omitempty"`
	// Since is when that namespace got the claim, if it is known.
	Since *metav1.Time `json:"since,omitempty"`
	// UsedBy are namespaces, and Violators those of them that may not. Warned are those
	// that may not either, but use it in a kind that is in Warn.
	UsedBy    []string `json:"usedBy,omitempty"`
	Violators []string `json:"violators,omitempty"`
	Warned    []string `json:"warned,omitempty"`
	// Intruders are listed for one namespace, on its own names.
	Intruders []v1alpha1.ReportedIntruder `json:"intruders,omitempty"`
	Children  []*domain                   `json:"children,omitempty"`
}

func newTree(s streams) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "tree [DOMAIN]",
		Short:             "Show the cluster's domains with their owners, claims and violations",
		Args:              takes(cobra.MaximumNArgs(1)),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	output := addOutput(cmd)
	t := addTarget(cmd, s, "show only what this namespace owns, borrows, uses or has claimed, and its privileges and permits")

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var top string
		if len(args) > 0 {
			if top, err = parseHost(args[0]); err != nil {
				return err
			}
		}
		state, err := t.onlineWithin(cmd.Context())
		if apierrors.IsForbidden(err) {
			return t.asTenant(cmd.Context(), err, func(own *tenant) error {
				return s.printTree(output.value, top, own.domains(), own.privileges(), own.permits())
			})
		} else if err != nil {
			return err
		}
		domains := collectDomains(state)
		policies := policiesOf(state, t.namespace)
		if t.namespace == "" {
			return s.printTree(output.value, top, domains, nil, slices.DeleteFunc(permitsOf(state, policies), func(p permitJSON) bool { return p.domain() == "" }))
		}
		namespace := state.Evaluator.Namespace(t.namespace)
		owned := sets.New(policies...)
		domains.addIntruders(state.IntrudersOn(t.namespace))
		maps.DeleteFunc(domains, func(_ string, d *domain) bool { return len(d.Intruders) == 0 && !d.concerns(state, namespace, owned) })
		return s.printTree(output.value, top, domains, privilegesOf(state, policies), permitsOf(state, policies))
	}
	return cmd
}

// privilegeJSON is a privilege of one namespace.
type privilegeJSON struct {
	v1alpha1.ReportedPrivilege
	// Policy gives it. A tenant is not told.
	Policy *policyJSON `json:"policy,omitempty"`
}

func privilegesOf(state *snapshot.Snapshot, policies []policy.Ref) (privileges []privilegeJSON) {
	for _, ref := range policies {
		p := state.Policies[ref]
		for _, privilege := range p.Spec.Privileges {
			privileges = append(privileges, privilegeJSON{v1alpha1.ReportedPrivilege{Privilege: privilege, Through: (*v1alpha1.ReportedEntrances)(p.Spec.Through)}, new(describePolicy(ref, p))})
		}
	}
	return privileges
}

// printTree prints the domains at and below top, and returns errViolations if one of those has any.
func (s streams) printTree(format, top string, domains domainSet, privileges []privilegeJSON, permits []permitJSON) (err error) {
	var hostless []permitJSON
	for _, p := range permits {
		if p.domain() == "" {
			hostless = append(hostless, p)
		} else {
			domains.get(p.domain()).Permits = append(domains.get(p.domain()).Permits, p)
		}
	}
	violations := false
	for name, d := range domains {
		if top != "" && !strings.HasSuffix("."+name, "."+top) {
			delete(domains, name)
		} else {
			violations = violations || len(d.Violators) > 0
		}
	}

	roots := arrange(domains)
	if format == "json" {
		err = writeJSON(s, struct {
			Domains    []*domain       `json:"domains"`
			Privileges []privilegeJSON `json:"privileges,omitempty"`
			Permits    []permitJSON    `json:"permits,omitempty"`
		}{append([]*domain{}, roots...), privileges, hostless})
	} else {
		for _, root := range roots {
			s.printDomain(root, "", "")
		}
		s.printPrivileges(privileges)
		s.printPermits("Permits with no host:", hostless)
	}
	if len(roots) == 0 {
		s.notef("No domains found.")
	}
	if err == nil && violations {
		return errViolations
	}
	return err
}

func (s streams) printPrivileges(privileges []privilegeJSON) {
	if len(privileges) > 0 {
		s.printf("\nPrivileges:\n")
	}
	for _, p := range privileges {
		line := string(p.Privilege) + describeThrough((*v1alpha1.Entrances)(p.Through))
		if p.Policy != nil {
			line = fmt.Sprintf("%s  %s", p.Privilege, p.Policy)
		}
		s.printf("  %s\n", text.Line(line))
	}
}

type domainSet map[string]*domain

func (all domainSet) get(name string) *domain {
	if all[name] == nil {
		all[name] = &domain{Name: name}
	}
	return all[name]
}

func (all domainSet) addIntruders(intruders []v1alpha1.ReportedIntruder) {
	for _, in := range intruders {
		all.get(in.Host).Intruders = append(all.get(in.Host).Intruders, in)
	}
}

func collectDomains(state *snapshot.Snapshot) domainSet {
	all := domainSet{}
	for ref, p := range state.Policies {
		for _, pattern := range p.Spec.Hosts {
			all.get(pattern).Policies = append(all.get(pattern).Policies, describePolicy(ref, p))
		}
	}
	for _, d := range all {
		slices.SortFunc(d.Policies, func(a, b policyJSON) int { return cmp.Compare(a.String(), b.String()) })
	}
	for host, namespace := range state.Claims() {
		// A policy may have outranked it.
		if held := state.Evaluator.Holder(host); held.Basis == verdict.ByClaim && state.Index.Enforced().IsFirstCome(host) {
			all.get(host).Claim, all.get(host).Since = namespace, state.Since[host]
		}
	}
	objects := state.Objects()
	for host, namespaces := range snapshot.Users(objects) {
		all.get(host).UsedBy = namespaces
	}
	for _, object := range objects {
		for i := 0; object.Grant != nil && i < len(object.Uses); i++ {
			lent := all.get(object.Uses[i].Value)
			lent.Grants = append(lent.Grants, describeGrant(object))
		}
	}
	results := auditAll(state, objects)
	for host, namespaces := range violators(results, refusals) {
		all.get(host).Violators = sets.List(namespaces)
	}
	for host, namespaces := range violators(results, func(r snapshot.Result) []policy.Violation { return r.Tolerated }) {
		all.get(host).Warned = sets.List(namespaces)
	}
	return all
}

func (d *domain) concerns(state *snapshot.Snapshot, namespace policy.Namespace, owned sets.Set[policy.Ref]) bool {
	return d.Claim == namespace.Name || slices.Contains(d.UsedBy, namespace.Name) || slices.Contains(d.Violators, namespace.Name) ||
		slices.ContainsFunc(d.Policies, func(p policyJSON) bool { return owned.Has(policy.Ref{Name: p.Name, Configured: p.Configured}) }) ||
		slices.ContainsFunc(state.State().Objects.Grants(d.Name), func(grant *kinds.Object) bool {
			named, _ := grant.Grant.Names(namespace)
			return named
		})
}

// arrange hangs each domain under its parent, and returns the roots. It makes the parents that
// are missing.
func arrange(all domainSet) []*domain {
	root := &domain{}
	for unhung := slices.Collect(maps.Keys(all)); len(unhung) > 0; unhung = unhung[1:] {
		name, parent := unhung[0], root
		if _, above, hasParent := strings.Cut(name, "."); hasParent {
			if all[above] == nil {
				unhung = append(unhung, above)
			}
			parent = all.get(above)
		}
		parent.Children = append(parent.Children, all[name])
	}
	root.tidy()
	return root.Children
}

// tidy sorts, and skips the names that only lead to one other.
func (d *domain) tidy() {
	slices.SortFunc(d.Children, func(a, b *domain) int { return cmp.Compare(a.Name, b.Name) })
	for i, child := range d.Children {
		for len(child.Children) == 1 && len(child.facts()) == 0 {
			child = child.Children[0]
		}
		d.Children[i] = child
		child.tidy()
	}
}

func (d *domain) facts() []string {
	var facts []string
	for _, p := range d.Policies {
		facts = append(facts, p.String())
	}
	for _, grant := range d.Grants {
		facts = append(facts, grant.String())
	}
	for _, p := range d.Permits {
		if line := p.brief(); !slices.Contains(facts, line) {
			facts = append(facts, line)
		}
	}
	if d.Claim != "" {
		facts = append(facts, "claimed by "+d.Claim)
	}
	if len(d.UsedBy) > 0 {
		facts = append(facts, "used by "+text.Some(d.UsedBy))
	}
	if len(d.Violators) > 0 {
		facts = append(facts, "VIOLATION by "+text.Some(d.Violators))
	}
	var intruders []string
	for _, in := range d.Intruders {
		intruders = append(intruders, in.Kind+" at "+in.Path)
	}
	if len(intruders) > 0 {
		facts = append(facts, "INTRUDER: "+text.Some(intruders))
	}
	if len(d.Warned) > 0 {
		facts = append(facts, "warning for "+text.Some(d.Warned))
	}
	return facts
}

func (s streams) printDomain(d *domain, branch, indent string) {
	s.printf("%s%s\n", branch, text.Line(strings.TrimSpace(d.Name+"  "+strings.Join(d.facts(), "; "))))
	for i, child := range d.Children {
		if i < len(d.Children)-1 {
			s.printDomain(child, indent+"├── ", indent+"│   ")
		} else {
			s.printDomain(child, indent+"└── ", indent+"    ")
		}
	}
}
