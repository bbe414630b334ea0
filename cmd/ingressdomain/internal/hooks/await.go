package hooks

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
)

// patience is how long the pods may go on reporting a fault.
const patience = 15 * time.Second

// Await returns once the pods of a revision have written their hooks. It gives up on a fault that lasts, on
// a pod that keeps ending, and when ctx ends.
func Await(ctx context.Context, client kubernetes.Interface, namespace, revision string) error {
	cause := errors.New("its pods are not all replaced and ready, so see their events and logs")
	var reported string
	var firstReported time.Time
	err := wait.PollUntilContextCancel(ctx, 500*time.Millisecond, true, func(context.Context) (bool, error) {
		validating, err := client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Get(ctx, Name, metav1.GetOptions{})
		if err != nil {
			return false, nil //nolint:nilerr // The API server may come back.
		} else if (&stored{validating: validating}).revision() == revision {
			return true, nil
		}
		if fault, own := strings.CutPrefix(validating.Annotations[faultAnnotation], revision+": "); own && fault != reported {
			if reported, cause = fault, errors.New(fault); firstReported.IsZero() {
				firstReported = time.Now()
			} else if time.Since(firstReported) > patience {
				return false, cause
			}
		}
		if crash := crashOf(ctx, client, namespace, revision); crash != nil {
			cause = crash
			return false, crash
		}
		return false, nil
	})
	if err != nil {
		return fmt.Errorf("the webhook has not written its hooks, which stay as they were: %w", cause)
	}
	return nil
}

// crashOf returns the last words of a pod that has ended twice and does not run.
func crashOf(ctx context.Context, client kubernetes.Interface, namespace, revision string) error {
	pods, err := client.CoreV1().Pods(namespace).List(ctx, ownPods)
	for i := 0; err == nil && i < len(pods.Items); i++ {
		for _, container := range pods.Items[i].Status.ContainerStatuses {
			if ended := container.LastTerminationState.Terminated; pods.Items[i].Annotations[revisionAnnotation] == revision && ended != nil && container.RestartCount > 1 && container.State.Running == nil {
				return fmt.Errorf("the pod %s keeps ending: %s: %s", pods.Items[i].Name, ended.Reason, strings.TrimSpace(ended.Message))
			}
		}
	}
	return nil
}
