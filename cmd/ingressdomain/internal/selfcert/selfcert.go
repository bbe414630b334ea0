// Package selfcert lets the replicas of a webhook keep their own serving certificate.
//
// One Secret has the current certificate and the next, and the CA bundle has both and the
// previous one. A certificate is thus trusted for a whole period before any replica serves it,
// and for another after. So replicas need no leader and need not switch at the same moment.
// Each makes the same repairs, by writes that fail if another has come first.
package selfcert

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"
)

const (
	// MinPeriod lets every replica see one certificate before the next replaces it.
	MinPeriod    = 10 * time.Second
	fieldManager = "ingressdomain"
)

// Keeper keeps a Secret, and gives a server its certificate.
type Keeper struct {
	Client kubernetes.Interface
	Secret types.NamespacedName
	// Service is the name of the Service in the Secret's namespace.
	Service string
	Period  time.Duration

	mu        sync.Mutex
	serving   pair
	listeners []dynamiccertificates.Listener
}

var _ dynamiccertificates.CertKeyContentProvider = &Keeper{}

// Renew brings the certificate up to date, and returns its CA bundle. It must be called several times in
// each period. trusted reports whether the API server has a bundle.
func (k *Keeper) Renew(ctx context.Context, trusted func(bundle []byte) bool) ([]byte, error) {
	secrets := k.Client.CoreV1().Secrets(k.Secret.Namespace)
	secret, err := secrets.Get(ctx, k.Secret.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		secret, err = secrets.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: k.Secret.Name}}, metav1.CreateOptions{FieldManager: fieldManager})
	}
	if err != nil {
		return nil, fmt.Errorf("reading the Secret %s: %w", k.Secret, err)
	}
	stored := ringOf(secret)
	r, err := stored.advance(k.Service+"."+k.Secret.Namespace+".svc", time.Now(), k.Period, trusted(stored.bundle))
	if err != nil {
		return nil, err
	}
	if data := r.data(); !maps.EqualFunc(data, stored.data(), bytes.Equal) {
		secret.Data = data
		if _, err := secrets.Update(ctx, secret, metav1.UpdateOptions{FieldManager: fieldManager}); err != nil {
			return nil, fmt.Errorf("writing the Secret %s: %w", k.Secret, err)
		}
		klog.FromContext(ctx).Info("The webhook has a new certificate", "secret", k.Secret)
	}

	k.serve(r.current)
	return r.bundle, nil
}

func (k *Keeper) serve(p pair) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if bytes.Equal(k.serving.cert, p.cert) {
		return
	}
	k.serving = p
	for _, listener := range k.listeners {
		listener.Enqueue()
	}
}

// Name implements dynamiccertificates.CertKeyContentProvider.
func (k *Keeper) Name() string { return "Secret " + k.Secret.String() }

// CurrentCertKeyContent implements dynamiccertificates.CertKeyContentProvider.
func (k *Keeper) CurrentCertKeyContent() (cert, key []byte) {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.serving.cert, k.serving.key
}

// AddListener implements dynamiccertificates.CertKeyContentProvider.
func (k *Keeper) AddListener(listener dynamiccertificates.Listener) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.listeners = append(k.listeners, listener)
}
