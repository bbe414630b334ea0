package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/manifest"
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

Policies marked REVIEW share a host or grant a privilege. They keep things as they
are, hijacks included, so decide on each before you apply it. They come in an order
that is safe to apply.`,
		Example: "  ingressdomain suggest > policies.yaml",
	}
	output := addChoice(cmd, "output", "o", "yaml", "output format", "yaml", "json")
	t := addTarget(cmd, s, "namespace of the objects in files that name none")
	t.addFileFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		state, objects, err := t.readForSuggest(cmd.Context(), paths)
		if err != nil {
			return err
		}
		policies, failing := suggest.Policies(state, objects)
		policies, harmed := suggest.Order(state, objects, policies)
		if err := s.printPolicies(output.value, policies); err != nil {
			return err
		}

		review := 0
		for _, p := range policies {
			if p.Annotations[policyfile.ReviewAnnotation] != "" {
				review++
			}
		}
		s.notef("%s for %s, %d marked REVIEW", count(len(policies), "policy", "policies"), countKinds(state.Config, objects, func(o *kinds.Object) *kinds.Kind { return o.Kind }), review)
		s.noteHarmed("no order of these policies is wholly safe", harmed)
		for _, result := range failing {
			s.notef("no added policy can admit %s: %s", result.Key, result.Violations[0])
			if state.Config.EnforcementOf(result.Kind) == config.KindDeny {
				err = errViolations
			}
		}
		return err
	}
	return cmd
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
	if len(files.AllObjects()) == 0 {
		return nil, nil, errNoObject
	}
	state.Apply(files)
	for _, siblings := range files.Siblings {
		agreed, disputed := manifest.Agreed(siblings)
		state.Apply(agreed)
		for _, ref := range disputed {
			t.notef("note: overlays differ on the %s, so it is left out, and a suggestion may go against it; name one overlay to have it count", ref)
		}
	}
	var objects []*kinds.Object
	for _, found := range files.AllObjects() {
		objects = append(objects, state.Digest(found))
	}
	return state, objects, nil
}

func (s streams) printPolicies(format string, policies []v1alpha1.DomainPolicy) error {
	if format == "yaml" {
		return policyfile.Write(s.out, policies)
	}
	list := v1alpha1.DomainPolicyList{Items: append([]v1alpha1.DomainPolicy{}, policies...)}
	list.APIVersion, list.Kind = "v1", "List"
	return writeJSON(s, list)
}
