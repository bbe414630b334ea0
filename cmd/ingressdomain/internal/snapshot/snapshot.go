// Package snapshot is what the command-line tool knows of a cluster, from its API or
// from files. It gets its verdicts from the plugin's evaluator.
package snapshot

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/manifest"
	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/policy"
	"github.com/ingressdomain/admission/internal/core/verdict"
)

// Snapshot is a cluster's state, with the objects behind it that commands describe.
type Snapshot struct {
	*verdict.Snapshot
	Config    *config.Configuration
	Index     *policy.Index
	Evaluator *verdict.Evaluator
	Policies  map[policy.Ref]*v1alpha1.DomainPolicy
	// Exemptions are those in force, sorted.
	Exemptions []Exemption
	// Lapsed are the names of the stored ones that have expired, or are invalid.
	Lapsed []string
	// Since has, by name, when a claim's namespace got it, or nil if the claim does not say.
	Since map[string]*metav1.Time
	// Notes tell of what could not be read, where that is no error.
	Notes []string

	reader kinds.Reader
	// stamped is how many of the creation times after unstamped are used up.
	stamped int64
	// compiled has the stored policies as they are in the index.
	compiled map[string]*policy.Policy
	// updated has the whole objects that files are about to update.
	updated map[Key]kinds.APIObject
	// applied has the labels that kubectl has set, and contacts whom to ask. Both are by namespace.
	applied  map[string][]string
	contacts map[string]string
}

// Key identifies an object.
type Key struct {
	Kind *kinds.Kind
	types.NamespacedName
}

// KeyOf returns the key of an object.
func KeyOf(object *kinds.Object) Key { return Key{object.Kind, object.NamespacedName} }

// String leaves out the kind of an Ingress.
func (k Key) String() string {
	if k.Kind == kinds.Ingress() {
		return k.NamespacedName.String()
	}
	return k.Kind.Name() + " " + k.NamespacedName.String()
}

// New returns the snapshot of an empty cluster. It judges as under enforcement: Deny, so
// that a cluster which only warns still shows its violations.
func New(cfg *config.Configuration) *Snapshot {
	s := &Snapshot{
		Snapshot: verdict.NewSnapshot(),
		Config:   cfg,
		Index:    cfg.NewIndex(),
		Policies: map[policy.Ref]*v1alpha1.DomainPolicy{},
		Since:    map[string]*metav1.Time{},
		reader:   kinds.NewReader(cfg.Annotations.Hosts, cfg.Annotations.RawConfig),
		compiled: map[string]*policy.Policy{},
		updated:  map[Key]kinds.APIObject{},
		applied:  map[string][]string{},
		contacts: map[string]string{},
	}
	for i := range cfg.Policies {
		s.Policies[policy.Ref{Name: cfg.Policies[i].Name, Configured: true}] = &cfg.Policies[i]
	}
	enforced := *cfg
	enforced.Enforcement = v1alpha1.EnforcementDeny
	s.Evaluator = verdict.New(&enforced, s.Index, s.State())
	return s
}

// StrictConfig returns the configuration as it would be with every kind enforced.
func (s *Snapshot) StrictConfig() *config.Configuration {
	strict := *s.Config
	strict.Enforcement, strict.OtherKinds, strict.Kinds = v1alpha1.EnforcementDeny, config.KindDeny, nil
	return &strict
}

// Apply adds the policies, exemptions, Namespaces, classes and issuers of files, as kubectl apply would.
func (s *Snapshot) Apply(files *manifest.Set) {
	for _, object := range files.Setup {
		s.Setup.Set(object)
	}
	for _, namespace := range files.Namespaces {
		s.applyNamespace(namespace.Object)
	}
	for _, p := range files.Policies {
		compiled, _ := policy.Compile(p.Object) // The reader has validated it.
		s.addPolicy(p.Object, compiled)
	}
	for _, e := range files.Exemptions {
		s.addExemption(e.Object)
	}
}

func (s *Snapshot) addPolicy(p *v1alpha1.DomainPolicy, compiled *policy.Policy) {
	if !s.Index.Counts(compiled) {
		s.DeletePolicy(p.Name)
		return
	}
	s.Policies[policy.Ref{Name: p.Name}] = p
	s.compiled[p.Name] = compiled
	s.Index.Set(compiled)
}

// DeletePolicy removes a stored policy, and reports whether there was one.
func (s *Snapshot) DeletePolicy(name string) bool {
	_, existed := s.Policies[policy.Ref{Name: name}]
	delete(s.Policies, policy.Ref{Name: name})
	delete(s.compiled, name)
	s.Index.Delete(name)
	return existed
}

// Delete removes a stored object. Its claims stay, as they do in a cluster until the hold is over.
func (s *Snapshot) Delete(key Key) {
	delete(s.updated, key)
	s.SetObject(&kinds.Object{Kind: key.Kind, NamespacedName: key.NamespacedName})
}

// DeleteNamespace removes one with its objects, and reports whether it existed.
func (s *Snapshot) DeleteNamespace(name string) bool {
	_, existed := s.Labels(name)
	s.Snapshot.DeleteNamespace(name)
	maps.DeleteFunc(s.updated, func(key Key, _ kinds.APIObject) bool { return key.Namespace == name })
	return existed
}

// Digests returns what would be stored of objects in files, with their default hosts and with the ages that Admit gives them.
func (s *Snapshot) Digests(objects []manifest.Object) []*kinds.Object {
	digests, created := make([]*kinds.Object, len(objects)), s.creationTimes(objects)
	for i, found := range objects {
		if digests[i] = found.Digest; found.Whole != nil {
			digests[i] = s.reader.Digest(found.Digest.Kind, s.withDefaultHost(found, nil))
		}
		digests[i].Created = created[i]
	}
	return digests
}

// ClaimOf returns the namespace in a name's claim, or "" if it has none.
func (s *Snapshot) ClaimOf(name string) string {
	if claim := s.Claim(name); claim != nil {
		return claim.Namespace
	}
	return ""
}

// Users maps each name and wildcard to the namespaces that use it by more than a mention, sorted.
func Users(objects []*kinds.Object) map[string][]string {
	users := map[string][]string{}
	for _, object := range objects {
		for _, use := range object.Uses {
			if !use.CanHold() {
				continue
			}
			if at, listed := slices.BinarySearch(users[use.Value], object.Namespace); !listed {
				users[use.Value] = slices.Insert(users[use.Value], at, object.Namespace)
			}
		}
	}
	return users
}

// Owners returns the known namespaces that policies allow to use a name, sorted.
func (s *Snapshot) Owners(name string) []string {
	return slices.DeleteFunc(s.Namespaces(), func(namespace string) bool {
		return s.Index.Enforced().Standing(s.Evaluator.Namespace(namespace), name) == policy.Excluded
	})
}
