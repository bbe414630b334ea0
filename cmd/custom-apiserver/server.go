package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apiserver/pkg/admission/plugin/resourcequota"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/flagz"
	genericoptions "k8s.io/apiserver/pkg/server/options"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/rest"
	cliflag "k8s.io/component-base/cli/flag"
	"k8s.io/component-base/cli/globalflag"
	"k8s.io/component-base/logs"
	logsapi "k8s.io/component-base/logs/api/v1"
	"k8s.io/component-base/term"
	"k8s.io/component-base/version/verflag"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/cmd/kube-apiserver/app"
	"k8s.io/kubernetes/cmd/kube-apiserver/app/options"

	"github.com/ingressdomain/admission/plugin/ingressdomain"
)

// newServerCommand stands in for app.NewAPIServerCommand, which hides the options
// that a plugin must be added to.
func newServerCommand() *cobra.Command {
	registerVersion()
	opts := options.NewServerRunOptions()
	addPlugin(opts.Admission.GenericAdmission)

	cmd := &cobra.Command{
		Use: "custom-apiserver",
		Long: `The Kubernetes API server, with the IngressDomain admission plugin compiled in.
Until --enable-admission-plugins names IngressDomain, it is the stock kube-apiserver.

To try it without a cluster, run "custom-apiserver sandbox".`,
		SilenceUsage: true,
		Args: func(cmd *cobra.Command, args []string) error {
			return cobra.NoArgs(cmd, slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "" }))
		},
		// This must come before cli.Run sets up logging, which reads feature gates.
		PersistentPreRunE: func(*cobra.Command, []string) error {
			rest.SetDefaultWarningHandler(rest.NoWarnings{}) // The server's clients call itself.
			return opts.GenericServerRunOptions.ComponentGlobalsRegistry.Set()
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return run(cmd, opts) },
	}

	sections := opts.Flags()
	opts.Flagz = flagz.NamedFlagSetsReader{FlagSets: sections}
	verflag.AddFlags(sections.FlagSet("global"))
	globalflag.AddGlobalFlags(sections.FlagSet("global"), cmd.Name(), logs.SkipLoggingConfigurationFlags())
	for _, section := range sections.FlagSets {
		cmd.Flags().AddFlagSet(section)
	}
	width, _, _ := term.TerminalSize(cmd.OutOrStdout()) // With no terminal, lines are not wrapped.
	cliflag.SetUsageAndHelpFunc(cmd, sections, width)
	return cmd
}

func addPlugin(admission *genericoptions.AdmissionOptions) {
	ingressdomain.Register(admission.Plugins)
	order := slices.Clone(admission.RecommendedPluginOrder)
	admission.RecommendedPluginOrder = slices.Insert(order, slices.Index(order, resourcequota.PluginName), ingressdomain.PluginName)
	admission.DefaultOffPlugins.Insert(ingressdomain.PluginName)
}

func run(cmd *cobra.Command, opts *options.ServerRunOptions) error {
	switch cmd.Flags().Lookup("version").Value.String() {
	case string(verflag.VersionTrue):
		_, err := fmt.Fprintln(cmd.OutOrStdout(), "Kubernetes", buildInfo())
		return err
	case string(verflag.VersionRaw):
		_, err := fmt.Fprintf(cmd.OutOrStdout(), "%#v\n", buildInfo())
		return err
	}

	if err := logsapi.ValidateAndApply(opts.Logs, utilfeature.DefaultFeatureGate); err != nil {
		return err
	}
	cliflag.PrintFlags(cmd.Flags())
	klog.InfoS("Starting custom-apiserver", "version", buildInfo().GitVersion)

	ctx := genericapiserver.SetupSignalContext()
	completed, err := opts.Complete(ctx)
	if err != nil {
		return err
	}
	if errs := completed.Validate(); len(errs) > 0 {
		return utilerrors.NewAggregate(errs)
	}
	utilfeature.DefaultMutableFeatureGate.AddMetrics()
	opts.GenericServerRunOptions.ComponentGlobalsRegistry.AddMetrics()
	registerBuildInfoMetric()
	return app.Run(ctx, completed)
}
