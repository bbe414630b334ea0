package verdict

import (
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/ingressdomain/admission/internal/core/hosts"
	"github.com/ingressdomain/admission/internal/core/inventory"
	"github.com/ingressdomain/admission/internal/core/kinds"
)

// State is what is known of a cluster besides its policies. The plugin makes it of its caches,
// and the tool of a Snapshot.
type State struct {
	Namespaces Namespaces
	Claims     Claims
	Objects    *inventory.Inventory
	// Setup has the objects of kinds.SetupKinds.
	Setup *inventory.Inventory
	// MayHaveTraefik, if set, reports whether Traefik's CRDs are served, or Setup has yet to be read.
	MayHaveTraefik func() bool
	// Adopting, if set, reports whether an adoption may yet change the verdicts on a kind.
	Adopting func(*kinds.Kind) bool
	// UnadoptedRules, if set, returns those of policy.LaterRules that have yet to be adopted.
	UnadoptedRules func() []hosts.Rule
}

// Namespaces are those of a cluster.
type Namespaces interface {
	// Labels returns the labels of a namespace, and whether it is known.
	Labels(namespace string) (labels.Set, bool)
}

// Claims are those of a cluster.
type Claims interface {
	// Claim returns nil if the name has none.
	Claim(name string) *Claim
	// ClaimsOf counts the claims of a namespace.
	ClaimsOf(namespace string) int
	// ClaimsBelow returns the claimed names that have one label before a domain.
	ClaimsBelow(domain string) []string
}

// Claim is what a HostClaim says.
type Claim struct {
	Namespace string
	// Unverified is set if the verifier has not said yes to it.
	Unverified bool
	// Unrouted is set if no route has kept it.
	Unrouted bool
	// NamespaceGone is set if its namespace does not exist.
	NamespaceGone bool
	// Since is when its namespace got it, in Unix seconds, or zero if that is not known.
	Since int64
	// FreesIn is the rest of the hold, once the claim is known to be unused.
	FreesIn time.Duration
}
