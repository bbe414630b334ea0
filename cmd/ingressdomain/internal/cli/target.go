package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/manifest"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/snapshot"
	"github.com/ingressdomain/admission/internal/core/config"
)

// target is the cluster and the configuration that a command works on.
type target struct {
	streams
	configFile string
	otherKinds *choice
	namespace  string
	kubeconfig clientcmd.ClientConfig
	connection *pflag.FlagSet
	files      manifest.Options
	// piped is standard input, which a command may need twice.
	piped []byte
}

// addTarget adds --config and kubectl's flags, and -n if there is a usage for it.
func addTarget(cmd *cobra.Command, s streams, namespaceUsage string) *target {
	t := &target{streams: s, connection: pflag.NewFlagSet("connection", pflag.ContinueOnError)}
	flags := cmd.Flags()
	flags.StringVar(&t.configFile, "config", "", "IngressDomainConfiguration file")
	t.otherKinds = addOtherKinds(cmd)
	if namespaceUsage != "" {
		flags.StringVarP(&t.namespace, "namespace", "n", "", namespaceUsage)
		cmd.PreRunE = func(*cobra.Command, []string) error {
			if t.namespace != "" && len(validation.IsDNS1123Label(t.namespace)) > 0 {
				return fmt.Errorf("%q is not a namespace name", t.namespace)
			}
			return nil
		}
	}

	rules, overrides := clientcmd.NewDefaultClientConfigLoadingRules(), &clientcmd.ConfigOverrides{}
	t.connection.StringVar(&rules.ExplicitPath, "kubeconfig", "", "kubeconfig file")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	// An empty name leaves a flag out. Here, --cluster and -n mean something else.
	names.ContextOverrideFlags.ClusterName.LongName, names.ContextOverrideFlags.Namespace.LongName = "", ""
	names.AuthOverrideFlags.Username.LongName, names.AuthOverrideFlags.Password.LongName = "", ""
	clientcmd.BindOverrideFlags(overrides, t.connection, names)
	flags.AddFlagSet(t.connection)
	t.kubeconfig = clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)
	return t
}

// loadConfig returns the defaults if there is no file.
func (s streams) loadConfig(file string) (*config.Configuration, error) {
	if file == "" {
		return config.Load(nil)
	}
	text, err := manifest.ReadFile(file, s.in)
	if err != nil {
		return nil, err
	}
	cfg, err := config.Load(bytes.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return cfg, nil
}

// offline returns the snapshot of an empty cluster, and the objects in paths.
func (t *target) offline(paths []string) (*snapshot.Snapshot, *manifest.Set, error) {
	var unused []string
	t.connection.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			unused = append(unused, "--"+flag.Name)
		}
	})
	if len(unused) > 0 {
		return nil, nil, fmt.Errorf("%s would have no effect: files and a cluster are read together only with --cluster", strings.Join(unused, ", "))
	}
	cfg, err := t.ownConfig()
	if err != nil {
		return nil, nil, err
	}
	files, err := t.readFiles(paths, metav1.NamespaceDefault, cfg)
	return snapshot.New(cfg), files, err
}

// ownConfig returns the configuration that the flags give.
func (t *target) ownConfig() (*config.Configuration, error) {
	cfg, err := t.loadConfig(t.configFile)
	if err == nil {
		overrideKinds(cfg, t.otherKinds)
	}
	return cfg, err
}

// addFileFlags is for a command that reads manifests.
func (t *target) addFileFlags(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&t.files.Exclude, "exclude", nil, "pass over the files and folders that match this glob, in which ** spans folders; may be repeated")
	cmd.Flags().StringVar(&t.files.SourceRoot, "source-root", "", "the chart whose output is on standard input, or the folder that holds it")
}

// readFiles gives namespace to the objects that have none, unless -n gives one.
func (t *target) readFiles(paths []string, namespace string, cfg *config.Configuration) (*manifest.Set, error) {
	for _, glob := range t.files.Exclude {
		if !doublestar.ValidatePattern(glob) {
			return nil, fmt.Errorf("--exclude %q is no valid glob", glob)
		}
	}
	if slices.Contains(paths, "-") && t.piped == nil {
		var err error
		if t.piped, err = manifest.ReadFile("-", t.in); err != nil {
			return nil, err
		}
	}
	options := t.files
	options.Config, options.Stdin, options.Namespace = cfg, bytes.NewReader(t.piped), cmp.Or(t.namespace, namespace)
	return manifest.Read(paths, options), nil
}

// onlineWithFiles returns the cluster, and the files that are about to be applied to it.
func (t *target) onlineWithFiles(ctx context.Context, paths []string) (*snapshot.Snapshot, *manifest.Set, error) {
	namespace, _, err := t.kubeconfig.Namespace()
	if err != nil {
		return nil, nil, err
	}
	t.files.Whole = true
	cluster, cfg, err := t.connect(ctx)
	if err != nil {
		return nil, nil, err
	}
	files, err := t.readFiles(paths, namespace, cfg)
	if err != nil {
		return nil, nil, err
	}
	updated := sets.New[snapshot.Key]()
	for _, found := range files.Objects {
		updated.Insert(snapshot.KeyOf(found.Digest))
	}
	state, err := t.load(ctx, cluster, cfg, updated)
	return state, files, err
}

func (t *target) cluster() (*snapshot.Cluster, error) {
	restConfig, err := t.kubeconfig.ClientConfig()
	if err != nil {
		return nil, err
	}
	return snapshot.Connect(restConfig)
}

// connect returns the cluster, and the configuration to judge it by.
func (t *target) connect(ctx context.Context) (*snapshot.Cluster, *config.Configuration, error) {
	cluster, err := t.cluster()
	if err != nil {
		return nil, nil, err
	}
	if t.configFile == "" {
		cfg, err := cluster.PublishedConfig(ctx, func(text string) { t.notef("note: %s", text) })
		if err != nil {
			return nil, nil, err
		} else if cfg != nil {
			overrideKinds(cfg, t.otherKinds)
			return cluster, cfg, nil
		}
		t.notef("note: the plugin has published no configuration in this cluster, or its hooks are gone, so nothing may be enforced and the defaults are assumed")
	}
	cfg, err := t.ownConfig()
	return cluster, cfg, err
}

// online reads the cluster.
func (t *target) online(ctx context.Context) (*snapshot.Snapshot, error) {
	cluster, cfg, err := t.connect(ctx)
	if err != nil {
		return nil, err
	}
	return t.load(ctx, cluster, cfg, nil)
}

// load reads the cluster, shows the progress, and prints what could not be read.
func (t *target) load(ctx context.Context, cluster *snapshot.Cluster, cfg *config.Configuration, updated sets.Set[snapshot.Key]) (*snapshot.Snapshot, error) {
	progress, done := t.progress()
	state, err := cluster.Load(ctx, cfg, updated, progress)
	done()
	if err != nil {
		return nil, err
	}
	for _, note := range state.Notes {
		t.notef("note: %s", note)
	}
	return state, nil
}

// onlineWithin is online for a command whose output -n narrows. It fails if that namespace does
// not exist, because a misspelt one would otherwise look clean.
func (t *target) onlineWithin(ctx context.Context) (*snapshot.Snapshot, error) {
	state, err := t.online(ctx)
	if err != nil {
		return nil, err
	}
	return state, t.checkNamespace(state)
}

func (t *target) checkNamespace(state *snapshot.Snapshot) error {
	if _, known := state.Labels(t.namespace); t.namespace != "" && !known {
		return fmt.Errorf("the cluster has no namespace %q", t.namespace)
	}
	return nil
}

// progress counts objects on standard error, if that is a terminal.
func (s streams) progress() (step, done func()) {
	if file, ok := s.err.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return func() {}, func() {}
	}
	var count atomic.Int64
	fmt.Fprint(s.err, "Reading the cluster")
	step = func() {
		if n := count.Add(1); n%500 == 0 {
			fmt.Fprintf(s.err, "\rReading the cluster: %d objects", n)
		}
	}
	return step, func() { fmt.Fprint(s.err, "\r\x1b[K") }
}

func (s streams) noteIfWarn(cfg *config.Configuration) {
	if cfg.Enforcement == v1alpha1.EnforcementWarn {
		s.notef("note: the configuration has enforcement: Warn, so the cluster only warns of violations")
	}
}
