package policy

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/hosts"
)

// maxPermitChecks bounds the comparisons of routes with permits for one object. Past it, nothing
// more is permitted.
const maxPermitChecks = 10_000_000

// The permits for these also cover what cert-manager makes of them.
var (
	certificateKind = schema.GroupKind{Group: "cert-manager.io", Kind: "Certificate"}
	requestKind     = schema.GroupKind{Group: certificateKind.Group, Kind: "CertificateRequest"}
)

// exactMark ends an entry of except that is no prefix.
const exactMark = "$"

// permitKey is what permits are found by. It is zero for those with no host.
type permitKey struct {
	host  string
	below bool
}

type permit struct {
	*v1alpha1.Permit
	// index is its place in the policy.
	index int
	kind  schema.GroupKind
}

func compilePermits(in []v1alpha1.Permit) map[permitKey][]permit {
	if len(in) == 0 {
		return nil
	}
	compiled := map[permitKey][]permit{}
	for i := range in {
		key := permitKey{cmp.Or(in[i].Host, in[i].Below), in[i].Below != ""}
		compiled[key] = append(compiled[key], permit{&in[i], i, schema.ParseGroupKind(in[i].Kind)})
	}
	return compiled
}

// Applicant is an object, as far as permits are concerned.
type Applicant struct {
	Namespace Namespace
	Kind      schema.GroupKind
	Uses      []hosts.Use
	Scope     hosts.Scope
}

// Permitted is a use, and one of the permits that allow it. A use with several paths may need several.
type Permitted struct {
	Use    hosts.Use
	Policy Ref
	// Index is that of the permit in its policy.
	Index   int
	Adopted bool
}

func permitUseOf(use hosts.Use) v1alpha1.PermitUse {
	switch {
	case use.Kind == hosts.CatchAll || use.Kind == hosts.OwnCatchAll:
		return v1alpha1.UseCatchAll
	case use.Kind == hosts.DefaultBackend:
		return v1alpha1.UseDefaultBackend
	case !use.IsHost():
		return v1alpha1.UseRawConfig
	case use.InTLS():
		return v1alpha1.UseCertificate
	case use.Role == hosts.RoleListener:
		return v1alpha1.UseListener
	case use.Role == hosts.RoleDNS:
		return v1alpha1.UseDNS
	case use.Role == hosts.RoleMention:
		return v1alpha1.UseMention
	default:
		return v1alpha1.UseRoute
	}
}

// hostsOf returns the hosts for each of which a use needs a permit, or "" alone.
func (a *Applicant) hostsOf(use hosts.Use) (needed []string) {
	if use.IsHost() {
		return []string{use.Value}
	}
	for i := 0; use.Kind == hosts.DefaultBackend && i < len(a.Uses); i++ {
		if rule := a.Uses[i]; rule.IsHost() && rule.Place().HasPaths {
			needed = append(needed, rule.Value)
		}
	}
	return orBlank(needed)
}

func orBlank(list []string) []string {
	if len(list) == 0 {
		return []string{""}
	}
	return list
}

// entryPointsOf returns "" alone for a use that takes all, or needs none.
func (a *Applicant) entryPointsOf(use hosts.Use) []string {
	if !needsEntrance(use) {
		return orBlank(nil)
	}
	return orBlank(a.Scope.EntryPoints)
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// Permit takes from a verdict what permits allow, and returns that.
func (v View) Permit(a *Applicant, found *Verdict) (permitted []Permitted) {
	v.index.mu.RLock()
	defer v.index.mu.RUnlock()
	if !v.hasPermits() {
		return nil
	}
	s := v.applying(a)
	allows := func(use hosts.Use, evenAdopted bool) bool {
		s.breathe()
		by := s.permitsFor(use, evenAdopted)
		permitted = append(permitted, by...)
		return by != nil
	}
	found.Violations = slices.DeleteFunc(found.Violations, func(violation Violation) bool {
		return violation.Permissible() && allows(violation.Use, violation.Adoptable())
	})
	found.FirstCome = slices.DeleteFunc(found.FirstCome, func(use hosts.Use) bool { return allows(use, true) })
	found.UsedPermitLabels = s.usedLabels
	return permitted
}

// PermitsAll reports whether permits that are not adopted allow all that an object does with a host.
func (v View) PermitsAll(a *Applicant, host string) bool {
	v.index.mu.RLock()
	defer v.index.mu.RUnlock()
	s := v.applying(a)
	return !slices.ContainsFunc(a.Uses, func(use hosts.Use) bool { return use.Value == host && use.CanHold() && s.permitsFor(use, false) == nil })
}

// MayPermit reports whether some permit that is not adopted could bear on a host.
func (v View) MayPermit(host string) (may bool) {
	v.index.mu.RLock()
	defer v.index.mu.RUnlock()
	if v.hasPermits() {
		for _, key := range append(keysFor(host), permitKey{host: "*." + host}) {
			v.each(v.permitting(key), func(p *Policy) { may = may || !p.adopted })
		}
	}
	return may
}

func (v View) hasPermits() bool { return len(v.index.permits) > 0 || v.draft != nil }

func (v View) permitting(key permitKey) match {
	return v.giving(func(x *Index) *roster { return x.permits[key] })
}

// keysFor returns those of the permits that can be for a name, a wildcard or "".
func keysFor(host string) []permitKey {
	keys := []permitKey{{host: host}}
	for _, domain, ok := strings.Cut(host, "."); ok && host[0] != '*'; _, domain, ok = strings.Cut(domain, ".") {
		keys = append(keys, permitKey{domain, true})
	}
	return keys
}

// application is a subject that asks for permits.
type application struct {
	subject
	*Applicant
	entrances []string
	checks    int
}

func (v View) applying(a *Applicant) *application {
	return &application{subject: subject{View: v, namespace: a.Namespace, scope: a.Scope, memo: memo{changes: v.index.changes}}, Applicant: a}
}

// candidate is a permit that fits a use, but perhaps not all its routes.
type candidate struct {
	permit
	policy *Policy
	// derived is set if the use can be a step toward the permit's certificate.
	derived, used bool
}

// permitsFor returns the permits that together allow a use, or nil.
func (s *application) permitsFor(use hosts.Use, evenAdopted bool) (by []Permitted) {
	var routes []route
	for _, host := range s.hostsOf(use) {
		candidates := s.candidates(use, host, evenAdopted)
		if len(candidates) == 0 || s.checks > maxPermitChecks {
			return nil
		} else if routes == nil {
			routes = routesOf(use, &s.scope)
		}
		entryPoints := s.entryPointsOf(use)
		if s.checks += len(routes) * len(entryPoints) * (len(candidates) + routeCost); s.checks > maxPermitChecks || !s.cover(candidates, routes, entryPoints) {
			return nil
		}
		for _, c := range candidates {
			if c.used {
				by = append(by, Permitted{use, c.policy.ref, c.index, c.policy.adopted})
			}
		}
	}
	return by
}

// routeCost is about how many comparisons it takes to work out one route.
const routeCost = 100

// cover reports whether each route has a permit on each entry point, and marks those permits.
func (s *application) cover(candidates []candidate, routes []route, entryPoints []string) bool {
	for i := range routes {
		for _, entryPoint := range entryPoints {
			covered := false
			for j := range candidates {
				if c := &candidates[j]; c.covers(&routes[i], entryPoint, s.namespace.Name) {
					covered, c.used = true, true
				}
			}
			if !covered {
				return false
			}
		}
	}
	return true
}

func (c *candidate) covers(r *route, entryPoint, namespace string) bool {
	if c.derived { // Of the routes, only those for challenges are a step.
		return r.solves || r.at == ""
	}
	return (c.EntryPoint == "" || c.EntryPoint == entryPoint) && c.takes(r, namespace)
}

func (s *application) candidates(use hosts.Use, host string, evenAdopted bool) (found []candidate) {
	asked, keys := permitUseOf(use), keysFor(host)
	var sum string
	switch {
	case asked == v1alpha1.UseRawConfig:
		sum = digest(use.Value)
	case asked == v1alpha1.UseDefaultBackend && host != "":
		keys = append(keys, permitKey{})
	case use.Place().Challenge: // A wildcard's challenge is at its parent.
		keys = append(keys, permitKey{host: "*." + host})
	}
	for _, key := range keys {
		s.through(s.permitting(key), func(p *Policy) bool {
			for _, c := range p.permits[key] {
				switch s.checks++; {
				case p.adopted && !evenAdopted:
				case c.Use == v1alpha1.UseCertificate && s.isStepToward(c, use):
					found = append(found, candidate{permit: c, policy: p, derived: true})
				case c.Use == asked && (key.below || key.host == "" || key.host == host) && (c.SHA256 == "" || c.SHA256 == sum) && s.fits(c, p, use):
					found = append(found, candidate{permit: c, policy: p})
				}
			}
			return false
		})
	}
	return found
}

// isStepToward reports whether a use can be part of getting the certificate of a permit.
func (s *application) isStepToward(c permit, use hosts.Use) bool {
	return (c.isFor(certificateKind) || c.isFor(requestKind) && s.Kind != certificateKind) && (use.Place().Challenge || use.Kind == hosts.Name && use.Place().HasPaths && !s.Scope.BeyondSolver ||
		permitUseOf(use) == v1alpha1.UseCertificate && strings.TrimPrefix(s.Kind.Group, "acme.") == certificateKind.Group)
}

func (c permit) isFor(kind schema.GroupKind) bool {
	return c.Kind == "" || c.kind.Kind == kind.Kind && (c.kind.Group == "" || c.kind.Group == kind.Group)
}

func (s *application) fits(c permit, p *Policy, use hosts.Use) bool {
	isRequest := s.Kind == requestKind && c.Use == v1alpha1.UseRawConfig && c.isFor(certificateKind)
	if !c.isFor(s.Kind) && !isRequest || c.Key != "" && c.Key != use.Key() || needsEntrance(use) && !s.enters(p) ||
		c.EntryPoint != "" && c.Entrances == nil && s.scope.MayIgnoreEntryPoints {
		return false
	} else if c.Entrances == nil || !needsEntrance(use) {
		return true
	} else if s.entrances == nil {
		s.entrances = entrancesOf(&s.scope)
	}
	return !slices.ContainsFunc(s.entrances, func(entrance string) bool {
		return !slices.ContainsFunc(c.Entrances, func(listed string) bool {
			expanded := expand(listed, s.namespace.Name, "")
			return listed == entrance || expanded == entrance || s.scope.Forwards && expanded+toForward == entrance
		})
	})
}

// takes reports whether a route keeps to the port, path and rank of a permit.
func (c permit) takes(r *route, namespace string) bool {
	switch {
	case c.Port != 0 && c.Port != r.port:
		return false
	case c.Path == "":
		return c.Rank == "" || c.Rank == r.text || c.Canary && r.copies(c.Rank)
	case r.settings != "" && r.settings != c.Rank:
		return false
	}
	path := expand(c.Path, namespace, "")
	if !r.bounded {
		return c.Match == v1alpha1.MatchExpression && c.Except == nil && r.beginsWith(strings.TrimSuffix(path, "/")+"/")
	}
	if c.Match == v1alpha1.MatchExact {
		return r.match == v1alpha1.MatchExact && r.at == path
	}
	spills := r.match == v1alpha1.MatchText && r.at == path && c.Match != v1alpha1.MatchText
	return PathWithin(r.at, path) && !spills && !slices.ContainsFunc(c.Except, func(left string) bool {
		left, exact := strings.CutSuffix(expand(left, namespace, ""), exactMark)
		at, left := place(r.at), place(left)
		// Traefik matches a prefix character by character, and can rank it above a longer exact path.
		above := r.match != v1alpha1.MatchExact && strings.HasPrefix(left, at) && (r.outranks || exact && r.at != path)
		return above || at == left || !exact && strings.HasPrefix(at, left)
	})
}
