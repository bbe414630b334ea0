package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/manifest"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/snapshot"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/core/verdict"
)

type explanation struct {
	Host string `json:"host"`
	// Patterns are most specific first, and the first governs.
	Patterns      []patternJSON   `json:"patterns"`
	UnlistedHosts policy.Unlisted `json:"unlistedHosts"`
	// Owners is empty for a wildcard, and for a name that no pattern governs.
	Owners    []string `json:"owners"`
	FirstCome bool     `json:"firstCome"`
	Claim     string   `json:"claim,omitempty"`
	Holder    string   `json:"holder,omitempty"`
	// Since is when the claim's namespace got it, if that is known.
	Since *metav1.Time `json:"since,omitempty"`
	// Objects are those that use the host.
	Objects []userJSON  `json:"objects"`
	Verdict *resultJSON `json:"verdict,omitempty"`
	Chain   *chainJSON  `json:"chain,omitempty"`
	// Grants lend the host, or a wildcard over it.
	Grants []grantJSON `json:"grants,omitempty"`
	// Permits are those for the host, and for every name below a domain over it.
	Permits []permitJSON `json:"permits,omitempty"`

	holder verdict.Holder
	// unjudged is set if a verdict was asked for, and there is none.
	unjudged bool
}

// newExplanation makes the lists empty, so that JSON has [] for them and not null.
func newExplanation(host string, unlisted policy.Unlisted) *explanation {
	return &explanation{Host: host, UnlistedHosts: unlisted, Patterns: []patternJSON{}, Owners: []string{}, Objects: []userJSON{}}
}

type patternJSON struct {
	Pattern  string       `json:"pattern"`
	Policies []policyJSON `json:"policies"`
	// LosesBecause is empty for the governing pattern.
	LosesBecause string `json:"losesBecause,omitempty"`
}

type userJSON struct {
	Namespace string        `json:"namespace"`
	Name      string        `json:"name"`
	Field     string        `json:"field"`
	Reason    policy.Reason `json:"reason,omitempty"`
	Kind      string        `json:"kind"`
	// Warning is the reason of a violation that is not enforced.
	Warning policy.Reason `json:"warning,omitempty"`
	// AtEdge is set for a use that passes by the Edge privilege, and so holds nothing.
	AtEdge bool `json:"atEdge,omitempty"`
	// Mention is set for a use that never holds its name.
	Mention bool   `json:"mention,omitempty"`
	Group   string `json:"group"`

	// Grant is the one that allows the use, if it needs one.
	Grant *grantJSON `json:"grant,omitempty"`
	// Permit is the first that allows it.
	Permit *permitJSON `json:"permit,omitempty"`

	key snapshot.Key
}

func newExplain(s streams) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "explain HOST",
		Short:             "Say who owns a host, and why",
		Example:           "  ingressdomain explain pay.example.com -n shop\n  ingressdomain explain api.example.com -n payments --path /payments --class internal",
		Args:              takes(cobra.ExactArgs(1)),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	output := addOutput(cmd)
	t := addTarget(cmd, s, "also give the verdict for this namespace")
	var q question
	q.addFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		host, err := parseHost(args[0])
		if err != nil {
			return err
		}
		q.namespace = t.namespace
		scope, err := q.scope()
		if err != nil {
			return err
		}
		state, err := t.online(cmd.Context())
		if apierrors.IsForbidden(err) {
			return t.asTenant(cmd.Context(), err, func(own *tenant) error { return own.explain(cmd.Context(), output.value, host, scope) })
		} else if err != nil {
			return err
		}
		e := explain(state, host)
		if q.namespace != "" {
			result, err := state.JudgeHost(q.namespace, host, scope)
			if err != nil {
				return err
			}
			e.Verdict, e.Chain = new(toJSON("", result)), chainOf(state, host, &q, scope, result)
			if result.AsksVerifier {
				if e.Verdict, err = t.askServer(cmd.Context(), host, scope); err != nil {
					return err
				}
				e.unjudged = e.Verdict == nil
			}
		}
		if output.value == "json" {
			err = writeJSON(s, e)
		} else {
			err = s.printExplanation(e)
		}
		if err == nil && e.Verdict != nil && !e.Verdict.Allowed {
			s.noteIfWarn(state.Config)
			return errViolations
		}
		return err
	}
	return cmd
}

// askServer is for a verdict that rests on the verifier, which only the server can reach. It returns nil if the
// user may make no dry run.
func (t *target) askServer(ctx context.Context, host string, scope hosts.Scope) (*resultJSON, error) {
	cluster, err := t.cluster()
	if err != nil {
		return nil, err
	}
	own := &tenant{streams: t.streams, cluster: cluster, namespace: t.namespace}
	trial, err := own.try(ctx, host, scope)
	if trial == nil {
		return nil, err
	}
	return new(toJSON("", trial.Result)), nil
}

func parseHost(arg string) (string, error) {
	host := strings.ToLower(strings.TrimSuffix(arg, "."))
	if !manifest.IsHost(host) {
		return "", fmt.Errorf("%+.255q is not a hostname; give one in ASCII, with no scheme, port or path", arg)
	}
	return host, nil
}

func explain(state *snapshot.Snapshot, host string) *explanation {
	e := newExplanation(host, state.Config.UnlistedHosts)
	e.Claim, e.Since = state.ClaimOf(host), state.Since[host]
	matches := state.Index.Enforced().Matches(host)
	for i, match := range matches {
		found := patternJSON{Pattern: match.Pattern}
		for _, ref := range match.Policies {
			found.Policies = append(found.Policies, describePolicy(ref, state.Policies[ref]))
		}
		if match.Proved && !matches[0].Proved {
			found.LosesBecause = "a policy outranks a proof"
		} else if i > 0 {
			found.LosesBecause = whyItLoses(match.Pattern, e.Patterns[0].Pattern)
		}
		e.Patterns = append(e.Patterns, found)
	}

	if !strings.HasPrefix(host, "*.") {
		e.FirstCome = e.UnlistedHosts == policy.UnlistedFirstCome
		if len(e.Patterns) > 0 {
			e.Owners = append(e.Owners, state.Owners(host)...)
			e.FirstCome = matches[0].FirstCome
		}
	}
	if e.FirstCome {
		e.holder = state.Evaluator.Holder(host)
		e.Holder = e.holder.Namespace
	}

	for _, object := range state.Objects() {
		for _, use := range object.Uses {
			if !use.IsHost() || use.Value != host {
				continue
			}
			e.Objects = append(e.Objects, describeUser(state, *object, use))
		}
	}
	e.Permits = slices.DeleteFunc(permitsOf(state, policiesOf(state, "")), func(p permitJSON) bool { return !p.isFor(host) })
	for lent := range hosts.Covering(host) {
		for _, grant := range state.State().Objects.Grants(lent) {
			e.Grants = append(e.Grants, describeGrant(grant))
		}
	}
	return e
}

// describeUser judges one use of an object alone.
func describeUser(state *snapshot.Snapshot, object kinds.Object, use hosts.Use) userJSON {
	object.Uses = []hosts.Use{use}
	result := state.Audit(&object)
	user := userJSON{Namespace: object.Namespace, Name: object.Name, Kind: object.Kind.Name(), Field: use.Field(), key: result.Key}
	user.Group, user.Mention = object.Kind.Resource().Group, !use.CanHold()
	user.AtEdge = use.PassesAtEdge() && state.Index.Enforced().IsEdge(state.Evaluator.Namespace(object.Namespace))
	user.Permit = firstPermit(state, result)
	if result.Grant != nil {
		user.Grant = new(describeGrant(result.Grant))
	}
	if len(result.Violations) > 0 {
		user.Reason = result.Violations[0].Reason
	} else if len(result.Tolerated) > 0 {
		user.Warning = result.Tolerated[0].Reason
	}
	return user
}

// whyItLoses names the rightmost labels in which two patterns for one host differ.
func whyItLoses(loser, winner string) string {
	l, w := strings.Split(loser, "."), strings.Split(winner, ".")
	for l[len(l)-1] == w[len(w)-1] {
		l, w = l[:len(l)-1], w[:len(w)-1]
	}
	return fmt.Sprintf("from the right, %q beats %q", w[len(w)-1], l[len(l)-1])
}
