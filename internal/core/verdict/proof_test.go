package verdict

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/internal/fixture"
)

func TestWhoHasProvedADomain(t *testing.T) {
	const failed = "failed"
	now := time.Unix(1000_000, 0)
	for name, tc := range map[string]struct {
		owners, askers, named string
		// missing is the hours for which the record has been.
		missing               int
		ownersLeft, withdrawn bool
		want                  string
	}{
		"one that asks and is named":            {askers: "a b", named: "a", want: "a"},
		"several":                               {owners: "a", askers: "a b", named: "a b c", want: "a b"},
		"nobody by another's asking":            {askers: "b", named: "a"},
		"nobody with no record":                 {askers: "a"},
		"nobody after a failure":                {askers: "a", named: failed},
		"a buyer at once":                       {owners: "a", askers: "a b", named: "b", want: "b"},
		"even one that asks in another cluster": {owners: "a", askers: "a", named: "b", want: "b"},
		"an owner without its record":           {owners: "a", askers: "a", want: "a missing"},
		"within the grace":                      {owners: "a", askers: "a", missing: 9, want: "a missing"},
		"and not past it":                       {owners: "a", askers: "a", missing: 10},
		"unless the lookup fails":               {owners: "a", askers: "a", named: failed, missing: 99, want: "a missing"},
		"or the record is back":                 {owners: "a", askers: "a", named: "a", missing: 99, want: "a"},
		"not one that has stopped asking":       {owners: "a"},
		"also within the grace":                 {owners: "a", missing: 1, withdrawn: true},
		"nor beside one that asks":              {owners: "a b", askers: "b", named: failed, want: "b"},
		"one whose namespace is deleted":        {owners: "a", ownersLeft: true, want: "a missing"},
		"and is being restored":                 {owners: "a", missing: 19, want: "a missing"},
		"but not past the hold":                 {owners: "a", ownersLeft: true, missing: 20},
	} {
		t.Run(name, func(t *testing.T) {
			was := Proved{Owners: strings.Fields(tc.owners)}
			if tc.missing > 0 {
				was.MissingSince = now.Add(-time.Duration(tc.missing) * time.Hour)
			}
			e := Evidence{Askers: sets.New(strings.Fields(tc.askers)...), Answered: tc.named != failed, Named: strings.Fields(tc.named), OwnersLeft: tc.ownersLeft, Withdrawn: tc.withdrawn, At: now, Grace: 10 * time.Hour, Hold: 20 * time.Hour}
			is := was.After(e)
			got := strings.Join(is.Owners, " ")
			if !is.MissingSince.IsZero() {
				got += " missing"
			}
			if got != tc.want || !is.After(e).Equal(is) {
				t.Errorf("got %q and then %v, want %q", got, is.After(e), tc.want)
			}
		})
	}
}

func TestAProofIsJudged(t *testing.T) {
	w := contested(t)
	for domain, want := range map[string]string{"Shop.Test.": "", "held.test": "", "co.uk": "ObjectUnreadable", `"*.shop.test"`: "ObjectUnreadable"} {
		if v := w.write(fixture.Object(fixture.Proof, "guest", "mine", "domain: "+domain), nil); summarize(v) != want || v.Plan != nil {
			t.Errorf("%s: got %v, want %q", domain, v.Violations, want)
		}
	}
	for i := range maxProofs + 1 {
		if got := summarize(w.write(fixture.Object(fixture.Proof, "shop", fmt.Sprint("p", i), fmt.Sprintf("domain: d%d.test", i)), nil)); (got == "TooManyProofs") != (i == maxProofs) {
			t.Fatalf("proof %d gets %q", i, got)
		}
	}
}

func TestNoTenantPublishesAProof(t *testing.T) {
	for record, want := range map[string]string{
		"_acme-challenge.a.shop.test":               "",
		"_ingressdomain-challenge.a.shop.test":      "RawConfigForbidden",
		"' _IngressDomain-Challenge.a.shop.test.'":  "RawConfigForbidden",
		"＿ingressdomain-challenge.a.shop.test":      "RawConfigForbidden",
		`'_ingressdomain\055challenge.a.shop.test'`: "RawConfigForbidden",
	} {
		for _, recordType := range []string{"TXT", "CNAME", "NS"} {
			if got := summarize(contested(t).write(fixture.Object(fixture.DNSEndpoint, "shop", "proof", "endpoints: [{recordType: "+recordType+", dnsName: "+record+"}]"), nil)); !strings.HasPrefix(got, want) || want == "" && got != "" {
				t.Errorf("%s %s: got %q", record, recordType, got)
			}
		}
	}
	for recordType, want := range map[string]string{"A": "", "NS": "WildcardUnlisted"} {
		if got := summarize(contested(t).write(fixture.Object("route53.services.k8s.aws/v1alpha1 RecordSet", "shop", "zone", "name: held.test., recordType: "+recordType), nil)); got != want {
			t.Errorf("a RecordSet of the type %s gets %q", recordType, got)
		}
	}
}
