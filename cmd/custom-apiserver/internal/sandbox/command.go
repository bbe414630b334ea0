// Package sandbox runs the API server on embedded etcd, and shows the plugin at work.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.etcd.io/etcd/client/pkg/v3/fileutil"

	"github.com/ingressdomain/admission/internal/controlplane"
	"github.com/ingressdomain/admission/plugin/ingressdomain"
)

type options struct {
	dir        string
	once       bool
	serverArgs []string
}

// Main runs the sandbox command, and returns its exit code. The running executable
// must be the API server.
func Main(args []string) int {
	var opts options
	cmd := &cobra.Command{
		Use: "sandbox [flags] [-- API server flags]",
		Long: `Run this API server on loopback with embedded etcd, RBAC, the CRDs of Gateway API and
the IngressDomain plugin. The sandbox lets two tenants run some things, switches the
plugin on, makes a few requests as the tenants, prints where the kubeconfigs are, and
serves until Ctrl-C.`,
		Annotations:  map[string]string{cobra.CommandDisplayNameAnnotation: "custom-apiserver sandbox"},
		SilenceUsage: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
				return fmt.Errorf("unexpected argument %q; flags for the API server go after --", args[0])
			}
			opts.serverArgs = args
			return opts.run(cmd.Context(), cmd.OutOrStdout())
		},
	}
	cmd.Flags().StringVar(&opts.dir, "dir", "", "keep data, logs and kubeconfigs in this directory between runs (default: a temporary one)")
	cmd.Flags().BoolVar(&opts.once, "once", false, "exit after the tour")
	cmd.SetArgs(args)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if cmd.ExecuteContext(ctx) != nil {
		return 1
	}
	return 0
}

// run keeps a temporary directory after a failure, for its logs.
func (o options) run(ctx context.Context, out io.Writer) error {
	dir, err := o.makeDir()
	if err != nil {
		return err
	}
	lock, err := fileutil.TryLockFile(filepath.Join(dir, "lock"), os.O_WRONLY|os.O_CREATE, 0o600)
	if errors.Is(err, fileutil.ErrLocked) {
		return fmt.Errorf("another sandbox is running in %s", dir)
	} else if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()

	if err := o.serve(ctx, dir, out); err != nil && ctx.Err() == nil {
		return err
	}
	if o.dir != "" {
		return nil
	}
	fmt.Fprintf(out, "\nRemoving %s. With --dir, a sandbox is kept.\n", dir)
	return os.RemoveAll(dir)
}

func (o options) makeDir() (string, error) {
	if o.dir == "" {
		return os.MkdirTemp("", "ingressdomain-sandbox-")
	}
	dir, err := filepath.Abs(o.dir)
	if err != nil {
		return "", err
	}
	return dir, os.MkdirAll(dir, 0o700)
}

func (o options) serve(ctx context.Context, dir string, out io.Writer) error {
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	port, err := securePort(o.serverArgs)
	if err != nil {
		return err
	}
	plane, err := controlplane.New(dir)
	if err != nil {
		return err
	}

	fmt.Fprintf(out, "Starting etcd and the API server. Their logs are in %s.\n", dir)
	stopEtcd, err := plane.Etcd.Start(ctx)
	if err != nil {
		return err
	}
	defer stopEtcd()
	start := func(args ...string) (*controlplane.Server, error) {
		return plane.StartServer(ctx, controlplane.ServerOptions{Binary: binary, Name: "apiserver", Port: port, Args: append(args, o.serverArgs...)})
	}
	if _, err := os.Stat(kubeconfigIn(dir, "admin")); errors.Is(err, os.ErrNotExist) {
		stock, err := start()
		if err != nil {
			return err
		}
		err = runThings(ctx, stock.Admin, out)
		if stock.Stop(); err != nil {
			return fmt.Errorf("creating what runs before the plugin: %w", err)
		}
	}
	server, err := start("--enable-admission-plugins=" + ingressdomain.PluginName)
	if err != nil {
		return err
	}
	defer server.Stop()

	if err := tour(ctx, server, dir, out); err != nil {
		return err
	}
	if o.dir != "" || !o.once { // Or else they are about to be removed.
		printKubeconfigs(dir, out)
	}
	if o.once {
		return nil
	}
	fmt.Fprintf(out, "\nServing on %s. Press Ctrl-C to stop.\n", server.Admin.Host)
	select {
	case <-ctx.Done():
		return nil
	case <-server.Exited():
		return server.Err()
	}
}

// securePort finds the one server flag that the sandbox's clients must know of.
func securePort(args []string) (int, error) {
	flags := pflag.NewFlagSet("server", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.SetOutput(io.Discard)
	port := flags.Int("secure-port", 0, "")
	err := flags.Parse(args)
	return *port, err
}
