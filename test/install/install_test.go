//go:build e2e

package install

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/crds"
	"github.com/ingressdomain/admission/test/internal/request"
)

const (
	home      = cluster.WebhookNamespace
	serviceAt = "ingressdomain." + home + ".svc"
	newImage  = "--set=image.repository=" + repository + ",image.tag=new"
	tool      = source + "/bin/node/ingressdomain"
	// These are the manual's commands.
	install   = "helm install ingressdomain charts/ingressdomain --namespace " + home
	upgrade   = "helm upgrade ingressdomain charts/ingressdomain --namespace " + home + " --reset-then-reuse-values"
	switchOff = "kubectl delete validatingwebhookconfiguration,mutatingwebhookconfiguration ingressdomain"
	uninstall = "helm uninstall ingressdomain --namespace " + home
)

func (s *stock) do(command string, more ...string) string {
	s.Helper()
	words := strings.Fields(command)
	return s.run(words[0], append(words[1:], more...)...)
}

func (s *stock) ask(namespace, host string) cluster.Answer {
	return s.Create(s.Context(), fixture.Ingress(namespace, "try", fixture.Hosts(host)), metav1.DryRunAll)
}

func (s *stock) pods() []corev1.Pod {
	pods, err := s.Kube.CoreV1().Pods(home).List(s.Context(), metav1.ListOptions{LabelSelector: "app.kubernetes.io/name=ingressdomain"})
	fixture.Must(s, err)
	return pods.Items
}

// rolledOut returns once the pods that were replaced have ended.
func (s *stock) rolledOut() {
	s.kubectl("-n", home, "rollout", "status", "deployment/ingressdomain", "--timeout=3m")
	fixture.Eventually(s, func() error {
		if pods := s.pods(); len(pods) != 2 {
			return fmt.Errorf("there are %d pods", len(pods))
		}
		return nil
	})
}

func (s *stock) step(name string, run func()) {
	began := time.Now()
	run()
	if s.Logf("%s took %s", name, time.Since(began).Round(time.Second)); s.Failed() {
		s.FailNow()
	}
}

func TestTheLifeOfAnInstall(t *testing.T) {
	onANode(t, newest, func(s *stock) {
		s.populate()
		s.step("installing", s.install)
		s.step("guarding", s.guard)
		s.step("changing the settings", s.changeSettings)
		s.step("rotating", s.rotate)
		s.step("restarting", s.restart)
		s.step("GitOps", func() { s.leaveNoDrift(); s.orderAPolicyAndItsIngress() })
		s.step("an outage", s.outage)
		s.step("uninstalling", s.uninstall)
	})
}

func TestTheOldestCluster(t *testing.T) {
	onANode(t, oldest, func(s *stock) {
		s.populate()
		s.step("installing", s.install)
		s.step("guarding", s.guard)
		s.step("changing the settings", s.changeSettings)
		s.step("a wrong setting", func() {
			s.underWrites(false, func() {
				s.refused(upgrade+" --set=configuration.annotations.hosts[0]=/", "keeps ending", "annotations.hosts[0]")
				s.replaceAServingPod()
				s.do("helm rollback ingressdomain --namespace " + home)
			})
		})
		s.step("the controller manager", s.workWithTheControllerManager)
		s.step("uninstalling", s.uninstall)
	})
}

func (s *stock) install() {
	s.underWrites(false, func() {
		expectText(s, s.do(install, newImage), "ingressdomain audit")
		fixture.Must(s, s.ask("intruder", "shop.test").Is("HostClaimed"))
		s.kubectl("wait", "domainadoption/cluster", "--for=jsonpath={.spec.finished}", "--timeout=1m")
	})
	s.Apply(s, fixture.RawPolicy("shop", "hosts: [shop.test], namespaces: [shop]"), fixture.RawPolicy("all", `hosts: ["*.{namespace}.test"], namespaceSelector: {}, defaultHost: "{name}.{namespace}.test"`))
	s.kubectl("wait", "--for=condition=Ready", "domainpolicy/shop", "--timeout=1m")
	for spec, path := range fixture.MalformedPolicies {
		if err := request.Create(s.Context(), s.Client, fixture.RawPolicy("malformed", spec), metav1.DryRunAll).Err; !apierrors.IsInvalid(err) {
			s.Errorf("%.80s: got %v, want an error at %s", spec, err, path)
		}
	}
	if notes := s.run("sh", "-c", tool+" kinds 2>&1"); strings.Contains(notes, "note:") {
		s.Error(notes)
	}
	s.kubectl("-n", "shop", "wait", "--for=create", "domainreport/hosts", "--timeout=1m")
	if found := s.kubectl("-n", "kube-system", "get", "configmaps,leases,roles,rolebindings,secrets,domainreports", "-o=name"); strings.Contains(found, "ingressdomain") {
		s.Errorf("kube-system has:\n%s", found)
	}
	s.kubectl("api-resources")
	expectText(s, s.run("sh", "-c", `cat /proc/$(pgrep -of "^ingressdomain webhook")/environ`), "GOMEMLIMIT=1073741824")
}

// replaceAServingPod deletes one, as a drain would, and waits until there are two again.
func (s *stock) replaceAServingPod() {
	serving := func() []corev1.Pod {
		return slices.DeleteFunc(s.pods(), func(pod corev1.Pod) bool {
			return !slices.ContainsFunc(pod.Status.ContainerStatuses, func(container corev1.ContainerStatus) bool { return container.Ready })
		})
	}
	s.kubectl("-n", home, "delete", "pod", serving()[0].Name)
	fixture.Eventually(s, func() error {
		if count := len(serving()); count != 2 {
			return fmt.Errorf("%d pods are ready", count)
		}
		return nil
	})
}

// changeSettings ignores one kind, and describes two. The second has no namespaces.
func (s *stock) changeSettings() {
	site := fixture.Object("example.org/v1 Site", "intruder", "hijack", "name: shop.test")
	crds.Install(s, s.Server, crds.Schemaless(s, "example.org/v1 Site"))
	s.underWrites(false, func() {
		var writes sync.WaitGroup
		upgraded, done := context.WithCancel(s.Context())
		writes.Go(func() {
			for ; upgraded.Err() == nil; time.Sleep(200 * time.Millisecond) {
				if answer := request.Create(s.Context(), s.Client, site, metav1.DryRunAll); answer.Err != nil && answer.Verdict() != "HostNotOwned" {
					s.Error(answer.Err)
					return
				}
			}
		})
		defer writes.Wait()
		defer done()
		s.do(upgrade, "--values", s.Cluster.WriteFile(s, "values.yaml", `configuration: {exemptNamespaces: [exempt], kinds: [{resource: services, enforcement: Ignore},
  {resource: sites.example.org, kind: Site, hosts: [{path: spec.name, role: Route}]},
  {resource: priorityclasses.scheduling.k8s.io, kind: PriorityClass, hosts: [{path: metadata.name, role: Route}]}]}`))
	})
	fixture.Must(s, request.Create(s.Context(), s.Client, site).Is("HostNotOwned"))
	fixture.Must(s, request.Create(s.Context(), s.Client, fixture.Object(fixture.Service, "intruder", "web", "clusterIP: None", fixture.DNSKey, "shop.test"), metav1.DryRunAll).Err)
	s.kubectl("create", "priorityclass", "some", "--value=1")
}

// rotate makes new connections as an API server would, since a real one keeps its old ones. It also takes
// a described kind away.
func (s *stock) rotate() {
	s.underWrites(false, func() {
		s.do(upgrade, "--set=certificate.rotateEvery=10s", "--set-json=configuration.kinds=[]")
		s.rolledOut()
		served := sets.New[string]()
		fixture.Within(s, 2*time.Minute, func() error {
			bundle, err := base64.StdEncoding.DecodeString(s.kubectl("get", "apiservice", apiService, "-o=jsonpath={.spec.caBundle}"))
			fixture.Must(s, err)
			roots := x509.NewCertPool()
			roots.AppendCertsFromPEM(bundle)
			for _, pod := range s.pods() {
				connection, err := tls.Dial("tcp", pod.Status.PodIP+":8443", &tls.Config{ServerName: serviceAt, RootCAs: roots})
				fixture.Must(s, err)
				served.Insert(connection.ConnectionState().PeerCertificates[0].SerialNumber.String())
				fixture.Must(s, connection.Close())
			}
			if time.Sleep(time.Second); served.Len() < 3 {
				return fmt.Errorf("%d certificates have been served", served.Len())
			}
			return nil
		})
	})
}

// restart comes after the loss of what the webhook can write again. No report may go on the way, and no
// lease may be left to run out.
func (s *stock) restart() {
	s.kubectl("-n", home, "delete", "secret", "ingressdomain-self-tls")
	s.kubectl("-n", home, "patch", "configmap", "ingressdomain", "--type=json", `--patch=[{"op": "remove", "path": "/data"}]`)
	s.kubectl("patch", "validatingwebhookconfiguration", "ingressdomain", "--type=json", `--patch=[{"op": "remove", "path": "/webhooks"}]`)
	s.kubectl("-n", home, "wait", "--for=create", "secret/ingressdomain-self-tls")
	s.kubectl("-n", home, "wait", `--for=jsonpath={.data.config\.yaml}`, "configmap/ingressdomain")
	time.Sleep(5 * time.Second) // Both replicas have the new key by now.
	fixture.Eventually(s, func() error { return s.ask("intruder", "shop.test").Is("HostNotOwned") })

	report := func() string {
		return s.kubectl("-n", "blog", "get", "domainreport", "hosts", "-o=jsonpath={.metadata.resourceVersion}")
	}
	before := report()
	leases, err := s.Kube.CoordinationV1().Leases(home).Watch(s.Context(), metav1.ListOptions{FieldSelector: "metadata.name=ingressdomain"})
	fixture.Must(s, err)
	released := make(chan bool)
	go func() {
		seen := false
		for event := range leases.ResultChan() {
			lease, isLease := event.Object.(*coordinationv1.Lease)
			seen = seen || isLease && *lease.Spec.HolderIdentity == ""
		}
		released <- seen
	}()
	s.underWrites(false, func() {
		s.kubectl("-n", home, "rollout", "restart", "deployment/ingressdomain")
		s.rolledOut()
		time.Sleep(5 * time.Second)
	})
	if leases.Stop(); !<-released || report() != before {
		s.Errorf("the lease was not released, or the report was written again since version %s", before)
	}
}

// outage switches the webhook off while it is down, and on again.
func (s *stock) outage() {
	s.kubectl("-n", home, "scale", "deployment/ingressdomain", "--replicas=0")
	s.kubectl("wait", "apiservice/"+apiService, "--for=condition=Available=false")
	expectText(s, fmt.Sprint(s.ask("shop", "shop.test").Err), "failed calling webhook")
	s.do(switchOff)
	s.kubectl("wait", "apiservice/"+apiService, "--for=delete")
	fixture.Must(s, s.ask("intruder", "shop.test").Err)
	s.kubectl("create", "namespace", "brief")
	s.kubectl("delete", "namespace", "brief", "--timeout=1m")

	s.kubectl("-n", home, "scale", "deployment/ingressdomain", "--replicas=2")
	s.kubectl("wait", "domainpolicy/shop", `--for=jsonpath={.status.conditions[?(@.type=="Ready")].reason}=NotEnforced`, "--timeout=1m")
	expectText(s, s.run("sh", "-c", tool+" kinds 2>&1"), "nothing may be enforced")
	s.do(upgrade)
	fixture.Must(s, s.ask("intruder", "shop.test").Is("HostNotOwned"))
	s.kubectl("wait", "--for=condition=Ready", "domainpolicy/shop", "--timeout=1m")
}

func (s *stock) workWithTheControllerManager() {
	s.kubectl("-n", "blog", "create", "rolebinding", "editor", "--clusterrole=edit", "--user=editor")
	s.kubectl("-n", "blog", "create", "rolebinding", "boss", "--clusterrole=admin", "--user=boss")
	for question, want := range map[string]string{"get domainreports --as=editor": "yes", "create domaingrants --as=editor": "no", "create domaingrants --as=boss": "yes"} {
		fixture.Eventually(s, func() error {
			if got, _ := s.try("kubectl", append([]string{"-n", "blog", "auth", "can-i"}, strings.Fields(question)...)...); strings.TrimSpace(got) != want {
				return fmt.Errorf("can-i %s: %s", question, got)
			}
			return nil
		})
	}

	fixture.Must(s, s.Create(s.Context(), fixture.Ingress("blog", "web", fixture.Hosts("first.example"))).Is("admitted"))
	s.kubectl("-n", "blog", "create", "quota", "few", "--hard=count/ingresses.networking.k8s.io=1")
	s.kubectl("-n", "blog", "wait", "quota/few", `--for=jsonpath={.status.used.count/ingresses\.networking\.k8s\.io}=1`)
	fixture.Eventually(s, func() error {
		if err := s.Create(s.Context(), fixture.Ingress("blog", "more", fixture.Hosts("past-quota.example"))).Err; !strings.Contains(fmt.Sprint(err), "exceeded quota") {
			return fmt.Errorf("got %w", err)
		}
		return nil
	})

	// The name that was never stored frees in a minute. The other is kept for a restore.
	s.kubectl("delete", "namespace", "blog", "--timeout=2m")
	fixture.Within(s, 3*time.Minute, func() error { return s.ask("shop", "past-quota.example").Is("admitted") })
	time.Sleep(20 * time.Second) // By now it would have gone too.
	fixture.Must(s, s.ask("shop", "first.example").Is("HostClaimed"))
	s.AddTenants(s, "blog")
	fixture.Must(s, s.Create(s.Context(), fixture.Ingress("blog", "web", fixture.Hosts("first.example"))).Is("admitted"))
}

func (s *stock) uninstall() {
	s.underWrites(true, func() { s.do(uninstall, "--wait") })
	fixture.Must(s, s.ask("intruder", "shop.test").Err)
	expectText(s, s.kubectl("get", "domainpolicies,hostclaims", "-o=name"), "/shop\n", ".shop.example\n")
	fixture.Eventually(s, func() error {
		const kinds = "validatingwebhookconfigurations,mutatingwebhookconfigurations,clusterroles,validatingadmissionpolicies,secrets,configmaps,roles,jobs,apiservices"
		left := strings.ReplaceAll(s.kubectl("get", kinds, "-A", "-o=name"), "v1alpha1.ingressdomain.dev", "") // That is the CRDs'.
		if left = cluster.Grep(left, "ingressdomain"); left != "" {
			return errors.New("it leaves " + left)
		}
		return nil
	})
	s.kubectl("delete", "namespace", home, "--timeout=2m")

	// A second install adopts nothing.
	fixture.Must(s, s.Create(s.Context(), fixture.Ingress("blog", "meanwhile", fixture.DefaultBackend)).Err)
	s.do(install, newImage, "--create-namespace")
	fixture.Must(s, s.Create(s.Context(), fixture.Ingress("blog", "again", fixture.DefaultBackend)).Is("CatchAllForbidden"))
}
