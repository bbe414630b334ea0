package claims

import (
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/apiserver/pkg/util/webhook"
	"k8s.io/client-go/util/cert"

	"github.com/ingressdomain/admission/internal/fixture"
)

type fixedResolver struct{ *url.URL }

func (r fixedResolver) ResolveEndpoint(namespace, name string, port int32) (*url.URL, error) {
	if got := fmt.Sprintf("%s/%s:%d", namespace, name, port); got != "dns/registry:443" {
		return nil, errors.New("no service " + got)
	}
	return r.URL, nil
}

func newCertificate(t *testing.T) (tls.Certificate, string) {
	certPEM, keyPEM, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, []string{"registry.dns.svc"})
	fixture.Must(t, err)
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	fixture.Must(t, err)
	return pair, base64.StdEncoding.EncodeToString(certPEM)
}

func TestVerifier(t *testing.T) {
	var asked atomic.Int32
	registry := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Add(1)
		var q map[string]string
		body, _ := io.ReadAll(r.Body)
		if json.Unmarshal(body, &q) != nil || r.Method+r.URL.Path != "POST/verify" || (q["user"] == "ci") != (q["namespace"] == "a") && !strings.Contains(q["host"], ".stored.") {
			t.Errorf("%s %s got %s", r.Method, r.URL, body)
		}
		if q["namespace"] != "a" { // The second label is the answer for the holder.
			_, q["host"], _ = strings.Cut(q["host"], ".")
		}
		switch label, _, _ := strings.Cut(q["host"], "."); label {
		case "slow":
			<-r.Context().Done()
		case "error":
			http.Error(w, `{"allowed": true}`, http.StatusInternalServerError)
		default:
			_, _ = io.WriteString(w, map[string]string{
				"yes":     `{"allowed": true}`,
				"no":      `{"allowed": false, "reason": "not\nyours"}`,
				"garbage": `<html>`,
				"silent":  `{}`,
				"string":  `{"allowed": "true"}`,
				"huge":    `{"allowed": true, "reason": "` + strings.Repeat("x", maxAnswerBytes) + `"}`,
			}[label])
		}
	}))
	certificate, ca := newCertificate(t)
	_, wrongCA := newCertificate(t)
	registry.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	registry.Config.ErrorLog = log.New(io.Discard, "", 0)
	registry.StartTLS()
	defer registry.Close()
	down := httptest.NewServer(nil)
	down.Close()

	for _, by := range []string{"url", "service"} {
		start := func(t *testing.T, at *httptest.Server, ca, timeout string) *server {
			address := &url.URL{Scheme: "https", Host: at.Listener.Addr().String()}
			target := map[string]string{"url": `"` + address.String() + `/verify"`, "service": "{namespace: dns, name: registry, path: /verify}"}[by]
			s := newWorld(t, fmt.Sprintf(`{claims: {verifier: {%s: %s, caBundle: %s, timeout: %s}},
				policies: [{metadata: {name: pool}, spec: {hosts: ["*.pool.test"], namespaceSelector: {}, sharing: FirstCome}}]}`, by, target, ca, timeout)).newServer()
			wrapped := false
			verifier, err := NewVerifier(s.world.config.Claims.Verifier, fixedResolver{address}, func(r webhook.AuthenticationInfoResolver) webhook.AuthenticationInfoResolver {
				wrapped = true
				return r
			})
			if err != nil || !wrapped {
				t.Fatalf("got %v; the wrapper was used: %t", err, wrapped)
			}
			s.verifier = verifier
			return s
		}
		take := func(t *testing.T, s *server, names ...string) (string, error) {
			req := s.world.request("a", names...)
			req.User = "ci"
			violations, err := s.take(t.Context(), req)
			return fmt.Sprint(violations), err
		}

		t.Run(by+"/yes claims the name", func(t *testing.T) {
			s := start(t, registry, ca, "30s")
			if got, err := take(t, s, "yes.test"); got != "[]" || err != nil || s.world.holders() != "yes.test=a" {
				t.Errorf("got %s, %v, %q", got, err, s.world.holders())
			}
		})
		t.Run(by+"/one no refuses before any write", func(t *testing.T) {
			s := start(t, registry, ca, "30s")
			got, err := take(t, s, "yes.test", "no.test")
			if !strings.Contains(got, `HostNotVerified: "no.test"`) || !strings.Contains(got, `says "not\nyours"`) || err != nil || s.world.writes > 0 {
				t.Errorf("got %s, %v, %q", got, err, s.world.holders())
			}
		})
		t.Run(by+"/a renewal does not ask", func(t *testing.T) {
			s := start(t, registry, ca, "30s")
			s.world.putClaim("no.test", "a")
			asked.Store(0)
			if got, err := take(t, s, "no.test"); got != "[]" || err != nil || asked.Load() > 0 {
				t.Errorf("got %s, %v after %d calls", got, err, asked.Load())
			}
		})
		t.Run(by+"/a stored name stays unverified until there is a yes", func(t *testing.T) {
			s := start(t, registry, ca, "30s")
			s.world.put(s.world.ingress("a", "old", "no.stored.test", "yes.stored.test", "error.stored.test"))
			s.catchUp()
			for range 2 { // Before the backfill, and after it.
				if got, err := take(t, s, "no.stored.test"); !strings.Contains(got, "HostNotVerified") || err != nil {
					t.Errorf("a second use gets %s, %v", got, err)
				}
				s.expectAfter(t, 0, "error.stored.test=a? no.stored.test=a? yes.stored.test=a")
			}

			s.world.store(Claim{Host: "yes.stored.test", Namespace: "a", Unverified: true})
			s.world.writes = 0
			if s.expectAfter(t, 0, "error.stored.test=a? no.stored.test=a? yes.stored.test=a"); s.world.writes != 1 {
				t.Errorf("asking again took %d writes", s.world.writes)
			}
		})
		t.Run(by+"/a request can earn that yes", func(t *testing.T) {
			s := start(t, registry, ca, "30s")
			s.world.store(Claim{Host: "yes.test", Namespace: "a", Unverified: true})
			if got, err := take(t, s, "yes.test"); got != "[]" || err != nil || s.world.holders() != "yes.test=a" {
				t.Errorf("got %s, %v, %q", got, err, s.world.holders())
			}
		})
		for name, tc := range map[string]struct {
			claim Claim
			want  string
		}{
			"a yes outranks a holder that no longer gets one": {Claim{Host: "yes.no.test"}, "yes.no.test=a"},
			"and one that never did":                          {Claim{Host: "yes.error.test", Unverified: true}, "yes.error.test=a"},
			"but not one that still does":                     {Claim{Host: "yes.yes.test"}, "yes.yes.test=b"},
			"nor one on which there is no answer":             {Claim{Host: "yes.error.test"}, "yes.error.test=b"},
			"no answer outranks nobody":                       {Claim{Host: "error.no.test"}, "error.no.test=b"},
			"a no outranks nobody":                            {Claim{Host: "no.no.test"}, "no.no.test=b"},
		} {
			t.Run(by+"/"+name, func(t *testing.T) {
				s := start(t, registry, ca, "30s")
				tc.claim.Namespace = "b"
				s.world.store(tc.claim)
				s.world.put(s.world.ingress("b", "old", tc.claim.Host))
				s.catchUp()
				if got, err := take(t, s, tc.claim.Host); err != nil || (got == "[]") != strings.HasSuffix(tc.want, "=a") || s.world.holders() != tc.want {
					t.Errorf("got %s, %v, %q", got, err, s.world.holders())
				}
			})
		}
		t.Run(by+"/a pool's name is not sent", func(t *testing.T) {
			s := start(t, registry, ca, "30s")
			s.world.put(s.world.ingress("a", "old", "error.pool.test"))
			asked.Store(0)
			if got, err := take(t, s, "no.pool.test"); got != "[]" || err != nil {
				t.Errorf("got %s, %v", got, err)
			}
			if s.expectAfter(t, 0, "error.pool.test=a no.pool.test=a"); asked.Load() > 0 {
				t.Errorf("it was asked %d times", asked.Load())
			}
		})
		for name, s := range map[string]*server{
			"slow": start(t, registry, ca, "200ms"), "error": start(t, registry, ca, "30s"), "garbage": start(t, registry, ca, "30s"),
			"silent": start(t, registry, ca, "30s"), "string": start(t, registry, ca, "30s"), "huge": start(t, registry, ca, "30s"),
			"yes.down": start(t, down, ca, "30s"), "yes.wrong-ca": start(t, registry, wrongCA, "30s"),
		} {
			t.Run(by+"/no verdict for "+name, func(t *testing.T) {
				if _, err := take(t, s, name+".test"); !errors.Is(err, errNoAnswer) || s.world.writes > 0 {
					t.Errorf("got %v, %q", err, s.world.holders())
				}
			})
		}
	}
}
