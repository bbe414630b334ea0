package hosts

import "strings"

// Rule names something that some release began to refuse in a kind that the one before had judged. Each is
// adopted once, as a kind is.
type Rule string

// The rules that are known by where a use is.
const (
	RuleTerminatedTCP Rule = "TerminatedTCP"
	RuleStreamSNIs    Rule = "StreamSNIs"
	RuleGardener      Rule = "Gardener"
	RuleTraefik       Rule = "Traefik"
	RuleOpenListener  Rule = "OpenListener"
	RuleSharedCA      Rule = "SharedCA"
)

// Rule returns the one by which the use is made, or "" if it always was.
func (u Use) Rule() Rule {
	switch key := u.Key(); {
	case strings.HasPrefix(key, gardenerDNS), strings.HasPrefix(key, gardenerCert):
		return RuleGardener
	case key == kong+"snis" && u.Place().Bearer&OnStream != 0:
		return RuleStreamSNIs
	}
	return u.Place().Rule
}
