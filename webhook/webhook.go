// Package webhook serves admission plugins over AdmissionReview.
//
// A [Registry] serves its webhooks and also writes the configurations that make an
// API server call them, so the two cannot drift apart.
package webhook

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apiserver/pkg/admission"
)

const (
	defaultTimeout = 10 * time.Second
	maxTimeout     = 30 * time.Second
)

// Webhook is a chain of plugins, and the requests that it is called for.
type Webhook struct {
	// Mutating plugins run in order, and their changes become one patch.
	Mutating []admission.MutationInterface
	// Validating plugins run in order until one refuses. Exactly one of the two
	// chains must be set.
	Validating []admission.ValidationInterface

	// Rules and FailurePolicy are required.
	Rules             []registrationv1.RuleWithOperations
	FailurePolicy     registrationv1.FailurePolicyType
	NamespaceSelector *metav1.LabelSelector
	MatchConditions   []registrationv1.MatchCondition

	// Path defaults to "/validate-" or "/mutate-" and the first resource.
	Path string
	// Name defaults to the path as a label under the registry's domain.
	Name string
	// Timeout is in whole seconds, up to 30, and defaults to 10. The context of the
	// plugins ends a little earlier, so that their answer still arrives.
	Timeout time.Duration
}

func (w *Webhook) complete(domain string) error {
	if (len(w.Mutating) == 0) == (len(w.Validating) == 0) {
		return errors.New("it needs either mutating or validating plugins")
	}
	if slices.Contains(w.Mutating, nil) || slices.Contains(w.Validating, nil) {
		return errors.New("one of its plugins is nil")
	}
	if len(w.Rules) == 0 {
		return errors.New("it has no rules")
	}
	for i, rule := range w.Rules {
		if len(rule.Operations) == 0 || len(rule.APIGroups) == 0 || len(rule.APIVersions) == 0 || len(rule.Resources) == 0 {
			return fmt.Errorf("rule %d needs operations, API groups, API versions and resources", i)
		}
	}

	verb := "/validate-"
	if len(w.Mutating) > 0 {
		verb = "/mutate-"
	}
	w.Path = cmp.Or(w.Path, verb+strings.ReplaceAll(w.Rules[0].Resources[0], "/", "-"))
	w.Name = cmp.Or(w.Name, strings.ReplaceAll(strings.TrimPrefix(w.Path, "/"), "/", "-")+"."+domain)
	w.Timeout = cmp.Or(w.Timeout, defaultTimeout)

	switch {
	case w.FailurePolicy != registrationv1.Fail && w.FailurePolicy != registrationv1.Ignore:
		return errors.New("its failure policy must be Fail or Ignore")
	case !isPath(w.Path):
		return fmt.Errorf("its path %q must be made of lower-case names, each after a slash", w.Path)
	case len(validation.IsFullyQualifiedName(nil, w.Name)) > 0:
		return fmt.Errorf("its name %q must be a domain name of at least three labels", w.Name)
	case w.Timeout < time.Second || w.Timeout > maxTimeout || w.Timeout%time.Second != 0:
		return fmt.Errorf("its timeout %s must be whole seconds from 1 to 30", w.Timeout)
	}
	_, err := metav1.LabelSelectorAsSelector(w.NamespaceSelector)
	return err
}

func isPath(text string) bool {
	return path.IsAbs(text) && !slices.ContainsFunc(strings.Split(text[1:], "/"), func(segment string) bool {
		return len(validation.IsDNS1123Subdomain(segment)) > 0
	})
}
