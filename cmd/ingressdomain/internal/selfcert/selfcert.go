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
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"
)

const (
	// poll is how long a hook that an upgrade adds can be without its bundle.
	poll = 2 * time.Second
	// MinPeriod lets every replica see one certificate before the next replaces it.
	MinPeriod    = 5 * poll
	fieldManager = "ingressdomain"
)

// Keeper keeps a Secret and the bundles of the webhook configurations, and gives a server its
// certificate.
type Keeper struct {
	Client kubernetes.Interface
	Secret types.NamespacedName
	// Service is the name of the Service in the Secret's namespace, and of both configurations.
	Service string
	Period  time.Duration

	mu        sync.Mutex
	serving   pair
	listeners []dynamiccertificates.Listener
}

var _ dynamiccertificates.CertKeyContentProvider = &Keeper{}

// Start works in the background until ctx ends. The channel is closed once there is a
// certificate, and its bundle is in place.
func (k *Keeper) Start(ctx context.Context) <-chan struct{} {
	started := make(chan struct{})
	start := sync.OnceFunc(func() { close(started) })
	var logged string
	go wait.JitterUntilWithContext(ctx, func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, 5*poll)
		defer cancel()
		if err := k.repair(ctx); err == nil {
			logged = ""
			start()
		} else if !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) && err.Error() != logged {
			logged = err.Error()
			klog.FromContext(ctx).Error(err, "The webhook cannot keep its certificate, and will retry")
		}
	}, poll, 0.2, true)
	return started
}

func (k *Keeper) repair(ctx context.Context) error {
	// The configurations are read first, so that an older bundle can never replace a newer one.
	configurations, err := k.configurations(ctx)
	if err != nil {
		return err
	}
	secrets := k.Client.CoreV1().Secrets(k.Secret.Namespace)
	secret, err := secrets.Get(ctx, k.Secret.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		secret, err = secrets.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: k.Secret.Name}}, metav1.CreateOptions{FieldManager: fieldManager})
	}
	if err != nil {
		return fmt.Errorf("reading the Secret %s: %w", k.Secret, err)
	}
	stored, trusted := ringOf(secret), true
	for _, c := range configurations {
		trusted = trusted && len(k.lacking(c, stored.bundle)) == 0
	}
	r, err := stored.advance(k.Service+"."+k.Secret.Namespace+".svc", time.Now(), k.Period, trusted)
	if err != nil {
		return err
	}
	if data := r.data(); !maps.EqualFunc(data, stored.data(), bytes.Equal) {
		secret.Data = data
		if _, err := secrets.Update(ctx, secret, metav1.UpdateOptions{FieldManager: fieldManager}); err != nil {
			return fmt.Errorf("writing the Secret %s: %w", k.Secret, err)
		}
		klog.FromContext(ctx).Info("The webhook has a new certificate", "secret", k.Secret)
	}

	var errs []error
	for _, c := range configurations {
		errs = append(errs, k.publish(ctx, c, r.bundle))
	}
	k.serve(r.current)
	return errors.Join(errs...)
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
