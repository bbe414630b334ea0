package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/manifest"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/snapshot"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/text"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// plan is the changes that audit is asked to foretell.
type plan struct {
	paths, deletions, deletedPaths []string
}

func (p *plan) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&p.paths, "filename", "f", nil, "as if these files or folders were applied; - is standard input")
	flags.StringSliceVar(&p.deletions, "delete", nil, "as if KIND/NAME or KIND/NAMESPACE/NAME were deleted first")
	flags.StringArrayVar(&p.deletedPaths, "delete-file", nil, "as if all that is in this file or folder were deleted first")
}

func (p *plan) isEmpty() bool { return len(p.paths)+len(p.deletions)+len(p.deletedPaths) == 0 }

type forecastJSON struct {
	auditJSON
	// New and Ended have only the violations and warnings that differ from today's.
	New   []resultJSON `json:"new"`
	Ended []resultJSON `json:"ended"`
}

func (t *target) forecast(ctx context.Context, p *plan, format string) error {
	state, files, err := t.onlineWithFiles(ctx, p.paths)
	if err != nil {
		return err
	}
	namespace, _, _ := t.kubeconfig.Namespace() // onlineWithFiles would have failed on the same error.
	deleted, err := t.readFiles(p.deletedPaths, cmp.Or(namespace, metav1.NamespaceDefault), state.Config)
	if err != nil {
		return err
	}
	if err := cmp.Or(t.reportErrors(files), t.reportErrors(deleted), checkPlan(p.paths, files), checkPlan(p.deletedPaths, deleted)); err != nil {
		return err
	}

	before, unknown := t.audit(state), t.checkNamespace(state)
	if err := deleteAll(state, p.deletions, deleted); err != nil {
		return err
	}
	harmed, refused := t.carryOut(state, files)
	if err := t.checkNamespace(state); err != nil && unknown != nil {
		return err
	}
	after := t.audit(state)
	added, staying := divide(after.results, before.results)
	ended, _ := divide(before.results, after.results)

	if format == "json" {
		if err := writeJSON(t.streams, forecastJSON{after.toJSON(), allToJSON(added), allToJSON(ended)}); err != nil {
			return err
		}
	} else {
		t.printSection("These would be new:", added)
		t.printSection("These would end:", ended)
		t.printSection("These would stay:", staying)
		t.printOverruled(after.overruled)
	}
	t.noteHarmed("the policies are not in a safe order", harmed)
	t.notef("%s would get a violation or a warning, and %d would lose one", count(len(added), "object", "objects"), len(ended))
	for _, result := range refused {
		t.notef("the write of %s would be refused: %s", result.Key, result.Violations[0])
	}
	if err := t.concludeAudit(state.Config, after); err != nil || len(refused) == 0 {
		return err
	}
	return errViolations
}

func checkPlan(paths []string, files *manifest.Set) error {
	if len(paths) > 0 && len(files.Policies)+len(files.Objects)+len(files.Namespaces)+len(files.Exemptions) == 0 {
		return fmt.Errorf("found no DomainPolicy, Namespace or object with hosts in %s", strings.Join(paths, ", "))
	}
	return nil
}

func deleteAll(state *snapshot.Snapshot, references []string, files *manifest.Set) error {
	for _, p := range files.Policies {
		state.DeletePolicy(p.Object.Name)
	}
	for _, e := range files.Exemptions {
		state.DeleteExemption(e.Object.Name)
	}
	for _, namespace := range files.Namespaces {
		state.DeleteNamespace(namespace.Object.Name)
	}
	gone := sets.New[snapshot.Key]()
	for _, found := range files.Objects {
		gone.Insert(snapshot.KeyOf(found.Digest))
	}
	stored := state.Objects()
	for _, reference := range references {
		kind, name, _ := strings.Cut(reference, "/")
		var remove func(name string) bool
		switch {
		case spellsKind(kind, "DomainPolicy", v1alpha1.DomainPolicies.GroupResource()):
			remove = state.DeletePolicy
		case spellsKind(kind, "DomainExemption", v1alpha1.DomainExemptions.GroupResource()):
			remove = state.DeleteExemption
		case spellsKind(kind, "Namespace", schema.GroupResource{Resource: "namespaces"}):
			remove = state.DeleteNamespace
		}
		if remove != nil && !remove(name) {
			return fmt.Errorf("--delete %q: the cluster has no such %s", reference, strings.TrimPrefix(strings.ToLower(kind), "domain"))
		} else if remove != nil {
			continue
		}
		i := slices.IndexFunc(stored, func(object *kinds.Object) bool {
			return object.String() == name && spellsKind(kind, object.Kind.Name(), object.Kind.Resource())
		})
		if i < 0 {
			return fmt.Errorf("--delete %q: it is neither domainpolicy/NAME, domainexemption/NAME or namespace/NAME, nor KIND/NAMESPACE/NAME of a stored object with hosts", reference)
		}
		gone.Insert(snapshot.KeyOf(stored[i]))
	}
	for key := range gone {
		state.Delete(key)
	}
	return nil
}

// spellsKind accepts the singular or the plural of a kind, in any case, with or without its group.
func spellsKind(word, kind string, resource schema.GroupResource) bool {
	word = strings.TrimSuffix(strings.ToLower(word), "."+resource.Group)
	return word == strings.ToLower(kind) || word == resource.Resource
}

// carryOut applies files. It returns the objects that are in violation only while some of the
// policies are applied, and the writes that the cluster would refuse.
func (t *target) carryOut(state *snapshot.Snapshot, files *manifest.Set) (harmed []snapshot.Key, refused []snapshot.Result) {
	state.Apply(&manifest.Set{Namespaces: files.Namespaces})
	all := func(policy.Ref) bool { return true }
	steps := state.NewSteps(state.State(), state.Objects(), all)
	state.Apply(files)
	// What is in violation once all policies are applied is not the fault of their order either.
	steps.Expected = steps.Expected.Union(state.NewSteps(state.State(), state.Objects(), all).Expected)
	seen := sets.New[snapshot.Key]()
	for _, p := range files.Policies {
		for _, key := range steps.Harms(p.Object) {
			if !seen.Has(key) && (t.namespace == "" || key.Namespace == t.namespace) {
				harmed = append(harmed, key)
				seen.Insert(key)
			}
		}
		steps.Apply(p.Object)
	}

	for _, result := range state.Admit(files.Objects) {
		switch {
		case len(result.Violations) == 0:
		case state.Config.Enforcement == v1alpha1.EnforcementWarn: // The cluster would store it all the same.
			state.SetObject(result.Object)
		default:
			refused = append(refused, result)
		}
	}
	return harmed, refused
}

func (s streams) noteHarmed(why string, harmed []snapshot.Key) {
	if len(harmed) == 0 {
		return
	}
	names := make([]string, len(harmed))
	for i, key := range harmed {
		names[i] = key.String()
	}
	s.notef("note: %s, so while they are applied, these are in violation for a moment: %s", why, text.Some(names))
}

// divide returns the findings of results that others lacks, and those that it has too. A
// warning that becomes an error is new, and a violation whose reason changes is not.
func divide(results, others []snapshot.Result) (only, both []snapshot.Result) {
	type identity struct {
		key   snapshot.Key
		use   hosts.Use
		level string
	}
	known := sets.New[identity]()
	for _, result := range others {
		eachFinding(result, func(level string, v policy.Violation) { known.Insert(identity{result.Key, v.Use, level}) })
	}
	for _, result := range results {
		own, shared := snapshot.Result{Key: result.Key}, snapshot.Result{Key: result.Key}
		eachFinding(result, func(level string, v policy.Violation) {
			part := &own
			if known.Has(identity{result.Key, v.Use, level}) {
				part = &shared
			}
			if level == levelError {
				part.Violations = append(part.Violations, v)
			} else {
				part.Tolerated = append(part.Tolerated, v)
			}
		})
		if len(own.Violations)+len(own.Tolerated) > 0 {
			only = append(only, own)
		}
		if len(shared.Violations)+len(shared.Tolerated) > 0 {
			both = append(both, shared)
		}
	}
	return only, both
}

func (s streams) printSection(title string, results []snapshot.Result) {
	if len(results) > 0 {
		s.printf("%s\n", title)
		s.printResults("  ", results)
	}
}
