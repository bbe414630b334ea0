//go:build e2e

package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/fixture"
)

var (
	ruleSeed   = flag.Uint64("rules.seed", 1, "seed of the generated Traefik rules")
	ruleRounds = flag.Int("rules.rounds", 20, "rounds of generated Traefik rules")

	// requested are the hosts of the requests, and written are those in the rules.
	requested = []string{"a.test", "A.test.", "b.test", "x.a.test", "y.x.a.test", "xa.test", "a.test.evil", "other.example"}
	written   = []string{"a.test", "a.test", "b.test", "b.test", "A.TEST", "a.test.", "x.a.test", "*.a.test", "**.a.test", "*a.test", "*", "", "a.test:80", "a.test,b.test", "{any:.+}", "a.*", "192.0.2.1"}
)

// rulesPerRound each have an entry point, so that none hides another.
const rulesPerRound = 50

// TestNoRuleReachesPastItsFootprint gives generated rules to Traefik, and checks each request
// that it routes.
func TestNoRuleReachesPastItsFootprint(t *testing.T) {
	dir := t.TempDir()
	entryPoints := []string{"http"}
	for i := range rulesPerRound {
		entryPoints = append(entryPoints, fmt.Sprint("rule", i))
	}
	p := runProxy(t, dir, nil, entryPoints, "--providers.file.directory="+dir, "--log.level=FATAL")

	g := ruleGenerator{rand.New(rand.NewPCG(*ruleSeed, 0))}
	var bounded, routed, routedByBounded int
	for round := range *ruleRounds {
		rules, name := make([]rule, rulesPerRound), fmt.Sprint("round", round)
		for i := range rules {
			rules[i] = g.rule()
		}
		load(t, p, dir, name, rules)
		for i, r := range rules {
			uses := r.uses()
			limited := !reaches(uses, "unnamed.invalid")
			if limited {
				bounded++
			}
			for _, host := range requested {
				for _, path := range r.paths() {
					if p.getAt(t.Context(), entryPoints[i+1], r.scheme(), host, path) != name {
						continue
					}
					if routed++; limited {
						routedByBounded++
					}
					if !reaches(uses, host) {
						t.Errorf("%+v gets %s%s, but its uses are %+v", r, host, path, uses)
					}
				}
			}
		}
	}
	t.Logf("seed %d: %d rules, %d with only named hosts; %d requests routed, %d by those", *ruleSeed, *ruleRounds*rulesPerRound, bounded, routed, routedByBounded)
	if routedByBounded < 10**ruleRounds {
		t.Error("that proves too little")
	}
}

type rule struct {
	text, syntax string
	tcp          bool
}

func (r rule) scheme() string { return map[bool]string{false: "http", true: "https"}[r.tcp] }

func (r rule) paths() []string { return map[bool][]string{false: {"/", "/pay"}, true: {"/"}}[r.tcp] }

func (r rule) uses() []hosts.Use {
	object := fixture.Object(map[bool]string{false: fixture.IngressRoute, true: fixture.IngressRouteTCP}[r.tcp], "a", "web", fmt.Sprintf("routes: [{match: %q}]", r.text))
	all := kinds.All()
	kind := all[slices.IndexFunc(all, func(kind *kinds.Kind) bool { return kind.Resource() == fixture.ResourceOf(object).GroupResource() })]
	return kinds.Reader{}.Read(kind, object, nil).Uses
}

// reaches counts no use that the Edge privilege would let through.
func reaches(uses []hosts.Use, host string) bool {
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	return slices.ContainsFunc(uses, func(use hosts.Use) bool {
		return !use.IsHost() || use.Role == hosts.RoleRoute && (use.Value == host || use.Kind == hosts.Wildcard && strings.HasSuffix(host, use.Value[1:]))
	})
}

// load has the proxy send what the rules match to a backend that answers with name.
func load(t *testing.T, p *proxy, dir, name string, rules []rule) {
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, name) }))
	t.Cleanup(backend.Close)
	type router struct {
		Rule        string    `json:"rule"`
		RuleSyntax  string    `json:"ruleSyntax,omitempty"`
		EntryPoints []string  `json:"entryPoints"`
		Service     string    `json:"service"`
		TLS         *struct{} `json:"tls,omitempty"`
	}
	plain, secure := map[string]router{"marker": {"Path(`/`)", "", []string{"http"}, "web", nil}}, map[string]router{}
	for i, r := range rules {
		if at := fmt.Sprint("rule", i); r.tcp {
			secure[at] = router{r.text, r.syntax, []string{at}, "web", &struct{}{}}
		} else {
			plain[at] = router{r.text, r.syntax, []string{at}, "web", nil}
		}
	}
	plainText, err := json.Marshal(plain)
	fixture.Must(t, err)
	secureText, err := json.Marshal(secure)
	fixture.Must(t, err)
	next := filepath.Join(dir, "next")
	fixture.Must(t, os.WriteFile(next, fmt.Appendf(nil, `{http: {routers: %s, services: {web: {loadBalancer: {servers: [{url: %q}]} } } },
  tcp: {routers: %s, services: {web: {loadBalancer: {servers: [{address: %q}]} } } } }`, plainText, backend.URL, secureText, backend.Listener.Addr()), 0o600))
	fixture.Must(t, os.Rename(next, filepath.Join(dir, "rules.yaml")))
	p.await(t, "http", "marker.test", "/", name)
}

type ruleGenerator struct{ *rand.Rand }

func (g ruleGenerator) pick(from ...string) string { return from[g.IntN(len(from))] }

func (g ruleGenerator) rule() rule {
	r := rule{syntax: g.pick("v3", "v3", "v2"), tcp: g.IntN(4) == 0}
	r.text = g.expression(r, g.IntN(4)) + g.pick("", "", "", "\n", " // && Host(`b.test`)")
	return r
}

func (g ruleGenerator) expression(r rule, depth int) string {
	if depth == 0 {
		return g.matcher(r)
	}
	switch g.IntN(6) {
	case 0:
		return "!" + g.expression(r, depth-1)
	case 1:
		return g.pick("(", "!(") + g.expression(r, depth) + ")"
	default:
		return g.expression(r, g.IntN(depth)) + g.pick(" && ", "&&\n", " || ", " /* || */ && ", " /* && */ || ") + g.expression(r, depth-1)
	}
}

func (g ruleGenerator) matcher(r rule) string {
	host, others := "Host", []string{"PathPrefix(`/pay`)", "Path(`/`)", "Method(`GET`)", "ClientIP(`127.0.0.1`)"}
	if r.tcp {
		host, others = "HostSNI", []string{"ClientIP(`127.0.0.1`)", "ALPN(`h3`)"}
	} else if r.syntax == "v2" {
		host = g.pick("Host", "HostHeader")
	}
	switch n := g.IntN(20); {
	case n < 5:
		return g.pick(others...)
	case n == 5:
		return strings.TrimSuffix(host, "Header") + "Regexp(" + g.literal(g.pick("a.test", "{any:.+}", "^x")) + ")"
	}
	values := g.literal(g.pick(written[:4+g.IntN(len(written)-3)]...))
	if r.syntax == "v2" && g.IntN(3) == 0 {
		values += ", " + g.literal(g.pick(written...))
	}
	return g.pick(host, host, strings.ToLower(host), strings.ToUpper(host), host[:1]+strings.ToLower(host[1:])) + g.pick("(", "(", " ( ") + values + ")"
}

func (g ruleGenerator) literal(value string) string {
	return g.pick("`"+value+"`", "`"+value+"`", `"`+value+`"`, `"`+strings.NewReplacer("a", `\x61`, ".", `\056`, "*", `\u002a`).Replace(value)+`"`, "`\r"+value+"`")
}
