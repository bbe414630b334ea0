package controller

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/miekg/dns"
	"k8s.io/klog/v2"

	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/policy"
)

const (
	// lookupTimeout bounds all queries for one domain, and queryTimeout each.
	lookupTimeout = 10 * time.Second
	queryTimeout  = 4 * time.Second
	maxAliases    = 8
	// maxOwners bounds what one answer can put in a policy, and shownRecords what it can put in a status.
	maxOwners    = 100
	shownRecords = 3
	// udpSize fits in a packet on any link.
	udpSize = 1232
)

// The errors of a lookup are shown to tenants, so they do not say where the resolver is.
var (
	errNoAnswer       = errors.New("the resolver gave no answer")
	errTooManyAliases = fmt.Errorf("it leads through more than %d CNAME records", maxAliases)
)

// sighting is the result of a lookup.
type sighting struct {
	// failure is empty if there is an answer.
	failure string
	// named are the namespaces of this cluster that the records name.
	named []string
	// shown has the first few owners of any cluster, quoted. Other records may be of a zone that the tenant cannot read.
	shown string
	// wildcard is set if some record would count, but that any other name gives it too.
	wildcard bool
}

// lookUp finds whom the DNS of a domain names.
func lookUp(ctx context.Context, cfg *config.Proofs, domain string) sighting {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	own, err := resolve(ctx, cfg, policy.ChallengeLabel+"."+domain+".")
	var sibling answer
	named := policy.NamedBy(cfg.Cluster, own.texts)
	if err == nil && len(named) > 0 {
		if sibling, err = resolve(ctx, cfg, "_"+strings.ToLower(rand.Text())[:len(policy.ChallengeLabel)-1]+"."+domain+"."); err != nil {
			err = fmt.Errorf("the record is there, but for a random name beside it, which shows a wildcard, %w", err)
		}
	}
	if err != nil {
		return sighting{failure: err.Error()}
	}
	// The target of a wildcard CNAME could answer the two queries differently.
	forAnyName := policy.NamedBy(cfg.Cluster, sibling.texts)
	counted := slices.DeleteFunc(slices.Clone(named), func(namespace string) bool {
		return slices.Contains(forAnyName, namespace) || own.alias != "" && own.alias == sibling.alias
	})
	return sighting{named: slices.Clone(counted[:min(len(counted), maxOwners)]), shown: showOwners(own.texts), wildcard: len(counted) == 0 && len(named) > 0}
}

func showOwners(texts []string) string {
	var shown []string
	for _, text := range slices.Sorted(slices.Values(texts)) {
		if strings.HasPrefix(strings.ToLower(text), policy.OwnerKey) && len(shown) < shownRecords {
			shown = append(shown, hosts.Quote(shorten(text, 150)))
		}
	}
	return strings.Join(shown, ", ")
}

// answer has the TXT records of a name, each with its strings joined.
type answer struct {
	texts []string
	// alias is the target of the name's own CNAME record, if it has one.
	alias string
}

// resolve follows a CNAME itself where the server has not.
func resolve(ctx context.Context, cfg *config.Proofs, name string) (found answer, err error) {
	var reply *dns.Msg
	for range maxAliases + 1 {
		if reply == nil || !slices.ContainsFunc(reply.Answer, func(record dns.RR) bool { return strings.EqualFold(record.Header().Name, name) }) {
			if reply, err = query(ctx, cfg, name); err != nil {
				return answer{}, err
			}
		}
		target := ""
		for _, record := range reply.Answer {
			if !strings.EqualFold(record.Header().Name, name) {
				continue
			}
			switch record := record.(type) {
			case *dns.TXT:
				found.texts = append(found.texts, strings.Join(record.Txt, ""))
			case *dns.CNAME:
				target = dns.CanonicalName(record.Target)
			}
		}
		if target == "" {
			return found, nil
		}
		name, found = target, answer{alias: cmp.Or(found.alias, target)}
	}
	return answer{}, errTooManyAliases
}

// query asks each resolver in turn, and then once more, until one says what the name has.
func query(ctx context.Context, cfg *config.Proofs, name string) (*dns.Msg, error) {
	servers, err := resolvers(cfg)
	if err != nil {
		klog.FromContext(ctx).Error(err, "IngressDomain cannot find the system's resolver, so set proofs.resolver")
	}
	failure := errNoAnswer
	for _, server := range slices.Repeat(servers, 2) {
		question := new(dns.Msg).SetQuestion(name, dns.TypeTXT).SetEdns0(udpSize, false)
		reply, _, err := (&dns.Client{Timeout: queryTimeout}).ExchangeContext(ctx, question, server)
		if reply != nil && reply.Truncated {
			reply, _, err = (&dns.Client{Net: "tcp", Timeout: queryTimeout}).ExchangeContext(ctx, question, server)
		}
		switch {
		case err != nil || reply.Truncated:
			klog.FromContext(ctx).V(2).Info("IngressDomain got no answer from a resolver", "resolver", server, "name", name, "cause", err)
		case reply.Rcode != dns.RcodeSuccess && reply.Rcode != dns.RcodeNameError:
			failure = fmt.Errorf("the resolver answered %s", cmp.Or(dns.RcodeToString[reply.Rcode], "with an unknown error"))
		case !reply.RecursionAvailable && !reply.Authoritative && len(reply.Answer) == 0:
			failure = errors.New("the resolver does not look up other servers' names")
		default:
			return reply, nil
		}
	}
	return nil, failure
}

func resolvers(cfg *config.Proofs) (addresses []string, err error) {
	if cfg.Resolver != "" {
		return []string{cfg.ResolverAddress()}, nil
	}
	system, err := dns.ClientConfigFromFile("/etc/resolv.conf")
	for i := 0; err == nil && i < len(system.Servers); i++ {
		addresses = append(addresses, net.JoinHostPort(system.Servers[i], system.Port))
	}
	return addresses, err
}
