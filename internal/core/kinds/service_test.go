package kinds

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ingressdomain/admission/internal/fixture"
)

func serviceWith(serviceType corev1.ServiceType, annotations ...string) *corev1.Service {
	metadata := metav1.ObjectMeta{Annotations: object(fixture.Service, "", annotations...).GetAnnotations()}
	return &corev1.Service{ObjectMeta: metadata, Spec: corev1.ServiceSpec{Type: serviceType}}
}

func TestServiceUses(t *testing.T) {
	reader := NewReader([]string{"example.com/hosts"}, nil)
	keys, stems := reader.Triggers(service)
	for key, want := range map[string]string{
		dnsKey: "dns a.test",
		"external-dns.alpha.kubernetes.io/hostname":                "dns a.test",
		"external-dns.kubernetes.io/internal-hostname":             "dns a.test",
		"external-dns.alpha.kubernetes.io/internal-hostname":       "dns a.test",
		"external-dns.kubernetes.io/cloudflare-custom-hostnames":   "dns a.test",
		"dns.alpha.kubernetes.io/external":                         "dns a.test",
		"zalando.org/dnsname":                                      "dns a.test",
		"example.com/hosts":                                        "route a.test",
		"haproxy.org/route-acl":                                    "raw",
		"haproxy.org/backend-config-snippet":                       "raw",
		"getambassador.io/config":                                  "raw",
		"external-dns.kubernetes.io/target":                        "",
		"nginx.ingress.kubernetes.io/server-alias":                 "",
		"traefik.ingress.kubernetes.io/service.sticky.cookie.Name": "",
	} {
		written := serviceWith("", key, "A.test.")
		got := strings.TrimPrefix(describe(reader.Read(service, written, nil).Uses), "metadata.annotations["+key+"] ")
		triggers := slices.Contains(keys, key) || slices.ContainsFunc(stems, func(stem string) bool { return strings.HasPrefix(key, stem) })
		if skips := reader.Skips(service, written); got != want || skips != (want == "") || triggers == skips {
			t.Errorf("%s: got %q, want %q; it is skipped: %t, and is a trigger: %t", key, got, want, skips, triggers)
		}
	}
}

func TestAHeadlessServiceMentionsWhatLiesBelow(t *testing.T) {
	headless := serviceWith("", dnsKey, "a.test")
	headless.Spec.ClusterIP = corev1.ClusterIPNone
	if got := describe(Reader{}.Read(service, headless, nil).Uses); !strings.HasSuffix(got, " mention *.a.test") {
		t.Errorf("got %s", got)
	}
}

func TestServiceChanges(t *testing.T) {
	stored := serviceWith(corev1.ServiceTypeNodePort, dnsKey, "a.test,b.test")
	for name, tc := range map[string]struct {
		written *corev1.Service
		widens  bool
	}{
		"a new host":      {serviceWith(corev1.ServiceTypeNodePort, dnsKey, "a.test,c.test"), true},
		"a new target":    {serviceWith(corev1.ServiceTypeNodePort, dnsKey, "a.test", "external-dns.kubernetes.io/target", "192.0.2.1"), true},
		"a load balancer": {serviceWith(corev1.ServiceTypeLoadBalancer, dnsKey, "a.test"), true},
		"not fewer hosts": {serviceWith(corev1.ServiceTypeNodePort, dnsKey, "a.test"), false},
		"not a ClusterIP": {serviceWith("", dnsKey, "a.test"), false},
	} {
		if got := (Reader{}).Read(service, tc.written, stored).Widens; got != tc.widens {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
