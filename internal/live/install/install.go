package install

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/live/feed"
)

const (
	// FieldManager is that of all the plugin's writes.
	FieldManager = "ingressdomain"
	// quietPeriod is how long failures are expected: the server is still starting.
	quietPeriod     = 30 * time.Second
	republishPeriod = 30 * time.Second
)

// errLost is why an Installer leaves the DomainPolicy CRD absent.
var errLost = fmt.Errorf("the CustomResourceDefinition %s was deleted, and the policies with it", v1alpha1.DomainPolicies.GroupResource())

// Installer installs or upgrades the CRDs, their guard and the roles, and publishes the configuration.
//
// It does not put back a DomainPolicy CRD that was deleted. The policies went with it,
// and an empty CRD in its place would free their names. The published configuration
// tells that from a first install, since it is written only once the CRD exists.
type Installer struct {
	Client        kubernetes.Interface
	DynamicClient dynamic.Interface
	Config        *config.Configuration

	lost atomic.Bool
}

// Run retries each step until it succeeds or ctx ends. With a home namespace, it runs until then.
func (i *Installer) Run(ctx context.Context) {
	var steps sync.WaitGroup
	steps.Go(func() {
		persist(ctx, func() error {
			err := ensureCRDs(ctx, i.DynamicClient, i.firstInstall)
			i.lost.Store(errors.Is(err, errLost))
			return err
		})
	})
	steps.Go(func() { persist(ctx, func() error { return ensureOthers(ctx, i.DynamicClient) }) })
	steps.Go(func() {
		i.publish(ctx)
		if i.Config.HomeNamespace != "" {
			wait.UntilWithContext(ctx, i.republish, republishPeriod)
		}
	})
	steps.Wait()
}

// Err returns an error while the installer leaves the DomainPolicy CRD absent.
func (i *Installer) Err() error {
	if i.lost.Load() {
		return fmt.Errorf("%w; a cluster administrator must restore both, or delete the ConfigMap %s/%s to start with no policies", errLost, i.Config.Home(), config.PublishedName)
	}
	return nil
}

// firstInstall returns nil if a DomainPolicy CRD that was just found absent may be created.
func (i *Installer) firstInstall(ctx context.Context) error {
	published, err := i.Client.CoreV1().ConfigMaps(i.Config.Home()).Get(ctx, config.PublishedName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && len(published.Data) == 0 {
		return nil
	} else if err != nil {
		return err
	}
	// Another server may have installed both since the CRD was read.
	if err := Served(i.DynamicClient, v1alpha1.DomainPolicies)(ctx); !errors.Is(err, feed.ErrGone) {
		return err
	}
	return errLost
}

func persist(ctx context.Context, step func() error) {
	start := time.Now()
	backoff := wait.Backoff{Duration: 100 * time.Millisecond, Factor: 1.2, Jitter: 0.2, Steps: 100, Cap: 10 * time.Second}
	_ = backoff.DelayFunc().Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		err := step()
		if err != nil && time.Since(start) > quietPeriod {
			klog.FromContext(ctx).Error(err, "IngressDomain could not finish installing, and will retry")
		}
		return err == nil, nil
	})
}

func (i *Installer) publish(ctx context.Context) {
	data, err := i.Config.Published()
	if err != nil {
		klog.FromContext(ctx).Error(err, "IngressDomain could not publish its configuration")
		return
	}
	configMap := corev1apply.ConfigMap(config.PublishedName, i.Config.Home()).WithData(data)
	persist(ctx, func() error {
		if err := Served(i.DynamicClient, v1alpha1.DomainPolicies)(ctx); err != nil {
			return err
		}
		if _, err := i.Record(ctx); err != nil {
			return err
		}
		_, err := i.Client.CoreV1().ConfigMaps(i.Config.Home()).Apply(ctx, configMap, metav1.ApplyOptions{FieldManager: FieldManager, Force: true})
		return err
	})
}

// republish fills a ConfigMap that the chart's empty one has replaced. It leaves any other
// content, or replicas with different configurations would take turns.
func (i *Installer) republish(ctx context.Context) {
	published, err := i.Client.CoreV1().ConfigMaps(i.Config.Home()).Get(ctx, config.PublishedName, metav1.GetOptions{})
	if err == nil && len(published.Data) == 0 {
		i.publish(ctx)
	}
}
