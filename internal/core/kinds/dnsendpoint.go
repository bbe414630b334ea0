package kinds

import (
	"strconv"
	"strings"

	"github.com/ingressdomain/admission/internal/core/hosts"
)

// A DNSEndpoint asks external-dns for any record, by spec.endpoints[].dnsName. NGINX's
// controller has a copy of the kind in a group of its own.
var (
	dnsEndpoint      = custom("DNSEndpoint", RoleDNS, annotationsOf("DNSEndpoint"), readDNSEndpoint, "externaldns.k8s.io", "dnsendpoints", "v1alpha1")
	nginxDNSEndpoint = custom("DNSEndpoint", RoleDNS, annotationsOf("DNSEndpoint"), readDNSEndpoint, "externaldns.nginx.org", "dnsendpoints", "v1")

	endpointName       = rankedAt("DNSEndpoint", "spec.endpoints[].dnsName")
	endpointChallenge  = &hosts.Place{Path: endpointName.Path, Noun: "DNSEndpoint", Ranked: true, Challenge: true}
	endpointDelegation = &hosts.Place{Path: endpointName.Path, Noun: "DNSEndpoint", Ranked: true, Delegates: true}
	// A provider's settings have the names of the annotations that they stand for.
	endpointSettings = &hosts.Place{Path: "spec.endpoints.providerSpecific[]", Noun: "DNSEndpoint", Bearer: hosts.OnOther}
)

type dnsEndpointSpec struct {
	Endpoints []struct {
		DNSName          string `json:"dnsName"`
		RecordType       string `json:"recordType"`
		SetIdentifier    string `json:"setIdentifier"`
		ProviderSpecific []struct {
			Name  string `json:"name"`
			Value string `json:"value"`
		} `json:"providerSpecific,omitempty"`
	} `json:"endpoints"`
}

func readDNSEndpoint(s *survey, spec *dnsEndpointSpec) {
	for i, endpoint := range spec.Endpoints {
		name := strings.TrimSpace(endpoint.DNSName)
		at, recordType := endpointName, strings.ToUpper(strings.TrimSpace(endpoint.RecordType))
		if recordType == "TXT" && name == "_acme-challenge."+subjectOf(name) {
			at = endpointChallenge
		}
		s.host(at, hosts.RoleDNS, name, i)
		s.opaquePath(i, 0, recordType+" "+strconv.Quote(name))
		if delegates(recordType, name) {
			s.host(endpointDelegation, hosts.RoleDNS, "*."+name, i)
		}
		for _, setting := range endpoint.ProviderSpecific {
			s.annotate(endpointSettings, map[string]string{setting.Name: setting.Value})
		}
		expose(s, "record", endpoint)
	}
}
