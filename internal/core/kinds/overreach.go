package kinds

import (
	"cmp"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/policy"
)

// Overreach is a way in which Traefik gives a route more of a shared host than its paths say.
type Overreach uint8

// The values of Overreach.
const (
	// Spills is a prefix that is matched character by character.
	Spills Overreach = iota
	// Outranks is a prefix of an HTTPRoute, which can be ranked above a longer one.
	Outranks
	// DropsOptions and SetsOptions are a route whose TLS options are not those of the host's other routes.
	// Traefik then uses the default options for all.
	DropsOptions
	SetsOptions
)

// overreaches has the places of each, by the place of the host.
var overreaches = func() map[*hosts.Place]*[SetsOptions + 1]hosts.Place {
	const sameOptions = "use an Ingress with the annotation " + optionsAnnotation + " that the host's owner has"
	all := map[*hosts.Place]*[SetsOptions + 1]hosts.Place{}
	for _, of := range []*hosts.Place{ingressRule, routeHostname, traefikHTTP.match} {
		all[of] = &[...]hosts.Place{
			Spills:       {Rule: hosts.RuleTraefik, Problem: "also matches longer names in Traefik, and those are not this namespace's"},
			Outranks:     {Rule: hosts.RuleTraefik, Problem: "can outrank another namespace's longer prefix in Traefik", Remedy: "use an Ingress, or paths that have nothing of another's below them"},
			DropsOptions: {Rule: hosts.RuleTraefik, Problem: "is shared, and Traefik would drop its owner's TLS options for a route that lacks them", Remedy: sameOptions},
			SetsOptions:  {Problem: "is shared, and TLS options bear on the whole host", Remedy: sameOptions + ", if any"},
		}
		for i := range all[of] {
			at := &all[of][i]
			at.Path, at.Noun, at.Latent, at.OnHost, at.Reason = of.Path, of.Noun, true, true, string(policy.ReasonPathNotOwned)
		}
	}
	return all
}()

// MayOverreach reports whether a use is one of which Traefik makes an HTTP router.
func MayOverreach(use hosts.Use) bool {
	return use.IsHost() && use.Role <= hosts.RoleSolver && overreaches[use.Place()] != nil
}

// Of returns what such a use takes besides. detail is a path, or begins with a space, or is empty.
func (o Overreach) Of(use hosts.Use, detail string) hosts.Use {
	use.Kind, use.Value, use.Role = hosts.Barred, use.Value+detail, hosts.RoleRoute
	return use.Moved(&overreaches[use.Place()][o])
}

var wholeHost = &hosts.Place{}

// WholeHost returns a use that takes every request for a host.
func WholeHost(host string) hosts.Use { return useOf(hosts.RoleRoute, host).At(wholeHost) }

const optionsAnnotation = "traefik.ingress.kubernetes.io/router.tls.options"

// OptionsOf finds the objects that have TLS options for a host. The Value of each mark is their name in Traefik.
func OptionsOf(host string) Key { return keyOf("TLS options", host) }

var optionsMark = &hosts.Place{}

// IsOptions reports whether this is such a mark.
func (l Latent) IsOptions() bool { return l.Place() == optionsMark }

// markOptions returns the marks of an object with some uses.
func markOptions(namespace, options string, uses []hosts.Use) (marks []Latent) {
	if options == "" || options == "default" {
		return nil
	}
	for _, use := range uses {
		if MayOverreach(use) {
			marks = append(marks, Latent{Use: hosts.Use{Kind: hosts.Barred, Value: hosts.Brief(options)}.At(optionsMark), Subject: namespace, Key: OptionsOf(use.Value)})
		}
	}
	return marks
}

// optionsOfIngress allows for Traefik's reading of keys in any case.
func optionsOfIngress(ing *networkingv1.Ingress) string {
	var stated []string
	for key, value := range ing.Annotations {
		if strings.EqualFold(key, optionsAnnotation) {
			stated = append(stated, value)
		} else if strings.EqualFold(key, strings.TrimSuffix(optionsAnnotation, ".options")) && value != "" && !strings.EqualFold(value, "true") {
			return ""
		}
	}
	slices.Sort(stated)
	return strings.Join(stated, " ")
}

// optionsIn returns the name that a reference has in Traefik.
func (r traefikRef) optionsIn(namespace string) string {
	if r.Name == "" || r.Name == "default" || strings.Contains(r.Name, "@") {
		return r.Name
	}
	return TraefikName(cmp.Or(r.Namespace, namespace)+"-"+r.Name) + "@kubernetescrd"
}
