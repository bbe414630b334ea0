package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	genericserver "k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/options"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/component-base/featuregate"
	"k8s.io/component-base/logs"
	logsapi "k8s.io/component-base/logs/api/v1"
	"sigs.k8s.io/yaml"

	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/hooks"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/selfcert"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/server"
)

func newWebhook(s streams) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "webhook",
		Short: "Serve the plugin as an admission webhook",
		Args:  takes(cobra.NoArgs),
	}
	cmd.AddCommand(newWebhookHooks(s), newWebhookWait(s))
	webhook := server.Server{Serving: options.NewSecureServingOptions()}
	webhook.Serving.BindPort, webhook.Serving.Required = 8443, true
	logging, cluster := logsapi.NewLoggingConfiguration(), addKubeconfig(cmd)

	flags := cmd.Flags()
	webhook.Serving.AddFlags(flags)
	logsapi.AddFlags(logging, flags)
	configFile := flags.String("config", "", "IngressDomainConfiguration file")
	flags.StringVar(&webhook.Revision, "revision", "", "write the hooks once every pod has this revision, and take the API server's calls by an APIService; the chart sets it")
	flags.StringVar(&webhook.ClientCAFile, "client-ca-file", "", "answer direct calls that have a certificate from this CA")
	flags.BoolVar(&webhook.AllowUnknownCallers, "allow-unknown-callers", false, "answer anyone who reaches the port, who can then take names for any namespace")
	flags.DurationVar(&webhook.ShutdownDelay, "shutdown-delay-duration", 0, "after SIGTERM, keep serving for this long while /readyz fails")
	flags.StringVar(&webhook.TLSSecret, "tls-secret", "", "in place of the files, make a certificate, keep it in this Secret of the home namespace, and keep the hooks' CA bundle")
	flags.DurationVar(&webhook.RotationPeriod, "tls-rotation-period", 90*24*time.Hour, "how often to replace the certificate of --tls-secret")
	flags.StringVar(&webhook.CAFile, "tls-ca-file", "", "with --revision, the CA that signed --tls-cert-file")
	// These do nothing. No API server would trust a certificate generated into a folder, and HTTP/2 is off.
	for _, name := range []string{"cert-dir", "disable-http2-serving", "http2-max-streams-per-connection"} {
		flags.Lookup(name).Hidden = true
	}
	flags.Lookup("tls-cert-file").Usage = "serving certificate, which is reloaded when it changes"
	cmd.MarkFlagsMutuallyExclusive("allow-unknown-callers", "client-ca-file")

	cmd.RunE = func(*cobra.Command, []string) (err error) {
		switch files := webhook.Serving.ServerCert.CertKey; {
		case webhook.TLSSecret == "" && (files.CertFile == "" || files.KeyFile == ""):
			return errors.New("--tls-cert-file and --tls-private-key-file are required, unless --tls-secret is given")
		case webhook.TLSSecret != "" && files.CertFile+files.KeyFile != "":
			return errors.New("--tls-secret cannot be combined with --tls-cert-file or --tls-private-key-file")
		case webhook.RotationPeriod < selfcert.MinPeriod:
			return fmt.Errorf("--tls-rotation-period must be at least %s", selfcert.MinPeriod)
		case webhook.Revision != "" && webhook.TLSSecret+webhook.CAFile == "":
			return errors.New("--revision needs --tls-secret or --tls-ca-file")
		case webhook.Revision+webhook.ClientCAFile == "" && !webhook.AllowUnknownCallers:
			return errors.New("nobody could call the webhook: give --client-ca-file, or --allow-unknown-callers if only the API server can reach the port")
		}
		gates := featuregate.NewFeatureGate()
		if err := errors.Join(logsapi.AddFeatureGates(gates), logsapi.ValidateAndApply(logging, gates)); err != nil {
			return err
		}
		defer logs.FlushLogs()
		if webhook.Config, err = s.loadConfig(*configFile); err != nil {
			return err
		}
		if webhook.Cluster, err = cluster(); err != nil {
			return err
		}
		return webhook.Run(genericserver.SetupSignalContext())
	}
	return cmd
}

func addKubeconfig(cmd *cobra.Command) func() (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	cmd.Flags().StringVar(&rules.ExplicitPath, "kubeconfig", "", "kubeconfig file (default: as kubectl, or the pod's service account)")
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, nil).ClientConfig
}

func newWebhookHooks(s streams) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hooks URL",
		Short: "Print the hooks for a webhook that you run yourself",
		Args:  takes(cobra.ExactArgs(1)),
	}
	configFile := cmd.Flags().String("config", "", "IngressDomainConfiguration file")
	caFile := cmd.Flags().String("tls-ca-file", "", "CA that signed the webhook's certificate (default: the API server's own roots)")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		cfg, err := s.loadConfig(*configFile)
		if err != nil {
			return err
		}
		client := registrationv1.WebhookClientConfig{URL: &args[0]}
		if *caFile != "" {
			if client.CABundle, err = hooks.ReadBundle(*caFile); err != nil {
				return err
			}
		}
		validating, mutating := hooks.Configurations(cfg, client)
		first, firstErr := yaml.Marshal(mutating)
		second, secondErr := yaml.Marshal(validating)
		if err = errors.Join(firstErr, secondErr); err == nil {
			_, err = fmt.Fprintf(s.out, "%s---\n%s", first, second)
		}
		return err
	}
	return cmd
}

func newWebhookWait(s streams) *cobra.Command {
	cmd := &cobra.Command{
		Use:    "wait NAMESPACE REVISION",
		Short:  "Wait until the chart's pods have written their hooks",
		Args:   takes(cobra.ExactArgs(2)),
		Hidden: true,
	}
	cluster := addKubeconfig(cmd)
	timeout := cmd.Flags().Duration("timeout", 4*time.Minute, "how long to wait")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		config, err := cluster()
		if err != nil {
			return err
		}
		client, err := kubernetes.NewForConfig(config)
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), *timeout)
		defer cancel()
		if err = hooks.Await(ctx, client, args[0], args[1]); err == nil {
			fmt.Fprintln(s.out, "The hooks are in place.")
		}
		return err
	}
	return cmd
}
