package kinds

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ingressdomain/admission/internal/core/hosts"
)

// This file finds the names of certificates that take nothing from anybody, and makes mentions
// of them. Those are still refused if another namespace owns or holds what they cover.

// issuance is how a certificate comes about. The zero value is all that is known of most kinds.
type issuance struct {
	// ownIssuer is set if it is signed with the keys or credentials of its own namespace.
	ownIssuer bool
	// private is set if it has something that no public CA would sign.
	private bool
}

var (
	userName   = regexp.MustCompile(`^[\w :@-]+$|^[\w.:+-]+@[\w.-]+$`)
	dottedWord = regexp.MustCompile(`^[\w.-]*\w$`)
)

// isUserName reports whether text that is no valid hostname cannot pass for a public one, or be split into several.
func isUserName(text string) bool {
	return userName.MatchString(text) || dottedWord.MatchString(text) && !hosts.IsPublic(strings.ToLower(text))
}

// isMention reports whether a name or wildcard in a certificate is one.
func (i issuance) isMention(host, namespace string) bool {
	domain, wildcard := strings.CutPrefix(host, "*.")
	if owner := hosts.ServiceNamespace(host); owner != "" {
		return owner == namespace || i.ownIssuer
	}
	// Anyone can add a private name, and anyone who can make a namespace could call it "com".
	labels := "." + domain + "."
	if hosts.IsPublic(host) {
		return i.private && i.ownIssuer && (!wildcard || strings.Contains(labels, "."+namespace+".svc.") || strings.HasSuffix(domain, "."+namespace) ||
			domain != namespace && !strings.Contains(domain, "."))
	}
	return !wildcard || !strings.Contains(domain, ".") || strings.Contains(labels, "."+namespace+".") || isInCluster(domain) || strings.HasSuffix(domain, ".localhost")
}

// isInCluster reports whether a host is in the cluster's own DNS.
func isInCluster(host string) bool {
	return slices.ContainsFunc([]string{".svc", ".svc.cluster", ".cluster.local", ".clusterset.local"}, func(domain string) bool { return strings.HasSuffix("."+host, domain) })
}
