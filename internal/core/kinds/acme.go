package kinds

import (
	"slices"
	"strings"

	"github.com/ingressdomain/admission/internal/core/hosts"
)

const tokenAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"

// isChallenge reports whether path is that of one ACME HTTP-01 challenge. A token is base64url,
// so no proxy can take it for a regular expression or a way out of the folder.
func isChallenge(path string) bool {
	token, found := strings.CutPrefix(path, "/.well-known/acme-challenge/")
	return found && token != "" && strings.Trim(token, tokenAlphabet) == ""
}

// solveIfSo makes solvers of the routes that have been added, if each is for a name and each path for a challenge.
func (s *survey) solveIfSo() {
	if len(s.scope.Paths) == 0 || slices.ContainsFunc(s.scope.Paths, func(p hosts.Path) bool { return !isChallenge(p.Value) }) ||
		slices.ContainsFunc(s.uses, func(use hosts.Use) bool { return use.Kind != hosts.Name }) {
		return
	}
	for i, p := range s.scope.Paths {
		s.scope.Paths[i] = hosts.Path{Match: hosts.MatchChallenge, Rule: p.Rule}
	}
	for i := range s.uses {
		if s.uses[i].Role == hosts.RoleRoute {
			s.uses[i].Role = hosts.RoleSolver
		}
	}
}
