package cli

import (
	"encoding/json"
	"fmt"

	"github.com/ingressdomain/admission/internal/snapshot"
	"github.com/ingressdomain/admission/plugin/ingressdomain/policy"
)

// The JSON names in this package are a stable interface.

type resultJSON struct {
	File       string          `json:"file,omitempty"`
	Namespace  string          `json:"namespace"`
	Name       string          `json:"name,omitempty"`
	Allowed    bool            `json:"allowed"`
	Violations []violationJSON `json:"violations"`
	Warnings   []violationJSON `json:"warnings,omitempty"`
}

type violationJSON struct {
	Field   string        `json:"field"`
	Value   string        `json:"value"`
	Reason  policy.Reason `json:"reason"`
	Message string        `json:"message"`
}

func toJSON(file string, result snapshot.Result) resultJSON {
	convert := func(violations []policy.Violation) []violationJSON {
		converted := make([]violationJSON, len(violations))
		for i, v := range violations {
			converted[i] = violationJSON{v.Use.Field(), v.Use.Value, v.Reason, v.Message()}
		}
		return converted
	}
	return resultJSON{file, result.Namespace, result.Name, len(result.Violations) == 0, convert(result.Violations), convert(result.Warnings)}
}

func writeJSON[T any](s streams, value T) error {
	encoder := json.NewEncoder(s.out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// eachFinding visits the violations of a result as errors, and then its warnings.
func eachFinding(result snapshot.Result, visit func(level string, v policy.Violation)) {
	for _, v := range result.Violations {
		visit("error", v)
	}
	for _, v := range result.Warnings {
		visit("warning", v)
	}
}

// conclude sums up on standard error, and returns errViolations if there are any.
func (s streams) conclude(results []snapshot.Result) error {
	var refused, warned int
	for _, result := range results {
		if len(result.Violations) > 0 {
			refused++
		} else if len(result.Warnings) > 0 {
			warned++
		}
	}
	summary := fmt.Sprintf("%s checked, %d in violation", count(len(results), "Ingress", "Ingresses"), refused)
	if warned > 0 {
		summary += fmt.Sprintf(", %d with warnings", warned)
	}
	s.notef("%s", summary)
	if refused > 0 {
		return errViolations
	}
	return nil
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
