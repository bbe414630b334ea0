package ingressdomain

import (
	"context"
	"errors"
	"fmt"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	componentmetrics "k8s.io/component-base/metrics"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/metrics"
	"github.com/ingressdomain/admission/internal/verdict"
	"github.com/ingressdomain/admission/plugin"
	"github.com/ingressdomain/admission/plugin/ingressdomain/claims"
	"github.com/ingressdomain/admission/plugin/ingressdomain/config"
	"github.com/ingressdomain/admission/plugin/ingressdomain/hosts"
	"github.com/ingressdomain/admission/plugin/ingressdomain/policy"
)

const (
	// lenientTimeout bounds all I/O for a request that will be admitted anyway.
	lenientTimeout = 4 * time.Second
	// keeperWait is how long a first-come name waits for the Ingresses to sync.
	keeperWait = 3 * time.Second
	// takeTimeout gives a 503 before the API server gives up on the write.
	takeTimeout = 30 * time.Second
)

var ingresses = networkingv1.Resource("ingresses")

type dispatcher struct {
	config     *config.Configuration
	reader     hosts.Reader
	authorizer authorizer.UnconditionalAuthorizer
	// allowed is the counter of nearly every request, looked up once.
	allowed componentmetrics.CounterMetric
}

var (
	_ plugin.Dispatcher[*cluster] = &dispatcher{}
	_ plugin.Mutator[*cluster]    = &dispatcher{}
)

func newDispatcher(cfg *config.Configuration, authz authorizer.UnconditionalAuthorizer) *dispatcher {
	return &dispatcher{
		config:     cfg,
		reader:     hosts.NewReader(cfg.Annotations.Hosts, cfg.Annotations.RawConfig),
		authorizer: authz,
		allowed:    metrics.Decisions.WithLabelValues(resultAllowed, "", string(cfg.Enforcement)),
	}
}

func (d *dispatcher) Matches(resource schema.GroupResource) bool {
	return resource == ingresses || resource == v1alpha1.DomainPolicies.GroupResource()
}

// outcome is what there is to say about a write of an Ingress.
type outcome struct {
	violations []policy.Violation
	// rehearsed are the further violations under the Warn policies.
	rehearsed []policy.Violation
	// unknown is why there is no full verdict.
	unknown error
}

func (d *dispatcher) Validate(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces, provider plugin.Provider[*cluster]) error {
	if a.GetResource().GroupResource() != ingresses {
		d.observePolicy(ctx, a, provider)
		return nil
	}
	if a.GetOperation() == admission.Delete {
		return nil
	}
	before, after, err := ingressesOf(a, o)
	if err != nil {
		return err
	}
	exempt := d.config.Exempts(a.GetNamespace())

	// An update that takes nothing new depends on nothing, so it works in any outage.
	if before != nil && !d.reader.Widens(before, after) {
		if c, err := provider.Current(); err == nil && !exempt {
			d.report(ctx, a, c.judgeStored(a.GetNamespace(), d.reader.Uses(after)), unchanged)
		} else {
			d.countAllowed(exempt)
		}
		return nil
	}

	if !exempt && d.config.Enforcement == v1alpha1.EnforcementDeny {
		c, err := provider.Wait(ctx)
		if err != nil {
			return d.answer(ctx, a, outcome{unknown: err})
		}
		return d.answer(ctx, a, d.judge(ctx, c, a, before, after, false))
	}

	ctx, cancel := context.WithTimeout(ctx, lenientTimeout)
	defer cancel()
	c, err := provider.Current()
	result := outcome{unknown: err}
	if err == nil {
		result = d.judge(ctx, c, a, before, after, true)
	}
	if exempt {
		d.countAllowed(true)
	} else {
		d.report(ctx, a, result, warnOnly)
	}
	return nil
}

// judge judges a create, or an update that widens, and takes its first-come names.
// lenient says that the write will be admitted whatever the outcome.
func (d *dispatcher) judge(ctx context.Context, c *cluster, a admission.Attributes, before, after *networkingv1.Ingress, lenient bool) (result outcome) {
	uses := d.reader.Uses(after)
	namespace, found, err := c.freshVerdict(ctx, a.GetNamespace(), uses, lenient)
	if err != nil {
		return outcome{unknown: err}
	}
	result.violations = found.Violations

	var kept []hosts.Use
	if before != nil {
		kept = d.reader.Uses(before)
	}
	if len(found.FirstCome) > 0 {
		request := claims.Request{Namespace: namespace.Name, Uses: found.FirstCome, Before: kept, DryRun: a.IsDryRun(), Lenient: lenient}
		if user := a.GetUserInfo(); user != nil {
			request.User = user.GetName()
		}
		var held []policy.Violation
		if len(found.Violations) > 0 && !lenient {
			// It is refused already, so it may write nothing.
			held = c.Table.Check(request, c.Standing)
		} else {
			held, result.unknown = c.take(ctx, request)
		}
		result.violations = append(result.violations, held...)
	}

	if len(result.violations) > 0 && verdict.WantsDefaultHost(before, after) {
		name := after.Name
		if before == nil && after.GenerateName != "" {
			name = "" // It was generated after the default host was decided.
		}
		c.ExplainHostless(namespace, name, result.violations)
	}
	result.rehearsed = c.Rehearse(namespace, uses, kept, result.violations)
	return result
}

func (c *cluster) take(ctx context.Context, request claims.Request) ([]policy.Violation, error) {
	ctx, cancel := context.WithTimeout(ctx, takeTimeout)
	defer cancel()
	if !request.Lenient && errors.Is(c.keeper.Ready(), plugin.ErrNotSynced) {
		// On a timeout, Take says what is not ready.
		_ = wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, keeperWait, false, func(context.Context) (bool, error) {
			return !errors.Is(c.keeper.Ready(), plugin.ErrNotSynced), nil
		})
	}
	return c.keeper.Take(ctx, request)
}

// judgeStored judges uses that an Ingress has already, from caches alone.
func (c *cluster) judgeStored(name string, uses []hosts.Use) outcome {
	namespace := c.Namespace(name)
	violations := c.Violations(c.Index.Enforced(), namespace, uses, uses)
	return outcome{violations: violations, rehearsed: c.Rehearse(namespace, uses, uses, violations)}
}

// ingressesOf returns the objects of a request, which must not be changed. before is
// nil for a create.
func ingressesOf(a admission.Attributes, o admission.ObjectInterfaces) (before, after *networkingv1.Ingress, err error) {
	if after, err = toV1(a.GetObject(), o); err == nil && a.GetOperation() == admission.Update {
		before, err = toV1(a.GetOldObject(), o)
	}
	return before, after, err
}

// toV1 converts from the internal type that an API server passes.
func toV1(object runtime.Object, o admission.ObjectInterfaces) (*networkingv1.Ingress, error) {
	if ing, ok := object.(*networkingv1.Ingress); ok {
		return ing, nil
	}
	ing := &networkingv1.Ingress{}
	if err := o.GetObjectConvertor().Convert(object, ing, nil); err != nil {
		return nil, apierrors.NewInternalError(fmt.Errorf("reading %T as an Ingress: %w", object, err))
	}
	return ing, nil
}
