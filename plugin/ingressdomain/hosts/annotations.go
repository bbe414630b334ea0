package hosts

import "strings"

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
)

// table lists the annotations that add hosts or inject configuration. Each row
// stands for each of its names under each of its prefixes. A name that ends in "*"
// also stands for every longer one.
var table = []struct {
	prefixes, names []string
	syntax          syntax
}{
	{[]string{nginx}, []string{"server-alias"}, nginxServerNames},
	{[]string{nginx}, []string{"from-to-www-redirect"}, wwwTwins},
	{[]string{nginx}, []string{"server-snippet", "configuration-snippet", "auth-snippet", "stream-snippet", "modsecurity-snippet"}, snippet},
	{[]string{traefik}, []string{"router.tls.domains*"}, hostList},
	{[]string{traefik}, []string{"router.pathmatcher"}, pathMatcher},
	{[]string{haproxyIngress, legacy}, []string{"server-alias", "redirect-from"}, oneHost},
	{[]string{haproxyIngress, legacy}, []string{"server-alias-regex", "redirect-from-regex"}, snippet},
	{[]string{haproxyIngress, legacy}, []string{"config-backend", "config-backend-early", "config-backend-late", "config-tcp-service"}, snippet},
	{[]string{haproxyOrg, haproxyCom, legacy, ""}, []string{"backend-config-snippet", "route-acl"}, snippet},
	{[]string{kong}, []string{"host-aliases", "snis"}, hostList},
	{[]string{alb}, []string{"conditions.*"}, albConditions},
	{[]string{agic}, []string{"hostname-extension"}, hostList},
	{[]string{externalDNS, externalDNSOld}, []string{"hostname"}, dnsNames},
	{[]string{externalDNS, externalDNSOld}, []string{"cloudflare-custom-hostname*"}, hostList},
	{[]string{certManager}, []string{"common-name"}, commonName},
	{[]string{certManager}, []string{"alt-names", "ip-sans"}, hostList},
	{[]string{f5}, []string{"server-snippets", "location-snippets"}, snippet},
}

// keyFamily is all the keys that begin with stem.
type keyFamily struct {
	stem   string
	syntax syntax
}

var exactKeys, keyFamilies = expandTable()

func expandTable() (map[string]syntax, []keyFamily) {
	exact := map[string]syntax{}
	var families []keyFamily
	for _, row := range table {
		for _, prefix := range row.prefixes {
			for _, name := range row.names {
				if stem, open := strings.CutSuffix(prefix+name, "*"); open {
					families = append(families, keyFamily{stem, row.syntax})
				} else {
					exact[stem] = row.syntax
				}
			}
		}
	}
	return exact, families
}

// syntaxOf returns nil for a key that the table does not have.
func syntaxOf(key string) syntax {
	if strings.HasPrefix(key, traefik) {
		key = strings.ToLower(key) // Traefik's decoder ignores case after the prefix.
	}
	if read, ok := exactKeys[key]; ok {
		return read
	}
	for _, family := range keyFamilies {
		if strings.HasPrefix(key, family.stem) {
			return family.syntax
		}
	}
	return nil
}
