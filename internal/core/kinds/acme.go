package kinds

import (
	"slices"
	"strings"

	"github.com/ingressdomain/admission/internal/core/hosts"
)

const tokenAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"

// minToken is the length of the 128 bits that RFC 8555 asks for.
const minToken = 22

// isChallenge reports whether path is that of one ACME HTTP-01 challenge. A token is base64url,
// so no proxy can take it for a regular expression or a way out of the folder.
// A prefix must have a whole token, or it would take all that begin with it.
func isChallenge(path string, match hosts.Match) bool {
	token, found := strings.CutPrefix(path, "/.well-known/acme-challenge/")
	return found && token != "" && (match == hosts.MatchExact || len(token) >= minToken) && strings.Trim(token, tokenAlphabet) == ""
}

// solveIfSo makes solvers of the routes that have been added, if each is for a name and each path for a challenge.
// It changes paths in place.
func (s *survey) solveIfSo(paths []hosts.Path) {
	if len(paths) == 0 || slices.ContainsFunc(paths, func(p hosts.Path) bool { return !isChallenge(p.Value, p.Match) }) ||
		slices.ContainsFunc(s.uses, func(use hosts.Use) bool { return use.Kind != hosts.Name }) {
		return
	}
	settings, _ := s.reader.SettingsOf(s.annotations)
	s.scope.BeyondSolver = settings.BeyondSolver
	for i, p := range paths {
		paths[i] = hosts.Path{Match: hosts.MatchChallenge, Rule: p.Rule}
	}
	for i := range s.uses {
		if s.uses[i].Role == hosts.RoleRoute {
			s.uses[i].Role = hosts.RoleSolver
		}
	}
}
