package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/manifest"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/snapshot"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/text"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
)

var errNoObject = errors.New("found no Ingress, or other object that can name a host, in the input")

func newCheck(s streams) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check PATH...",
		Short: "Judge the objects in files, as the cluster would",
		Long: `Judge the objects in files, folders or standard input (-) against the DomainPolicies
and Namespaces found with them. Kustomize overlays are rendered. Helm charts, and kinds
that "ingressdomain kinds" does not list, are skipped.

It needs no cluster. With --cluster, the cluster's configuration, policies, claims
and objects count too, and an object that exists there is judged as an update.`,
		Example: `  ingressdomain check .
  helm template shop ./chart | ingressdomain check --cluster -n shop -`,
		Args: takes(cobra.MinimumNArgs(1)),
	}
	output := addOutput(cmd, "github", "sarif")
	live := cmd.Flags().Bool("cluster", false, "also read the cluster")
	allowEmpty := cmd.Flags().Bool("allow-empty", false, "exit with 0 if no object can name a host; an empty standard input is still an error")
	t := addTarget(cmd, s, "namespace of the objects that name none")
	t.addFileFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		tuneGarbageCollector()
		state, files, err := t.readForCheck(cmd.Context(), paths, *live)
		if err != nil {
			return err
		}
		results, notes := state.Check(files)
		files.Notes = append(files.Notes, notes...)

		if err := s.printChecked(output.value, files, results); err != nil {
			return err
		}
		failure := s.reportErrors(files)
		if len(results) == 0 && !*allowEmpty {
			return cmp.Or(failure, fmt.Errorf("%w; if that is normal here, give --allow-empty", errNoObject))
		}
		for i := 0; *live && i < len(results); i++ {
			s.noteIntruders(state, results[i])
		}
		s.noteIfWarn(state.Config)
		s.noteDoubts(state, files, results)
		s.notePermits(results, "ingressdomain suggest --cluster PATH")
		return cmp.Or(failure, s.conclude(state.Config, results))
	}
	return cmd
}

// tuneGarbageCollector trades memory for speed, since parsing YAML makes much garbage. The limit
// ends that trade when the input is large. The user's own settings come first.
func tuneGarbageCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(300)
		debug.SetMemoryLimit(700 << 20)
	}
}

func (t *target) readForCheck(ctx context.Context, paths []string, live bool) (*snapshot.Snapshot, *manifest.Set, error) {
	if live {
		return t.onlineWithFiles(ctx, paths)
	}
	return t.offline(paths)
}

func (s streams) noteIntruders(state *snapshot.Snapshot, result snapshot.Result) {
	if len(result.Violations) == 0 && result.Object != nil {
		for _, remark := range state.Remarks(result.Object) {
			s.notef("note: %s: %s", result.Key, remark)
		}
	}
}

// noteDoubts says where the cluster's verdict could differ.
func (s streams) noteDoubts(state *snapshot.Snapshot, files *manifest.Set, results []snapshot.Result) {
	if state.Config.Claims.Verifier != nil {
		s.notef("note: the verifier was not asked, and may still refuse a new first-come name")
	}
	if len(results) > 0 && len(state.Policies) == 0 && !slices.ContainsFunc(files.Overlays(), func(overlay *manifest.Set) bool { return len(overlay.Policies) > 0 }) {
		s.notef("note: found no DomainPolicy, so unlistedHosts: %s decides on every name", state.Config.UnlistedHosts)
	}
	unknown := sets.New[string]()
	for _, result := range results {
		if result.Kind == kinds.Proof() && len(result.Violations) == 0 {
			s.noteProof(state, result)
		}
		if result.LacksLabels {
			unknown.Insert(result.Namespace)
		}
		if result.Exemption != nil {
			s.notef("note: %s is let through only by %s", result.Key, result.Exemption)
		}
	}
	if unknown.Len() > 0 {
		s.notef("note: a policy selects by label, but found no Namespace for %s, so no labels are assumed", text.Some(sets.List(unknown)))
	}
}

// noteProof says that a DomainProof has counted for nothing, unless the cluster has verified it.
func (s streams) noteProof(state *snapshot.Snapshot, result snapshot.Result) {
	domain := result.Object.Uses[0].Value
	switch recorded := state.Policies[policy.Ref{Name: policy.ProvedPrefix + domain}]; {
	case recorded != nil && slices.Contains(recorded.Spec.Namespaces, result.Namespace):
	case state.Config.Proofs == nil:
		s.notef("note: %s cannot be verified here, and counts for nothing unless the configuration has proofs.cluster", result.Key)
	default:
		s.notef("note: %s cannot be verified here, so it has counted for nothing; the cluster will look for %s",
			result.Key, policy.DescribeRecord(policy.RecordOf(state.Config.Proofs.Cluster, result.Namespace, domain)))
	}
}

// reportErrors prints the faults in files, and returns errReported if there are any.
func (s streams) reportErrors(files *manifest.Set) error {
	for _, note := range files.Notes {
		s.notef("note: %s", note)
	}
	for _, err := range files.Errors {
		s.notef("error: %v", err)
	}
	if len(files.Errors) > 0 {
		return errReported
	}
	return nil
}
