package cli

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/deploy"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/manifest"
)

func newManifests(s streams) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "manifests --image IMAGE",
		Short: "Print everything that installs the webhook",
		Long: `Print everything that installs the webhook. Its serving certificate comes from
cert-manager, unless you give --tls-secret and --ca-file.`,
		Example: "  ingressdomain manifests --image registry.example.com/ingressdomain:1 | kubectl apply -f -",
		Args:    takes(cobra.NoArgs),
	}
	var o deploy.Options
	flags := cmd.Flags()
	flags.StringVar(&o.Image, "image", "", "image that has the ingressdomain command")
	flags.StringVarP(&o.Namespace, "namespace", "n", "ingressdomain-system", "namespace to create for the webhook")
	flags.StringVar(&o.TLSSecret, "tls-secret", "", "existing kubernetes.io/tls Secret for ingressdomain.NAMESPACE.svc")
	caFile := flags.String("ca-file", "", "CA that signed the certificate in --tls-secret")
	clientCAFile := flags.String("client-ca-file", "", "CA that signed the API server's client certificate; other callers are then refused")
	configFile := flags.String("config", "", "IngressDomainConfiguration file")
	enforcement := addChoice(cmd, "enforcement", "", "", "overrides the configuration's enforcement", string(v1alpha1.EnforcementDeny), string(v1alpha1.EnforcementWarn))
	otherKinds := addOtherKinds(cmd)
	_ = cmd.MarkFlagRequired("image") // The flag exists.
	cmd.MarkFlagsRequiredTogether("tls-secret", "ca-file")

	cmd.RunE = func(*cobra.Command, []string) error {
		var configErr, caErr, clientCAErr error
		o.Config, configErr = s.loadConfig(*configFile)
		if *caFile != "" {
			o.CA, caErr = manifest.ReadFile(*caFile, s.in)
		}
		if *clientCAFile != "" {
			o.ClientCA, clientCAErr = manifest.ReadFile(*clientCAFile, s.in)
		}
		if err := errors.Join(configErr, caErr, clientCAErr); err != nil {
			return err
		}
		o.Config.Enforcement = cmp.Or(v1alpha1.Enforcement(enforcement.value), o.Config.Enforcement)
		overrideKinds(o.Config, otherKinds)

		manifests, err := deploy.Manifests(o)
		if err == nil {
			_, err = s.out.Write(manifests)
		}
		return err
	}
	return cmd
}
