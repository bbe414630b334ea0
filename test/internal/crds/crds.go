// Package crds installs the CRDs of other projects on a real server.
package crds

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ingressdomain/admission/internal/controlplane"
	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
	"github.com/ingressdomain/admission/test/internal/request"
)

// GatewayAPI returns CRDs of a channel, from the Gateway API module in go.mod.
func GatewayAPI(t testing.TB, channel string, resources ...string) []*unstructured.Unstructured {
	cmd := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/gateway-api")
	cmd.Dir = fixture.Root()
	module, err := cmd.Output()
	fixture.Must(t, err)
	var all []*unstructured.Unstructured
	for _, resource := range resources {
		text, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(module)), "config", "crd", channel, "gateway.networking.k8s.io_"+resource+".yaml"))
		fixture.Must(t, err)
		all = append(all, cluster.Objects(t, string(text))...)
	}
	return all
}

// Schemaless returns a CRD for a type of fixture.Object, which lets any content through.
func Schemaless(t testing.TB, ofType string) *unstructured.Unstructured {
	example := fixture.Object(ofType, "", "", "")
	resource := fixture.ResourceOf(example)
	return cluster.Objects(t, fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
		metadata: {name: %[2]s.%[3]s, annotations: {api-approved.kubernetes.io: unapproved}},
		spec: {group: %[3]s, scope: Namespaced, names: {kind: %[1]s, plural: %[2]s},
			versions: [{name: %[4]s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`,
		example.GetKind(), resource.Resource, resource.Group, resource.Version))[0]
}

// Install creates CRDs, and returns once all are established.
func Install(t testing.TB, s *cluster.Server, crds ...*unstructured.Unstructured) {
	var installs errgroup.Group
	for _, crd := range crds {
		installs.Go(func() error {
			if err := request.Create(context.Background(), s.Client, crd).Err; err != nil {
				return err
			}
			return controlplane.AwaitCRD(context.Background(), s.Admin, crd.GetName())
		})
	}
	fixture.Must(t, installs.Wait())
}
