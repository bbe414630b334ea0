package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/snapshot"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/text"
	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/core/verdict"
)

// The JSON names in this package are a stable interface.

type resultJSON struct {
	File       string            `json:"file,omitempty"`
	Namespace  string            `json:"namespace"`
	Name       string            `json:"name,omitempty"`
	Allowed    bool              `json:"allowed"`
	Violations []verdict.Finding `json:"violations"`
	Warnings   []verdict.Finding `json:"warnings,omitempty"`
	Kind       string            `json:"kind"`
	Group      string            `json:"group"`
	// Overlay is the folder of the kustomize overlay that rendered it.
	Overlay string `json:"overlay,omitempty"`
	// Exemption names the DomainExemption without which it would be refused.
	Exemption string `json:"exemption,omitempty"`
}

func toJSON(file string, result snapshot.Result) resultJSON {
	converted := resultJSON{
		File: file, Namespace: result.Namespace, Name: result.Name, Kind: result.Kind.Name(), Group: result.Kind.Resource().Group,
		Allowed: len(result.Violations) == 0, Violations: verdict.FindingsOf(result.Violations), Warnings: verdict.FindingsOf(result.Warnings()),
	}
	if result.Exemption != nil {
		converted.Exemption = result.Exemption.Name
	}
	return converted
}

func writeJSON[T any](s streams, value T) error {
	encoded, err := json.MarshalIndent(value, "", "  ")
	for line := range bytes.Lines(append(encoded, '\n')) {
		_, _ = s.out.WriteString(text.JSON(string(line))) // The flush reports a failure.
	}
	return err
}

// The levels of a finding, as text, GitHub and SARIF all spell them.
const (
	levelError   = "error"
	levelWarning = "warning"
)

// eachFinding visits the violations of a result as errors, and then its warnings.
func eachFinding(result snapshot.Result, visit func(level string, v policy.Violation)) {
	for _, v := range result.Violations {
		visit(levelError, v)
	}
	for _, v := range result.Warnings() {
		visit(levelWarning, v)
	}
}

// conclude sums up on standard error, and returns errViolations if there are any.
func (s streams) conclude(cfg *config.Configuration, results []snapshot.Result, caveat string) error {
	var refused, warned, adopted int
	var unenforced bool
	for _, result := range results {
		if len(result.Violations) > 0 {
			refused++
		} else if len(result.Warnings()) > 0 {
			warned++
		}
		adopted += min(len(result.Adopted), 1)
		unenforced = unenforced || len(result.Tolerated) > 0 && cfg.EnforcementOf(result.Kind) == config.KindWarn
	}
	if unenforced {
		s.notef("note: the violations of a kind in Warn are warnings; --other-kinds Deny makes them errors")
	}
	summary := fmt.Sprintf("%s checked, %d in violation", countKinds(cfg, results, func(r snapshot.Result) *kinds.Kind { return r.Kind }), refused)
	if warned > 0 {
		summary += fmt.Sprintf(", %d with warnings", warned)
	}
	if adopted > 0 {
		summary += fmt.Sprintf(", %d with adopted uses", adopted)
	}
	s.notef("%s%s", summary, caveat)
	if refused > 0 {
		return errViolations
	}
	return nil
}

// countKinds says how many items there are of each kind, as in "2 Ingresses, 1 Gateway".
func countKinds[T any](cfg *config.Configuration, items []T, kindOf func(T) *kinds.Kind) string {
	counts := map[string]int{} // By name, which some kinds of different groups share.
	for _, item := range items {
		counts[kindOf(item).Name()]++
	}
	var amounts []string
	for _, kind := range cfg.AllKinds() {
		if n := counts[kind.Name()]; n > 0 {
			amounts = append(amounts, count(n, kind.Name(), kind.Plural()))
			delete(counts, kind.Name())
		}
	}
	return cmp.Or(strings.Join(amounts, ", "), "0 objects")
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
