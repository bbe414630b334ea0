package cli

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/text"
	"github.com/ingressdomain/admission/internal/version"
)

// These types are the part of SARIF 2.1.0 that code scanning reads.

type sarifLog struct {
	Schema  string      `json:"$schema"`
	Version string      `json:"version"`
	Runs    [1]sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name    string      `json:"name"`
			Version string      `json:"version"`
			Rules   []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	Invocations [1]struct {
		ExecutionSuccessful bool `json:"executionSuccessful"`
	} `json:"invocations"`
	Results []sarifResult `json:"results"`
}

type sarifRule struct {
	ID               string    `json:"id"`
	ShortDescription sarifText `json:"shortDescription"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifResult struct {
	RuleID    string          `json:"ruleId"`
	Level     string          `json:"level"`
	Message   sarifText       `json:"message"`
	Locations []sarifLocation `json:"locations,omitempty"`
}

type sarifLocation struct {
	PhysicalLocation struct {
		ArtifactLocation struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region"`
	} `json:"physicalLocation"`
}

// newSARIF returns a log with no results. complete says that all input could be read.
func newSARIF(complete bool) *sarifLog {
	log := &sarifLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0"}
	run := &log.Runs[0]
	run.Tool.Driver.Name, run.Tool.Driver.Version, run.Tool.Driver.Rules = "IngressDomain", version.Get(), []sarifRule{}
	run.Invocations[0].ExecutionSuccessful, run.Results = complete, []sarifResult{}
	return log
}

// sarifMarkup keeps text from being read as a placeholder or a link.
var sarifMarkup = strings.NewReplacer("{", "{{", "}", "}}", "](", `\]\(`)

func (l *sarifLog) add(f finding) {
	run := &l.Runs[0]
	if rules := &run.Tool.Driver.Rules; !slices.ContainsFunc(*rules, func(rule sarifRule) bool { return rule.ID == f.rule }) {
		*rules = append(*rules, sarifRule{f.rule, sarifText{"IngressDomain: " + f.rule}})
	}
	result := sarifResult{RuleID: f.rule, Level: f.level, Message: sarifText{sarifMarkup.Replace(text.Line(f.message))}}
	if f.file != "" {
		uri := url.URL{Path: filepath.ToSlash(filepath.Clean(f.file))}
		if filepath.IsAbs(f.file) {
			uri.Scheme = "file"
		}
		var at sarifLocation
		at.PhysicalLocation.ArtifactLocation.URI, at.PhysicalLocation.Region.StartLine = uri.String(), f.line
		result.Locations = []sarifLocation{at}
	}
	run.Results = append(run.Results, result)
}
