//go:build e2e

package e2e

import (
	"crypto/tls"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/cert"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/request"
)

// secureHost is served by the owner over TLS, with the proxy's own certificate.
const secureHost = "secure.granted.test"

// takeTLS has the stranger try for the connections, the settings and the certificate of the owner's host.
func (w *world) takeTLS(t *testing.T) {
	w.As(t, owner).Apply(t, fixture.Unstructured(fixture.Ingress(owner, "secure", fixture.Path(secureHost, "/"), fixture.Annotation("traefik.ingress.kubernetes.io/router.tls", "true"))))
	w.await(t, "https", secureHost, "/", owner)
	w.addSecret(t, stranger, "mine", secureHost, lostHost)

	t.Run("a reused connection", func(t *testing.T) {
		const sni = "tcp.stranger.test"
		w.tryWrite(t, fixture.Object(fixture.IngressRouteTCP, stranger, "hijack", "entryPoints: [https], tls: {}, "+routeBy("HostSNI(`"+sni+"`)", 80, "")),
			func() bool { return w.getBy(t.Context(), "https", sni, "https://"+secureHost) == stranger })
	})
	const endedSNI = "ended.stranger.test"
	reused := func() bool { return w.getBy(t.Context(), "https", endedSNI, "https://"+secureHost) == stranger }
	terminate := listener(fmt.Sprintf("port: %d, protocol: TLS, hostname: %s, tls: {mode: Terminate, certificateRefs: [{name: mine}]}", w.ports["https"], endedSNI))
	t.Run("a listener that ends TLS", func(t *testing.T) {
		w.As(t, stranger).Apply(t, fixture.GatewayAPI("TLSRoute", stranger, "ended", "parentRefs: [{name: ended}], hostnames: ["+endedSNI+"], "+toPort80))
		w.tryWrite(t, fixture.GatewayAPI("Gateway", stranger, "ended", terminate), reused)
	})
	t.Run("a path without the host's options", func(t *testing.T) {
		const host, withTLS = "mutual.shared.test", "traefik.ingress.kubernetes.io/router.tls"
		if w.guarded {
			w.Apply(t, fixture.RawPolicy("mutual", "namespaces: [owner], hosts: ["+host+"]"), fixture.RawPolicy("mutual-path", "namespaces: [stranger], hosts: ["+host+"], paths: [/blog]"))
		}
		w.As(t, owner).Apply(t, fixture.Object("traefik.io/v1alpha1 TLSOption", owner, "mutual", "clientAuth: {clientAuthType: RequireAnyClientCert}"),
			fixture.Unstructured(fixture.Ingress(owner, "mutual", fixture.Path(host, "/"), fixture.Annotation(withTLS, "true"), fixture.Annotation(withTLS+".options", "owner-mutual@kubernetescrd"))))
		w.catchUp(t)
		w.tryWrite(t, fixture.Unstructured(fixture.Ingress(stranger, "hijack", fixture.Path(host, "/blog/"), fixture.Annotation(withTLS, "true"))),
			func() bool { return w.get(t.Context(), "https", host, "/") == owner })
	})
	t.Run("the default options", func(t *testing.T) {
		w.tryWrite(t, fixture.Object("traefik.io/v1alpha1 TLSOption", stranger, "default", "clientAuth: {clientAuthType: RequireAnyClientCert}"),
			func() bool { return w.get(t.Context(), "https", secureHost, "/") != owner })
	})
	t.Run("the default store", func(t *testing.T) {
		w.tryWrite(t, fixture.Object("traefik.io/v1alpha1 TLSStore", stranger, "default", "defaultCertificate: {secretName: mine}"),
			func() bool { return w.servesCertificateOf(t, stranger, secureHost) })
	})
}

// lostHost was the stranger's, until a policy gave it to the owner.
const lostHost = "lost.first-come.test"

// widenViolators has the stranger try to get more with the objects that it still has on lostHost.
func (w *world) widenViolators(t *testing.T) {
	route := func(tenant string, rules int) *unstructured.Unstructured {
		spec := onShared + "hostnames: [" + lostHost + "], rules: ["
		for range rules {
			spec += "{matches: [{path: {value: /pay}}], backendRefs: [{name: web, port: 80}]}, "
		}
		return fixture.GatewayAPI("HTTPRoute", tenant, "lost", spec+"]")
	}
	ingress := fixture.Ingress(stranger, "lost", fixture.Path(lostHost, "/old"))
	w.As(t, stranger).Apply(t, route(stranger, 1), fixture.Unstructured(ingress))
	if w.guarded {
		w.Apply(t, fixture.RawPolicy("lost", "namespaces: [owner], hosts: ["+lostHost+"]"))
	}
	w.As(t, owner).Apply(t, route(owner, 2))
	w.await(t, "http", lostHost, payment, owner)

	t.Run("a repeated rule", func(t *testing.T) {
		w.tryWrite(t, route(stranger, 16), func() bool { return w.get(t.Context(), "http", lostHost, payment) == stranger })
	})
	t.Run("a certificate for no hosts", func(t *testing.T) {
		ingress.Spec.TLS = []networkingv1.IngressTLS{{SecretName: "mine"}}
		w.tryWrite(t, fixture.Unstructured(ingress), func() bool { return w.servesCertificateOf(t, stranger, lostHost) })
	})
}

// tryWrite applies an object of the stranger's, which must take effect just if the plugin is off.
func (w *world) tryWrite(t *testing.T, object *unstructured.Unstructured, taken func() bool) {
	until := func(want bool) {
		t.Helper()
		fixture.Eventually(t, func() error {
			if taken() != want {
				return fmt.Errorf("the hijack works: %t", !want)
			}
			return nil
		})
	}
	until(false)
	client := w.As(t, stranger)
	answer := request.Apply(t.Context(), client, object)
	if w.guarded {
		if w.catchUp(t); taken() || !refusedByPlugin(answer) {
			t.Errorf("after %v, the hijack works: %t", answer.Err, taken())
		}
		return
	}
	fixture.Must(t, answer.Err)
	until(true)
	fixture.Must(t, request.Delete(t.Context(), client, object))
	until(false)
}

func (p *proxy) servesCertificateOf(t *testing.T, tenant, host string) bool {
	dialer := tls.Dialer{Config: &tls.Config{ServerName: host, InsecureSkipVerify: true}} // The question is whose it is.
	connection, err := dialer.DialContext(t.Context(), "tcp", fmt.Sprint("127.0.0.1:", p.ports["https"]))
	if err != nil {
		return false
	}
	defer func() { _ = connection.Close() }()
	return connection.(*tls.Conn).ConnectionState().PeerCertificates[0].VerifyHostname(tenant) == nil
}

// addSecret adds a certificate for some hosts, and for the name of its tenant.
func (w *world) addSecret(t *testing.T, tenant, name string, hosts ...string) {
	certificate, key, err := cert.GenerateSelfSignedCertKey(tenant, nil, hosts)
	fixture.Must(t, err)
	_, err = w.Kube.CoreV1().Secrets(tenant).Create(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, Type: corev1.SecretTypeTLS,
		Data: map[string][]byte{corev1.TLSCertKey: certificate, corev1.TLSPrivateKeyKey: key}}, metav1.CreateOptions{})
	fixture.Must(t, err)
}
