package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ingressdomain/admission/internal/core/config"
)

// choice is a flag with a fixed set of values.
type choice struct {
	value string
	valid []string
}

func addChoice(cmd *cobra.Command, name, shorthand, value, usage string, valid ...string) *choice {
	c := &choice{value, valid}
	cmd.Flags().VarP(c, name, shorthand, usage+": "+strings.Join(valid, ", "))
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(valid, cobra.ShellCompDirectiveNoFileComp)) // The flag exists.
	return c
}

func addOutput(cmd *cobra.Command, more ...string) *choice {
	return addChoice(cmd, "output", "o", "text", "output format", append([]string{"text", "json"}, more...)...)
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return "string" }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.valid, value) {
		return fmt.Errorf("must be one of %s", strings.Join(c.valid, ", "))
	}
	c.value = value
	return nil
}

func addOtherKinds(cmd *cobra.Command) *choice {
	return addChoice(cmd, "other-kinds", "", "", "overrides the configuration's enforcement for every kind but Ingress and the plugin's own",
		string(config.KindDeny), string(config.KindWarn), string(config.KindIgnore))
}

// overrideKinds applies --other-kinds. A kind that is ignored by name stays so.
func overrideKinds(cfg *config.Configuration, flag *choice) {
	if flag.value != "" {
		cfg.OtherKinds = config.KindEnforcement(flag.value)
		for i := range cfg.Kinds {
			if entry := &cfg.Kinds[i]; entry.Enforcement != config.KindIgnore {
				entry.Enforcement = cfg.OtherKinds
			}
		}
	}
}
