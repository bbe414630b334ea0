package kinds

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"encoding/asn1"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"net"
	"regexp"
	"slices"
	"strings"

	"github.com/ingressdomain/admission/internal/core/hosts"
)

// A Certificate names hosts in spec.dnsNames[], spec.commonName and spec.literalSubject. A
// CertificateRequest, which a tenant may also write itself, has them inside spec.request.
var (
	certificate        = custom("Certificate", RoleCertificate, annotationsOf("Certificate"), readCertificate, "cert-manager.io", "certificates", "v1")
	certificateRequest = custom("CertificateRequest", RoleCertificate, annotationsOf("CertificateRequest"), readCertificateRequest, "cert-manager.io", "certificaterequests", "v1")

	certificateNames      = certifiedAt("Certificate", "spec.dnsNames[]")
	certificateCommonName = certifiedAt("Certificate", "spec.commonName")
	certificateSubject    = certifiedAt("Certificate", "spec.literalSubject")
	requestNames          = certifiedAt("CertificateRequest", "spec.request")

	sharedCA = &hosts.Place{Path: "spec.isCA", Noun: "certificate", Latent: true, Rule: hosts.RuleSharedCA,
		Problem: "is asked for a CA, which could sign any host for all who trust that issuer",
		Remedy:  "use a self-signed issuer or an Issuer of your own, or ask a cluster administrator for the RawConfig privilege"}
)

// issuerSpec is what both kinds say besides their names.
type issuerSpec struct {
	IsCA bool `json:"isCA"`
	// IssuerRef widens, because a private issuer's names may next be asked of a public one.
	IssuerRef struct {
		Name  string `json:"name"`
		Kind  string `json:"kind"`
		Group string `json:"group"`
	} `json:"issuerRef"`
}

type certificateSpec struct {
	issuerSpec
	DNSNames       []string `json:"dnsNames"`
	CommonName     string   `json:"commonName"`
	LiteralSubject string   `json:"literalSubject"`
	IPAddresses    []string `json:"ipAddresses"`
	URIs           []string `json:"uris"`
}

func readCertificate(s *survey, spec *certificateSpec) {
	inSubject := s.literalSubject(spec.LiteralSubject)
	spec.read(s, spec.DNSNames, append(inSubject, spec.CommonName), len(spec.URIs) > 0 || slices.ContainsFunc(spec.IPAddresses, func(text string) bool { return isPrivateIP(net.ParseIP(text)) }))
	for i, name := range spec.DNSNames {
		s.host(certificateNames, hosts.RoleCertificate, name, i)
	}
	s.commonName(certificateCommonName, spec.CommonName)
	for _, name := range inSubject {
		s.commonName(certificateSubject, name)
	}
}

// read must come before the names are added. A request is read as its Certificate was, so that it is admitted too.
func (spec *issuerSpec) read(s *survey, dnsNames, commonNames []string, private bool) {
	issuer := &spec.IssuerRef
	issuer.Kind, issuer.Group = cmp.Or(issuer.Kind, "Issuer"), cmp.Or(issuer.Group, "cert-manager.io")
	expose(s, "issuer", issuer)
	if spec.IsCA {
		expose(s, "isCA", true)
	}
	if spec.IsCA && strings.Contains(issuer.Kind, "Cluster") {
		var known string
		if issuer.Kind == "ClusterIssuer" && issuer.Group == "cert-manager.io" {
			known = issuer.Name
		}
		s.latently(IfIssuerIsShared, known, hosts.Use{Kind: hosts.RawConfig, Value: issuer.Kind + " " + issuer.Name}.At(sharedCA))
	}
	// An issuer of another group may have any scope, whatever its kind is called.
	s.issuance.ownIssuer = issuer.Kind == "Issuer" && issuer.Group == "cert-manager.io"
	s.scope.OwnIssuer = s.issuance.ownIssuer
	s.issuance.private = private || spec.IsCA || slices.ContainsFunc(slices.Concat(dnsNames, commonNames), func(text string) bool {
		name, valid := hosts.Fold(strings.TrimSpace(text))
		return name != "" && !hosts.IsIP(name) && (!valid || !hosts.IsPublic(name))
	})
}

func isPrivateIP(ip net.IP) bool { return ip.IsLoopback() || ip.IsPrivate() }

func (s *survey) commonName(at *hosts.Place, text string) {
	if name, ok := hosts.InCommonName(text); ok {
		s.host(at, hosts.RoleCertificate, name)
	}
}

var (
	commonNameType = regexp.MustCompile(`(?i)^\s*(cn|0*2\.0*5\.0*4\.0*3)\s*$`)
	// encodedText matches what RFC 4514 lets spell any character without showing it.
	encodedText = regexp.MustCompile(`^\s*#|\\[[:xdigit:] ]`)
)

// literalSubject returns the common names. It also splits at a separator that is escaped, which can only add names.
func (s *survey) literalSubject(subject string) (commonNames []string) {
	for attribute := range strings.FieldsFuncSeq(subject, func(r rune) bool { return r == ',' || r == '+' || r == ';' }) {
		key, value, isPair := strings.Cut(attribute, "=")
		switch {
		case !isPair:
		case encodedText.MatchString(key), commonNameType.MatchString(key) && encodedText.MatchString(value):
			s.raw(certificateSubject, attribute)
		case commonNameType.MatchString(key):
			commonNames = append(commonNames, value)
		}
	}
	return commonNames
}

type certificateRequestSpec struct {
	issuerSpec
	Request string `json:"request"`
}

var commonNameOID = asn1.ObjectIdentifier{2, 5, 4, 3}

func readCertificateRequest(s *survey, spec *certificateRequestSpec) {
	spec.readRequest(s, requestNames)
}

func (spec *certificateRequestSpec) readRequest(s *survey, at *hosts.Place) {
	request, err := parseRequest(spec.Request)
	if err != nil {
		s.unreadable(at.Path, "", "give one certificate request in PEM, encoded in base64")
		return
	}
	// A subject can have several common names, and Subject.CommonName is only the last.
	var commonNames []string
	for _, attribute := range request.Subject.Names {
		if text, isText := attribute.Value.(string); attribute.Type.Equal(commonNameOID) && !isText {
			s.unreadable(at.Path, "", "encode its common name in UTF-8")
		} else if attribute.Type.Equal(commonNameOID) {
			commonNames = append(commonNames, text)
		}
	}
	spec.read(s, request.DNSNames, commonNames, len(request.URIs) > 0 || slices.ContainsFunc(request.IPAddresses, isPrivateIP))
	for _, name := range request.DNSNames {
		s.host(at, hosts.RoleCertificate, name)
	}
	for _, name := range commonNames {
		s.commonName(at, name)
	}
}

func parseRequest(encoded string) (*x509.CertificateRequest, error) {
	text, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return nil, err
	}
	// Some issuers pass the text on, to a parser that might pick another block.
	block, _ := pem.Decode(text)
	if block == nil || bytes.Count(text, []byte("-----BEGIN")) > 1 {
		return nil, errors.New("not one PEM block")
	}
	return x509.ParseCertificateRequest(block.Bytes)
}
