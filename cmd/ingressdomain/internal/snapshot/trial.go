package snapshot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/verdict"
)

// Trial is the server's answer to a dry run.
type Trial struct {
	verdict.Trial
	Kind *kinds.Kind
}

// ErrMayNotTry means that a dry run was turned down before the plugin judged it.
var ErrMayNotTry = errors.New("the server turned down a dry run")

// Try asks the server whether a namespace may use a host, by a create that stores nothing.
func (c *Cluster) Try(ctx context.Context, namespace, host string, scope hosts.Scope) (*Trial, error) {
	kind, object, err := probe(host, scope)
	if err != nil {
		return nil, err
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return nil, err
	}
	delete(fields, "status")
	sent, resource := &unstructured.Unstructured{Object: fields}, kind.Resource().WithVersion("v1")
	sent.SetGroupVersionKind(schema.GroupVersionKind{Group: resource.Group, Version: resource.Version, Kind: kind.Name()})
	sent.SetGenerateName("ingressdomain-explain-")
	sent.SetAnnotations(labels.Merge(sent.GetAnnotations(), labels.Set{verdict.TrialAnnotation: "true"}))

	_, err = c.dynamic.Resource(resource).Namespace(namespace).Create(ctx, sent, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	trial := &Trial{Kind: kind}
	answer, answered := apierrors.StatusCause(err, verdict.TrialCause)
	switch {
	case answered:
		if err = json.Unmarshal([]byte(answer.Message), &trial.Trial); err == nil && trial.Unknown != "" {
			err = fmt.Errorf("it was not fully judged: %q", trial.Unknown)
		}
	case apierrors.IsForbidden(err):
		return nil, fmt.Errorf("%w: %w", ErrMayNotTry, err)
	}
	if err != nil {
		return nil, fmt.Errorf("a dry run of the %s: %w", kind.Name(), err)
	}
	return trial, nil // With no answer, the plugin does not judge the kind.
}

// probe returns the plainest object that has a host within a scope.
func probe(host string, scope hosts.Scope) (*kinds.Kind, runtime.Object, error) {
	path, entrances := "/", map[hosts.EntranceKind][]string{}
	if len(scope.Paths) > 0 {
		path = scope.Paths[0].Value
	}
	for _, entrance := range scope.Entrances {
		entrances[entrance.Kind] = append(entrances[entrance.Kind], entrance.Name)
	}
	classes, gateways, groups := entrances[hosts.EntranceClass], entrances[hosts.EntranceGateway], entrances[hosts.EntranceALBGroup]
	switch {
	case len(gateways) == 0 && len(classes) <= 1 && len(groups) <= 1:
		return kinds.Ingress(), probeIngress(host, path, classes, groups), nil
	case len(classes)+len(groups) == 0:
		return probeRoute(host, path, gateways)
	default:
		return nil, nil, errors.New("a dry run can ask for Gateways, or for one class and one ALB group, but not for more at once")
	}
}

func probeIngress(host, path string, classes, groups []string) *networkingv1.Ingress {
	backend := networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: "none", Port: networkingv1.ServiceBackendPort{Number: 80}}}
	ing := &networkingv1.Ingress{Spec: networkingv1.IngressSpec{Rules: []networkingv1.IngressRule{{
		Host: host,
		IngressRuleValue: networkingv1.IngressRuleValue{HTTP: &networkingv1.HTTPIngressRuleValue{
			Paths: []networkingv1.HTTPIngressPath{{Path: path, PathType: new(networkingv1.PathTypePrefix), Backend: backend}},
		}},
	}}}}
	if len(classes) > 0 {
		ing.Spec.IngressClassName = &classes[0]
	}
	if len(groups) > 0 {
		ing.Annotations = map[string]string{"alb.ingress.kubernetes.io/group.name": groups[0]}
	}
	return ing
}

func probeRoute(host, path string, gateways []string) (*kinds.Kind, runtime.Object, error) {
	route := &gatewayv1.HTTPRoute{Spec: gatewayv1.HTTPRouteSpec{
		Hostnames: []gatewayv1.Hostname{gatewayv1.Hostname(host)},
		Rules:     []gatewayv1.HTTPRouteRule{{Matches: []gatewayv1.HTTPRouteMatch{{Path: &gatewayv1.HTTPPathMatch{Value: &path}}}}},
	}}
	for _, gateway := range gateways {
		namespace, name, found := strings.Cut(gateway, "/")
		if !found {
			return nil, nil, fmt.Errorf("the Gateway %.255q must be given as NAMESPACE/NAME", gateway)
		}
		route.Spec.ParentRefs = append(route.Spec.ParentRefs, gatewayv1.ParentReference{Namespace: new(gatewayv1.Namespace(namespace)), Name: gatewayv1.ObjectName(name)})
	}
	all := kinds.All()
	return all[slices.IndexFunc(all, func(kind *kinds.Kind) bool { return kind.Name() == "HTTPRoute" })], route, nil
}
