package selfcert

import (
	"slices"
	"testing"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/ingressdomain/admission/internal/fixture"
)

func TestOnlyTheHooksThatCallThisWebhookGetItsBundle(t *testing.T) {
	calling := func(service string) registrationv1.WebhookClientConfig {
		return registrationv1.WebhookClientConfig{Service: &registrationv1.ServiceReference{Namespace: "test", Name: service}}
	}
	meta := metav1.ObjectMeta{Name: "ingressdomain", ResourceVersion: "1"}
	client := fake.NewSimpleClientset(&registrationv1.ValidatingWebhookConfiguration{ObjectMeta: meta, Webhooks: []registrationv1.ValidatingWebhook{
		{ClientConfig: calling("other")}, {ClientConfig: calling("ingressdomain")},
	}})
	api := client.AdmissionregistrationV1()
	keeper := &Keeper{Client: client, Secret: types.NamespacedName{Namespace: "test", Name: "tls"}, Service: meta.Name, Period: period}
	fixture.Must(t, keeper.repair(t.Context()))

	// An install may create a configuration after the webhook has started.
	_, err := api.MutatingWebhookConfigurations().Create(t.Context(), &registrationv1.MutatingWebhookConfiguration{
		ObjectMeta: meta, Webhooks: []registrationv1.MutatingWebhook{{ClientConfig: calling("ingressdomain")}},
	}, metav1.CreateOptions{})
	fixture.Must(t, err)
	fixture.Must(t, keeper.repair(t.Context()))

	validating, err := api.ValidatingWebhookConfigurations().Get(t.Context(), meta.Name, metav1.GetOptions{})
	fixture.Must(t, err)
	mutating, err := api.MutatingWebhookConfigurations().Get(t.Context(), meta.Name, metav1.GetOptions{})
	fixture.Must(t, err)
	var got []bool
	for _, hook := range slices.Concat(clientsOf(validating), clientsOf(mutating)) {
		got = append(got, trusts(hook.CABundle, keeper.serving, time.Now()))
	}
	if want := []bool{false, true, true}; !slices.Equal(got, want) {
		t.Errorf("the hooks that trust the certificate are %v, want %v", got, want)
	}
}
