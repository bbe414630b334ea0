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

	// OfTraefik marks what shows that a cluster has Traefik.
	OfTraefik = keyOf("setup", "Traefik")
	// OfIstio marks a class of Istio's.
	OfIstio = keyOf("setup", "Istio")
	// SelfSigned marks an issuer that has no CA of its own.
	SelfSigned = keyOf("setup", "self-signed")
)

// SetupKinds returns them.
func SetupKinds() []*Kind { return []*Kind{ingressClass, gatewayClass, clusterIssuer} }

// Namespaced is false for them.
func (k *Kind) Namespaced() bool { return !slices.Contains(SetupKinds(), k) }

// IngressClass returns that kind.
func IngressClass() *Kind { return ingressClass }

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
	domain, _, _ := strings.Cut(spec.Controller+spec.ControllerName, "/")
	s.latent = []Latent{{Key: map[string]Key{traefikGroup: OfTraefik, "istio.io": OfIstio}[domain]}}
}

func readIssuer(s *survey, spec *map[string]json.RawMessage) {
	s.latent = make([]Latent, 1)
	if _, selfSigned := (*spec)["selfSigned"]; selfSigned && len(*spec) == 1 {
		s.latent[0].Key = SelfSigned
	}
}
