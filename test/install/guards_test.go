//go:build e2e

package install

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"k8s.io/client-go/util/cert"

	"github.com/ingressdomain/admission/internal/fixture"
)

const apiService = "v1.webhook.ingressdomain.dev"

// forged would take a name for a namespace that never asked for it.
const forged = `{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {"uid": "1", "operation": "CREATE", "namespace": "blog", "name": "web",
	"kind": {"group": "networking.k8s.io", "version": "v1", "kind": "Ingress"}, "resource": {"group": "networking.k8s.io", "version": "v1", "resource": "ingresses"},
	"object": {"metadata": {"name": "web", "namespace": "blog"}, "spec": {"rules": [{"host": "forged.example"}]}}}}`

func (s *stock) guard() {
	s.answerOnlyTheAPIServer()

	s.refused("kubectl delete crd domainpolicies.ingressdomain.dev", "allow-deletion")
	s.refused("kubectl delete --raw /apis/apiextensions.k8s.io/v1/customresourcedefinitions?fieldSelector=metadata.name=domaingrants.ingressdomain.dev", "allow-deletion")
	s.refused("kubectl annotate --overwrite crd domainpolicies.ingressdomain.dev ingressdomain.dev/revision=3", "earlier revision")
	s.refused("kubectl delete namespace "+home, "Uninstall it first")

	const asWebhook = " --as=system:serviceaccount:" + home + ":ingressdomain --dry-run=server --type=json --patch="
	const mutating, validating = "mutatingwebhookconfiguration/ingressdomain", "validatingwebhookconfiguration/ingressdomain"
	for _, tc := range [][4]string{
		{mutating, "/webhooks/0/rules/0/resources", `["ingressclasses"]`, "only for the kinds"},
		{validating, "/webhooks/0/rules/0", `{"apiGroups":[""],"apiVersions":["v1"],"operations":["CREATE"],"resources":["secrets"]}`, "only for the kinds"},
		{mutating, "/webhooks/0/clientConfig", `{"url":"https://127.0.0.1:1"}`, "call only itself"},
		{validating, "/webhooks/0/clientConfig/service/path", `"/api/v1/namespaces"`, "call only itself"},
		{validating, "/metadata/annotations/ingressdomain.dev~1home", `"other"`, "no metadata"},
		{validating, "/metadata/finalizers", `["example.com/keep"]`, "no metadata"},
		{"apiservice/" + apiService, "/spec/service/name", `"other"`, "call only itself"},
	} {
		operation := map[bool]string{true: "add", false: "replace"}[tc[1] == "/metadata/finalizers"]
		s.refused(fmt.Sprintf(`kubectl patch %s%s[{"op":%q,"path":%q,"value":%s}]`, tc[0], asWebhook, operation, tc[1], tc[2]), tc[3])
	}
}

// answerOnlyTheAPIServer sends a review to each pod, with the API server's header too, and through the API as an administrator.
func (s *stock) answerOnlyTheAPIServer() {
	const proxied = "/apis/webhook.ingressdomain.dev/v1/reviews/validate-ingresses"
	admin, err := tls.X509KeyPair(s.Admin.CertData, s.Admin.KeyData)
	fixture.Must(s, err)
	transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true, GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &admin, nil }}}
	urls := []string{s.Admin.Host + proxied}
	for _, pod := range s.pods() {
		urls = append(urls, "https://"+pod.Status.PodIP+":8443/validate-ingresses", "https://"+pod.Status.PodIP+":8443"+proxied)
	}
	for _, url := range urls {
		review, err := http.NewRequest(http.MethodPost, url, strings.NewReader(forged))
		fixture.Must(s, err)
		review.Header = http.Header{"Content-Type": {"application/json"}, "X-Remote-User": {"system:apiserver"}}
		answer, err := transport.RoundTrip(review)
		fixture.Must(s, err)
		if fixture.Must(s, answer.Body.Close()); answer.StatusCode != http.StatusUnauthorized && (url != urls[0] || answer.StatusCode != http.StatusNotFound) {
			s.Errorf("%s answers %s", url, answer.Status)
		}
	}
	s.refused("kubectl get hostclaim forged.example", "not found")
}

// TestAFirewall drops the API server's packets to the pods. Then it has a certificate that the bundle does not
// cover, which only a call through the APIService shows.
func TestAFirewall(t *testing.T) {
	onANode(t, newest, func(s *stock) {
		s.populate()
		unharmed := func() {
			s.refused("kubectl get apiservice "+apiService, "not found")
			expectText(s, s.run("sh", "-c", tool+" kinds 2>&1"), "nothing is enforced")
			s.kubectl("create", "namespace", "brief")
			s.kubectl("delete", "namespace", "brief", "--timeout=1m")
		}
		s.run("nft", "add table ip firewall; add chain ip firewall out { type filter hook output priority 0; }; add rule ip firewall out meta skgid "+apiServerGroup+
			" ip daddr "+podNetwork+" tcp dport 8443 drop")
		s.step("behind a firewall", func() {
			s.underWrites(false, func() { s.refused(install+" "+newImage, "firewall") })
			unharmed()
		})
		s.step("with the wrong CA", func() {
			_, other := s.newCertificate("other")
			s.newCertificate("own")
			s.do(uninstall, "--wait")
			s.kubectl("-n", home, "wait", "pods", "--for=delete", "--selector=app.kubernetes.io/name=ingressdomain", "--timeout=1m")
			s.run("nft", "delete table ip firewall")
			s.underWrites(false, func() {
				s.refused(install+" "+newImage+" --set=replicas=1,certificate.source=secret,certificate.secretName=own --set-file=certificate.caBundle="+other, "check the certificate")
			})
			unharmed()
		})
		s.step("put right", func() {
			s.underWrites(false, func() { s.do(upgrade, "--set=certificate.source=self") })
			fixture.Must(s, s.ask("intruder", "shop.test").Is("HostClaimed"))
		})
	})
}

// newCertificate stores one for the webhook in a Secret, and returns its PEM and the path of that.
func (s *stock) newCertificate(secret string) ([]byte, string) {
	certificate, key, err := cert.GenerateSelfSignedCertKey(serviceAt, nil, nil)
	fixture.Must(s, err)
	path := s.Cluster.WriteFile(s, "tls.crt", string(certificate))
	s.kubectl("-n", home, "create", "secret", "tls", secret, "--cert", path, "--key", s.Cluster.WriteFile(s, "tls.key", string(key)))
	return certificate, path
}
