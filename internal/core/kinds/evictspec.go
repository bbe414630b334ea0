package kinds

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/internal/core/hosts"
)

// This file takes hosts out of specs. They are edited as JSON, so that no field is lost that this build does not know.

// fields is an object in JSON.
type fields = map[string]any

func itemsOf(object fields, key string) []any {
	items, _ := object[key].([]any)
	return items
}

// prune removes items from a list, and reports whether it has thereby emptied it. T is fields or string.
func prune[T any](object fields, key string, goes func(index int, item T) bool) (emptied bool) {
	items, kept := itemsOf(object, key), []any{}
	for i, item := range items {
		if typed, _ := item.(T); !goes(i, typed) {
			kept = append(kept, item)
		}
	}
	if len(kept) < len(items) {
		object[key] = kept
	}
	return len(kept) == 0 && len(items) > 0
}

// takes reports whether all of a host goes, from the items that have these indexes. text is the host as it is written.
func (c *cutting) takes(place *hosts.Place, role hosts.Role, text string, indexes ...int) bool {
	read := &survey{}
	read.host(place, role, text, indexes...)
	if len(read.uses) != 1 {
		return false
	}
	use := read.uses[0]
	// The role may have been narrowed, as to that of a solver.
	for use.Role = range hosts.RoleMention + 1 {
		if c.takesAll(use) {
			return true
		}
	}
	return false
}

// takenPaths returns the indexes of those that go of the host at a place.
func (c *cutting) takenPaths(place *hosts.Place, host string, index int) sets.Set[int] {
	return c.taken[useOf(hosts.RoleRoute, host).At(place, index)].Union(c.taken[useOf(hosts.RoleSolver, host).At(place, index)])
}

func (c *cutting) editIngress(spec fields) {
	prune(spec, "rules", func(i int, rule fields) bool {
		host, _ := rule["host"].(string)
		http, _ := rule["http"].(fields)
		paths := c.takenPaths(ingressRule, host, i)
		return c.takes(ingressRule, hosts.RoleRoute, host, i) || prune(http, "paths", func(j int, _ fields) bool { return paths.Has(j) })
	})
	prune(spec, "tls", func(i int, tls fields) bool {
		return prune(tls, "hosts", func(j int, host string) bool { return c.takes(ingressTLS, hosts.RoleCertificate, host, i, j) })
	})
}

// editRoute takes single matches only from a route with one hostname, since all its hostnames share them.
func (c *cutting) editRoute(spec fields) {
	var paths sets.Set[int]
	single := len(itemsOf(spec, "hostnames")) == 1
	if prune(spec, "hostnames", func(i int, host string) bool {
		paths = c.takenPaths(routeHostname, host, i)
		return c.takes(routeHostname, hosts.RoleRoute, host, i)
	}) || !single {
		return
	}
	index := -1
	goesNext := func(int, fields) bool {
		index++
		return paths.Has(index)
	}
	prune(spec, "rules", func(_ int, rule fields) bool {
		if len(itemsOf(rule, "matches")) == 0 {
			return goesNext(0, nil)
		}
		return prune(rule, "matches", goesNext)
	})
}

func (c *cutting) editVirtualService(spec fields) {
	gone := sets.New[string]()
	prune(spec, "hosts", func(i int, host string) bool {
		if c.takes(routedHost, hosts.RoleRoute, host, i) || c.takes(meshHost, hosts.RoleRoute, host, i) {
			gone.Insert(host)
		}
		return gone.Has(host)
	})
	prune(spec, "tls", func(i int, route fields) bool {
		return prune(route, "match", func(j int, match fields) bool {
			return prune(match, "sniHosts", func(_ int, host string) bool {
				return gone.Has(host) || c.takes(routedSNI, hosts.RoleRoute, host, i, j)
			})
		})
	})
}

func (c *cutting) editDNSEndpoint(spec fields) {
	prune(spec, "endpoints", func(i int, endpoint fields) bool {
		name, _ := endpoint["dnsName"].(string)
		return c.takes(endpointName, hosts.RoleDNS, name, i) || c.takes(endpointChallenge, hosts.RoleDNS, name, i)
	})
}

func (c *cutting) editTraefikRoute(spec fields) {
	at := traefikHTTP
	if c.digest.Kind.name != at.match.Noun {
		at = traefikTCP
	}
	prune(spec, "routes", func(i int, route fields) bool {
		text, _ := route["match"].(string)
		expression, err := parseExpression(text)
		if err != nil {
			return false
		}
		cut := ruleCut{text: text, goes: func(host string) bool { return c.takes(at.match, hosts.RoleRoute, anyDepth(host), i) }}
		left := cut.leftOf(expression)
		if cut.changed {
			route["match"] = left
		}
		return left == ""
	})
	tls, _ := spec["tls"].(fields)
	prune(tls, "domains", func(i int, domain fields) bool {
		prune(domain, "sans", func(j int, host string) bool { return c.takes(at.sans, hosts.RoleCertificate, host, i, j) })
		main, _ := domain["main"].(string)
		if !c.takes(at.main, hosts.RoleCertificate, main, i) {
			return false
		}
		sans := itemsOf(domain, "sans")
		if len(sans) > 0 {
			domain["main"], domain["sans"] = sans[0], sans[1:]
		}
		return len(sans) == 0
	})
}

// ruleCut takes hosts out of a Traefik rule.
type ruleCut struct {
	text    string
	goes    func(host string) bool
	changed bool
}

func (c *ruleCut) textOf(node ast.Node) string { return c.text[node.Pos()-1 : node.End()-1] }

// leftOf returns "" if an expression could match only hosts that go. It leaves a negation as it is.
func (c *ruleCut) leftOf(expression ast.Expr) string {
	switch e := expression.(type) {
	case *ast.ParenExpr:
		if inner := c.leftOf(e.X); inner != "" {
			return "(" + inner + ")"
		}
		return ""
	case *ast.BinaryExpr:
		left, right := c.leftOf(e.X), c.leftOf(e.Y)
		if left != "" && right != "" {
			return left + " " + e.Op.String() + " " + right
		} else if e.Op == token.LOR {
			return left + right
		}
		return ""
	case *ast.CallExpr:
		values, err := valuesOf(e)
		if err != nil || !isHostMatcher(c.textOf(e.Fun)) || !slices.ContainsFunc(values, c.goes) {
			break
		}
		var kept []string
		for i, host := range values {
			if !c.goes(host) {
				kept = append(kept, c.textOf(e.Args[i]))
			}
		}
		if c.changed = true; len(kept) == 0 {
			return ""
		}
		return c.textOf(e.Fun) + "(" + strings.Join(kept, ", ") + ")"
	}
	return c.textOf(expression)
}
