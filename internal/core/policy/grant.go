package policy

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/ingressdomain/admission/api/v1alpha1"
	"github.com/ingressdomain/admission/internal/core/hosts"
)

// The bounds of a grant, which tenants write.
const (
	maxGrantItems  = 100
	maxGrantTerms  = 8
	maxGrantValues = 20
)

// Grant is whom a DomainGrant lends to, and which paths. Its hosts are its object's uses. It is
// immutable.
type Grant struct {
	audience
	paths    []prefix
	handOver bool
	weight   int
}

// CompileGrant applies the rules of the CRD schema, and returns nil with any error.
func CompileGrant(spec *v1alpha1.DomainGrantSpec, path *field.Path) (*Grant, field.ErrorList) {
	errs := slices.Concat(
		validateSet(spec.Hosts, maxGrantItems, path.Child("hosts"), validateHost),
		validateSet(spec.Namespaces, maxGrantItems, path.Child("namespaces"), validateNamespace),
		validateSelector(spec.NamespaceSelector, maxGrantTerms, maxGrantValues, path.Child("namespaceSelector")),
		validateSet(spec.Paths, maxScopeItems, path.Child("paths"), validatePrefix),
	)
	// A verdict gathers the paths of every grant for each of its hosts.
	if len(spec.Hosts)*len(spec.Paths) > maxGrantItems {
		errs = append(errs, field.Forbidden(path.Child("paths"), "the number of hosts times the number of paths may be at most 100"))
	}
	if spec.HandOver && len(spec.Paths) > 0 {
		errs = append(errs, field.Forbidden(path.Child("paths"), "cannot be combined with handOver, which passes whole names"))
	}
	if len(spec.Hosts) == 0 {
		errs = append(errs, field.Required(path.Child("hosts"), "list the hosts to lend"))
	}
	if len(spec.Namespaces) == 0 && spec.NamespaceSelector == nil {
		errs = append(errs, field.Required(path.Child("namespaces"), "namespaces or namespaceSelector must say whom the hosts are lent to"))
	}
	if len(errs) > 0 {
		return nil, errs
	}
	// Each item of a list has a header, and the controller has an index of the namespaces.
	audience, _ := json.Marshal(v1alpha1.DomainGrantSpec{Namespaces: spec.Namespaces, NamespaceSelector: spec.NamespaceSelector}) // API types always encode.
	weight := len(audience) + 48*bytes.Count(audience, []byte(","))
	return &Grant{compileAudience(spec.Namespaces, spec.NamespaceSelector), compilePrefixes(spec.Paths), spec.HandOver, weight}, nil
}

// ValidateEviction applies the rules of that CRD's schema.
func ValidateEviction(spec *v1alpha1.DomainEvictionSpec, path *field.Path) field.ErrorList {
	if len(spec.Hosts) == 0 {
		return field.ErrorList{field.Required(path.Child("hosts"), "list the hosts to take back")}
	}
	return validateSet(spec.Hosts, maxGrantItems, path.Child("hosts"), validateHost)
}

// Equal reports whether two grants, of which either may be nil, are the same.
func (g *Grant) Equal(other *Grant) bool { return g == other || reflect.DeepEqual(g, other) }

// HandsOver reports whether the grant passes on the names that its namespace no longer uses.
func (g *Grant) HandsOver() bool { return g.handOver }

// LendsTo is Names, except that a grant which hands over lends nothing by its selector.
func (g *Grant) LendsTo(namespace Namespace) (lends, usedLabels bool) {
	if g.handOver {
		return slices.Contains(g.namespaces, namespace.Name), false
	}
	return g.Names(namespace)
}

// Paths returns the prefixes that are lent, or none for the whole host.
func (g *Grant) Paths() []string {
	var paths []string
	for _, p := range g.paths {
		paths = append(paths, p.String())
	}
	return paths
}

// Loan is the paths that one namespace's grants of a host add up to.
type Loan struct {
	paths division
}

// Add adds the paths of a grant.
func (l *Loan) Add(g *Grant) {
	if l.paths.shares == nil {
		l.paths = division{shares: map[prefix]share{root: {}}} // The rest stays the granter's.
	}
	for _, p := range orRoot(g.paths) {
		l.paths.shares[p] = share{owned: true, entered: true}
	}
}

// Covers reports whether a use stays within the paths.
func (l *Loan) Covers(use hosts.Use, scope *hosts.Scope) bool {
	return l.paths.confine(use, scope).reason == ""
}

// Weight is about how many bytes a server keeps for a grant, which may be nil, besides its hosts.
func (g *Grant) Weight() int {
	if g == nil {
		return 0
	}
	return g.weight
}
