package kinds

import (
	"net"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// strictHost adds a name or a wildcard, where the kind's schema allows nothing else. The
// CRD may still have been installed without that schema.
func (s *survey) strictHost(at *hosts.Place, role hosts.Role, host string, indexes ...int) {
	if len(host) > validation.DNS1123SubdomainMaxLength || len(validation.IsDNS1123Subdomain(strings.TrimPrefix(host, "*."))) > 0 {
		s.unreadable(at.Path, host, `use a lower-case hostname, optionally after "*.", with no port or trailing dot`, indexes...)
	} else {
		s.add(at, useOf(role, host), indexes...)
	}
}

// host adds free text that stands where a controller expects a host. Whatever is neither a
// name, a wildcard nor an IP address may be a regex or a glob, so it is raw config.
func (s *survey) host(at *hosts.Place, role hosts.Role, text string, indexes ...int) {
	host, takesTraffic := strings.TrimSpace(text), role != hosts.RoleCertificate && role != hosts.RoleDNS
	if takesTraffic {
		host = withoutPort(host)
	} else if role == hosts.RoleDNS {
		host = hosts.AsRecord(strings.TrimPrefix(host, apex+"."))
		if !mayProve(host) {
			host = subjectOf(host)
		}
	}
	name, valid := hosts.Fold(host)
	switch {
	case strings.TrimSpace(text) == "" || hosts.IsIP(host) || hosts.IsIP(name):
	case host == "*" && takesTraffic:
		s.catchAll(at, indexes...)
	case !valid && role == hosts.RoleCertificate && isUserName(host):
	case !valid:
		s.raw(at, text, indexes...)
	case role == hosts.RoleCertificate && name == "localhost": // Every client has its own.
	case role == hosts.RoleCertificate && s.issuance.isMention(name, s.namespace):
		s.add(at, useOf(hosts.RoleMention, name), indexes...)
	default:
		s.add(at, useOf(role, name), indexes...)
	}
}

// namesAt returns the place of a field for survey.host.
func namesAt(noun, path string) *hosts.Place {
	return &hosts.Place{Path: path, Noun: noun, CatchAll: `with a host that is "*" or empty`, Remedy: "name your own hosts"}
}

// rankedAt is namesAt for a field that has paths in the scope.
func rankedAt(noun, path string) *hosts.Place {
	at := namesAt(noun, path)
	at.Ranked = true
	return at
}

// certifiedAt is namesAt for the names of a certificate.
func certifiedAt(noun, path string) *hosts.Place {
	at := namesAt(noun, path)
	at.InTLS, at.AtEdge = true, true
	return at
}

func useOf(role hosts.Role, host string) hosts.Use {
	return hosts.Use{Kind: hosts.KindOf(host), Role: role, Value: host}
}

func withoutPort(text string) string {
	if host, port, err := net.SplitHostPort(text); err == nil {
		if _, err := strconv.ParseUint(port, 10, 16); err == nil {
			return host
		}
	}
	return text
}

// mayProve reports whether a record could be that of a DomainProof, also by the escapes that DNS providers decode.
// It would give a namespace a whole domain for one name, so it is left as it is, which is raw config.
func mayProve(record string) bool {
	return strings.Contains(strings.ToLower(record), policy.ChallengeLabel) || strings.Contains(record, `\`)
}

// delegates reports whether a record answers for all that lies below its name.
func delegates(recordType, name string) bool {
	recordType = strings.ToUpper(strings.TrimSpace(recordType))
	return (recordType == "NS" || recordType == "DNAME") && name != "" && subjectOf(name) == name && !strings.HasPrefix(name, "*")
}

// subjectOf returns the name that a record speaks for. One such as "_acme-challenge.x" or
// "key._domainkey.x" gives power over x.
func subjectOf(record string) string {
	last := strings.LastIndex("."+record, "._")
	if last < 0 {
		return record
	}
	_, subject, _ := strings.Cut(record[last:], ".")
	return subject
}
