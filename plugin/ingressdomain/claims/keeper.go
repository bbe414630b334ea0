package claims

import (
	"context"
	"sync"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/feed"
	"github.com/ingressdomain/admission/internal/install"
	"github.com/ingressdomain/admission/plugin/ingressdomain/hosts"
	"github.com/ingressdomain/admission/plugin/ingressdomain/policy"
)

// Policies is what the keeper needs to know of policies and namespaces.
type Policies interface {
	// Ready returns an error if Standing cannot be relied on.
	Ready() error
	// Standing answers from caches.
	Standing(namespace, host string) policy.Standing
	// Live answers from consistent reads that start no earlier than this call.
	Live(ctx context.Context) (LiveStandings, error)
}

// LiveStandings is Standings over reads that can fail.
type LiveStandings func(ctx context.Context, namespace, host string) (policy.Standing, error)

// Keeper takes, backfills and releases claims, and keeps a Table up to date.
type Keeper struct {
	table    *Table
	store    store
	policies Policies
	verifier *Verifier // May be nil.

	ingresses, claims watcher
}

// watcher is a feed into the table.
type watcher interface {
	Run(context.Context)
	Err() error
}

// NewKeeper returns a keeper that has not started. verifier may be nil.
func NewKeeper(table *Table, policies Policies, verifier *Verifier, client kubernetes.Interface, dynamicClient dynamic.Interface) *Keeper {
	reader := hosts.NewReader(table.config.Annotations.Hosts, table.config.Annotations.RawConfig)
	claimClient := dynamicClient.Resource(v1alpha1.HostClaims)
	return &Keeper{
		table:    table,
		store:    &apiStore{claims: claimClient, ingresses: client.NetworkingV1(), reader: reader},
		policies: policies,
		verifier: verifier,
		ingresses: feed.New(client.NetworkingV1().Ingresses(metav1.NamespaceAll), &networkingv1.Ingress{}, feed.Options[*networkingv1.Ingress, *Ingress]{
			Name:   "ingresses",
			Digest: func(ing *networkingv1.Ingress) *Ingress { return Digest(reader, ing) },
			Sink:   feed.Sink[*Ingress]{Replace: table.replaceIngresses, Set: table.SetIngress, Delete: table.deleteIngress},
		}),
		claims: feed.New(claimClient, &unstructured.Unstructured{}, feed.Options[*unstructured.Unstructured, *Claim]{
			Name:   v1alpha1.HostClaims.Resource,
			Digest: DigestClaim,
			Sink:   feed.Sink[*Claim]{Replace: table.replaceClaims, Set: table.SetClaim, Delete: table.deleteClaim},
			Served: install.Served(dynamicClient, v1alpha1.HostClaims),
		}),
	}
}

// Run watches and sweeps until ctx ends.
func (k *Keeper) Run(ctx context.Context) {
	var running sync.WaitGroup
	running.Go(func() { k.ingresses.Run(ctx) })
	running.Go(func() { k.claims.Run(ctx) })
	wait.JitterUntilWithContext(ctx, func(ctx context.Context) {
		if err := k.sweep(ctx); err != nil && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "IngressDomain could not sweep claims, and will retry")
		}
	}, sweepPeriod, 0.2, true)
	running.Wait()
}

// Synced returns, for each half of the table, nil or why it cannot be relied on.
func (k *Keeper) Synced() (ingresses, claims error) {
	return k.ingresses.Err(), k.claims.Err()
}
