package cli

import (
	"context"
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/snapshot"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/text"
	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/kinds"
)

type kindJSON struct {
	Resource    string                 `json:"resource"`
	Kind        string                 `json:"kind"`
	Role        kinds.Role             `json:"role"`
	Enforcement config.KindEnforcement `json:"enforcement"`
	// Editable is set if an eviction can edit the spec of the kind, and delete its objects.
	Editable bool `json:"editable,omitempty"`
	// Served is left out if it is not known.
	Served  *bool  `json:"served,omitempty"`
	Version string `json:"version,omitempty"`
}

func newKinds(s streams) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "kinds",
		Short: "List the kinds of object that are judged",
		Long: `List each kind of object that can name a host, with its role, its enforcement, and
the version in which the cluster serves it. With no kubeconfig, it lists the kinds of
--config, or of the defaults.`,
		Args: takes(cobra.NoArgs),
	}
	output := addOutput(cmd)
	t := addTarget(cmd, s, "")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, served, err := t.readKinds(cmd.Context())
		if err != nil {
			return err
		}
		var rows []kindJSON
		for _, kind := range cfg.AllKinds() {
			row := kindJSON{Resource: kind.String(), Kind: kind.Name(), Role: kind.Role(), Enforcement: cfg.EnforcementOf(kind), Editable: kind.Editable()}
			if found, asked := served[kind]; found.Err != nil {
				s.notef("note: cannot tell whether %s are served: %v", kind, found.Err)
			} else if asked {
				row.Served, row.Version = new(found.Version != ""), found.Version
			}
			rows = append(rows, row)
		}
		defer s.noteIfWarn(cfg)
		if output.value == "json" {
			return writeJSON(s, struct {
				Kinds           []kindJSON `json:"kinds"`
				HostAnnotations []string   `json:"hostAnnotations"`
			}{rows, append(hosts.HostKeys(), cfg.Annotations.Hosts...)})
		}
		return s.printKinds(rows)
	}
	return cmd
}

func (t *target) readKinds(ctx context.Context) (*config.Configuration, map[*kinds.Kind]snapshot.Served, error) {
	cluster, cfg, err := t.connect(ctx)
	if clientcmd.IsEmptyConfig(err) {
		t.notef("note: there is no kubeconfig, so no cluster was asked")
		cfg, err = t.ownConfig()
		return cfg, nil, err
	} else if err != nil {
		return nil, nil, err
	}
	return cfg, cluster.Discover(ctx, cfg.AllKinds()), nil
}

func (s streams) printKinds(rows []kindJSON) error {
	table := tabwriter.NewWriter(s.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RESOURCE\tKIND\tROLE\tENFORCEMENT\tSERVED")
	for _, row := range rows {
		served := row.Version
		if row.Served == nil {
			served = "unknown"
		} else if !*row.Served {
			served = "no"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", row.Resource, row.Kind, row.Role, row.Enforcement, text.Line(served))
	}
	return table.Flush()
}
