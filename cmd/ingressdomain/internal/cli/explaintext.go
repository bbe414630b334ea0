package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ingressdomain/admission/internal/core/verdict"
)

func (s streams) printExplanation(e *explanation) error {
	table := newRows(s)
	table.add("Host:", e.Host)
	if len(e.Patterns) == 0 {
		table.add("Pattern:", fmt.Sprintf("none, so unlistedHosts: %s decides", e.UnlistedHosts))
	} else {
		governing := e.Patterns[0]
		table.add("Pattern:", governing.Pattern)
		for _, p := range governing.Policies {
			table.add(map[bool]string{false: "Policy:", true: "Proof:"}[p.Proved], p.String())
		}
		if !strings.HasPrefix(e.Host, "*.") {
			table.add("Owners:", someOrNone(e.Owners))
		}
		for _, p := range e.Patterns[1:] {
			table.add("Outranks:", fmt.Sprintf("%s (%s)", p.Pattern, p.LosesBecause))
		}
	}
	table.add("Claim:", e.describeClaim())
	table.addSince(e.Since)
	for _, grant := range e.Grants {
		table.add("Lent by:", grant.String())
	}

	for _, permit := range e.Permits {
		table.add("Permit:", permit.String())
	}
	var users []string
	for _, user := range e.Objects {
		users = append(users, user.String())
	}
	if len(users) == 0 {
		users = []string{"none"}
	}
	table.add("Used by:", users...)

	if e.Verdict != nil {
		table.addVerdict(e.Verdict, e.Chain.links())
	} else if e.unjudged {
		table.add("Verdict:", "unknown, since it rests on the verifier")
	}
	return table.Flush()
}

func (u userJSON) String() string {
	line := fmt.Sprintf("%s at %s", u.key, u.Field)
	switch {
	case u.Reason != "":
		line += fmt.Sprintf(", in violation (%s)", u.Reason)
	case u.Warning != "":
		line += fmt.Sprintf(", with a warning (%s)", u.Warning)
	case u.AtEdge:
		line += ", by the Edge privilege"
	case u.Grant != nil:
		line += fmt.Sprintf(", by the grant %s/%s", u.Grant.Namespace, u.Grant.Name)
	case u.Permit != nil:
		line += fmt.Sprintf(", %s in %s", u.Permit.verb(), u.Permit.Policy.Name)
	case u.Mention:
		line += ", as a mention"
	}
	return line
}

func (e *explanation) describeClaim() string {
	byClaim := e.Holder != "" && e.holder.Object == nil
	switch {
	case byClaim && !slices.ContainsFunc(e.Objects, func(user userJSON) bool {
		return user.Namespace == e.Claim && !user.AtEdge && !user.Mention && (user.Permit == nil || user.Permit.Adopted)
	}):
		return e.Claim + ", which does not use it, so it frees after the hold"
	case byClaim:
		return e.Claim
	case e.holder.Basis == verdict.ByWildcard:
		return "none; " + e.Holder + " holds it, with a wildcard over it"
	case e.Holder != "":
		return "none in force; " + e.Holder + " holds it, with the oldest " + e.holder.Object.Kind.Name()
	case e.Claim != "":
		return e.Claim + ", but policy outranks it"
	case e.FirstCome:
		return "none; the name is free"
	default:
		return "none"
	}
}
