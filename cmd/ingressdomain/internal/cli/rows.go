package cli

import (
	"fmt"
	"text/tabwriter"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/text"
)

// rows is the table in which explain answers, for an administrator or a tenant. Each row has a
// label and a line.
type rows struct{ *tabwriter.Writer }

func newRows(s streams) rows { return rows{tabwriter.NewWriter(s.out, 0, 0, 2, ' ', 0)} }

func (r rows) add(label string, lines ...string) {
	for _, line := range lines {
		fmt.Fprintf(r, "%s\t%s\n", label, text.Line(line))
		label = ""
	}
}

func (r rows) addSince(since *metav1.Time) {
	if since != nil {
		r.add("Since:", since.UTC().Format(time.RFC3339))
	}
}

func (r rows) addVerdict(v *resultJSON, chain []string) {
	warning := "Rehearsal:"
	if v.Exemption != "" {
		r.add("Verdict:", fmt.Sprintf("%s is let through only by DomainExemption %q", v.Namespace, v.Exemption))
		warning = "Warning:"
	} else if v.Allowed {
		r.add("Verdict:", v.Namespace+" may use it")
	}
	for _, violation := range v.Violations {
		r.add("Verdict:", fmt.Sprintf("%s is refused: %s: %s", v.Namespace, violation.Reason, violation.Message))
	}
	r.add("Chain:", chain...)
	for _, violation := range v.Warnings {
		r.add(warning, fmt.Sprintf("%s: %s", violation.Reason, violation.Message))
	}
}
