package kinds

import (
	"maps"
	"slices"

	"github.com/ingressdomain/admission/internal/core/hosts"
)

// declare returns the kind. Any change of its spec widens, but for one of its backends.
func (d *description) declare() *Kind {
	annotations, groups, solverPaths := annotationsOf(d.Kind), groupFields(d.Kind, d.Hosts), parsePath(d.SolverPaths)
	if d.Stream {
		annotations = onStream(annotations)
	}
	k := Kind{name: d.Kind, role: RoleDNS, hasCRD: true, beyondSpec: slices.ContainsFunc(d.Hosts, Field.isBeyondSpec)}
	k.read = surveying(annotations, d.Versions, func(s *survey) {
		if s.opaque = len(d.Hosts) > 0; k.beyondSpec {
			body := maps.Clone(s.object)
			maps.DeleteFunc(body, func(key string, _ any) bool { return slices.Contains(header, key) })
			s.body = body
		}
		for _, g := range groups {
			s.walk(g.holder, s.object, nil, func(item any, indexes []int) { g.read(s, item, indexes) })
		}
		for i, use := range s.uses {
			if d.Mentions != nil && use.Kind == hosts.Name && d.Mentions.MatchString(use.Value) {
				s.uses[i].Role = hosts.RoleMention
			}
		}
		if d.SolverPaths != "" {
			s.solveAt(solverPaths)
		}
		if slices.ContainsFunc(s.uses, func(use hosts.Use) bool { return use.Role == hosts.RoleRoute }) {
			s.scope.Rank = rankOf(without(afterMatching, s.body))
		}
	})
	if len(d.Hosts) == 0 {
		k.onlyAnnotations = annotations
	} else if d.Hosts[0].Role != RoleAnnotations {
		k.role = d.Hosts[0].Role
	}
	var class classSource
	if d.ClassInField {
		class |= classField
	}
	if d.ClassInAnnotations {
		class |= classAnnotations
	}
	kind := declare(k, d.resource().Group, d.resource().Resource, d.Versions...)
	if class != 0 {
		return kind.classedBy(class)
	}
	return kind
}

// solveAt reads the paths only to see whether the object is a solver. A rule with none takes them all.
func (s *survey) solveAt(paths path) {
	holder, rest := paths.split()
	scratch := &survey{}
	scratch.walk(holder, s.object, nil, func(item any, _ []int) {
		before := len(scratch.scope.Paths)
		scratch.walkText(rest, item, nil, func(text string, _ []int) { scratch.scope.Paths = append(scratch.scope.Paths, hosts.Path{Value: text}) })
		if len(scratch.scope.Paths) == before {
			scratch.scope.Paths = append(scratch.scope.Paths, hosts.Path{})
		}
	})
	// The hosts of another list, such as one of TCP rules, have no paths.
	if !scratch.flawed && !slices.ContainsFunc(s.uses, func(use hosts.Use) bool {
		own, _ := parsePath(use.Place().Path).split()
		return use.Role == hosts.RoleRoute && len(own) > 0 && !slices.Equal(own, holder)
	}) {
		s.solveIfSo(scratch.scope.Paths)
	}
}
