package kinds

import "github.com/ingressdomain/admission/internal/core/hosts"

// An Order and its Challenges follow from a CertificateRequest, and are read as that is. The edit role
// could write them too, until cert-manager 1.19.6 and 1.20.3.
var (
	order         = custom("Order", RoleCertificate, annotationsOf("Order"), readOrder, "acme.cert-manager.io", "orders", "v1")
	acmeChallenge = custom("Challenge", RoleCertificate, annotationsOf("Challenge"), readChallenge, "acme.cert-manager.io", "challenges", "v1")

	orderNames      = certifiedAt("Order", "spec.dnsNames[]")
	orderCommonName = certifiedAt("Order", "spec.commonName")
	orderRequest    = certifiedAt("Order", "spec.request")
	challengeName   = certifiedAt("Challenge", "spec.dnsName")
)

type orderSpec struct {
	certificateRequestSpec
	DNSNames   []string `json:"dnsNames"`
	CommonName string   `json:"commonName"`
}

func readOrder(s *survey, spec *orderSpec) {
	spec.readRequest(s, orderRequest)
	for i, name := range spec.DNSNames {
		s.host(orderNames, hosts.RoleCertificate, name, i)
	}
	s.commonName(orderCommonName, spec.CommonName)
}

type challengeSpec struct {
	issuerSpec
	DNSName  string `json:"dnsName"`
	Wildcard bool   `json:"wildcard"`
}

func readChallenge(s *survey, spec *challengeSpec) {
	spec.read(s, nil, nil, true) // The other names of its certificate are not known, and may make that private.
	if spec.Wildcard {
		spec.DNSName = "*." + spec.DNSName
	}
	s.host(challengeName, hosts.RoleCertificate, spec.DNSName)
}
