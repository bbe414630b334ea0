package suggest

import (
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"
)

// squat is a host that lies within a domain which seems to be another namespace's.
type squat struct{ domain, owner string }

// population is who has names at and below one name.
type population struct {
	names map[string]int // By namespace.
	total int
}

// findSquats guesses from who uses which names, and from no policy. It looks only at hosts that
// have one user.
func findSquats(users map[string][]string, holder func(host string) string) map[string]squat {
	populations := map[string]*population{}
	for host, namespaces := range users {
		for _, domain := range domainsOver(host) {
			if populations[domain] == nil {
				populations[domain] = &population{names: map[string]int{}}
			}
			for _, namespace := range namespaces {
				populations[domain].names[namespace]++
				populations[domain].total++
			}
		}
	}
	owners := make(map[string][]string, len(populations))
	for domain, p := range populations {
		owners[domain] = p.owners(domain, users, holder)
	}

	squats := map[string]squat{}
	for host, namespaces := range users {
		for _, domain := range domainsOver(host) {
			// A host with several users and a wildcard over the domain come up for review anyway.
			// The domain's own name is a squat only if two namespaces seem to own the domain.
			if len(namespaces) > 1 || host == "*."+domain || host == domain && len(owners[domain]) < 2 {
				continue
			}
			for _, owner := range owners[domain] {
				if owner != namespaces[0] {
					squats[host] = squat{domain, owner}
				}
			}
		}
	}
	return squats
}

// domainsOver returns a name and those above it, up to the one that somebody has registered.
func domainsOver(host string) (domains []string) {
	name := strings.TrimPrefix(host, "*.")
	public, _ := publicsuffix.PublicSuffix(name)
	for ; len(name) > len(public); _, name, _ = strings.Cut(name, ".") {
		domains = append(domains, name)
	}
	return domains
}

// owners returns the namespace that a domain seems to belong to, or none if it seems shared. If one
// has its very name and another nearly all the rest, either may be the squatter, and it returns both.
func (p *population) owners(domain string, users map[string][]string, holder func(host string) string) (owners []string) {
	if len(p.names) < 2 {
		return nil
	}
	most := func(namespaces []string) (best string) {
		for _, namespace := range slices.Sorted(slices.Values(namespaces)) {
			if p.names[namespace] > p.names[best] {
				best = namespace
			}
		}
		return best
	}
	// A registered domain is often shared, with its own name or a fallback in some namespace.
	registered := len(domainsOver(domain)) == 1
	var head string
	if users[domain] != nil {
		head = holder(domain)
	} else if !registered {
		head = most(users["*."+domain])
	}
	const fewNeighbours, manyNames = 2, 4
	if head != "" && (2*p.names[head] > p.total || !registered && len(p.names)-1 <= fewNeighbours) {
		owners = append(owners, head)
	}
	if largest := most(slices.Collect(maps.Keys(p.names))); largest != head && !registered && p.names[largest] >= manyNames && 4*p.names[largest] >= 3*p.total {
		owners = append(owners, largest)
	}
	return owners
}
