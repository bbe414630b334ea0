package deploy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/authentication/request/x509"
	"k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
	"k8s.io/apiserver/pkg/server/healthz"
	"k8s.io/apiserver/pkg/server/options"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/klog/v2"
	"sigs.k8s.io/yaml"

	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/selfcert"
	"github.com/ingressdomain/admission/initializer"
	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/plugin/ingressdomain"
)

// Server runs the plugin as a webhook.
type Server struct {
	Cluster *rest.Config
	Config  *config.Configuration
	Serving *options.SecureServingOptions
	// TLSSecret, if set, is the Secret in the home namespace in which the server keeps a
	// certificate of its own making, and replaces it each RotationPeriod.
	TLSSecret      string
	RotationPeriod time.Duration
	// ClientCAFile, if set, restricts reviews to callers with a certificate from it.
	ClientCAFile string
	// ShutdownDelay is how long the server stays up, but not ready, after ctx ends.
	ShutdownDelay time.Duration
}

// Run serves until ctx ends, and then drains.
func (s Server) Run(ctx context.Context) error {
	if errs := s.Serving.Validate(); len(errs) > 0 {
		return errors.Join(errs...)
	}
	var serving *server.SecureServingInfo
	if err := s.Serving.ApplyTo(&serving); err != nil {
		return err
	}

	// The plugin outlives ctx, until the last review has been answered.
	pluginCtx, drain := context.WithCancel(context.WithoutCancel(ctx))
	defer drain()
	plugin, err := s.startPlugin(pluginCtx)
	if err != nil {
		return err
	}
	if s.TLSSecret != "" {
		if serving.Cert, err = s.keepCertificate(ctx, pluginCtx); err != nil {
			return err
		}
	}
	var reviews http.Handler
	// Every hook takes every kind, so that while a change of enforcement rolls out, the
	// old replicas still answer where the new configurations send a review.
	others := otherKinds(s.Config, config.KindDeny, config.KindWarn, config.KindIgnore)
	if reviews, err = hooks(plugin, s.Config, coverage{enforced: others, warned: others}); err != nil {
		return err
	}
	if s.ClientCAFile != "" {
		if serving.ClientCA, err = dynamiccertificates.NewDynamicCAContentFromFile("client-ca", s.ClientCAFile); err != nil {
			return fmt.Errorf("reading the client CA: %w", err)
		}
		reviews = authenticated(reviews, serving.ClientCA)
	}

	mux := http.NewServeMux()
	mux.Handle("/", reviews)
	mux.Handle("/metrics", legacyregistry.Handler())
	healthz.InstallLivezHandler(mux, healthz.PingHealthz)
	healthz.InstallReadyzHandler(mux, syncedOnce(plugin), healthz.NewShutdownHealthz(ctx.Done()))

	stop := make(chan struct{})
	drained, _, err := serving.Serve(mux, verdictTimeout, stop)
	if err != nil {
		return err
	}
	<-ctx.Done()
	klog.InfoS("Shutting down", "delay", s.ShutdownDelay)
	time.Sleep(s.ShutdownDelay)
	close(stop)
	<-drained
	return nil
}

// keepCertificate waits for a certificate until ctx ends, and goes on renewing it until lifetime does.
func (s Server) keepCertificate(ctx, lifetime context.Context) (*selfcert.Keeper, error) {
	client, err := kubernetes.NewForConfig(s.Cluster)
	if err != nil {
		return nil, err
	}
	keeper := &selfcert.Keeper{Client: client, Secret: types.NamespacedName{Namespace: s.Config.Home(), Name: s.TLSSecret}, Service: name, Period: s.RotationPeriod}
	select {
	case <-keeper.Start(lifetime):
		return keeper, nil
	case <-ctx.Done():
		return nil, errors.New("stopped before there was a certificate")
	}
}

type readyPlugin interface {
	Plugin
	Ready() error
}

func (s Server) startPlugin(ctx context.Context) (readyPlugin, error) {
	configuration, err := yaml.Marshal(s.Config)
	if err != nil {
		return nil, err
	}
	deps, err := initializer.New(ctx, s.Cluster)
	if err != nil {
		return nil, err
	}
	plugin, err := deps.Start(ingressdomain.Register, ingressdomain.PluginName, bytes.NewReader(configuration))
	if err != nil {
		return nil, err
	}
	return plugin.(readyPlugin), nil
}

// syncedOnce stays ready after the first sync. Whatever stops one replica's watch
// stops them all, and they can still admit the updates that widen nothing.
func syncedOnce(plugin readyPlugin) healthz.HealthChecker {
	var synced atomic.Bool
	return healthz.NamedCheck("synced", func(*http.Request) error {
		if synced.Load() {
			return nil
		}
		err := plugin.Ready()
		synced.CompareAndSwap(false, err == nil)
		return err
	})
}

// authenticated checks the certificate per request, because probes have none.
func authenticated(next http.Handler, ca dynamiccertificates.CAContentProvider) http.Handler {
	authenticator := x509.NewDynamic(ca.VerifyOptions, x509.CommonNameUserConversion)
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if _, ok, _ := authenticator.AuthenticateRequest(req); !ok {
			http.Error(w, "a review needs a client certificate from the client CA", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, req)
	})
}
