// Package cli implements the ingressdomain command.
package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/text"
	"github.com/ingressdomain/admission/internal/version"
)

// exitCode ends a command that has already said why.
type exitCode int

const (
	errViolations exitCode = 1
	errReported   exitCode = 2
)

func (e exitCode) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

// streams are a command's input and output. A failed write to out is reported when
// it is flushed.
type streams struct {
	in  io.Reader
	out *bufio.Writer
	err io.Writer
}

func (s streams) printf(format string, args ...any) { fmt.Fprintf(s.out, format, args...) }

// notef writes one line to standard error, after the output so far.
func (s streams) notef(format string, args ...any) {
	_ = s.out.Flush()
	fmt.Fprintln(s.err, text.Line(fmt.Sprintf(format, args...)))
}

// Run runs a command line, and returns 0 if all is clean, 1 for violations, and 2
// for errors.
func Run(args []string, in io.Reader, out, errOut io.Writer) int {
	s := streams{in, bufio.NewWriter(out), errOut}
	root := &cobra.Command{
		Use:           "ingressdomain",
		Short:         "Check, explain and enforce who owns each hostname in a cluster",
		Long:          "Check, explain and enforce who owns each hostname in a cluster.\n\nThe exit code is 0 if all is clean, 1 for violations, and 2 for errors.",
		Version:       version.Get(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(newCheck(s), newExplain(s), newTree(s), newAudit(s), newSuggest(s), newKinds(s), newImport(s), newWebhook(s))
	root.SetOut(s.out)
	root.SetErr(errOut)
	root.SetArgs(args[1:])
	switch program := filepath.Base(args[0]); {
	case strings.HasPrefix(program, "kubectl-"):
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl ingressdomain"}
	case strings.HasPrefix(program, "kubectl_complete-"):
		root.SetArgs(append([]string{cobra.ShellCompRequestCmd}, args[1:]...))
	}

	err := root.Execute()
	err = cmp.Or(s.out.Flush(), err)
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	for line := range strings.Lines("error: " + err.Error()) {
		s.notef("%s", strings.TrimSpace(line))
	}
	return int(errReported)
}

// takes is a cobra.PositionalArgs whose error shows the usage line.
func takes(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if err := check(cmd, args); err != nil {
			return fmt.Errorf("%w\nusage: %s", err, cmd.UseLine())
		}
		return nil
	}
}
