package selfcert

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// The keys of the Secret besides tls.crt and tls.key.
const (
	nextCertKey = "next.crt"
	nextKeyKey  = "next.key"
	bundleKey   = "ca.crt"
)

// skew allows for an API server whose clock is behind.
const skew = time.Hour

// pair is a self-signed certificate and its key, in PEM.
type pair struct{ cert, key []byte }

// newPair makes a pair that is valid for two periods, one as the next and one as the current, and
// for a year more. So a cluster that was switched off for months can still start with it.
func newPair(host string, now time.Time, period time.Duration) (pair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return pair{}, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "ingressdomain"}, DNSNames: []string{host},
		NotBefore: now.Add(-skew), NotAfter: now.Add(2*period).AddDate(1, 0, 0),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return pair{}, err
	}
	var p pair
	if p.cert, err = cert.EncodeCertificates(&x509.Certificate{Raw: der}); err == nil {
		p.key, err = keyutil.MarshalPrivateKeyToPEM(key)
	}
	return p, err
}

// age returns how long ago a pair was made, and whether it can serve a host now.
func (p pair) age(host string, now time.Time) (age time.Duration, good bool) {
	parsed, err := tls.X509KeyPair(p.cert, p.key)
	if err != nil {
		return 0, false
	}
	return now.Sub(parsed.Leaf.NotBefore.Add(skew)), now.Before(parsed.Leaf.NotAfter) && parsed.Leaf.VerifyHostname(host) == nil
}

// ring is what the Secret holds.
type ring struct {
	current, next pair
	// bundle has the previous, the current and the next certificate.
	bundle []byte
}

func ringOf(secret *corev1.Secret) ring {
	data := secret.Data
	return ring{pair{data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey]}, pair{data[nextCertKey], data[nextKeyKey]}, data[bundleKey]}
}

func (r ring) data() map[string][]byte {
	return map[string][]byte{
		corev1.TLSCertKey: r.current.cert, corev1.TLSPrivateKeyKey: r.current.key, nextCertKey: r.next.cert, nextKeyKey: r.next.key, bundleKey: r.bundle,
	}
}

// advance returns the ring as it should be now. trusted says that every hook has the ring's bundle.
// Until then a valid certificate is not replaced, since the API server might not trust the next.
func (r ring) advance(host string, now time.Time, period time.Duration, trusted bool) (ring, error) {
	_, currentGood := r.current.age(host, now)
	waited, nextGood := r.next.age(host, now)
	var previous []byte
	var err error
	switch {
	case currentGood && nextGood && len(r.bundle) > 0 && (waited < period || !trusted):
		return r, nil
	case nextGood && (!currentGood || trusted):
		previous, r.current = r.current.cert, r.next
	case !currentGood:
		if r.current, err = newPair(host, now, period); err != nil {
			return ring{}, err
		}
	}
	if _, err := cert.ParseCertsPEM(previous); err != nil {
		previous = nil
	}
	r.next, err = newPair(host, now, period)
	r.bundle = slices.Concat(previous, r.current.cert, r.next.cert)
	return r, err
}
