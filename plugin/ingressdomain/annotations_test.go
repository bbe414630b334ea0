package ingressdomain

import (
	"strings"
	"testing"
	"testing/synctest"

	"github.com/ingressdomain/admission/internal/fixture"
)

// The keys are spelt out here, apart from the table, so that a slip in one shows.
var (
	hostKeys = []string{
		"nginx.ingress.kubernetes.io/server-alias",
		"traefik.ingress.kubernetes.io/router.tls.domains.0.main",
		"traefik.ingress.kubernetes.io/router.tls.domains.0.sans",
		"haproxy-ingress.github.io/server-alias", "ingress.kubernetes.io/server-alias",
		"haproxy-ingress.github.io/redirect-from", "ingress.kubernetes.io/redirect-from",
		"konghq.com/host-aliases", "konghq.com/snis",
		"appgw.ingress.kubernetes.io/hostname-extension",
		"external-dns.kubernetes.io/hostname", "external-dns.alpha.kubernetes.io/hostname",
		"external-dns.kubernetes.io/cloudflare-custom-hostname", "external-dns.alpha.kubernetes.io/cloudflare-custom-hostname",
		"cert-manager.io/common-name", "cert-manager.io/alt-names", "cert-manager.io/ip-sans",
		"higress.io/mcp-server-match-rule-domains", "nginx.ingress.kubernetes.io/mcp-server-match-rule-domains",
	}
	rawKeys = []string{
		"nginx.ingress.kubernetes.io/server-snippet", "nginx.ingress.kubernetes.io/configuration-snippet",
		"nginx.ingress.kubernetes.io/auth-snippet", "nginx.ingress.kubernetes.io/stream-snippet",
		"nginx.ingress.kubernetes.io/modsecurity-snippet",
		"traefik.ingress.kubernetes.io/router.pathmatcher",
		"nginx.org/server-snippets", "nginx.org/location-snippets",
		"haproxy-ingress.github.io/server-alias-regex", "ingress.kubernetes.io/server-alias-regex",
		"haproxy-ingress.github.io/redirect-from-regex", "ingress.kubernetes.io/redirect-from-regex",
		"haproxy-ingress.github.io/config-backend", "ingress.kubernetes.io/config-backend",
		"haproxy-ingress.github.io/config-backend-early", "ingress.kubernetes.io/config-backend-early",
		"haproxy-ingress.github.io/config-backend-late", "ingress.kubernetes.io/config-backend-late",
		"haproxy-ingress.github.io/config-tcp-service", "ingress.kubernetes.io/config-tcp-service",
		"haproxy.org/backend-config-snippet", "haproxy.com/backend-config-snippet", "ingress.kubernetes.io/backend-config-snippet", "backend-config-snippet",
		"getambassador.io/config",
	}
)

func TestEveryAnnotationIsJudged(t *testing.T) { synctest.Test(t, judgeEveryAnnotation) }

func judgeEveryAnnotation(t *testing.T) {
	h := started(t, "{unlistedHosts: Allow, annotations: {hosts: [example.com/hosts], rawConfig: [example.com/raw]}}", owns("a", "privileges: [RawConfig]"),
		fixture.RawPolicy("twin", "hosts: [www.shared.test], namespaces: [a]"))
	check := func(key, value, reason string) {
		parts := []fixture.Part{fixture.Hosts("shared.test"), fixture.Annotation(key, value)}
		owner, stranger := h.create("a", parts...), h.create("b", parts...)
		if owner.err != nil || stranger.verdict() != reason || !strings.Contains(stranger.err.Error(), "metadata.annotations["+key+"]") {
			t.Errorf("%s: the owner got %v, and a stranger %v", key, owner.err, stranger.err)
		}
	}
	for _, key := range append(hostKeys, "example.com/hosts") {
		check(key, "A.test.", "HostNotOwned")
	}
	for _, key := range append(rawKeys, "example.com/raw") {
		check(key, "shared.test", "RawConfigForbidden")
	}
	check("nginx.ingress.kubernetes.io/from-to-www-redirect", "true", "HostNotOwned")
	check("alb.ingress.kubernetes.io/conditions.web", `[{"field": "host-header", "hostHeaderConfig": {"values": ["a.test"]}}]`, "HostNotOwned")
}
