package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/policyfile"
	"github.com/ingressdomain/admission/internal/snapshot"
	"github.com/ingressdomain/admission/internal/suggest"
	"github.com/ingressdomain/admission/plugin/ingressdomain/claims"
)

func newSuggest(s streams) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "suggest [PATH...]",
		Short: "Print DomainPolicies under which today's Ingresses pass",
		Long: `Print a small set of DomainPolicies that, with the existing ones, lets today's
Ingresses pass. It reads the cluster, or the given files and folders instead.

Policies marked REVIEW share a host or grant a privilege. They keep things as they
are, hijacks included, so decide on each before you apply it.`,
		Example: "  ingressdomain suggest > policies.yaml",
	}
	output := addChoice(cmd, "output", "o", "yaml", "output format", "yaml", "json")
	t := addTarget(cmd, s, "namespace of the Ingresses in files that name none")

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		state, ingresses, err := t.readForSuggest(cmd.Context(), paths)
		if err != nil {
			return err
		}
		policies, failing := suggest.Policies(state, ingresses)
		if err := s.printPolicies(output.value, policies); err != nil {
			return err
		}

		review := 0
		for _, p := range policies {
			if p.Annotations[policyfile.ReviewAnnotation] != "" {
				review++
			}
		}
		s.notef("%s for %s, %d marked REVIEW", count(len(policies), "policy", "policies"), count(len(ingresses), "Ingress", "Ingresses"), review)
		for _, result := range failing {
			s.notef("no added policy can admit %s: %s", result.NamespacedName, result.Violations[0])
		}
		if len(failing) > 0 {
			return errViolations
		}
		return nil
	}
	return cmd
}

func (t *target) readForSuggest(ctx context.Context, paths []string) (*snapshot.Snapshot, []*claims.Ingress, error) {
	if len(paths) == 0 {
		state, err := t.online(ctx, nil)
		if err != nil {
			return nil, nil, err
		}
		return state, state.Ingresses(), nil
	}

	state, files, err := t.offline(paths)
	if err != nil {
		return nil, nil, err
	}
	// With an Ingress missing, its hosts could be folded into another's pattern.
	if err := t.reportErrors(files); err != nil {
		return nil, nil, err
	}
	if len(files.Ingresses) == 0 {
		return nil, nil, errNoIngress
	}
	state.Apply(files)
	var ingresses []*claims.Ingress
	for _, ing := range files.Ingresses {
		ingresses = append(ingresses, state.Digest(ing.Object))
	}
	return state, ingresses, nil
}

func (s streams) printPolicies(format string, policies []v1alpha1.DomainPolicy) error {
	if format == "yaml" {
		return policyfile.Write(s.out, policies)
	}
	list := v1alpha1.DomainPolicyList{Items: append([]v1alpha1.DomainPolicy{}, policies...)}
	list.APIVersion, list.Kind = "v1", "List"
	return writeJSON(s, list)
}
