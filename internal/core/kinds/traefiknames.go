package kinds

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"
	"unicode"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// Traefik names its routers, services and middlewares by joining a namespace and the names within it with hyphens.
// Of two with one name, it keeps one. This file makes the names that 3.7 does, but for those of a Gateway API
// router, which are the same only for the same rule.

// nameTable is one of Traefik's lists, within which names must differ, and the field that adds to it.
type nameTable struct {
	list string
	at   *hosts.Place
	// These are around the port in the name of a Service.
	beforePort, afterPort string
}

func tableOf(list, noun, path, renamed string) nameTable {
	return nameTable{list: list, at: &hosts.Place{Path: path, Noun: noun, Latent: true, Rule: hosts.RuleTraefik, Reason: string(policy.ReasonNameCollides),
		Problem: "gets the same name in Traefik as something of another namespace, and one would replace the other", Remedy: "rename the " + renamed}}
}

// The lists that several kinds add to.
const (
	crdServices     = "HTTP service@kubernetescrd"
	gatewayServices = "HTTP service@kubernetesgateway"
)

var (
	ingressRouters  = tableOf("router@kubernetes", "Ingress", "spec.rules[].http.paths[]", "Ingress")
	ingressSecrets  = tableOf("certificate@kubernetes", "Ingress", "spec.tls[].secretName", "Secret")
	ingressServices = tableOf("service@kubernetes", "Ingress", "spec.rules[].http.paths[].backend", "Service")

	streamServices = tableOf("TCP service@kubernetesgateway", "route", "spec.rules[].backendRefs[]", "Service")
	httpServices   = nameTable{list: gatewayServices, at: streamServices.at, beforePort: "-http"}
	grpcServices   = nameTable{list: gatewayServices, at: streamServices.at, afterPort: "-grpc"}

	ruleNames        = tableOf(crdServices, "IngressRoute", "spec.routes[]", "IngressRoute")
	ruleServices     = tableOf(crdServices, "IngressRoute", "spec.routes[].services[]", "Service")
	tcpRuleNames     = tableOf("TCP service@kubernetescrd", "IngressRouteTCP", "spec.routes[]", "IngressRouteTCP")
	udpRuleNames     = tableOf("UDP service@kubernetescrd", "IngressRouteUDP", "spec.routes[]", "IngressRouteUDP")
	balancedServices = tableOf(crdServices, "TraefikService", "spec", "Service")
	errorPages       = tableOf(crdServices, "Middleware", "spec.errors", "Middleware")
)

func isSeparator(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }

// TraefikName returns the name that Traefik makes of a text.
func TraefikName(text string) string { return strings.Join(strings.FieldsFunc(text, isSeparator), "-") }

// maxNames bounds those of one object, repeats included. One that has more cannot be compared.
const maxNames = 10_000

var tooManyNames = &hosts.Place{Path: "spec", Latent: true, Rule: hosts.RuleTraefik, Reason: string(policy.ReasonNameCollides),
	Problem: fmt.Sprintf("has over %d routers and backends, whose names in Traefik are not compared", maxNames), Remedy: "split the object"}

// add appends a name within a namespace.
func (t nameTable) add(all []Latent, namespace, name string, indexes ...int) []Latent {
	if len(all) >= maxNames {
		if all[len(all)-1].When != IfTraefik {
			all = append(all, Latent{Use: hosts.Use{Kind: hosts.Barred}.At(tooManyNames), When: IfTraefik})
		}
		return all
	}
	var sum maphash.Hash
	sum.SetSeed(keySeed)
	value := namespace + "/" + name
	_, _ = sum.WriteString(t.list) // It never fails.
	for word := range strings.FieldsFuncSeq(value, isSeparator) {
		_ = sum.WriteByte('-')
		_, _ = sum.WriteString(word)
	}
	return append(all, Latent{Use: hosts.Use{Kind: hosts.Barred, Value: value}.At(t.at, indexes...), Subject: namespace, Key: Key(sum.Sum64()), When: IfNameCollides})
}

// hashDigits is the length of the hash of a rule in a name.
const hashDigits = 20

func hashOfRule(rule string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(rule)))[:hashDigits]
}

// withoutHashes is for a router of an Ingress, whose name gets a hash if the same Ingress has it twice.
func withoutHashes(name string) string {
	for {
		head := strings.TrimRightFunc(name, isSeparator)
		rest := strings.TrimRight(head, "0123456789abcdef")
		if len(head)-len(rest) != hashDigits {
			return name
		}
		name = rest
	}
}

func namesOfIngress(ing *networkingv1.Ingress) (names []Latent) {
	for i, rule := range ing.Spec.Rules {
		for j, path := range pathsOf(rule) {
			names = ingressRouters.add(names, ing.Namespace, withoutHashes(ing.Name+"-"+rule.Host+path.Path), i, j)
			if service := path.Backend.Service; service != nil {
				names = ingressServices.add(names, ing.Namespace, service.Name+"-"+cmp.Or(service.Port.Name, strconv.Itoa(int(service.Port.Number))), i, j)
			}
		}
	}
	for i, tls := range ing.Spec.TLS {
		if tls.SecretName != "" {
			names = ingressSecrets.add(names, ing.Namespace, tls.SecretName, i)
		}
	}
	return names
}

// backend is a reference of Gateway API's or of Traefik's own.
type backend struct {
	traefikRef
	Kind string              `json:"kind"`
	Port *intstr.IntOrString `json:"port"`
}

// nameBackend adds the name of a Service.
func (s *survey) nameBackend(t nameTable, to backend, indexes ...int) {
	if cmp.Or(to.Kind, "Service") == "Service" && to.Port != nil {
		s.latent = t.add(s.latent, cmp.Or(to.Namespace, s.namespace), to.Name+t.beforePort+"-"+to.Port.String()+t.afterPort, indexes...)
	}
}

// nameRule adds the names of a rule of one of Traefik's own routes. A single backend gets none of its own.
func (s *survey) nameRule(t nameTable, suffix string, backends []backend, index int) {
	name := s.name + "-" + suffix
	s.latent = t.add(s.latent, s.namespace, name, index)
	for i, to := range backends {
		switch {
		case len(backends) == 1:
		case t == ruleNames:
			s.nameBackend(ruleServices, to, index, i)
		default:
			s.nameBackend(t, backend{traefikRef: traefikRef{Name: name + "-" + to.Name}, Port: to.Port}, index)
		}
	}
}

// listedByName declares a kind whose objects Traefik lists under their own names.
func listedByName[S any](kind, list, group, plural string, read func(*survey, *S)) *Kind {
	own := tableOf(list, kind, "metadata.name", kind)
	return custom(kind, RoleRawConfig, annotationsOf(kind), func(s *survey, spec *S) {
		s.latent = own.add(s.latent, s.namespace, s.name)
		if read != nil {
			read(s, spec)
		}
	}, group, plural, "v1alpha1")
}

type traefikServiceSpec struct {
	Weighted            balanced `json:"weighted"`
	HighestRandomWeight balanced `json:"highestRandomWeight"`
	Mirroring           struct {
		backend
		Mirrors []backend `json:"mirrors"`
	} `json:"mirroring"`
	Failover struct {
		Service  backend `json:"service"`
		Fallback backend `json:"fallback"`
	} `json:"failover"`
}

type balanced struct {
	Services []backend `json:"services"`
}

func readTraefikService(s *survey, spec *traefikServiceSpec) {
	for _, to := range slices.Concat(spec.Weighted.Services, spec.HighestRandomWeight.Services, spec.Mirroring.Mirrors,
		[]backend{spec.Mirroring.backend, spec.Failover.Service, spec.Failover.Fallback}) {
		s.nameBackend(balancedServices, to)
	}
}

type middlewareSpec struct {
	Errors *struct{} `json:"errors"`
}

func readMiddleware(s *survey, spec *middlewareSpec) {
	if spec.Errors != nil {
		s.latent = errorPages.add(s.latent, s.namespace, s.name+"-errorpage-service")
	}
}

type udpSpec struct {
	Routes []balanced `json:"routes"`
}

func readUDPRules(s *survey, spec *udpSpec) {
	for i, route := range spec.Routes {
		s.nameRule(udpRuleNames, strconv.Itoa(i), route.Services, i)
	}
}
