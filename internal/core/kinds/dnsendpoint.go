package kinds

import (
	"strings"

	"github.com/ingressdomain/admission/internal/core/hosts"
)

// A DNSEndpoint asks external-dns for any record, by spec.endpoints[].dnsName. NGINX's
// controller has a copy of the kind in a group of its own.
var (
	dnsEndpoint      = custom("DNSEndpoint", RoleDNS, annotationsOf("DNSEndpoint"), readDNSEndpoint, "externaldns.k8s.io", "dnsendpoints", "v1alpha1")
	nginxDNSEndpoint = custom("DNSEndpoint", RoleDNS, annotationsOf("DNSEndpoint"), readDNSEndpoint, "externaldns.nginx.org", "dnsendpoints", "v1")

	endpointName = namesAt("DNSEndpoint", "spec.endpoints[].dnsName")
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
		s.host(endpointName, hosts.RoleDNS, name, i)
		// These two types answer for all that lies below their name.
		recordType := strings.ToUpper(strings.TrimSpace(endpoint.RecordType))
		if (recordType == "NS" || recordType == "DNAME") && name != "" && subjectOf(name) == name && !strings.HasPrefix(name, "*") {
			s.host(endpointName, hosts.RoleDNS, "*."+name, i)
		}
		for _, setting := range endpoint.ProviderSpecific {
			s.annotate(endpointSettings, map[string]string{setting.Name: setting.Value})
		}
		expose(s, "record", endpoint)
	}
}
