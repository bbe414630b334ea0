package kinds

import (
	"regexp"
	"strings"
	"unicode"
)

// This file finds the text that can leave its host when a controller pastes it into a proxy's
// configuration. The API server accepts almost any character there.

// escapes reports whether the text of any match can end a line of an HAProxy map, or a
// quoted string in a Traefik rule.
func escapes(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return r == '`' || unicode.IsControl(r) })
}

// pathEscapes is escapes for a path, which is also pasted into an nginx location, and
// after the host into one regular expression.
func pathEscapes(path string) bool {
	trailingBackslashes := len(path) - len(strings.TrimRight(path, `\`))
	return escapes(path) || strings.ContainsAny(path, ` "`) || trailingBackslashes%2 == 1 ||
		strings.Contains(path, ";") && strings.ContainsAny(path, "{}") ||
		strings.Contains(path, "|") && hasBareAlternative(path)
}

// plainPart matches the parts of an expression that POSIX, PCRE and RE2 all end at the
// same place: an escape, a class with no bracket in it, and the start of a special group.
var plainPart = regexp.MustCompile(`\\[^Qc]|\[\^?(?:[^\[\]\\^]|\\[^\[\]Qc])(?:[^\[\]\\]|\\[^\[\]Qc])*\]|\(\?(?:[:=!]|<[=!]|-?i[:)]|P?<\w+>)`)

// hasBareAlternative reports whether some "|" may stand outside all groups, so that what
// follows it is matched without the host. It says yes to any syntax that can hide a
// bracket, such as a comment or a quotation.
func hasBareAlternative(expression string) bool {
	rest := plainPart.ReplaceAllStringFunc(expression, func(part string) string {
		if part[0] == '(' && !strings.HasSuffix(part, ")") {
			return "(x"
		}
		return "x"
	})
	if strings.ContainsAny(rest, `[]\`) || strings.Contains(rest, "(?") || strings.Contains(rest, "(*") {
		return true
	}
	depth := 0
	for _, r := range rest {
		switch {
		case r == '(':
			depth++
		case r == ')':
			depth--
		case r == '|' && depth <= 0:
			return true
		}
		if depth < 0 {
			return true // It closes a group that the controller may have put around it.
		}
	}
	return false
}
