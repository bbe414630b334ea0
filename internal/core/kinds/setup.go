package kinds

import (
	"encoding/json"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// These kinds have no namespace and are not judged. They show how the administrators have set a cluster up. Each
// object has one mark.
var (
	ingressClass  = withoutCRD(custom("IngressClass", RoleRawConfig, annotationsOf("IngressClass"), readClass, networkingv1.GroupName, "ingressclasses", "v1"))
	gatewayClass  = custom("GatewayClass", RoleRawConfig, annotationsOf("GatewayClass"), readClass, gatewayv1.GroupName, "gatewayclasses", gateway.versions...)
	clusterIssuer = custom("ClusterIssuer", RoleRawConfig, annotationsOf("ClusterIssuer"), readIssuer, certificate.resource.Group, "clusterissuers", "v1")

	// OfTraefik marks what shows that a cluster has Traefik, and SelfSigned an issuer that has no CA of its own.
	OfTraefik, SelfSigned = keyOf("setup", "Traefik"), keyOf("setup", "self-signed")
)

// SetupKinds returns them.
func SetupKinds() []*Kind { return []*Kind{ingressClass, gatewayClass, clusterIssuer} }

// Namespaced is false for them.
func (k *Kind) Namespaced() bool { return !slices.Contains(SetupKinds(), k) }

// GatewayClass returns that kind.
func GatewayClass() *Kind { return gatewayClass }

// ClusterIssuer returns that kind.
func ClusterIssuer() *Kind { return clusterIssuer }

// TraefikCRDs stands for those among the objects of SetupKinds.
func TraefikCRDs() *Object { return &Object{Kind: ingressClass, Latent: []Latent{{Key: OfTraefik}}} }

type classSpec struct {
	Controller     string `json:"controller"`
	ControllerName string `json:"controllerName"`
}

func readClass(s *survey, spec *classSpec) {
	s.markIf(strings.HasPrefix(spec.Controller+spec.ControllerName, "traefik.io/"), OfTraefik)
}

func readIssuer(s *survey, spec *map[string]json.RawMessage) {
	_, selfSigned := (*spec)["selfSigned"]
	s.markIf(selfSigned && len(*spec) == 1, SelfSigned)
}

func (s *survey) markIf(marked bool, mark Key) {
	if s.latent = make([]Latent, 1); marked {
		s.latent[0].Key = mark
	}
}
