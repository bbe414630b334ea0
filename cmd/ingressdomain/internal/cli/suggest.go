package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/policyfile"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/snapshot"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/suggest"
	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/core/kinds"
)

func newSuggest(s streams) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "suggest [PATH...]",
		Short: "Print DomainPolicies under which today's objects pass",
		Long: `Print a small set of DomainPolicies that, with the existing ones, lets today's
objects pass, those of a kind in Warn too. It reads the cluster, or the given files
and folders instead.

It reserves for each namespace the names that it holds, and writes a permit for each
other use. Policies marked REVIEW keep things as they are, hijacks included, so decide
on each before you apply it. They come in an order that is safe to apply.

With --cluster, it prints only the permits that the files need to be admitted there.`,
		Example: "  ingressdomain suggest > policies.yaml\n  ingressdomain suggest --cluster refused.yaml",
	}
	output := addChoice(cmd, "output", "o", "yaml", "output format", "yaml", "json")
	live := cmd.Flags().Bool("cluster", false, "print only the permits that the cluster lacks for the files")
	t := addTarget(cmd, s, "namespace of the objects in files that name none")
	t.addFileFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if *live {
			return t.suggestPermits(cmd.Context(), paths, output.value)
		}
		state, objects, err := t.readForSuggest(cmd.Context(), paths)
		if err != nil {
			return err
		}
		policies, failing := suggest.Policies(state, objects)
		policies, harmed := suggest.Order(state, objects, policies)
		if err := s.printPolicies(output.value, policies); err != nil {
			return err
		}

		marked := suggest.Marked(policies)
		for _, p := range marked {
			s.notef("review %s: %s", p.Name, p.Annotations[policyfile.ReviewAnnotation])
		}
		s.notef("%s for %s, %d marked REVIEW", count(len(policies), "policy", "policies"), countKinds(state.Config, objects, func(o *kinds.Object) *kinds.Kind { return o.Kind }), len(marked))
		s.noteHarmed("no order of these policies is wholly safe", harmed)
		return s.noteFailing(state.Config, failing)
	}
	return cmd
}

func (s streams) noteFailing(cfg *config.Configuration, failing []snapshot.Result) (err error) {
	for _, result := range failing {
		s.notef("no added policy can admit %s: %s", result.Key, result.Violations[0])
		if cfg.EnforcementOf(result.Kind) == config.KindDeny {
			err = errViolations
		}
	}
	return err
}

func (t *target) suggestPermits(ctx context.Context, paths []string, format string) error {
	if len(paths) == 0 {
		return errors.New("--cluster needs the files that are refused; with no flag and no file, suggest reads the cluster alone")
	}
	state, files, err := t.onlineWithFiles(ctx, paths)
	if err != nil {
		return err
	} else if err := cmp.Or(t.reportErrors(files), checkPlan(paths, files)); err != nil {
		return err
	}
	state.Apply(files)
	var refused []*kinds.Object
	for _, result := range state.Admit(files.Objects) {
		if len(result.Violations) > 0 {
			refused = append(refused, result.Object)
		}
	}
	policies, failing := suggest.Permits(state, refused)
	if err := t.printPolicies(format, policies); err != nil {
		return err
	}
	t.notef("%s for %s that the cluster would refuse", count(len(policies), "policy", "policies"), count(len(refused), "object", "objects"))
	return t.noteFailing(state.Config, failing)
}

func (t *target) readForSuggest(ctx context.Context, paths []string) (*snapshot.Snapshot, []*kinds.Object, error) {
	if len(paths) == 0 {
		state, err := t.online(ctx)
		if err != nil {
			return nil, nil, err
		}
		return state, state.Objects(), nil
	}

	state, files, err := t.offline(paths)
	if err != nil {
		return nil, nil, err
	}
	// With an object missing, its hosts could be folded into another's pattern.
	if err := t.reportErrors(files); err != nil {
		return nil, nil, err
	}
	if len(files.Objects) == 0 {
		return nil, nil, errNoObject
	}
	state.Apply(files)
	return state, state.Digests(files.Objects), nil
}

func (s streams) printPolicies(format string, policies []v1alpha1.DomainPolicy) error {
	if format == "yaml" {
		return policyfile.Write(s.out, policies)
	}
	list := v1alpha1.DomainPolicyList{Items: append([]v1alpha1.DomainPolicy{}, policies...)}
	list.APIVersion, list.Kind = "v1", "List"
	return writeJSON(s, list)
}
