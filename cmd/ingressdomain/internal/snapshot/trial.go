package snapshot

import (
	"cmp"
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
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/manifest"
	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/core/verdict"
)

// Trial is the server's answer to a dry run.
type Trial struct {
	Result
	// Judged is false if the plugin has not seen the object, and Refused is false if the cluster only warns.
	Judged, Refused bool
}

// ErrMayNotTry means that a dry run was turned down before the plugin judged it.
var ErrMayNotTry = errors.New("the server turned down a dry run")

// TryHost asks the server whether a namespace may use a host, and returns the first refusal if there is one.
func (c *Cluster) TryHost(ctx context.Context, namespace, host string, scope hosts.Scope) (trial *Trial, err error) {
	all, err := probes(namespace, host, scope)
	for i := 0; err == nil && i < len(all) && (trial == nil || len(trial.Violations) == 0); i++ {
		trial, err = c.Try(ctx, manifest.Object{Digest: &kinds.Object{Kind: all[i].kind, NamespacedName: types.NamespacedName{Namespace: namespace}}, Whole: all[i].object})
	}
	return trial, err
}

// Try asks the server for its verdict on an object, by a create or an update that stores nothing.
func (c *Cluster) Try(ctx context.Context, found manifest.Object) (*Trial, error) {
	kind := found.Digest.Kind
	trial := &Trial{Result: Result{Key: KeyOf(found.Digest)}}
	trial.Name = cmp.Or(trial.Name, found.GenerateName)

	var told verdict.Trial
	err := c.send(ctx, found)
	answer, answered := apierrors.StatusCause(err, verdict.TrialCause)
	switch {
	case answered:
		if err = json.Unmarshal([]byte(answer.Message), &told); err == nil && told.Unknown != "" {
			err = fmt.Errorf("it was not fully judged: %q", told.Unknown)
		}
	case apierrors.IsForbidden(err):
		return nil, fmt.Errorf("%w: %w", ErrMayNotTry, err)
	}
	if err != nil {
		return nil, fmt.Errorf("a dry run of the %s: %w", kind.Name(), err)
	}
	trial.Judged, trial.Refused, trial.Owned = answered, told.Refused, told.Owned
	trial.Violations, trial.Rehearsed = violationsOf(told.Violations), violationsOf(told.Rehearsed)
	if told.Exemption != "" {
		trial.Exemption = &policy.Exemption{Name: told.Exemption, Expires: told.Expires.Time}
	}
	if told.Exemption != "" || told.Tolerated {
		trial.Violations, trial.Tolerated = nil, trial.Violations
	}
	return trial, nil
}

func violationsOf(findings []verdict.Finding) (violations []policy.Violation) {
	for _, f := range findings {
		violations = append(violations, f.Violation())
	}
	return violations
}

func (c *Cluster) send(ctx context.Context, found manifest.Object) error {
	kind, dryRun := found.Digest.Kind, []string{metav1.DryRunAll}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(found.Whole.DeepCopyObject())
	if err != nil {
		return err
	}
	delete(fields, "status")
	sent := &unstructured.Unstructured{Object: fields}
	resource := kind.Resource().WithVersion(cmp.Or(sent.GroupVersionKind().Version, "v1"))
	client := c.dynamic.Resource(resource).Namespace(found.Digest.Namespace)
	sent.SetGroupVersionKind(resource.GroupVersion().WithKind(kind.Name()))
	sent.SetAnnotations(labels.Merge(sent.GetAnnotations(), labels.Set{verdict.TrialAnnotation: "true"}))
	sent.SetResourceVersion("")
	sent.SetUID("")

	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		if sent.GetName() != "" {
			if stored, err := client.Get(ctx, sent.GetName(), metav1.GetOptions{}); err == nil {
				sent.SetResourceVersion(stored.GetResourceVersion())
				keepClass(sent, stored)
				_, err = client.Update(ctx, sent, metav1.UpdateOptions{DryRun: dryRun})
				return err
			} else if !apierrors.IsNotFound(err) {
				return err
			}
		}
		_, err := client.Create(ctx, sent, metav1.CreateOptions{DryRun: dryRun})
		return err
	})
}

// keepClass is manifest.Object.ApplyOver for what is sent to a server.
func keepClass(sent, stored *unstructured.Unstructured) {
	spec, _ := sent.Object["spec"].(map[string]any)
	if class, has, _ := unstructured.NestedString(stored.Object, "spec", "ingressClassName"); has && sent.GetKind() == kinds.Ingress().Name() && spec != nil && spec["ingressClassName"] == nil {
		spec["ingressClassName"] = class
	}
}

// probe is the plainest object that has a host within some of a scope.
type probe struct {
	kind   *kinds.Kind
	object kinds.APIObject
}

// probes returns one for each class and ALB group, and one for all Gateways.
func probes(namespace, host string, scope hosts.Scope) (all []probe, err error) {
	path, entrances := "/", map[hosts.EntranceKind][]string{}
	if len(scope.Paths) > 0 {
		path = scope.Paths[0].Value
	}
	for _, entrance := range scope.Entrances {
		entrances[entrance.Kind] = append(entrances[entrance.Kind], entrance.Name)
	}
	classes, gateways, groups := entrances[hosts.EntranceClass], entrances[hosts.EntranceGateway], entrances[hosts.EntranceALBGroup]
	for i := 0; i < max(len(classes), len(groups)) || i == 0 && len(gateways) == 0; i++ {
		all = append(all, probe{kinds.Ingress(), probeIngress(host, path, nth(classes, i), nth(groups, i))})
	}
	if len(gateways) > 0 {
		route, err := probeRoute(host, path, gateways)
		if err != nil {
			return nil, err
		}
		all = append(all, route)
	}
	for _, p := range all {
		p.object.SetNamespace(namespace)
		p.object.SetGenerateName("ingressdomain-explain-")
	}
	return all, nil
}

// nth goes round the list again if that is too short, and returns "" if it is empty.
func nth(list []string, n int) string {
	if len(list) == 0 {
		return ""
	}
	return list[n%len(list)]
}

func probeIngress(host, path, class, group string) *networkingv1.Ingress {
	backend := networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: "none", Port: networkingv1.ServiceBackendPort{Number: 80}}}
	ing := &networkingv1.Ingress{Spec: networkingv1.IngressSpec{Rules: []networkingv1.IngressRule{{
		Host: host,
		IngressRuleValue: networkingv1.IngressRuleValue{HTTP: &networkingv1.HTTPIngressRuleValue{
			Paths: []networkingv1.HTTPIngressPath{{Path: path, PathType: new(networkingv1.PathTypePrefix), Backend: backend}},
		}},
	}}}}
	if class != "" {
		ing.Spec.IngressClassName = &class
	}
	if group != "" {
		ing.Annotations = map[string]string{"alb.ingress.kubernetes.io/group.name": group}
	}
	return ing
}

func probeRoute(host, path string, gateways []string) (probe, error) {
	route := &gatewayv1.HTTPRoute{Spec: gatewayv1.HTTPRouteSpec{
		Hostnames: []gatewayv1.Hostname{gatewayv1.Hostname(host)},
		Rules:     []gatewayv1.HTTPRouteRule{{Matches: []gatewayv1.HTTPRouteMatch{{Path: &gatewayv1.HTTPPathMatch{Value: &path}}}}},
	}}
	for _, gateway := range gateways {
		namespace, name, found := strings.Cut(gateway, "/")
		if !found {
			return probe{}, fmt.Errorf("the Gateway %.255q must be given as NAMESPACE/NAME", gateway)
		}
		route.Spec.ParentRefs = append(route.Spec.ParentRefs, gatewayv1.ParentReference{Namespace: new(gatewayv1.Namespace(namespace)), Name: gatewayv1.ObjectName(name)})
	}
	route.SetGroupVersionKind(schema.GroupVersion(gatewayv1.GroupVersion).WithKind("HTTPRoute"))
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(route)
	all := kinds.All()
	return probe{all[slices.IndexFunc(all, func(kind *kinds.Kind) bool { return kind.Name() == route.Kind })], &unstructured.Unstructured{Object: fields}}, err
}
