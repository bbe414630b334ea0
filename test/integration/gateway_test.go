package integration

import (
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/request"
)

const (
	onEdge    = fixture.OnEdge + ", "
	class     = "gatewayClassName: class, "
	dnsName   = "external-dns.kubernetes.io/hostname"
	challenge = "rules: [{matches: [{path: {type: Exact, value: /.well-known/acme-challenge/token}}]}]"
)

// write applies an object of Gateway API that is named after its kind. In these scenes
// TLSRoutes are in Warn, and every other kind is enforced.
func (s *scene) write(tenant, kind, spec string, annotations ...string) cluster.Answer {
	name, _, _ := strings.Cut(strings.ToLower(kind), "/")
	for i := range annotations {
		annotations[i] = s.expand(annotations[i])
	}
	return request.Apply(s.Context(), s.server.As(s, tenant), fixture.GatewayAPI(kind, tenant, name, s.expand(spec), annotations...))
}

var gatewayScenes = map[string]func(*scene){
	"a route for another's host is refused, in every version": func(s *scene) {
		for _, kind := range []string{"HTTPRoute", "HTTPRoute/v1beta1", "GRPCRoute"} {
			s.says(s.expect("HostNotOwned", s.write(s.b, kind, onEdge+"hostnames: [b.$D, a.$D]")), "spec.hostnames[1]: HostNotOwned")
			s.expect("WildcardNotOwned", s.write(s.b, kind, onEdge+`hostnames: ["*.a.$D"]`))
			s.says(s.expect("CatchAllForbidden", s.write(s.b, kind, fixture.OnEdge)), "add hostnames")
			s.expect(admitted, s.write(s.a, kind, onEdge+"hostnames: [a.$D]"))
		}
	},
	"a kind in Warn is warned, and holds nothing": func(s *scene) {
		for _, kind := range []string{"TLSRoute", "TLSRoute/v1alpha2", "TLSRoute/v1alpha3"} {
			s.settle(warned, func() cluster.Answer { return s.write(s.b, kind, onEdge+"hostnames: [a.$D, free.$D], "+toBackend) })
		}
		fixture.Must(s, s.create(s.a, "web", s.hosts("free")).Err)
	},
	"a route gets no default host": func(s *scene) {
		s.policy("default", `namespaces: [$B], defaultHost: "{name}.b.$D"`)
		s.expect("CatchAllForbidden", s.write(s.b, "HTTPRoute", fixture.OnEdge))
	},
	"a mesh route is free until it joins a Gateway": func(s *scene) {
		const mesh = `hostnames: [a.$D], parentRefs: [{group: "", kind: Service, name: web}`
		s.expect(admitted, s.write(s.b, "HTTPRoute", mesh+"]"))
		s.expect("HostNotOwned", s.write(s.b, "HTTPRoute", mesh+", {name: shared, namespace: edge}]"))
		s.expect("HostNotOwned", s.write(s.b, "HTTPRoute", mesh+"], useDefaultGateways: All"))
	},
	"annotations count on every kind": func(s *scene) {
		for _, kind := range []string{"TCPRoute", "TCPRoute/v1alpha2", "UDPRoute", "UDPRoute/v1alpha2"} {
			s.expect("HostNotOwned", s.write(s.b, kind, onEdge+toBackend, dnsName, "a.$D"))
		}
		s.expect(admitted, s.write(s.b, "TCPRoute", onEdge+toBackend))
		s.says(s.expect("HostNotOwned", s.write(s.b, "Gateway", class+"listeners: [{name: a, port: 80, protocol: HTTP}], infrastructure: {annotations: {"+dnsName+": a.$D}}")),
			"spec.infrastructure.annotations["+dnsName+"]")
	},
	"a listener is a use": func(s *scene) {
		const stolen = "listeners: [{name: a, port: 80, protocol: HTTP, hostname: a.$D, allowedRoutes: {namespaces: {from: All}}}]"
		const hostless, set = "listeners: [{name: a, port: 80, protocol: HTTP}]", "parentRef: {name: shared, namespace: edge}, "
		s.says(s.expect("HostNotOwned", s.write(s.b, "Gateway", class+stolen)), "needs the Edge privilege")
		s.expect("HostNotOwned", s.write(s.b, "Gateway/v1beta1", class+stolen))
		s.expect("HostNotOwned", s.write(s.b, "ListenerSet", set+stolen))
		s.expect("HostNotOwned", s.write(s.b, "XListenerSet", set+stolen))
		s.expect("CatchAllForbidden", s.write(s.b, "ListenerSet", set+hostless))
		s.expect("CatchAllForbidden", s.write(s.b, "Gateway", class+hostless+", addresses: [{type: Hostname, value: shared.edge.svc}]"))
		s.expect(admitted, s.write(s.b, "Gateway", class+hostless))
	},
	"OwnGateway reaches no further than the namespace": func(s *scene) {
		const tcp, atHome = class + "listeners: [{name: a, port: 80, protocol: TCP}]", "parentRefs: [{name: gateway}]"
		s.says(s.expect("CatchAllForbidden", s.write(s.b, "Gateway", tcp)), "OwnGateway")
		s.expect("CatchAllForbidden", s.write(s.b, "HTTPRoute", atHome))
		s.policy("own", "namespaces: [$B], privileges: [OwnGateway]")
		s.expect(admitted, s.write(s.b, "Gateway", tcp))
		s.expect(admitted, s.write(s.b, "HTTPRoute", atHome))
		s.expect("CatchAllForbidden", s.write(s.b, "HTTPRoute", "parentRefs: [{name: gateway}, {name: shared, namespace: edge}]"))
	},
	"Edge names any host, and takes none": func(s *scene) {
		s.label(s.b, "edge")
		s.policy("edge", "namespaceSelector: {matchLabels: {$D: edge}}, privileges: [Edge]")
		s.expect(admitted, s.write(s.b, "Gateway", class+`listeners: [{name: a, port: 80, protocol: HTTP, hostname: "*.$D"},
			{name: b, port: 80, protocol: HTTP, hostname: a.$D}, {name: c, port: 80, protocol: HTTP, hostname: free.$D}]`, dnsName, "a.$D"))
		s.expect(admitted, s.write(s.b, "HTTPRoute", onEdge+"hostnames: [a.$D], "+challenge))
		s.expect("HostNotOwned", s.write(s.b, "HTTPRoute", onEdge+"hostnames: [a.$D]"))
		s.expect(admitted, s.write(s.a, "HTTPRoute", onEdge+"hostnames: [free.$D, other.$D]"))
	},
	"kinds share first-come names": func(s *scene) {
		s.expect(admitted, s.write(s.a, "GRPCRoute", onEdge+"hostnames: [free.$D]"))
		s.expect(admitted, s.create(s.a, "web", s.hosts("free", "other")))
		s.expect("HostClaimed", s.create(s.b, "web", s.hosts("free")))
		s.expect("HostClaimed", s.write(s.b, "HTTPRoute", onEdge+"hostnames: [other.$D]"))
	},
	"a stored route in violation can shrink, but not grow": func(s *scene) {
		const stored = "hostnames: [pay.a.$D], parentRefs: [{name: shared, namespace: edge, sectionName: https}], "
		s.expect(admitted, s.write(s.a, "HTTPRoute", stored+"rules: [{matches: [{path: {value: /a}}, {path: {value: /b}}]}]"))
		s.settle(warned, func() cluster.Answer {
			return s.writePolicy("pay", "hosts: [pay.a.$D], namespaces: [$B]", metav1.DryRunAll)
		})
		s.policy("pay", "hosts: [pay.a.$D], namespaces: [$B]")
		s.expect("HostNotOwned", s.write(s.a, "HTTPRoute", stored+"rules: [{matches: [{path: {value: /c}}]}]"))
		const smaller = "rules: [{matches: [{path: {value: /a}}], backendRefs: [{name: new, port: 80}]}]"
		s.expect("HostNotOwned", s.write(s.a, "HTTPRoute", onEdge+"hostnames: [pay.a.$D], "+smaller))
		s.says(s.expect(warned, s.write(s.a, "HTTPRoute", stored+smaller)), "this HTTPRoute is in violation")

		routes := s.server.As(s, s.a).Dynamic.Resource(fixture.ResourceOf(fixture.Route("", ""))).Namespace(s.a)
		s.expect(admitted, cluster.Ask(s.Context(), func(ctx context.Context) error {
			written, err := routes.Patch(ctx, "httproute", types.MergePatchType,
				[]byte(s.expand(`{"metadata": {"annotations": {"`+dnsName+`": "b.$D"}}, "status": {"parents": []}}`)), metav1.PatchOptions{}, "status")
			if err != nil {
				return err
			}
			return equal(written.GetAnnotations()[dnsName], "") // This is why the status needs no verdict.
		}))
	},
	"what a CRD with no schema lets through is refused with its field": func(s *scene) {
		s.says(s.expect("ObjectUnreadable", s.write(s.b, "XListenerSet", "listeners: a.$D")), "spec.listeners: ObjectUnreadable")
		s.says(s.expect("ObjectUnreadable", s.write(s.b, "XListenerSet", "listeners: [{protocol: HTTP, hostname: A.$D}]")), "spec.listeners[0].hostname: ObjectUnreadable")
		bare := fixture.GatewayAPI("XListenerSet", s.b, "bare", "")
		delete(bare.Object, "spec")
		s.expect(admitted, request.Apply(s.Context(), s.server.Client, bare))
		bare.SetLabels(map[string]string{"x": "y"})
		s.expect(admitted, request.Apply(s.Context(), s.server.Client, bare))
	},
}
