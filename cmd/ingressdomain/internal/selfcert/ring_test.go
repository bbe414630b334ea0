package selfcert

import (
	"bytes"
	"crypto/x509"
	"maps"
	"os"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/yaml"

	"github.com/ingressdomain/admission/internal/fixture"
)

const (
	host   = "ingressdomain.test.svc"
	period = 24 * time.Hour
)

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func trusts(bundle []byte, p pair, now time.Time) bool {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(bundle)
	certs, err := cert.ParseCertsPEM(p.cert)
	if err == nil {
		_, err = certs[0].Verify(x509.VerifyOptions{DNSName: host, Roots: roots, CurrentTime: now})
	}
	return err == nil
}

func TestAReplicaOrABundleMayBeOneStepBehind(t *testing.T) {
	old, err := ring{}.advance(host, start, period, false)
	fixture.Must(t, err)
	for step := range 5 {
		now := start.Add(time.Duration(step+1) * period)
		for why, r := range map[string]func() (ring, error){
			"before its time":               func() (ring, error) { return old.advance(host, now.Add(-time.Second), period, true) },
			"while its bundle is not there": func() (ring, error) { return old.advance(host, now, period, false) },
		} {
			if kept, err := r(); err != nil || !bytes.Equal(kept.bundle, old.bundle) {
				t.Fatalf("it turns %s: %v", why, err)
			}
		}
		r, err := old.advance(host, now, period, true)
		fixture.Must(t, err)
		if bytes.Equal(r.current.cert, old.current.cert) || !trusts(old.bundle, r.current, now) || !trusts(r.bundle, old.current, now) || bytes.Count(r.bundle, []byte("BEGIN")) != 3 {
			t.Fatalf("step %d is not safe", step)
		}
		old = r
	}
}

func TestWhateverIsWrongWithTheSecretIsRepaired(t *testing.T) {
	good, err := ring{}.advance(host, start, period, false)
	fixture.Must(t, err)
	elsewhere, err := ring{}.advance("other.test", start, period, false)
	fixture.Must(t, err)
	garbage := pair{[]byte("x"), []byte("x")}
	for name, tc := range map[string]struct {
		ring
		now      time.Time
		seamless bool
	}{
		"no current one":   {ring{garbage, good.next, good.bundle}, start, true},
		"no next one":      {ring{good.current, garbage, good.bundle}, start, true},
		"no bundle":        {ring{good.current, good.next, nil}, start, true},
		"another host":     {elsewhere, start, false},
		"all have run out": {good, start.AddDate(5, 0, 0), false},
	} {
		r, err := tc.advance(host, tc.now, period, false)
		if err != nil || !trusts(r.bundle, r.current, tc.now) || !trusts(r.bundle, r.next, tc.now) || trusts(good.bundle, r.current, tc.now) != tc.seamless {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAReleasedSecretGoesOnBeingServed(t *testing.T) {
	text, err := os.ReadFile("testdata/secret-19c35e3.yaml")
	fixture.Must(t, err)
	var secret corev1.Secret
	fixture.Must(t, yaml.UnmarshalStrict(text, &secret))
	kept, err := ringOf(&secret).advance(host, start.Add(time.Hour), period, true)
	if err != nil || !maps.EqualFunc(kept.data(), secret.Data, bytes.Equal) {
		t.Errorf("it is not kept as it is: %v", err)
	}
}
