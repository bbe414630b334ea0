package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/snapshot"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// question is what explain is asked beyond the host.
type question struct {
	namespace, path              string
	classes, gateways, albGroups []string
}

func (q *question) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&q.path, "path", "", "with -n, ask for this path prefix and not the whole host")
	flags.StringSliceVar(&q.classes, "class", nil, "with -n, ask for an object of this class")
	flags.StringSliceVar(&q.gateways, "gateway", nil, "with -n, ask for a route on this NAMESPACE/NAME")
	flags.StringSliceVar(&q.albGroups, "alb-group", nil, "with -n, ask for an Ingress in this ALB group")
}

func (q *question) scope() (scope hosts.Scope, err error) {
	for kind, names := range [...][]string{hosts.EntranceClass: q.classes, hosts.EntranceGateway: q.gateways, hosts.EntranceALBGroup: q.albGroups} {
		for _, name := range names {
			scope.Entrances = append(scope.Entrances, hosts.Entrance{Kind: hosts.EntranceKind(kind), Name: name})
		}
	}
	if q.path != "" {
		scope.Paths = []hosts.Path{{Value: q.path}}
	}
	switch {
	case q.path != "" && !strings.HasPrefix(q.path, "/"):
		err = fmt.Errorf(`the path %.255q must begin with "/"`, q.path)
	case q.namespace == "" && len(scope.Paths)+len(scope.Entrances) > 0:
		err = errors.New("a path or an entrance bears only on a namespace's verdict, so give -n too")
	}
	return scope, err
}

// chainJSON is what decided a namespace's verdict. A link that played no part is left out.
type chainJSON struct {
	Policy *policyJSON `json:"policy,omitempty"`
	Grant  *grantJSON  `json:"grant,omitempty"`
	Permit *permitJSON `json:"permit,omitempty"`
	// Path is the prefix that governs, if the policy has paths.
	Path string `json:"path,omitempty"`
	// Entrances are those that were asked for, if the policy lists any.
	Entrances []string `json:"entrances,omitempty"`
}

func chainOf(state *snapshot.Snapshot, host string, q *question, scope hosts.Scope, result snapshot.Result) *chainJSON {
	chain, owner := &chainJSON{Permit: firstPermit(state, result)}, q.namespace
	if result.Grant != nil {
		chain.Grant, owner = new(describeGrant(result.Grant)), result.Grant.Namespace
	}
	ref, prefix, found := state.Index.Enforced().Governor(state.Evaluator.Namespace(owner), host, cmp.Or(q.path, "/"), scope.Entrances)
	if !found {
		return chain
	}
	chain.Policy = new(describePolicy(ref, state.Policies[ref]))
	if len(chain.Policy.Paths) > 0 {
		chain.Path = prefix
	}
	if chain.Policy.Through != nil {
		for _, entrance := range scope.Entrances {
			chain.Entrances = append(chain.Entrances, policy.DescribeEntrance(entrance))
		}
	}
	return chain
}

func (c *chainJSON) links() (links []string) {
	if c.Policy != nil {
		links = append(links, c.Policy.String())
	}
	if c.Grant != nil {
		links = append(links, c.Grant.String())
	}
	if c.Permit != nil {
		links = append(links, c.Permit.String())
	}
	if c.Path != "" {
		links = append(links, "the prefix "+c.Path)
	}
	if c.Policy != nil && c.Policy.Through != nil && len(c.Entrances) == 0 {
		links = append(links, "no entrance; give one with --class or --gateway")
	}
	return append(links, c.Entrances...)
}
