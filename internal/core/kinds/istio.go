package kinds

import (
	"slices"

	"github.com/ingressdomain/admission/internal/core/hosts"
)

// This file has the ServiceEntry, and what Istio's kinds share. What is bound to no gateway takes
// no outside traffic. It still steers the sidecars of other namespaces, so its hosts are mentions.

const istioGroup = "networking.istio.io"

var (
	istioVersions = []string{"v1", "v1beta1", "v1alpha3"}

	serviceEntry = custom("ServiceEntry", RoleMention, annotationsOf("ServiceEntry"), readServiceEntry, istioGroup, "serviceentries", istioVersions...)
	enteredHost  = inMesh("ServiceEntry")
)

type serviceEntrySpec struct {
	Hosts    []string `json:"hosts"`
	ExportTo []string `json:"exportTo"`
	// These decide what it captures. Its endpoints are backends.
	Resolution string   `json:"resolution"`
	Addresses  []string `json:"addresses"`
	Ports      []struct {
		Number   int64  `json:"number"`
		Protocol string `json:"protocol"`
	} `json:"ports"`
}

func readServiceEntry(s *survey, spec *serviceEntrySpec) {
	s.exposeSome("exportTo", spec.ExportTo)
	expose(s, "resolution", spec.Resolution)
	s.exposeSome("addresses", spec.Addresses)
	for _, port := range spec.Ports {
		expose(s, "port", port)
	}
	if s.exportsToItself(spec.ExportTo) {
		return
	}
	for i, host := range spec.Hosts {
		s.host(enteredHost, hosts.RoleMention, host, i)
	}
}

func inMesh(noun string) *hosts.Place {
	at := namesAt(noun, "spec.hosts[]")
	at.Escape = `with exportTo: ["."] it would affect only this namespace, and pass`
	return at
}

func (s *survey) exportsToItself(exportTo []string) bool {
	return len(exportTo) > 0 && !slices.ContainsFunc(exportTo, func(to string) bool { return to != "." && to != "~" && to != s.namespace })
}
