// Command custom-apiserver is kube-apiserver with the IngressDomain admission plugin
// compiled in.
package main

import (
	"os"
	_ "time/tzdata" // CronJobs may name a time zone.

	"k8s.io/component-base/cli"
	_ "k8s.io/component-base/logs/json/register"
	_ "k8s.io/component-base/metrics/prometheus/clientgo"

	"github.com/ingressdomain/admission/cmd/custom-apiserver/internal/sandbox"
)

func main() {
	// The sandbox is not a cobra subcommand, because one would make the server refuse
	// the empty arguments that kube-apiserver tolerates, and would inherit its help.
	if len(os.Args) > 1 && os.Args[1] == "sandbox" {
		os.Exit(sandbox.Main(os.Args[2:]))
	}
	os.Exit(cli.Run(newServerCommand()))
}
