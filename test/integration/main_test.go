// Package integration tests the built binaries against real etcd, as tenants would
// use them.
package integration

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
)

func TestMain(m *testing.M) {
	// This saves the servers a third of their processor time.
	if err := os.Setenv("GOGC", "400"); err != nil {
		panic(err)
	}
	cluster.Main(m)
}

var scale = flag.Int("scale", 1, "multiplies the rounds of the tests that look for a race, and the teams of the rollout")

func rounds(n int) int { return n * *scale }

const (
	admitted = "admitted"
	warned   = "warned"
	alias    = "nginx.ingress.kubernetes.io/server-alias"

	sharedConfiguration = `exemptNamespaces: [exempt], claims: {hold: 90s}, annotations: {hosts: [example.com/hosts]},
		otherKinds: Deny, kinds: [{resource: tlsroutes.gateway.networking.k8s.io, enforcement: Warn}, ` + ownKinds + `],
		policies: [{metadata: {name: configured}, spec: {hosts: [configured.test]}}]`
)

type inTreeCluster struct {
	first, second *cluster.Server
	auditLog      string
}

// inTree is two API servers with the plugin, on one etcd. Here and in hooked, the CRDs of
// other projects are installed while the plugin runs.
var inTree = cluster.Shared(func(t testing.TB) *inTreeCluster {
	c := cluster.New(t)
	auditLog, plugin := filepath.Join(c.Dir, "audit.log"), c.Plugin(t, sharedConfiguration)
	auditPolicy := c.WriteFile(t, "audit.yaml", "apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: Metadata, namespaces: [audited]}]")
	first := c.Start(t, append(plugin, "--audit-policy-file="+auditPolicy, "--audit-log-path="+auditLog)...)
	installGatewayAPI(t, first)
	installOtherKinds(t, first)
	return &inTreeCluster{first, c.Start(t, plugin...).Synced(t), auditLog}
})

// hooked is an API server without the plugin, and the webhook. One replica gets all
// requests but those of namespaces whose names begin with "other".
var hooked = cluster.Shared(func(t testing.TB) *cluster.Installation {
	in := cluster.InstallWebhook(t, cluster.New(t).Start(t), sharedConfiguration)
	in.Route(t, "ingressdomain", in.StartReplica(t), `!request.?namespace.orValue("").startsWith("other")`)
	installGatewayAPI(t, in.Server)
	installOtherKinds(t, in.Server)
	in.Enforcing(t, metav1.NamespaceDefault)
	return in
})

// holder returns the namespace of a host's claim, or "" if there is none.
func holder(t *testing.T, s *cluster.Server, host string) string {
	claim, err := s.Claims().Get(t.Context(), host, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return ""
	}
	fixture.Must(t, err)
	namespace, _, _ := unstructured.NestedString(claim.Object, "spec", "namespace")
	return namespace
}

func equal[T comparable](got, want T) error {
	if got != want {
		return fmt.Errorf("got %v, want %v", got, want)
	}
	return nil
}
