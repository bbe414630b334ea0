package claims

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/core/verdict"
	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/internal/live/feed"
)

func (w *world) request(namespace string, names ...string) write {
	return write{Namespace: namespace, Uses: w.ingress(namespace, "new", names...).Uses}
}

func summarize(violations []policy.Violation) string {
	var all []string
	for _, v := range violations {
		all = append(all, strings.TrimSpace(fmt.Sprint(v.Reason, " ", v.Use.Value, " ", v.Holder)))
	}
	return strings.Join(all, ", ")
}

func TestTake(t *testing.T) {
	claimed := func(host, namespace string) func(*world) { return func(w *world) { w.putClaim(host, namespace) } }
	stored := func(uses ...string) func(*world) { // Each is "namespace host", oldest first.
		return func(w *world) {
			for _, use := range uses {
				namespace, host, _ := strings.Cut(use, " ")
				w.put(w.ingress(namespace, host, host))
				w.pass(time.Second)
			}
		}
	}
	released := func(w *world) { w.removeClaim(w.claims["x.test"]) }
	emptied := func(w *world) { w.remove(w.sortedIngresses()[0]) }
	many := make([]string, verdict.MaxAdded+1)
	for i := range many {
		many[i] = fmt.Sprintf("h%d.test", i)
	}

	for name, tc := range map[string]struct {
		cached, unseen   func(*world)
		names, kept      []string
		dryRun, lenient  bool
		violations, left string
		writes           int
	}{
		"a free name is claimed once":            {names: []string{"x.test", "x.test"}, left: "x.test=a", writes: 1},
		"one's own claim is renewed":             {cached: claimed("x.test", "a"), names: []string{"x.test"}, left: "x.test=a", writes: 1},
		"even one that the cache lacks":          {unseen: claimed("x.test", "a"), names: []string{"x.test"}, left: "x.test=a", writes: 1},
		"a name that is kept writes nothing":     {names: []string{"x.test"}, kept: []string{"x.test"}},
		"but is still judged":                    {cached: claimed("x.test", "b"), names: []string{"x.test"}, kept: []string{"x.test"}, violations: "HostClaimed x.test b", left: "x.test=b"},
		"every name is checked before any write": {cached: claimed("z.test", "b"), names: []string{"a.test", "z.test"}, violations: "HostClaimed z.test b", left: "z.test=b"},
		"the first loss ends the request":        {unseen: claimed("a.test", "b"), names: []string{"z.test", "a.test"}, violations: "HostClaimed a.test b", left: "a.test=b"},
		"a cached claim never admits":            {cached: claimed("x.test", "a"), unseen: claimed("x.test", "b"), names: []string{"x.test"}, violations: "HostClaimed x.test b", left: "x.test=b"},
		"nor does it refuse":                     {cached: claimed("x.test", "b"), unseen: released, names: []string{"x.test"}, left: "x.test=a", writes: 1},
		"nor does a cached Ingress":              {cached: stored("b x.test"), unseen: emptied, names: []string{"x.test"}, left: "x.test=a", writes: 1},
		"nor a cached wildcard":                  {cached: stored("b *.x.test"), unseen: emptied, names: []string{"p.x.test"}, left: "p.x.test=a", writes: 1},
		"nor a cached count":                     {cached: claimed("x.test", "a"), unseen: released, names: []string{"y.test", "z.test"}, left: "y.test=a z.test=a", writes: 2},
		"a dry run writes nothing":               {names: []string{"x.test"}, dryRun: true},
		"a dry run sees past the cache":          {unseen: claimed("x.test", "b"), names: []string{"x.test"}, dryRun: true, violations: "HostClaimed x.test b", left: "x.test=b"},
		"a lenient request takes what is free":   {cached: claimed("a.test", "b"), names: []string{"a.test", "z.test"}, lenient: true, violations: "HostClaimed a.test b", left: "a.test=b z.test=a", writes: 1},
		"the oldest Ingress holds":               {cached: stored("b x.test", "a x.test"), names: []string{"x.test"}, violations: "HostClaimed x.test b"},
		"and may claim":                          {cached: stored("a x.test", "b x.test"), names: []string{"x.test"}, left: "x.test=a", writes: 1},
		"a tie goes to the first namespace name": {cached: func(w *world) { w.put(w.ingress("b", "a", "x.test")); w.put(w.ingress("a", "z", "x.test")) }, names: []string{"x.test"}, left: "x.test=a", writes: 1},
		"a stored wildcard holds at any depth":   {cached: stored("b *.x.test"), names: []string{"p.q.x.test"}, violations: "HostClaimed p.q.x.test b"},
		"the nearest wildcard holds":             {cached: stored("b *.x.test", "a *.q.x.test"), names: []string{"p.q.x.test"}, left: "p.q.x.test=a", writes: 1},
		"a name beats an older wildcard":         {cached: stored("b *.x.test", "a p.x.test"), names: []string{"p.x.test"}, left: "p.x.test=a", writes: 1},
		"a top-level wildcard holds nothing":     {cached: stored("b *.test"), names: []string{"x.test"}, left: "x.test=a", writes: 1},
		"nor does one over a public suffix":      {cached: stored("b *.co.uk", "b *.amazonaws.com"), names: []string{"shop.co.uk", "x.s3.amazonaws.com"}, left: "shop.co.uk=a x.s3.amazonaws.com=a", writes: 2},
		"but one below it does":                  {cached: stored("b *.shop.co.uk"), names: []string{"x.shop.co.uk"}, violations: "HostClaimed x.shop.co.uk b"},
		"an exempt one holds nothing":            {cached: stored("exempt *.x.test"), names: []string{"p.x.test"}, left: "p.x.test=a", writes: 1},
		"nor does one over a pool":               {cached: stored("b *.pool.test"), names: []string{"x.pool.test"}, left: "x.pool.test=a", writes: 1},
		"an outsider's Ingress is absent":        {cached: stored("outsider x.pool.test"), names: []string{"x.pool.test"}, left: "x.pool.test=a", writes: 1},
		"an outsider's claim is replaced":        {cached: claimed("x.pool.test", "outsider"), names: []string{"x.pool.test"}, left: "x.pool.test=a", writes: 1},
		"the quota counts new claims":            {cached: claimed("x.test", "a"), names: []string{"x.test", "y.test", "z.test"}, violations: "ClaimQuotaExceeded z.test", left: "x.test=a"},
		"a request may add only so many":         {names: many, violations: "TooManyNewClaims h1000.test"},
		"names that it keeps do not count":       {names: many, kept: many[1:], left: "h0.test=a", writes: 1},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "{exemptNamespaces: [exempt], claims: {maxPerNamespace: 2}}")
			if tc.cached != nil {
				tc.cached(w)
			}
			s := w.newServer()
			if tc.unseen != nil {
				tc.unseen(w)
			}
			w.writes = 0
			req := w.request("a", tc.names...)
			req.Before, req.DryRun, req.AdmittedAnyway = w.request("a", tc.kept...).Uses, tc.dryRun, tc.lenient

			violations, err := s.take(t.Context(), req)
			fixture.Must(t, err)
			if got := summarize(violations); got != tc.violations || w.holders() != tc.left || w.writes != tc.writes {
				t.Errorf("got %q, claims %q, %d writes; want %q, %q, %d", got, w.holders(), w.writes, tc.violations, tc.left, tc.writes)
			}
		})
	}
}

func TestRenewalsOfOneNamespaceDoNotStarveEachOther(t *testing.T) {
	w := newWorld(t, "")
	s := w.newServer()
	w.beforeCall = func(context.Context) error {
		w.putClaim("x.test", "a") // A rival request always gets in first.
		return nil
	}
	if violations, err := s.take(t.Context(), w.request("a", "x.test")); len(violations) > 0 || err != nil {
		t.Errorf("got %v, %v", violations, err)
	}
}

func TestTakeNeverGuesses(t *testing.T) {
	down := errors.New("down")
	for name, breakIt := range map[string]func(*server){
		"the store fails":          func(s *server) { s.world.beforeCall = func(context.Context) error { return down } },
		"the CRD is gone":          func(s *server) { s.failFeeds(down, nil) },
		"Ingresses are not synced": func(s *server) { s.failFeeds(nil, errors.Join(down, feed.ErrNotSynced)) },
		"the CRD is yet to be installed": func(s *server) {
			s.cache.served.Store(false)
			s.failFeeds(errors.Join(down, feed.ErrNotSynced), nil)
		},
	} {
		w := newWorld(t, "")
		s := w.newServer()
		breakIt(s)
		if _, err := s.take(t.Context(), w.request("a", "x.test")); !errors.Is(err, down) || w.writes > 0 {
			t.Errorf("%s: got %v and %d writes", name, err, w.writes)
		}
	}
}

func TestTheStoreStandsInForUnsyncedClaims(t *testing.T) {
	w := newWorld(t, "")
	w.put(w.ingress("b", "old", "x.test"))
	s := w.newServer()
	s.failFeeds(feed.ErrNotSynced, nil)
	w.putClaim("x.test", "a")
	if violations, err := s.take(t.Context(), w.request("a", "x.test")); len(violations) > 0 || err != nil {
		t.Errorf("got %v, %v", violations, err)
	}
}
