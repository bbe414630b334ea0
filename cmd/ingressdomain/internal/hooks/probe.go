package hooks

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/admission"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/live/install"
	"github.com/ingressdomain/admission/webhook"
)

const (
	probeName = "probe." + v1alpha1.GroupName
	// reached is the cause with which the webhook turns a probe down.
	reached metav1.CauseType = "WebhookReached"
)

var errCannotCall = errors.New("the API server cannot call the webhook, as when a firewall is in the way")

// probeHook gets one dry run of a HostClaim, and nothing else.
func probeHook(claim string) webhook.Webhook {
	return webhook.Webhook{
		Path: "/probe", Name: probeName, Validating: []admission.ValidationInterface{prober{admission.NewHandler(admission.Create)}},
		Rules: []registrationv1.RuleWithOperations{rule(v1alpha1.HostClaims, registrationv1.Create)}, FailurePolicy: registrationv1.Fail, Timeout: reachTimeout,
		MatchConditions: []registrationv1.MatchCondition{{Name: "is-the-probe", Expression: fmt.Sprintf("request.dryRun && object.metadata.name == %q", claim)}},
	}
}

type prober struct{ *admission.Handler }

func (prober) Validate(_ context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	answer := apierrors.NewForbidden(a.GetResource().GroupResource(), a.GetName(), errors.New("a probe goes no further"))
	answer.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: reached}}
	return answer
}

// probe returns nil once the API server has called the webhook in the way that the hooks will. It
// leaves its own hook beside those that exist.
func (r *Registrar) probe(ctx context.Context, s *stored, bundle []byte) error {
	// With the revision in the name, the probe of earlier pods cannot stand in for this one.
	name := fmt.Sprintf("%.8x.probe.invalid", sha256.Sum256([]byte(r.Revision)))
	own, _ := registryOf(probeHook(name)).Configurations(Name, r.client(bundle))
	others := slices.DeleteFunc(slices.Clone(s.validating.Webhooks), func(hook registrationv1.ValidatingWebhook) bool { return hook.Name == probeName })
	if err := r.writeValidating(ctx, s, append(others, own.Webhooks...), nil); err != nil {
		return err
	}
	claim := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"namespace": r.Config.Home()}}}
	claim.SetGroupVersionKind(v1alpha1.SchemeGroupVersion.WithKind("HostClaim"))
	claim.SetName(name)
	var answer error
	_ = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Second, true, func(context.Context) (bool, error) { // The API server has yet to see the hook.
		_, answer = r.Dynamic.Resource(v1alpha1.HostClaims).Create(ctx, claim, metav1.CreateOptions{FieldManager: install.FieldManager, DryRun: []string{metav1.DryRunAll}})
		return answer != nil, nil
	})
	switch {
	case answer == nil:
		return errNotYet
	case apierrors.HasStatusCause(answer, reached):
		return nil
	default:
		return fmt.Errorf("%w: %w", errCannotCall, answer)
	}
}

var ownPods = metav1.ListOptions{LabelSelector: "app.kubernetes.io/name=" + Name}

// isAlone reports whether every pod that a call can reach is of this revision. One that is leaving
// answers on its open connections until it ends, or until its grace period does.
func (r *Registrar) isAlone(ctx context.Context) (bool, error) {
	pods, err := r.Client.CoreV1().Pods(r.Config.Home()).List(ctx, ownPods)
	if err != nil {
		return false, err
	}
	return !slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool {
		return pod.Annotations[revisionAnnotation] != r.Revision && pod.Status.Phase == corev1.PodRunning &&
			(pod.DeletionTimestamp == nil || pod.DeletionTimestamp.After(time.Now()))
	}), nil
}
