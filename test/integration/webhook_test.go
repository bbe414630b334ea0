package integration

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/controlplane"
	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/crds"
	"github.com/ingressdomain/admission/test/internal/race"
	"github.com/ingressdomain/admission/test/internal/request"
)

const deleteReview = `{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {"uid": "1", "operation": "DELETE",
	"resource": {"group": "ingressdomain.dev", "version": "v1alpha1", "resource": "domainpolicies"}}}`

// call makes one request on a new connection, and returns its status and the name in
// the server's certificate. With a body, it is a POST.
func call(ca []byte, identity *controlplane.KeyPair, url, body string) (int, string, error) {
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM(ca)
	if identity != nil {
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			certificate, err := tls.X509KeyPair(identity.Cert, identity.Key)
			return &certificate, err
		}
	}
	request, err := http.NewRequest(map[bool]string{true: http.MethodGet, false: http.MethodPost}[body == ""], url, strings.NewReader(body))
	if err != nil {
		return 0, "", err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := (&http.Transport{TLSClientConfig: config, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return 0, "", err
	}
	return response.StatusCode, response.TLS.PeerCertificates[0].Subject.CommonName, response.Body.Close()
}

func TestASecondReplica(t *testing.T) {
	t.Parallel()
	in := hooked(t)
	ca := in.Cluster.Authority.PEM
	in.AddTenants(t, "one", "other")
	replica := in.StartReplica(t, "--shutdown-delay-duration=5s")
	in.Route(t, "second", replica, `request.?namespace.orValue("").startsWith("other")`)
	in.Enforcing(t, "other")
	other := in.As(t, "other")

	t.Run("races with the first", func(t *testing.T) {
		racers := [2]race.Racer{race.Ingresses(in.As(t, "one"), "one"), race.Ingresses(other, "other")}
		race.Run(t, rounds(30), 1, racers)
		race.Run(t, rounds(10), 2, racers)
		in.AddTenants(t, "routes")
		race.Run(t, rounds(10), 3, [2]race.Racer{race.Routes(in.As(t, "routes"), "routes"), race.Ingresses(other, "other")})
	})

	t.Run("knows of a policy that only the first saw written", func(t *testing.T) { applyTeams(t, "other", in.Server, in.Server) })

	t.Run("gives no stale answer", func(t *testing.T) { expectNoStaleAnswer(t, "other", in.Server, in.Server) })

	t.Run("swaps its certificate under load", func(t *testing.T) {
		var served atomic.Value
		var running sync.WaitGroup
		ctx, stop := context.WithCancel(t.Context())
		load := func(request func() error) {
			running.Go(func() {
				for i := 0; i < 20000 && ctx.Err() == nil; i++ {
					if err := request(); err != nil {
						t.Error(err)
						return
					}
				}
			})
		}
		defer running.Wait()
		defer stop()
		load(func() error {
			return other.Create(t.Context(), fixture.Ingress("other", "load", fixture.Hosts("load.test")), metav1.DryRunAll).Is(admitted)
		})
		load(func() error {
			code, name, err := call(ca, nil, replica.URL+"/validate-domainpolicies", deleteReview)
			if served.Store(name); err != nil {
				return err
			}
			return equal(code, http.StatusOK)
		})
		for _, name := range []string{"second", "third"} {
			replica.RotateCertificate(t, name)
			fixture.Within(t, 3*time.Minute, func() error { return equal(fmt.Sprint(served.Load()), name) })
		}
	})

	t.Run("drains, and then blocks only what could widen", func(t *testing.T) {
		finalized := fixture.Ingress("other", "web", fixture.Hosts("down.test"))
		finalized.Finalizers = []string{"example.com/keep"}
		route := fixture.Route("other", "web", "down.test")
		other.Apply(t, route)
		fixture.Must(t, replica.Signal(syscall.SIGTERM))
		fixture.Eventually(t, func() error {
			code, _, _ := call(ca, nil, replica.URL+"/readyz", "")
			return equal(code, http.StatusInternalServerError)
		})
		fixture.Must(t, other.Create(t.Context(), finalized).Is(admitted))
		<-replica.Exited()
		contains(t, replica.Err().Error(), "exit status 0")

		patch := func(patch string, subresource ...string) error {
			_, err := other.Ingresses("other").Patch(t.Context(), "web", types.MergePatchType, []byte(patch), metav1.PatchOptions{}, subresource...)
			return err
		}
		for _, err := range []error{
			other.Create(t.Context(), fixture.Ingress("other", "new", fixture.Hosts("new.test"))).Err,
			patch(`{"metadata": {"annotations": {"`+alias+`": "a.test"}}}`, "status"),
			other.ApplyOne(t.Context(), fixture.Route("other", "web", "down.test", "new.test")),
			other.ApplyOne(t.Context(), fixture.Object(fixture.Service, "other", "web", port, fixture.DNSKey, "new.test")),
			patch(`{"spec": {"tls": [{"hosts": ["a.test"]}]}}`),
		} {
			contains(t, fmt.Sprint(err), "failed calling webhook")
		}
		fixture.Must(t, patch(`{"status": {"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}]}}}`, "status"))
		other.Apply(t, fixture.Object(fixture.Service, "other", "web", port, "external-dns.kubernetes.io/ttl", "60"))
		route.SetLabels(map[string]string{"x": "y"})
		other.Apply(t, route, fixture.GatewayAPI("TLSRoute", "other", "in-warn", fixture.OnEdge+", hostnames: [configured.test], "+toBackend))
		fixture.Must(t, request.Delete(t.Context(), other, route))
		fixture.Must(t, other.Ingresses("other").Delete(t.Context(), "web", metav1.DeleteOptions{}))
		fixture.Must(t, patch(`{"metadata": {"finalizers": null}}`))
	})
}

// TestALeavingReplicaDropsNoCall goes by the APIService, whose proxy cannot send a call again.
func TestALeavingReplicaDropsNoCall(t *testing.T) {
	t.Parallel()
	s := cluster.New(t).StartAggregating(t)
	s.AddTenants(t, "shop")
	replica := cluster.InstallWebhook(t, s, "").StartAsInTheChart(t, 1)[0]
	s.Enforcing(t, "shop")

	const callers, before, calls = 16, 50, 300
	var made atomic.Int32
	var running errgroup.Group
	for range callers {
		running.Go(func() (err error) {
			for call := made.Add(1); call <= calls && err == nil; call = made.Add(1) {
				if call == before {
					err = replica.Signal(syscall.SIGTERM)
				} else {
					err = s.Create(t.Context(), fixture.Ingress("shop", "web", fixture.Hosts("web.shop.svc")), metav1.DryRunAll).Is(admitted)
				}
			}
			return err
		})
	}
	fixture.Must(t, running.Wait())
}

// TestTheWebhookDoesNotNeedItself counts the calls of a webhook that is down.
func TestTheWebhookDoesNotNeedItself(t *testing.T) {
	t.Parallel()
	in := cluster.InstallWebhook(t, cluster.New(t).Start(t), "otherKinds: Deny")
	crds.Install(t, in.Server, crds.Schemaless(t, fixture.CertificateRequest), crds.Schemaless(t, tunnelBinding))
	binding := objectNaming(tunnelBinding, metav1.NamespaceDefault, "web", "a.test")
	in.Apply(t, binding)
	replica := in.StartReplica(t)
	in.Route(t, "ingressdomain", replica, "true")
	in.Enforcing(t, metav1.NamespaceDefault)
	replica.Kill()

	plain := fixture.Object(fixture.Service, metav1.NamespaceDefault, "web", port, "example.com/note", "a.test")
	in.Apply(t, plain, plain)
	fixture.Must(t, equal(cluster.Grep(in.Metrics(t), `apiserver_admission_webhook_request_total{code="503"`), ""))

	// A field beside the spec counts as the spec does.
	binding.SetLabels(map[string]string{"a": "b"})
	in.Apply(t, binding)
	contains(t, fmt.Sprint(in.ApplyOne(t.Context(), objectNaming(tunnelBinding, metav1.NamespaceDefault, "web", "b.test"))), "failed calling webhook")

	// Of the requests for certificates, only cert-manager's own to an issuer of the namespace get through.
	in.AddTenants(t, "tenant")
	fixture.Must(t, controlplane.Grant(t.Context(), in.Kube, "tenant", "certificates", rbacv1.PolicyRule{APIGroups: []string{"cert-manager.io"}, Resources: []string{"*"}, Verbs: []string{"*"}}))
	renew := func(client *cluster.Client, issuer string) error {
		spec := fixture.CSR(nil, "webhook.tenant.svc") + ", issuerRef: {name: ca, kind: " + issuer + "}"
		return request.Create(t.Context(), client, fixture.Object(fixture.CertificateRequest, "tenant", "renewal", spec), metav1.DryRunAll).Err
	}
	fixture.Must(t, renew(in.Client, "Issuer"))
	contains(t, cluster.Grep(in.Metrics(t), `apiserver_admission_webhook_request_total{code="503"`), "advise-other-kinds")
	contains(t, fmt.Sprint(renew(in.Client, "ClusterIssuer")), "failed calling webhook")
	contains(t, fmt.Sprint(renew(in.As(t, "tenant"), "Issuer")), "failed calling webhook")
}

func TestUnderWarnAWebhookThatIsDownBlocksNothing(t *testing.T) {
	t.Parallel()
	in := cluster.InstallWebhook(t, cluster.New(t).Start(t), "enforcement: Warn")
	replica := in.StartReplica(t)
	in.Route(t, "ingressdomain", replica, "true")
	hostless := fixture.Ingress(metav1.NamespaceDefault, "web", fixture.Hosts(""))
	fixture.Eventually(t, func() error { return in.Create(t.Context(), hostless, metav1.DryRunAll).Is(warned) })
	replica.Kill()
	fixture.Must(t, in.Create(t.Context(), hostless).Is(admitted))
}

func TestAClientCAGuardsReviewsButNotProbes(t *testing.T) {
	t.Parallel()
	in := hooked(t)
	clients, err := controlplane.NewAuthority("clients")
	fixture.Must(t, err)
	replica := in.StartReplica(t, "--client-ca-file="+in.Cluster.WriteFile(t, "clients.crt", string(clients.PEM)))
	trusted, err := clients.Issue("kube-apiserver")
	fixture.Must(t, err)
	untrusted, err := in.Cluster.Authority.Issue("kube-apiserver")
	fixture.Must(t, err)

	for identity, want := range map[*controlplane.KeyPair]int{nil: http.StatusUnauthorized, &untrusted: http.StatusUnauthorized, &trusted: http.StatusOK} {
		code, _, err := call(in.Cluster.Authority.PEM, identity, replica.URL+"/validate-domainpolicies", deleteReview)
		fixture.Must(t, err)
		fixture.Must(t, equal(code, want))
	}
}

// TestAReplicaStartsWithoutThePolicyCRD needs it, since an exemption is then the one way through.
func TestAReplicaStartsWithoutThePolicyCRD(t *testing.T) {
	t.Parallel()
	in := cluster.InstallWebhook(t, cluster.New(t).Start(t), "")
	first := in.StartReplica(t)
	fixture.Eventually(t, func() error {
		published, err := in.Kube.CoreV1().ConfigMaps(cluster.WebhookNamespace).Get(t.Context(), "ingressdomain", metav1.GetOptions{})
		return cmp.Or(err, equal(len(published.Data), 1))
	})
	first.Stop()
	in.DeleteCRD(t, v1alpha1.DomainPolicies.GroupResource().String())
	fixture.Eventually(t, func() error {
		_, err := in.Dynamic.Resource(fixture.CRDs).Get(t.Context(), v1alpha1.DomainPolicies.GroupResource().String(), metav1.GetOptions{})
		return equal(apierrors.IsNotFound(err), true)
	})
	in.Route(t, "ingressdomain", in.StartUnsynced(t), "true")
	web := fixture.Ingress(metav1.NamespaceDefault, "web", fixture.Hosts("web.test"))
	fixture.Eventually(t, func() error { return in.Create(cluster.Once(t.Context()), web, metav1.DryRunAll).Is("503") })
	in.Apply(t, fixture.Object("ingressdomain.dev/v1alpha1 DomainExemption", "", "incident", `namespaces: [default], reason: test, expires: "`+time.Now().Add(time.Hour).Format(time.RFC3339)+`"`))
	fixture.Must(t, in.Create(t.Context(), web).Is(warned))
}
