// Package server runs the plugin as a webhook.
package server

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/admission"
	genericserver "k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
	"k8s.io/apiserver/pkg/server/healthz"
	"k8s.io/apiserver/pkg/server/options"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/klog/v2"
	aggregator "k8s.io/kube-aggregator/pkg/client/clientset_generated/clientset/typed/apiregistration/v1"
	"sigs.k8s.io/yaml"

	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/hooks"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/selfcert"
	"github.com/ingressdomain/admission/initializer"
	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/live/source"
	"github.com/ingressdomain/admission/plugin/ingressdomain"
)

// stopTimeout has room to give up the leases.
const stopTimeout = 5 * time.Second

// Server is the settings of a webhook.
type Server struct {
	Cluster *rest.Config
	Config  *config.Configuration
	Serving *options.SecureServingOptions

	// TLSSecret, if set, is the Secret in the home namespace in which the server keeps a
	// certificate of its own making, and replaces it each RotationPeriod.
	TLSSecret      string
	RotationPeriod time.Duration
	// CAFile has the CA of any other certificate, for the hooks.
	CAFile string

	// Revision, if set, has the server write its own hooks. See hooks.Registrar.
	Revision string
	// ClientCAFile, if set, allows direct calls with a certificate from it.
	ClientCAFile string
	// AllowUnknownCallers allows any direct call.
	AllowUnknownCallers bool
	// ShutdownDelay is how long the server stays up, but not ready, after ctx ends.
	ShutdownDelay time.Duration
}

// Run serves until ctx ends, and then drains.
func (s *Server) Run(ctx context.Context) error {
	if errs := s.Serving.Validate(); len(errs) > 0 {
		return errors.Join(errs...)
	}
	var serving *genericserver.SecureServingInfo
	if err := s.Serving.ApplyTo(&serving); err != nil {
		return err
	}
	// Ending an HTTP/2 connection drops the calls that are on their way, and the proxy of an APIService
	// cannot send one again. With HTTP/1.1, a connection has one call at a time and ends after its answer.
	serving.DisableHTTP2 = true
	registrar, err := s.newRegistrar(serving)
	if err != nil {
		return err
	}

	// The rest outlives ctx, until the last review has been answered.
	lifetime, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	plugin, err := s.startPlugin(lifetime, registrar.State)
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	registrar.Loaded = loadedOnce(plugin.Loaded, plugin.Ready)
	var cas []dynamiccertificates.CAContentProvider
	var clientCA dynamiccertificates.CAContentProvider
	if s.ClientCAFile != "" {
		if clientCA, err = dynamiccertificates.NewDynamicCAContentFromFile("client-ca", s.ClientCAFile); err != nil {
			return fmt.Errorf("reading the client CA: %w", err)
		}
		cas = append(cas, clientCA)
	}
	if s.Revision != "" { // Even with a client CA, since the hooks of the last revision may use the APIService.
		proxy, err := newFrontProxy(lifetime, registrar.Client)
		if err != nil {
			return err
		}
		proxy.serve(mux, hooks.Handler(plugin))
		if cas = append(cas, proxy.ca); !registrar.Direct {
			loaded := registrar.Loaded
			registrar.Loaded = func() error { return cmp.Or(proxy.loaded(), loaded()) }
		}
	}
	if len(cas) > 0 {
		serving.ClientCA = dynamiccertificates.NewUnionCAContentProvider(cas...)
	}

	mux.Handle("POST /{hook}", s.direct(plugin, clientCA, registrar))
	mux.Handle("GET /metrics", legacyregistry.Handler())
	probes := http.NewServeMux()
	healthz.InstallLivezHandler(probes, healthz.PingHealthz)
	healthz.InstallReadyzHandler(probes, healthz.NamedCheck("synced", func(*http.Request) error { return registrar.Loaded() }), healthz.NewShutdownHealthz(ctx.Done()))
	mux.Handle("GET /", probes)

	if registrar.Bundle != nil {
		select {
		case <-registrar.Start(lifetime):
		case <-ctx.Done():
			return errors.New("stopped before there was a certificate")
		}
	}
	stop := make(chan struct{})
	drained, _, err := serving.Serve(closingAfter(ctx, mux), hooks.VerdictTimeout, stop)
	if err != nil {
		return err
	}

	<-ctx.Done()
	klog.InfoS("Shutting down", "delay", s.ShutdownDelay)
	time.Sleep(s.ShutdownDelay)
	close(stop)
	<-drained
	end()
	select {
	case <-plugin.Stopped():
	case <-time.After(stopTimeout):
	}
	return nil
}

// newRegistrar also gives serving its own certificate, if it is to have one. The registrar has no Bundle
// if there is nothing for it to keep.
func (s *Server) newRegistrar(serving *genericserver.SecureServingInfo) (*hooks.Registrar, error) {
	cluster := rest.CopyConfig(s.Cluster)
	cluster.QPS = -1 // The registrar has a pace of its own.
	client, clientErr := kubernetes.NewForConfig(cluster)
	dynamicClient, dynamicErr := dynamic.NewForConfig(cluster)
	apis, apisErr := aggregator.NewForConfig(cluster)
	if err := cmp.Or(clientErr, dynamicErr, apisErr); err != nil {
		return nil, err
	}
	r := &hooks.Registrar{
		Client: client, Dynamic: dynamicClient, APIServices: apis.APIServices(), Config: s.Config,
		Revision: s.Revision, Direct: s.ClientCAFile != "", Poll: selfcert.MinPeriod / 5,
	}
	if s.Revision != "" { // It then watches.
		r.State, r.Poll = &source.Hooks{}, min(s.RotationPeriod/5, time.Minute)
	}
	if s.TLSSecret != "" {
		keeper := &selfcert.Keeper{Client: client, Secret: types.NamespacedName{Namespace: s.Config.Home(), Name: s.TLSSecret}, Service: hooks.Name, Period: s.RotationPeriod}
		r.Bundle, serving.Cert = keeper.Renew, keeper
	} else if s.Revision != "" {
		r.Poll = min(r.Poll, 15*time.Second) // A new certificate is served at once, and may need its new CA.
		r.Bundle = func(context.Context, func([]byte) bool) ([]byte, error) { return hooks.ReadBundle(s.CAFile) }
	}
	return r, nil
}

// hosted is what the plugin offers a process of its own.
type hosted interface {
	hooks.Plugin
	SetHooks(*source.Hooks)
	Ready() error
	Loaded() error
	Stopped() <-chan struct{}
}

type hooksInitializer struct{ state *source.Hooks }

func (i hooksInitializer) Initialize(plugin admission.Interface) { plugin.(hosted).SetHooks(i.state) }

func (s *Server) startPlugin(ctx context.Context, state *source.Hooks) (hosted, error) {
	configuration, err := yaml.Marshal(s.Config)
	if err != nil {
		return nil, err
	}
	deps, err := initializer.New(ctx, s.Cluster)
	if err != nil {
		return nil, err
	}
	deps.PluginInitializer = admission.PluginInitializers{deps.PluginInitializer, hooksInitializer{state}}
	plugin, err := deps.Start(ingressdomain.Register, ingressdomain.PluginName, bytes.NewReader(configuration))
	if err != nil {
		return nil, err
	}
	return plugin.(hosted), nil
}

// loadedOnce passes for good once a replica has all its caches, or in the end those that every verdict
// needs. Whatever stops one replica's watch stops them all, and they can still admit the updates that
// widen nothing.
func loadedOnce(all, essential func() error) func() error {
	var loaded atomic.Bool
	began := time.Now()
	return func() error {
		if loaded.Load() {
			return nil
		}
		err := all()
		if err != nil && time.Since(began) > hooks.LoadTimeout {
			err = essential()
		}
		loaded.CompareAndSwap(false, err == nil)
		return err
	}
}

// closingAfter has each connection end with its next answer once ctx has ended. A Service sends no new
// connection to a pod that is leaving, but it leaves the open ones.
func closingAfter(ctx context.Context, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if ctx.Err() != nil {
			w.Header().Set("Connection", "close")
		}
		next.ServeHTTP(w, req)
	})
}
