package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/admitomatic"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/manifest"
)

func newImport(s streams) *cobra.Command {
	from := &cobra.Command{
		Use:   "admitomatic FILE",
		Short: "Convert the text-protobuf configuration of the admitomatic webhook",
		Args:  takes(cobra.ExactArgs(1)),
	}
	output := addChoice(from, "output", "o", "yaml", "output format", "yaml", "json")
	from.RunE = func(_ *cobra.Command, args []string) error {
		text, err := manifest.ReadFile(args[0], s.in)
		if err != nil {
			return err
		}
		policies, overlaps, err := admitomatic.Convert(text)
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		for _, overlap := range overlaps {
			s.notef("overlap: %s", overlap)
		}
		return s.printPolicies(output.value, policies)
	}

	cmd := &cobra.Command{
		Use:   "import",
		Short: "Convert another tool's configuration to DomainPolicies",
		RunE: func(*cobra.Command, []string) error {
			return errors.New("the only format is admitomatic\nusage: " + from.UseLine())
		},
	}
	cmd.AddCommand(from)
	return cmd
}
