package kinds

import (
	"strings"

	"golang.org/x/net/publicsuffix"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ingressdomain/admission/internal/core/hosts"
)

// An OpenShift Route names its host in spec.host, which its server generates if there is
// neither that nor a subdomain. That server is usually an aggregated one.
var (
	openShiftRoute = withoutCRD(custom("Route", RoleRoute, annotationsOf("Route"), readOpenShiftRoute, "route.openshift.io", "routes", "v1"))

	openShiftHost      = &hosts.Place{Path: "spec.host", Noun: "Route", HasPaths: true, CatchAll: `with the host "*"`, Remedy: "name your own host"}
	openShiftGenerated = &hosts.Place{Path: "spec.host", Noun: "Route", HasPaths: true, Generated: true}
	openShiftWildcard  = rankedAt("Route", "spec.wildcardPolicy")
	openShiftSubdomain = &hosts.Place{Path: "spec.subdomain", Noun: "Route",
		CatchAll: "with a subdomain of whichever router takes it", Remedy: "set spec.host"}
	openShiftAdmitted = namesAt("Route", "status.ingress[].host")
	admittedHosts     = parsePath(openShiftAdmitted.Path)
)

type openShiftRouteSpec struct {
	Host           string `json:"host"`
	Subdomain      string `json:"subdomain"`
	WildcardPolicy string `json:"wildcardPolicy"`
	Path           string `json:"path"`
	TLS            struct {
		Termination string `json:"termination"`
	} `json:"tls"`
}

func readOpenShiftRoute(s *survey, spec *openShiftRouteSpec) {
	// This is the label that the server puts before the router's domain.
	name, _, _ := unstructured.NestedString(s.object, "metadata", "name")
	generated, at := strings.ReplaceAll(name, ".", "-")+"-"+s.namespace, openShiftHost
	if domain, found := strings.CutPrefix(spec.Host, generated+"."); found && s.annotations["openshift.io/host.generated"] == "true" {
		if public, _ := publicsuffix.PublicSuffix(domain); public != domain {
			at = openShiftGenerated
		}
	}
	s.host(at, hosts.RoleRoute, spec.Host)
	if spec.Host == "" && spec.Subdomain != "" && spec.Subdomain != generated {
		s.catchAll(openShiftSubdomain)
		expose(s, "subdomain", spec.Subdomain)
	}
	if _, parent, dotted := strings.Cut(spec.Host, "."); dotted && spec.WildcardPolicy == "Subdomain" {
		s.host(openShiftWildcard, hosts.RoleRoute, "*."+parent)
	}
	s.scope.Settings, _ = s.reader.SettingsOf(s.annotations)
	expose(s, "path", spec.Path)
	expose(s, "tls", spec.TLS)
	if spec.TLS.Termination != "passthrough" { // That takes the host's connections, whatever the path.
		s.scope.Paths = unlessWhole([]hosts.Path{{Value: spec.Path, Rule: hosts.AllRules}})
		s.solveIfSo(s.scope.Paths)
	}
	s.via(spec.TLS.Termination)

	// external-dns publishes these, and a project's administrator can write them.
	s.walkText(admittedHosts, s.object, nil, func(host string, indexes []int) {
		if !strings.EqualFold(host, spec.Host) {
			s.host(openShiftAdmitted, hosts.RoleMention, host, indexes...)
		}
	})
}
