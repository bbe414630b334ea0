// Package controlplane runs etcd and API servers on loopback, for the sandbox and
// for tests.
package controlplane

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"net"
	"os"
	"slices"
	"time"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// Authority is a certificate authority whose key lives only in memory.
type Authority struct {
	// PEM is its certificate.
	PEM  []byte
	cert *x509.Certificate
	key  *ecdsa.PrivateKey
}

// KeyPair is a certificate and its key, in PEM.
type KeyPair struct {
	Cert, Key []byte
}

// NewAuthority generates an authority.
func NewAuthority(name string) (*Authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	root, err := cert.NewSelfSignedCACert(cert.Config{CommonName: name, NotBefore: time.Now().Add(-time.Hour)}, key)
	if err != nil {
		return nil, err
	}
	encoded, err := cert.EncodeCertificates(root)
	return &Authority{PEM: encoded, cert: root, key: key}, err
}

// Issue returns a certificate for a client of that name and those groups, and for a
// server of that name or address, or on loopback.
func (a *Authority) Issue(name string, groups ...string) (KeyPair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return KeyPair{}, err
	}
	der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject:     pkix.Name{CommonName: name, Organization: groups},
		DNSNames:    []string{"localhost", name},
		IPAddresses: slices.DeleteFunc([]net.IP{net.ParseIP(loopback), net.ParseIP(name)}, func(ip net.IP) bool { return ip == nil }),
		NotBefore:   a.cert.NotBefore,
		NotAfter:    a.cert.NotAfter,
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth, x509.ExtKeyUsageServerAuth},
	}, a.cert, key.Public(), a.key)
	if err != nil {
		return KeyPair{}, err
	}
	certPEM, certErr := cert.EncodeCertificates(&x509.Certificate{Raw: der})
	keyPEM, keyErr := keyutil.MarshalPrivateKeyToPEM(key)
	return KeyPair{Cert: certPEM, Key: keyPEM}, errors.Join(certErr, keyErr)
}

// WriteFiles issues a certificate for name, and writes base.crt, base.key and the
// authority's own certificate as base-ca.crt.
func (a *Authority) WriteFiles(base, name string) error {
	pair, err := a.Issue(name)
	if err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(base+".crt", pair.Cert, 0o600),
		os.WriteFile(base+".key", pair.Key, 0o600),
		os.WriteFile(base+"-ca.crt", a.PEM, 0o600),
	)
}
