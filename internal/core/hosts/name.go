package hosts

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"
	"k8s.io/apimachinery/pkg/util/validation"
	netutils "k8s.io/utils/net"
)

// Fold returns a name or wildcard as an Ingress would spell it. Other alphabets do
// not pass: controllers disagree on what they mean.
func Fold(text string) (string, bool) {
	if strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return "", false
	}
	name := strings.ToLower(strings.TrimSuffix(text, "."))
	return name, len(validation.IsDNS1123Subdomain(strings.TrimPrefix(name, "*."))) == 0
}

// IsIP reports whether text is an IP address.
func IsIP(text string) bool { return netutils.ParseIPSloppy(text) != nil }

// InCommonName returns the host in a certificate's common name, which is free text. A
// single word, such as "client", is none.
func InCommonName(text string) (string, bool) {
	name, ok := Fold(strings.TrimSpace(text))
	return name, ok && strings.Contains(name, ".")
}

// maxUnicodeName bounds the input of Punycode, which takes quadratic time. A name
// of 253 characters in ASCII form is shorter than this in UTF-8.
const maxUnicodeName = 4 * 253

var externalDNSProfile = idna.New(idna.MapForLookup(), idna.Transitional(true), idna.StrictDomainName(false))

// AsRecord returns text after the IDNA mapping by which external-dns compares names, or
// as it is if that fails.
func AsRecord(text string) string {
	if len(text) <= maxUnicodeName {
		if ascii, err := externalDNSProfile.ToASCII(text); err == nil && ascii != "" {
			return ascii
		}
	}
	return text
}
