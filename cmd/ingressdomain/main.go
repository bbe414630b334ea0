// Command ingressdomain checks and explains hostname ownership, and serves the
// IngressDomain plugin as a webhook.
package main

import (
	"os"

	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc"
	_ "k8s.io/component-base/logs/json/register"
	_ "k8s.io/component-base/metrics/prometheus/clientgo"

	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/cli"
)

func main() {
	os.Exit(cli.Run(os.Args, os.Stdin, os.Stdout, os.Stderr))
}
