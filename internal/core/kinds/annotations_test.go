package kinds

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/fixture"
)

const (
	nginx          = "nginx.ingress.kubernetes.io/"
	traefik        = "traefik.ingress.kubernetes.io/"
	haproxyIngress = "haproxy-ingress.github.io/"
	haproxyOrg     = "haproxy.org/"
	legacy         = "ingress.kubernetes.io/"
	kong           = "konghq.com/"
	alb            = "alb.ingress.kubernetes.io/"
	agic           = "appgw.ingress.kubernetes.io/"
	externalDNS    = "external-dns.kubernetes.io/"
	externalDNSOld = "external-dns.alpha.kubernetes.io/"
	certManager    = "cert-manager.io/"
	f5             = "nginx.org/"
	higress        = "higress.io/"
	mcpDomains     = "mcp-server-match-rule-domains"
)

func describeValue(use hosts.Use) string {
	return [...]string{hosts.Name: "", hosts.Wildcard: "", hosts.CatchAll: "catch-all", hosts.DefaultBackend: "default backend", hosts.RawConfig: "raw:"}[use.Kind] + use.Value
}

func TestUsesOfTheSpec(t *testing.T) {
	for name, tc := range map[string]struct {
		ingress fixture.Part
		want    []string
	}{
		"each rule and TLS host has its path": {
			fixture.All(fixture.Hosts("a.test", "*.b.test"), fixture.TLS(), fixture.TLS("c.test", "*.d.test")),
			[]string{"spec.rules[0].host a.test", "spec.rules[1].host *.b.test", "spec.tls[1].hosts[0] c.test", "spec.tls[1].hosts[1] *.d.test"},
		},
		"a rule with no host is a catch-all":        {fixture.Hosts(""), []string{"spec.rules[0].host catch-all"}},
		"a default backend alone is a catch-all":    {fixture.DefaultBackend, []string{"spec.defaultBackend catch-all"}},
		"a default backend beside rules is its own": {fixture.All(fixture.Hosts("a.test"), fixture.DefaultBackend), []string{"spec.rules[0].host a.test", "spec.defaultBackend default backend"}},
		"an IP address under TLS is no use":         {fixture.TLS("192.0.2.1", "a.test1"), []string{"spec.tls[0].hosts[1] a.test1"}},
		"a path that can leave its host is raw": {
			fixture.All(fixture.Path("a.test", "/api(/|$)(.*)"), fixture.Path("a.test", "/x|b.test/")),
			[]string{"spec.rules[0].host a.test", "spec.rules[1].host a.test", "spec.rules[1].http.paths[0].path raw:/x|b.test/"},
		},
		"an MCP server has the domains that it lists": {
			fixture.All(fixture.Annotation(nginx+"mcp-server", "true"), fixture.Annotation(higress+mcpDomains, "a.test")),
			[]string{"metadata.annotations[higress.io/mcp-server-match-rule-domains] a.test"},
		},
		"annotations come last, in the order of keys": {
			fixture.All(fixture.Annotation(kong+"snis", "c.test"), fixture.Annotation(certManager+"alt-names", "b.test"), fixture.Hosts("a.test")),
			[]string{"spec.rules[0].host a.test", "metadata.annotations[cert-manager.io/alt-names] b.test", "metadata.annotations[konghq.com/snis] c.test"},
		},
	} {
		var got []string
		for _, use := range usesOfIngress(hosts.Reader{}, fixture.Ingress("a", "web", tc.ingress)) {
			got = append(got, use.Field()+" "+describeValue(use))
		}
		if !slices.Equal(got, tc.want) {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

var annotationCases = []struct {
	rule, key, value string
	want             []string
}{
	{"lists are split, trimmed and folded", nginx + "server-alias", " A.test., ,*.B.test,\n", []string{"a.test", "*.b.test"}},
	{"a leading dot is the name and all below", nginx + "server-alias", ".A.test", []string{"a.test", "*.a.test"}},
	{"regexes and globs are raw", nginx + "server-alias", `~^a\.test$,a.*,*,_,.*.a.test,.`, []string{`raw:~^a\.test$`, "raw:a.*", "raw:*", "raw:_", "raw:.*.a.test", "raw:."}},
	{"a space does not hide a second name", nginx + "server-alias", "a.test b.test", []string{"raw:a.test b.test"}},
	{"a port or a second dot is no name", kong + "host-aliases", "a.test:443,a.test..", []string{"raw:a.test:443", "raw:a.test.."}},
	{"a letter that lower-cases to ASCII is no name", legacy + "server-alias", "\u212a.test", []string{"raw:\u212a.test"}},
	{"IP addresses are no uses", kong + "host-aliases", "192.0.2.1,2001:db8::a,192.0.2.1.", nil},
	{"the www twin is added or removed", nginx + "from-to-www-redirect", "true", []string{"www.one.test", "two.test"}},
	{"the twin follows ParseBool", nginx + "from-to-www-redirect", "1", []string{"www.one.test", "two.test"}},
	{"the twin follows Traefik's any-case true", nginx + "from-to-www-redirect", "tRuE", []string{"www.one.test", "two.test"}},
	{"false makes no twin", nginx + "from-to-www-redirect", "false", nil},
	{"Traefik's keys are case-blind", traefik + "Router.TLS.Domains.0.Main", "a.test", []string{"a.test"}},
	{"Traefik's index need not be a number", traefik + "router.tls.domains.x.sans", "a.test, *.b.test", []string{"a.test", "*.b.test"}},
	{"Traefik's three matchers are harmless", traefik + "router.pathmatcher", "PathRegexp", nil},
	{"any other matcher is raw", traefik + "router.PathMatcher", "Host(`a.test`) || Path", []string{"raw:Host(`a.test`) || Path"}},
	{"HAProxy's alias is one name", haproxyIngress + "server-alias", "a.test,b.test", []string{"raw:a.test,b.test"}},
	{"a regex that looks like a name is still raw", legacy + "server-alias-regex", "a.test", []string{"raw:a.test"}},
	{"ALB values are names, wildcards or globs", alb + "conditions.web", `[{"field":"host-header","hostHeaderConfig":{"values":["A.test","*.b.test","c?.test"]}}]`, []string{"a.test", "*.b.test", "raw:c?.test"}},
	{"ALB members are case-blind", alb + "conditions.web", `[{"FIELD":"host-header","HostHeaderConfig":{"VALUES":["a.test"]}}]`, []string{"a.test"}},
	{"ALB escapes are decoded", alb + "conditions.web", `[{"field":"host\u002dheader","hostHeaderConfig":{"values":["\u0061.test"]}}]`, []string{"a.test"}},
	{"ALB regexes are raw", alb + "conditions.web", `[{"field":"host-header","hostHeaderConfig":{"regexValues":["a.test"]}}]`, []string{"raw:a.test"}},
	{"ALB conditions on other fields are no uses", alb + "conditions.web", `[{"field":"path-pattern","pathPatternConfig":{"values":["/a.test"]}}]`, nil},
	{"an ALB host condition in an unknown form is raw", alb + "conditions.web", `[{"field":"host-header","values":["a.test"]}]`, []string{"raw:host-header"}},
	{"broken ALB JSON is raw", alb + "conditions.web", `[{"field"`, []string{`raw:[{"field"`}},
	{"AGIC globs are raw", agic + "hostname-extension", "a.test,b*.test", []string{"a.test", "raw:b*.test"}},
	{"external-dns drops spaces inside names", externalDNS + "hostname", "a. te st., b.test", []string{"a.test", "b.test"}},
	{"external-dns maps Unicode", externalDNSOld + "hostname", "BÜCHER.test,faß.test,ａ。test,*.é.test", []string{"xn--bcher-kva.test", "fass.test", "a.test", "*.xn--9ca.test"}},
	{"a DNS record that is no hostname is raw", externalDNS + "hostname", "_acme-challenge.a.test", []string{"raw:_acme-challenge.a.test"}},
	{"longer Cloudflare keys match", externalDNS + "cloudflare-custom-hostname-2", "a.test", []string{"a.test"}},
	{"a common name may be a host", certManager + "common-name", "*.A.test", []string{"*.a.test"}},
	{"or not", certManager + "common-name", "Example Corp.", nil},
	{"one word is not", certManager + "common-name", "Client", nil},
	{"an MCP server with no domains has all", higress + "mcp-server", "true", []string{"raw:*"}},
	{"unless it is off", higress + "mcp-server", "false", nil},
	{"a route's condition is read only from a Service", haproxyOrg + "route-acl", "always_true", nil},
	{"an empty snippet injects nothing", nginx + "server-snippet", " \n", nil},
	{"configured keys are lists", "example.com/hosts", "a.test,~b", []string{"a.test", "raw:~b"}},
	{"or snippets", "example.com/snippet", "a.test", []string{"raw:a.test"}},
	{"configuring a built-in key hides nothing", nginx + "auth-snippet", "a.test", []string{"raw:a.test", "a.test"}},
}

var configured = NewReader([]string{"example.com/hosts", nginx + "auth-snippet"}, []string{"example.com/snippet"})

func annotationUses(key, value string) []hosts.Use {
	rules := []string{"one.test", "www.two.test", "*.three.test", ""}
	return usesOfIngress(configured.annotations, fixture.Ingress("a", "web", fixture.Hosts(rules...), fixture.Annotation(key, value)))[len(rules):]
}

func TestAnnotationSyntax(t *testing.T) {
	for _, tc := range annotationCases {
		var got []string
		for _, use := range annotationUses(tc.key, tc.value) {
			got = append(got, describeValue(use))
		}
		if !slices.Equal(got, tc.want) {
			t.Errorf("%s: got %q, want %q", tc.rule, got, tc.want)
		}
	}
}

func TestAnnotationsThatOnlyMentionAHost(t *testing.T) {
	for _, key := range []string{
		nginx + "upstream-vhost", nginx + "permanent-redirect", nginx + "temporal-redirect", nginx + "proxy-redirect-from",
		nginx + "proxy-ssl-name", nginx + "auth-url", nginx + "auth-signin", nginx + "mirror-host", nginx + "cors-allow-origin",
		haproxyIngress + "redirect-to", haproxyOrg + "set-host", haproxyOrg + "request-redirect", kong + "host-header",
		agic + "backend-hostname", agic + "health-probe-hostname", alb + "actions.web", alb + "transforms.web",
		externalDNS + "target", externalDNS + "internal-hostname", certManager + "uri-sans", "networking.gke.io/managed-certificates",
	} {
		if uses := annotationUses(key, "a.test"); len(uses) > 0 {
			t.Errorf("%s gave %v", key, uses)
		}
	}
}

// FuzzAnnotations checks that whatever comes out as a name is one, in its one
// spelling, and that a plain host in a list cannot be hidden by what precedes it.
func FuzzAnnotations(f *testing.F) {
	for _, tc := range annotationCases {
		f.Add(tc.key, tc.value)
	}
	f.Fuzz(func(t *testing.T, key, value string) {
		for _, use := range annotationUses(key, value) {
			if use.Kind == hosts.RawConfig {
				continue
			}
			name, wildcard := strings.CutPrefix(use.Value, "*.")
			if len(validation.IsDNS1123Subdomain(name)) > 0 || wildcard != (use.Kind == hosts.Wildcard) || hosts.IsIP(use.Value) {
				t.Errorf("%q is no folded host of kind %d", use.Value, use.Kind)
			}
		}
		for _, list := range []string{nginx + "server-alias", kong + "host-aliases", externalDNS + "hostname"} {
			if uses := annotationUses(list, value+",victim.test"); len(uses) == 0 || uses[len(uses)-1].Value != "victim.test" {
				t.Errorf("%s hides the last host: %v", list, uses)
			}
		}
	})
}
