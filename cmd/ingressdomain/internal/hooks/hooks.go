// Package hooks says which writes the API server sends to the webhook, and tells it so.
package hooks

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apiserver/pkg/admission"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/live/install"
	"github.com/ingressdomain/admission/internal/live/source"
	"github.com/ingressdomain/admission/webhook"
)

const (
	// VerdictTimeout has room for a request that adds many first-come names.
	VerdictTimeout = 25 * time.Second
	// adviceTimeout is how long a webhook that hangs can delay a write which it could not refuse.
	adviceTimeout = 5 * time.Second
	// warningTimeout is the same for a kind in Warn, whose verdict needs no I/O.
	warningTimeout = time.Second

	// unchanged is true of an update that leaves the spec and the annotations alone, and so cannot
	// widen. The status of an OpenShift Route can name hosts too, but is left out on purpose,
	// because routers must be able to write it while the webhook is down.
	unchanged = `request.operation == "UPDATE" && object.?spec == oldObject.?spec && ` +
		`object.metadata.?annotations.orValue({}) == oldObject.metadata.?annotations.orValue({})`
	// sameBody is the rest of that, for a kind that has fields beside its spec.
	sameBody = `request.operation == "UPDATE" && object.all(key, key in ["metadata", "status"] || key in oldObject && object[key] == oldObject[key]) && ` +
		`oldObject.all(key, key == "status" || key in object)`
	gainsHostlessRule = `object.spec.?rules.orValue([]).exists(rule, !has(rule.host)) && ` +
		`(oldObject == null || oldObject.spec.?rules.orValue([]).all(rule, has(rule.host)))`
	// renewal is true of a request that cert-manager itself makes for a Certificate whose issuer is in its own
	// namespace. Other webhooks get their certificates so. It has only the credentials of that namespace,
	// and an ACME issuer still needs an Order.
	renewal = `request.resource.resource == "certificaterequests" && request.resource.?group.orValue("") == "cert-manager.io" && ` +
		`object.spec.?issuerRef.?kind.orValue("Issuer") == "Issuer" && object.spec.?issuerRef.?group.orValue("cert-manager.io") == "cert-manager.io" && ` +
		`authorizer.group("cert-manager.io").resource("certificates").subresource("status").check("update").allowed()`

	// notOwnClaim saves each new claim a second call of the webhook.
	notOwnClaim = `request.resource.resource != "hostclaims" || request.?options.?fieldManager.orValue("") != "` + install.FieldManager + `"`
)

// Plugin is an admission plugin with both halves.
type Plugin interface {
	admission.MutationInterface
	admission.ValidationInterface
}

// Configurations returns the hooks of a configuration.
func Configurations(cfg *config.Configuration, client registrationv1.WebhookClientConfig) (*registrationv1.ValidatingWebhookConfiguration, *registrationv1.MutatingWebhookConfiguration) {
	all := hooksOf(admission.NewChainHandler(), cfg, otherKinds(cfg, config.KindDeny), otherKinds(cfg, config.KindWarn))
	validating, mutating := registryOf(all...).Configurations(Name, client)
	validating.Annotations = map[string]string{HomeAnnotation: cfg.Home()}
	return validating, mutating
}

// Handler serves the hooks. Each takes any resource, because in a rollout they are those of another
// configuration, and the plugin admits what it does not know.
func Handler(plugin Plugin) http.Handler {
	all := append(hooksOf(plugin, &config.Configuration{}, kinds.All(), kinds.All()), probeHook(""))
	for i := range all {
		all[i].Rules = []registrationv1.RuleWithOperations{rule(schema.GroupVersionResource{Group: "*", Version: "*", Resource: "*/*"}, registrationv1.OperationAll)}
		if all[i].FailurePolicy == registrationv1.Ignore {
			all[i].Validating = []admission.ValidationInterface{failingOpen{plugin}}
		}
	}
	return registryOf(all...)
}

// failingOpen tells the plugin that a write has come by such a hook.
type failingOpen struct{ Plugin }

func (p failingOpen) Validate(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	return p.Plugin.Validate(source.WithOpenHook(ctx), a, o)
}

func registryOf(hooks ...webhook.Webhook) *webhook.Registry {
	// All other kinds stay unstructured.
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(networkingv1.SchemeGroupVersion, &networkingv1.Ingress{})
	scheme.AddKnownTypes(corev1.SchemeGroupVersion, &corev1.Service{})
	registry := webhook.NewRegistry(v1alpha1.GroupName, scheme)
	for _, hook := range hooks {
		utilruntime.Must(registry.Register(hook)) // No setting bears on what it checks.
	}
	return registry
}

// hooksOf takes the kinds other than Ingress and the plugin's own, by their enforcement.
//
// Each write of an enforced kind reaches exactly one of two validating webhooks. One that
// could be refused fails closed. One that is certain to be admitted fails open, so it
// works while the webhook is down, and gets its warnings and claims while it is up.
// Under enforcement: Warn, every write is of the second kind.
func hooksOf(plugin Plugin, cfg *config.Configuration, enforced, warned []*kinds.Kind) []webhook.Webhook {
	// These are CEL: whether a write is certain to be admitted, and whether its namespace is exempt.
	exempt := "false"
	if cfg.Enforcement == v1alpha1.EnforcementWarn {
		exempt = "true"
	} else if len(cfg.ExemptNamespaces) > 0 {
		exempt = "request.namespace in " + celList(cfg.ExemptNamespaces)
	}
	certain := exempt + " || " + unchanged
	ingresses := writesOf(kinds.Ingress())
	validating := []admission.ValidationInterface{plugin}
	all := []webhook.Webhook{{
		Path:          "/mutate-ingresses",
		Mutating:      []admission.MutationInterface{plugin},
		Rules:         ingresses[:1],
		FailurePolicy: registrationv1.Fail,
		MatchConditions: []registrationv1.MatchCondition{
			{Name: "gains-hostless-rule", Expression: gainsHostlessRule},
			{Name: "not-exempt", Expression: "!(" + exempt + ")"},
		},
	}}
	pair := func(subject, certain string, judged ...*kinds.Kind) {
		all = append(all, webhook.Webhook{
			Path: "/validate-" + subject, Validating: validating, Rules: writesOf(judged...), FailurePolicy: registrationv1.Fail, Timeout: VerdictTimeout,
			MatchConditions: append(mayHaveUses(cfg, judged), registrationv1.MatchCondition{Name: "could-be-refused", Expression: "!(" + certain + ")"}),
		}, webhook.Webhook{
			Path: "/advise-" + subject, Validating: validating, Rules: writesOf(judged...), FailurePolicy: registrationv1.Ignore, Timeout: adviceTimeout,
			MatchConditions: append(mayHaveUses(cfg, judged), registrationv1.MatchCondition{Name: "cannot-be-refused", Expression: certain}),
		})
	}
	pair("ingresses", certain, kinds.Ingress())
	pair("domaingrants", certain, kinds.Grant(), kinds.Eviction(), kinds.Proof())
	if len(enforced) > 0 {
		pair("other-kinds", certain+andSameBody(enforced)+" || "+renewal, enforced...)
	}
	if len(warned) > 0 {
		all = append(all, webhook.Webhook{
			Path: "/warn-other-kinds", Validating: validating, Rules: writesOf(warned...), FailurePolicy: registrationv1.Ignore, Timeout: warningTimeout,
			MatchConditions: mayHaveUses(cfg, warned),
		})
	}
	all = append(all, webhook.Webhook{
		Path:       "/validate-domainpolicies",
		Validating: validating,
		Rules: []registrationv1.RuleWithOperations{
			rule(v1alpha1.DomainPolicies, registrationv1.Create, registrationv1.Update, registrationv1.Delete), rule(v1alpha1.HostClaims, registrationv1.Create),
			rule(v1alpha1.DomainExemptions, registrationv1.Create, registrationv1.Update),
		},
		MatchConditions: []registrationv1.MatchCondition{{Name: "not-its-own", Expression: notOwnClaim}},
		FailurePolicy:   registrationv1.Ignore,
		Timeout:         adviceTimeout,
	})

	return all
}

// andSameBody extends unchanged to the kinds that need it.
func andSameBody(judged []*kinds.Kind) string {
	var resources []string
	for _, kind := range judged {
		if kind.BeyondSpec() {
			resources = append(resources, resourceOf(kind))
		}
	}
	return " && (" + onlyFor(resources, sameBody) + ")"
}

func resourceOf(kind *kinds.Kind) string {
	return kind.Resource().Group + "/" + kind.Resource().Resource
}

// onlyFor returns CEL that is true of any other resource.
func onlyFor(resources []string, test string) string {
	return fmt.Sprintf(`!(request.resource.?group.orValue("") + "/" + request.resource.resource in %s) || %s`, celList(resources), test)
}

// mayHaveUses keeps from the webhook what the plugin would skip, such as nearly every Service.
func mayHaveUses(cfg *config.Configuration, judged []*kinds.Kind) []registrationv1.MatchCondition {
	reader := kinds.NewReader(cfg.Annotations.Hosts, cfg.Annotations.RawConfig)
	var tests []string
	// Kinds with the same test share a condition, since a webhook may have only 64.
	resources := map[string][]string{}
	for _, kind := range judged {
		if keys, stems := reader.Triggers(kind); len(keys) > 0 {
			test := fmt.Sprintf("object.metadata.?annotations.orValue({}).exists(key, key in %s || %s.exists(stem, key.startsWith(stem)))", celList(keys), celList(stems))
			if resources[test] == nil {
				tests = append(tests, test)
			}
			resources[test] = append(resources[test], resourceOf(kind))
		}
	}
	var conditions []registrationv1.MatchCondition
	for i, test := range tests {
		conditions = append(conditions, registrationv1.MatchCondition{
			Name:       fmt.Sprintf("has-host-annotation-%d", i+1),
			Expression: onlyFor(resources[test], test),
		})
	}
	return conditions
}

// celList is for validated names, which need no escapes.
func celList(names []string) string { return `["` + strings.Join(names, `", "`) + `"]` }

// otherKinds returns the kinds, other than Ingress and the plugin's own, that have one of these enforcements.
func otherKinds(cfg *config.Configuration, enforcements ...config.KindEnforcement) []*kinds.Kind {
	return slices.DeleteFunc(cfg.AllKinds(), func(kind *kinds.Kind) bool {
		return kind.AlwaysEnforced() || !slices.Contains(enforcements, cfg.EnforcementOf(kind))
	})
}

// writesOf matches the writes that can change what an object takes. An unstructured kind
// is matched in every version, so that one which cannot be read is refused, not missed.
func writesOf(judged ...*kinds.Kind) []registrationv1.RuleWithOperations {
	var rules []registrationv1.RuleWithOperations
	for _, kind := range judged {
		resource := kind.Resource().WithVersion("*")
		if kind.Typed() {
			resource.Version = kind.Versions()[0]
		}
		rules = append(rules, rule(resource, registrationv1.Create, registrationv1.Update))
		if !kind.HasCRD() { // Only for a custom resource does a write of the status leave the annotations alone.
			resource.Resource += "/status"
			rules = append(rules, rule(resource, registrationv1.Update))
		}
	}
	for i := range rules { // A described kind may have no namespace, and so no tenant.
		rules[i].Scope = new(registrationv1.NamespacedScope)
	}
	return rules
}

func rule(resource schema.GroupVersionResource, operations ...registrationv1.OperationType) registrationv1.RuleWithOperations {
	return registrationv1.RuleWithOperations{
		Operations: operations,
		Rule:       registrationv1.Rule{APIGroups: []string{resource.Group}, APIVersions: []string{resource.Version}, Resources: []string{resource.Resource}},
	}
}
