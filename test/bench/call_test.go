package bench

import (
	"context"
	"testing"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
)

// sendNetworkPolicies copies the hook for Ingresses, for a kind that the webhook admits without a look.
func sendNetworkPolicies(b *testing.B, s *cluster.Server) {
	client := s.Kube.AdmissionregistrationV1().ValidatingWebhookConfigurations()
	hooks, err := client.Get(b.Context(), "ingressdomain", metav1.GetOptions{})
	fixture.Must(b, err)
	for _, hook := range hooks.Webhooks {
		if hook.Name == "validate-ingresses.ingressdomain.dev" {
			hook.MatchConditions, hook.Rules = nil, hook.Rules[:1]
			hook.Rules[0].Resources = []string{"networkpolicies"}
			_, err = client.Create(b.Context(), &registrationv1.ValidatingWebhookConfiguration{
				ObjectMeta: metav1.ObjectMeta{Name: "bare"}, Webhooks: []registrationv1.ValidatingWebhook{hook},
			}, metav1.CreateOptions{})
			fixture.Must(b, err)
			return
		}
	}
	b.Fatal("there is no hook for Ingresses")
}

// BenchmarkCall tells the cost of calling a webhook at all from that of its verdict.
func BenchmarkCall(b *testing.B) {
	stock := start(b, false)
	drain(b, stock.Ingresses("").Watch)
	bare := func(s *cluster.Server) send {
		return func(ctx context.Context, name string) error { return createNetworkPolicy(ctx, s, name) }
	}
	variants := []*variant{{send: creating(b, stock, domain)}, {send: bare(stock)}}
	for route, s := range map[string]*cluster.Server{"APIService": startHooked(b, 1, ""), "clientCA": startCertified(b, "")} {
		givePolicy(b, s)
		sendNetworkPolicies(b, s)
		variants = append(variants, &variant{name: route + "-verdict", baseline: variants[0], send: creating(b, s, domain)}, &variant{name: route + "-bare", baseline: variants[1], send: bare(s)})
	}
	measure(b, enoughForMedian, variants)
	for _, v := range variants[2:] {
		b.ReportMetric(v.ratio(50), v.name+"/stock")
	}
	b.ReportMetric(0, "ns/op")
}
