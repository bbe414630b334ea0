package kinds

import (
	"slices"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/ingressdomain/admission/internal/fixture"
)

func TestWidens(t *testing.T) {
	before := fixture.Ingress("a", "web", fixture.Hosts("a.test", "b.test"), fixture.TLS("*.c.test"), fixture.DefaultBackend,
		fixture.Annotation(nginx+"canary-weight", "1"), fixture.Annotation(classAnnotation, "nginx"))
	type ingress = networkingv1.Ingress
	without := func(key string) fixture.Part { return func(ing *ingress) { delete(ing.Annotations, key) } }

	for want, cases := range map[bool]map[string]fixture.Part{
		true: {
			"a new host":                      fixture.Hosts("d.test"),
			"a new TLS host":                  fixture.TLS("d.test"),
			"a certificate for a rule's host": fixture.TLS("a.test"),
			"a TLS host that gains a bare rule": func(ing *ingress) {
				ing.Spec.Rules = append(ing.Spec.Rules, networkingv1.IngressRule{Host: "*.c.test"})
			},
			"a new path":                       fixture.Path("a.test", "/admin"),
			"a new path type":                  func(ing *ingress) { ing.Spec.Rules[0].HTTP.Paths[0].PathType = new(networkingv1.PathTypeExact) },
			"leaving only the default backend": fixture.NoRules,
			"a class":                          func(ing *ingress) { ing.Spec.IngressClassName = new("public") },
			"another class annotation":         fixture.Annotation(classAnnotation, "public"),
			"no class annotation":              without(classAnnotation),
			"a changed controller annotation":  fixture.Annotation(nginx+"canary-weight", "100"),
			"a new, empty one":                 fixture.Annotation(externalDNS+"target", ""),
			"a snippet with no prefix":         fixture.Annotation("backend-config-snippet", "x"),
			"a configured key":                 fixture.Annotation("example.com/snippet", "x"),
		},
		false: {
			"nothing":                     func(*ingress) {},
			"a label":                     fixture.Label("team", "a"),
			"a finalizer":                 func(ing *ingress) { ing.Finalizers = []string{"example.com/keep"} },
			"an unrelated annotation":     fixture.Annotation("kubectl.kubernetes.io/last-applied-configuration", "{}"),
			"GKE's status":                fixture.Annotation(legacy+"backends", `{"k8s-be":"HEALTHY"}`),
			"a backend":                   func(ing *ingress) { ing.Spec.Rules[0].HTTP.Paths[0].Backend.Service.Name = "other" },
			"a TLS secret":                func(ing *ingress) { ing.Spec.TLS[0].SecretName = "other" },
			"another order":               func(ing *ingress) { slices.Reverse(ing.Spec.Rules) },
			"one rule fewer":              func(ing *ingress) { ing.Spec.Rules = ing.Spec.Rules[1:] },
			"one annotation fewer":        without(nginx + "canary-weight"),
			"a repeat of a rule it holds": fixture.Hosts("a.test"),
		},
	} {
		for name, change := range cases {
			if got := ingressWidens(before, fixture.With(before, change)); got != want {
				t.Errorf("%s: Widens = %t", name, got)
			}
		}
	}
}

// "-" is no annotation.
func TestAnnotationsHaveADirection(t *testing.T) {
	const allowList = nginx + "whitelist-source-range"
	for _, tc := range []struct {
		key, from, to string
		widens, back  bool
	}{
		{nginx + "proxy-body-size", "-", "1m", true, false},
		{"example.com/whitelist", "-", "10.0.0.0/8", false, false},

		{allowList, "-", "10.0.0.0/8, 2001:db8::1", false, true},
		{allowList, "10.0.0.0/8,192.0.2.1", "10.1.2.3/16", false, true},
		{allowList, "10.0.0.0/8", "11.0.0.0/8", true, true},
		{allowList, "10.0.0.0/8", " ", true, true},
		{allowList, "-", "10.0.0.0/8; return 200", true, true},
		{allowList, "-", "0.0.0.0/1, 128.0.0.0/1", true, true},
		{haproxyOrg + "allow-list", "-", "10.0.0.0/8", false, true},
		{"allow-list", "-", "fc00::/7", false, true},
		{traefik + "router.middlewares", "-", "a-office@kubernetescrd", true, true},
		{kong + "plugins", "-", "office", true, true},
		{nginx + "denylist-source-range", "-", "10.0.0.0/8", false, true},
		{nginx + "denylist-source-range", "10.0.0.0/16", "10.0.0.0/8", false, true},

		{nginx + "canary", "true", "-", true, true},
		{nginx + "canary-weight", "50", "0", false, true},
		{nginx + "canary-weight", "-", "0", false, false},
		{nginx + "canary-weight", "-", "1", true, false},
		{nginx + "canary-weight-total", "100", "1000", false, true},
		{nginx + "canary-weight-total", "1000", "-", true, true},
		{nginx + "canary-by-header-value", "x", "-", true, true},
		{higress + "canary-by-cookie", "x", "-", true, true},
		{f5 + "mergeable-ingress-type", "minion", "-", true, true},

		{traefik + "router.entrypoints", "a,b", "b", false, true},
		{traefik + "Router.EntryPoints", "a", "-", true, true},
		{traefik + "router.entrypoints", "a", "", true, true},
		{traefik + "router.priority", "10", "1", false, true},
		{traefik + "router.priority", "10", "0", true, true},
		{traefik + "router.priority", "1", "-", true, true},
		{alb + "group.order", "-5", "5", false, true},
		{agic + "rule-priority", "5", "-", true, true},

		{kong + "snis", "a.test", "-", true, true},
		{kong + "headers.x-team", "a", "-", true, true},
		{haproxyIngress + "http-header-match", "a: b", "-", true, true},
		{alb + "conditions.web", `[{"field":"a"},{"field":"b"},{"field":"c"}]`, `[{"field":"a"},{"field":"c"}]`, true, true},
		{externalDNS + "ingress-hostname-source", "annotation-only", "-", true, true},
		{externalDNSOld + "controller", "none", "-", true, true},
		{"projectcontour.io/ingress.class", "internal", "-", true, true},
		{"zalando.org/skipper-predicate", "False()", "-", true, true},
		{"ingress.cilium.io/loadbalancer-mode", "dedicated", "-", true, true},
		{"k8s.apisix.apache.org/use-regex", "-", "true", true, false},

		{nginx + "server-alias", "a.test,b.test", "b.test", false, true},
		{"example.com/hosts", "a.test,b.test", "a.test", false, true},
		{nginx + "from-to-www-redirect", "true", "false", false, true},
		{nginx + "server-snippet", "a,b", "a", true, true},
	} {
		with := func(value string) *networkingv1.Ingress {
			if value == "-" {
				return fixture.Ingress("a", "web", fixture.Hosts("a.test"))
			}
			return fixture.Ingress("a", "web", fixture.Hosts("a.test"), fixture.Annotation(tc.key, value))
		}
		if widens, back := ingressWidens(with(tc.from), with(tc.to)), ingressWidens(with(tc.to), with(tc.from)); widens != tc.widens || back != tc.back {
			t.Errorf("%s from %q to %q widens: %t, and its reverse: %t", tc.key, tc.from, tc.to, widens, back)
		}
	}
}

func TestASecondAllowListMustLieWithinTheFirst(t *testing.T) {
	before := fixture.Ingress("a", "web", fixture.Hosts("a.test"), fixture.Annotation(nginx+"allowlist-source-range", "10.0.0.0/8"))
	for second, want := range map[string]bool{"0.0.0.0/0": true, "10.0.0.1": false} {
		if got := ingressWidens(before, fixture.With(before, fixture.Annotation(nginx+"whitelist-source-range", second))); got != want {
			t.Errorf("%s: Widens = %t", second, got)
		}
	}
}

func TestRenamingABackendWidensIfItHasConditions(t *testing.T) {
	for conditioned, want := range map[string]bool{"web": true, "renamed": true, "other": false} {
		before := fixture.Ingress("a", "web", fixture.Hosts("a.test"), fixture.Annotation(alb+"conditions."+conditioned, `[{"field":"source-ip"}]`))
		after := fixture.With(before, func(ing *networkingv1.Ingress) { ing.Spec.Rules[0].HTTP.Paths[0].Backend.Service.Name = "renamed" })
		if got := ingressWidens(before, after); got != want {
			t.Errorf("with conditions for %s: Widens = %t", conditioned, got)
		}
	}
}

// The Edge privilege allows a solver for any name, and a rule with no paths for none.
func TestASolverWidensWhenItLosesItsChallenge(t *testing.T) {
	solver := fixture.Ingress("a", "web", fixture.Path("a.test", "/.well-known/acme-challenge/token-of-full-length-1234"))
	if !ingressWidens(solver, fixture.With(solver, func(ing *networkingv1.Ingress) { ing.Spec.Rules[0].HTTP = nil })) {
		t.Error("it does not widen")
	}
	if ingressWidens(fixture.With(solver, fixture.Hosts("a.test")), solver) {
		t.Error("a route that keeps only its solver widens")
	}
}

func ingressWidens(before, after *networkingv1.Ingress) bool {
	return configured.Read(ingress, after, before).Widens
}
