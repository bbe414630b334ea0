package hosts

import (
	"strings"
)

const (
	nginx          = "nginx.ingress.kubernetes.io/"
	traefik        = "traefik.ingress.kubernetes.io/"
	haproxyIngress = "haproxy-ingress.github.io/"
	haproxyOrg     = "haproxy.org/"
	haproxyCom     = "haproxy.com/"
	legacy         = "ingress.kubernetes.io/" // Both HAProxy controllers read it.
	kong           = "konghq.com/"
	alb            = "alb.ingress.kubernetes.io/"
	agic           = "appgw.ingress.kubernetes.io/"
	externalDNS    = "external-dns.kubernetes.io/"
	externalDNSOld = "external-dns.alpha.kubernetes.io/"
	certManager    = "cert-manager.io/"
	f5             = "nginx.org/"
	higress        = "higress.io/"
	emissary       = "getambassador.io/"
	zalando        = "zalando.org/"
	kops           = "dns.alpha.kubernetes.io/"
	gardenerDNS    = "dns.gardener.cloud/"
	gardenerCert   = "cert.gardener.cloud/"
)

const mcpDomains = "mcp-server-match-rule-domains"

// table lists the annotations that add hosts or inject configuration. Each row
// stands for each of its names under each of its prefixes. A name that ends in "*"
// also stands for every longer one.
var table = []struct {
	prefixes, names []string
	syntax          syntax
	role            Role
	bearers         Bearer
}{
	{[]string{nginx}, []string{"server-alias"}, nginxServerNames, RoleRoute, OnRouting},
	{[]string{nginx}, []string{"from-to-www-redirect"}, wwwTwins, RoleRoute, OnRouting},
	{[]string{nginx}, []string{"server-snippet", "configuration-snippet", "auth-snippet", "stream-snippet", "modsecurity-snippet"}, snippet, RoleRoute, OnRouting},
	{[]string{traefik}, []string{"router.tls.domains*"}, hostList, RoleCertificate, OnRouting},
	{[]string{traefik}, []string{"router.pathmatcher"}, pathMatcher, RoleRoute, OnRouting},
	{[]string{haproxyIngress, legacy}, []string{"server-alias", "redirect-from"}, oneHost, RoleRoute, OnRouting},
	{[]string{haproxyIngress, legacy}, []string{"server-alias-regex", "redirect-from-regex", "config-tcp-service"}, snippet, RoleRoute, OnRouting},
	{[]string{haproxyIngress, legacy}, []string{"config-backend", "config-backend-early", "config-backend-late"}, snippet, RoleRoute, OnRouting | OnService},
	{[]string{haproxyOrg, haproxyCom, legacy, ""}, []string{"backend-config-snippet"}, snippet, RoleRoute, OnRouting | OnService},
	{[]string{haproxyOrg, haproxyCom, legacy, ""}, []string{"route-acl"}, snippet, RoleRoute, OnService},
	{[]string{kong}, []string{"snis"}, onlyHosts, RoleRoute, OnStream},
	{[]string{kong}, []string{"host-aliases", "snis"}, hostList, RoleRoute, OnRouting},
	{[]string{alb}, []string{"conditions.*"}, albConditions, RoleRoute, OnRouting},
	{[]string{agic}, []string{"hostname-extension"}, hostList, RoleRoute, OnRouting},
	{[]string{externalDNS, externalDNSOld}, []string{"hostname"}, dnsNames, RoleDNS, OnAny},
	{[]string{externalDNS, externalDNSOld}, []string{"cloudflare-custom-hostname*"}, hostList, RoleDNS, OnAny},
	{[]string{externalDNS, externalDNSOld}, []string{"internal-hostname"}, dnsNames, RoleDNS, OnService | OnOther},
	{[]string{kops}, []string{"external", "internal"}, dnsNames, RoleDNS, OnService | OnOther},
	{[]string{gardenerDNS}, []string{"dnsnames"}, gardenerNames, RoleDNS, OnAny},
	{[]string{gardenerCert}, []string{"dnsnames"}, hostList, RoleCertificate, OnAny},
	{[]string{gardenerCert}, []string{"commonname"}, commonName, RoleCertificate, OnAny},
	{[]string{zalando}, []string{"dnsname"}, dnsNames, RoleDNS, OnService},
	{[]string{certManager}, []string{"common-name"}, commonName, RoleCertificate, OnRouting},
	{[]string{certManager}, []string{"alt-names", "ip-sans"}, hostList, RoleCertificate, OnRouting},
	{[]string{f5}, []string{"server-snippets", "location-snippets"}, snippet, RoleRoute, OnRouting},
	{[]string{higress, nginx}, []string{"mcp-server"}, mcpServer, RoleRoute, OnRouting},
	{[]string{higress, nginx}, []string{mcpDomains}, hostList, RoleRoute, OnRouting},
	{[]string{emissary}, []string{"config"}, snippet, RoleRoute, OnRouting | OnService},
}

// meaning is what the table says of a key, or of all the keys that begin with it. The
// zero meaning is that of an unknown key.
type meaning struct {
	key     string
	isStem  bool
	syntax  syntax
	role    Role
	bearers Bearer
}

var meanings = func() (all []meaning) {
	for _, row := range table {
		for _, prefix := range row.prefixes {
			for _, name := range row.names {
				key, isStem := strings.CutSuffix(prefix+name, "*")
				all = append(all, meaning{key, isStem, row.syntax, row.role, row.bearers})
			}
		}
	}
	return all
}()

var unknown meaning

func meaningOf(key string, bearer Bearer) *meaning {
	if bearer&OnRouting != 0 && strings.HasPrefix(key, traefik) {
		key = strings.ToLower(key) // Traefik's decoder ignores case after the prefix.
	}
	for i := range meanings {
		if m := &meanings[i]; m.bearers&bearer != 0 && (key == m.key || m.isStem && strings.HasPrefix(key, m.key)) {
			return m
		}
	}
	return &unknown
}
