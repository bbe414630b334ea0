package main

import (
	"cmp"
	"strings"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	utilversion "k8s.io/apimachinery/pkg/util/version"
	apiversion "k8s.io/apimachinery/pkg/version"
	"k8s.io/apiserver/pkg/util/compatibility"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	basecompatibility "k8s.io/component-base/compatibility"
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
	baseversion "k8s.io/component-base/version"

	"github.com/ingressdomain/admission/internal/version"
)

// buildInfo is the version that Kubernetes' own build would stamp in. Without linker
// flags, the libraries report a placeholder that kubectl cannot parse.
func buildInfo() apiversion.Info {
	info := baseversion.Get()
	if !strings.HasPrefix(info.GitVersion, "v0.0.0") {
		return info
	}
	kubernetes := cmp.Or(version.Of("k8s.io/kubernetes"), "v"+baseversion.DefaultKubeBinaryVersion+".0")
	parsed := utilversion.MustParse(kubernetes)
	info.Major, info.Minor = utilversion.Itoa(parsed.Major()), utilversion.Itoa(parsed.Minor())
	info.GitVersion = kubernetes + "+ingressdomain." + strings.ReplaceAll(version.Get(), "+", ".")
	info.GitCommit = ""
	return info
}

// correctedVersion serves buildInfo at /version.
type correctedVersion struct {
	basecompatibility.MutableEffectiveVersion
}

func (v correctedVersion) Info() *apiversion.Info {
	info, build := v.MutableEffectiveVersion.Info(), buildInfo()
	info.GitVersion, info.GitCommit = build.GitVersion, build.GitCommit
	return info
}

// registerVersion must run before the server's options are made.
func registerVersion() {
	registry := compatibility.DefaultComponentGlobalsRegistry
	registry.Reset()
	utilruntime.Must(registry.Register(basecompatibility.DefaultKubeComponent,
		correctedVersion{compatibility.DefaultBuildEffectiveVersion()}, utilfeature.DefaultMutableFeatureGate))
}

// registerBuildInfoMetric stands in for component-base/metrics/prometheus/version,
// which would publish the placeholder.
func registerBuildInfoMetric() {
	info := buildInfo()
	gauge := metrics.NewGauge(&metrics.GaugeOpts{
		Name:           "kubernetes_build_info",
		Help:           "Always 1. The labels describe the build of this server.",
		StabilityLevel: metrics.BETA,
		ConstLabels: map[string]string{
			"major": info.Major, "minor": info.Minor,
			"git_version": info.GitVersion, "git_commit": info.GitCommit, "git_tree_state": info.GitTreeState,
			"build_date": info.BuildDate, "go_version": info.GoVersion, "compiler": info.Compiler, "platform": info.Platform,
		},
	})
	legacyregistry.MustRegister(gauge)
	gauge.Set(1)
}
