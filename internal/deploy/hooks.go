// Package deploy defines the plugin as a webhook: which requests reach it, and the
// manifests that install it.
package deploy

import (
	"errors"
	"fmt"
	"strings"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/plugin/ingressdomain/config"
	"github.com/ingressdomain/admission/webhook"
)

const (
	// verdictTimeout has room for a request that adds many first-come names.
	verdictTimeout = 25 * time.Second
	// adviceTimeout is what a webhook that hangs can delay a write that needs none.
	adviceTimeout = 5 * time.Second

	// An update can widen only through the spec and the annotations.
	unchanged = `request.operation == "UPDATE" && object.spec == oldObject.spec && ` +
		`object.metadata.?annotations.orValue({}) == oldObject.metadata.?annotations.orValue({})`
	gainsHostlessRule = `object.spec.?rules.orValue([]).exists(rule, !has(rule.host)) && ` +
		`(oldObject == null || oldObject.spec.?rules.orValue([]).all(rule, has(rule.host)))`
)

// Plugin is an admission plugin with both halves.
type Plugin interface {
	admission.MutationInterface
	admission.ValidationInterface
}

// Hooks returns the plugin's webhooks.
//
// Each write of an Ingress reaches exactly one of two validating webhooks. One that
// could be refused fails closed. One that is certain to be admitted fails open, so it
// works while the webhook is down, and gets its warnings and claims while it is up.
// Under enforcement: Warn, every write is of the second kind.
func Hooks(plugin Plugin, cfg *config.Configuration) (*webhook.Registry, error) {
	// Policies stay unstructured, as in an API server.
	scheme := runtime.NewScheme()
	if err := networkingv1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	certain, exempt := unchanged, "false"
	if cfg.Enforcement == v1alpha1.EnforcementWarn {
		certain, exempt = "true", "true"
	} else if len(cfg.ExemptNamespaces) > 0 {
		exempt = fmt.Sprintf(`request.namespace in ["%s"]`, strings.Join(cfg.ExemptNamespaces, `", "`))
		certain = exempt + " || " + certain
	}
	ingresses := networkingv1.SchemeGroupVersion.WithResource("ingresses")
	status := networkingv1.SchemeGroupVersion.WithResource("ingresses/status")
	writes := []registrationv1.RuleWithOperations{rule(ingresses, registrationv1.Create, registrationv1.Update), rule(status, registrationv1.Update)}
	validating := []admission.ValidationInterface{plugin}

	registry := webhook.NewRegistry(v1alpha1.GroupName, scheme)
	return registry, errors.Join(
		registry.Register(webhook.Webhook{
			Mutating:      []admission.MutationInterface{plugin},
			Rules:         writes[:1],
			FailurePolicy: registrationv1.Fail,
			MatchConditions: []registrationv1.MatchCondition{
				{Name: "gains-hostless-rule", Expression: gainsHostlessRule},
				{Name: "not-exempt", Expression: "!(" + exempt + ")"},
			},
		}),
		registry.Register(webhook.Webhook{
			Validating:      validating,
			Rules:           writes,
			FailurePolicy:   registrationv1.Fail,
			MatchConditions: []registrationv1.MatchCondition{{Name: "could-be-refused", Expression: "!(" + certain + ")"}},
			Timeout:         verdictTimeout,
		}),
		registry.Register(webhook.Webhook{
			Path:            "/advise-ingresses",
			Validating:      validating,
			Rules:           writes,
			FailurePolicy:   registrationv1.Ignore,
			MatchConditions: []registrationv1.MatchCondition{{Name: "cannot-be-refused", Expression: certain}},
			Timeout:         adviceTimeout,
		}),
		registry.Register(webhook.Webhook{
			Validating:    validating,
			Rules:         []registrationv1.RuleWithOperations{rule(v1alpha1.DomainPolicies, registrationv1.Create, registrationv1.Update, registrationv1.Delete)},
			FailurePolicy: registrationv1.Ignore,
			Timeout:       adviceTimeout,
		}),
	)
}

func rule(resource schema.GroupVersionResource, operations ...registrationv1.OperationType) registrationv1.RuleWithOperations {
	return registrationv1.RuleWithOperations{
		Operations: operations,
		Rule:       registrationv1.Rule{APIGroups: []string{resource.Group}, APIVersions: []string{resource.Version}, Resources: []string{resource.Resource}},
	}
}
