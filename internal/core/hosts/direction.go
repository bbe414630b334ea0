package hosts

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// direction says which changes of some annotations give an object more, and which less.
// Under the zero direction, setting one widens and removing it does not.
type direction struct {
	// names follow any controller's prefix, since controllers copy each other's. One
	// that ends in "*" also stands for every longer one.
	names []string
	// restrains is set if the object gets more without the annotation.
	restrains bool
	// narrows, if set, reports whether a new value gives no more than the old one.
	narrows func(before, after string) bool
	// mayAdd, if set, reports whether a value gives no more than having no annotation.
	mayAdd func(value string) bool
}

// backendNames only divide an object's requests among its backends, or say how to reach those.
var backendNames = []string{"actions.*", "backend-weights", "service-weights", "blue-green-*", "backend-protocol*", "target-group-attributes"}

var directions = []direction{
	{[]string{"whitelist-source-range", "allowlist-source-range", "whitelist", "allow-list"}, true, fewerAddresses, isShortList},
	{[]string{"denylist-source-range", "blacklist-source-range", "blocklist-source-range", "blacklist", "deny-list"}, true, reversed(fewerAddresses), isAddressList},
	{names: []string{"router.entrypoints", "methods", "protocols", "snis", "match-method", "http-allow-methods"}, restrains: true, narrows: fewerButSomeItems},
	{names: []string{"router.priority", "regex-priority"}, restrains: true, narrows: lowerAboveZero},
	{names: []string{"group.order", "rule-priority"}, restrains: true, narrows: reversed(lower)},
	{names: []string{"canary-weight-total"}, restrains: true, narrows: reversed(lowerAboveZero)},
	{names: backendNames, narrows: func(_, _ string) bool { return true }, mayAdd: func(string) bool { return true }},
	{names: []string{"aws-weight"}, narrows: lower},
	{names: []string{"canary-weight"}, narrows: lower, mayAdd: func(weight string) bool { return weight == "0" }},
	{names: []string{"from-to-www-redirect"}, narrows: func(_, after string) bool { return after == "false" }},
	{restrains: true, names: []string{
		// Without these, an object competes for the whole host.
		"canary", "canary-by-*", "mergeable-ingress-type",
		// Without these, it matches more requests.
		"conditions.*", "headers.*", "http-header-match*", "exact-match-*", "prefix-match-*", "regex-match-*",
		"skipper-predicate", "path-type", "router.pathmatcher",
		// These are how Traefik and Kong attach an allow-list.
		"router.middlewares", "plugins",
		// Without these, it moves to another entrance.
		"ingress.class", "router.tls", "scheme", "listen-ports*", "inbound-cidrs", "security-groups", "loadbalancer-mode",
		// Without these, external-dns publishes more, or points it elsewhere.
		"controller", "ingress-hostname-source", "gateway-hostname-source", "target", "set-identifier",
	}},
}

func (r Reader) directionOf(key string) direction {
	name := strings.ToLower(key[strings.IndexByte(key, '/')+1:])
	for _, d := range directions {
		if slices.ContainsFunc(d.names, func(listed string) bool {
			stem, open := strings.CutSuffix(listed, "*")
			return name == stem || open && strings.HasPrefix(name, stem)
		}) {
			return d
		}
	}
	if r.knows(key, OnAny) {
		// This is safe for any syntax: an item that comes to mean something else is a new use.
		return direction{narrows: fewerItems}
	}
	return direction{}
}

func reversed(narrows func(before, after string) bool) func(before, after string) bool {
	return func(before, after string) bool { return narrows(after, before) }
}

func items(list string) sets.Set[string] {
	all := sets.New[string]()
	for item := range strings.SplitSeq(list, ",") {
		all.Insert(strings.TrimSpace(item))
	}
	return all.Delete("")
}

func fewerItems(before, after string) bool { return items(before).IsSuperset(items(after)) }

// fewerButSomeItems is for a list that stands for everything when it is empty.
func fewerButSomeItems(before, after string) bool {
	return items(after).Len() > 0 && fewerItems(before, after)
}

func lower(before, after string) bool {
	was, wasErr := strconv.Atoi(before)
	is, isErr := strconv.Atoi(after)
	return wasErr == nil && isErr == nil && is <= was
}

// lowerAboveZero is for a number whose zero stands for a default.
func lowerAboveZero(before, after string) bool { return lower(before, after) && lower(after, "1") }

// fewerAddresses reports whether each range of after lies within one of before.
func fewerAddresses(before, after string) bool {
	was, wasValid := addressRanges(before)
	is, isValid := addressRanges(after)
	for inner := range is {
		within := false
		for bits := inner.Bits(); bits >= 0 && !within; bits-- {
			within = was.Has(netip.PrefixFrom(inner.Addr(), bits).Masked())
		}
		isValid = isValid && within
	}
	return wasValid && isValid
}

func isAddressList(list string) bool {
	_, valid := addressRanges(list)
	return valid
}

// isShortList rules out an allow-list that lets nearly everyone in. That is no restraint, and
// it replaces the list that the controller has for all.
func isShortList(list string) bool {
	ranges, valid := addressRanges(list)
	return valid && !slices.ContainsFunc(ranges.UnsortedList(), func(r netip.Prefix) bool { return r.Bits() < 7 })
}

// addressRanges fails on a list that a controller might take for no list at all.
func addressRanges(list string) (ranges sets.Set[netip.Prefix], valid bool) {
	ranges = sets.New[netip.Prefix]()
	for item := range items(list) {
		prefix, err := netip.ParsePrefix(item)
		if address, addressErr := netip.ParseAddr(item); addressErr == nil {
			prefix = netip.PrefixFrom(address, address.BitLen())
		} else if err != nil {
			return nil, false
		}
		ranges.Insert(prefix.Masked())
	}
	return ranges, ranges.Len() > 0
}
