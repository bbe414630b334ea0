package selfcert

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// configuration is either kind of webhook configuration.
type configuration struct {
	resourceVersion string
	clients         []registrationv1.WebhookClientConfig
	patch           func(ctx context.Context, patch []byte) error
}

// configurations leaves out one that does not exist, since an install creates them last.
func (k *Keeper) configurations(ctx context.Context) ([]configuration, error) {
	api := k.Client.AdmissionregistrationV1()
	validating, err := readConfiguration(ctx, api.ValidatingWebhookConfigurations(), k.Service)
	if err != nil {
		return nil, err
	}
	mutating, err := readConfiguration(ctx, api.MutatingWebhookConfigurations(), k.Service)
	return slices.Concat(validating, mutating), err
}

// configurationClient is the client of either kind of webhook configuration.
type configurationClient[T any] interface {
	Get(ctx context.Context, name string, options metav1.GetOptions) (T, error)
	Patch(ctx context.Context, name string, patchType types.PatchType, data []byte, options metav1.PatchOptions, subresources ...string) (T, error)
}

// readConfiguration returns the one configuration of a name, or none.
func readConfiguration[T metav1.Object](ctx context.Context, client configurationClient[T], name string) ([]configuration, error) {
	stored, err := client.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	patch := func(ctx context.Context, data []byte) error {
		_, err := client.Patch(ctx, name, types.JSONPatchType, data, metav1.PatchOptions{FieldManager: fieldManager})
		return err
	}
	return []configuration{{stored.GetResourceVersion(), clientsOf(stored), patch}}, nil
}

// clientsOf returns how each hook of a configuration is called.
func clientsOf(stored metav1.Object) (clients []registrationv1.WebhookClientConfig) {
	switch stored := stored.(type) {
	case *registrationv1.ValidatingWebhookConfiguration:
		for _, hook := range stored.Webhooks {
			clients = append(clients, hook.ClientConfig)
		}
	case *registrationv1.MutatingWebhookConfiguration:
		for _, hook := range stored.Webhooks {
			clients = append(clients, hook.ClientConfig)
		}
	}
	return clients
}

// lacking returns the indexes of the hooks that call this webhook and do not have this bundle.
func (k *Keeper) lacking(c configuration, bundle []byte) (indexes []int) {
	for i, client := range c.clients {
		if s := client.Service; s != nil && s.Namespace == k.Secret.Namespace && s.Name == k.Service && !bytes.Equal(client.CABundle, bundle) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (k *Keeper) publish(ctx context.Context, c configuration, bundle []byte) error {
	type step struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value string `json:"value"`
	}
	lacking := k.lacking(c, bundle)
	if len(lacking) == 0 {
		return nil
	}
	// With the version in it, the patch fails if the hooks have changed since they were read.
	steps := []step{{"replace", "/metadata/resourceVersion", c.resourceVersion}}
	for _, i := range lacking {
		steps = append(steps, step{"add", fmt.Sprintf("/webhooks/%d/clientConfig/caBundle", i), base64.StdEncoding.EncodeToString(bundle)})
	}
	patch, err := json.Marshal(steps)
	if err != nil {
		return err
	}
	return c.patch(ctx, patch)
}
