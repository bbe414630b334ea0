package verdict

import (
	"slices"
	"testing"

	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
)

func TestWhatAVerdictRestsOn(t *testing.T) {
	enforced := Terms{Widens: true, Takes: true, Refuses: true}
	refusal := func(kind hosts.Kind) Verdict {
		return Verdict{Terms: enforced, hasUses: true, mayBorrow: true, Violations: []policy.Violation{{Use: hosts.Use{Kind: kind}}}}
	}
	for name, tc := range map[string]struct {
		verdict Verdict
		fresh   Facts
		want    []Facts
	}{
		"no use":                 {Verdict{Terms: enforced}, 0, nil},
		"a name by policy":       {Verdict{Terms: enforced, hasUses: true}, 0, []Facts{Synced}},
		"a first-come name":      {Verdict{Terms: enforced, hasUses: true, Plan: &Plan{}}, 0, []Facts{Synced, ClaimsTaken}},
		"a lent name":            {Verdict{Terms: enforced, hasUses: true, Grant: &kinds.Object{}}, 0, []Facts{Synced, Loans}},
		"a refused host":         {refusal(hosts.Name), 0, []Facts{Synced, Policies | Grants, Exemptions}},
		"a refused privilege":    {refusal(hosts.CatchAll), 0, []Facts{Synced, Policies, Exemptions}},
		"a host refused at last": {refusal(hosts.Name), Synced | Policies, []Facts{Grants, Exemptions}},
		"an ended exemption":     {refusal(hosts.Name), (Synced | Loans | Policies | Grants | Exemptions).Outliving(Exemptions), []Facts{Synced, Policies | Grants}},
	} {
		var got []Facts
		for fresh := tc.fresh; tc.verdict.Stale(fresh) != 0; fresh |= got[len(got)-1] {
			got = append(got, tc.verdict.Stale(fresh))
		}
		if !slices.Equal(got, tc.want) {
			t.Errorf("%s: got %#x, want %#x", name, got, tc.want)
		}
	}
}
