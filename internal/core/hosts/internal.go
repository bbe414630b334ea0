package hosts

import (
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"
)

// This file says which names mean something only inside a cluster or a company.

func lastLabel(host string) string { return host[strings.LastIndexByte(host, '.')+1:] }

// IsPublic reports whether a name or wildcard is under a top-level domain of the Internet, or one that
// stands for such a domain in tests and manuals.
func IsPublic(host string) bool {
	last := lastLabel(host)
	_, delegated := publicsuffix.PublicSuffix("x." + last)
	return last != host && (delegated || last == "test" || last == "example")
}

// serviceDomains follow a namespace's name in the cluster's DNS. Clients also leave out the end of one.
var serviceDomains = []string{".svc", ".svc.cluster", ".svc.cluster.local", ".svc.clusterset.local", ".pod.cluster.local"}

// ServiceNamespace returns the namespace of which a name or wildcard is sure to be a Service name, or "".
func ServiceNamespace(host string) string {
	for _, domain := range serviceDomains {
		if rest, found := strings.CutSuffix(host, domain); found && strings.Contains(rest, ".") {
			return lastLabel(rest)
		}
	}
	return ""
}

// intranets are the usual top-level domains of companies. A namespace of such a name must not come to own one.
var intranets = []string{"corp", "home", "internal", "intranet", "lan", "local", "localdomain", "localhost", "private"}

// LikelyNamespace returns the namespace of which a name or wildcard is a Service name if that namespace exists, or "". It is
// for "SERVICE.NAMESPACE", and for a private cluster domain of one's own.
func LikelyNamespace(name string) string {
	short, _, inDomain := strings.Cut(name, ".svc.")
	namespace, dots := lastLabel(short), strings.Count(short, ".")
	if dots == 0 || !inDomain && (dots > 1 || slices.Contains(intranets, namespace)) || IsPublic(name) || ServiceNamespace(name) != "" {
		return ""
	}
	return namespace
}

// Siblings finds names by the domain just above them. The zero value is empty.
type Siblings struct{ byDomain map[string][]string }

// Add adds a name that it lacks. It passes over a wildcard.
func (s *Siblings) Add(name string) {
	if label, domain, found := strings.Cut(name, "."); found && label != "*" {
		if s.byDomain == nil {
			s.byDomain = map[string][]string{}
		}
		i, _ := slices.BinarySearch(s.byDomain[domain], name)
		s.byDomain[domain] = slices.Insert(s.byDomain[domain], i, name)
	}
}

// Remove removes a name, if it has it.
func (s *Siblings) Remove(name string) {
	_, domain, _ := strings.Cut(name, ".")
	names := s.byDomain[domain]
	if i, has := slices.BinarySearch(names, name); has && len(names) == 1 {
		delete(s.byDomain, domain)
	} else if has {
		s.byDomain[domain] = slices.Delete(names, i, i+1)
	}
}

// Below returns a copy of the names that have one label before a domain.
func (s *Siblings) Below(domain string) []string { return slices.Clone(s.byDomain[domain]) }
