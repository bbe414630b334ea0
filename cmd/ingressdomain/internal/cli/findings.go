package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/manifest"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/snapshot"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/text"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// finding is a violation, a warning or a fault in a file.
type finding struct {
	level, rule string
	// file is empty for a fault that has no line.
	file    string
	line    int
	message string
}

// ruleInvalidInput is the SARIF rule of every fault in a file. A violation has its reason for a rule.
const ruleInvalidInput = "InvalidInput"

// eachLocated visits the findings of the objects that were checked.
func eachLocated(files *manifest.Set, results []snapshot.Result, visit func(finding)) {
	for i, at := range files.Objects {
		subject := fmt.Sprintf("%s %s", results[i].Kind.Name(), results[i].NamespacedName)
		if at.Overlay() != "" {
			subject += " of the overlay " + at.Overlay()
		}
		eachFinding(results[i], func(level string, v policy.Violation) {
			file, line := at.Of(v.Use.Field(), v.Use.Value)
			visit(finding{level, string(v.Reason), file, line, fmt.Sprintf("%s: %s", subject, v)})
		})
	}
}

func eachFault(files *manifest.Set, visit func(finding)) {
	for _, err := range files.Errors {
		if located, ok := errors.AsType[*manifest.Error](err); ok {
			visit(finding{levelError, ruleInvalidInput, located.File, located.Line, located.Err.Error()})
		} else {
			visit(finding{level: levelError, rule: ruleInvalidInput, message: err.Error()})
		}
	}
}

func (s streams) printChecked(format string, files *manifest.Set, results []snapshot.Result) error {
	switch format {
	case "json":
		converted := make([]resultJSON, len(results))
		for i, at := range files.Objects {
			converted[i] = toJSON(at.File(), results[i])
			converted[i].Overlay = at.Overlay()
		}
		return writeJSON(s, struct {
			Results []resultJSON `json:"results"`
		}{converted})
	case "sarif":
		log := newSARIF(len(files.Errors) == 0)
		eachLocated(files, results, log.add)
		eachFault(files, log.add)
		return writeJSON(s, log)
	case "github":
		eachLocated(files, results, s.annotate)
		eachFault(files, s.annotate)
	default:
		eachLocated(files, results, func(f finding) {
			s.printf("%s\n", text.Line(fmt.Sprintf("%s:%d: %s: %s", f.file, f.line, f.level, f.message)))
		})
	}
	return nil
}

var (
	workflowData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	workflowProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// annotate prints a GitHub Actions workflow command.
func (s streams) annotate(f finding) {
	var place string
	if f.file != "" {
		place = fmt.Sprintf("file=%s,line=%d,", text.Line(workflowProperty.Replace(f.file)), f.line)
	}
	s.printf("::%s %stitle=IngressDomain::%s\n", f.level, place, text.Line(workflowData.Replace(f.message)))
}
