package integration

import (
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
)

// verified has a verifier behind a Service that lets each namespace claim the name that it is called.
var verified = cluster.Shared(func(t testing.TB) *cluster.Server {
	c := cluster.New(t)
	pair, err := c.Authority.Issue("registry.default.svc")
	fixture.Must(t, err)
	certificate, err := tls.X509KeyPair(pair.Cert, pair.Key)
	fixture.Must(t, err)
	verifier := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var question struct{ Namespace, Host, User string }
		if json.NewDecoder(r.Body).Decode(&question) == nil && question.Host != "broken.example.org" {
			fmt.Fprintf(w, `{"allowed": %t}`, question.Host == question.Namespace+".example.org" && question.User == question.Namespace)
		}
	}))
	verifier.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	verifier.StartTLS()
	t.Cleanup(verifier.Close)

	s := c.Start(t, c.Plugin(t, fmt.Sprintf("claims: {verifier: {service: {namespace: default, name: registry, port: %d}, caBundle: %s}}",
		verifier.Listener.Addr().(*net.TCPAddr).Port, base64.StdEncoding.EncodeToString(c.Authority.PEM)))...)
	_, err = s.Kube.CoreV1().Services(metav1.NamespaceDefault).Create(t.Context(), &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "registry"},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "localhost"},
	}, metav1.CreateOptions{})
	fixture.Must(t, err)
	return s.Synced(t)
})

// applyTeams sends a Namespace, its policy and its Ingress with no pause, many times.
// The Ingress has a wildcard, so that no mode admits it without the policy.
func applyTeams(t *testing.T, prefix string, policies, ingresses *cluster.Server) {
	for i := range rounds(20) {
		name := fmt.Sprint(prefix, i)
		_, err := policies.Kube.CoreV1().Namespaces().Create(t.Context(), fixture.Namespace(name, map[string]string{"team": name}), metav1.CreateOptions{})
		fixture.Must(t, err)
		_, err = policies.Policies().Create(t.Context(), fixture.RawPolicy(name,
			fmt.Sprintf(`hosts: ["*.%[1]s.test"], namespaceSelector: {matchLabels: {team: %[1]s}}`, name)), metav1.CreateOptions{})
		fixture.Must(t, err)
		fixture.Must(t, ingresses.Create(t.Context(), fixture.Ingress(name, "web", fixture.Hosts("www."+name+".test", "*."+name+".test"))).Is(admitted))
	}
}

func TestOneApplyWorksFirstTime(t *testing.T) {
	t.Parallel()
	t.Run("under Deny", func(t *testing.T) {
		c := cluster.New(t)
		s := c.Start(t, c.Plugin(t, "unlistedHosts: Deny")...).Synced(t)
		fixture.Must(t, s.Create(t.Context(), fixture.Ingress("default", "web", fixture.Hosts("unlisted.test"))).Is("HostUnlisted"))
		applyTeams(t, "team", s, s)
	})
	t.Run("through two servers", func(t *testing.T) { applyTeams(t, "team", inTree(t).first, inTree(t).second) })
}

func TestTheVerifierIsReachedThroughItsService(t *testing.T) {
	t.Parallel()
	s := verified(t)
	s.AddTenants(t, "customer")
	for host, verdict := range map[string]string{"customer.example.org": admitted, "rival.example.org": "HostNotVerified", "broken.example.org": "503"} {
		fixture.Must(t, s.As(t, "customer").Create(cluster.Once(t.Context()), fixture.Ingress("customer", host, fixture.Hosts(host))).Is(verdict))
		fixture.Must(t, equal(holder(t, s, host) != "", verdict == admitted))
	}
}

func TestANameThatGotPastTheVerifierStaysAViolation(t *testing.T) {
	t.Parallel()
	s := verified(t)
	s.AddTenants(t, "early", "late")
	// An object that is stored before its name is first-come meets no verifier, as under Warn.
	s.Apply(t, fixture.RawPolicy("early", "hosts: [early.example.test], namespaces: [early]"))
	fixture.Must(t, s.Create(t.Context(), fixture.Ingress("early", "web", fixture.Hosts("early.example.test"))).Is(admitted))
	fixture.Must(t, s.Policies().Delete(t.Context(), "early", metav1.DeleteOptions{}))
	fixture.Eventually(t, func() error { return equal(holder(t, s, "early.example.test"), "early") })

	contains(t, cluster.Tool(t, 1, "audit", "--kubeconfig="+s.Kubeconfig(t)), "HostNotVerified")
	fixture.Eventually(t, func() error { return relabel(t, s, "early").Is(warned) })
	for namespace, verdict := range map[string]string{"early": "HostNotVerified", "late": "HostClaimed"} {
		fixture.Must(t, s.Create(t.Context(), fixture.Ingress(namespace, "more", fixture.Hosts("early.example.test"))).Is(verdict))
	}
}
