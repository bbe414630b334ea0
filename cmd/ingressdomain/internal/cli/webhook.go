package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/options"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/component-base/featuregate"
	"k8s.io/component-base/logs"
	logsapi "k8s.io/component-base/logs/api/v1"

	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/deploy"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/selfcert"
)

func newWebhook(s streams) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "webhook",
		Short: "Serve the plugin as an admission webhook",
		Args:  takes(cobra.NoArgs),
	}
	webhook := deploy.Server{Serving: options.NewSecureServingOptions()}
	webhook.Serving.BindPort, webhook.Serving.Required = 8443, true
	logging, rules := logsapi.NewLoggingConfiguration(), clientcmd.NewDefaultClientConfigLoadingRules()

	flags := cmd.Flags()
	webhook.Serving.AddFlags(flags)
	logsapi.AddFlags(logging, flags)
	configFile := flags.String("config", "", "IngressDomainConfiguration file")
	flags.StringVar(&rules.ExplicitPath, "kubeconfig", "", "kubeconfig file (default: as kubectl, or the pod's service account)")
	flags.StringVar(&webhook.ClientCAFile, "client-ca-file", "", "answer reviews only for callers with a certificate from this CA")
	flags.DurationVar(&webhook.ShutdownDelay, "shutdown-delay-duration", 0, "after SIGTERM, keep serving for this long while /readyz fails")
	flags.StringVar(&webhook.TLSSecret, "tls-secret", "", "in place of the files, make a certificate, keep it in this Secret of the home namespace, and keep the hooks' CA bundle")
	flags.DurationVar(&webhook.RotationPeriod, "tls-rotation-period", 90*24*time.Hour, "how often to replace the certificate of --tls-secret")
	// --cert-dir is for a generated certificate, which no API server would trust, so none is generated.
	flags.Lookup("cert-dir").Hidden = true
	flags.Lookup("tls-cert-file").Usage = "serving certificate, which is reloaded when it changes"

	cmd.RunE = func(*cobra.Command, []string) (err error) {
		switch files := webhook.Serving.ServerCert.CertKey; {
		case webhook.TLSSecret == "" && (files.CertFile == "" || files.KeyFile == ""):
			return errors.New("--tls-cert-file and --tls-private-key-file are required, unless --tls-secret is given")
		case webhook.TLSSecret != "" && files.CertFile+files.KeyFile != "":
			return errors.New("--tls-secret cannot be combined with --tls-cert-file or --tls-private-key-file")
		case webhook.RotationPeriod < selfcert.MinPeriod:
			return fmt.Errorf("--tls-rotation-period must be at least %s", selfcert.MinPeriod)
		}
		gates := featuregate.NewFeatureGate()
		if err := errors.Join(logsapi.AddFeatureGates(gates), logsapi.ValidateAndApply(logging, gates)); err != nil {
			return err
		}
		defer logs.FlushLogs()
		if webhook.Config, err = s.loadConfig(*configFile); err != nil {
			return err
		}
		if webhook.Cluster, err = clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, nil).ClientConfig(); err != nil {
			return err
		}
		return webhook.Run(server.SetupSignalContext())
	}
	return cmd
}
