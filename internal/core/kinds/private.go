package kinds

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ingressdomain/admission/internal/core/hosts"
)

// This file finds the names of certificates and routes that take nothing from anybody, and makes mentions
// of them. Those are still refused if another namespace owns or holds what they cover.

// issuance is how a certificate comes about. The zero value is all that is known of most kinds.
type issuance struct {
	// ownIssuer is set if it is signed with the keys or credentials of its own namespace.
	ownIssuer bool
	// private is set if it has something that no public CA would sign.
	private bool
}

// userName matches what no client takes for a hostname, and no issuer splits into several.
var userName = regexp.MustCompile(`^[\w:@-]+$|^[\w.:+-]+@[\w.-]+$`)

// isMention reports whether a name or wildcard in a certificate is one.
func (i issuance) isMention(host, namespace string) bool {
	domain, wildcard := strings.CutPrefix(host, "*.")
	if owner := hosts.ServiceNamespace(host); owner != "" {
		return owner == namespace || i.ownIssuer
	}
	// Anyone can add a private name, and anyone who can make a namespace could call it "com".
	if hosts.IsPublic(host) && (!i.private || !i.ownIssuer) {
		return false
	}
	labels := "." + domain + "."
	return !wildcard || strings.Contains(labels, "."+namespace+".svc.") || isInCluster(domain) || strings.HasSuffix(labels, ".localhost.") ||
		domain != namespace && (!strings.Contains(domain, ".") || strings.HasSuffix(domain, "."+namespace)) || domain == namespace && !hosts.IsPublic(host)
}

// isInCluster reports whether a host is in the cluster's own DNS.
func isInCluster(host string) bool {
	return slices.ContainsFunc([]string{".svc", ".svc.cluster", ".cluster.local", ".clusterset.local"}, func(domain string) bool { return strings.HasSuffix("."+host, domain) })
}

// mentionOwnServices changes uses in place. The names that are sure to be a namespace's own need no such help.
func mentionOwnServices(uses []hosts.Use, namespace string) {
	for i := range uses {
		if use := &uses[i]; use.Kind == hosts.Name && namespace != "" && strings.Contains(use.Value, namespace) && hosts.LikelyNamespace(use.Value) == namespace {
			use.Role = hosts.RoleMention
		}
	}
}
