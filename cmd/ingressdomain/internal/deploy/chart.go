package deploy

import (
	"sigs.k8s.io/yaml"

	"github.com/ingressdomain/admission/internal/core/kinds"
)

type chartKind struct {
	ID             string    `json:"id"`
	Group          string    `json:"group"`
	Resource       string    `json:"resource"`
	Version        string    `json:"version"`
	HasCRD         bool      `json:"hasCRD,omitempty"`
	AlwaysEnforced bool      `json:"alwaysEnforced,omitempty"`
	Triggers       *triggers `json:"triggers,omitempty"`
}

type triggers struct {
	Keys  []string `json:"keys"`
	Stems []string `json:"stems"`
}

func triggersOf(kind *kinds.Kind) *triggers {
	if keys, stems := (kinds.Reader{}).Triggers(kind); len(keys) > 0 {
		return &triggers{keys, append([]string{}, stems...)}
	}
	return nil
}

// ChartTable returns what the chart must know of the kinds and the hooks, as YAML.
func ChartTable() ([]byte, error) {
	// Every kind that is described with no fields has the same triggers, so any one stands for all.
	described, errs := kinds.Describe("pods", "Pod", nil, nil)
	if len(errs) > 0 {
		return nil, errs.ToAggregate()
	}
	table := struct {
		Unchanged         string      `json:"unchanged"`
		GainsHostlessRule string      `json:"gainsHostlessRule"`
		NotOwnCreate      string      `json:"notOwnCreate"`
		DescribedTriggers *triggers   `json:"describedTriggers"`
		Kinds             []chartKind `json:"kinds"`
	}{unchanged, gainsHostlessRule, notOwnCreate, triggersOf(described), nil}
	for _, kind := range kinds.All() {
		resource := kind.Resource()
		table.Kinds = append(table.Kinds, chartKind{kind.String(), resource.Group, resource.Resource, writesOf(kind)[0].APIVersions[0], kind.HasCRD(), kind.AlwaysEnforced(), triggersOf(kind)})
	}
	return yaml.Marshal(table)
}
