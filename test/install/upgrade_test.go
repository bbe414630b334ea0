//go:build e2e

package install

import (
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/request"
)

// upgradeFromTheRelease has a setting in the release that the upgrade must keep.
func (s *stock) upgradeFromTheRelease(enforcement string) {
	s.populate()
	s.run("helm", "install", "ingressdomain", images+released, "--namespace", home, "--wait", "--set=image.repository="+repository+",image.tag="+released,
		"--set=configuration.claims.hold=3h"+enforcement)
	s.kubectl("wait", "--for=create", "hostclaim/shop.test", "--timeout=1m")
	if enforcement != "" { // That release refuses a second fallback, and so must this one.
		s.adopted = fixture.Unstructured(fixture.Ingress("shop", "copy", fixture.Hosts("shop.test")))
		fixture.Eventually(s, func() error { return s.ask("intruder", "shop.test").Is("HostClaimed") })
	}
	s.step("upgrading", func() {
		s.underWrites(false, func() {
			s.do(upgrade, "--set=image.tag=new")
			s.kubectl("wait", "domainadoption/cluster", "--for=jsonpath={.spec.finished}", "--timeout=1m")
			s.kubectl("wait", "validatingwebhookconfiguration/ingressdomain-previous", "mutatingwebhookconfiguration/ingressdomain-previous", "--for=delete")
			s.awaitTheEndOfDirectCalls()
		})
	})
	fixture.Must(s, s.ask("intruder", "shop.test").Is("HostClaimed"))
	expectText(s, s.kubectl("-n", home, "get", "configmap", "ingressdomain", "-o=yaml"), "hold: 3h")
	s.answerOnlyTheAPIServer()
	s.leaveNoDriftInTheChart()
}

// awaitTheEndOfDirectCalls sends no review, which a pod that still answers would act on.
func (s *stock) awaitTheEndOfDirectCalls() {
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	fixture.Eventually(s, func() error {
		for _, pod := range s.pods() {
			answer, err := client.Post("https://"+pod.Status.PodIP+":8443/validate-ingresses", "application/json", http.NoBody)
			if err != nil {
				return err
			} else if fixture.Must(s, answer.Body.Close()); answer.StatusCode != http.StatusUnauthorized {
				return fmt.Errorf("%s answers %s", pod.Name, answer.Status)
			}
		}
		return nil
	})
}

func TestAnUpgradeUnderDeny(t *testing.T) {
	onANode(t, newest, func(s *stock) {
		s.upgradeFromTheRelease(",configuration.enforcement=Deny")
		fixture.Must(s, request.Create(s.Context(), s.Client, fallback("second")).Is("CatchAllForbidden"))
		s.step("going back", func() {
			s.Apply(s, fixture.RawPolicy("permits", "namespaces: [shop], permits: [{use: CatchAll}]"))
			s.do(switchOff)
			s.kubectl("wait", "apiservice/"+apiService, "--for=delete")
			s.refused("helm rollback ingressdomain 1 --force-conflicts --namespace "+home, "earlier revision")
			expectText(s, s.kubectl("get", "domainpolicy", "permits", "-o=yaml"), "use: CatchAll")
			s.rolledOut()
			fixture.Eventually(s, func() error { return s.ask("intruder", "shop.test").Is("HostClaimed") })
		})
	})
}

func TestAnUpgradeFromTheDefaults(t *testing.T) {
	onANode(t, oldest, func(s *stock) {
		s.upgradeFromTheRelease("")
		s.step("rolling back a change", func() {
			s.underWrites(false, func() {
				s.do(upgrade, "--set=configuration.claims.hold=4h")
				s.do("helm rollback ingressdomain --namespace " + home)
			})
			expectText(s, s.kubectl("-n", home, "get", "configmap", "ingressdomain", "-o=yaml"), "hold: 3h")
		})
	})
}

// moveToHelm takes over an install that has its certificate from a CA.
func (s *stock) moveToHelm(ca string) {
	s.do(install, "--take-ownership", "--server-side=false", newImage, "--set=certificate.source=secret,certificate.secretName=own", "--set-file=certificate.caBundle="+ca)
	s.kubectl("-n", "kube-system", "delete", "--ignore-not-found", "configmap,lease,role,rolebinding", "ingressdomain")
	fixture.Must(s, request.Create(s.Context(), s.Client, fallback("second")).Is("CatchAllForbidden"))
}

// The first release has no image here, so its webhook is down.
func TestMovingTheFirstManifestsToHelm(t *testing.T) {
	onANode(t, newest, func(s *stock) {
		s.populate()
		certificate, ca := s.newCertificate("own")
		manifests, err := os.ReadFile("test/install/testdata/a601b76/manifests.yaml")
		fixture.Must(s, err)
		s.kubectl("apply", "-f", s.Cluster.WriteFile(s, "released.yaml", strings.ReplaceAll(string(manifests), "$CA_BUNDLE", base64.StdEncoding.EncodeToString(certificate))))
		s.moveToHelm(ca)
	})
}

func TestMovingManifestsToHelm(t *testing.T) {
	onANode(t, newest, func(s *stock) {
		s.populate()
		s.adopted = fixture.Unstructured(fixture.Ingress("shop", "copy", fixture.Hosts("shop.test")))
		_, ca := s.newCertificate("own")
		s.kubectl("apply", "-f", s.Cluster.WriteFile(s, "released.yaml", s.run(tool+"-"+released, "manifests", "--image="+repository+":"+released, "--tls-secret=own", "--ca-file", ca)))
		s.rolledOut()
		fixture.Eventually(s, func() error { return s.ask("intruder", "shop.test").Is("HostClaimed") })

		s.step("moving", func() { s.underWrites(false, func() { s.moveToHelm(ca) }) })
		s.refused(tool+" explain shop.test -n blog", "HostClaimed")
		s.step("changing the certificate and the port", func() {
			s.underWrites(false, func() { s.do(upgrade, "--set=certificate.source=self,port=9443") })
		})

		everything := s.run("helm", "template", "ingressdomain", "charts/ingressdomain", "--namespace", home, newImage, "--set=serviceMonitor.enabled=false,alerts.enabled=false",
			"--values", s.Cluster.WriteFile(s, "values.yaml", everyOption))
		s.kubectl("apply", "--dry-run=server", "-f", s.Cluster.WriteFile(s, "everything.yaml", everything))
	})
}

// TestWithoutHelm follows the changelog, and applies what Argo CD would.
func TestWithoutHelm(t *testing.T) {
	onANode(t, newest, func(s *stock) {
		s.populate()
		s.adopted = fixture.Unstructured(fixture.Ingress("shop", "copy", fixture.Hosts("shop.test")))
		apply := func(chart, tag string) string {
			manifests := s.run("helm", "template", "ingressdomain", chart, "--include-crds", "--namespace", home, "--set=configuration.enforcement=Deny,image.repository="+repository+",image.tag="+tag)
			s.kubectl("apply", "-f", s.Cluster.WriteFile(s, "rendered.yaml", manifests))
			return manifests
		}
		apply(images+released, released)
		s.rolledOut()
		fixture.Eventually(s, func() error { return s.ask("intruder", "shop.test").Is("HostClaimed") })
		changelog, err := os.ReadFile("CHANGELOG.md")
		fixture.Must(s, err)
		s.underWrites(false, func() {
			s.run("sh", "-ec", string(regexp.MustCompile(`(?s)for kind in .*?done`).Find(changelog)))
			manifests := apply("charts/ingressdomain", "new")
			s.kubectl("-n", home, "wait", "job/ingressdomain-wait", "--for=condition=Complete", "--timeout=2m")
			s.kubectl("wait", "validatingwebhookconfiguration/ingressdomain-previous", "--for=delete")
			s.kubectl("diff", "-f", s.Cluster.WriteFile(s, "again.yaml", manifests)) // As Argo CD compares by default.
		})
	})
}

// TestAClientCA has the API server show a certificate of its own, so that there is no APIService.
func TestAClientCA(t *testing.T) {
	onANode(t, newest, func(s *stock) {
		s.populate()
		s.do(install, newImage)
		s.kubectl("wait", "domainadoption/cluster", "--for=jsonpath={.spec.finished}", "--timeout=1m")
		s.underWrites(false, func() {
			s.do(upgrade, "--set-file=clientCA="+s.clientCA)
			s.kubectl("wait", "apiservice/"+apiService, "--for=delete")
		})
		s.answerOnlyTheAPIServer()
	})
}
