// Package deploy defines the plugin as a webhook: which requests reach it, and the
// manifests that install it.
package deploy

import (
	"fmt"
	"slices"
	"strings"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/live/install"
	"github.com/ingressdomain/admission/webhook"
)

const (
	// verdictTimeout has room for a request that adds many first-come names.
	verdictTimeout = 25 * time.Second
	// adviceTimeout is how long a webhook that hangs can delay a write which it could not refuse.
	adviceTimeout = 5 * time.Second
	// warningTimeout is the same for a kind in Warn, whose verdict needs no I/O.
	warningTimeout = time.Second

	// unchanged is true of an update that leaves the spec and the annotations alone, and so cannot
	// widen. The status of an OpenShift Route can name hosts too, but is left out on purpose,
	// because routers must be able to write it while the webhook is down.
	unchanged = `request.operation == "UPDATE" && object.?spec == oldObject.?spec && ` +
		`object.metadata.?annotations.orValue({}) == oldObject.metadata.?annotations.orValue({})`
	gainsHostlessRule = `object.spec.?rules.orValue([]).exists(rule, !has(rule.host)) && ` +
		`(oldObject == null || oldObject.spec.?rules.orValue([]).all(rule, has(rule.host)))`
	// notOwnCreate saves each new claim a second call of the webhook.
	notOwnCreate = `request.operation != "CREATE" || request.?options.?fieldManager.orValue("") != "` + install.FieldManager + `"`
)

// Plugin is an admission plugin with both halves.
type Plugin interface {
	admission.MutationInterface
	admission.ValidationInterface
}

// coverage is the kinds other than Ingress and DomainGrant that reach the webhook.
type coverage struct {
	enforced, warned []*kinds.Kind
	// namespace is the webhook's own. Writes of those kinds fail open there, or the webhook could
	// not get its Service and its certificate until it ran.
	namespace string
}

// hooks returns the plugin's webhooks, for Ingresses and for the other kinds.
//
// Each write of an enforced kind reaches exactly one of two validating webhooks. One that
// could be refused fails closed. One that is certain to be admitted fails open, so it
// works while the webhook is down, and gets its warnings and claims while it is up.
// Under enforcement: Warn, every write is of the second kind.
func hooks(plugin Plugin, cfg *config.Configuration, others coverage) (*webhook.Registry, error) {
	// All other kinds stay unstructured.
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(networkingv1.SchemeGroupVersion, &networkingv1.Ingress{})
	scheme.AddKnownTypes(corev1.SchemeGroupVersion, &corev1.Service{})
	// These are CEL: whether a write is certain to be admitted, and whether its namespace is exempt.
	certain, exempt := unchanged, "false"
	if cfg.Enforcement == v1alpha1.EnforcementWarn {
		certain, exempt = "true", "true"
	} else if len(cfg.ExemptNamespaces) > 0 {
		exempt = "request.namespace in " + celList(cfg.ExemptNamespaces)
		certain = exempt + " || " + certain
	}
	ingresses := writesOf(kinds.Ingress())
	validating := []admission.ValidationInterface{plugin}
	all := []webhook.Webhook{{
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
			Path: "/validate-" + subject, Validating: validating, Rules: writesOf(judged...), FailurePolicy: registrationv1.Fail, Timeout: verdictTimeout,
			MatchConditions: append(mayHaveUses(cfg, judged), registrationv1.MatchCondition{Name: "could-be-refused", Expression: "!(" + certain + ")"}),
		}, webhook.Webhook{
			Path: "/advise-" + subject, Validating: validating, Rules: writesOf(judged...), FailurePolicy: registrationv1.Ignore, Timeout: adviceTimeout,
			MatchConditions: append(mayHaveUses(cfg, judged), registrationv1.MatchCondition{Name: "cannot-be-refused", Expression: certain}),
		})
	}
	pair("ingresses", certain, kinds.Ingress())
	pair("domaingrants", certain, kinds.Grant())
	if len(others.enforced) > 0 {
		pair("other-kinds", fmt.Sprintf("request.?namespace.orValue(%[1]q) == %[1]q || %s", others.namespace, certain), others.enforced...)
	}
	if len(others.warned) > 0 {
		all = append(all, webhook.Webhook{
			Path: "/warn-other-kinds", Validating: validating, Rules: writesOf(others.warned...), FailurePolicy: registrationv1.Ignore, Timeout: warningTimeout,
			MatchConditions: mayHaveUses(cfg, others.warned),
		})
	}
	all = append(all, webhook.Webhook{
		Path:       "/validate-domainpolicies",
		Validating: validating,
		Rules: []registrationv1.RuleWithOperations{
			rule(v1alpha1.DomainPolicies, registrationv1.Create, registrationv1.Update, registrationv1.Delete), rule(v1alpha1.HostClaims, registrationv1.Create),
		},
		MatchConditions: []registrationv1.MatchCondition{{Name: "not-its-own", Expression: notOwnCreate}},
		FailurePolicy:   registrationv1.Ignore,
		Timeout:         adviceTimeout,
	})

	registry := webhook.NewRegistry(v1alpha1.GroupName, scheme)
	for _, hook := range all {
		if err := registry.Register(hook); err != nil {
			return nil, err
		}
	}
	return registry, nil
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
			resources[test] = append(resources[test], kind.Resource().Group+"/"+kind.Resource().Resource)
		}
	}
	var conditions []registrationv1.MatchCondition
	for i, test := range tests {
		conditions = append(conditions, registrationv1.MatchCondition{
			Name:       fmt.Sprintf("has-host-annotation-%d", i+1),
			Expression: fmt.Sprintf(`!(request.resource.?group.orValue("") + "/" + request.resource.resource in %s) || %s`, celList(resources[test]), test),
		})
	}
	return conditions
}

// celList is for validated names, which need no escapes.
func celList(names []string) string { return `["` + strings.Join(names, `", "`) + `"]` }

// otherKinds returns the kinds, other than Ingress and DomainGrant, that have one of these enforcements.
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
	return rules
}

func rule(resource schema.GroupVersionResource, operations ...registrationv1.OperationType) registrationv1.RuleWithOperations {
	return registrationv1.RuleWithOperations{
		Operations: operations,
		Rule:       registrationv1.Rule{APIGroups: []string{resource.Group}, APIVersions: []string{resource.Version}, Resources: []string{resource.Resource}},
	}
}
