package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/manifest"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/snapshot"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/text"
	"github.com/ingressdomain/admission/internal/core/config"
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
and objects count too, and an object that exists there is judged as an update.
With only a tenant's rights, that is done by dry runs.`,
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
		found, err := t.check(cmd.Context(), paths, *live)
		if err != nil {
			return err
		}
		files, results := found.files, found.results
		if err := s.printChecked(output.value, files, results); err != nil {
			return err
		}
		failure := s.reportErrors(files)
		if len(results) == 0 && !*allowEmpty {
			return cmp.Or(failure, fmt.Errorf("%w; if that is normal here, give --allow-empty", errNoObject))
		}
		if state := found.state; state != nil {
			for i := 0; *live && i < len(results); i++ {
				s.noteIntruders(state, results[i])
			}
			s.noteIfWarn(state.Config)
			s.noteDoubts(state, results)
		}
		s.noteRemedies(results)
		return cmp.Or(failure, s.conclude(files.Config, results, found.caveat))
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

// checked has a result for each object of its files.
type checked struct {
	files   *manifest.Set
	results []snapshot.Result
	// state is nil if the verdicts are the server's.
	state *snapshot.Snapshot
	// caveat ends the last line.
	caveat string
}

func (t *target) check(ctx context.Context, paths []string, live bool) (found checked, err error) {
	if !live {
		found.state, found.files, err = t.offline(paths)
	} else if found.state, found.files, err = t.onlineWithFiles(ctx, paths); apierrors.IsForbidden(err) {
		return t.checkByDryRuns(ctx, paths, err)
	}
	if err != nil {
		return found, err
	}
	found.state.Apply(found.files)
	found.results = found.state.Admit(found.files.Objects)
	if !live && len(found.state.Policies) == 0 {
		found.caveat = ", but with no DomainPolicy and no cluster, so not for who owns a name or has a privilege; add --cluster"
	}
	return found, nil
}

// checkByDryRuns is for a user who cannot read the cluster.
func (t *target) checkByDryRuns(ctx context.Context, paths []string, forbidden error) (found checked, err error) {
	if t.configFile != "" || t.otherKinds.value != "" {
		return found, fmt.Errorf("%w\nwithout --config and --other-kinds, a tenant's rights are enough", forbidden)
	}
	cluster, err := t.cluster()
	if err != nil {
		return found, err
	}
	defaults, _ := config.Load(nil)             // They are valid.
	namespace, _, _ := t.kubeconfig.Namespace() // onlineWithFiles would have failed on the same error.
	t.files.AnyAnnotation = true
	if found.files, err = t.readFiles(paths, namespace, defaults); err != nil {
		return found, err
	}
	t.notef("note: you cannot read the whole cluster, so each object is judged by a dry run, alone and against what is stored")
	files, objects, unjudged := found.files, found.files.Objects, 0
	if len(files.Policies)+len(files.Exemptions)+len(files.Namespaces) > 0 {
		t.notef("note: so the policies, exemptions and Namespaces in the files do not count")
	}
	files.Objects = nil
	for _, object := range objects {
		switch trial, err := cluster.Try(ctx, object); {
		case errors.Is(err, snapshot.ErrMayNotTry) && object.Digest.Kind.IsOwn():
			t.notef("note: %s is not checked, since you may not write it", snapshot.KeyOf(object.Digest))
		case err != nil:
			files.Errors = append(files.Errors, &manifest.Error{File: object.File(), Line: object.Line(""), Err: err})
		case trial.Judged || !object.Digest.IsEmpty():
			files.Objects, found.results = append(files.Objects, object), append(found.results, trial.Result)
			if !trial.Judged {
				unjudged++
			}
		}
	}
	if unjudged > 0 {
		found.caveat = fmt.Sprintf(", but the cluster did not judge %d of them, so the plugin is off or ignores their kind", unjudged)
	}
	return found, nil
}

// noteRemedies says, once for each namespace that is refused, which names it has.
func (s streams) noteRemedies(results []snapshot.Result) {
	told := sets.New[string]()
	for _, result := range results {
		if len(result.Violations) > 0 && len(result.Owned) > 0 && !told.Has(result.Namespace) {
			told.Insert(result.Namespace)
			s.notef("note: the names of %s include %s", result.Namespace, strings.Join(result.Owned, ", "))
		}
		if result.Exemption != nil {
			s.notef("note: %s is let through only by %s", result.Key, result.Exemption)
		}
	}
	s.notePermits(results, "ingressdomain suggest --cluster PATH")
}

func (s streams) noteIntruders(state *snapshot.Snapshot, result snapshot.Result) {
	if len(result.Violations) == 0 && result.Object != nil {
		for _, remark := range state.Remarks(result.Object) {
			s.notef("note: %s: %s", result.Key, remark)
		}
	}
}

// noteDoubts says where the cluster's verdict could differ.
func (s streams) noteDoubts(state *snapshot.Snapshot, results []snapshot.Result) {
	if slices.ContainsFunc(results, func(r snapshot.Result) bool { return r.AsksVerifier }) {
		s.notef("note: the verifier was not asked, and may still refuse a new first-come name, or move one that is held")
	}
	if len(results) > 0 && len(state.Policies) == 0 {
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
