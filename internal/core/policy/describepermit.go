package policy

import (
	"strconv"
	"strings"

	"github.com/ingressdomain/admission/api/v1alpha1"
)

// ReportPermit returns a permit as its namespace may see it.
func ReportPermit(p *v1alpha1.Permit, adopted bool) v1alpha1.ReportedPermit {
	return v1alpha1.ReportedPermit{Use: p.Use, Host: p.Host, Below: p.Below, Description: describePermit(p), Adopted: adopted}
}

// describePermit returns a line that is safe to print. It names no namespace.
func describePermit(p *v1alpha1.Permit) string {
	var port string
	if p.Port != 0 {
		port = strconv.Itoa(int(p.Port))
	}
	line := string(p.Use) + clause(" ", p.Host) + clause(" below ", p.Below) + clause(" at ", p.Path) + clause(" as ", string(p.Match)) +
		clause(" except ", strings.Join(p.Except, ", ")) + clause(" on port ", port) + clause(" on entry point ", p.EntryPoint) +
		clause(" in ", p.Key) + clause(" with sha256 ", p.SHA256[:min(len(p.SHA256), 12)]) + clause(", for ", p.Kind) +
		clause(", through ", strings.Join(p.Entrances, ", ")) + clause(", ranked as ", p.Rank)
	return strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' {
			return '?'
		}
		return r
	}, line)
}
