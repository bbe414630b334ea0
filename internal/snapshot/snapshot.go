// Package snapshot is what the command-line tool knows of a cluster, from its API or
// from files, and the verdicts that follow from it.
package snapshot

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/manifest"
	"github.com/ingressdomain/admission/internal/verdict"
	"github.com/ingressdomain/admission/plugin/ingressdomain/claims"
	"github.com/ingressdomain/admission/plugin/ingressdomain/config"
	"github.com/ingressdomain/admission/plugin/ingressdomain/hosts"
	"github.com/ingressdomain/admission/plugin/ingressdomain/policy"
)

// Snapshot is a judge, with the objects behind it that commands describe.
type Snapshot struct {
	*verdict.Judge
	Policies map[policy.Ref]*v1alpha1.DomainPolicy
	// Claims maps hosts to namespaces.
	Claims     map[string]string
	Namespaces map[string]labels.Set

	reader hosts.Reader
	// stored has the whole Ingresses that files are about to update.
	stored map[types.NamespacedName]*networkingv1.Ingress
}

// New returns the snapshot of an empty cluster.
func New(cfg *config.Configuration) *Snapshot {
	s := &Snapshot{
		Policies:   map[policy.Ref]*v1alpha1.DomainPolicy{},
		Claims:     map[string]string{},
		Namespaces: map[string]labels.Set{},
		reader:     hosts.NewReader(cfg.Annotations.Hosts, cfg.Annotations.RawConfig),
		stored:     map[types.NamespacedName]*networkingv1.Ingress{},
	}
	for i := range cfg.Policies {
		s.Policies[policy.Ref{Name: cfg.Policies[i].Name, Configured: true}] = &cfg.Policies[i]
	}
	s.Judge = verdict.New(cfg, policy.NewIndex(cfg.UnlistedHosts, cfg.Policies), func(name string) (labels.Set, bool) {
		if set, known := s.Namespaces[name]; known {
			return set, true
		}
		return labels.Set{corev1.LabelMetadataName: name}, false
	})
	return s
}

// Apply adds the policies and Namespaces of files, as kubectl apply would.
func (s *Snapshot) Apply(files *manifest.Set) {
	for _, namespace := range files.Namespaces {
		s.addNamespace(namespace.Object)
	}
	for _, p := range files.Policies {
		compiled, _ := policy.Compile(p.Object) // The reader has validated it.
		s.addPolicy(p.Object, compiled)
	}
}

func (s *Snapshot) addNamespace(namespace *corev1.Namespace) {
	set := labels.Merge(s.Namespaces[namespace.Name], namespace.Labels)
	set[corev1.LabelMetadataName] = namespace.Name
	s.Namespaces[namespace.Name] = set
}

func (s *Snapshot) addPolicy(p *v1alpha1.DomainPolicy, compiled *policy.Policy) {
	s.Policies[policy.Ref{Name: p.Name}] = p
	s.Index.Set(compiled)
}

func (s *Snapshot) addClaim(claim *claims.Claim) {
	s.Claims[claim.Host] = claim.Namespace
	s.Table.SetClaim(claim)
}

// Ingresses returns the stored Ingresses by namespace and name.
func (s *Snapshot) Ingresses() []*claims.Ingress {
	all := s.Table.Ingresses()
	slices.SortFunc(all, func(a, b *claims.Ingress) int { return verdict.CompareNames(a.NamespacedName, b.NamespacedName) })
	return all
}

// Users maps each name and wildcard to the namespaces that use it, sorted.
func Users(ingresses []*claims.Ingress) map[string][]string {
	users := map[string][]string{}
	for _, ing := range ingresses {
		for _, use := range ing.Uses {
			if !use.IsHost() {
				continue
			}
			if at, listed := slices.BinarySearch(users[use.Value], ing.Namespace); !listed {
				users[use.Value] = slices.Insert(users[use.Value], at, ing.Namespace)
			}
		}
	}
	return users
}

// Owners returns the known namespaces that policies allow to use a name, sorted.
func (s *Snapshot) Owners(name string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.Namespaces)), func(namespace string) bool {
		return s.Index.Enforced().Standing(s.Namespace(namespace), name) == policy.Excluded
	})
}
