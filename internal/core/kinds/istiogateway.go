package kinds

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/ingressdomain/admission/internal/core/hosts"
)

// An Istio Gateway names hosts in spec.servers[].hosts[].
var (
	istioGateway = custom("Gateway", RoleListener, annotationsOf("Gateway"), readIstioGateway, istioGroup, "gateways", istioVersions...)

	serverHost = &hosts.Place{Path: "spec.servers[].hosts[]", Noun: "Gateway", Ranked: true, AtEdge: true,
		CatchAll: `with TLS that ends here for the host "*"`, Remedy: "name your own hosts"}
	serverProtocol = &hosts.Place{Path: "spec.servers[].port.protocol", Noun: "Gateway", Ranked: true,
		CatchAll: "with a protocol that takes a whole port", Remedy: "use HTTP, HTTPS or TLS"}
)

type istioGatewaySpec struct {
	Selector map[string]string `json:"selector,omitempty"`
	Servers  []istioServer     `json:"servers"`
}

type istioServer struct {
	Hosts []string `json:"hosts"`
	Bind  string   `json:"bind"`
	Port  struct {
		Number   int64  `json:"number"`
		Protocol string `json:"protocol"`
	} `json:"port"`
	TLS struct {
		Mode          string `json:"mode"`
		HTTPSRedirect bool   `json:"httpsRedirect"`
	} `json:"tls"`
}

func readIstioGateway(s *survey, spec *istioGatewaySpec) {
	// The selector reaches the pods of every namespace, so no catch-all here is the namespace's own.
	expose(s, "selector", istioGatewaySpec{Selector: spec.Selector})
	s.enter(hosts.EntranceSelector, labels.Set(spec.Selector).String())
	for i, server := range spec.Servers {
		protocol := strings.ToUpper(server.Port.Protocol)
		if !slices.Contains([]string{"HTTP", "HTTP2", "HTTPS", "GRPC", "GRPC-WEB", "TLS"}, protocol) {
			s.catchAll(serverProtocol, i)
		}
		// "*" gets requests only through a VirtualService, which is judged by its hosts. But
		// once TLS has ended, a TCP route gets them whatever its hosts are.
		endsInTCP := protocol == "TLS" && cmp.Or(server.TLS.Mode, "PASSTHROUGH") != "PASSTHROUGH"
		s.opaquePath(i, server.Port.Number, strings.TrimSpace(protocol+" "+server.TLS.Mode))
		entries := server.Hosts
		server.Hosts = nil
		exposed := exposureOf("server", server)
		for j, entry := range entries {
			_, host, limited := strings.Cut(entry, "/")
			if !limited {
				host = entry
			}
			if host != "*" || endsInTCP {
				s.host(serverHost, server.roleOf(host), host, i, j)
			}
			exposed.part = "host " + entry
			s.exposures = append(s.exposures, exposed)
		}
	}
}

// roleOf is a mention where a server only lets in names of the mesh. It routes them by a VirtualService, or
// under AUTO_PASSTHROUGH to their own Services.
func (server *istioServer) roleOf(host string) hosts.Role {
	if isInCluster(host) || server.TLS.Mode == "AUTO_PASSTHROUGH" && !hosts.IsPublic(host) {
		return hosts.RoleMention
	}
	return hosts.RoleListener
}
