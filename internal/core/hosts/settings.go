package hosts

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Settings are what bears on all the routes of an object. Each text has been through Brief.
type Settings struct {
	// HostWide is the first annotation that may bear on more than the paths of its own object.
	HostWide string
	// Rank has all such annotations, and Canary those of a canary.
	Rank, Canary string
	// Via is what picks a part of the entrances, such as a listener or a protocol.
	Via string
	// Priority is set if the routes can outrank those with longer paths.
	Priority bool
	// Partial is set if they get only some of the requests for their paths.
	Partial bool
	// Expressions is set if their paths are read as regular expressions, and Passthrough if they take
	// the connections of their hosts, whatever their paths.
	Expressions, Passthrough bool
	// MayIgnoreEntryPoints is set if an annotation states them, which another controller would not read.
	MayIgnoreEntryPoints bool
	// BeyondSolver is set if an annotation may bear on the whole host even on an ACME solver.
	BeyondSolver bool
	// Forwards is set if each route on a gateway sends a host's requests on to that same host.
	Forwards bool
	// OwnIssuer is set for a certificate that is signed with the keys or credentials of its own namespace.
	OwnIssuer bool
}

// pathScoped are the names of the annotations that affect only the paths of their own object,
// under whichever controller's prefix. Any other may bear on the whole host: a priority, a
// rewrite that makes nginx read all its paths as expressions, or a DNS target.
var (
	pathScoped = sets.New(
		"ingress.class", "group.name", "alb-name", "alb-namespace", "alb-id", "alb-frontend", "alb-ingress-extension", "tls-acme", "ssl-redirect", "force-ssl-redirect", "https-redirect-status-code",
		"whitelist-source-range", "allowlist-source-range", "denylist-source-range", "allow-list", "deny-list", "whitelist", "blacklist",
		"backend-protocol", "service-upstream", "upstream-vhost", "upstream-hash-by", "load-balance", "x-forwarded-prefix",
		"proxy-body-size", "client-max-body-size", "client-body-buffer-size", "proxy-request-buffering", "proxy-http-version",
		"proxy-connect-timeout", "proxy-send-timeout", "proxy-read-timeout", "connect-timeout", "read-timeout", "write-timeout",
		"timeout-server", "timeout-check", "response-timeout", "router.tls.certresolver", "certificate-arn", "enable-cors", "enable-access-log", "enable-global-auth",
		"auth-type", "auth-secret", "auth-secret-type", "auth-realm", "auth-url", "auth-method", "auth-signin", "auth-response-headers",
		"router.entrypoints", "router.middlewares", "router.tls", "router.tls.options", "strip-path", "preserve-host", "protocols", "plugins",
		"target-type", "success-codes", "scheme", "listen-ports", "tags", "healthy-threshold-count", "unhealthy-threshold-count", "target-node-labels",
		"target-group-attributes", "backend-protocol-version", "backend-weights", "service-weights",
	)
	pathScopedStems = []string{"proxy-buffer", "proxy-busy-buffers", "proxy-next-upstream", "cors-", "limit-", "affinity", "session-cookie-", "canary", "healthcheck-",
		"actions.", "transforms.", "blue-green-", "auth-idp-", "auth-session-", "auth-scope", "auth-on-unauthenticated-request"}
)

// gardenerBasics ask for the records that external-dns would publish unasked.
var gardenerBasics = sets.New(gardenerDNS+"dnsnames", gardenerDNS+"class", gardenerDNS+"ttl")

// These are the names of the annotations behind the other fields of Settings.
var (
	viaNames        = sets.New("protocols", "listen-ports", "scheme", "router.tls")
	priorityNames   = sets.New("router.priority", "regex-priority", "group.order", "rule-priority")
	expressionNames = sets.New("use-regex", "rewrite-target", "path-type", "router.pathmatcher", "path-regex")
	partialStems    = []string{
		"conditions.", "headers.", "http-header-match", "exact-match-", "prefix-match-", "regex-match-", "match-method", "methods",
		"skipper-predicate", "path-type", "router.pathmatcher", "snis",
	}
)

// SettingsOf reads the annotations of an Ingress or route. It also returns Traefik's entry points.
func (r Reader) SettingsOf(annotations map[string]string) (s Settings, entryPoints []string) {
	var keys, rank, canary, via []string
	for key := range annotations {
		if !strings.HasPrefix(strings.TrimPrefix(key, "acme."), certManager) && !strings.HasPrefix(key, gardenerCert) && !gardenerBasics.Has(key) && r.isForController(key) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	for _, key := range keys {
		name := key[strings.IndexByte(key, '/')+1:]
		begins := func(stem string) bool { return strings.HasPrefix(name, stem) }
		setting := func() string { return key + "=" + strconv.Quote(annotations[key]) }
		switch {
		case key == traefik+"router.entrypoints":
			entryPoints, s.MayIgnoreEntryPoints = sets.List(items(annotations[key])), true
		case viaNames.Has(name):
			via = append(via, setting())
		case begins("canary"):
			canary = append(canary, setting())
		case !pathScoped.Has(name) && !slices.ContainsFunc(pathScopedStems, begins):
			if rank = append(rank, setting()); s.HostWide == "" {
				s.HostWide = key
			}
			name = strings.ToLower(name)
			s.Priority, s.Partial = s.Priority || priorityNames.Has(name), s.Partial || slices.ContainsFunc(partialStems, begins)
			s.Expressions, s.Passthrough = s.Expressions || expressionNames.Has(name), s.Passthrough || strings.HasSuffix(name, "-passthrough")
			s.BeyondSolver = s.BeyondSolver || !priorityNames.Has(name) && (name != "mergeable-ingress-type" || annotations[key] != "minion")
		}
	}
	s.Rank, s.Canary, s.Via = Brief(strings.Join(rank, " ")), Brief(strings.Join(canary, " ")), Brief(strings.Join(via, " "))
	return s, entryPoints
}

// NamesPriority reports whether a Settings.Rank may have a priority in it, as one that was cut short may.
func NamesPriority(rank string) bool {
	return strings.Contains(rank, "priority") || strings.Contains(rank, "group.order") || strings.Contains(rank, briefMark)
}
