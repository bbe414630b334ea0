package controller

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/fixture"
)

func TestALookupCallsForAPassOnlyIfAStatusMayChange(t *testing.T) {
	named, missing := sighting{named: []string{"shop"}}, sighting{}
	for name, tc := range map[string]struct {
		// said has the status and reason of each proof that the namespace has of the domain.
		said    []string
		lookups []sighting
		passes  uint64
	}{
		"confirmed":             {[]string{`"True", reason: Proved`}, []sighting{named, named}, 0},
		"gone before the first": {[]string{`"True", reason: Proved`}, []sighting{missing, missing}, 1},
		"gone later":            {[]string{`"True", reason: Proved`}, []sighting{named, missing}, 1},
		"back":                  {[]string{`"True", reason: LookupFailed`}, []sighting{named, named}, 1},
		"one of two is new":     {[]string{`"True", reason: Proved`, `"False", reason: Pending`}, []sighting{named}, 1},
		"never there":           {[]string{`"False", reason: Pending`}, []sighting{missing, missing}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			cfg, err := config.Load(strings.NewReader("proofs: {cluster: prod.test}"))
			fixture.Must(t, err)
			var passes atomic.Uint64
			p := (&Controller{caches: Caches{Config: cfg}}).newProver(&passes)
			defer p.lookups.ShutDown()
			defer p.records.ShutDown()
			p.replace(nil)
			for i, said := range tc.said {
				object := fixture.Object(fixture.Proof, "shop", fmt.Sprint("p", i), "domain: shop.test")
				object.Object["status"] = fixture.Object(fixture.Proof, "", "", "conditions: [{type: Ready, status: "+said+"}]").Object["spec"]
				proof := &subject[proofSpec]{key: key{Namespace: "shop", Name: object.GetName()}}
				_, proof.spec = digestProof(object)
				p.put(proof.key, proof)
			}
			for _, found := range tc.lookups {
				p.note(key{Namespace: "shop", Name: "shop.test"}, found, time.Now())
			}
			if got := passes.Load(); got != tc.passes {
				t.Errorf("got %d passes, want %d", got, tc.passes)
			}
		})
	}
}
